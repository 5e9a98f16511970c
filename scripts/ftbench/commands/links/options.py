"""The options of links."""

from pathlib import Path
from typing import Any

from ftbench.commands.options import add_bin, add_command, add_placement, add_timeout
from ftbench.commands.values import percent

MARGIN = 0.25


def add(parsers: Any) -> None:
    parser = add_command(
        parsers, "links", "links.command.links", "find the slow node or cable in an allocation"
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="for links.json and the matrix"
    )
    add_placement(parser)
    parser.add_argument("--transport", help="one program, such as upc-ibv (default mpi)")
    parser.add_argument(
        "--margin",
        type=percent,
        default=MARGIN,
        metavar="PERCENT",
        help=f"by which a link may be slower than is usual (default {100 * MARGIN:.0f})",
    )
    add_timeout(parser)
    add_bin(parser)
