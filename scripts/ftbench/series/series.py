"""The launches of one variant in one scenario."""

import functools
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ftbench.records.types import (
    Disturbance,
    FtRecord,
    NetRecord,
    Pairs,
    Record,
    SlowestRank,
    StoredCampaign,
)
from ftbench.series.variants import Variant
from ftbench.statistics.intervals import trimmed_count
from ftbench.statistics.medians import FEWEST_LAUNCHES, Estimate, estimate

COMPUTING = ("first_pass", "middle_pass", "last_pass")
COMMUNICATING = ("start", "poll", "wait")
# The checksum's time is nearly all spent waiting for the slowest rank.
PHASES = (*COMPUTING, *COMMUNICATING, "bus", "checksum")


class Round(NamedTuple):
    campaign: StoredCampaign | None
    confirming: bool
    number: int


class Sample(NamedTuple):
    """One launch of FT."""

    seconds: float
    phases: dict[str, float]
    round: Round | None
    copy_seconds: float
    slowest: SlowestRank | None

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
    level: float = 0  # its time, with the drift of its rounds taken out; see drift.py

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
            self._add_run(record, campaign)

    def _add_run(self, record: FtRecord, campaign: StoredCampaign | None) -> None:
        key = None if record.round is None else Round(campaign, record.confirming, record.round)
        key = None if record.is_set_aside or key in self.rounds else key
        seconds = estimate(record.seconds).median
        sample = Sample(seconds, record.phases, key, record.copy_seconds, record.slowest)
        (self.set_aside if record.is_set_aside else self.samples).append(sample)
        if key:
            self.rounds[key] = sample
        if record.trace:
            self.trace = Path(record.folder, Path(record.trace).name)
        for name in ("counted", "_median", "_shares"):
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

    @functools.cached_property
    def counted(self) -> list[Sample]:
        """Those that its time rests on. The launches that got it chosen flatter it."""
        later = [sample for key, sample in self.rounds.items() if key.confirming]
        return later if len(later) >= FEWEST_LAUNCHES else self.samples or self.set_aside

    @functools.cached_property
    def _median(self) -> Estimate:
        return estimate(sample.seconds for sample in self.counted)

    @functools.cached_property
    def _shares(self) -> dict[str, float]:
        return _shares_of(self.counted)

    @property
    def time(self) -> Estimate:
        """The one time that is given for it anywhere."""
        plain = self._median
        return plain.scaled(self.level / plain.median) if self.level else plain

    @property
    def has_phases(self) -> bool:
        return bool(self._shares)

    def spent(self, *names: str) -> float:
        """All phases add up to its time."""
        return sum(self._shares.get(name, 0) for name in names) * self.time.median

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
