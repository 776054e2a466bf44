"""wavesim.linearize: its derivatives are right, and always have the same bits."""

import numpy as np
import pytest
from problems import (
    MAPS,
    NX,
    NY,
    SAMPLES,
    assert_close,
    assert_same_bits,
    convert,
    every_backend,
    every_kind,
    noise,
    on_gpu,
    small_model,
    small_survey,
)

import wavesim

BOUNDARIES = {
    "absorbing": {"width": 8},
    "free-rigid": {"top": "free", "left": "rigid", "width": 8},
    "closed": {"all": "rigid", "right": "free", "bottom": "free"},
    "periodic": {"left": "periodic", "right": "periodic", "width": 8},
    "walls": {"all": {"absorption": 0.4}, "top": "free", "right": "absorbing", "width": 8},
}
# The corners, a node on each edge, one beside a corner, one at a source, and one inside.
NODES = [(j, i) for j in (0, 9, -1) for i in (0, 11, -1)] + [(1, 1), (13, 18)]
# Of a central difference, relative to the parameter. The traces are linear in the wavelet, except
# that its negligible values are dropped, so its step must lie far above those.
STEPS = dict.fromkeys(MAPS, 1e-4) | {"wavelet": 1e-3}

every_boundary = pytest.mark.parametrize("boundary", BOUNDARIES.values(), ids=BOUNDARIES)
every_medium = pytest.mark.parametrize(
    "maps", [("speed",), ("speed", "density"), MAPS], ids=lambda maps: maps[-1]
)
either_correction = pytest.mark.parametrize("time_correction", ["on", "off"])


def difference(model, survey, name, direction):
    """The derivative of the traces along `direction`, by a central difference."""
    owner = survey if name == "wavelet" else model
    value = getattr(owner, name)
    step = STEPS[name] * np.abs(value).max() / np.abs(direction).max()
    traces = []
    for sign in 1, -1:
        changed = owner.replace(**{name: value + sign * step * direction})
        pair = (model, changed) if name == "wavelet" else (changed, survey)
        traces.append(wavesim.forward(*pair, backend="cpu", threads=1))
    return (traces[0] - traces[1]) / (2 * step)


def unit(shape, index):
    array = np.zeros(shape)
    array[index] = 1
    return array


@every_backend
@every_medium
@every_boundary
@either_correction
def test_finite_differences(backend, maps, boundary, time_correction):
    model = small_model(maps, boundary=boundary, time_correction=time_correction)
    survey = small_survey(1)
    linear = wavesim.linearize(model, survey, backend=backend)
    residual = linear.traces - wavesim.forward(model.replace(speed=0.95 * model.speed), survey)
    gradients = linear.adjoint(residual)
    assert list(gradients) == [*maps, "wavelet"]
    for name, gradient in gradients.items():
        places = [(0, 30, 0), (0, 55, 1)] if name == "wavelet" else NODES
        for place in places:
            change = difference(model, survey, name, unit(gradient.shape, place))
            # The floor is for nodes on a free side, where the gradient may be zero.
            expected = pytest.approx(
                np.vdot(change, residual), rel=1e-5, abs=1e-8 * np.abs(gradient).max()
            )
            assert gradient[place] == expected, f"{name} at {place}"


@every_backend
@every_medium
@every_boundary
@either_correction
def test_born_is_the_derivative_and_the_adjoint_its_transpose(
    backend, maps, boundary, time_correction
):
    model = small_model(maps, boundary=boundary, time_correction=time_correction)
    survey = small_survey()
    linear = wavesim.linearize(model, survey, backend=backend)
    residual = noise(linear.traces.shape)
    gradients = linear.adjoint(residual)
    for seed, name in enumerate(maps, 1):
        direction = noise((NY, NX), seed)
        scattered = linear.born(**{name: direction})
        assert_close(scattered, difference(model, survey, name, direction), 1e-5)
        expected = pytest.approx(np.vdot(scattered, residual), rel=1e-6, abs=0)
        assert np.vdot(direction, gradients[name]) == expected, name


def results(model, survey, kind="numpy", **options):
    linear = wavesim.linearize(model, survey, **options)
    residual = convert(noise(linear.traces.shape).astype(np.float32), kind)
    changes = {name: convert(noise((NY, NX), 1).astype(np.float32), kind) for name in MAPS}
    return {
        "traces": linear.traces,
        **linear.adjoint(residual),
        "born": linear.born(**changes),
        "illumination": linear.illumination(),
    }


def assert_same_results(actual, expected):
    assert actual.keys() == expected.keys()
    for name in expected:
        assert_same_bits(actual[name], expected[name])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "options",
    [
        {"backend": "reference"},
        {"backend": "cpu", "threads": 3},
        {"backend": "cpu", "batch": 2},
        {"backend": "cpu", "wavefield_bytes": 1_500_000},
        {"backend": "cpu", "sentinels": False},
        on_gpu({"backend": "cuda"}),
        on_gpu({"backend": "cuda", "batch": 2}),
        on_gpu({"backend": "cuda", "wavefield_bytes": 1_500_000}),
    ],
    ids=lambda options: "-".join(f"{name}={value}" for name, value in options.items()),
)
def test_same_bits(options, dtype):
    model, survey = small_model(MAPS, dtype=dtype), small_survey(3)
    expected = results(model, survey, backend="cpu", threads=1, batch=1)
    assert_same_bits(expected["traces"], wavesim.forward(model, survey, **options))
    assert_same_results(results(model, survey, **options), expected)


