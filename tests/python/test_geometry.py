"""Survey coordinates, padded spreads and apertures."""

import numpy as np
import pytest
from problems import (
    DT,
    MAPS,
    RANGES,
    SAMPLES,
    assert_close,
    assert_same_bits,
    every_backend,
    noise,
    small_model,
    small_survey,
)

import wavesim

SHAPE = 20, 130


def test_an_origin_moves_the_positions():
    origin = np.array([500_000.0, -64.0])
    model, survey = small_model(), small_survey(receivers=[[30.0, 20.0], [124.5, 13.25]])
    moved = survey.replace(sources=survey.sources + origin, receivers=survey.receivers + origin)
    traces = wavesim.forward(model.replace(origin=origin), moved)
    assert_same_bits(traces, wavesim.forward(model, survey))


def test_padding_records_zeros_without_a_warning(recwarn):
    model, survey = small_model(), small_survey()
    receivers = np.tile(survey.receivers, (2, 1, 1))
    receivers[1, 3:] = np.nan
    expected = wavesim.forward(model, survey)
    expected[1, :, 3:] = 0
    assert_same_bits(wavesim.forward(model, survey.replace(receivers=receivers)), expected)
    assert not [warning for warning in recwarn if "dead" in str(warning.message)]
    receivers[1, 3, 0] = 5.0
    with pytest.raises(wavesim.InputError, match=r"receivers: element \[1, 3, 1\] is nan"):
        wavesim.forward(model, survey.replace(receivers=receivers))


def line(models=()):
    """Three shots, whose apertures of 43 columns start at columns 0, 42 and 87."""
    generator = np.random.default_rng(5)
    maps = {name: generator.uniform(*RANGES[name], (*models, *SHAPE)) for name in MAPS}
    sources = np.array([[[103.0, 52.0]], [[583.0, 47.0]], [[1180.0, 60.0]]])
    receivers = sources + np.array([[20.0, -25.5], [95.0, 80.0]])
    survey = wavesim.Survey(sources, receivers, wavesim.ricker(12.0, SAMPLES, DT), DT)
    return small_model(MAPS, aperture=160.0).replace(**maps), survey


@every_backend
def test_apertures_give_the_same_bits_in_any_batches(backend):
    model, survey = line(models=(2,))
    expected = wavesim.forward(model, survey, backend="reference", batch=1)
    assert_same_bits(wavesim.forward(model, survey, backend=backend, batch=6), expected)
    assert_same_bits(wavesim.linearize(model, survey, backend=backend, batch=6).traces, expected)
    whole = wavesim.forward(model.replace(aperture=None), survey)
    assert_close(expected[..., :70, :], whole[..., :70, :], 1e-3)


@every_backend
@pytest.mark.parametrize("name", MAPS)
def test_derivatives_on_apertures(backend, name):
    model, survey = line(models=(2,))
    linear = wavesim.linearize(model, survey, backend=backend)
    values = getattr(model, name)
    change, residual = 1e-5 * values * noise(values.shape), noise(linear.traces.shape, 1)
    plus, minus = (
        wavesim.forward(model.replace(**{name: values + sign * change}), survey, backend=backend)
        for sign in (1, -1)
    )
    scattered = linear.born(**{name: change})
    assert_close(scattered, (plus - minus) / 2, 1e-5)
    gradient = linear.adjoint(residual)[name]
    assert np.vdot(gradient, change) == pytest.approx(np.vdot(residual, scattered), rel=1e-6, abs=0)


def test_illumination_lies_within_the_apertures():
    model, survey = line()
    lit = wavesim.linearize(model, survey).illumination()
    whole = wavesim.linearize(model.replace(aperture=None), survey[1]).illumination()
    assert np.flatnonzero(~lit.any(axis=0)).tolist() == [85, 86]
    assert_close(lit[:, 52:65], whole[:, 52:65], 0.02)


def test_a_diffuse_absorption_is_that_of_a_weaker_wall():
    def traces(**wall):
        return wavesim.forward(small_model(boundary=wall), small_survey())

    assert_close(traces(diffuse_absorption=0.144), traces(absorption=0.1), 2e-3)
    with pytest.raises(wavesim.InputError, match=r"diffuse_absorption must be from 0 to 1\.5"):
        traces(diffuse_absorption=2)
