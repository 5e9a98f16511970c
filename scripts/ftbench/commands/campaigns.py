"""What compare and sweep share: the campaign that they ask for, and its dry run."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from ftbench.campaigns.campaign import Campaign
from ftbench.campaigns.estimates import Estimates
from ftbench.campaigns.resuming import Store
from ftbench.campaigns.sweep import build_campaign
from ftbench.errors import UserError, warn
from ftbench.records import files
from ftbench.site import programs
from ftbench.wording import clean


def estimates_for(arguments: Namespace, campaign: Campaign) -> Estimates:
    for path in arguments.earlier or []:
        alone = Estimates(campaign, files.load([path]))
        alone.summary(campaign.runs)
        if not alone.used_records:
            warn(
                f"--earlier {clean(path)} is not used: it has no measured FT runs on the same kind "
                "of network as these"
            )
    own = [arguments.out] if arguments.out and arguments.out.is_dir() else []
    return Estimates(campaign, files.load(own + (arguments.earlier or [])))


def note_unused_earlier(arguments: Namespace) -> None:
    if arguments.earlier:
        warn("--earlier is not used: only --dry-run and --slurm estimate a cost")


def dry_run(campaign: Campaign, estimates: Estimates, out: Path | None) -> int:
    for _, command in campaign.commands():
        print(command)
    sys.stdout.flush()
    runs = Store(campaign.folder).pending(campaign.runs) if out else campaign.runs
    print(estimates.summary(runs), file=sys.stderr)
    return 0


def campaign_for(arguments: Namespace, sweep: dict[str, Any], base: Path, batch: bool) -> Campaign:
    if not arguments.out and not arguments.dry_run:
        raise UserError("give --out DIR, for the records")
    built = programs.require(arguments.bin)
    return build_campaign(sweep, built, arguments.out or Path("out"), base, batch)
