"""Measures a machine file: class A for the passes, and the microbenchmarks for the rest."""

import contextlib
import datetime
import math
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from ftbench.errors import warn
from ftbench.prediction.machine import Machine
from ftbench.problems import GRIDS, ITERATIONS
from ftbench.records.types import FtRecord, NetRecord, Record

SMALL, LARGE = 8192, 2**20
TIMER_READINGS = 20  # a difference shorter than these is noise
LEAST_FREE = 0.2  # of a transfer, beside the CPU's part, in which progress can be seen
ROW_LENGTHS = (32, 128, 256, 512, 1024)  # of pencils, which are the small messages
PROTOCOL_SIZES = [2**power for power in range(8, 23)]  # among which the eager limit is sought
HEADED = 2**19  # a size that is larger than a rendezvous's head, but in which that still shows
UNLIMITED = "1000gbit"


def calibration_sweep(settings: dict[str, Any]) -> dict[str, Any]:
    """On a shaped link, the CPU's cost of messages shows only with the limit lifted."""
    sizes = {"sizes": f"{SMALL},{LARGE}", "depth": 32}
    unshaped = {"link": UNLIMITED} if "link" in settings else {}
    device = {"device": settings["device"]} if "device" in settings else {}
    grids = [f"{length}x128x{max(32, settings.get('ranks', 2))}" for length in ROW_LENGTHS]
    pencils = {"grid": grids, "algorithm": "pencils", "iterations": 10} | unshaped
    slabs = {"class": "A", "algorithm": "slabs", "launches": 7} | unshaped | device
    return (
        {"launches": 3, "ft": [slabs] if device else [slabs, pencils]}
        | {key: value for key, value in settings.items() if key != "device"}
        | {
            "net": [
                {"test": "latency", "sizes": "8", "milliseconds": 20, "launches": 1},
                {"test": "memory", "launches": 1},
                {"test": "flood", "both_ways": True, "all_pairs": True, "milliseconds": 50}
                | sizes
                | unshaped,
                {"test": "overlap", "milliseconds": 20, "launches": 1} | sizes | unshaped,
                {"test": "overlap", "milliseconds": 5, "launches": 1}
                | {"sizes": PROTOCOL_SIZES, "depth": 1},
                *([{"test": "bus", "sizes": "64M"} | device] if device else []),
            ]
        }
    )


def _cache_bytes() -> float:
    sizes = [2.0**20]
    for file in Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size"):
        with contextlib.suppress(ValueError):
            sizes.append(1024 * float(file.read_text().strip().removesuffix("K")))
    return max(sizes)


def _seconds_a_byte(run: FtRecord) -> float:
    """The CPU's. Where a card does the rest, a wait is the wire's time."""
    has_card = run.environment.nodes > 1 and not run.cluster
    seconds = sum(run.phases[name] for name in ["start", "poll", "wait"][: 3 - has_card])
    return seconds * run.ranks / run.sent_bytes


def _small_messages(runs: list[FtRecord]) -> tuple[tuple[float, float], ...]:
    costs = defaultdict(list)
    for run in runs:
        costs[run.message_bytes].append(_seconds_a_byte(run) * run.message_bytes)
    return tuple((float(size), median(costs[size])) for size in sorted(costs))


def _protocol(curves: list[NetRecord], cpu_seconds: float, link: float) -> dict[str, Any]:
    """`cpu_seconds` is what a byte costs. That part of a transfer can hide behind nothing, and the
    model counts it by itself."""
    found = {(one.operation, one.bytes): one.median for one in curves if one.test == "overlap"}
    waiting = (size for size in PROTOCOL_SIZES if found.get(("eager", size), 100) < 50)
    limit, free = min(waiting, default=math.inf), 1 - cpu_seconds * link
    hidden = {size: found.get(("hidden_busy_target", size), 0) / 100 for size in PROTOCOL_SIZES}
    protocol = {"eager_limit": limit}
    if free <= LEAST_FREE or ("hidden_busy_target", LARGE) not in found:
        return protocol
    if limit > LARGE:
        protocol["progress"] = round(min(1, hidden[LARGE] / free), 2)
    if math.isfinite(limit):
        largest = PROTOCOL_SIZES[-1]
        share = hidden[largest]
        if limit <= HEADED:  # what the smaller size hides beyond the larger one's share is its head
            head = max(0, hidden[HEADED] - share) * HEADED * largest / (largest - HEADED)
            protocol["rendezvous_head"], share = round(head), max(0, share - head / largest)
        protocol["rendezvous_progress"] = round(min(1, share / free), 2)
    return protocol


