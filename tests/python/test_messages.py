"""Exceptions name the argument, and warnings point at the caller without flooding."""

import re
import warnings

import numpy as np
import pytest
from problems import (
    NX,
    NY,
    SAMPLES,
    assert_same_bits,
    convert,
    every_backend,
    needs_cuda,
    small_model,
    small_survey,
)

import wavesim


def spoiled(array, index, value):
    array = np.array(array)
    array[index] = value
    return array


def refused(start):
    return pytest.raises(wavesim.InputError, match=rf"^(shot \d+: )?{re.escape(start)}")


ONES = np.ones((NY, NX))
BAD_MODELS = [
    ({"speed": 1500.0}, "speed: must be [ny, nx]"),
    ({"speed": np.ones((0, 4))}, "speed: must be [ny, nx]"),
    ({"speed": 1j * ONES}, "speed: must hold real numbers"),
    ({"speed": None}, "speed: must hold real numbers"),
    ({"speed": [[1500.0], [1500.0, 1500.0]]}, "speed: "),
    ({"speed": spoiled(1500 * ONES, (3, 7), np.nan)}, "speed: element [3, 7] is nan"),
    ({"density": np.ones((NX, NY))}, "density: must be a number, or a map"),
    ({"density": np.ones(NX)}, "density: must be a number, or a map"),
    ({"density": np.ones((2, 1, 1)), "q": np.ones((3, 1, 1))}, "q: must be a number, or a map"),
    ({"q": -1}, "q: element [0, 0] is -1"),
    ({"spacing": 0}, "spacing: must be finite and positive"),
    ({"spacing": "10"}, "spacing: must be a number"),
    ({"spacing": (1, 2, 3)}, "spacing: must be a number or (dx, dy)"),
    ({"order": 5}, "order: must be 2, 4, 6 or 8"),
    ({"weights": "best"}, "weights: must be 'taylor' or 'optimized'"),
    ({"time_correction": "yes"}, "time_correction: "),
    ({"max_speed": 1000}, "max_speed: "),
    ({"q": 30, "q_band": 5}, "q_band: must be (low, high)"),
    ({"q": 30, "q_band": (20, 5)}, "q_band"),
    ({"boundary": "open"}, "boundary: must be 'absorbing'"),
    ({"boundary": {"up": "free"}}, "boundary: a key"),
    ({"boundary": {"top": {"absorption": 2}}}, "boundary['top']: the absorption"),
    ({"boundary": {"top": "periodic"}}, "boundary['top']: is periodic"),
    ({"boundary": {"width": 10**6}}, "boundary['width']: must be from"),
    ({"boundary": {"width": 2**32 + 8}}, "boundary['width']: must be at most"),
]
BAD_SURVEYS = [
    ({"sources": [[10, 10], [20, 10]]}, "sources: must be [shot, source, 2]"),
    ({"sources": np.full((2, 2, 2), -5)}, "sources: the point (-5, -5) is outside"),
    ({"receivers": np.ones((3, 4, 2))}, "receivers: has 3 shots"),
    ({"receivers": [[10, 10], [10, np.inf]]}, "receivers: element [1, 1] is inf"),
    ({"wavelet": np.ones((2, 2, SAMPLES))}, "wavelet: must be [time], or [shot, time, source]"),
    ({"wavelet": [1.0]}, "wavelet: needs at least 2 samples"),
    ({"wavelet": [0, 1, np.nan]}, "wavelet: element [2] is nan"),
    ({"dt": -1}, "dt: must be finite and positive"),
]
BAD_OPTIONS = [
    ({"backend": "gpu"}, "backend: must be 'auto', 'cuda', 'cpu' or 'reference'"),
    ({"device": "cuda"}, "device: must be a whole number"),
    ({"threads": -1}, "threads: must be at least 0"),
    ({"wavefield_bytes": -1}, "wavefield_bytes: must be at least 0"),
    ({"sentinels": "off"}, "sentinels: must be True or False"),
    ({"inject": "gremlin@3"}, "inject: cannot inject"),
    ({"progress": "yes"}, "progress: must be True, False or a function"),
]


@pytest.mark.parametrize(("changes", "start"), BAD_MODELS)
def test_bad_model(changes, start):
    with refused(start):
        wavesim.forward(small_model().replace(**changes), small_survey())


@pytest.mark.parametrize(("changes", "start"), BAD_SURVEYS)
def test_bad_survey(changes, start):
    expected = wavesim.forward(small_model(), small_survey())
    with refused(start):
        wavesim.forward(small_model(), small_survey(**changes))
    assert_same_bits(wavesim.forward(small_model(), small_survey()), expected)


@pytest.mark.parametrize(("options", "start"), BAD_OPTIONS)
def test_bad_option(options, start):
    with refused(start):
        wavesim.forward(small_model(), small_survey(), **options)


def test_bad_call():
    with refused("model: must be a wavesim.Acoustic"):
        wavesim.forward(small_survey(), small_model())
    with pytest.raises(TypeError, match="'thread'"):
        wavesim.forward(small_model(), small_survey(), thread=1)
    assert issubclass(wavesim.InputError, ValueError)


def test_bad_derivative():
    linear = wavesim.linearize(small_model(), small_survey())
    with refused("residual: must have the traces' shape [2, 130, 5]"):
        linear.adjoint(linear.traces.transpose(0, 2, 1))
    with refused("residual: "):
        linear.adjoint(spoiled(linear.traces, (1, 2, 3), np.nan))
    with refused("speed: the perturbation must be"):
        linear.born(speed=ONES.T)
    with refused("speed: "):
        linear.born(speed=np.nan)
    with refused("q: the model has none"):
        linear.born(q=ONES)
    with refused("born: needs a perturbation"):
        linear.born()
    assert linear.adjoint(linear.traces)["speed"].any()


@needs_cuda
def test_gpu_array_on_the_cpu():
    model = small_model(speed=convert(1500 * ONES, "torch-cuda"))
    with refused("backend: is 'cpu', but an array is on a GPU"):
        wavesim.forward(model, small_survey(), backend="cpu")


@every_backend
def test_repaired_fault_warns_at_the_callers_line(backend):
    model, survey = small_model(), small_survey()
    with pytest.warns(wavesim.SentinelWarning, match="the finite sentinel fired") as caught:
        traces = wavesim.forward(model, survey, backend=backend, inject="nan@50")
    assert [warning.filename for warning in caught] == [__file__]
    assert_same_bits(traces, wavesim.forward(model, survey))


def test_lasting_fault():
    with warnings.catch_warnings(), pytest.raises(wavesim.FaultError):
        warnings.simplefilter("ignore", wavesim.SentinelWarning)
        wavesim.forward(small_model(), small_survey(), backend="cpu", inject="dead@50")


@pytest.mark.parametrize("_again", range(2))
def test_a_loop_is_warned_once(_again):
    model, survey = small_model(), small_survey()
    with pytest.warns(wavesim.AccuracyWarning, match="^spacing: the grid will make") as caught:
        for factor in 0.3, 0.27, 0.24:
            wavesim.forward(model.replace(speed=factor * model.speed), survey)
    assert [warning.filename for warning in caught] == [__file__]


def test_a_warning_may_be_an_error():
    model, survey = small_model(), small_survey()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for _ in range(2):
            with pytest.raises(wavesim.AccuracyWarning):
                wavesim.forward(model.replace(speed=0.3 * model.speed), survey)
        assert wavesim.forward(model, survey).any()
