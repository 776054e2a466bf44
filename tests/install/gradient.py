"""Runs a config from Python, and compares a gradient with finite differences."""

import sys

import numpy as np

import wavesim

assert wavesim.__file__.startswith(sys.prefix)
report = wavesim.run("double-slit.cfg", set={"time.steps": 50}, output="short.h5", force=True)
assert report["steps_done"] == 50

model = wavesim.Acoustic(np.full((40, 50), 2000.0), spacing=10.0, max_speed=2500.0)
wavelet = wavesim.ricker(12.0, 150, 0.004)
survey = wavesim.Survey([[[100.0, 100.0]]], [[400.0, 300.0], [350.0, 50.0]], wavelet, dt=0.004)
linear = wavesim.linearize(model, survey)
residual = np.gradient(linear.traces, axis=1)
gradient = linear.adjoint(residual)["speed"]

change = 0.01 * np.random.default_rng(0).random((40, 50))
above, below = (wavesim.forward(model.replace(speed=2000 + c), survey) for c in (change, -change))
np.testing.assert_allclose(np.sum(gradient * change), np.sum(residual * (above - below)) / 2, 1e-5)
