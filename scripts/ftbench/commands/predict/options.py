"""The options of calibrate, model and simulate."""

from pathlib import Path
from typing import Any

from ftbench.commands.options import add_bin, add_command, add_placement, add_problem
from ftbench.commands.values import counts, from_zero, positive, words
from ftbench.prediction import PLATFORMS


def add(parsers: Any) -> None:
    parser = add_command(
        parsers, "calibrate", "predict.command.calibrate", "measure this machine for the model"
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
    add_placement(parser)
    parser.add_argument(
        "--device", type=str.lower, choices=["opencl", "cuda"], help="measure its FFTs and its bus"
    )
    add_bin(parser)
    parser.set_defaults(ranks=2)

    model = add_command(
        parsers,
        "model",
        "predict.modelling.model",
        "predict times, the bottleneck and the best algorithm",
    )
    simulate = add_command(
        parsers,
        "simulate",
        "predict.command.simulate",
        "run the two-sided schedules under SimGrid",
    )
    known = "a machine file, or gpu-2020 or cpu-2020"
    model.add_argument("machine", nargs="+", help=f"{known}; two are set side by side")
    simulate.add_argument("machine", help=known)
    for parser in (model, simulate):
        parser.add_argument(
            "--ranks",
            type=counts,
            action="extend",
            metavar="LIST",
            help="such as 64,256 (default: the machine's)",
        )
        add_problem(parser)
        parser.add_argument("--planes", type=positive, metavar="N", help="in a chunk")
        parser.add_argument(
            "--node-size", type=positive, metavar="N", help="ranks on a node (default 1)"
        )
        parser.add_argument(
            "--imbalance", type=from_zero, default=0, metavar="PERCENT", help="of the slowest rank"
        )
    model.add_argument(
        "--year",
        type=positive,
        help="project the machine by the doubling times of Czechowski et al.",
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
        action="append",
        metavar="MACHINE",
        help="the first machine, calibrated with a one-sided transport; or once for each machine",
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
    add_bin(simulate)
