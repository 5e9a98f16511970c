"""Runs the command."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from ftbench import outputs
from ftbench.campaigns.conductor import conducting
from ftbench.campaigns.sweep import PLACEMENT_KEYS, build_campaign
from ftbench.commands.library.cases import Case
from ftbench.commands.library.race import ON_MPI, ON_THREADS, Race, sampled_lengths
from ftbench.commands.library.result import FILES, report_cases, save_cases
from ftbench.commands.options import Table, given
from ftbench.errors import UserError, unknown
from ftbench.records.types import LibraryRecord
from ftbench.site import programs

LONGEST = 1 << 14


def library(arguments: Namespace) -> int:
    peers = [name.strip().lower() for name in arguments.peers or [*ON_MPI, *ON_THREADS]]
    for name in set(peers) - {*ON_MPI, *ON_THREADS}:
        raise UserError(unknown("peer", name, {*ON_MPI, *ON_THREADS}))
    lengths = sorted(arguments.lengths or sampled_lengths(arguments.sample, arguments.seed))
    if lengths[-1] > LONGEST:
        raise UserError(f"--lengths takes up to {LONGEST} points along an axis, not {lengths[-1]}")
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
    kinds = [arguments.type] if arguments.type else ["complex", "real"]
    runs = [race.run_of(length, kind) for length in lengths for kind in kinds]
    with conducting(replace(campaign, runs=runs, measure=race.measure)) as conductor:
        found = {
            one.run: one for one in conductor.carry_out_rest() if isinstance(one, LibraryRecord)
        }
        if status := conductor.status():
            return status
    cases = [Case(one.length, one.type, one.timings) for one in (found[run.id] for run in runs)]
    save_cases(cases, title, arguments.out)
    report_cases(cases, title, arguments.out)
    return 0
