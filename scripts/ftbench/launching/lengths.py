"""How long launches take on an ordinary machine."""

import math

from ftbench.launching.planning import plan_of
from ftbench.launching.runs import Run
from ftbench.records.types import FtPlan
from ftbench.site.programs import Program

LINK_BANDWIDTH, FLOPS_OF_A_RANK = 25e9 / 8, 5e9
START_SECONDS = 2
UNTIMED_TRANSFORMS = 5  # the warm-up, touching the pages, and the checks
MICRO_RESULTS = {
    "latency": 3,
    "flood": 2,
    "overlap": 4,
    "alltoall": 3,
    "load": 2,
    "memory": 2,
    "bus": 3,
}


def micro_seconds(run: Run) -> float:
    tests = run.option("test", "all").split(",")
    results = sum(count for test, count in MICRO_RESULTS.items() if {test, "all"} & set(tests))
    sizes = run.option("sizes", ":")
    count = 20 if ":" in sizes else sizes.count(",") + 1
    # Each size gets its milliseconds, but large ones need longer for their fewest samples.
    largest = 2**28 / (run.link / 8 if run.link else LINK_BANDWIDTH)
    return results * (count * 2e-3 * int(run.option("milliseconds", "200")) + largest)


def ft_seconds(run: Run, plan: FtPlan, transform_seconds: float) -> float:
    transforms = (plan.iterations + 1) * int(run.option("repeat", "1")) + UNTIMED_TRANSFORMS
    tuning = int(run.option("tune-seconds", "10")) if run.option("algorithm") == "auto" else 0
    return START_SECONDS + tuning + transforms * transform_seconds


def rough_seconds(run: Run, planner: Program) -> float:
    """Without the model, which needs a program of its own."""
    if run.benchmark == "net":
        return START_SECONDS + micro_seconds(run)
    plan = plan_of(run, planner)
    points = math.prod(plan.grid)
    computing = 5 * points * math.log2(points) / run.placement.ranks / FLOPS_OF_A_RANK
    bandwidth = run.link / 8 if run.link else LINK_BANDWIDTH
    return ft_seconds(run, plan, computing + 16 * points / bandwidth / (run.placement.nodes or 1))
