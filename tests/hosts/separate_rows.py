"""Real rows that no other axis mixes keep their own scale, though two could share a lane."""

import numpy as np
from ftbench.fft import Plan

field = np.random.default_rng(1).normal(size=(2, 16, 60))
field[:, ::3] *= 1e200
field[0, 5] = np.nan
with Plan(field.shape, type="real", kinds=("none", "none", "dft")) as plan:
    np.testing.assert_allclose(plan.forward(field), np.fft.rfft(field), rtol=1e-11)
print("done")
