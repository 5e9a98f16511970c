"""What `compare` launches, as a sweep like any other, and the time that it may take."""

import math
from argparse import Namespace

from ftbench.campaigns.campaign import Campaign
from ftbench.campaigns.sweep import LAUNCH_KEYS
from ftbench.commands.options import Table, given, timeouts
from ftbench.errors import UserError
from ftbench.launching.planning import plan, plan_of
from ftbench.launching.runs import Run
from ftbench.problems import ALGORITHMS, GRIDS
from ftbench.site import programs
from ftbench.site.configurations import table_from_words

PASSED_ON = [*LAUNCH_KEYS, "seed"]
PROBLEM = [
    "class",
    "grid",
    "iterations",
    "nas",
    "engine",
    "precision",
    "threads",
    "procs",
    "imbalance",
    "device",
    "device_memory",
    "device_index",
]
MICRO_SIZES = [8, 64, 512, 4096, 2**15, 2**19]
LARGEST_EXCHANGE = 16 * 2**20  # that a rank sends in the all-to-all test
LARGEST_FLOODED = 64 * 2**20  # bandwidth is level long before
# In minutes, for grids up to each class's size.
BUDGETS = {"W": 2, "A": 9, "B": 30, "C": 60}
LARGE_BUDGET = 120


def is_adaptive(arguments: Namespace) -> bool:
    return bool(arguments.budget) or not (arguments.launches or arguments.quick)


def _beyond_the_paper(arguments: Namespace, algorithms: list[str]) -> list[Table]:
    """Two-sided MPI always gets today's idiom, so that one-sided must beat its best."""
    tables: list[Table] = []
    names = [name.lower() for name in arguments.transport or ["all"]]
    mpi = next((p for p in programs.require(arguments.bin) if p.name == "mpi"), None)
    if mpi and {"mpi", "all"} & set(names) and not (arguments.algorithm or arguments.configuration):
        idioms = ["chunks"] + ["partitioned"] * plan(mpi, 1).has_partitioned
        tables.append({"algorithm": idioms, "transport": "mpi"})
    if not arguments.algorithm:  # it runs only where nodes have several ranks
        tables.append({"algorithm": "slabs", "aggregate": "on"})
    if (arguments.pipeline or arguments.progress) and {a.lower() for a in algorithms} == {
        "exchange"
    }:
        raise UserError("--pipeline and --progress need an --algorithm that overlaps, not exchange")
    for key in ("pipeline", "sync", "progress"):
        if getattr(arguments, key):
            tables.append({"algorithm": algorithms, key: getattr(arguments, key)})
    return tables


def _with_peers(arguments: Namespace) -> Table:
    return {"ranks": [count for count in arguments.ranks if count > 1]} if arguments.ranks else {}


def _ft_tables(arguments: Namespace) -> list[Table]:
    quick = arguments.quick
    problem = given(arguments, PROBLEM)
    if not problem.keys() & {"class", "grid"}:
        problem["class"] = "A" if quick else "B"
    if arguments.sync:  # the others get the opposite, whatever the default is
        problem["sync"] = "barrier" if arguments.sync == "signal" else "signal"
    algorithms = arguments.algorithm or ALGORITHMS
    overlapped = [name for name in algorithms if name.lower() in ("slabs", "pencils")]
    tables: list[Table] = [{"algorithm": algorithms}]
    if arguments.ranks != [1]:  # one rank has no messages to control
        more: list[Table] = []
        if overlapped:
            more.append({"algorithm": overlapped[:1] if quick else overlapped, "overlap": "off"})
        more.append({"algorithm": algorithms[-1:] if quick else algorithms, "direct": "on"})
        more += _beyond_the_paper(arguments, algorithms)
        tables += [table | _with_peers(arguments) for table in more]
    if arguments.tune:
        tables.append({"algorithm": "auto", "tune_seconds": arguments.tune})
    if arguments.trace:
        traced = [
            table for table in tables if not table.keys() & {"overlap", "direct", "tune_seconds"}
        ]
        tables += [table | {"trace": True, "launches": 1} for table in traced]
    return [problem | table for table in tables]


