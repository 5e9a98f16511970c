"""The problem that a prediction is asked for."""

from argparse import Namespace

from ftbench.problems import GRIDS, ITERATIONS, Grid, grid_from


def problem_of(arguments: Namespace) -> tuple[Grid, int]:
    grid = (
        grid_from(arguments.grid) if arguments.grid else GRIDS[getattr(arguments, "class") or "B"]
    )
    known = next((ITERATIONS[name] for name, size in GRIDS.items() if size == grid), 6)
    return grid, arguments.iterations or known
