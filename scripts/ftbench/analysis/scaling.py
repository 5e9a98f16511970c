"""Scenarios that differ only in their size in ranks, with the efficiency of each."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ftbench.analysis.rankings import best_plain
from ftbench.analysis.scenarios import Scenario
from ftbench.analysis.series import Series
from ftbench.analysis.verdict import Verdict


class Step(NamedTuple):
    verdict: Verdict
    fastest: Series  # of the plain variants
    speed_up: float  # in work a second, over the step with the fewest ranks
    efficiency: float


class Study(NamedTuple):
    title: str
    steps: list[Step]


def work_of(scenario: Scenario) -> float:
    """It grows as N log N."""
    return math.prod(scenario.grid) * math.log(math.prod(scenario.grid) + 1)


def at_any_size(scenario: Scenario) -> Scenario:
    return scenario._replace(
        ranks=0, nodes=0, bound=False, oversubscribed=False, shared_cores=False, campaign=""
    )


def strong_family(scenario: Scenario, members: list[Series]) -> object:
    """A scenario that was measured again belongs with its own campaign only."""
    return at_any_size(scenario), members[0].example.campaign if scenario.campaign else None


def weak_family(scenario: Scenario, members: list[Series]) -> object:
    per_rank = math.prod(scenario.grid) / scenario.ranks
    return strong_family(scenario._replace(grid=()), members), per_rank


def common_title(scenarios: list[Scenario]) -> str:
    parts = [scenario.title.split(", ") for scenario in scenarios]
    return ", ".join(part for part in parts[0] if all(part in own for own in parts))


def _steps(found: list[tuple[Verdict, Series]]) -> Iterator[Step]:
    first = found[0][0].scenario
    usual = work_of(first) / found[0][1].time.median
    for verdict, fastest in found:
        speed_up = work_of(verdict.scenario) / fastest.time.median / usual
        yield Step(verdict, fastest, speed_up, speed_up * first.ranks / verdict.scenario.ranks)


def studies(verdicts: Iterable[Verdict]) -> Iterator[Study]:
    families: dict[tuple[str, object], dict[int, tuple[Verdict, Series]]] = defaultdict(dict)
    for verdict in verdicts:
        if fastest := best_plain(verdict.members):
            for kind, family in (("Strong", strong_family), ("Weak", weak_family)):
                by_ranks = families[kind, family(verdict.scenario, verdict.members)]
                by_ranks.setdefault(verdict.scenario.ranks, (verdict, fastest))
    for (kind, _), by_ranks in families.items():
        if len(by_ranks) > 1:
            found = [by_ranks[ranks] for ranks in sorted(by_ranks)]
            common = common_title([verdict.scenario for verdict, _ in found])
            yield Study(": ".join(filter(None, [f"{kind} scaling", common])), list(_steps(found)))
