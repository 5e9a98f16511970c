"""Loads FFTW late and privately, and sets four threads. The arguments say whether the plan is made,
and whether it is run, by FFTW's "handle" or by its "name", as an extension module would."""

import ctypes
import sys

import numpy as np
from mpi4py import MPI

N = 64
Pointer = ctypes.c_void_p
COMM = (Pointer if MPI._sizeof(MPI.Comm) == 8 else ctypes.c_int).from_address(
    MPI._addressof(MPI.COMM_SELF)
)
threads, parallel = ctypes.CDLL("libfftw3_threads.so.3"), ctypes.CDLL("libfftw3_mpi.so.3")
planner, executor = ({"handle": parallel, "name": ctypes.CDLL(None)}[way] for way in sys.argv[1:])
threads.fftw_init_threads()
threads.fftw_plan_with_nthreads(4)
field = np.zeros((N, N, N), complex)
planner.fftw_mpi_plan_dft_3d.restype = Pointer
sizes, arrays = [ctypes.c_ssize_t(N)] * 3, [Pointer(field.ctypes.data)] * 2
plan = Pointer(planner.fftw_mpi_plan_dft_3d(*sizes, *arrays, COMM, -1, 64))
field[...] = before = np.random.default_rng(1).random(field.shape)
executor.fftw_execute(plan)
np.testing.assert_allclose(field, np.fft.fftn(before), rtol=0, atol=1e-9)
with open("/proc/self/status") as status:
    print(*(line.split()[1] for line in status if line.startswith("Threads:")))
