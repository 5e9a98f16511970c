"""Rank 1 leaves in the way that the argument names, while rank 0 goes on."""

import sys

from ftbench.fft import Plan
from mpi4py import MPI

world, way = MPI.COMM_WORLD, sys.argv[1]


def work(plan):
    if world.rank == 1 and way == "exits":
        sys.exit(5)
    if world.rank == 1:
        raise FileNotFoundError("input.npy")
    if way == "raises before a barrier":
        world.barrier()
    plan.forward(plan.field.zeros())


if way == "never closes":
    kept = Plan((8, 8, 8), transport="rma", progress="thread")
    kept.forward(kept.field.zeros())
elif way == "raises between plans":
    Plan((8, 8, 8)).close()
    if world.rank == 1:
        raise FileNotFoundError("input.npy")
    Plan((8, 8, 8)).close()
else:
    with Plan((8, 8, 8), transport="rma") as plan:
        work(plan)
