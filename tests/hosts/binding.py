"""The Python binding against NumPy, on every rank of a launch."""

import tracemalloc

import numpy as np
import pytest
from ftbench.fft import FftError, Plan
from mpi4py import MPI
from scipy.fft import dct
from scipy.signal import resample

world = MPI.COMM_WORLD
last = world.rank == world.size - 1
random = np.random.default_rng(1)

for shape, kind, precision, transport in [
    ((5, 7, 128), "real", "double", "mpi"),
    ((2, 9, 6), "complex", "single", "rma"),
    ((4, 2, 9), "real", "single", "mpi"),
]:
    whole = random.normal(size=shape) + (1j * random.normal(size=shape) if kind != "real" else 0)
    expected = (np.fft.rfftn if kind == "real" else np.fft.fftn)(whole)
    close = {"rtol": 0, "atol": 1e-4 if precision == "single" else 1e-12}
    with Plan(shape, world, transport, type=kind, precision=precision, pipeline=True) as plan:
        mine = whole[plan.field.slices]
        spectrum = plan.forward(mine)
        np.testing.assert_allclose(spectrum, expected[plan.spectrum.slices], **close)
        out = np.zeros(plan.field.shape, complex, order="F")
        assert plan.backward(spectrum.copy(), out, scale=1 / whole.size) is out
        np.testing.assert_allclose(out, mine, **close)
        spectra = plan.forward_batch([mine, 2 * mine, mine])
        np.testing.assert_allclose(spectra[1] / 2, expected[plan.spectrum.slices], **close)
        np.testing.assert_allclose(plan.backward_batch(spectra)[2] / whole.size, mine, **close)
        field, spectrum = plan.in_place()
        field[...] = mine
        assert plan.forward(field, spectrum) is spectrum
        np.testing.assert_allclose(spectrum, expected[plan.spectrum.slices], **close)
        with pytest.raises(FftError, match="has shape" if last else f"rank {world.size - 1}"):
            plan.forward(np.zeros(3) if last else mine)
        if kind == "real":
            with pytest.raises(FftError, match="complex"):
                plan.forward(mine + 1j)
    with pytest.raises(ValueError, match="closed"):
        plan.forward(mine)


for shape in [(6, 7, 20), (9, 38)]:
    whole = random.normal(size=(*shape, 3))
    expected = np.fft.rfftn(whole, axes=range(len(shape)))
    with Plan(shape, type="real", components=3) as plan:
        mine = whole[plan.field.slices]
        for given in (mine, np.asfortranarray(mine)):
            spectrum = plan.forward(given)
            np.testing.assert_allclose(spectrum, expected[plan.spectrum.slices], atol=1e-12)
        np.testing.assert_allclose(plan.backward(spectrum, scale=3 / whole.size), mine, atol=1e-12)
        assert (plan.spectrum.indices()[0] * spectrum).shape == spectrum.shape
        with pytest.raises(FftError, match="has shape"):
            plan.forward(mine[..., 0])


def copies_of(call):
    """How many arrays of 40 kB or more a call allocates at its peak."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak // 40_000


# The caller's slices, in arrays with ghost cells, another order of axes and a reversed axis.
whole = random.normal(size=(32, 30, 24))
part = np.s_[:, 10 * world.rank : 10 * world.rank + 10, :]
with Plan(whole.shape, type="real", field=part, order="natural", procs=(1, 3)) as plan:
    assert plan.spectrum.slices == np.s_[0:32, part[1], 0:13]
    field = np.zeros((34, 12, 26), order="F")[1:-1, 1:-1, 1:-1]
    field[...] = whole[part]
    spectrum = np.zeros((10, 32, 13), complex).transpose(1, 0, 2)[::-1]
    assert copies_of(lambda: plan.forward(field, spectrum)) == 0
    assert copies_of(lambda: plan.forward(field.astype("f4"), spectrum)) > 0
    plan.forward(field, spectrum)
    np.testing.assert_allclose(spectrum, np.fft.rfftn(whole)[part], atol=1e-11)
    pair = np.zeros((32, 10, 24, 2))
    plan.backward_batch([spectrum, 2 * spectrum], np.moveaxis(pair, 3, 0), 1 / whole.size)
    np.testing.assert_allclose(pair, whole[part][..., None] * [1, 2], atol=1e-13)
    with pytest.raises(FftError, match="out has 1 arrays, for 2"):
        plan.forward_batch([field, field], out=[spectrum])
    with pytest.raises(FftError, match="apart"):
        plan.forward(field, np.lib.stride_tricks.as_strided(spectrum, strides=(0, 0, 16)))

# An input may repeat itself along any axis, with a stride of 0.
for axes in [(0,), (1,), (2,), (0, 1, 2)]:
    repeated = np.broadcast_to(random.normal(size=(4, 6, 8)).mean(axes, keepdims=True), (4, 6, 8))
    with Plan(repeated.shape, type="real") as plan:
        spectrum = plan.forward(repeated[plan.field.slices])
        np.testing.assert_allclose(
            spectrum, np.fft.rfftn(repeated)[plan.spectrum.slices], atol=1e-12
        )

# 2D, with a cosine axis and fewer modes, and all of the spectrum on one rank.
whole = random.normal(size=(9, 20))
everything = np.s_[:, -6:] if last else np.s_[:0, :0]
with Plan((9, 20), type="real", kinds=("dct2", "dft"), modes=(7, 10), spectrum=everything) as plan:
    empty = np.zeros(17, np.uint8)[1:].view(complex)[:0].reshape(0, 0)
    spectrum = plan.forward(whole[plan.field.slices], None if last else empty)
    expected = dct(2 * np.fft.rfft(resample(whole, 10, axis=1)), axis=0)[:7]
    np.testing.assert_allclose(spectrum, expected[everything], atol=1e-12)
with Plan((9, 20), type="real", kinds=("dct2", "dct2"), procs="1x3") as plan:
    spectrum = plan.forward(whole[plan.field.slices])
    np.testing.assert_allclose(spectrum, dct(dct(whole), axis=0)[plan.spectrum.slices], atol=1e-12)
    assert spectrum.dtype == float

for shape, options, cause in [
    ((4, 4, 4 + last), {}, "disagree"),
    ((4,) if last else (4, 4, 4), {}, r"two or three whole numbers, not \(4,\)"),
    ((4, 4, 2**64 + 4), {}, "each size"),
    ((4, 4, 4), {"colour": "red"}, "colour"),
    ((4, 4, 4), {"kinds": ("dft", "dft")}, "each of 3 axes"),
    ((4, 4, 4), {"field": np.s_[::2, :, :]}, "3 slices without steps"),
    ((4, 4, 4), {"field": np.s_[:, :, :]}, "overlap"),
]:
    with pytest.raises((FftError, ValueError), match=cause):
        Plan(shape, **options)
if last:
    print("done")
