"""Scenarios that differ only in their size in ranks, with the efficiency of each."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ftbench.series.groups import Groups, period_of
from ftbench.series.rankings import best_plain
from ftbench.series.scenarios import Scenario
from ftbench.series.series import Series
from ftbench.verdict.verdict import Verdict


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


def strong_family(scenario: Scenario) -> Scenario:
    return scenario._replace(
        ranks=0, nodes=0, bound=False, oversubscribed=False, shared_cores=False
    )


def weak_family(scenario: Scenario) -> object:
    return strong_family(scenario)._replace(grid=()), math.prod(scenario.grid) / scenario.ranks


def families(
    groups: Groups, family: Callable[[Scenario], object], place: Callable[[Scenario], float]
) -> Iterator[list[Scenario]]:
    """Scenarios that differ only in their place, in its order. If some were measured more than
    once, each campaign has a family of its own."""
    alike: dict[object, list[Scenario]] = defaultdict(list)
    for scenario in groups:
        alike[family(scenario._replace(campaign=""))].append(scenario)
    for scenarios in alike.values():
        is_split = any(scenario.campaign for scenario in scenarios)
        parts: dict[object, dict[float, Scenario]] = defaultdict(dict)
        for one in scenarios:
            campaign = groups[one][0].example.campaign if is_split else None
            parts[campaign].setdefault(place(one), one)
        yield from ([part[x] for x in sorted(part)] for part in parts.values() if len(part) > 1)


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
    found = {v.scenario: (v, best) for v in verdicts if (best := best_plain(v.members))}
    groups = {scenario: verdict.members for scenario, (verdict, _) in found.items()}
    for kind, family in (("Strong", strong_family), ("Weak", weak_family)):
        for scenarios in families(groups, family, lambda scenario: scenario.ranks):
            when = period_of(series for scenario in scenarios for series in groups[scenario])
            title = ", ".join(filter(None, [f"{kind} scaling: {common_title(scenarios)}", when]))
            yield Study(title, list(_steps([found[scenario] for scenario in scenarios])))
