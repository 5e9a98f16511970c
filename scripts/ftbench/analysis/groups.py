"""Sorts records into scenarios, within which variants may be compared, and series, which pool
launches. Records that differ in anything that affects the result never share a series."""

import functools
import math
import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ftbench import nas
from ftbench.analysis.statistics import Estimate, estimate
from ftbench.records import Record, is_number
from ftbench.running.link import rate_text
from ftbench.running.programs import ONE_SIDED

COMPUTING = ("first_pass", "middle_pass", "last_pass")
COMMUNICATING = ("start", "poll", "wait")
TUNED_SETTINGS = ("pad", "poll", "window", "batch", "procs", "stream")
FT_SETTINGS = ("node_size", "engine", "vector_width", "scratch", "traced", "tune_budget", "machine")
NET_SETTINGS = ("pair", "pairs", "both_ways")
HEAP_VARIABLES = (
    "SHMEM_SYMMETRIC",
    "UPC_SHARED_HEAP",
    "GASNET_MAX_SEGSIZE",
)  # these follow the plan


class Scenario(NamedTuple):
    cpu: str  # empty if the records do not say
    source: str
    link: float  # bits a second, or 0
    grid: tuple[int, ...]  # empty for microbenchmarks
    iterations: int
    ranks: int
    threads: int
    nodes: int
    precision: str
    imbalance: float
    bound: bool
    oversubscribed: bool
    sockets: bool  # forced onto an unshaped loopback
    private: bool = False  # on a private cluster
    shared_cores: bool = False

    @property
    def problem(self) -> str:
        if not self.grid:
            return "Microbenchmarks"
        name = next((name for name, grid in nas.GRIDS.items() if grid == self.grid), None)
        count = (
            ""
            if name and self.iterations == nas.ITERATIONS[name]
            else f" ({self.iterations} iteration{'s' * (self.iterations != 1)})"
        )
        return (f"Class {name}" if name else "x".join(map(str, self.grid))) + count

    @property
    def fabric(self) -> str:
        if self.source == "simulated":
            return "simulated"
        if self.private:
            rate = f", {rate_text(self.link)} each" if self.link else ""
            return f"private cluster of {self.nodes} node{'s' * (self.nodes != 1)}{rate}"
        if self.link:
            return f"shaped link, {rate_text(self.link)}"
        if self.nodes > 1:
            return f"network of {self.nodes} nodes"
        return (
            "loopback sockets"
            if self.sockets
            else "shared memory"
            if self.cpu
            else "unknown network"
        )

    @property
    def title(self) -> str:
        notes = {
            f"{self.threads} threads each": self.threads > 1,
            f"{self.precision} precision": self.precision != "double",
            f"one rank {self.imbalance:g}% slower": self.imbalance,
            "more ranks than cores": self.oversubscribed,
            "ranks share cores": self.shared_cores,
            "unbound": self.cpu
            and self.source != "simulated"
            and not self.bound
            and not self.oversubscribed,
        }
        ranks = f"{self.ranks} rank{'s' * (self.ranks != 1)}"
        return ", ".join(
            [self.problem, ranks, self.fabric, *(note for note, holds in notes.items() if holds)]
        )


class Variant(NamedTuple):
    transport: str
    network: str
    emulated: bool
    algorithm: str  # for microbenchmarks, "test operation"
    direct: bool
    overlap: bool
    settings: tuple[tuple[str, str], ...]

    @property
    def program(self) -> str:
        return (
            self.transport
            if self.network in ("default", "")
            else f"{self.transport}-{self.network}"
        )

    @property
    def one_sided(self) -> bool:
        return self.transport in ONE_SIDED

    @property
    def is_peer(self) -> bool:
        return self.transport in ("nas", "fftw-mpi")

    @property
    def is_plain(self) -> bool:
        """The runs that a verdict rests on."""
        return self.overlap and not self.direct and not self.is_peer


