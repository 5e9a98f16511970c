"""Made-up records with known answers, for testing the analysis."""

import csv
import json

from ftbench.records.ledger import Ledger
from ftbench.records.reading import read_record
from ftbench.series.groups import group
from ftbench.verdict.verdict import verdicts

NAS_LOG = """\
srun: job 17 queued and waiting for resources
 NAS Parallel Benchmarks 3.4 -- FT Benchmark
 Size                :  512x 256x 256  (class B)
 T =    1     Checksum =    5.177643571579D+02    5.077803458597D+02
 FT Benchmark Completed.
 Class           =                        B
 Size            =            512x 256x 256
 Iterations      =                       20
 Time in seconds =                    16.00
 Total processes =                        2
 Active procs    =                        2
 Mop/s total     =                  5753.31
 Verification    =               SUCCESSFUL
 Version         =                      3.4
[node1:123] 1 more process has sent help message
"""
ON_RDMA = {"environment": {"cpu": "Test CPU", "nodes": 2}, "fabric": {"rdma": True}}


def ft_record(transport, algorithm, seconds, **changes):
    phases = {"first_pass": 2.0, "last_pass": 1.0, "wait": seconds - 3}
    return {
        "format": 1,
        "benchmark": "ft",
        "transport": transport,
        "network": "smp" if transport == "upc" else "default",
        "emulated": False,
        "source": "measured",
        "ranks": 2,
        "algorithm": algorithm,
        "class": "B",
        "grid": [512, 256, 256],
        "iterations": 20,
        "direct": False,
        "overlap": True,
        "verification": "passed",
        "seconds": [seconds],
        "phases": {
            name: {"min": value, "mean": value, "max": value} for name, value in phases.items()
        },
        "environment": {"cpu": "Test CPU", "node_cpus": 2, "nodes": 1, "binding": "own CPUs"},
    } | changes


def flood_record(transport, size, rate, **changes):
    operation = "send" if transport == "mpi" else "put"
    result = {"test": "flood", "operation": operation, "bytes": size, "median": rate}
    return ft_record(transport, "", 4, benchmark="net", unit="MB/s") | ON_RDMA | result | changes


def launches(transport, algorithm, seconds, count=7, **changes):
    """Their median is `seconds`, and their range 0.01 s for each launch."""
    return [
        ft_record(transport, algorithm, seconds + 0.01 * (i - count // 2), **changes)
        for i in range(count)
    ]


def comparison():
    times = {"mpi": (8, 5, 6), "upc": (8, 4.01, 4)}
    return [
        record
        for transport, row in times.items()
        for algorithm, seconds in zip(("exchange", "slabs", "pencils"), row, strict=True)
        for record in launches(transport, algorithm, seconds)
    ]


def loaded(records):
    """As if from one folder."""
    ledger = Ledger()
    return [ledger.admit(read_record(record), "folder") for record in records]


def groups_of(records):
    return group(loaded(records))[0]


def verdict_of(records):
    return next(iter(verdicts(groups_of(records)).values()))


def write(folder, records, name="records.jsonl"):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return folder


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))
