"""The launches of one variant in one scenario."""

import functools
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ftbench.records.types import (
    ApplicationRecord,
    Disturbance,
    FtRecord,
    NetRecord,
    Pairs,
    Record,
    SlowestRank,
    StoredCampaign,
)
from ftbench.series.variants import Variant
from ftbench.statistics.intervals import radius_of_centre, trimmed_count
from ftbench.statistics.medians import FEWEST_IN_TURNS, FEWEST_LAUNCHES, Estimate, estimate

COMPUTING = ("first_pass", "middle_pass", "last_pass")
COMMUNICATING = ("start", "poll", "wait")
# The checksum's time is nearly all spent waiting for the slowest rank.
PHASES = (*COMPUTING, *COMMUNICATING, "bus", "checksum")
TRANSFORMS, PLANNING = "transforms", "planning"  # the phases of a user's program


class Round(NamedTuple):
    campaign: StoredCampaign | None
    number: int


class Sample(NamedTuple):
    """One launch of FT, or of a user's program."""

    seconds: float
    phases: dict[str, float]
    round: Round | None
    copy_seconds: float
    slowest: SlowestRank | None
    group: str = ""  # if it took turns

    @property
    def company(self) -> tuple[Round, str] | None:
        """The same for launches that met the same speed of the machine."""
        return self.round and (self.round, self.group)

    def spent(self, *names: str) -> float:
        return sum(self.phases.get(name, 0) for name in names)


class Point(NamedTuple):
    """One launch of a microbenchmark, at one size."""

    median: float
    interval: tuple[float, float] | None


def _shares_of(samples: list[Sample]) -> dict[str, float]:
    """Of the middle launches. A run lasts as long as its slowest rank, and the phases are means
    over ranks, so what they leave is spent waiting for that one."""
    timed = sorted((s for s in samples if s.spent(*PHASES)), key=lambda sample: sample.seconds)
    cut = trimmed_count(len(timed))
    middle = timed[cut : len(timed) - cut]
    spent = {name: sum(sample.spent(name) for sample in middle) for name in PHASES}
    spent["checksum"] += max(0, sum(sample.seconds for sample in middle) - sum(spent.values()))
    return {name: part / sum(spent.values()) for name, part in spent.items()} if middle else {}


