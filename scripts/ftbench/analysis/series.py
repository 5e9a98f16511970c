"""The launches of one variant in one scenario."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ftbench.analysis.fields import clean, number, table
from ftbench.analysis.statistics import Estimate, estimate
from ftbench.analysis.variants import Variant
from ftbench.records import Record, is_number

COMPUTING = ("first_pass", "middle_pass", "last_pass")
COMMUNICATING = ("start", "poll", "wait")


class Round(NamedTuple):
    folder: str
    confirming: bool
    number: int
    repeat: int = 0  # files that were joined can hold a round twice


class Sample(NamedTuple):
    """One launch."""

    seconds: float
    phases: dict[str, float]
    round: Round | None
    roles: dict[str, str]  # the questions that it was launched to confirm, and its side in each
    position: int  # among all records

    def spent(self, *names: str) -> float:
        return sum(self.phases.get(name, 0) for name in names)


@dataclass(eq=False)
class Series:
    variant: Variant
    label: str = ""
    samples: list[Sample] = field(default_factory=list)
    rounds: dict[Round, Sample] = field(default_factory=dict)
    ceilings: list[float] = field(default_factory=list)  # shares of the memory ceiling
    trace: Path | None = None
    folders: set[str] = field(default_factory=set)
    points: dict[int, list[Record]] = field(default_factory=lambda: defaultdict(list))  # by size
    example: Record = field(default_factory=dict)  # what is the same in every launch
    _time: Estimate | None = None
    _repeats: Counter[Round] = field(default_factory=Counter)

    def add(self, record: Record, position: int) -> None:
        folder = str(record.get("folder"))
        self.folders.add(folder)
        self.example = self.example or record
        if record["benchmark"] == "net":
            self.points[record["bytes"]].append(
                {key: record.get(key) for key in ("median", "ci95", "unit")}
            )
            return
        roles, key = table(record.get("confirms")), None
        if is_number(record.get("round")):
            key = Round(folder, bool(roles), int(record["round"]))
            self._repeats[key] += 1
            key = key._replace(repeat=self._repeats[key] - 1)
        phases = {
            name: number(table(spread).get("mean"), 0)
            for name, spread in table(record.get("phases")).items()
        }
        sample = Sample(estimate(record["seconds"]).median, phases, key, roles, position)
        self.samples.append(sample)
        self._time = None
        if key:
            self.rounds[key] = sample
        if ceiling := number(table(record.get("profile")).get("ceiling_seconds"), 0):
            self.ceilings.append(ceiling / sample.seconds)
        if record.get("trace"):
            self.trace = Path(folder, Path(clean(record["trace"])).name)

    @property
    def time(self) -> Estimate:
        self._time = self._time or estimate(sample.seconds for sample in self.samples)
        return self._time

    @property
    def has_phases(self) -> bool:
        return any(sample.phases for sample in self.samples)

    def spent(self, *names: str) -> Estimate:
        return estimate([s.spent(*names) for s in self.samples if s.phases] or [math.nan])

    @property
    def ceiling_share(self) -> float:
        return estimate(self.ceilings or [math.nan]).median

    def at(self, size: int) -> Estimate:
        return estimate(record["median"] for record in self.points[size])

    @property
    def rdma(self) -> bool | None:
        """None if its records do not say."""
        known = table(self.example.get("fabric")).get("rdma")
        return False if self.variant.emulated else known if isinstance(known, bool) else None
