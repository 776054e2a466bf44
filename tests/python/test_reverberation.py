"""wavesim.reverberation, on noise that fades at a known rate."""

import numpy as np
import pytest

import wavesim

DT = 1 / 8000


def fading_noise(time, duration, traces=8, seed=0):
    """[time, trace], which falls by 60 dB in `time`."""
    times = np.arange(0, duration, DT)[:, None]
    return np.random.default_rng(seed).normal(size=(len(times), traces)) * 1e-3 ** (times / time)


@pytest.mark.parametrize("seed", range(12))
def test_the_time_is_found_whatever_the_scale_delay_offset_and_length(seed):
    rng = np.random.default_rng(seed)
    time = rng.uniform(0.4, 2)
    noise = fading_noise(time, time * 10 ** rng.uniform(-0.12, 0.7), seed=seed)
    traces = np.pad(noise, ((rng.integers(400), 0), (0, 0))) + rng.normal()
    found = wavesim.reverberation(traces * 10 ** rng.uniform(-30, 30), DT)
    assert np.allclose([found.t30.mean(), found.t20.mean()], time, rtol=0.02)
    assert np.isclose(found.edt.mean(), time, rtol=0.05)
    assert np.array_equal(found.time, found.t30)
    assert found.curve.shape == traces.shape and np.nanmax(np.diff(found.curve, axis=0)) <= 0


def test_each_octave_has_its_own_time():
    times = np.arange(0, 1.5, DT)
    decays = {125: 1.5, 1000: 0.6}
    trace = sum(np.sin(2 * np.pi * f * times) * 1e-3 ** (times / t) for f, t in decays.items())
    for octave, time in decays.items():
        assert np.isclose(wavesim.reverberation(trace, DT, octave=octave).time, time, rtol=0.01)


def test_the_decay_counts_from_the_end_of_a_long_source():
    steady = np.random.default_rng(1).normal(size=(8000, 8))
    found = wavesim.reverberation(np.vstack([steady, fading_noise(1, 1)]), DT, start=1)
    assert np.isclose(found.edt.mean(), 1, rtol=0.05)


def test_a_short_record_gives_t20():
    found = wavesim.reverberation(np.stack([fading_noise(1, 0.58, seed=s) for s in (1, 2)]), DT)
    assert found.time.shape == (2, 8) and np.isnan(found.t30).all()
    assert np.isclose(found.time.mean(), 1, rtol=0.02)


@pytest.mark.parametrize(
    ("trace", "reason"),
    [
        (fading_noise(1, 0.3, 1), r"too short; T30 needs 0\.[78]\d* s"),
        (fading_noise(np.inf, 1, 1), "does not decay"),
        (fading_noise(0.002, 1, 1), "too fast"),
        (np.zeros(1000), "silent"),
        (np.full(1000, np.nan), "not finite"),
    ],
)
def test_a_trace_without_a_time_says_why(trace, reason):
    with pytest.warns(wavesim.AccuracyWarning, match=reason):
        assert np.isnan(wavesim.reverberation(trace, DT).time).all()


@pytest.mark.parametrize(
    "bad", [{"dt": 0}, {"octave": 4000}, {"start": -1}, {"traces": np.zeros((1, 5))}]
)
def test_a_bad_argument_is_named(bad):
    with pytest.raises(wavesim.InputError, match=f"^{next(iter(bad))}: "):
        wavesim.reverberation(**{"traces": np.ones(100), "dt": DT} | bad)
