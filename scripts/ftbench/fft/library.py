"""Loads the shared library, and declares its functions."""

import ctypes
import functools
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_void_p

from ftbench import folders

VERSION = 1
TRANSPORTS = ("mpi", "rma")
Triple = c_int64 * 3
_LONGEST_MPI_VERSION = 1 << 16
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


class CArray(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("element_bytes", c_int64),
        ("count", Triple),
        ("stride", Triple),
    )


def _open(name: str) -> ctypes.CDLL:
    """This package's own, or else the loader's."""
    try:
        return ctypes.CDLL(str(folders.installed("lib", name) or name))
    except OSError as error:
        remedy = folders.why_not_built() or "run make install, or put its lib on LD_LIBRARY_PATH"
        raise OSError(f"{error}; {remedy}") from None


def mpi_of(library: ctypes.CDLL) -> str:
    """The description that the MPI which it was linked with gives of itself."""
    text = ctypes.create_string_buffer(_LONGEST_MPI_VERSION)
    library.MPI_Get_library_version(text, ctypes.byref(c_int()))
    return text.value.decode(errors="replace")


@functools.cache
def load(transport: str) -> ctypes.CDLL:
    if transport not in TRANSPORTS:
        raise ValueError(f"transport takes {' or '.join(TRANSPORTS)}, not {transport!r}")
    library = _open(f"libftbench-{transport}.so.{VERSION}")
    for name, result, *arguments in (
        (f"ftb_plan_{transport}_f", c_int, POINTER(c_void_p), c_int, Triple, c_void_p),
        ("ftb_options_create", c_void_p, c_int),
        ("ftb_options_set", c_int, c_void_p, c_char_p, c_char_p),
        ("ftb_options_error", c_char_p, c_void_p),
        ("ftb_options_destroy", None, c_void_p),
        ("ftb_field_box", CBox, c_void_p),
        ("ftb_spectrum_box", CBox, c_void_p),
        ("ftb_field_element_bytes", c_int64, c_void_p),
        ("ftb_spectrum_element_bytes", c_int64, c_void_p),
        ("ftb_components", c_int64, c_void_p),
        ("ftb_options_set_boxes", c_int, c_void_p, POINTER(CBox), POINTER(CBox)),
        ("ftb_forward_arrays", c_int, c_void_p, c_int, c_void_p, c_void_p),
        ("ftb_backward_arrays", c_int, c_void_p, c_int, c_void_p, c_void_p, POINTER(CFactor)),
        ("ftb_plan_error", c_char_p, c_void_p),
        ("ftb_destroy", None, c_void_p),
    ):
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library
