"""The options of check."""

from pathlib import Path
from typing import Any

from ftbench.commands.options import add_bin, add_command, add_hosts, add_timeout, add_transports
from ftbench.commands.values import enough_launches, percent


def add(parsers: Any) -> None:
    parser = add_command(
        parsers,
        "check",
        "check.command.check",
        "measure a baseline again, and say what is slower and why",
    )
    parser.add_argument(
        "--baseline",
        type=Path,
        nargs="+",
        action="extend",
        required=True,
        metavar="DIR",
        help="a folder of records; several show how much days differ",
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="for check.json and the new records"
    )
    parser.add_argument(
        "--margin",
        type=percent,
        default="10",
        metavar="PERCENT",
        help="by which a figure may be slower (default 10)",
    )
    parser.add_argument(
        "--launches",
        type=enough_launches,
        default=12,
        metavar="N",
        help="most of each run, while it is unclear (default 12)",
    )
    add_transports(parser)
    parser.add_argument("--no-micro", action="store_true", help="leave out the microbenchmarks")
    parser.add_argument(
        "--configuration", action="append", metavar="WORDS", help="as for the baseline's compare"
    )
    add_hosts(parser)
    parser.add_argument("--link", metavar="RATE", help="in place of the baseline's rate limit")
    add_timeout(parser)
    parser.add_argument("--dry-run", action="store_true", help="print every command, and run none")
    add_bin(parser)
