"""Our own algorithms: each pass's terms, the cost of its messages, and what overlap hides."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from ftbench.prediction.machine import Machine
from ftbench.prediction.paper import TORUS_EXPONENTS, WORD
from ftbench.prediction.plans import Question, Step, Traffic, ask_together, inverse_steps
from ftbench.problems import Grid


class Method(NamedTuple):
    """All that a run can choose beside its algorithm and process grid."""

    planes: int | None = None  # in a chunk
    pipeline: bool = False
    signals: bool = False
    thread: bool = False  # for progress, on a CPU of its own
    imbalance: float = 0  # percent
    node_size: int = 1
    aggregate: bool = False

    def question(self, grid: Grid, rows: int, columns: int, algorithm: str) -> Question:
        return Question(grid, rows, columns, algorithm, self.planes, self.node_size, self.aggregate)


PLAIN = Method()
# The gaps between polls that a message waits through. With a rendezvous, first the receiver must
# answer, and then the sender must send.
GAPS, GAPS_OF_A_RENDEZVOUS = 0.5, 1.5


def computing_limits(machine: Machine, work: Step) -> dict[str, float]:
    """A pass takes the longest of these."""
    rate = min(machine.peak, machine.first_pass if work.fused else machine.last_pass)
    moved = 2 * WORD * work.elements
    return {
        "arithmetic": 5 * work.elements * work.levels / rate,
        "memory": moved / machine.memory_bandwidth,
        "I/O bus": moved / machine.io_bandwidth,
    }


def messaging_seconds(machine: Machine, traffic: Traffic | None, algorithm: str) -> float:
    """CPU time, which no overlap can hide."""
    if not traffic or not traffic.messages:
        return 0
    return traffic.messages * machine.cost_of_message(traffic.bytes / traffic.messages, algorithm)


def _wire_seconds(machine: Machine, traffic: Traffic, ranks: int) -> float:
    exponent = (TORUS_EXPONENTS | {"full": 1, "shared": 0})[machine.topology]
    seconds = float(traffic.remote_bytes * ranks ** (1 - exponent) / machine.link_bandwidth)
    # A request, its answer and the data each cross before a place in the window is free again.
    handshakes = 3 * machine.latency * math.ceil(traffic.messages / traffic.window)
    return max(seconds, handshakes * _needs_rendezvous(machine, traffic))


def _needs_rendezvous(machine: Machine, traffic: Traffic) -> bool:
    return traffic.bytes >= machine.eager_limit * traffic.messages


def _stalled_share(machine: Machine, traffic: Traffic) -> float:
    """Of the computing, during which the wire idles as the window's messages wait for a poll."""
    if _needs_rendezvous(machine, traffic):
        progress, gaps = machine.rendezvous_progress, GAPS_OF_A_RENDEZVOUS
    else:
        progress, gaps = machine.progress, GAPS
    return (1 - progress) * min(1, gaps * traffic.poll / traffic.window)


def _head_share(machine: Machine, traffic: Traffic) -> float:
    """The share of the bytes that leaves before its rendezvous, and so travels during a stall."""
    heads = min(traffic.bytes, traffic.messages * machine.rendezvous_head)
    return heads / traffic.bytes if _needs_rendezvous(machine, traffic) else 0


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


def _synchronising_seconds(machine: Machine, peers: int, signals: bool) -> float:
    """A barrier takes steps in a row. Signals go side by side, two to each peer."""
    if signals:
        return machine.latency + 2 * peers * machine.message_cost
    return machine.latency * math.ceil(math.log2(peers + 1))


def _cover(algorithm: str, traffic: Traffic, computing: float) -> float:
    """The computing that messages can hide behind."""
    if algorithm == "exchange":
        return 0
    # Nothing can leave until a chunk is done, or half of the first plane's work, its columns.
    return computing * (1 - (1 / traffic.chunks if traffic.chunks else 0.5 / traffic.planes))


def predict(
    machine: Machine,
    grid: Grid,
    iterations: int,
    rows: int,
    columns: int,
    algorithm: str,
    method: Method = PLAIN,
) -> Prediction:
    """Every pass waits for the slowest rank's, whatever synchronises them."""
    parts = dict.fromkeys(["arithmetic", "memory", "I/O bus", "messaging CPU", "network"], 0.0)
    passes = inverse_steps(method.question(grid, rows, columns, algorithm))
    slowdown = 1 + method.imbalance / 100
    # The forward transform's last pass, and the last inverse's, have no round to hide in.
    pipelined = max(0, iterations - 1) / (iterations + 1) * method.pipeline
    tail = slowdown * max(computing_limits(machine, passes[-1]).values())
    for work in passes:
        limit, computing = max(computing_limits(machine, work).items(), key=lambda item: item[1])
        computing *= slowdown
        parts[limit] += computing
        if not work.traffic or not work.traffic.peers:
            continue
        cpu = messaging_seconds(machine, work.traffic, algorithm)
        wire = _wire_seconds(machine, work.traffic, rows * columns)
        if method.thread:  # the CPU's part runs beside the computing, like the wire's
            cpu, wire = 0, max(cpu, wire)
        stalled = 0 if method.thread else _stalled_share(machine, work.traffic)
        cover = _cover(algorithm, work.traffic, computing)
        # Messages that have waited leave in a burst, and the wire also idles while that is copied.
        idle = stalled * (cover + min(cpu, max(0, wire - cpu)))
        if cover:
            idle = max(0, idle - wire * _head_share(machine, work.traffic))
        uncovered = wire - cpu - cover + idle
        # The last chunk leaves when all computing is over.
        least = max(0, wire - cpu) / work.traffic.chunks if work.traffic.chunks else 0
        share = pipelined if work is passes[0] else 0
        parts["messaging CPU"] += cpu
        parts["network"] += (
            (1 - share) * max(least, uncovered)
            + share * max(least, uncovered - (1 - stalled) * tail)
            + _synchronising_seconds(machine, work.traffic.peers, method.signals)
        )
    return Prediction(
        algorithm,
        rows,
        columns,
        {name: seconds * (iterations + 1) for name, seconds in parts.items()},
    )


def best_grid(
    machine: Machine,
    grid: Grid,
    iterations: int,
    ranks: int,
    algorithm: str,
    method: Method = PLAIN,
) -> Prediction:
    small = [rows for rows in range(1, math.isqrt(ranks) + 1) if ranks % rows == 0]
    shapes = [(rows, ranks // rows) for rows in sorted({*small, *(ranks // r for r in small)})]
    ask_together(method.question(grid, *shape, algorithm) for shape in shapes)
    options = (predict(machine, grid, iterations, *shape, algorithm, method) for shape in shapes)
    return min(options, key=lambda prediction: prediction.seconds)
