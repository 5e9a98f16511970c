"""A plan, and its transforms."""

import ctypes
import functools
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from mpi4py import MPI
from numpy.typing import ArrayLike

from ftbench.fft.arguments import box_of, sizes_of, word_of
from ftbench.fft.boxes import Array, Box, aligned
from ftbench.fft.handle import Handle, meet_to_plan
from ftbench.fft.library import RUNTIME_ERROR, VERSION, CFactor, FftError, load, mpi_of


def _factor(scale: float) -> CFactor | None:
    try:
        factor = None if np.iscomplexobj(scale) else CFactor(scale)
    except (TypeError, ValueError, OverflowError):
        factor = None
    if factor is None:
        raise TypeError(f"scale must be a real number, not {scale!r}")
    return None if factor.scale == 1 else factor


@functools.cache
def _library_for(transport: str) -> ctypes.CDLL:
    library = load(transport)
    ours, theirs = (
        " ".join(text.strip("\0").splitlines()[0].split(",")[0].split())
        for text in (mpi_of(library), MPI.Get_library_version())
    )
    if ours != theirs:
        raise FftError(
            RUNTIME_ERROR,
            f"libftbench was built with '{ours}', and mpi4py runs on '{theirs}'; "
            "install either again, with MPICC set to the other's mpicc",
        )
    return library


class Plan:
    """A distributed `numpy.fft.fftn` of `shape`, or `rfftn` with type="real".

    All its calls are collective over `comm`. `field` and `spectrum` are this rank's slices of the
    whole arrays, unless the library is to choose them. Other keywords are the library's options.
    With `components`, arrays have one more axis than `shape`, which is their last.
    """

    def __init__(
        self,
        shape: Sequence[int],
        comm: MPI.Comm = MPI.COMM_WORLD,
        transport: str = "mpi",
        *,
        field: Sequence[slice] | None = None,
        spectrum: Sequence[slice] | None = None,
        **options: object,
    ) -> None:
        problem = None
        try:
            library, sizes = _library_for(transport), sizes_of(shape)
            ndim = len(shape)
            words = {
                k: word_of(k, value, ndim) for k, value in options.items() if value is not None
            }
            boxes = [
                box_of(name, slices, sizes, words, ndim)
                for name, slices in (("field", field), ("spectrum", spectrum))
            ]
        except Exception as error:
            problem = error
        plan_name = meet_to_plan(comm, str(transport), problem)
        pointer = ctypes.c_void_p()
        given = library.ftb_options_create(VERSION)
        for name, word in words.items():
            library.ftb_options_set(given, name.encode(errors="replace"), word)
        library.ftb_options_set_boxes(given, *boxes)
        create = getattr(library, f"ftb_plan_{transport}_f")
        status = create(pointer, comm.py2f(), sizes, given)
        message = os.fsdecode(library.ftb_options_error(given))
        library.ftb_options_destroy(given)
        if status or not pointer.value:
            raise FftError(status, message)
        self._handle = Handle(library, pointer.value, comm, plan_name)
        self._library = library
        self._takes_any_strides = words.get("device", b"none").lower() == b"none"
        real_bytes = 4 if words.get("precision", b"").lower() == b"single" else 8
        components = (library.ftb_components(pointer),) * ("components" in words)

        def box(side: str) -> Box:
            size = getattr(library, f"ftb_{side}_element_bytes")(pointer)
            dtype = np.dtype(f"{'f' if size == real_bytes else 'c'}{size}")
            return Box.of(getattr(library, f"ftb_{side}_box")(pointer), dtype, ndim, components)

        self.field, self.spectrum = box("field"), box("spectrum")

    def in_place(self) -> tuple[Array, Array]:
        """A field and a spectrum in the same memory."""
        memory = aligned(self.field.nbytes)
        return self.field.view(memory), self.spectrum.view(memory)

    def forward(self, field: ArrayLike, out: Array | None = None) -> Array:
        return self.forward_batch([field], [out])[0]

    def backward(self, spectrum: ArrayLike, out: Array | None = None, scale: float = 1.0) -> Array:
        """Unscaled, as in FFTW: with 1 / (nx ny nz) as `scale`, it undoes `forward`."""
        return self.backward_batch([spectrum], [out], scale)[0]

    def forward_batch(
        self, fields: Sequence[ArrayLike] | Array, out: Sequence[Array | None] | Array | None = None
    ) -> list[Array]:
        """With pipeline=True, each one's last pass runs while the next travels."""
        forward = self._library.ftb_forward_arrays
        return self._transform(forward, fields, self.field, out, self.spectrum, list)

    def backward_batch(
        self,
        spectra: Sequence[ArrayLike] | Array,
        out: Sequence[Array | None] | Array | None = None,
        scale: float = 1.0,
    ) -> list[Array]:
        backward = self._library.ftb_backward_arrays
        return self._transform(
            backward, spectra, self.spectrum, out, self.field, lambda: [_factor(scale)]
        )

    def _transform(
        self,
        function: Any,
        inputs: Sequence[ArrayLike] | Array,
        box: Box,
        out: Sequence[Array | None] | Array | None,
        to: Box,
        further_arguments: Callable[[], list[Any]],
    ) -> list[Array]:
        sources: list[Array] = []
        outs: list[Array | None] = []
        results: list[Array] = []

        def arguments() -> list[Any]:
            sources.extend(box.readable(values, self._takes_any_strides) for values in inputs)
            outs.extend([None] * len(sources) if out is None else out)
            if len(outs) != len(sources):
                raise ValueError(f"out has {len(outs)} arrays, for {len(sources)} inputs")
            results.extend(to.writable(one, self._takes_any_strides) for one in outs)
            return [
                len(sources),
                box.described(sources),
                to.described(results),
                *further_arguments(),
            ]

        self._call(function, arguments)
        for one, result in zip(outs, results, strict=True):
            if one is not None and one is not result:
                np.copyto(one, result)
        return [result if one is None else one for one, result in zip(outs, results, strict=True)]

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
