"""The decay of a Taylor-Green vortex, by a dealiased spectral method.

    mpirun -np 2 python taylor_green.py

The flow is incompressible, in a periodic cube of side 2 pi. In Fourier space its velocity obeys

    du/dt = P (u x curl u) - viscosity k^2 u,

where P removes the part along k, which the pressure balances. The product is taken on the grid,
and the plan drops the modes that it would alias. The set-up, the rule for dealiasing and the
reference value are those of spectralDNS: Mortensen and Langtangen,
Computer Physics Communications 203 (2016).
"""

import math
import sys
from typing import Any

import numpy as np
from ftbench.fft import Plan
from mpi4py import MPI
from numpy.typing import NDArray

Vectors = NDArray[Any]  # the first axis has the components along z, y and x

POINTS, VISCOSITY, STEP, STEPS = 64, 1 / 1600, 0.01, 10
PUBLISHED_ENERGY = 0.124953117517
HIGHEST = math.ceil(2 * (POINTS // 2 + 1) / 3) - 1  # all wave numbers below 2/3 of n/2 + 1 stay
MODES = 2 * HIGHEST + 1


class Flow:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        waves = (np.where(i > HIGHEST, i - MODES, i) for i in plan.spectrum.indices())
        self.k = np.array(np.broadcast_arrays(*waves), float)
        self.k_squared = np.sum(self.k**2, axis=0)

    def to_grid(self, modes: Vectors) -> Vectors:
        values = np.empty((3, *self.plan.field.shape))
        self.plan.backward_batch(modes, out=values, scale=POINTS**-3)
        return values

    def to_modes(self, values: Vectors) -> Vectors:
        modes = np.empty((3, *self.plan.spectrum.shape), complex)
        self.plan.forward_batch(values, out=modes)
        return modes

    def rate(self, u: Vectors) -> Vectors:
        vorticity = 1j * np.cross(self.k, u, axis=0)
        force = self.to_modes(np.cross(self.to_grid(u), self.to_grid(vorticity), axis=0))
        force -= self.k * np.sum(self.k * force, axis=0) / np.maximum(self.k_squared, 1)
        force -= VISCOSITY * self.k_squared * u
        return force

    def advance(self, u: Vectors) -> Vectors:
        """One step of the classical Runge-Kutta method."""
        a = self.rate(u)
        b = self.rate(u + STEP / 2 * a)
        c = self.rate(u + STEP / 2 * b)
        d = self.rate(u + STEP * c)
        return np.asarray(u + STEP / 6 * (a + 2 * b + 2 * c + d))


with Plan((POINTS,) * 3, type="real", modes=(MODES,) * 3) as plan:
    flow = Flow(plan)
    z, y, x = (2 * np.pi * i / POINTS for i in plan.field.indices())
    velocity = np.zeros((3, *plan.field.shape))
    velocity[1] = -np.cos(x) * np.sin(y) * np.cos(z)
    velocity[2] = np.sin(x) * np.cos(y) * np.cos(z)
    u = flow.to_modes(velocity)
    for _ in range(STEPS):
        u = flow.advance(u)
    energy = MPI.COMM_WORLD.allreduce(np.sum(flow.to_grid(u) ** 2)) / (2 * POINTS**3)

if MPI.COMM_WORLD.rank == 0:
    print(f"kinetic energy at t = {STEP * STEPS:g}: {energy:.12f}; published: {PUBLISHED_ENERGY}")
sys.exit(0 if abs(energy - PUBLISHED_ENERGY) < 1e-11 else 1)