@dataclass
class Series:
    variant: Variant
    label: str = ""
    times: list[float] = field(default_factory=list)  # one a launch
    phases: list[dict[str, float]] = field(default_factory=list)
    ceilings: list[float] = field(default_factory=list)  # shares of the memory ceiling
    trace: Path | None = None
    folders: set[str] = field(default_factory=set)
    points: dict[int, list[Record]] = field(default_factory=lambda: defaultdict(list))  # by size

    @functools.cached_property
    def time(self) -> Estimate:
        return estimate(self.times)

    def spent(self, *names: str) -> Estimate:
        return estimate(
            [sum(launch.get(name, 0) for name in names) for launch in self.phases] or [math.nan]
        )

    @property
    def ceiling_share(self) -> float:
        return estimate(self.ceilings or [math.nan]).median

    def at(self, size: int) -> Estimate:
        return estimate(record["median"] for record in self.points[size])


Groups = dict[Scenario, list[Series]]


@functools.lru_cache(maxsize=4096)
def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else "\ufffd" for character in text[:200])


def clean(value: object) -> str:
    """Text from a record, with nothing that a terminal or an encoder would act on."""
    return _printable(str(value))


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _number(value: Any, default: float) -> float:
    return float(value) if is_number(value) and value > 0 else default


def _forced_to_sockets(record: Record) -> bool:
    if provider := _table(record.get("fabric")).get("provider"):
        return provider in ("tcp", "udp")
    tuning = _table(record["environment"].get("tuning"))
    if record["transport"] in ("upc", "gasnet"):
        return record.get("network") != "smp" and tuning.get("GASNET_SUPERNODE_MAXSIZE") == "1"
    layers = tuning.get("UCX_TLS" if record["transport"] == "shmem" else "OMPI_MCA_btl")
    return bool(record.get("emulated")) or (
        record["transport"] != "rma" and layers in ("tcp,self", "self,tcp")
    )


def scenario_of(record: Record) -> Scenario:
    environment = _table(record.get("environment"))
    cpu = (
        f"{environment['cpu']}, {environment.get('node_cpus', '?')} CPUs a node"
        if environment.get("cpu")
        else ""
    )
    is_ft = record["benchmark"] == "ft"
    private_nodes = _table(record.get("cluster")).get("nodes")
    return Scenario(
        clean(cpu),
        clean(record.get("source", "measured")),
        _number(_table(record.get("link")).get("rate"), 0),
        tuple(map(int, record["grid"])) if is_ft else (),
        int(record["iterations"]) if is_ft else 0,
        int(record["ranks"]),
        int(_number(record.get("threads"), 1)),
        int(_number(environment.get("nodes", private_nodes), 1)),
        clean(record.get("precision", "double")),
        _number(record.get("imbalance"), 0),
        environment.get("binding") == "own CPUs",
        bool(environment.get("oversubscribed")),
        not record.get("link") and environment.get("nodes") == 1 and _forced_to_sockets(record),
        bool(record.get("cluster")),
        bool(environment.get("shared_cores")),
    )


def variant_of(record: Record) -> Variant:
    environment = _table(record.get("environment"))
    tuned = bool(record.get("tuned"))
    if record["benchmark"] == "ft":
        algorithm = "auto" if tuned else record["algorithm"]
        settings = {key: record.get(key) for key in FT_SETTINGS + (() if tuned else TUNED_SETTINGS)}
    else:
        algorithm = f"{record['test']} {record['operation']}"
        settings = {key: record.get(key) for key in NET_SETTINGS} | _table(record.get("asked"))
    settings |= {
        key: environment.get(key) for key in ("version", "compiler", "flags", "ranks_per_node")
    }
    settings |= _table(environment.get("libraries")) | {"source": record.get("source")}
    settings |= {
        key: value
        for key, value in _table(environment.get("tuning")).items()
        if not key.startswith(HEAP_VARIABLES)
    }
    fabric = _table(record.get("fabric"))
    if environment.get("nodes") != 1:  # one node's fabric is part of the scenario
        settings |= {key: fabric.get(key) for key in ("layer", "provider", "rdma")}
    if machine := settings.get("machine"):  # a simulation's whole machine file
        settings["machine"] = f"{zlib.crc32(str(machine).encode(errors='replace')):08x}"
    return Variant(
        clean(record["transport"]),
        clean(record.get("network") or "default"),
        bool(record.get("emulated")),
        clean(algorithm),
        bool(record.get("direct")) and record["transport"] != "mpi",
        algorithm == "exchange" or bool(record.get("overlap", True)),
        tuple((clean(key), clean(value)) for key, value in settings.items() if value is not None),
    )


