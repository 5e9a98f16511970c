"""libftbench for NumPy arrays and mpi4py. Shapes and indices are in NumPy's order: z, y, x."""

from ftbench.fft.boxes import Box
from ftbench.fft.library import FftError
from ftbench.fft.plan import Plan

__all__ = ["Box", "FftError", "Plan"]
