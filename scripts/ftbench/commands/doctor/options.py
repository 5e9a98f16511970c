"""The options of doctor."""

from typing import Any

from ftbench.commands.options import add_bin, add_command, add_placement, add_transports
from ftbench.commands.values import positive


def add(parsers: Any) -> None:
    parser = add_command(
        parsers,
        "doctor",
        "doctor.command.doctor",
        "say what is built, what launches and what to fix",
    )
    add_bin(parser)
    add_placement(parser)
    add_transports(parser)
    parser.add_argument(
        "--timeout", type=positive, metavar="SECONDS", help="for each trial (default about 30)"
    )