def _label(members: list[Series]) -> None:
    """Names each series, adding whatever settings tell it from its twins."""
    twins: dict[str, list[Series]] = defaultdict(list)
    for series in members:
        variant = series.variant
        words = [variant.program] + ([] if variant.is_peer else [variant.algorithm.split(" ")[-1]])
        words += ["direct"] * variant.direct + ["overlap off"] * (
            not variant.overlap and not variant.is_peer
        )
        words += ["(imported)"] * (("source", "imported") in variant.settings)
        series.label = " ".join(words)
        twins[series.label + variant.algorithm].append(series)
    for alike in twins.values():
        shared = set.intersection(*(set(series.variant.settings) for series in alike))
        for series in alike:
            own = [
                f"{key}={value}"
                for key, value in series.variant.settings
                if (key, value) not in shared
            ]
            series.label += f" ({', '.join(own)})" if own else ""


def _adopt_baselines(groups: Groups) -> None:
    """NAS output names no machine. It joins the one scenario that it can belong to, if there is
    one."""
    candidates: dict[tuple[object, ...], list[Scenario]] = defaultdict(list)
    for s in groups:
        if s.cpu and s.source == "measured" and s.precision == "double" and not s.imbalance:
            candidates[s.private, s.link, s.grid, s.iterations, s.ranks, s.threads].append(s)
    for orphan in [
        s for s in groups if not s.cpu and all(x.variant.transport == "nas" for x in groups[s])
    ]:
        homes = candidates[
            orphan.private,
            orphan.link,
            orphan.grid,
            orphan.iterations,
            orphan.ranks,
            orphan.threads,
        ]
        for series in groups.pop(orphan):
            near = [
                home
                for home in homes
                if any(series.folders & other.folders for other in groups[home])
            ] or homes
            groups.setdefault(near[0] if len(near) == 1 else orphan, []).append(series)


def group(records: Iterable[Record]) -> tuple[Groups, int]:
    """Also counts the runs left out as unverified."""
    pooled: dict[Scenario, dict[Variant, Series]] = defaultdict(dict)
    unverified = 0
    for record in (record for record in records if record["benchmark"] != "plan"):
        default = "passed" if record["benchmark"] == "net" else None
        if record.get("verification", default) != "passed" and record.get("source") != "simulated":
            unverified += 1
            continue
        scenario, variant = scenario_of(record), variant_of(record)
        if not scenario.cpu:  # machines unknown are not known to be alike
            variant = variant._replace(
                settings=(*variant.settings, ("folder", clean(record.get("folder"))))
            )
        series = pooled[scenario].get(variant) or pooled[scenario].setdefault(
            variant, Series(variant)
        )
        series.folders.add(str(record.get("folder")))
        if record["benchmark"] == "net":
            series.points[record["bytes"]].append(
                {key: record.get(key) for key in ("median", "ci95", "unit")}
            )
            continue
        series.times.append(estimate(record["seconds"]).median)
        if ceiling := _number(_table(record.get("profile")).get("ceiling_seconds"), 0):
            series.ceilings.append(ceiling / series.times[-1])
        if record.get("trace"):
            series.trace = Path(str(record.get("folder")), Path(clean(record["trace"])).name)
        if phases := _table(record.get("phases")):
            series.phases.append(
                {name: _number(_table(spread).get("mean"), 0) for name, spread in phases.items()}
            )
    groups = {scenario: list(members.values()) for scenario, members in pooled.items()}
    _adopt_baselines(groups)
    for scenario, members in groups.items():
        _label(members)
        members.sort(key=lambda series: (series.time.median if scenario.grid else 0, series.label))
    order = sorted(
        groups, key=lambda s: (not s.grid, s.source, s.cpu, s.link, math.prod(s.grid), s)
    )
    return {scenario: groups[scenario] for scenario in order}, unverified
