"""A plan, and the NumPy views of its boxes."""

import ctypes
import operator
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from mpi4py import MPI
from numpy.typing import ArrayLike, NDArray

from ftbench.fft.handle import Handle, meet_to_plan
from ftbench.fft.library import VERSION, CBox, CFactor, FftError, Triple, load

Array = NDArray[Any]

_ALIGNMENT = 128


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

    def writable(self, out: Array | None) -> Array:
        """`out` itself if it fits, or else an array that does and can be copied to it."""
        if out is not None and not (
            self.checked(out, "out") is out
            and out.flags.writeable
            and np.can_cast(self.dtype, out.dtype, "same_kind")
        ):
            raise ValueError(f"out must be a writable array that can hold {self.dtype}")
        return out if out is not None and self.fits(out) else self.zeros()


def _aligned(nbytes: int) -> Array:
    memory = np.zeros(nbytes + _ALIGNMENT, np.uint8)
    return memory[-memory.ctypes.data % _ALIGNMENT :]


def _addresses(arrays: list[Array]) -> Any:
    return (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))


def _factor(scale: float) -> CFactor | None:
    try:
        factor = None if np.iscomplexobj(scale) else CFactor(scale)
    except (TypeError, ValueError, OverflowError):
        factor = None
    if factor is None:
        raise TypeError(f"scale must be a real number, not {scale!r}")
    return None if factor.scale == 1 else factor


def _word(value: object) -> bytes:
    word = os.fsencode(("off", "on")[value] if isinstance(value, bool) else str(value))
    if b"\0" in word:
        raise ValueError(f"an option cannot hold a null character, as {value!r} does")
    return word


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
        problem = None
        try:
            library, sizes = load(transport), _sizes(shape)
            words = {name: _word(value) for name, value in options.items() if value is not None}
        except Exception as error:
            problem = error
        plan_name = meet_to_plan(comm, str(transport), problem)
        pointer = ctypes.c_void_p()
        given = library.ftb_options_create(VERSION)
        for name, word in words.items():
            library.ftb_options_set(given, name.encode(errors="replace"), word)
        create = getattr(library, f"ftb_plan_{transport}_f")
        status = create(pointer, comm.py2f(), sizes, given)
        message = os.fsdecode(library.ftb_options_error(given))
        library.ftb_options_destroy(given)
        if status or not pointer.value:
            raise FftError(status, message)
        self._handle = Handle(library, pointer.value, comm, plan_name)
        self._library = library
        single = words.get("precision", b"").lower() == b"single"
        element = np.dtype(np.complex64 if single else np.complex128)
        real = words.get("type", b"").lower() == b"real"
        self.spectrum = Box.of(library.ftb_spectrum_box(pointer), element)
        self.field = Box.of(
            library.ftb_field_box(pointer),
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
        backward = self._library.ftb_backward_scaled
        return self._transform(
            backward, spectrum, self.spectrum, out, self.field, lambda: [_factor(scale)]
        )

    def forward_batch(self, fields: Sequence[ArrayLike]) -> list[Array]:
        """With pipeline=True, each one's last pass runs while the next travels."""
        return self._batch(self._library.ftb_forward_batch, fields, self.field, self.spectrum)

    def backward_batch(self, spectra: Sequence[ArrayLike]) -> list[Array]:
        return self._batch(self._library.ftb_backward_batch, spectra, self.spectrum, self.field)

    def _batch(self, function: Any, inputs: Sequence[ArrayLike], box: Box, to: Box) -> list[Array]:
        sources: list[Array] = []
        results: list[Array] = []

        def arguments() -> list[Any]:
            sources.extend(box.laid_out(values) for values in inputs)
            results.extend(to.zeros() for _ in sources)
            return [len(sources), _addresses(sources), _addresses(results)]

        self._call(function, arguments)
        return results

    def _transform(
        self,
        function: Any,
        values: ArrayLike,
        box: Box,
        out: Array | None,
        to: Box,
        further_arguments: Callable[[], list[Any]] = list,
    ) -> Array:
        arrays: list[Array] = []

        def arguments() -> list[Any]:
            arrays.extend((box.laid_out(values), to.writable(out)))
            return [array.ctypes.data for array in arrays] + further_arguments()

        self._call(function, arguments)
        result = arrays[-1]
        if out is not None and out is not result:
            np.copyto(out, result)
        return result if out is None else out

    def _call(self, function: Any, make_arguments: Callable[[], list[Any]]) -> None:
        """Whatever goes wrong with one rank's arguments is raised on all."""
        self._handle.require_open()
        problem, arguments = None, []
        try:
            arguments = make_arguments()
        except Exception as error:
            problem = error
        try:
            with self._handle.call(problem) as pointer:
                if status := function(pointer, *arguments):
                    raise FftError(status, os.fsdecode(self._library.ftb_plan_error(pointer)))
        finally:
            del problem  # its traceback holds this frame, and so the arrays

    @property
    def closed(self) -> bool:
        return self._handle.closed

    def close(self) -> None:
        """While an exception is being handled, it does not wait for ranks that may never come."""
        self._handle.close(wait=sys.exception() is None)

    def __enter__(self) -> Self:
        self._handle.require_open()
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        self._handle.close(wait=kind is None)
