"""A plan, and the NumPy views of its boxes."""

import ctypes
import operator
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from mpi4py import MPI
from numpy.typing import ArrayLike, NDArray

from ftbench.fft.library import VERSION, CBox, CFactor, FftError, Triple, load

Array = NDArray[Any]

_ALIGNMENT = 128
# A rank that has found a bad argument passes this misaligned address, so that all ranks fail.
_REFUSED = 1


@dataclass(frozen=True)
class Box:
    """This rank's part of the field or the spectrum: `whole[box.slices]`."""

    slices: tuple[slice, ...]
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]
    nbytes: int

    @classmethod
    def of(cls, box: CBox, dtype: np.dtype[Any]) -> Self:
        starts, counts, strides = (values[::-1] for values in (box.start, box.count, box.stride))
        return cls(
            tuple(slice(start, start + n) for start, n in zip(starts, counts, strict=True)),
            tuple(counts),
            tuple(stride * dtype.itemsize for stride in strides),
            dtype,
            box.elements * dtype.itemsize,
        )

    def indices(self) -> tuple[Array, ...]:
        """The global z, y and x of its points, shaped to broadcast."""
        return np.ix_(*(np.arange(part.start, part.stop) for part in self.slices))

    def zeros(self) -> Array:
        """An array that the plan can use without a copy."""
        return self.view(_aligned(self.nbytes))

    def view(self, memory: Array) -> Array:
        return np.ndarray(self.shape, self.dtype, memory, strides=self.strides)

    def fits(self, array: Array) -> bool:
        steps = zip(array.strides, self.strides, self.shape, strict=True)
        return (
            array.dtype == self.dtype
            and array.flags.aligned
            and all(have == wanted or n == 1 for have, wanted, n in steps)
        )

    def checked(self, values: ArrayLike, name: str) -> Array:
        array = np.asarray(values)
        if array.shape != self.shape:
            raise ValueError(f"{name} has shape {array.shape}, and this rank's box {self.shape}")
        return array

    def laid_out(self, values: ArrayLike) -> Array:
        """The array itself if it fits, or else a copy that does."""
        given = self.checked(values, "the input")
        if self.fits(given):
            return given
        copy = self.zeros()
        np.copyto(copy, given)
        return copy


def _aligned(nbytes: int) -> Array:
    memory = np.zeros(nbytes + _ALIGNMENT, np.uint8)
    return memory[-memory.ctypes.data % _ALIGNMENT :]


def _word(value: object) -> bytes:
    return os.fsencode(("off", "on")[value] if isinstance(value, bool) else str(value))


def _sizes(shape: Sequence[int]) -> Any:
    """A shape that is not three integers becomes one that all ranks refuse together."""
    try:
        z, y, x = (max(-1, min(operator.index(n), 2**62)) for n in shape)
    except (TypeError, ValueError):
        z = y = x = 0
    return Triple(x, y, z)


class Plan:
    """A distributed `numpy.fft.fftn` of `shape`, or `rfftn` with type="real".

    All its calls are collective over `comm`. Keywords are the library's options.
    """

    def __init__(
        self,
        shape: Sequence[int],
        comm: MPI.Comm = MPI.COMM_WORLD,
        transport: str = "mpi",
        **options: object,
    ) -> None:
        self._library = library = load(transport)
        self._handle = ctypes.c_void_p()
        given = library.ftb_options_create(VERSION)
        words = {name: _word(value) for name, value in options.items() if value is not None}
        for name, word in words.items():
            library.ftb_options_set(given, name.encode(), word)
        create = getattr(library, f"ftb_plan_{transport}_f")
        status = create(self._handle, comm.py2f(), _sizes(shape), given)
        message = os.fsdecode(library.ftb_options_error(given))
        library.ftb_options_destroy(given)
        if status:
            raise FftError(status, message)
        single = words.get("precision", b"").lower() == b"single"
        element = np.dtype(np.complex64 if single else np.complex128)
        real = words.get("type", b"").lower() == b"real"
        self.spectrum = Box.of(library.ftb_spectrum_box(self._handle), element)
        self.field = Box.of(
            library.ftb_field_box(self._handle),
            np.zeros(0, element).real.dtype if real else element,
        )

    def in_place(self) -> tuple[Array, Array]:
        """A field and a spectrum in the same memory."""
        memory = _aligned(self.field.nbytes)
        return self.field.view(memory), self.spectrum.view(memory)

    def forward(self, field: ArrayLike, out: Array | None = None) -> Array:
        return self._transform(self._library.ftb_forward, field, self.field, out, self.spectrum)

    def backward(self, spectrum: ArrayLike, out: Array | None = None, scale: float = 1.0) -> Array:
        """Unscaled, as in FFTW: with 1 / (nx ny nz) as `scale`, it undoes `forward`."""
        factor = None if scale == 1 else CFactor(scale)
        backward = self._library.ftb_backward_scaled
        return self._transform(backward, spectrum, self.spectrum, out, self.field, factor)

    def forward_batch(self, fields: Sequence[ArrayLike]) -> list[Array]:
        """With pipeline=True, each one's last pass runs while the next travels."""
        return self._batch(self._library.ftb_forward_batch, fields, self.field, self.spectrum)

    def backward_batch(self, spectra: Sequence[ArrayLike]) -> list[Array]:
        return self._batch(self._library.ftb_backward_batch, spectra, self.spectrum, self.field)

    def _batch(self, function: Any, inputs: Sequence[ArrayLike], box: Box, to: Box) -> list[Array]:
        self._require_open()
        try:
            sources = [box.laid_out(values) for values in inputs]
            results = [to.zeros() for _ in sources]
        except (TypeError, ValueError, MemoryError) as error:
            raise FftError(function(self._handle, -1, None, None), str(error)) from error
        pointers = ctypes.c_void_p * len(sources)
        lists = (pointers(*(a.ctypes.data for a in arrays)) for arrays in (sources, results))
        self._check(function(self._handle, len(sources), *lists))
        return results

    def _require_open(self) -> None:
        if not self._handle:
            raise ValueError("the plan is closed")

    def _check(self, status: int) -> None:
        if status:
            raise FftError(status, os.fsdecode(self._library.ftb_plan_error(self._handle)))

    def _transform(
        self, function: Any, values: ArrayLike, box: Box, out: Array | None, to: Box, *rest: Any
    ) -> Array:
        self._require_open()
        try:
            source = box.laid_out(values)
            if out is not None and not (
                to.checked(out, "out") is out
                and out.flags.writeable
                and np.can_cast(to.dtype, out.dtype, "same_kind")
            ):
                raise ValueError(f"out must be a writable array that can hold {to.dtype}")
            result = out if out is not None and to.fits(out) else to.zeros()
        except (TypeError, ValueError, MemoryError) as error:
            raise FftError(function(self._handle, _REFUSED, None, *rest), str(error)) from error
        self._check(function(self._handle, source.ctypes.data, result.ctypes.data, *rest))
        if out is not None and out is not result:
            np.copyto(out, result)
        return result if out is None else out

    def close(self) -> None:
        """Garbage collection is not collective, so nothing else frees a plan."""
        self._library.ftb_destroy(self._handle)
        self._handle = ctypes.c_void_p()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
