"""Which variants to launch next: screening narrows each question to two, and then they confirm."""

import functools
import math
from dataclasses import dataclass, field

from ftbench.analysis.answers import choose, confirm, logs
from ftbench.analysis.intervals import centre
from ftbench.analysis.questions import CLAIM, MAIN, QUESTIONS, Question, candidates, may_have_rdma
from ftbench.analysis.scenarios import Scenario
from ftbench.analysis.series import Series

# After a first round of every variant, each side of a main question keeps so many.
SHORTLISTS = (6, 4, 3, 2)
HOPELESS = math.log(1.3)  # behind the leader
# A question that is still open after so many rounds shares them with the next in priority.
PATIENCE = 40


def _standing(question: Question, rounds: int, series: Series) -> tuple[float, float]:
    """By the first `rounds` of screening. Survivors lead, as they share their rounds."""
    samples = [s for key, s in series.rounds.items() if not key.confirming and key.number < rounds]
    return -len(samples), centre(logs(question, samples) or [math.inf])


@dataclass
class Inquiry:
    scenario: Scenario
    members: list[Series]
    contenders: dict[Question, tuple[Series, Series]] = field(default_factory=dict)

    def shortlist(self, number: int) -> list[Series]:
        """For the screening round of that number, from 1."""
        kept: list[Series] = []
        for question in (q for q in QUESTIONS if q.priority == MAIN):
            if not (found := candidates(question, self.scenario, self.members)):
                continue
            standing = functools.partial(_standing, question, number)
            for side in (list(found), found[choose(found, standing)[0]]):
                best = sorted(side, key=standing)[: SHORTLISTS[number - 1]]
                launches, score = standing(best[0])
                near = [s for s in best if standing(s) <= (launches, score + HOPELESS)]
                kept += near if len(near) > 1 else []
        return list(dict.fromkeys(kept))

    def choose(self) -> None:
        for question in QUESTIONS:
            if found := candidates(question, self.scenario, self.members):
                standing = functools.partial(_standing, question, 1 + len(SHORTLISTS))
                a, b = choose(found, standing)
                is_about_rdma = question.priority == CLAIM and a.variant.one_sided
                if not is_about_rdma or may_have_rdma(self.scenario, a):
                    self.contenders[question] = a, b

    def roles(self, series: Series) -> dict[str, str]:
        return {
            question.name: "ab"[pair.index(series)]
            for question, pair in self.contenders.items()
            if series in pair
        }

    def give_up(self, series: Series) -> None:
        self.contenders = {q: pair for q, pair in self.contenders.items() if series not in pair}

    def urgent(self) -> list[Question]:
        """The open questions that the next confirming round is for."""
        turns = {}
        for question, pair in self.contenders.items():
            answer = confirm(question, *pair)
            if not answer or answer.is_open:
                rounds = answer.difference.launches if answer else 0
                turns[question] = question.priority + rounds // PATIENCE
        return [question for question, turn in turns.items() if turn == min(turns.values())]

    def confirming_round(self) -> list[Series]:
        return list(dict.fromkeys(s for q in self.urgent() for s in self.contenders[q]))
