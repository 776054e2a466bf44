"""Derivatives at the limits of the precision and of the memory."""

import numpy as np
import pytest
from problems import (
    DT,
    MAPS,
    assert_close,
    assert_same_bits,
    every_backend,
    noise,
    on_gpu,
    run_python,
    small_model,
    small_survey,
)

import wavesim

either_type = pytest.mark.parametrize("dtype", [np.float32, np.float64])
POWERS = [-1074, -1013, -900, -160, -100, 100, 200, 900, 1013, 1023]


def assert_linear_or_refused(function, argument, dtype):
    """`function` must scale with its factor down to underflow, and may refuse only large ones."""
    unit, limits = function(1.0), np.finfo(dtype)
    for power in POWERS:
        try:
            actual = function(2.0**power)
        except wavesim.InputError as error:
            assert str(error).startswith(f"{argument}: is too large") and power > limits.maxexp - 99
            continue
        with np.errstate(over="ignore"):
            expected = np.ldexp(unit.astype(np.float64), power)
        assert np.isfinite(actual).all(), power
        floor = 1e3 * float(limits.tiny)
        assert np.abs(actual - expected).max() <= 1e-12 * np.abs(expected).max() + floor, power


@every_backend
@either_type
@pytest.mark.parametrize("name", MAPS)
def test_born_of_any_size(backend, dtype, name):
    """A density under 1 makes even the relative change overflow."""
    model = small_model(MAPS, dtype=dtype, density=0.1)
    linear = wavesim.linearize(model, small_survey(1), backend=backend)
    change = noise(model.shape).clip(-1.9, 1.9)
    assert_linear_or_refused(lambda factor: linear.born(**{name: factor * change}), name, dtype)


@every_backend
@either_type
@pytest.mark.parametrize("name", ["speed", "wavelet"])
def test_residual_of_any_size(backend, dtype, name):
    linear = wavesim.linearize(small_model(dtype=dtype), small_survey(1), backend=backend)
    residual = noise(linear.traces.shape).clip(-1.9, 1.9)
    assert_linear_or_refused(lambda by: linear.adjoint(by * residual)[name], "residual", dtype)


@every_backend
def test_negligible_residual_of_one_shot(backend):
    linear = wavesim.linearize(small_model(MAPS, dtype=np.float32), small_survey(), backend=backend)
    residual = noise(linear.traces.shape)
    for name in "speed", "q", "wavelet":
        faint, silent = (linear.adjoint(residual * [[[by]], [[1]]])[name] for by in (3e-306, 0))
        assert_same_bits(faint, silent)


def test_illumination_that_overflows():
    survey = small_survey(1, wavelet=1e20 * small_survey(1).wavelet)
    with pytest.raises(wavesim.InputError, match=r"^wavelet: is too large"):
        wavesim.linearize(small_model(dtype=np.float32), survey).illumination()


@pytest.mark.filterwarnings("ignore::wavesim.AccuracyWarning")
@pytest.mark.parametrize("q_frequency", [1.0, 17.0])
def test_strides_error_in_the_gradient_of_q(q_frequency):
    """One trace of white noise, and a wavelet for which the speed's error is near the bound."""
    survey = wavesim.Survey([[[23, 30]]], [[95, 62]], wavesim.ricker(17, 100, 3.5e-3), 3.5e-3)
    settings = {"boundary": {"width": 8}, "max_speed": 2600, "q_band": (0.5, 100)}
    for seed in range(6):
        random = np.random.default_rng(seed)
        speed, residual = random.uniform(1800, 2200, (14, 15)), random.standard_normal(survey.shape)
        model = wavesim.Acoustic(speed, 10, q=speed * 0 + 50, q_frequency=q_frequency, **settings)
        single = model.replace(speed=speed.astype(np.float32))
        actual = wavesim.linearize(single, survey).adjoint(residual)["q"]
        assert_close(actual, wavesim.linearize(model, survey).adjoint(residual)["q"], 1e-3)


@pytest.mark.parametrize(
    ("call", "budget"),
    [
        ("linear.adjoint(linear.traces)['speed']", None),
        ("linear.illumination()", None),
        ("linear.release() or wavesim.linearize(model, survey[[0, 0]], **options).traces", 10**12),
    ],
    ids=["adjoint", "illumination", "linearize"],
)
def test_memory_that_shrinks_after_the_first_call(call, budget):
    """The first call keeps its frames, and the second has no room for as many again."""
    script = f"""
import resource, numpy as np, wavesim
model = wavesim.Acoustic(np.full((150, 150), 2000.0), 10, boundary={{"width": 8}})
survey = wavesim.Survey([[[500, 500]]], [[900, 700]], wavesim.ricker(12, 300, 2e-3), 2e-3)
options = dict(backend="cpu", threads=1, wavefield_bytes={budget})
linear = wavesim.linearize(model, survey, **options)
limits = resource.getrlimit(resource.RLIMIT_AS)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 20_000_000, limits[1]))
actual = {call}
resource.setrlimit(resource.RLIMIT_AS, limits)
wavesim.release_memory()
linear = wavesim.linearize(model, survey, **options)
print(actual.any() and np.array_equal(actual, {call}))
"""
    assert run_python("-c", script) == "True\n"


@every_backend
@pytest.mark.filterwarnings("ignore::wavesim.AccuracyWarning")
@pytest.mark.parametrize(
    ("boundary", "maps", "delay"),
    [("rigid", MAPS[:1], 0.2), ("periodic", MAPS, 0.2), ("rigid", MAPS[:2], 0.04)],
    ids=["lossless", "attenuating", "abrupt"],
)
def test_born_does_not_drift_in_a_closed_room(backend, boundary, maps, delay):
    """The abrupt wavelet has a stride of 1, and its net push moves the mean pressure for ever."""
    wavelet = wavesim.ricker(12.0, 8000, DT, delay=delay).astype(np.float64)
    survey, traces = small_survey(1, wavelet=wavelet), []
    for dtype in np.float32, np.float64:
        model = small_model(maps, dtype=np.float32, boundary=boundary)
        model = model.replace(speed=model.speed.astype(dtype))
        linear = wavesim.linearize(model, survey, backend=backend, sentinels=False)
        traces.append(linear.born(**dict.fromkeys(maps[:2], noise(model.shape))))
    drift = np.average((traces[0] - traces[1])[0, -1000:], axis=0, weights=np.hanning(1000))
    assert np.abs(drift).max() < 5e-6 * np.abs(traces[1]).max()


@pytest.mark.parametrize(
    "options",
    [
        {"backend": "reference"},
        {"backend": "cpu", "threads": 2, "batch": 2},
        {"backend": "cpu", "wavefield_bytes": 200_000},
        on_gpu({"backend": "cuda"}),
    ],
    ids=lambda options: "-".join(f"{name}={value}" for name, value in options.items()),
)
@pytest.mark.filterwarnings("ignore::wavesim.AccuracyWarning")
@pytest.mark.parametrize("delay", [0.2, 0.04])
def test_same_bits_of_born_in_a_closed_room(options, delay):
    model = small_model(MAPS, dtype=np.float32, boundary="rigid")
    wavelet = np.array([1, 0, 2])[:, None, None] * wavesim.ricker(12.0, 200, DT, delay)[:, None]
    survey, change = small_survey(3, wavelet=wavelet), noise(model.shape)
    actual, expected = (
        wavesim.linearize(model, survey, **given).born(speed=change, density=change)
        for given in (options, {"backend": "cpu", "threads": 1, "batch": 1})
    )
    assert_same_bits(actual, expected)
