"""Records, as the rest of the tool sees them. docs/reference/records.md describes the fields.

Text is safe to print. What a record does not say is empty, 0 or None.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from statistics import fmean, median
from typing import Any, NamedTuple

from ftbench.problems import Grid

Json = dict[str, Any]
Pairs = tuple[tuple[str, str], ...]  # sorted by name


class Processor(NamedTuple):
    name: str = ""
    model: str = ""  # virtual machines give many generations one name
    cpus: int = 0  # of a node

    def may_be(self, other: "Processor") -> bool:
        models = {self.model, other.model} - {""}
        return (self.name, self.cpus) == (other.name, other.cpus) and len(models) < 2

    def __str__(self) -> str:
        return f"{self.name}, {self.cpus or '?'} CPUs a node" if self.name else ""


class Environment(NamedTuple):
    version: str
    compiler: str
    flags: str
    libraries: Pairs
    processor: Processor
    nodes: int
    ranks_per_node: int
    rank_blocks: tuple[int, ...]
    bound: bool
    shared_cores: bool
    cpus_per_rank: int
    oversubscribed: bool
    tuning: Pairs


class Fabric(NamedTuple):
    layer: str
    provider: str
    device: str
    rdma: bool | None
    software: bool
    mixed: bool


class Setup(NamedTuple):
    """Digests of what a launch depends on beside its options."""

    build: str
    variables: str
    files: str


class Disturbance(NamedTuple):
    cause: str
    ranks: int  # that it hit
    worst_rank: int
    share: float  # of that rank's time
    copy_rate: float
    arithmetic_rate: float


class Room(NamedTuple):
    """The bytes that the fullest node had free."""

    memory: float
    shared_memory: float


class SlowestRank(NamedTuple):
    rank: int
    node: int
    ratio: float


@dataclass(eq=False)
class StoredCampaign:
    """Launches that were made together, with one machine and one set-up."""

    folder: str = ""
    number: int = 0  # among its folder's
    processors: dict[int, Processor] = field(default_factory=dict)  # by the count of ranks
    setups: dict[tuple[str, ...], Setup] = field(default_factory=dict)  # by Record.maker
    finished: dict[str, set[tuple[object, ...]]] = field(default_factory=dict)  # each run's results
    dates: list[datetime] = field(default_factory=list)  # the first and the last


@dataclass(kw_only=True, slots=True)
class Record:
    stored: Json  # to write it again, and for nothing else
    benchmark: str
    transport: str
    network: str
    emulated: bool
    source: str
    ranks: int
    verification: str
    date: datetime | None
    environment: Environment
    fabric: Fabric
    disturbance: Disturbance
    device: str
    device_name: str
    device_is_cpu: bool
    options: Pairs  # that choose its method, as its program resolved them
    # What the tool adds.
    run: str
    round: int | None
    group: str  # of the jobs that it took turns with
    why_alone: str  # if it was meant to take turns
    counts_disturbed: bool
    configuration: str
    setup: Setup
    settings: Pairs | None
    partial: bool
    link: float  # bits a second
    cluster: int  # private nodes
    # What loading adds.
    folder: str = ""
    campaign: StoredCampaign | None = None
    disturbed_by: str = ""
    is_set_aside: bool = False  # for being disturbed

    @property
    def program(self) -> str:
        return self.transport if self.network == "default" else f"{self.transport}-{self.network}"

    @property
    def maker(self) -> tuple[str, ...]:
        return self.transport, self.network, self.configuration, self.benchmark

    @property
    def is_verified(self) -> bool:
        return self.verification == "passed"

    @property
    def is_usable(self) -> bool:
        return self.is_verified or self.source == "simulated"

    @property
    def is_finished(self) -> bool:
        """Whether its run need not be launched again."""
        return self.is_usable and not (self.partial or self.is_set_aside)


@dataclass(kw_only=True, slots=True)
class FtPlan(Record):
    """What an FT run does, and all that --plan gives."""

    algorithm: str
    grid: Grid
    iterations: int
    precision: str
    threads: int
    imbalance: float
    direct: bool
    overlap: bool
    pipeline: bool
    tuned: bool
    traced: bool
    procs: tuple[int, ...]
    batch: int
    planes: int
    window: int
    poll: int
    messages: int  # of the busiest rank, in a transform
    message_bytes: int  # of the largest
    messages_between_nodes: int  # of the busiest rank, or 0 if unknown
    has_partitioned: bool  # in a plan: whether its program can run that algorithm
    memory_bytes: int
    segment_bytes: int
    device_memory: int
    device_resident: bool


@dataclass(kw_only=True, slots=True)
class FtRecord(FtPlan):
    seconds: list[float]
    phases: dict[str, float]  # means over ranks
    copy_seconds: float  # if each pass were only a copy
    slowest: SlowestRank | None
    sent_bytes: float  # as messages
    stored_bytes: float | None  # directly
    bytes_between_nodes: float | None
    bus_bytes: float
    huge_page_bytes: float | None
    parts_held_back: bool
    progress_cpu: bool
    tuned_flags: str
    trace: str
    printed_mops: float
    room: Room | None  # programs that cannot take turns do not say
    cpu_share_asleep: float

    @property
    def time(self) -> float:
        """Of a repetition. Jobs in turns share their drift only as long as the same repetitions
        count, which medians seldom pick. So there the middle half counts, or all of four."""
        if not self.group:
            return median(self.seconds)
        count = len(self.seconds)
        cut = count // 4 if count > 4 else 0
        return fmean(sorted(self.seconds)[cut : count - cut])


@dataclass(kw_only=True, slots=True)
class NetRecord(Record):
    test: str
    operation: str
    bytes: int
    unit: str
    median: float
    interval: tuple[float, float] | None
    depth: int
    repeats: int
    samples: int
    pairs: int
    both_ways: bool
    same_node: bool
    timer_seconds: float


FFTW, DEFAULTS = "FFTW", "drop-in"  # the drop-in with its defaults


@dataclass(kw_only=True, slots=True)
class ApplicationRecord(Record):
    """A launch of a user's program. Its totals are those of the rank that has the most."""

    variant: str  # FFTW, DEFAULTS, or a transport and an algorithm
    seconds: float
    transform_seconds: float
    plan_seconds: float
    served: int
    passed: int
    reasons: tuple[str, ...]  # for which plans were passed to FFTW

    @property
    def is_usable(self) -> bool:
        """Nothing can verify it. But a variant that has served no plan is only FFTW again."""
        return bool(self.served) or self.variant in (FFTW, DEFAULTS)


