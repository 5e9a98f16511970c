"""Threads make, use and destroy plans at once, each on a communicator of its own."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from ftbench.fft import Plan
from mpi4py import MPI


def work(seed, comm):
    random = np.random.default_rng(seed)
    for _ in range(25):
        whole = random.normal(size=(2, *random.integers(2, 90, 2)))
        with Plan(whole.shape, comm=comm, type="real", engine="fftw", effort="estimate") as plan:
            spectrum = plan.forward(whole[plan.field.slices])
            np.testing.assert_allclose(
                spectrum, np.fft.rfftn(whole)[plan.spectrum.slices], atol=1e-10
            )


comms = [MPI.COMM_WORLD.Dup() for _ in range(4)]
with ThreadPoolExecutor(len(comms)) as pool:
    list(pool.map(work, range(len(comms)), comms))
print("done")
