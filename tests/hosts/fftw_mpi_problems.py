"""Seeded random problems through FFTW's MPI interface, against NumPy and SciPy. The layouts come
from FFTW's own local_size calls. Arguments: the seed, the number of problems, and FFTW's flags.
Prints how many of them the drop-in should serve."""

import ctypes
import sys

import mpi4py
import numpy as np
import scipy.fft

mpi4py.rc.thread_level = "funneled"
from mpi4py import MPI  # noqa: E402

ctypes.CDLL(MPI.__file__, ctypes.RTLD_GLOBAL)  # conda-forge's FFTW names no MPI of its own
PRELOADED, WORLD = ctypes.CDLL(None), MPI.COMM_WORLD
FFTW = {f"{name}_": ctypes.CDLL(f"lib{name[:4]}3{name[4:]}_mpi.so.3") for name in ("fftw", "fftwf")}
Size, Pointer = ctypes.c_ssize_t, ctypes.c_void_p
COMM = (Pointer if MPI._sizeof(MPI.Comm) == 8 else ctypes.c_int).from_address(MPI._addressof(WORLD))
TRANSPOSED_IN, TRANSPOSED_OUT = 1 << 29, 1 << 30
# FFTW's numbers for its cosine and sine transforms.
KINDS = {3: 1, 4: 3, 5: 2, 6: 4, 7: 1, 8: 3, 9: 2, 10: 4}
GUARD = 777


def expected(family, whole, n, sign, kinds):
    axes = tuple(range(len(n)))
    if family == "dft":
        forward = np.fft.fftn(whole, axes=axes)
        return forward if sign < 0 else np.fft.ifftn(whole, axes=axes, norm="forward")
    if family == "dft_r2c":
        return np.fft.rfftn(whole, axes=axes)
    if family == "dft_c2r":
        return np.fft.irfftn(whole, n, axes, norm="forward")
    for axis, kind in enumerate(kinds):
        whole = (scipy.fft.dct if kind < 7 else scipy.fft.dst)(whole, KINDS[kind], axis=axis)
    return whole


def call(name, result, *arguments):
    function = getattr(PRELOADED, name, None) or getattr(FFTW[name[: name.index("_") + 1]], name)
    function.restype = result
    return function(*arguments)


def share(prefix, stored, howmany, block, is_transposed):
    """This rank's slice of the first stored axis, and the room that FFTW asks for."""
    found = [Size() for _ in range(4)]
    blocks = (0, block) if is_transposed else (block, 0)
    room = call(
        f"{prefix}mpi_local_size_many_transposed",
        Size,
        len(stored),
        (Size * len(stored))(*stored),
        *map(Size, (howmany, *blocks)),
        COMM,
        *map(ctypes.byref, found),
    )
    count, start = (one.value for one in found[2 * is_transposed :][:2])
    return slice(start, start + count), room


def view(memory, whole, mine, is_transposed, padded):
    """The place of this rank's part of `whole` in `memory`, and that part."""
    part = (whole.swapaxes(0, 1) if is_transposed else whole)[mine]
    is_complex = np.iscomplexobj(part)
    elements = memory.view(np.result_type(memory.dtype, np.complex64)) if is_complex else memory
    row = padded if padded and not is_complex else part.shape[-2]
    shape = (*part.shape[:-2], row, part.shape[-1])
    return elements[: np.prod(shape)].reshape(shape)[..., : part.shape[-2], :], part


