"""Which variants to launch next. Screening finds each side's champion. Then the two confirm, and
once they are settled, so does every rival that stands in the way of the claim."""

import functools
import math
from collections import Counter
from dataclasses import dataclass, field

from ftbench.series.groups import rank
from ftbench.series.scenarios import Scenario
from ftbench.series.series import Series
from ftbench.statistics.intervals import MARGIN
from ftbench.verdict.answers import Answer, Pair, answer
from ftbench.verdict.questions import CLAIM, MAIN, QUESTIONS, Question, candidates, may_have_rdma
from ftbench.verdict.sides import HOPELESS_AT_ONCE, choose, standing

# After a first round of every variant, each side of a main question keeps so many.
SHORTLISTS = (12, 6, 4, 2)
FAR_BEHIND = math.log(1.3)
# A question that is still open after so many rounds shares them with the next in priority.
PATIENCE = 40
# If the champions look level after so many rounds, screening may have missed a better variant.
LOOK_AROUND = 12
MOST_OBSTACLES = 8  # in a round, so that a budget can end it in time

Roles = dict[str, str]  # a series's side, by question


def _further_pairs(one: Answer) -> list[Pair]:
    """Those that have no interval yet come first, as one of them may change the answer."""
    pairs, own = one.obstacles, one.pair.difference
    if not pairs and own.launches >= LOOK_AROUND and abs(own.centre) < MARGIN:
        pairs = [p for case in one.cases for p in case.pairs if not p.difference.has_interval]
        pairs += one.closest
    return sorted(
        pairs, key=lambda p: (p.difference.has_interval, p.a.time.median + p.b.time.median)
    )


@dataclass
class Inquiry:
    scenario: Scenario
    members: list[Series]
    questions: list[Question] = field(default_factory=list)  # that it pursues
    rounds: Counter[Question] = field(default_factory=Counter)

    def shortlist(self, number: int) -> list[Series]:
        """For the screening round of that number, from 1."""
        kept: list[Series] = []
        limit = FAR_BEHIND if number > 1 else HOPELESS_AT_ONCE  # one launch may be a stray
        for question in (q for q in QUESTIONS if q.priority == MAIN):
            if not (found := candidates(question, self.scenario, self.members)):
                continue
            so_far = functools.partial(standing, question, rounds=number)
            for side in (list(found), found[choose(found, so_far)[0]]):
                best = sorted(side, key=so_far)[: SHORTLISTS[number - 1]]
                launches, score = so_far(best[0])
                near = [s for s in best if so_far(s) <= (launches, score + limit)]
                kept += near if len(near) > 1 else []
        return list(dict.fromkeys(kept))

    def _answer(self, question: Question) -> Answer | None:
        return answer(question, self.scenario, self.members, was_screened=True)

    def take_up_questions(self) -> list[Answer]:
        """Returns how they stand."""
        rank(self.members)
        found = [
            one
            for one in filter(None, map(self._answer, QUESTIONS))
            if not (one.question.priority == CLAIM and one.a.variant.one_sided)
            or may_have_rdma(self.scenario, one.a)
        ]
        self.questions = [one.question for one in found]
        return found

    def _turn(self, question: Question) -> int:
        return question.priority + self.rounds[question] // PATIENCE

    def confirming_round(self, broken: set[Series]) -> dict[Series, Roles]:
        """For the most urgent open questions. One that needs a `broken` series is given up."""
        rank(self.members)
        roles: dict[Series, Roles] = {}
        asked: list[Question] = []
        for question in sorted(self.questions, key=self._turn):
            if asked and self._turn(question) > self._turn(asked[0]):
                break
            if not (one := self._answer(question)) or not one.is_open:
                continue
            pairs = [one.pair, *_further_pairs(one)[:MOST_OBSTACLES]]
            sides = {s: side for pair in pairs for side, s in (("a", pair.a), ("b", pair.b))}
            if not broken & sides.keys():
                asked.append(question)
                for series, side in sides.items():
                    roles.setdefault(series, {})[question.name] = side
        self.rounds.update(asked)
        return roles
