"""What each scenario's runs show: its answers in plain words, and as data."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ftbench.analysis.answers import CONFIRMED, PAIRED, SIMULATED, UNPAIRED, Answer, answers
from ftbench.analysis.caveats import caveats, failure_lines, happened_in
from ftbench.analysis.groups import Groups
from ftbench.analysis.questions import CLAIM, MAIN
from ftbench.analysis.scenarios import Scenario
from ftbench.analysis.series import Series
from ftbench.analysis.why import why
from ftbench.records import Record

BASES = {CONFIRMED: "confirming round", PAIRED: "paired round", UNPAIRED: "unpaired launch"}


def interval_text(answer: Answer) -> str:
    return "{:.3f} to {:.3f}".format(*answer.interval) if answer.interval else "no interval"


def basis_text(answer: Answer) -> str:
    if answer.method == SIMULATED:
        return "simulated"
    count, unit = answer.difference.launches, BASES[answer.method]
    plural = "" if count == 1 else "es" if answer.method == UNPAIRED else "s"
    choice = f", allowing for a choice among {answer.choices} pairs" * (answer.choices > 1)
    return f"{count} {unit}{plural}{choice}"


def contrast_text(answer: Answer) -> str:
    a, b = answer.seconds
    return (
        f"{answer.a.label} ({a:.3g} s) is {answer.ratio:.2f}x as fast as "
        f"{answer.b.label} ({b:.3g} s)"
    )


def evidence_text(answer: Answer) -> str:
    return f"{contrast_text(answer)}; {interval_text(answer)}, from {basis_text(answer)}"


@dataclass
class Verdict:
    scenario: Scenario
    members: list[Series]
    answers: dict[str, Answer]
    reasons: dict[str, list[str]]
    troubles: list[str]  # what failed or was left out
    caveats: list[str]

    @property
    def shown(self) -> list[Answer]:
        """The rest serve the paper's claims."""
        return [answer for answer in self.answers.values() if answer.question.priority != CLAIM]

    @property
    def fastest(self) -> list[str]:
        plain = [series for series in self.members if series.variant.is_plain]
        most = max((series.time.count for series in plain), default=0)
        sure = [series for series in plain if series.time.has_interval or series.time.count == most]
        return [f"Fastest: {series.label} ({series.time.median:.3g} s)." for series in sure[:1]]

    def lines(self) -> Iterator[str]:
        yield from self.fastest
        for answer in self.shown:
            question = answer.question
            yield f"{question.title}: {answer.outcome}. {evidence_text(answer)}."
            if question.priority == MAIN:
                yield from (f"    {reason}" for reason in self.reasons[question.name])
        yield from self.troubles + self.caveats

    def as_data(self) -> Iterator[Record]:
        for name, answer in self.answers.items():
            yield {
                "scenario": self.scenario.title,
                "question": name,
                "a": answer.a.label,
                "b": answer.b.label,
                "ratio": answer.ratio,
                "ci95": answer.interval,
                "outcome": answer.outcome,
                "launches": answer.difference.launches,
                "launches_to_settle": answer.launches_to_settle,
                "a_seconds": answer.seconds[0],
                "b_seconds": answer.seconds[1],
                "method": answer.method,
                "choices": answer.choices,
                "machine": self.scenario.cpu or None,
                "kind": self.scenario.kind,
                "why": self.reasons[name],
            }


def _site(scenario: Scenario) -> tuple[object, ...]:
    s = scenario
    return s.cpu, s.source, s.link, s.ranks, s.nodes, s.private, s.loopback


def verdicts(groups: Groups, failures: Sequence[Record] = ()) -> dict[Scenario, Verdict]:
    micro: dict[tuple[object, ...], list[Series]] = defaultdict(list)
    for scenario in (scenario for scenario in groups if not scenario.grid):
        micro[_site(scenario)] += groups[scenario]
    result = {}
    for scenario, members in ((s, members) for s, members in groups.items() if s.grid):
        found = answers(scenario, members)
        result[scenario] = Verdict(
            scenario,
            members,
            found,
            {name: why(scenario, one, micro[_site(scenario)]) for name, one in found.items()},
            failure_lines([one for one in failures if happened_in(scenario, one)], members),
            list(caveats(scenario, members, found.get("one_sided"))),
        )
    return result
