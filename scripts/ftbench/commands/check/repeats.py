"""The runs that measure a baseline's series again, and the loop that launches them."""

import random
import sys
from dataclasses import replace
from typing import Any

from ftbench.campaigns.adaptive import Launcher
from ftbench.commands.check.subjects import Subject, figures_of
from ftbench.launching.planning import plan
from ftbench.launching.runs import Run
from ftbench.problems import problem_options
from ftbench.series.variants import flags_for
from ftbench.site.programs import Program
from ftbench.statistics.regression import UNCLEAR

Table = dict[str, Any]

MILLISECONDS = 20  # for each result of a microbenchmark


def _placement(subject: Subject) -> Table:
    scenario, record = subject.scenario, subject.before.example
    table: Table = {"ranks": scenario.ranks, "nodes": scenario.nodes}
    fullest = max(record.environment.rank_blocks, default=0)
    if fullest and -(-scenario.ranks // fullest) == scenario.nodes:
        table["ranks_per_node"] = fullest
    table |= {"cluster": record.cluster} if record.cluster else {}
    return table | ({"link": f"{scenario.link:.0f}bit"} if scenario.link else {})


def _ft_options(subject: Subject, planner: Program) -> Table:
    """Only what differs from the defaults, so that a CPU with other vectors can take it."""
    scenario, run = subject.scenario, subject.before.run
    options: Table = problem_options(scenario.grid, scenario.iterations)
    options |= {"repeat": len(run.seconds)} if run.seconds[1:] else {}
    if subject.before.variant.is_peer:
        return options
    options["algorithm"] = run.algorithm
    given = {
        "direct": run.direct and subject.before.variant.direct and "on",
        "overlap": not subject.before.variant.overlap and "off",
        "pipeline": run.pipeline and "on",
        "progress": subject.before.variant.has_thread and "thread",
        "precision": run.precision != "double" and run.precision,
        "threads": run.threads > 1 and run.threads,
        "imbalance": round(run.imbalance),
        "device": run.device,
        "device_memory": run.device_memory,
    }
    options |= {name: value for name, value in given.items() if value}
    words = (
        word
        for name, value in options.items()
        for word in (f"--{name.replace('_', '-')}", str(value))
    )
    usual = flags_for(plan(planner, scenario.ranks, *words).options)
    own = {
        name: value for name, value in flags_for(run.options).items() if usual.get(name) != value
    }
    if int(own.get("vector_width", 0)) > int(usual.get("vector_width", 0)):
        del own["vector_width"]
    return options | own


def _net_options(subject: Subject) -> Table:
    """Those that a launch's tests must share."""
    curve, variant = subject.before.curve, subject.before.variant
    options = {
        "milliseconds": MILLISECONDS,
        "both_ways": curve.both_ways,
        "all_pairs": curve.pairs > 1,
        "pair": curve.same_node and subject.scenario.nodes > 1 and "intra",
        **{name: variant.option(name) for name in ("depth", "buffers", "device", "device_index")},
    }
    # The memory test is launched alone, as its size would be far too large for messages.
    return {name: value for name, value in options.items() if value} | (
        {"test": "memory"} if curve.test == "memory" else {}
    )


def tables_for(subjects: list[Subject], planner: Program) -> list[tuple[Table, list[Subject]]]:
    """Sweeps of one launch each, with the subjects that each one measures."""
    launches: dict[str, tuple[Table, list[Subject]]] = {}
    for subject in subjects:
        variant = subject.before.variant
        table: Table = {"transport": variant.program, "launches": 1} | _placement(subject)
        if subject.scenario.grid:
            table["ft"] = _ft_options(subject, planner)
        else:
            table["net"] = _net_options(subject)
        launches.setdefault(f"{variant.configuration} {table}", (table, []))[1].append(subject)
    for table, own in launches.values():
        if "net" in table:
            table["net"]["test"] = list(dict.fromkeys(one.before.curve.test for one in own))
            table["net"]["sizes"] = sorted({size for one in own for size in one.sizes})
    return list(launches.values())


def measure_again(
    runs: dict[Run, list[Subject]], launcher: Launcher, margin: float, most_launches: int
) -> None:
    """In rounds, each of the runs that still have an unclear figure."""
    subjects, shuffler = [subject for own in runs.values() for subject in own], random.Random(1)
    failed = {run for run in runs if not launcher.can_run(run)}
    for number in range(most_launches):
        figures = figures_of(subjects, margin, is_final=False)
        unclear = {figure.subject for figure in figures if figure.outcome == UNCLEAR}
        wanted = [run for run, own in runs.items() if unclear & set(own) and run not in failed]
        for run in shuffler.sample(wanted, len(wanted)):
            print(f"[round {number + 1}] {run}", file=sys.stderr, flush=True)
            records = next(iter(launcher.carry_out([replace(run, launch=number)]).values()))
            failed |= set() if records else {run}
            for subject in runs[run]:
                for record in records:
                    subject.take(record)