def solve(random):
    family = random.choice(["dft", "dft_r2c", "dft_c2r", "r2r"])
    prefix, real = [("fftw_", np.float64), ("fftwf_", np.float32)][random.integers(2)]
    lengths = [4, 6, 8, 9, 12, 15, 17, 20, 32, 37] * 3 + [2, 3] + [1] * (family != "r2r")
    n = [int(length) for length in random.choice(lengths, random.integers(2, 4))]
    n[1] = max(n[1], 2)  # with 1, FFTW itself needs more room than its local_size says
    howmany, sign = int(random.choice([1, 1, 1, 2, 3, 9])), int(random.choice([-1, 1]))
    kinds = [int(kind) for kind in random.choice(list(KINDS), len(n))]
    swaps = [bool(random.integers(2)) and family != other for other in ("dft_r2c", "dft_c2r")]
    swaps = [swap and 1 not in n for swap in swaps]  # FFTW drops such an axis before it swaps
    in_place, on_new_arrays = random.integers(2, size=2)
    is_halved = family in ("dft_r2c", "dft_c2r")
    stored = [*n[:-1], n[-1] // 2 + 1] if is_halved else n
    # FFTW's own local_size takes a block of the whole second axis to mean no transposition.
    least = [-(-stored[swap] // WORLD.size) for swap in swaps]
    blocks = [int(random.choice([0, fewest, fewest + 1])) for fewest in least]
    blocks = [b * (b < stored[swap]) for b, swap in zip(blocks, swaps, strict=True)]
    if family == "dft_c2r" and not any(swaps):  # FFTW takes one block for the other
        blocks[1] = blocks[0]
    whole = random.normal(size=(*n, howmany))
    if family == "dft":
        whole = whole + 1j * random.normal(size=whole.shape)
    if family == "dft_c2r":
        whole = np.fft.rfftn(whole, axes=tuple(range(len(n))))

    shares = [share(prefix, stored, howmany, *side) for side in zip(blocks, swaps, strict=True)]
    reals = max(room for _, room in shares) * (1 if family == "r2r" else 2)
    arrays = [np.full(2 * (reals // 2 + 4), GUARD, real) for _ in range(4)]
    planned, used = ([pair[0], pair[not in_place]] for pair in (arrays[:2], arrays[2:]))
    flags = int(sys.argv[3]) | TRANSPOSED_IN * swaps[0] | TRANSPOSED_OUT * swaps[1]
    extra = {"dft": [sign], "r2r": [(ctypes.c_int * len(n))(*kinds)]}.get(family, [])
    words = [len(n), (Size * len(n))(*n), *map(Size, (howmany, *blocks))]
    words += [Pointer(array.ctypes.data) for array in planned]
    plan = Pointer(call(f"{prefix}mpi_plan_many_{family}", Pointer, *words, COMM, *extra, flags))
    case = (family, prefix, n, howmany, sign, kinds, swaps, blocks, in_place, on_new_arrays)
    if not plan.value:
        assert 1 in n, case  # FFTW lacks some of those
        return False

    source, target = used if on_new_arrays else planned
    padded = 2 * stored[-1] * is_halved
    place, part = view(source, whole, shares[0][0], swaps[0], padded)
    place[...] = part
    before = source.copy()
    if on_new_arrays:
        pointers = (Pointer(array.ctypes.data) for array in used)
        call(f"{prefix}mpi_execute_{family}", None, plan, *pointers)
    else:
        call(f"{prefix}execute", None, plan)
    call(f"{prefix}destroy_plan", None, plan)
    answer = expected(family, whole, n, sign, kinds)
    limit = 30 * np.finfo(real).eps * np.abs(answer).max()
    found, wanted = view(target, answer, shares[1][0], swaps[1], padded)
    np.testing.assert_allclose(found, wanted, rtol=0, atol=limit, err_msg=str(case))
    assert (target[reals:] == GUARD).all(), case
    assert in_place or np.array_equal(source, before), case
    return min(n) > 3


def transpose(random):
    """Its flags swap the axes within each rank's part."""
    prefix, real = [("fftw_", np.float64), ("fftwf_", np.float32)][random.integers(2)]
    n = [int(length) for length in random.integers(2, 90, 2)]
    howmany, in_place = int(random.choice([1, 1, 2, 3, 4, 20])), random.integers(2)
    swaps = [bool(swap) for swap in random.integers(2, size=2)]
    blocks = [-(-length // WORLD.size) + int(random.integers(2)) for length in n]
    mine = [slice(WORLD.rank * block, (WORLD.rank + 1) * block) for block in blocks]
    whole = random.normal(size=(*n, howmany)).astype(real)
    parts = [whole[mine[0]], whole.swapaxes(0, 1)[mine[1]]]
    given, wanted = (p.swapaxes(0, 1) if s else p for p, s in zip(parts, swaps, strict=True))
    room = howmany * max(blocks[0] * n[1], blocks[1] * n[0], blocks[0] * blocks[1] * WORLD.size)
    source = np.full(room + 8, GUARD, real)
    target = source if in_place else source.copy()
    flags = int(sys.argv[3]) | TRANSPOSED_IN * swaps[0] | TRANSPOSED_OUT * swaps[1]
    words = [
        *map(Size, (*n, howmany, *blocks)),
        *(Pointer(a.ctypes.data) for a in (source, target)),
    ]
    plan = Pointer(call(f"{prefix}mpi_plan_many_transpose", Pointer, *words, COMM, flags))
    source[: given.size] = given.ravel()
    call(f"{prefix}execute", None, plan)
    call(f"{prefix}destroy_plan", None, plan)
    case = (prefix, n, howmany, swaps, blocks, in_place)
    assert np.array_equal(target[: wanted.size], wanted.ravel()), case
    assert (target[room:] == GUARD).all(), case
    return min(n) > 3


generator = np.random.default_rng(int(sys.argv[1]))
servable = sum((solve if i % 5 else transpose)(generator) for i in range(int(sys.argv[2])))
if WORLD.rank == 0:
    print(servable)
