"""Runs the command."""

import sys
import time
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from ftbench import outputs
from ftbench.campaigns.adaptive import inquire
from ftbench.campaigns.campaign import Campaign
from ftbench.campaigns.conductor import conducting
from ftbench.campaigns.priorities import make_room_for_recent
from ftbench.commands.campaigns import campaign_for, dry_run, estimates_for, note_unused_earlier
from ftbench.commands.compare import variants as comparison
from ftbench.commands.options import given
from ftbench.errors import TOO_NOISY, UserError, warn
from ftbench.launching.runs import Run
from ftbench.site import programs
from ftbench.units import duration_text
from ftbench.wording import clean

NOT_IN_A_JOB = ["application", "cluster", "hostfile", "link"]


def _describe_budget(seconds: float, campaign: Campaign, is_default: bool) -> None:
    node_hours = seconds * max(run.placement.nodes or 1 for run in campaign.runs) / 3600
    print(
        f"That is the first round. Later ones go to the open questions, up to a budget of "
        f"{duration_text(seconds)} ({node_hours:,.2f} node-hours) in all"
        f"{', or twice the first round if that is more' * is_default}.",
        file=sys.stderr,
    )


def _warn_of_missing_transports(arguments: Namespace, runs: list[Run]) -> None:
    present = {"all", *(name for r in runs for name in (r.program.name, r.program.transport))}
    for name in [] if arguments.configuration else arguments.transport or []:
        if name.strip().lower() not in present:
            program = programs.select(programs.require(arguments.bin), name)[0]
            reason = replace(runs[0], program=program, options=()).why_pointless
            warn(f"{clean(name)} is left out, since {reason or 'it cannot run these variants'}")


def _campaign(arguments: Namespace) -> Campaign:
    table, is_batch = comparison.comparison_sweep(arguments), arguments.slurm and not arguments.job
    campaign = campaign_for(arguments, table, Path(), is_batch)
    if micro := comparison.micro_tables(arguments, campaign):
        campaign = campaign_for(arguments, table | {"net": micro}, Path(), is_batch)
    if not arguments.algorithm:
        campaign.runs = make_room_for_recent(campaign.runs)
    if arguments.quick and not arguments.transport:
        campaign.runs = comparison.without_second_conduits(campaign.runs)
    _warn_of_missing_transports(arguments, campaign.runs)
    campaign.takes_turns = arguments.turns != "off"
    return campaign


def _dry_run(arguments: Namespace, campaign: Campaign) -> int:
    status = dry_run(campaign, estimates_for(arguments, campaign), arguments.out)
    if comparison.is_adaptive(arguments):
        budget = arguments.budget or comparison.default_budget(campaign)
        _describe_budget(budget, campaign, is_default=not arguments.budget)
    return status


def _carry_out(arguments: Namespace, campaign: Campaign) -> int:
    note_unused_earlier(arguments)
    with conducting(campaign) as conductor:
        if comparison.is_adaptive(arguments):
            budget = arguments.budget or comparison.default_budget(campaign)
            is_default, seed = not arguments.budget, arguments.seed or 1
            inquire(campaign.runs, conductor, time.monotonic, budget, is_default, seed)
        else:
            conductor.carry_out_rest()
        return conductor.status()


def compare(arguments: Namespace) -> int:
    if arguments.quick and not arguments.out:
        arguments.out = Path("ftbench-quick")
    if arguments.slurm and (clash := given(arguments, NOT_IN_A_JOB)):
        raise UserError(f"--slurm does not go with --{min(clash)}; keep one")
    if arguments.application is not None:
        from ftbench.commands.application.command import compare_application

        return compare_application(arguments)
    campaign = _campaign(arguments)
    if not arguments.dry_run:
        outputs.check_report_folder(campaign.folder)
    if arguments.slurm:
        from ftbench.commands.compare import job

        if not arguments.job:
            return job.write_job(arguments, campaign)
        status = job.carry_out_job(arguments, campaign)
    elif arguments.dry_run:
        return _dry_run(arguments, campaign)
    else:
        status = _carry_out(arguments, campaign)
    from ftbench.report.reports import write_report  # Matplotlib takes a second to load

    try:
        judged = write_report([campaign.folder], campaign.folder)
    except UserError as error:
        raise UserError(str(error), status or error.status) from error
    is_in_vain = judged and all(series.is_disturbed for one in judged for series in one.members)
    return status or TOO_NOISY * bool(is_in_vain)
