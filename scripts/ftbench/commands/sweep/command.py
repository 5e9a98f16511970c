"""Runs a sweep, or writes its batch scripts."""

import sys
from argparse import Namespace
from pathlib import Path

from ftbench.campaigns.campaign import Campaign
from ftbench.campaigns.conductor import conduct
from ftbench.commands.campaigns import campaign_for, dry_run, estimates_for, note_unused_earlier
from ftbench.commands.jobs import write_scripts
from ftbench.commands.options import Table, given
from ftbench.commands.sweep import slurm
from ftbench.errors import UserError
from ftbench.site.schedulers import scheduler
from ftbench.textfiles import LARGEST_TOML, parse_toml, read_text
from ftbench.wording import counted


def _write_batch_scripts(arguments: Namespace, campaign: Campaign, text: str) -> int:
    estimates = estimates_for(arguments, campaign)
    jobs = slurm.plan_jobs(campaign, estimates.seconds)
    scripts = {
        campaign.folder / f"job-{job.name}.sh": job.script(campaign, arguments, text)
        for job in jobs
    }
    for job in jobs:
        summary = estimates.summary(job.runs).partition(", going by")[0]
        print(f"job-{job.name}.sh: {len(job.rounds)} round(s), {summary}", file=sys.stderr)
    if arguments.dry_run:
        return dry_run(campaign, estimates, arguments.out)
    print(estimates.summary(campaign.runs), file=sys.stderr)
    write_scripts(scripts)
    print("Submit each of these with sbatch:", *scripts, sep="\n")
    return 0


def _is_meant_for_slurm(table: Table) -> bool:
    """Outside an allocation, and with no other hosts named, its jobs are the way to run it."""
    is_here = scheduler() or table.keys() & {"hostfile", "cluster", "link"}
    return "slurm" in table and not is_here


def sweep(arguments: Namespace) -> int:
    text = read_text(arguments.file, LARGEST_TOML)
    table = parse_toml(text, arguments.file) | given(arguments, ["cluster", "link"])
    arguments.slurm |= bool(arguments.job or (arguments.dry_run and _is_meant_for_slurm(table)))
    if arguments.slurm:
        table.setdefault("launcher", "srun")
    try:
        base = Path() if arguments.job else arguments.file.parent
        campaign = campaign_for(arguments, table, base, arguments.slurm)
        campaign.commands()
    except UserError as error:
        raise UserError(f"{arguments.file}: {error}", error.status) from error
    for reason, count in campaign.dropped.items():
        print(
            f"ftbench: note: {counted(count, 'variant')} left out, since {reason}", file=sys.stderr
        )
    if arguments.job:
        return slurm.carry_out_job(campaign, *arguments.job)
    if arguments.slurm:
        return _write_batch_scripts(arguments, campaign, text)
    if arguments.dry_run:
        return dry_run(campaign, estimates_for(arguments, campaign), arguments.out)
    note_unused_earlier(arguments)
    status = conduct(campaign)
    print(f"Records are in {campaign.folder}; 'ftbench report' makes their page.")
    return status
