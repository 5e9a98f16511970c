"""Runs the command."""

from argparse import Namespace
from pathlib import Path

from ftbench.campaigns.sweep import PLACEMENT_KEYS, build_campaign, site_of
from ftbench.commands.links.result import print_survey
from ftbench.commands.links.surveys import survey
from ftbench.commands.options import Table, given, timeouts
from ftbench.errors import FOUND_SLOW, TOO_NOISY, UserError, warn
from ftbench.launching.launch import counts_disturbed
from ftbench.launching.placements import Site
from ftbench.launching.runs import Placement
from ftbench.site import programs
from ftbench.wording import clean, listed

ONE_PROGRAM = "--transport must name one program that runs across nodes, such as mpi or upc-ibv"


def _warn_of_hosts_left_out(site: Site, where: Placement) -> None:
    used = set(where.hosts)
    if names := [host.name for host in site.hosts[site.launch_node :] if host.name not in used]:
        warn(
            f"the survey leaves out {clean(listed(names))}; to have all nodes, give neither "
            "--ranks nor --nodes"
        )


def links(arguments: Namespace) -> int:
    if "," in (arguments.transport or ""):
        raise UserError(ONE_PROGRAM)
    built = programs.require(arguments.bin)
    across = (one.name for one in built if one.microbenchmarks and one.network != "smp")
    sweep: Table = {
        "transport": arguments.transport or next(across, "mpi"),
        "net": {},
        "launches": 1,
    }
    sweep |= given(arguments, PLACEMENT_KEYS) | timeouts(arguments)
    campaign = build_campaign(sweep, built, arguments.out, Path())
    if len(campaign.runs) != 1:
        raise UserError(ONE_PROGRAM)
    if (campaign.runs[0].placement.nodes or 1) < 2:
        raise UserError(
            "links needs two nodes or more; run it in an allocation, or give --hostfile, --nodes "
            "or --cluster"
        )
    _warn_of_hosts_left_out(site_of(sweep, Path()), campaign.runs[0].placement)
    found, findings = survey(campaign, campaign.runs[0], arguments.margin)
    print_survey(found, findings, arguments.out)
    if findings:
        return FOUND_SLOW
    return TOO_NOISY * (found.is_disturbed and not counts_disturbed())
