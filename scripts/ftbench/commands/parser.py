"""Every command's options."""

import argparse
from pathlib import Path
from typing import Any

from ftbench.commands.values import (
    counts,
    duration,
    enough_launches,
    from_zero,
    percent,
    positive,
    words,
)
from ftbench.prediction import PLATFORMS


def _version() -> str:
    """From pip, or else from the file that make install or the source tree has."""
    for folder in (Path(__file__).parents[1], Path(__file__).parents[3]):
        if (folder / "VERSION").exists():
            return (folder / "VERSION").read_text().strip()
    from importlib.metadata import version

    return version("ftbench")


def _command(parsers: Any, name: str, action: str, text: str) -> argparse.ArgumentParser:
    """`action` names a function, whose module is loaded only if the command runs."""
    parser: argparse.ArgumentParser = parsers.add_parser(
        name, help=text, description=text, allow_abbrev=False
    )
    parser.set_defaults(action=action)
    return parser


def _add_bin(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--bin",
        type=Path,
        metavar="DIR",
        help="the programs' folder (default: beside this tool, or PATH)",
    )


def _add_private(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cluster", type=positive, metavar="N", help="make N private nodes on this machine"
    )
    parser.add_argument(
        "--link",
        metavar="RATE",
        help="limit each private node to, say, 4gbit; without --cluster, a private loopback",
    )


def _add_transports(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--transport",
        type=words,
        action="extend",
        metavar="LIST",
        help="such as mpi,upc-smp (default all)",
    )


def _add_running(parser: argparse.ArgumentParser) -> None:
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
    _add_bin(parser)


DEVICE_FLAGS = ("device", "device-memory", "device-index")


def _add_problem(parser: argparse.ArgumentParser) -> None:
    problem = parser.add_mutually_exclusive_group()
    problem.add_argument(
        "--class", type=str.upper, choices=list("SWABCDEF"), help="a NAS class (default B)"
    )
    problem.add_argument("--grid", metavar="NXxNYxNZ", help="any other grid")
    parser.add_argument("--iterations", type=positive, metavar="N")


