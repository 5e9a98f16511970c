"""The options of compare."""

from argparse import SUPPRESS
from typing import Any

from ftbench.commands.options import (
    add_command,
    add_placement,
    add_problem,
    add_running,
    add_timeout,
    add_transports,
)
from ftbench.commands.values import duration, positive, words

DEVICE_FLAGS = ("device", "device-memory", "device-index")


def add(parsers: Any) -> None:
    parser = add_command(
        parsers, "compare", "compare.command.compare", "run every built variant, and give a verdict"
    )
    parser.usage = "%(prog)s [--class C] [--ranks P] [--budget TIME] --out DIR [OPTION ...]"
    add_problem(parser)
    parser.add_argument(
        "--application",
        metavar="COMMAND",
        help="instead of FT, your FFTW-MPI program and its arguments, in quotes",
    )
    add_placement(parser, scaling=True)
    add_transports(parser)
    parser.add_argument(
        "--algorithm",
        type=words,
        action="extend",
        metavar="LIST",
        help="default: the paper's three, and the newer ones that suit the placement",
    )
    parser.add_argument(
        "--configuration",
        action="append",
        metavar="WORDS",
        help="'NAME [bin=DIR] [VARIABLE=VALUE ...] [-- LAUNCHER ARGUMENTS]'; give two or more",
    )
    length = parser.add_mutually_exclusive_group()
    length.add_argument(
        "--budget",
        type=duration,
        metavar="TIME",
        help="such as 10min, to spend on the open questions (default: by the class)",
    )
    length.add_argument(
        "--launches", type=positive, metavar="N", help="instead, exactly so many of each variant"
    )
    parser.add_argument(
        "--turns",
        type=str.lower,
        choices=["on", "off"],
        help="on (default): variants run together and take turns, which cancels drift",
    )
    parser.add_argument(
        "--quick", action="store_true", help="class A, fewer controls, and one launch or --budget"
    )
    parser.add_argument(
        "--tune",
        type=positive,
        nargs="?",
        const=10,
        metavar="SECONDS",
        help="add --algorithm auto, with one budget for all (default 10)",
    )
    parser.add_argument(
        "--trace", action="store_true", help="add a traced launch of each, for the timeline"
    )
    for option in ("engine", "precision", "threads", "procs", "imbalance", *DEVICE_FLAGS):
        parser.add_argument(f"--{option}", help="as for the FT programs")
    for option, values in (("pipeline", "on"), ("sync", "signal barrier"), ("progress", "thread")):
        parser.add_argument(
            f"--{option}", type=str.lower, choices=values.split(), help="also run the variants so"
        )
    parser.add_argument("--no-micro", action="store_true", help="leave out the microbenchmarks")
    parser.add_argument("--nas", metavar="PROGRAM", help="also run your NAS FT executable")
    add_timeout(parser)
    parser.add_argument("--seed", type=positive, metavar="N", help="of the shuffled order")
    parser.add_argument(
        "--slurm", action="store_true", help="instead, write one batch job that does all of it"
    )
    parser.add_argument("--job", type=float, help=SUPPRESS)  # from that job: its budget
    add_running(parser)
