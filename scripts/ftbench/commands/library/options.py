"""The options of library."""

from pathlib import Path
from typing import Any

from ftbench.commands.options import add_bin, add_command, add_hosts
from ftbench.commands.values import counts, duration, from_zero, positive, words


def add(parsers: Any) -> None:
    parser = add_command(
        parsers, "library", "library.command.library", "time libftbench beside the installed FFTs"
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="for library.json and the figure"
    )
    parser.add_argument(
        "--family",
        type=words,
        default=["cubes"],
        metavar="LIST",
        help="of cubes (the default), components, walls, primes, small, threads, 2d and "
        "transposes; or all",
    )
    sizes = parser.add_mutually_exclusive_group()
    sizes.add_argument("--lengths", type=counts, metavar="LIST", help="of the cubes' axes")
    sizes.add_argument(
        "--sample", type=positive, default=8, metavar="N", help="draws from a family (default 8)"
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
    add_hosts(parser)
    parser.add_argument(
        "--timeout", type=duration, default=1800, metavar="TIME", help="of a launch (default 30min)"
    )
    add_bin(parser)