def machine_from(records: list[Record], transport: str, link: int | None) -> Machine:
    transforms = [record for record in records if isinstance(record, FtRecord)]
    runs = [record for record in transforms if record.algorithm == "slabs"]
    tests = [record for record in records if isinstance(record, NetRecord)]
    protocols = [one for one in tests if one.test == "overlap" and ("depth", "1") in one.options]
    curves = [one for one in tests if not any(one is other for other in protocols)]
    ranks, environment = runs[0].ranks, runs[0].environment

    def over_runs(value: Callable[[FtRecord], float]) -> float:
        return median(map(value, runs))

    def net(test: str, operations: tuple[str, ...], size: int | None = None) -> float:
        return median(
            r.median
            for r in curves
            if r.test == test and r.operation in operations and size in (None, r.bytes)
        )

    def sustained(phase: str, forward: int, inverse: int) -> float:
        """The arguments are the products of the lengths that the pass transforms."""
        levels = math.log2(forward) + ITERATIONS["A"] * math.log2(inverse)
        return 5 * nx * ny * nz * levels / ranks / over_runs(lambda run: run.phases[phase])

    private = bool(runs[0].cluster)
    sharers = environment.ranks_per_node if private else 1  # of one node's link
    nx, ny, nz = GRIDS["A"]
    flooding = 2 * (ranks // 2)
    flood = {size: 1e6 * net("flood", ("put", "send"), size) / flooding for size in (SMALL, LARGE)}
    if environment.nodes > 1 and not private:
        # The NIC does the rest; receiving is taken to cost what sending does.
        cost = {
            size: 2e-6 * (net("overlap", ("start",), size) + net("overlap", ("finish",), size))
            for size in flood
        }
    else:  # the CPU does it all
        cost = {size: size / rate for size, rate in flood.items()}
    per_byte = (cost[LARGE] - cost[SMALL]) / (LARGE - SMALL)
    timer = max(record.timer_seconds for record in curves)
    if cost[LARGE] - cost[SMALL] <= TIMER_READINGS * timer:
        warn("cpu_bandwidth is left out: a message's bytes cost less than the timer can resolve")
        per_byte = 0
    passes = sustained("first_pass", nx * ny, nx * nz), sustained("last_pass", nz, ny)
    copying = 2e6 * max(net("memory", (name,)) for name in ("copy", "stream_copy")) / ranks
    device = runs[0].device_name
    link_bandwidth = link / 8 / sharers if link else flood[LARGE]
    # Over sockets, a slab's waits are stalls, which the model counts by themselves.
    only_copies = per_byte and environment.nodes == 1 and not (link or device)
    # A device's own limits are not measured; the rates of its passes include them.
    return Machine(
        peak=max(passes) if device else over_runs(lambda run: run.disturbance.arithmetic_rate),
        memory_bandwidth=max(copying, max(passes)) if device else copying,
        io_bandwidth=1e6 * net("bus", ("both_ways",)) / ranks if device else math.inf,
        cache=_cache_bytes() / environment.ranks_per_node,
        link_bandwidth=link_bandwidth,
        latency=0.5e-6 * net("latency", ("put_notify", "send")),
        first_pass=passes[0],
        last_pass=passes[1],
        message_cost=max(0, cost[SMALL] - SMALL * per_byte),
        cpu_bandwidth=1 / per_byte if per_byte else math.inf,
        slab_share=round(min(1, over_runs(_seconds_a_byte) / per_byte), 2) if only_copies else 1,
        small_messages=_small_messages([r for r in transforms if r.algorithm == "pencils"]),
        topology="shared" if link and not private else "full",
        name=device or environment.processor.name,
        transport=transport,
        year=datetime.date.today().year,
        ranks=ranks,
        nodes=environment.nodes,
        private=private,
        private_link=link if link and private else 0,
        **_protocol(protocols, per_byte, link_bandwidth),
    )
