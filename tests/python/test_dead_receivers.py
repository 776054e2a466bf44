"""Receivers outside the grid record zeros, and no derivative depends on them."""

import numpy as np
import pytest
from problems import assert_same_bits, every_backend, noise, small_model, small_survey

import wavesim

pytestmark = pytest.mark.filterwarnings("ignore:.*dead traces")


@every_backend
@pytest.mark.parametrize("batch", [1, 3])
def test_derivatives_ignore_dead_receivers(backend, batch):
    """The last shot has no live receiver, and the residual of the dead ones is huge."""
    model = small_model(("speed", "density"), dtype=np.float32)
    whole = small_survey(3)
    receivers = np.tile(np.insert(whole.receivers, [0, 2], [-30.0, 45.0], axis=0), (3, 1, 1))
    receivers[2, :, 1] += 1000
    live = (receivers[0, :, 0] >= 0).nonzero()[0]
    with pytest.warns(wavesim.AccuracyWarning, match="zeros: 11 of 21; 1 of the shots"):
        mixed = wavesim.linearize(
            model, whole.replace(receivers=receivers), backend=backend, batch=batch
        )
    alone = wavesim.linearize(model, whole[:2], backend=backend)

    def padded(traces, filler):
        result = np.full(mixed.traces.shape, filler, np.float32)
        result[:2, :, live] = traces
        return result

    assert_same_bits(mixed.traces, padded(alone.traces, 0))
    change = {"density": noise(model.density.shape).astype(np.float32)}
    assert_same_bits(mixed.born(**change), padded(alone.born(**change), 0))
    residual = 1e-9 * noise(alone.traces.shape).astype(np.float32)
    gradients, expected = mixed.adjoint(padded(residual, 1e30)), alone.adjoint(residual)
    for name in "speed", "density":
        assert_same_bits(gradients[name], expected[name])
    assert_same_bits(gradients["wavelet"][:2], expected["wavelet"])
    assert not gradients["wavelet"][2].any()
