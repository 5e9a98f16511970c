"""Loads the shared library, and declares its functions."""

import ctypes
import functools
import sys
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path

VERSION = 1
TRANSPORTS = ("mpi", "rma")
Triple = c_int64 * 3
# Values of ftb_status.
BAD_ARGUMENT, RANKS_DISAGREE, RUNTIME_ERROR = 1, 4, 8


class FftError(Exception):
    """Every rank of a plan raises it together. `status` is an ftb_status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class CBox(ctypes.Structure):
    _fields_ = (("start", Triple), ("count", Triple), ("stride", Triple), ("elements", c_int64))


class CFactor(ctypes.Structure):
    _fields_ = (("scale", c_double), ("along", c_void_p * 3))


def _find(name: str) -> str:
    """In the installation of this package, in the build of its venv, or on the loader's path."""
    folders = (Path(__file__).parents[3], Path(sys.prefix).parent / "lib")
    return next((str(folder / name) for folder in folders if (folder / name).exists()), name)


@functools.cache
def load(transport: str) -> ctypes.CDLL:
    if transport not in TRANSPORTS:
        raise ValueError(f"transport takes {' or '.join(TRANSPORTS)}, not {transport!r}")
    try:
        library = ctypes.CDLL(_find(f"libftbench-{transport}.so.{VERSION}"))
    except OSError as error:
        raise OSError(f"{error}; run make install, or put its lib on LD_LIBRARY_PATH") from None
    for name, result, *arguments in (
        (f"ftb_plan_{transport}_f", c_int, POINTER(c_void_p), c_int, Triple, c_void_p),
        ("ftb_options_create", c_void_p, c_int),
        ("ftb_options_set", c_int, c_void_p, c_char_p, c_char_p),
        ("ftb_options_error", c_char_p, c_void_p),
        ("ftb_options_destroy", None, c_void_p),
        ("ftb_field_box", CBox, c_void_p),
        ("ftb_spectrum_box", CBox, c_void_p),
        ("ftb_forward", c_int, c_void_p, c_void_p, c_void_p),
        ("ftb_backward_scaled", c_int, c_void_p, c_void_p, c_void_p, POINTER(CFactor)),
        ("ftb_forward_batch", c_int, c_void_p, c_int, c_void_p, c_void_p),
        ("ftb_backward_batch", c_int, c_void_p, c_int, c_void_p, c_void_p),
        ("ftb_plan_error", c_char_p, c_void_p),
        ("ftb_destroy", None, c_void_p),
    ):
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library
