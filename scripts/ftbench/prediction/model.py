"""Our own algorithms: the paper's terms for each pass, plus per-message cost and overlap."""

import math
from dataclasses import dataclass

from ftbench.prediction.machine import Machine
from ftbench.prediction.paper import TORUS_EXPONENTS, WORD

Grid = tuple[int, ...]


@dataclass(frozen=True)
class Traffic:
    """The busiest rank's messages to the others, in one redistribution."""

    messages: int
    bytes: float
    planes: int
    peers: int


@dataclass(frozen=True)
class Pass:
    elements: int
    levels: float  # the sum of log2(length) over its FFTs
    fused: bool
    traffic: Traffic | None = None


def _traffic(algorithm: str, planes: int, rows: int, width: int, group: int) -> Traffic:
    """Each of `planes` planes has `rows` rows to share out, and the first share stays."""
    leaving, peers = rows - math.ceil(rows / group), min(group, rows) - 1
    messages = {"exchange": peers, "slabs": planes * peers, "pencils": planes * leaving}[algorithm]
    return Traffic(messages, WORD * planes * leaving * width, planes, peers)


def inverse_passes(grid: Grid, rows: int, columns: int, algorithm: str) -> list[Pass]:
    """Those of rank 0 in the programs' plan. A test holds the two together."""
    nx, ny, nz = grid
    x, y, z = math.ceil(nx / rows), math.ceil(ny / columns), math.ceil(nz / columns)
    trade = _traffic(algorithm, y, nz, x, columns)
    if rows == 1:
        return [
            Pass(y * nz * x, math.log2(nz * nx), True, trade),
            Pass(z * ny * x, math.log2(ny), False),
        ]
    return [
        Pass(y * nz * x, math.log2(nz), False, trade),
        Pass(z * ny * x, math.log2(ny), False, _traffic(algorithm, z, ny, x, rows)),
        Pass(z * math.ceil(ny / rows) * nx, math.log2(nx), False),
    ]


def computing_limits(machine: Machine, work: Pass) -> dict[str, float]:
    """A pass takes the longest of these."""
    rate = min(machine.peak, machine.first_pass if work.fused else machine.last_pass)
    moved = 2 * WORD * work.elements
    return {
        "arithmetic": 5 * work.elements * work.levels / rate,
        "memory": moved / machine.memory_bandwidth,
        "I/O bus": moved / machine.io_bandwidth,
    }


def messaging_seconds(machine: Machine, traffic: Traffic | None) -> float:
    """CPU time, which no overlap can hide."""
    return (
        traffic.messages * machine.message_cost + traffic.bytes / machine.cpu_bandwidth
        if traffic
        else 0
    )


def _wire_seconds(machine: Machine, traffic: Traffic, ranks: int) -> float:
    exponent = (TORUS_EXPONENTS | {"full": 1, "shared": 0})[machine.topology]
    return float(traffic.bytes * ranks ** (1 - exponent) / machine.link_bandwidth)


@dataclass(frozen=True)
class Prediction:
    algorithm: str
    rows: int
    columns: int
    parts: dict[str, float]  # seconds of the whole run, by what they are spent on

    @property
    def seconds(self) -> float:
        return sum(self.parts.values())

    @property
    def bottleneck(self) -> str:
        return max(self.parts, key=self.parts.__getitem__)


def predict(
    machine: Machine, grid: Grid, iterations: int, rows: int, columns: int, algorithm: str
) -> Prediction:
    parts = dict.fromkeys(["arithmetic", "memory", "I/O bus", "messaging CPU", "network"], 0.0)
    for work in inverse_passes(grid, rows, columns, algorithm):
        limit, computing = max(computing_limits(machine, work).items(), key=lambda item: item[1])
        parts[limit] += computing
        if not work.traffic or not work.traffic.peers:
            continue
        cpu, wire = (
            messaging_seconds(machine, work.traffic),
            _wire_seconds(machine, work.traffic, rows * columns),
        )
        # Nothing can leave until half of the first plane's work, its columns, is done.
        hidden = 0 if algorithm == "exchange" else computing * (1 - 0.5 / work.traffic.planes)
        parts["messaging CPU"] += cpu
        parts["network"] += max(0, wire - cpu - hidden) + machine.latency * math.ceil(
            math.log2(work.traffic.peers + 1)
        )
    return Prediction(
        algorithm,
        rows,
        columns,
        {name: seconds * (iterations + 1) for name, seconds in parts.items()},
    )


def best_grid(
    machine: Machine, grid: Grid, iterations: int, ranks: int, algorithm: str
) -> Prediction:
    small = [rows for rows in range(1, math.isqrt(ranks) + 1) if ranks % rows == 0]
    options = (
        predict(machine, grid, iterations, rows, ranks // rows, algorithm)
        for rows in sorted({*small, *(ranks // r for r in small)})
    )
    return min(options, key=lambda prediction: prediction.seconds)
