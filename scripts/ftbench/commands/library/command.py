"""Runs the command."""

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from ftbench import outputs
from ftbench.campaigns.conductor import conducting
from ftbench.campaigns.sweep import PLACEMENT_KEYS, build_campaign
from ftbench.commands.library.cases import Case
from ftbench.commands.library.race import ON_MPI, ON_THREADS, Race
from ftbench.commands.library.result import FILES, report_cases, save_cases
from ftbench.commands.library.shapes import (
    CUBES,
    FAMILIES,
    THREADS,
    TRANSPOSES,
    TYPES,
    Shape,
    cubes,
    sampled,
)
from ftbench.commands.options import Table, given
from ftbench.errors import UserError, unknown
from ftbench.launching.runs import Placement
from ftbench.records.types import LibraryRecord
from ftbench.site import programs

LONGEST, MOST_DRAWS = 1 << 14, 1000
# Options that would give the library another problem than its peers, and what to use instead.
OF_THE_PROBLEM = {
    "type": "use --type",
    "order": "use --layout",
    "kinds": "use --family walls",
    "components": "use --family components",
    "precision": "all are timed in double precision",
    "modes": "all keep every mode",
}


def _chosen(what: str, names: list[str], known: list[str]) -> list[str]:
    chosen = list(dict.fromkeys(name.strip().lower() for name in names))
    for name in set(chosen) - set(known):
        raise UserError(unknown(what, name, known))
    return chosen


def _shapes(arguments: Namespace, placement: Placement) -> list[Shape]:
    types = [arguments.type] if arguments.type else TYPES
    families = _chosen("family", arguments.family, [CUBES, *FAMILIES, "all"])
    if arguments.lengths:
        if families != [CUBES]:
            raise UserError("--lengths gives cubes; the other families are drawn, by --sample")
        if (longest := max(arguments.lengths)) > LONGEST:
            raise UserError(f"--lengths takes up to {LONGEST} points along an axis, not {longest}")
        return cubes(sorted(arguments.lengths), types)
    if arguments.sample > MOST_DRAWS:
        raise UserError(f"--sample takes up to {MOST_DRAWS}, not {arguments.sample}")
    threads = min(placement.blocks)
    unfit = {THREADS: "several ranks on a node, whose cores it takes"} if threads < 2 else {}
    if arguments.layout != "transposed":
        unfit[TRANSPOSES] = "--layout transposed"
    if arguments.type == "complex":
        unfit |= dict.fromkeys(("walls", TRANSPOSES), "a real field")
    for name in set(families) & set(unfit):
        raise UserError(f"the family {name} needs {unfit[name]}")
    if "all" in families:
        families = [name for name in (CUBES, *FAMILIES) if name not in unfit]
    return [
        shape
        for name in families
        for shape in sampled(name, arguments.sample, arguments.seed, types, threads)
    ]


def _check_settings(settings: list[str]) -> None:
    for setting in ",".join(settings).lower().split(","):
        name = setting.partition("=")[0].strip()
        if name in OF_THE_PROBLEM and setting != "precision=double":
            raise UserError(
                f"--set {name} would give the library another problem than its peers; "
                + OF_THE_PROBLEM[name]
            )


def library(arguments: Namespace) -> int:
    _check_settings(arguments.set)
    if arguments.drop_in and arguments.layout == "bricks":
        print("ftbench: note: the drop-in is left out, as FFTW has no bricks", file=sys.stderr)
    known = [*ON_MPI, *ON_THREADS]
    peers = _chosen("peer", arguments.peers or known, known)
    sweep: Table = {"transport": "mpi", "class": "S", "algorithm": "slabs", "launches": 1}
    sweep |= given(arguments, PLACEMENT_KEYS)
    campaign = build_campaign(sweep, programs.require(arguments.bin), arguments.out, Path())
    race = Race(
        run := campaign.runs[0],
        arguments.layout,
        peers,
        arguments.set,
        arguments.rounds,
        arguments.timeout,
        arguments.drop_in,
    )
    title = ", ".join(
        [f"A forward and a backward transform on {run.placement}", arguments.layout, *arguments.set]
    )
    for name, kind in FILES.items():
        outputs.check_replaceable(arguments.out / name, kind)
    shapes = _shapes(arguments, run.placement)
    runs = [race.enter(shape) for shape in shapes]
    with conducting(replace(campaign, runs=runs, measure=race.measure)) as conductor:
        found = {
            one.run: one for one in conductor.carry_out_rest() if isinstance(one, LibraryRecord)
        }
        if status := conductor.status():
            return status
    cases = [Case(shape, found[run.id].timings) for shape, run in zip(shapes, runs, strict=True)]
    save_cases(cases, title, arguments.out)
    report_cases(cases, title, arguments.out)
    return 0
