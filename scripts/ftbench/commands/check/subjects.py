"""What a check measures again: series of its baselines, and their figures then and now."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ftbench.records.ledger import OTHER_PROGRAMS
from ftbench.records.types import Record
from ftbench.series.groups import Groups
from ftbench.series.scenarios import SHARED_MEMORY, Scenario
from ftbench.series.series import Series
from ftbench.series.variants import variant_of
from ftbench.statistics.regression import FINE, UNCLEAR, Change, change_between
from ftbench.units import figure_text, size_text, time_text

WELL_MEASURED = 3  # launches
MOST_OF_A_PROGRAM = 4  # variants in one scenario
# Which of a curve's smallest, middle and largest size each test is checked at.
CHECKED_SIZES = {
    "latency": [0],
    "flood": [1, 2],
    "alltoall": [0, 2],
    "load": [2],
    "memory": [2],
    "bus": [2],
}
# A small message through shared memory goes from one core's cache to another's. That takes up to
# three times as long for some pairs of cores, and a virtual machine gets other ones as time passes.
SMALL_MESSAGE, BETWEEN_CORES = 2**16, 2.0
BLIND = math.log(2)  # a figure is too noisy if even so much would not count as slower


@dataclass(eq=False)
class Subject:
    scenario: Scenario
    baselines: list[Series]  # the latest first
    now: Series | None = None

    @property
    def before(self) -> Series:
        return self.baselines[0]

    @property
    def sizes(self) -> list[int]:
        """0 stands for an FT run."""
        if self.scenario.grid:
            return [0]
        sizes = sorted(self.before.points)
        marks = sizes[0], sizes[len(sizes) // 2], sizes[-1]
        return sorted({marks[index] for index in CHECKED_SIZES[self.before.curve.test]})

    def take(self, record: Record) -> None:
        variant = variant_of(record)
        if self.scenario.grid or variant.algorithm == self.before.variant.algorithm:
            self.now = self.now or Series(variant, record, self.before.label)
            self.now.add(record)

    @property
    def robbed_rank(self) -> int | None:
        """If other programs take time from one rank alone, launch after launch, then the noise is
        the fault that was looked for."""
        launches = self.now.conditions if self.now and self.scenario.ranks > 1 else []
        victims = Counter(
            one.worst_rank for one in launches if one.cause == OTHER_PROGRAMS and one.ranks == 1
        )
        return next((rank for rank, n in victims.items() if n >= 0.75 * len(launches)), None)


def _values(series: Series, size: int, even_disturbed: bool) -> list[float]:
    if not size:
        clean = series.counted if series.samples else []
        return [sample.seconds for sample in clean + series.set_aside * even_disturbed]
    points = (
        series.kept_points.get(size, []) + series.disturbed_points.get(size, []) * even_disturbed
    )
    return [point.median for point in points if point.median > 0]


class Figure(NamedTuple):
    subject: Subject
    size: int
    change: Change | None  # if it has undisturbed launches
    outcome: str
    limit: float  # see Change
    hosts: tuple[str, ...] = ()  # if it is now that of a slow node or link

    @property
    def unit(self) -> str:
        return self.subject.before.curve.unit if self.size else "s"

    @property
    def name(self) -> str:
        series = self.subject.before
        if not self.size:
            return series.label
        where = f" with {' and '.join(self.hosts)}" * bool(self.hosts)
        return f"{series.label} {series.curve.test} at {size_text(self.size)}{where}"

    def value_of(self, logarithm: float) -> float:
        return math.exp(-logarithm if self.unit == "MB/s" else logarithm)

    def text_of(self, logarithm: float) -> str:
        value = self.value_of(logarithm)
        if self.unit == "MB/s":
            return f"{figure_text(value)} MB/s"
        return time_text(value * (1e-6 if self.size else 1))


def _figure(subject: Subject, size: int, margin: float, count: int, is_final: bool) -> Figure:
    sign = -1 if size and subject.before.curve.unit == "MB/s" else 1
    now = _values(subject.now, size, subject.robbed_rank is not None) if subject.now else []
    days = [values for series in subject.baselines if (values := _values(series, size, False))]
    if not (now and days):
        return Figure(subject, size, None, UNCLEAR, math.inf)
    *before, after = ([sign * math.log(value) for value in values] for values in (*days, now))
    if 0 < size <= SMALL_MESSAGE and subject.before.example.fabric.provider == SHARED_MEMORY:
        margin = max(margin, BETWEEN_CORES)
    change = change_between(before, after, margin)
    outcome, limit = change.outcome(count, is_final), change.limit(count)
    gain = max(0, -change.size)  # noise hides no slowdown behind a larger gain
    if outcome == FINE and limit - gain > max(BLIND, 2 * change.margin):
        outcome = UNCLEAR
    return Figure(subject, size, change, outcome, limit)


def figures_of(subjects: list[Subject], margin: float, is_final: bool) -> list[Figure]:
    places = [(subject, size) for subject in subjects for size in subject.sizes]
    return [_figure(*place, margin, len(places), is_final) for place in places]


def _can_be_repeated(scenario: Scenario, series: Series) -> bool:
    variant = series.variant
    if series.is_disturbed or scenario.source != "measured" or variant.transport == "nas":
        return False
    if scenario.grid:
        return not (
            variant.traced or variant.algorithm == "auto" or variant.option("scratch") == "True"
        )
    medians = (point.median for points in series.points.values() for point in points)
    return series.curve.test in CHECKED_SIZES and min(medians) > 0


def _worth_repeating(members: list[Series]) -> Iterator[Series]:
    """Each program's best-measured variants."""
    by_program: dict[object, list[Series]] = defaultdict(list)
    for series in members:
        by_program[series.variant.program, series.variant.configuration].append(series)
    for own in by_program.values():
        own.sort(key=lambda series: (-len(series.counted), not series.variant.is_plain))
        yield own[0]
        yield from (s for s in own[1:MOST_OF_A_PROGRAM] if len(s.counted) >= WELL_MEASURED)


def _identity(scenario: Scenario, series: Series) -> object:
    """Leaves out what a check is there to find changed."""
    place = scenario._replace(cpu="", loopback="", campaign="", bound=False, shared_cores=False)
    return place, series.variant._replace(setup=(), emulated=False)


def _lateness(members: list[Series]) -> float:
    return max((max(series.dates).timestamp() for series in members if series.dates), default=0)


def subjects_of(baselines: list[Groups]) -> list[Subject]:
    """A baseline with several campaigns of a scenario stands for the latest."""
    found: dict[object, Subject] = {}
    chosen: dict[object, None] = {}
    for groups in baselines:
        seen = set()
        for scenario, members in sorted(groups.items(), key=lambda item: -_lateness(item[1])):
            usable = [
                s
                for s in members
                if _can_be_repeated(scenario, s) and _identity(scenario, s) not in seen
            ]
            for series in _worth_repeating(usable) if scenario.grid else usable:
                chosen[_identity(scenario, series)] = None
            for series in usable:
                if (key := _identity(scenario, series)) not in seen:
                    seen.add(key)
                    found.setdefault(key, Subject(scenario, [])).baselines.append(series)
    for subject in found.values():
        subject.baselines.sort(key=lambda series: -_lateness([series]))
    return sorted((found[key] for key in chosen), key=lambda subject: not subject.scenario.grid)
