"""On the way back, a device ignores the imaginary parts of modes 0 and n / 2, as NumPy does."""

import sys

import numpy as np
from ftbench.fft import Plan

device, length = sys.argv[1], int(sys.argv[2])
spectrum = np.fft.rfft(np.random.default_rng(1).normal(size=(1, 1, length)))
# So large that an FFT which reads them at all loses the rest to rounding.
spectrum[..., [0] if length % 2 else [0, -1]] += 1e30j
with Plan((1, 1, length), type="real", device=device) as plan:
    field = plan.backward(spectrum, scale=1 / length)
np.testing.assert_allclose(field, np.fft.irfft(spectrum, length), atol=1e-13)
print("done")
