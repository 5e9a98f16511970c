"""A rank's boxes, and the NumPy arrays that suit them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ftbench.fft.library import CArray, CBox, Triple

Array = NDArray[Any]

_ALIGNMENT = 128


def aligned(nbytes: int) -> Array:
    memory = np.zeros(nbytes + _ALIGNMENT, np.uint8)
    return memory[-memory.ctypes.data % _ALIGNMENT :]


@dataclass(frozen=True)
class Box:
    """This rank's part of the field or the spectrum: `whole[box.slices]`."""

    slices: tuple[slice, ...]
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]
    nbytes: int
    components: tuple[int, ...] = ()  # the end of its shape, if the plan was given that option

    @classmethod
    def of(cls, box: CBox, dtype: np.dtype[Any], ndim: int, components: tuple[int, ...]) -> Self:
        starts, counts, strides = (v[:ndim][::-1] for v in (box.start, box.count, box.stride))
        if ndim == 2 and not box.count[2]:
            counts[0] = 0
        return cls(
            tuple(slice(start, start + n) for start, n in zip(starts, counts, strict=True)),
            (*counts, *components),
            tuple(stride * dtype.itemsize for stride in strides + [1] * len(components)),
            dtype,
            box.elements * dtype.itemsize,
            components,
        )

    def _described(self, array: Array) -> CArray:
        axes = len(self.slices)
        counts = (*array.shape[:axes][::-1], 1)[:3]
        strides = (*(stride // array.itemsize for stride in array.strides[:axes][::-1]), 0)[:3]
        return CArray(array.ctypes.data, array.itemsize, Triple(*counts), Triple(*strides))

    def described(self, arrays: list[Array]) -> Any:
        """As a list of ftb_array."""
        return (CArray * len(arrays))(*map(self._described, arrays))

    def indices(self) -> tuple[Array, ...]:
        """The global indices of its points along each axis, shaped to broadcast."""
        axes = np.ix_(*(np.arange(part.start, part.stop) for part in self.slices))
        return tuple(axis[..., None] if self.components else axis for axis in axes)

    def zeros(self) -> Array:
        """An array in the layout that the plan is fastest with."""
        return self.view(aligned(self.nbytes))

    def view(self, memory: Array) -> Array:
        return np.ndarray(self.shape, self.dtype, memory, strides=self.strides)

    def _serves(self, array: Array, any_strides: bool) -> bool:
        steps = zip(array.strides, self.strides, self.shape, strict=True)
        return (
            array.dtype == self.dtype
            and array.flags.aligned
            and (self.components in ((), (1,)) or array.strides[-1] == array.itemsize)
            and all(
                n == 1 or (have % array.itemsize == 0 if any_strides else have == wanted)
                for have, wanted, n in steps
            )
        )

    def _checked(self, values: ArrayLike, name: str) -> Array:
        array = np.asarray(values)
        if array.shape != self.shape:
            raise ValueError(f"{name} has shape {array.shape}, and this rank's box {self.shape}")
        return array

    def readable(self, values: ArrayLike, any_strides: bool) -> Array:
        """The array itself if the library can read it, or else a copy that it can."""
        given = self._checked(values, "the input")
        if self._serves(given, any_strides):
            return given
        copy = self.zeros()
        np.copyto(copy, given)
        return copy

    def writable(self, out: Array | None, any_strides: bool) -> Array:
        """`out` itself if the library can write it, or else an array that can be copied to it."""
        if out is not None and not (
            self._checked(out, "out") is out
            and out.flags.writeable
            and np.can_cast(self.dtype, out.dtype, "same_kind")
        ):
            raise ValueError(f"out must be a writable array that can hold {self.dtype}")
        return out if out is not None and self._serves(out, any_strides) else self.zeros()