@dataclass(eq=False)
class Series:
    variant: Variant
    example: Record  # for what is the same in every launch
    label: str = ""
    telling: Pairs = ()  # the settings that tell it from its twins
    samples: list[Sample] = field(default_factory=list)
    rounds: dict[Round, Sample] = field(default_factory=dict)
    set_aside: list[Sample] = field(default_factory=list)  # for being disturbed
    kept_points: dict[int, list[Point]] = field(default_factory=lambda: defaultdict(list))
    disturbed_points: dict[int, list[Point]] = field(default_factory=lambda: defaultdict(list))
    disturbers: Counter[str] = field(default_factory=Counter)
    conditions: list[Disturbance] = field(default_factory=list)  # of every record
    dates: list[datetime] = field(default_factory=list)
    folders: set[str] = field(default_factory=set)
    trace: Path | None = None
    reasons_alone: dict[str, None] = field(default_factory=dict)  # for which it took no turns
    # See drift.py.
    level: float = 0  # its time, with the drift of its rounds taken out
    phase_levels: dict[str, float] = field(default_factory=dict)  # likewise, for a user's program
    drift_in_turns: dict[Round, float] = field(default_factory=dict)  # the others' slowness

    def add(self, record: Record, campaign: StoredCampaign | None = None) -> None:
        self.folders.add(record.folder)
        self.dates += filter(None, [record.date])
        self.conditions.append(record.disturbance)
        if record.disturbed_by:
            self.disturbers[record.disturbed_by] += 1
        if isinstance(record, NetRecord):
            points = self.disturbed_points if record.is_set_aside else self.kept_points
            points[record.bytes].append(Point(record.median, record.interval))
        elif isinstance(record, FtRecord):
            sample = Sample(record.time, record.phases, None, record.copy_seconds, record.slowest)
            self._add_sample(sample, record, campaign)
            if record.trace:
                self.trace = Path(record.folder, Path(record.trace).name)
        elif isinstance(record, ApplicationRecord):
            phases = {TRANSFORMS: record.transform_seconds, PLANNING: record.plan_seconds}
            self._add_sample(Sample(record.seconds, phases, None, 0, None), record, campaign)

    def _add_sample(self, sample: Sample, record: Record, campaign: StoredCampaign | None) -> None:
        key = None if record.round is None else Round(campaign, record.round)
        key = None if record.is_set_aside or key in self.rounds else key
        sample = sample._replace(round=key, group=record.group)
        (self.set_aside if record.is_set_aside else self.samples).append(sample)
        if key:
            self.rounds[key] = sample
        if record.why_alone:
            self.reasons_alone[record.why_alone] = None
        for name in ("_median", "_shares"):
            vars(self).pop(name, None)

    @property
    def run(self) -> FtRecord:
        assert isinstance(self.example, FtRecord)
        return self.example

    @property
    def curve(self) -> NetRecord:
        assert isinstance(self.example, NetRecord)
        return self.example

    @property
    def is_disturbed(self) -> bool:
        """In every launch."""
        return not (self.samples or self.kept_points)

    @property
    def counted(self) -> list[Sample]:
        """Those that its time rests on."""
        return self.samples or self.set_aside

    @property
    def is_measured(self) -> bool:
        """Whether it has had enough launches for an interval."""
        return len(self.samples) >= FEWEST_LAUNCHES or len(self.drift_in_turns) >= FEWEST_IN_TURNS

    @functools.cached_property
    def _median(self) -> Estimate:
        return estimate(sample.seconds for sample in self.counted)

    @functools.cached_property
    def _shares(self) -> dict[str, float]:
        return _shares_of(self.counted)

    def steady_log(self, sample: Sample, seconds: float) -> float:
        """The logarithm of a launch's time, or of a part of it, at the machine's usual speed."""
        return math.log(seconds) - (self.drift_in_turns.get(sample.round, 0) if sample.round else 0)

    @property
    def seconds(self) -> float:
        """The one time that is given for it anywhere."""
        return self.level or self._median.median

    @property
    def time(self) -> Estimate:
        """With its interval. In turns, that leaves out the drift which all variants shared."""
        plain, seconds = self._median, self.seconds
        if len(self.drift_in_turns) < max(FEWEST_IN_TURNS, len(self.samples) / 4):
            return replace(plain.scaled(seconds / plain.median), median=seconds)
        in_turns = map(self.rounds.__getitem__, self.drift_in_turns)
        factor = math.exp(radius_of_centre([self.steady_log(s, s.seconds) for s in in_turns]))
        return Estimate(seconds, seconds / factor, seconds * factor, plain.count)

    @property
    def has_phases(self) -> bool:
        return bool(self._shares)

    def spent(self, *names: str) -> float:
        """FT's phases add up to its time."""
        if self.phase_levels:
            return sum(self.phase_levels.get(name, 0) for name in names)
        return sum(self._shares.get(name, 0) for name in names) * self.seconds

    @property
    def points(self) -> dict[int, list[Point]]:
        """By size."""
        return self.kept_points or self.disturbed_points

    def at(self, size: int) -> Estimate:
        return estimate(point.median for point in self.points[size])

    @property
    def rdma(self) -> bool | None:
        """None if its records do not say."""
        return False if self.variant.emulated else self.example.fabric.rdma


class Shared(NamedTuple):
    """The launches in which two series can be set side by side."""

    pairs: list[tuple[Sample, Sample]]
    in_turns: bool

    @property
    def fewest(self) -> int:
        return FEWEST_IN_TURNS if self.in_turns else FEWEST_LAUNCHES

    @property
    def suffices(self) -> bool:
        return len(self.pairs) >= self.fewest


def shared_by(a: Series, b: Series) -> Shared:
    """Those in turns with each other, unless far more were only in the same round."""
    keys = min(a.rounds, b.rounds, key=len)
    pairs = [(a.rounds[key], b.rounds[key]) for key in keys if key in a.rounds and key in b.rounds]
    in_turns = [(one, other) for one, other in pairs if one.group and one.group == other.group]
    are_most = len(in_turns) >= min(len(pairs), max(FEWEST_IN_TURNS, len(pairs) / 4))
    return Shared(in_turns, True) if in_turns and are_most else Shared(pairs, False)