def _add_hosts(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--hostfile", metavar="FILE", help="default: the allocation's nodes")
    parser.add_argument(
        "--launcher",
        help="native (default), srun, flux, or a template: 'aprun -n {ranks} {program}'",
    )


def _add_placement(parser: argparse.ArgumentParser, scaling: bool = False) -> None:
    parser.add_argument(
        "--ranks",
        type=counts if scaling else positive,
        metavar="LIST" if scaling else "P",
        help="default 2, or one a node" + "; several, as in 1,2,4, make a scaling study" * scaling,
    )
    parser.add_argument("--nodes", type=positive, metavar="N")
    parser.add_argument("--ranks-per-node", type=positive, metavar="N")
    _add_hosts(parser)
    _add_private(parser)


def _add_compare(parsers: Any) -> None:
    parser = _command(
        parsers, "compare", "launching.compare", "run every built variant, and give a verdict"
    )
    _add_problem(parser)
    parser.add_argument(
        "--application",
        metavar="COMMAND",
        help="instead of FT, your FFTW-MPI program and its arguments, in quotes",
    )
    _add_placement(parser, scaling=True)
    _add_transports(parser)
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
    _add_timeout(parser)
    parser.add_argument("--seed", type=positive, metavar="N", help="of the shuffled order")
    _add_running(parser)


def _add_timeout(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--timeout",
        type=positive,
        metavar="SECONDS",
        help="for each launch (default 3600 or more) and each trial (default about 30)",
    )


def _add_check(parsers: Any) -> None:
    parser = _command(
        parsers, "check", "check.check", "measure a baseline again, and say what is slower and why"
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
    _add_transports(parser)
    parser.add_argument("--no-micro", action="store_true", help="leave out the microbenchmarks")
    parser.add_argument(
        "--configuration", action="append", metavar="WORDS", help="as for the baseline's compare"
    )
    _add_hosts(parser)
    parser.add_argument("--link", metavar="RATE", help="in place of the baseline's rate limit")
    _add_timeout(parser)
    parser.add_argument("--dry-run", action="store_true", help="print every command, and run none")
    _add_bin(parser)


def _add_links(parsers: Any) -> None:
    parser = _command(
        parsers, "links", "links.links", "find the slow node or cable in an allocation"
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="for links.json and the matrix"
    )
    _add_placement(parser)
    parser.add_argument("--transport", help="one program, such as upc-ibv (default mpi)")
    _add_timeout(parser)
    _add_bin(parser)


def _add_library(parsers: Any) -> None:
    parser = _command(
        parsers, "library", "library.library", "time libftbench beside the installed FFTs"
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="for library.json and the figure"
    )
    sizes = parser.add_mutually_exclusive_group()
    sizes.add_argument("--lengths", type=counts, metavar="LIST", help="of the cubes' axes")
    sizes.add_argument(
        "--sample",
        type=positive,
        default=8,
        metavar="N",
        help="so many lengths from 32 to 512 with no prime factor over 7 (default 8)",
    )
    parser.add_argument("--seed", type=from_zero, default=0, metavar="N", help="of the sample")
    parser.add_argument("--type", choices=["complex", "real"], help="default both")
    parser.add_argument(
        "--layout", choices=["transposed", "natural", "bricks"], default="transposed"
    )
    parser.add_argument(
        "--peers", type=words, metavar="LIST", help="of fftw-mpi, heffte, mkl, ducc (default all)"
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="an option of libftbench"
    )
    parser.add_argument(
        "--drop-in", action="store_true", help="also time FFTW-MPI's calls on the drop-in"
    )
    parser.add_argument("--rounds", type=positive, default=7, metavar="N", help="default 7")
    parser.add_argument("--ranks", type=positive, metavar="P", help="default 2, or one a node")
    parser.add_argument("--nodes", type=positive, metavar="N")
    parser.add_argument("--ranks-per-node", type=positive, metavar="N")
    _add_hosts(parser)
    parser.add_argument(
        "--timeout", type=duration, default=1800, metavar="TIME", help="of a launch (default 30min)"
    )
    _add_bin(parser)


def _add_predictions(parsers: Any) -> None:
    parser = _command(
        parsers, "calibrate", "predictions.calibrate", "measure this machine for the model"
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("machine.toml"),
        metavar="FILE",
        help="default machine.toml",
    )
    parser.add_argument("--force", action="store_true", help="replace that file")
    parser.add_argument(
        "--transport", default="mpi", help="one program, such as upc-ibv (default mpi)"
    )
    _add_placement(parser)
    parser.add_argument(
        "--device", type=str.lower, choices=["opencl", "cuda"], help="measure its FFTs and its bus"
    )
    _add_bin(parser)
    parser.set_defaults(ranks=2)

    model = _command(
        parsers,
        "model",
        "predictions.model",
        "predict times, the bottleneck and the best algorithm",
    )
    simulate = _command(
        parsers,
        "simulate",
        "predictions.simulate",
        "run the two-sided schedules under SimGrid",
    )
    for parser in (model, simulate):
        parser.add_argument("machine", help="a machine file, or gpu-2020 or cpu-2020")
        parser.add_argument(
            "--ranks",
            type=counts,
            action="extend",
            metavar="LIST",
            help="such as 64,256 (default: the machine's)",
        )
        _add_problem(parser)
        parser.add_argument("--planes", type=positive, metavar="N", help="in a chunk")
        parser.add_argument(
            "--node-size", type=positive, metavar="N", help="ranks on a node (default 1)"
        )
        parser.add_argument(
            "--imbalance", type=from_zero, default=0, metavar="PERCENT", help="of the slowest rank"
        )
    model.add_argument(
        "--year", type=positive, help="project the machine by the paper's doubling times"
    )
    model.add_argument("--plot", type=Path, metavar="FILE", help="a .png, .svg or .pdf")
    model.add_argument(
        "--plot-what-if",
        type=Path,
        metavar="FILE",
        help="likewise, for the gains on other hardware",
    )
    model.add_argument(
        "--one-sided",
        metavar="MACHINE",
        help="the same machine, calibrated with a one-sided transport (default: equal costs)",
    )
    model.add_argument(
        "--check",
        type=Path,
        nargs="+",
        metavar="DIR",
        help="print the errors against measured records instead",
    )
    simulate.add_argument(
        "--platform", type=str.lower, choices=PLATFORMS, help="default: from the machine's topology"
    )
    simulate.add_argument(
        "--algorithm", type=words, action="extend", metavar="LIST", help="default all three"
    )
    simulate.add_argument(
        "--pipeline",
        type=str.lower,
        choices=["off", "on"],
        default="off",
        help="as for the FT programs",
    )
    simulate.add_argument(
        "--aggregate", type=str.lower, choices=["off", "on"], help="as for the FT programs"
    )
    simulate.add_argument("--procs", metavar="RxC", help="as for the FT programs")
    simulate.add_argument("--window", type=positive, metavar="N", help="as for the FT programs")
    simulate.add_argument(
        "--timeout", type=positive, default=86400, metavar="SECONDS", help="for one simulation"
    )
    simulate.add_argument("--out", type=Path, metavar="DIR", help="for the records")
    _add_bin(simulate)


def parser_of_all() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="ftbench", description="What one-sided communication and overlap gain on your machine."
    )
    top.add_argument("--version", action="version", version=f"ftbench {_version()}")
    parsers = top.add_subparsers(required=True, metavar="COMMAND")
    _add_compare(parsers)
    _add_check(parsers)
    _add_links(parsers)
    _add_library(parsers)

    parser = _command(
        parsers, "sweep", "launching.sweep", "run the product of settings in a TOML file"
    )
    parser.add_argument("file", type=Path)
    parser.add_argument(
        "--slurm", action="store_true", help="write batch scripts instead of running"
    )
    _add_private(parser)
    _add_running(parser)

    parser = _command(
        parsers, "report", "reporting.report", "make the page, figures and CSV from records"
    )
    parser.add_argument(
        "paths", type=Path, nargs="+", metavar="DIR", help="folders, record files or job logs"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: the first folder")
    parser.add_argument(
        "--format",
        type=str.lower,
        choices=["png", "svg", "pdf"],
        action="append",
        help="of the figure files; may be repeated",
    )
    parser.add_argument(
        "--figures",
        type=from_zero,
        default=30,
        metavar="N",
        help="most figures to draw (default 30); 0 gives the text alone",
    )

    parser = _command(
        parsers, "import", "reporting.import_logs", "turn NAS 3.x FT output into records"
    )
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")

    parser = _command(
        parsers, "doctor", "launching.doctor", "say what is built, what launches and what to fix"
    )
    _add_bin(parser)
    _add_placement(parser)
    _add_transports(parser)
    parser.add_argument(
        "--timeout", type=positive, metavar="SECONDS", help="for each trial (default about 30)"
    )
    _add_predictions(parsers)
    return top
