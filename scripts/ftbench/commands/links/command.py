"""Runs the command."""

from argparse import Namespace
from pathlib import Path

from ftbench.campaigns.sweep import PLACEMENT_KEYS, build_campaign
from ftbench.commands.links.result import print_survey
from ftbench.commands.links.surveys import survey
from ftbench.commands.options import Table, given, timeouts
from ftbench.errors import FOUND_SLOW, TOO_NOISY, UserError
from ftbench.launching.launch import counts_disturbed
from ftbench.site import programs

ONE_PROGRAM = "--transport must name one program that runs across nodes, such as mpi or upc-ibv"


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
    found, findings = survey(campaign, campaign.runs[0], arguments.margin)
    print_survey(found, findings, arguments.out)
    if findings:
        return FOUND_SLOW
    return TOO_NOISY * (found.is_disturbed and not counts_disturbed())
