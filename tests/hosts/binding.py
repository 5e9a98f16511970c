"""The Python binding against NumPy, on every rank of a launch."""

import numpy as np
import pytest
from ftbench.fft import FftError, Plan
from mpi4py import MPI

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

for shape, options, cause in [
    ((4, 4, 4 + last), {}, "disagree"),
    ((4, 4) if last else (4, 4, 4), {}, "each size"),
    ((4, 4, 2**64 + 4), {}, "each size"),
    ((4, 4, 4), {"colour": "red"}, "colour"),
]:
    with pytest.raises(FftError, match=cause):
        Plan(shape, **options)
if last:
    print("done")
