"""The options that several commands share."""

import argparse
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ftbench.commands.values import (
    counts,
    positive,
    words,
)

Table = dict[str, Any]
COMMON = ("class", "ranks", "nodes", "transport", "budget", "quick", "out", "dry_run")


class _CommonFirst(argparse.HelpFormatter):
    def add_arguments(self, actions: Iterable[argparse.Action]) -> None:
        places = {name: place for place, name in enumerate(COMMON)}
        super().add_arguments(sorted(actions, key=lambda one: places.get(one.dest, len(places))))


def add_command(parsers: Any, name: str, action: str, text: str) -> argparse.ArgumentParser:
    """`action` names a function, whose module is loaded only if the command runs."""
    parser: argparse.ArgumentParser = parsers.add_parser(
        name, help=text, description=text, allow_abbrev=False, formatter_class=_CommonFirst
    )
    parser.set_defaults(action=action, refuse=parser.error)
    return parser


def add_bin(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--bin",
        type=Path,
        metavar="DIR",
        help="the programs' folder (default: beside this tool, or PATH)",
    )


def add_private(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cluster", type=positive, metavar="N", help="make N private nodes on this machine"
    )
    parser.add_argument(
        "--link",
        metavar="RATE",
        help="limit each private node to, say, 4gbit; without --cluster, a private loopback",
    )


def add_transports(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--transport",
        type=words,
        action="extend",
        metavar="LIST",
        help="such as mpi,upc-smp (default all)",
    )


def add_running(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="for the records; running again resumes"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="print every command and the cost, and run none"
    )
    parser.add_argument(
        "--earlier",
        type=Path,
        action="append",
        metavar="DIR",
        help="records to estimate the cost from, beside those in --out",
    )
    add_bin(parser)


def add_problem(parser: argparse.ArgumentParser) -> None:
    problem = parser.add_mutually_exclusive_group()
    problem.add_argument(
        "--class", type=str.upper, choices=list("SWABCDEF"), help="a NAS class (default B)"
    )
    problem.add_argument("--grid", metavar="NXxNYxNZ", help="any other grid")
    parser.add_argument("--iterations", type=positive, metavar="N")


def add_hosts(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--hostfile", metavar="FILE", help="default: the allocation's nodes")
    parser.add_argument(
        "--launcher",
        help="native (default), srun, flux, or a template: 'aprun -n {ranks} {program}'",
    )


def add_placement(parser: argparse.ArgumentParser, scaling: bool = False) -> None:
    parser.add_argument(
        "--ranks",
        type=counts if scaling else positive,
        metavar="LIST" if scaling else "P",
        help="default 2, or one a node" + "; several, as in 1,2,4, make a scaling study" * scaling,
    )
    parser.add_argument("--nodes", type=positive, metavar="N")
    parser.add_argument("--ranks-per-node", type=positive, metavar="N")
    add_hosts(parser)
    add_private(parser)


def add_timeout(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--timeout",
        type=positive,
        metavar="SECONDS",
        help="for each launch (default 3600 or more) and each trial (default about 30)",
    )


def given(arguments: Namespace, keys: list[str]) -> Table:
    return {
        key: getattr(arguments, key) for key in keys if getattr(arguments, key, None) is not None
    }


def timeouts(arguments: Namespace) -> Table:
    """--timeout is for every launch, trials too."""
    keys = ["timeout", "trial_timeout"] if arguments.timeout else []
    return dict.fromkeys(keys, arguments.timeout)