class Timing(NamedTuple):
    """Of a forward and a backward transform, by one library in one of its ways."""

    library: str
    setting: str
    vectors: str
    plan_seconds: float
    error: float | None
    seconds: list[float]  # by round
    memory_bytes: int | None = None  # of the busiest rank, beside the field and the spectrum
    bytes_sent: int = 0


@dataclass(kw_only=True, slots=True)
class LibraryRecord(Record):
    timings: list[Timing]


class Node(NamedTuple):
    """It has no host name, since records get published."""

    memory_mb_s: float
    fft_mflop_s: float
    latency_us: list[float | None]  # by the other node
    bandwidth_mb_s: list[float | None]
    lone_pair_mb_s: Sequence[float | None] = ()
    loaded_mb_s: Sequence[float | None] = ()
    lost_share: float = 0


@dataclass(kw_only=True, slots=True)
class LinksRecord(Record):
    nodes: list[Node]
    message_bytes: int


class Failure(NamedTuple):
    """A launch that failed, a transport that could not run, all that a budget left out, or what
    stood out among a job's nodes."""

    problem: str
    what: str
    left_out: str
    remedy: str
    skipped: tuple[str, ...] | None
    standing_out: tuple[str, ...] | None
    configuration: str
    ranks: int
    nodes: int
    link: float
    private: bool
    grid: Grid
    folder: str
    campaign: int | None  # its number; older files have none
