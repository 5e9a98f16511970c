"""What each scenario's runs show: its answers in plain words, and as data."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from ftbench.records.types import Failure, Json
from ftbench.series.groups import Groups, period_of
from ftbench.series.scenarios import Scenario
from ftbench.series.series import Series
from ftbench.units import time_text
from ftbench.verdict.advice import Advice, advice_for
from ftbench.verdict.answers import Answer, answers
from ftbench.verdict.caveats import (
    caveats,
    disturbance_lines,
    fabric_caveat,
    failure_lines,
    happened_in,
)
from ftbench.verdict.questions import CLAIM, MAIN
from ftbench.verdict.sentences import answer_text, reach_text
from ftbench.verdict.why import why
from ftbench.wording import counted


def copy_seconds_of(members: list[Series]) -> float:
    """What the passes would take as plain copies: one figure for a scenario, or 0."""
    known = [s.copy_seconds for series in members for s in series.counted if s.copy_seconds]
    return median(known) if known else 0


@dataclass
class Verdict:
    scenario: Scenario
    members: list[Series]
    answers: dict[str, Answer]
    reasons: dict[str, list[str]]
    troubles: list[str]  # what failed, was left out or was disturbed
    caveats: list[str]

    @property
    def main(self) -> list[Answer]:
        """What is settled comes first. Of two about the same pair, the first stands for both."""
        main = [answer for answer in self.answers.values() if answer.question.priority == MAIN]
        distinct: dict[object, Answer] = {}
        for answer in main:
            distinct.setdefault((answer.a, answer.b, answer.outcome), answer)
        return sorted(distinct.values(), key=lambda answer: answer.is_open)

    @property
    def shown(self) -> list[Answer]:
        """The others serve the paper's claims."""
        main = self.main
        more = (a for a in self.answers.values() if a.question.priority != CLAIM and a not in main)
        return main + sorted(more, key=lambda answer: answer.question.priority)

    @property
    def advice(self) -> Advice:
        return advice_for(self.scenario, self.answers)

    @property
    def fabric(self) -> str:
        return fabric_caveat(self.scenario, self.members)

    @property
    def period(self) -> str:
        return period_of(self.members)

    @property
    def landmarks(self) -> list[str]:
        """The table's first row, and what copying alone would take."""
        first, copying = self.members[0], copy_seconds_of(self.members)
        if first.variant.traced or first.is_disturbed:
            return []
        count = first.time.count
        few = not first.is_measured and self.scenario.source != "simulated"
        doubt = f", from only {counted(count, 'launch')}" * few
        return [f"Fastest: {first.label} ({time_text(first.time.median)}{doubt})."] + [
            f"Copying the arrays as often as the passes do takes {time_text(copying)}."
        ] * bool(copying)

    def lines(self) -> Iterator[str]:
        yield from self.landmarks
        for answer in self.shown:
            yield answer_text(answer)
            if answer in self.main:
                yield from (f"    {reason}" for reason in self.reasons[answer.question.name])
            elif answer.is_open and (obstacle := reach_text(answer)):
                yield f"    {obstacle}"
        yield from [*self.troubles, self.fabric, *self.caveats]

    def as_data(self) -> Iterator[Json]:
        caveats = [*self.troubles, self.fabric, *self.caveats]
        where = self.scenario.title, self.scenario.cpu, self.scenario.kind
        for name, answer in self.answers.items():
            yield answer_data(answer, self.members, where, self.reasons[name], caveats)


def answer_data(
    answer: Answer,
    members: list[Series],
    where: tuple[str, str, str],
    reasons: list[str],
    caveats: list[str],
) -> Json:
    """For verdict.json. `where` has the scenario's title, machine and kind."""
    dates = [end(series.dates) for series in members if series.dates for end in (min, max)]
    return {
        "scenario": where[0],
        "question": answer.question.name,
        "a": answer.a.label,
        "b": answer.b.label,
        "ratio": answer.ratio,
        "ratio_without_luck": answer.fair_ratio,
        "ci95": answer.interval,
        "outcome": answer.outcome,
        "launches": answer.pair.difference.launches,
        "launches_to_settle": answer.launches_to_settle,
        "a_seconds": answer.seconds[0],
        "b_seconds": answer.seconds[1],
        "method": answer.pair.method,
        "choices": answer.pair.choices,
        "machine": where[1] or None,
        "kind": where[2],
        "dates": [f"{end(dates):%FT%TZ}" for end in (min, max)] if dates else None,
        "why": reasons,
        "caveats": caveats,
    }


def _site(scenario: Scenario) -> tuple[object, ...]:
    s = scenario
    return s.cpu, s.source, s.link, s.ranks, s.nodes, s.private, s.loopback


def _verdict(
    scenario: Scenario, members: list[Series], micro: list[Series], failures: Sequence[Failure]
) -> Verdict:
    found, campaigns = answers(scenario, members), {s.example.campaign for s in members}
    micro = [series for series in micro if series.example.campaign in campaigns]
    own = [failure for failure in failures if happened_in(scenario, members, failure)]
    return Verdict(
        scenario,
        members,
        found,
        {name: why(scenario, one, micro) for name, one in found.items()},
        [*disturbance_lines(members), *failure_lines(own, members)],
        list(caveats(scenario, members, found.get("one_sided"))),
    )


def verdicts(groups: Groups, failures: Sequence[Failure] = ()) -> dict[Scenario, Verdict]:
    micro: dict[tuple[object, ...], list[Series]] = defaultdict(list)
    for scenario in (scenario for scenario in groups if not scenario.grid):
        micro[_site(scenario)] += groups[scenario]
    return {
        scenario: _verdict(scenario, members, micro[_site(scenario)], failures)
        for scenario, members in groups.items()
        if scenario.grid
    }
