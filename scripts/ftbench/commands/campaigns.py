"""What compare and sweep share: the campaign that they ask for, and its dry run."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from ftbench.campaigns.campaign import Campaign
from ftbench.campaigns.estimates import Estimates
from ftbench.campaigns.resuming import Store
from ftbench.campaigns.sweep import build_campaign
from ftbench.errors import UserError
from ftbench.records import files
from ftbench.site import programs


def estimates_for(arguments: Namespace, campaign: Campaign) -> Estimates:
    own = [arguments.out] if arguments.out and arguments.out.is_dir() else []
    return Estimates(campaign, files.load(own + (arguments.earlier or [])))


def dry_run(arguments: Namespace, campaign: Campaign) -> int:
    for _, command in campaign.commands():
        print(command)
    sys.stdout.flush()
    runs = Store(campaign.folder).pending(campaign.runs) if arguments.out else campaign.runs
    print(estimates_for(arguments, campaign).summary(runs), file=sys.stderr)
    return 0


def campaign_for(arguments: Namespace, sweep: dict[str, Any], base: Path) -> Campaign:
    if not arguments.out and not arguments.dry_run:
        raise UserError("give --out DIR, for the records")
    built, batch = programs.require(arguments.bin), getattr(arguments, "slurm", False)
    return build_campaign(sweep, built, arguments.out or Path("out"), base, batch)
