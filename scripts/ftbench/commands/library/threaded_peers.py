"""Times MKL or ducc, which use threads in one process, and prints a line as librarybench does.

    python -m ftbench.commands.library.threaded_peers LIBRARY LENGTH TYPE THREADS ROUNDS

It prints nothing if that library is not installed.
"""

import ctypes
import importlib
import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

STEADY_SECONDS, MOST_PAIRS = 0.04, 200
# From mkl_dfti.h.
_COMPLEX, _REAL, _COMPLEX_COMPLEX, _NOT_IN_PLACE = 32, 33, 39, 44
_CONJUGATE_EVEN_STORAGE, _PLACEMENT, _INPUT_STRIDES, _OUTPUT_STRIDES = 10, 11, 12, 13

Array = NDArray[Any]


class Way(NamedTuple):
    setting: str
    vectors: str
    forward: Callable[[], Array]  # returns the spectrum
    backward: Callable[[], object]


def ducc_ways(field: Array, spectrum: Array, threads: int) -> Iterator[Way]:
    try:
        ducc = importlib.import_module("ducc0")
    except ImportError:
        return
    fft = ducc.fft
    # No call tells, but the names of its vector types have their bytes.
    widths = re.findall(rb"VecBuiltinILi(\d+)", Path(str(ducc.__file__)).read_bytes())
    bits = f"{8 * max(map(int, widths))} bits" if widths else "unknown"
    vectors = f"{bits}, of ducc {ducc.__version__}"
    if field.dtype == float:
        back = {"lastsize": field.shape[-1], "forward": False, "allow_overwriting_input": True}
        yield Way(
            "out of place",
            vectors,
            lambda: fft.r2c(field, out=spectrum, nthreads=threads),
            lambda: fft.c2r(spectrum, out=field, nthreads=threads, **back),
        )
        return

    def way(setting: str, out: Array) -> Way:
        return Way(
            setting,
            vectors,
            lambda: fft.c2c(field, out=out, nthreads=threads),
            lambda: fft.c2c(out, out=field, forward=False, nthreads=threads),
        )

    yield from (way("out of place", spectrum), way("in place", field))


class _MklVersion(ctypes.Structure):
    _fields_ = (("numbers", ctypes.c_int * 3), ("texts", ctypes.c_char_p * 4))


def _mkl_transform(mkl: Any, name: str, source: Array, target: Array) -> Callable[[], Array]:
    plan, longs = ctypes.c_void_p(), ctypes.c_long * 4
    is_real = float in (source.dtype, target.dtype)
    shape = longs(*(source if source.dtype == float else target).shape)
    domain = _REAL if is_real else _COMPLEX
    status = mkl.DftiCreateDescriptor_d_md(ctypes.byref(plan), domain, ctypes.c_long(3), shape)
    if source is not target:
        status |= mkl.DftiSetValue(plan, _PLACEMENT, _NOT_IN_PLACE)
    if is_real:
        status |= mkl.DftiSetValue(plan, _CONJUGATE_EVEN_STORAGE, _COMPLEX_COMPLEX)
    for key, array in ((_INPUT_STRIDES, source), (_OUTPUT_STRIDES, target)):
        status |= mkl.DftiSetValue(
            plan, key, longs(0, *(s // array.itemsize for s in array.strides))
        )
    if status | mkl.DftiCommitDescriptor(plan):
        sys.exit("MKL has refused the transform")
    compute = getattr(mkl, name)
    addresses = [ctypes.c_void_p(array.ctypes.data) for array in (source, target)]

    def transform() -> Array:
        compute(plan, *addresses)
        return target

    return transform


def mkl_ways(field: Array, spectrum: Array, threads: int) -> Iterator[Way]:
    found = sorted(Path(os.environ.get("MKLROOT", sys.prefix), "lib").glob("**/libmkl_rt.so*"))
    if not found:
        return
    mkl, version = ctypes.CDLL(str(found[0])), _MklVersion()
    mkl.MKL_Set_Num_Threads(threads)
    mkl.MKL_Get_Version(ctypes.byref(version))
    number = ".".join(map(str, version.numbers))
    vectors = f"its path for '{version.texts[2].decode()}', of MKL {number}"
    places = {"out of place": spectrum} | ({} if field.dtype == float else {"in place": field})
    for setting, out in places.items():
        forward = _mkl_transform(mkl, "DftiComputeForward", field, out)
        yield Way(setting, vectors, forward, _mkl_transform(mkl, "DftiComputeBackward", out, field))


def _aligned(shape: tuple[int, ...], dtype: type) -> Array:
    memory = np.zeros(int(np.prod(shape)) * np.dtype(dtype).itemsize + 4096, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % 4096)


def main(library: str, length: int, is_real: bool, threads: int, rounds: int) -> None:
    field = _aligned((length,) * 3, float if is_real else complex)
    spectrum = _aligned((length, length, length // 2 + 1 if is_real else length), complex)
    wave = 2 + np.sin(1 + 2 * np.pi * np.arange(length) / length)
    plane = np.outer(wave, wave)

    def fill() -> None:
        np.multiply(wave[:, None, None], plane, out=field)

    def seconds_of(way: Way) -> float:
        seconds: list[float] = []
        while sum(seconds) < STEADY_SECONDS and len(seconds) < MOST_PAIRS:
            fill()
            start = time.perf_counter()
            way.forward()
            way.backward()
            seconds.append(time.perf_counter() - start)
        return median(seconds)

    start = time.perf_counter()
    for way in {"mkl": mkl_ways, "ducc": ducc_ways}[library](field, spectrum, threads):
        planning = time.perf_counter() - start
        fill()
        errors = [abs(way.forward()[0, 0, 0] / (wave.sum() ** 3) - 1)]
        way.backward()
        errors += [
            abs(one / field.size - w * plane).max() / 8 for one, w in zip(field, wave, strict=True)
        ]
        timing = {"library": library, "setting": way.setting, "vectors": way.vectors}
        seconds = [seconds_of(way) for _ in range(rounds)]
        measured = {"plan_seconds": planning, "error": float(np.max(errors)), "seconds": seconds}
        print(json.dumps(timing | measured))
        start = time.perf_counter()


if __name__ == "__main__":
    name, size, kind, thread_count, round_count = sys.argv[1:]
    main(name, int(size), kind == "real", int(thread_count), int(round_count))
