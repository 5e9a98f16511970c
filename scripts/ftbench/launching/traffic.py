"""Checks that a launch's bytes really crossed the shaped link or the private cluster's network."""

import math
import re

from ftbench.launching.runs import Run
from ftbench.problems import PEERS
from ftbench.records.types import FtRecord, Json, NetRecord, Record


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
    where = run.placement
    blocks = where.blocks if where.cluster else [1] * record.ranks
    if isinstance(record, NetRecord):
        is_counted = record.operation in ("finish", "worst_pattern")  # under another operation
        if is_counted or (where.cluster and record.same_node):
            return 0
        pairs = record.ranks**2 - sum(block**2 for block in blocks)
        peers = {"alltoall": pairs, "memory": 0, "bus": 0}.get(record.test, 1)
        return record.bytes * record.depth * record.repeats * record.samples * peers
    assert isinstance(record, FtRecord)
    transforms = record.iterations + 1
    if record.transport in PEERS:
        return 16 * math.prod(record.grid) * _crossing_share(blocks, *record.grid[1:]) * transforms
    sent = (record.bytes_between_nodes or 0) if where.cluster else record.sent_bytes
    warm_up = 0 if run.option("scratch") else 2 / transforms
    return sent * (len(record.seconds) + warm_up)


def account(launched: dict[Run, list[Record]], errors: str) -> tuple[Json, str | None]:
    """The fields `link` and `cluster` for the records of runs that shared a network; and if their
    traffic went another way, a sentence that says so."""
    run = next(iter(launched))
    if not (run.link or run.placement.cluster):
        return {}, None
    counts = re.findall(r"^ Sent (\d+) bytes", errors, re.MULTILINE)
    counted = int(counts[-1]) if counts else 0
    expected = round(sum(_expected_bytes(one, own) for own in launched for one in launched[own]))
    both = {"bytes": counted, "expected_bytes": expected}
    fields: Json = {"link": {"rate": run.link} | both} if run.link else {}
    if run.placement.cluster:
        fields["cluster"] = {"nodes": run.placement.cluster} | both
    problem = f"its traffic skipped the link: {counted} bytes crossed, of {expected} expected"
    return fields, problem if counted < expected else None
