"""Solves Poisson's equation on a periodic cube, and compares with the exact solution.

mpirun -np 2 python poisson.py
"""

import math
import sys

import numpy as np
from ftbench.fft import Plan
from mpi4py import MPI

SHAPE = (30, 48, 128)

with Plan(SHAPE, type="real") as plan:
    z, y, x = (2 * np.pi * i / n for i, n in zip(plan.field.indices(), SHAPE, strict=True))
    first, second = np.sin(x) * np.cos(2 * y) * np.sin(3 * z), np.cos(4 * x + y - 2 * z)
    modes = plan.forward(-14 * first - 21 * second)
    kz, ky, kx = (np.minimum(i, n - i) for i, n in zip(plan.spectrum.indices(), SHAPE, strict=True))
    squared = kx**2 + ky**2 + kz**2
    modes /= np.where(squared > 0, -squared, np.inf)
    u = plan.backward(modes, scale=1 / math.prod(SHAPE))

error = np.max(MPI.COMM_WORLD.allgather(np.max(abs(u - first - second), initial=0)))
if MPI.COMM_WORLD.rank == 0:
    print(f"largest error {error:.1e}")
sys.exit(0 if error < 1e-12 else 1)
