"""The options of sweep."""

from argparse import SUPPRESS
from pathlib import Path
from typing import Any

from ftbench.commands.options import add_command, add_private, add_running


def add(parsers: Any) -> None:
    parser = add_command(
        parsers, "sweep", "sweep.command.sweep", "run the product of settings in a TOML file"
    )
    parser.add_argument("file", type=Path)
    parser.add_argument(
        "--slurm", action="store_true", help="write batch scripts instead of running"
    )
    parser.add_argument("--job", nargs=3, help=SUPPRESS)  # from those scripts
    add_private(parser)
    add_running(parser)