def comparison_sweep(arguments: Namespace) -> Table:
    """With no microbenchmarks, since those need its plans."""
    sweep: Table = {"launches": 1, "ft": _ft_tables(arguments)} | given(arguments, PASSED_ON)
    sweep |= timeouts(arguments)
    if arguments.configuration:
        sweep["configuration"] = [table_from_words(text) for text in arguments.configuration]
    return sweep


def _curves(is_quick: bool, sizes: list[int], ranks: int, has_nodes: bool) -> list[Table]:
    """All-to-all needs a buffer for every rank, so among many it is launched with fewer sizes."""
    fitting = [size for size in sizes if size * ranks <= LARGEST_EXCHANGE] or sizes[:1]
    if is_quick or fitting == sizes:
        return [{"test": "latency,flood" if is_quick else "all", "sizes": sizes}]
    others = "latency,flood,overlap,memory" + ",load" * has_nodes
    return [{"test": others, "sizes": sizes}, {"test": "alltoall", "sizes": fitting}]


def micro_tables(arguments: Namespace, campaign: Campaign) -> list[Table]:
    """The usual curves; and a flood as FT makes it, at its sizes, with every rank sending."""
    runs = [run for run in campaign.runs if run.benchmark == "ft" and run.placement.ranks > 1]
    if arguments.no_micro or not runs:
        return []
    sizes: dict[int, set[int]] = {run.placement.ranks: set() for run in runs}
    for run in runs:
        if largest := plan_of(run, campaign.planner).message_bytes:
            sizes[run.placement.ranks].add(min(largest, LARGEST_FLOODED))
    time: Table = {"milliseconds": 5 if arguments.quick else 20}
    # A small grid is a check that things run, and the usual curves would move far more than it.
    is_small = math.prod(plan_of(runs[0], campaign.planner).grid) <= math.prod(GRIDS["W"])
    usual = MICRO_SIZES + [4 * 2**20] * (not is_small)
    depth: Table = {"depth": 8} if arguments.link or arguments.quick or is_small else {}
    flood = {"test": "flood", "both_ways": True, "all_pairs": True} | time
    tables: list[Table] = []
    for ranks, own in sizes.items():
        where = {"ranks": ranks} if arguments.ranks else {}
        has_nodes = any(r.placement.likely_nodes > 1 for r in runs if r.placement.ranks == ranks)
        curves = _curves(arguments.quick, usual, ranks, has_nodes)
        tables += [table | time | depth | where for table in curves]
        tables += [flood | where | {"sizes": sorted(own)}] if own else []
    if (arguments.device or "none").lower() != "none":  # any transport measures the same bus
        bus = {"test": "bus", "transport": runs[0].program.name}
        tables.append(bus | time | given(arguments, ["device", "device_index"]))
    return tables


def without_second_conduits(runs: list[Run]) -> list[Run]:
    """Where the smp conduit runs, all the others use the same shared memory."""
    on_smp = {(r.program.transport, r.placement) for r in runs if r.program.network == "smp"}
    return [
        r
        for r in runs
        if r.program.network == "smp" or (r.program.transport, r.placement) not in on_smp
    ]


def default_budget(campaign: Campaign) -> float:
    """In seconds. Each count of ranks in a scaling study has its own questions to settle."""
    run = next(run for run in campaign.runs if run.benchmark != "net")
    size = math.prod(plan_of(run, campaign.planner).grid)
    fitting = (m for name, m in BUDGETS.items() if size <= math.prod(GRIDS[name]))
    placements = {run.placement for run in campaign.runs if run.placement.ranks > 1}
    return 60 * next(fitting, LARGE_BUDGET) * max(1, len(placements))
