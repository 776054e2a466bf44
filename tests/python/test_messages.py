"""Exceptions name the argument, and warnings point at the caller without flooding."""

import re
import warnings

import numpy as np
import pytest
from problems import (
    DT,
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


# Names that only C or a config has.
FOREIGN = (
    r"\b(medium|shots|options|grid|time|scheme|output)(\.\w|:)"
    r"|trace_every|trace_interval|pml_width|time_correction =|mpirun|obstacle|delays|scale ="
)


def naming(start):
    return rf"^(?!.*({FOREIGN}))((shot|model) \d+: )?{re.escape(start)}"


def refused(start):
    return pytest.raises(wavesim.InputError, match=naming(start))


ONES = np.ones((NY, NX))
RICKER = wavesim.ricker(12.0, SAMPLES, DT)
BAD_MODELS = [
    ({"speed": 1500.0}, "speed: must be [ny, nx]"),
    ({"speed": np.ones((0, 4))}, "speed: must be [ny, nx]"),
    ({"speed": 1j * ONES}, "speed: must hold real numbers"),
    ({"speed": None}, "speed: must hold real numbers"),
    ({"speed": [[1500.0], [1500.0, 1500.0]]}, "speed: "),
    ({"speed": spoiled(1500 * ONES, (3, 7), np.nan)}, "speed: element [3, 7] is nan"),
    ({"speed": np.ma.masked_less(spoiled(1500 * ONES, 3, 1), 2)}, "speed: has masked elements"),
    ({"density": np.ones((NX, NY))}, "density: must be a number, or a map"),
    ({"density": np.ones(NX)}, "density: must be a number, or a map"),
    ({"density": np.ones((2, 1, 1)), "q": np.ones((3, 1, 1))}, "q: must be a number, or a map"),
    ({"speed": 1500 * ONES[:1]}, "speed.shape[-2]: must be at least 2"),
    ({"speed": 1500 * ONES[:, :1]}, "speed.shape[-1]: must be at least 2"),
    ({"speed": 1e70 * ONES, "max_speed": None}, "speed: 1e+70 m/s on cells of 10 m is beyond"),
    ({"speed": 1.5 * ONES}, "wavelet: at 12."),
    ({"speed": np.stack([1500 * ONES, 3000 * ONES])}, "max_speed: is 2600 m/s, but"),
    (
        {"speed": np.broadcast_to(np.float32(1500), (2, 2 * 10**6)), "boundary": {"width": 10**4}},
        "model: 4.042e+10 cells would need more than",
    ),
    (
        {"speed": np.broadcast_to(1500.0, (2, 1650000)), "q": 30, "boundary": {"width": 10**4}},
        "model: does not fit in memory",
    ),
    ({"density": spoiled(ONES, (3, 7), 1e16)}, "density: runs from 1 to 1e+16"),
    ({"q": 0.1}, "q: the loss is too strong"),
    ({"q": 3, "max_speed": 2101, "spacing": 12.7}, "max_speed: 2101 m/s gives steps that are not"),
    ({"max_speed": 1e70}, "max_speed: 1e+70 m/s on cells of 10 m is beyond"),
    ({"spacing": (1, 1e7)}, "spacing[1]: is over a million times"),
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
    ({"wavelet": 1e200 * RICKER}, "wavelet: a peak of "),
    ({"dt": -1}, "dt: must be finite and positive"),
    ({"dt": 1e9}, "dt: 1e+09 s is too far from the stability limit"),
    ({"sources": np.ones((100001, 1, 2)), "wavelet": [0, 1]}, "len(survey): must be from 1 to"),
    ({"sources": np.ones((1, 100001, 2)), "wavelet": [0, 1]}, "sources.shape[1]: must be from"),
    ({"receivers": np.ones((1000001, 2)), "wavelet": [0, 1]}, "receivers.shape[-2]: must be from"),
    (
        {"sources": np.ones((100, 1, 2)), "receivers": np.ones((500000, 2)), "wavelet": [0, 1]},
        "len(survey) * (sources + receivers): must be from",
    ),
]
# Changes of the model and of the survey, and how a warning of them starts.
INACCURATE = [
    ({"speed": 600 * ONES}, {}, "spacing: the grid will make the traces wrong"),
    ({"speed": 600 * ONES, "time_correction": "off"}, {}, "spacing: the grid will make"),
    (
        {"speed": np.full((20, 300), 2000.0), "max_speed": None, "time_correction": "off"},
        {"receivers": [[2900, 100]], "wavelet": wavesim.ricker(12, 700, 2.5e-3), "dt": 2.5e-3},
        "dt: the time steps will make the traces wrong",
    ),
    ({}, {"wavelet": wavesim.ricker(12, 30, 0.02), "dt": 0.02}, "dt: 0.02 s nearly aliases"),
    ({"q": 4, "q_band": (0.01, 100)}, {}, "q: is met only within"),
    ({}, {"sources": [[[20, 0]]], "wavelet": RICKER}, "sources: the point (20, 0) is on a free"),
    ({}, {"receivers": [[20, 0]]}, "receivers: the point (20, 0) is on a free side"),
]
BAD_OPTIONS = [
    ({"backend": "gpu"}, "backend: must be 'auto', 'cuda', 'cpu' or 'reference'"),
    ({"device": "cuda"}, "device: must be a whole number"),
    ({"threads": -1}, "threads: must be at least 0"),
    ({"threads": 10**6}, "the number of threads must be at most"),
    ({"backend": "cpu", "device": 99}, "there is no device 99"),
    ({"inject": "halo@3"}, "cannot inject 'halo'"),
    ({"inject": "flip@3/2"}, "cannot inject a fault on rank 2"),
    ({"inject": ["flip@3"] * 65}, "at most 64 faults can be injected"),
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


@pytest.mark.parametrize(("model", "survey", "start"), INACCURATE)
def test_inaccurate_call(model, survey, start):
    with pytest.warns(wavesim.AccuracyWarning, match=naming(start)):
        wavesim.forward(small_model(**model), small_survey(**survey))


def advised(pattern, model, survey):
    with pytest.warns(wavesim.AccuracyWarning) as caught:
        wavesim.forward(model, survey)
    return float(re.search(pattern, str(caught[0].message))[1])


@pytest.mark.filterwarnings("error::wavesim.AccuracyWarning")
def test_advised_dt_ends_the_warning():
    def survey(dt):
        return small_survey(wavelet=wavesim.ricker(12, 40, dt), dt=dt)

    dt = advised(r"use less than (\S+) s", small_model(), survey(0.018))
    assert 0.01 < dt < 0.018
    wavesim.forward(small_model(), survey(0.9 * dt))


def test_advised_spacing_needs_no_other_dt():
    model = small_model(speed=600 * ONES)
    assert 3 < advised(r"a spacing of (\S+) m would reach 1%$", model, small_survey()) < 10


def test_overflowing_field_promises_no_result():
    speed = np.full((2, 2), 2000, np.float32)
    model = wavesim.Acoustic(speed, 10, boundary="rigid", order=2, time_correction="off")
    survey = wavesim.Survey([[[0, 0]]], [[0, 0]], np.full(72000, 9e29), dt=2e-3)
    with warnings.catch_warnings(), pytest.raises(wavesim.UnstableError, match=r"use float64$"):
        warnings.simplefilter("ignore")
        wavesim.forward(model, survey)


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
    with refused("residual: has masked elements"):
        linear.adjoint(np.ma.masked_less(linear.traces, 0))
    with refused("speed: the perturbation must be"):
        linear.born(speed=ONES.T)
    with refused("speed: "):
        linear.born(speed=np.nan)
    with refused("speed: element [3, 7] is inf"):
        linear.born(speed=spoiled(ONES, (3, 7), np.inf))
    with refused("q: the model has none"):
        linear.born(q=ONES)
    with refused("born: needs a perturbation"):
        linear.born()
    assert linear.adjoint(linear.traces)["speed"].any()
    with refused("boundary['width']: must be at least 8 for derivatives"):
        wavesim.linearize(small_model(boundary={"width": 4}), small_survey())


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
