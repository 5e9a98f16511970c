"""Runs a sweep, or writes its batch scripts."""

import sys
from argparse import Namespace

from ftbench.campaigns.campaign import Campaign
from ftbench.campaigns.conductor import conduct
from ftbench.commands.campaigns import campaign_for, dry_run, estimates_for
from ftbench.commands.options import given
from ftbench.commands.sweep import slurm
from ftbench.errors import UserError
from ftbench.textfiles import read_toml
from ftbench.wording import counted


def _write_batch_scripts(arguments: Namespace, campaign: Campaign) -> int:
    estimates = estimates_for(arguments, campaign)
    jobs = slurm.plan_jobs(campaign, estimates.seconds)
    for job in jobs:
        summary = estimates.summary(job.runs).partition(", going by")[0]
        print(f"job-{job.name}.sh: {len(job.rounds)} round(s), {summary}", file=sys.stderr)
    if arguments.dry_run:
        return dry_run(arguments, campaign)
    print(estimates.summary(campaign.runs), file=sys.stderr)
    print("Submit each of these with sbatch:", *slurm.write_scripts(campaign, jobs), sep="\n")
    return 0


def sweep(arguments: Namespace) -> int:
    table = read_toml(arguments.file) | given(arguments, ["cluster", "link"])
    if arguments.slurm:
        table.setdefault("launcher", "srun")
    try:
        campaign = campaign_for(arguments, table, arguments.file.parent)
        campaign.commands()
    except UserError as error:
        raise UserError(f"{arguments.file}: {error}", error.status) from error
    for reason, count in campaign.dropped.items():
        print(
            f"ftbench: note: {counted(count, 'variant')} left out, since {reason}", file=sys.stderr
        )
    if arguments.slurm:
        return _write_batch_scripts(arguments, campaign)
    if arguments.dry_run:
        return dry_run(arguments, campaign)
    status = conduct(campaign)
    print(f"Records are in {campaign.folder}; 'ftbench report' makes their page.")
    return status
