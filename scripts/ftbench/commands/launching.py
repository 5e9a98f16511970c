"""The commands compare, sweep and doctor."""

import sys
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

from ftbench import outputs
from ftbench.commands import comparison
from ftbench.commands.comparison import given
from ftbench.commands.estimates import Estimates
from ftbench.errors import UserError
from ftbench.records import files
from ftbench.running import programs, slurm
from ftbench.running.adaptive import inquire
from ftbench.running.campaign import Campaign
from ftbench.running.conductor import conduct, conducting
from ftbench.running.doctor import examine
from ftbench.running.launchers import check_template
from ftbench.running.priorities import make_room_for_recent
from ftbench.running.resuming import Store
from ftbench.running.sweep import PLACEMENT_KEYS, build_campaign
from ftbench.textfiles import read_toml
from ftbench.units import duration_text


def _estimates(arguments: Namespace, campaign: Campaign) -> Estimates:
    own = [arguments.out] if arguments.out and arguments.out.is_dir() else []
    return Estimates(campaign, files.load(own + (arguments.earlier or [])))


def _dry_run(arguments: Namespace, campaign: Campaign) -> int:
    for _, command in campaign.commands():
        print(command)
    sys.stdout.flush()
    runs = Store(campaign.folder).pending(campaign.runs) if arguments.out else campaign.runs
    print(_estimates(arguments, campaign).summary(runs), file=sys.stderr)
    return 0


def _write_batch_scripts(arguments: Namespace, campaign: Campaign) -> int:
    estimates = _estimates(arguments, campaign)
    jobs = slurm.plan_jobs(campaign, estimates.seconds)
    for job in jobs:
        summary = estimates.summary(job.runs).partition(", going by")[0]
        print(f"job-{job.name}.sh: {len(job.rounds)} round(s), {summary}", file=sys.stderr)
    if arguments.dry_run:
        return _dry_run(arguments, campaign)
    print(estimates.summary(campaign.runs), file=sys.stderr)
    print("Submit each of these with sbatch:", *slurm.write_scripts(campaign, jobs), sep="\n")
    return 0


def _campaign(arguments: Namespace, sweep: dict[str, Any], base: Path) -> Campaign:
    if not arguments.out and not arguments.dry_run:
        raise UserError("give --out DIR, for the records")
    built, batch = programs.require(arguments.bin), getattr(arguments, "slurm", False)
    return build_campaign(sweep, built, arguments.out or Path("out"), base, batch)


def _describe_budget(seconds: float, campaign: Campaign, is_default: bool) -> None:
    node_hours = seconds * max(run.placement.nodes or 1 for run in campaign.runs) / 3600
    print(
        f"That is the first round. Later ones go to the open questions, up to a budget of "
        f"{duration_text(seconds)} ({node_hours:,.2f} node-hours) in all"
        f"{', or twice the first round if that is more' * is_default}.",
        file=sys.stderr,
    )


def compare(arguments: Namespace) -> int:
    if arguments.quick and not arguments.out:
        arguments.out = Path("ftbench-quick")
    if arguments.application is not None:
        from ftbench.commands.application import compare_application

        return compare_application(arguments)
    table = comparison.comparison_sweep(arguments)
    campaign = _campaign(arguments, table, Path())
    campaign.commands()
    if micro := comparison.micro_tables(arguments, campaign):
        campaign = _campaign(arguments, table | {"net": micro}, Path())
    if not arguments.algorithm:
        campaign.runs = make_room_for_recent(campaign.runs)
    adaptive = comparison.is_adaptive(arguments)
    budget = arguments.budget or comparison.default_budget(campaign)
    if arguments.dry_run:
        status = _dry_run(arguments, campaign)
        if adaptive:
            _describe_budget(budget, campaign, is_default=not arguments.budget)
        return status
    outputs.check_report_folder(campaign.folder)
    if adaptive:
        with conducting(campaign) as conductor:
            inquire(
                campaign.runs,
                conductor,
                time.monotonic,
                budget,
                not arguments.budget,
                arguments.seed or 1,
            )
            status = conductor.status()
    else:
        status = conduct(campaign)
    from ftbench.report.reports import write_report  # Matplotlib takes a second to load

    try:
        write_report([campaign.folder], campaign.folder)
    except UserError as error:
        raise UserError(str(error), status or error.status) from error
    return status


def sweep(arguments: Namespace) -> int:
    table = read_toml(arguments.file) | given(arguments, ["cluster", "link"])
    if arguments.slurm:
        table.setdefault("launcher", "srun")
    try:
        campaign = _campaign(arguments, table, arguments.file.parent)
        campaign.commands()
    except UserError as error:
        raise UserError(f"{arguments.file}: {error}", error.status) from error
    if arguments.slurm:
        return _write_batch_scripts(arguments, campaign)
    if arguments.dry_run:
        return _dry_run(arguments, campaign)
    status = conduct(campaign)
    print(f"Records are in {campaign.folder}; 'ftbench report' makes their page.")
    return status


def doctor(arguments: Namespace) -> int:
    check_template(arguments.launcher or "native")
    sweep = given(arguments, ["transport", *PLACEMENT_KEYS]) | comparison.timeouts(arguments)
    return examine(arguments.bin, sweep)
