"""Checks that a launch's bytes really crossed the shaped link or the private cluster's network."""

import math
import re

from ftbench.records import Record
from ftbench.running.runs import Run


def _crossing_share(blocks: list[int], ny: int, nz: int) -> float:
    """Of a peer's array, in a transpose between blocks of planes."""
    ranks = sum(blocks)
    starts = [sum(blocks[:node]) for node in range(len(blocks) + 1)]

    def held(planes: int, node: int) -> float:
        each = -(-planes // ranks)
        return (min(planes, starts[node + 1] * each) - min(planes, starts[node] * each)) / planes

    return 1 - sum(held(ny, node) * held(nz, node) for node in range(len(blocks)))


def _expected_bytes(record: Record, run: Run) -> float:
    """The payload alone: a lower bound."""
    where, ranks = run.placement, record["ranks"]
    blocks = where.blocks if where.cluster else [1] * ranks
    if record["benchmark"] == "net":
        # "finish" times the very transfers that "start" does.
        if record["operation"] == "finish" or (where.cluster and record.get("same_node")):
            return 0
        pairs = ranks**2 - sum(block**2 for block in blocks)
        peers = {"alltoall": pairs, "memory": 0, "bus": 0}.get(record["test"], 1)
        return float(
            record["bytes"] * record["depth"] * record["repeats"] * record["samples"] * peers
        )
    transforms = record["iterations"] + 1
    if record["transport"] not in ("nas", "fftw-mpi"):
        sent = record["bytes_between_nodes"] if where.cluster else record["bytes"]["messages"]
        warm_up = 0 if record.get("scratch") else 2 / transforms
        return float(sent * (len(record["seconds"]) + warm_up))
    return float(
        16 * math.prod(record["grid"]) * _crossing_share(blocks, *record["grid"][1:]) * transforms
    )


def account(records: list[Record], run: Run, errors: str) -> str | None:
    """Adds `link` and `cluster` to a run's records. Says so if its traffic went another way."""
    if not (run.link or run.placement.cluster):
        return None
    counts = re.findall(r"^ Sent (\d+) bytes", errors, re.MULTILINE)
    counted = int(counts[-1]) if counts else 0
    expected = round(sum(_expected_bytes(record, run) for record in records))
    for record in records:
        both = {"bytes": counted, "expected_bytes": expected}
        if run.link:
            record["link"] = {"rate": run.link} | both
        if run.placement.cluster:
            record["cluster"] = {"nodes": run.placement.cluster} | both
    if counted < expected:
        return f"its traffic skipped the link: {counted} bytes crossed, of {expected} expected"
    return None