@every_backend
@pytest.mark.parametrize("fault", ["nan@40", "stall@70", "flip@100:1", "coefficient@0"])
def test_injected_faults(backend, fault):
    model, survey = small_model(MAPS, dtype=np.float32), small_survey()
    with pytest.warns(wavesim.SentinelWarning):
        actual = results(model, survey, backend=backend, inject=fault)
    assert_same_results(actual, results(model, survey, backend=backend))


@every_kind
def test_results_are_of_the_kind_that_went_in(kind):
    model, survey = small_model(MAPS, dtype=np.float32), small_survey()
    speed = convert(model.speed, kind)
    actual = results(model.replace(speed=speed), survey, kind)
    assert {type(result) for result in actual.values()} == {type(speed)}
    assert_same_results(actual, results(model, survey, backend="cpu"))


@every_backend
def test_batch_of_models_equals_single_ones(backend):
    batch, survey = small_model(MAPS, models=(2,)), small_survey()
    batch = batch.replace(q=batch.q[0])
    whole = wavesim.linearize(batch, survey, backend=backend)
    residual, change = noise(whole.traces.shape), noise(batch.shape)
    gradients, scattered = whole.adjoint(residual), whole.born(speed=change)
    illumination, shared = whole.illumination(), {"q": 0, "wavelet": 0}
    for i in range(2):
        model = batch.replace(speed=batch.speed[i], density=batch.density[i])
        single = wavesim.linearize(model, survey, backend=backend)
        expected = single.adjoint(residual[i])
        assert_same_bits(gradients["speed"][i], expected["speed"])
        assert_same_bits(gradients["density"][i], expected["density"])
        assert_same_bits(scattered[i], single.born(speed=change[i]))
        assert_same_bits(illumination[i], single.illumination())
        shared = {name: total + expected[name] for name, total in shared.items()}
    for name, total in shared.items():
        assert_close(gradients[name], total, 1e-12)


def test_gradients_have_the_shapes_of_their_arguments():
    wavelet = small_survey().wavelet[:1, :, :1]
    profile = np.linspace(1200, 1700, NY)[:, None]
    model, survey = small_model(MAPS, density=profile, q=40), small_survey(wavelet=wavelet)
    residual = noise(survey.shape)
    gradients = wavesim.linearize(model, survey).adjoint(residual)
    expected = wavesim.linearize(
        model.replace(density=profile.repeat(NX, 1), q=np.full((NY, NX), 40)),
        survey.replace(wavelet=np.tile(wavelet, (2, 1, 2))),
    ).adjoint(residual)
    assert_close(gradients["density"], expected["density"].sum(1, keepdims=True), 1e-12)
    assert_close(gradients["q"], expected["q"].sum(), 1e-12)
    assert_close(gradients["wavelet"], expected["wavelet"].sum((0, 2), keepdims=True), 1e-12)
    shared = wavesim.linearize(model, survey.replace(wavelet=wavelet.ravel())).adjoint(residual)
    assert_close(shared["wavelet"], gradients["wavelet"].reshape(SAMPLES), 1e-12)


def test_wavelets_gradient_waits_until_it_is_read():
    reports = []
    model, survey = small_model(), small_survey()
    residual = noise(survey.shape)
    expected = wavesim.linearize(model, survey).adjoint(residual)["wavelet"]
    linear = wavesim.linearize(model, survey, progress=lambda *work: reports.append(work))
    gradients = linear.adjoint(residual)
    del linear
    reports.clear()
    residual[...] = model.speed[...] = survey.wavelet[...] = 0
    assert "wavelet" in gradients and "q" not in gradients and not reports
    assert_same_bits(gradients["wavelet"], expected)
    assert reports


def test_release_changes_no_bit():
    model, survey = small_model(), small_survey()
    linear = wavesim.linearize(model, survey)
    expected = linear.adjoint(linear.traces)["speed"]
    linear.release()
    model.speed[...] *= 1.1
    wavesim.forward(model, survey[:1])
    assert_same_bits(linear.adjoint(linear.traces)["speed"], expected)


def test_without_max_speed():
    """The fastest node sets the step and the layers, and this direction leaves it alone."""
    model, survey = small_model(max_speed=None), small_survey()
    model.speed[0, 0] = model.speed[-1, -1] = 2200
    direction = unit((NY, NX), (10, 10))
    linear = wavesim.linearize(model, survey)
    expected = np.vdot(difference(model, survey, "speed", direction), linear.traces)
    actual = linear.adjoint(linear.traces)["speed"][10, 10]
    assert actual == pytest.approx(expected, rel=1e-5, abs=0)


@every_backend
def test_illumination(backend):
    """At a receiver on a node, it follows from the traces once they have died away."""
    survey = small_survey(wavelet=wavesim.ricker(12.0, 600, 1e-3), dt=1e-3)
    linear = wavesim.linearize(small_model(), survey, backend=backend)
    expected = np.sum(np.diff(linear.traces[..., 0]) ** 2) / 1e-3
    assert linear.illumination()[2, 3] == pytest.approx(expected, rel=0.02)
