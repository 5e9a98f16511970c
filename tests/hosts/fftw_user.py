"""A host with FFTW settings of its own. Its arguments are RTLD_LOCAL or RTLD_GLOBAL, which says how
it loads FFTW's threads, and a file for wisdom."""

import ctypes
import sys
from ctypes import c_double, c_void_p

from ftbench.fft import Plan

MEASURE, WISDOM_ONLY, FORWARD = 0, 1 << 21, -1
fftw = ctypes.CDLL("libfftw3_threads.so.3", getattr(ctypes, sys.argv[1]))
fftw.fftw_alloc_complex.restype = fftw.fftw_plan_dft_1d.restype = c_void_p
arrays = [c_void_p(fftw.fftw_alloc_complex(64)) for _ in range(2)]


def plan(length, flags):
    return fftw.fftw_plan_dft_1d(length, *arrays, FORWARD, flags)


assert fftw.fftw_init_threads()
fftw.fftw_plan_with_nthreads(2)
fftw.fftw_set_timelimit(c_double(1e-9))
Plan((2, 2, 12), engine="fftw", wisdom=sys.argv[2]).close()

assert fftw.fftw_planner_nthreads() == 2
assert plan(60, MEASURE)
assert not plan(60, WISDOM_ONLY), "the host's time limit leaves no time to measure"

# FFTW files a plan under its threads and its effort.
fftw.fftw_plan_with_nthreads(1)
assert plan(12, WISDOM_ONLY), "the library's rows were measured, for one thread"
print("done")
