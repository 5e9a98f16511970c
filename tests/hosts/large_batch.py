"""Prints the CPU seconds that a member takes in batches of 1,000 and of 100,000."""

import ctypes
import time

import numpy as np
from ftbench.fft.library import Triple, load
from mpi4py import MPI

library, plan = load("mpi"), ctypes.c_void_p()
assert library.ftb_plan_mpi_f(plan, MPI.COMM_SELF.py2f(), Triple(2, 1, 1), None) == 0


def transform(sources, targets):
    return library.ftb_forward_batch(plan, len(sources), sources.ctypes, targets.ctypes)


for count in (1000, 100_000):
    members = np.random.default_rng(1).normal(size=(count, 2)).astype(complex)
    expected = np.fft.fft(members)
    addresses = members.ctypes.data + members.strides[0] * np.arange(count, dtype=np.uintp)
    start = time.process_time()
    assert transform(addresses, addresses) == 0
    print((time.process_time() - start) / count)
    np.testing.assert_allclose(members, expected, atol=1e-14)

repeated = addresses.copy()
repeated[70_000] = repeated[3]
for lists in ((repeated, addresses), (addresses, repeated)):
    assert transform(*lists) != 0
    words = library.ftb_plan_error(plan).decode().split()
    assert {"3", "70000", "share"} <= set(words), words
library.ftb_destroy(plan)
