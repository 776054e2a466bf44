"""Surveys that start from a pressure, against configs and closed forms."""

import pickle

import h5py
import numpy as np
import pytest
from problems import (
    DT,
    MAPS,
    NX,
    NY,
    SAMPLES,
    assert_close,
    assert_same_bits,
    convert,
    every_backend,
    every_kind,
    small_model,
    small_survey,
)
from scipy.special import j0, j1

import wavesim

RECEIVERS = [[30.0, 20.0], [124.5, 113.2], [247.0, 101.0]]
SOURCE = [63.0, 50.0]
EARLY_WAVELET = wavesim.ricker(12.0, SAMPLES, DT, delay=0.07)  # its correction begins before 0


def bell(x=120.0, y=110.0):
    rows, columns = 10.0 * np.mgrid[:NY, :NX]
    return np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * 25.0**2))


def recording(**changes):
    given = {"receivers": RECEIVERS, "dt": DT, "samples": SAMPLES, "initial_pressure": bell()}
    return wavesim.Survey(**given | changes)


def run_as_config(folder, model, survey, sides, smoothing):
    arrays = {name: getattr(model, name) for name in MAPS}
    for name, array in (arrays | {"start": survey.initial_pressure, "w": EARLY_WAVELET}).items():
        np.save(folder / f"{name}.npy", array)
    source = f"""x = {SOURCE[0]}; y = {SOURCE[1]}; wavelet = "file"; file = "w.npy";
                 rate = {1 / DT!r};"""
    (folder / "a.cfg").write_text(f"""
        grid = {{ dx = 10.0; }};
        time = {{ duration = {(survey.shape[1] - 1) * DT!r}; }};
        scheme = {{ precision = "{model.speed.dtype}"; }};
        medium = {{ {" ".join(f'{name} = {{ file = "{name}.npy"; }};' for name in MAPS)}
                    max_speed = 2600.0; }};
        boundary = {{ all = "{sides}"; width = 8; }};
        initial = {{ pressure = {{ file = "start.npy"; }};
                     smoothing = {repr(smoothing).replace("'", '"')}; }};
        {"" if survey.sources is None else f"sources = ( {{ {source} }} );"}
        receivers = ( {{ points = ({str(RECEIVERS)[1:-1]}); }} );
        output = {{ trace_interval = {DT!r}; record = ["pressure", "velocity"]; }};
    """)
    wavesim.run(folder / "a.cfg", output=folder / "a.h5")
    with h5py.File(folder / "a.h5") as result:
        return [result[name][...] for name in ("traces", "traces_vx", "traces_vy", "final")]


@every_backend
@pytest.mark.filterwarnings("ignore::wavesim.AccuracyWarning")
@pytest.mark.parametrize(
    ("dtype", "sides", "smoothing", "keywords"),
    [
        (np.float64, "absorbing", "auto", {}),
        (np.float32, "absorbing", "on", {}),
        (np.float32, "rigid", [15.0, 0.0], {"samples": 3000}),
        (np.float64, "free", 12.0, {"sources": [[SOURCE]]}),
        (np.float32, "rigid", "off", {"sources": [[SOURCE]]}),
    ],
)
def test_the_bits_are_the_commands(tmp_path, backend, dtype, sides, smoothing, keywords):
    boundary = {"all": sides, "width": 8}
    model = small_model(MAPS, dtype=dtype, boundary=boundary, q_frequency=None, q_band=None)
    if "sources" in keywords:
        keywords = keywords | {"wavelet": EARLY_WAVELET, "samples": None}
    survey = recording(smoothing=smoothing, **keywords)
    expected = run_as_config(tmp_path, model, survey, sides, smoothing)
    results = (
        *wavesim.forward(model, survey.replace(record="velocity"), backend=backend),
        wavesim.final_field(model, survey.replace(receivers=None), backend=backend),
    )
    for result, wanted in zip(results, expected, strict=True):
        assert_same_bits(result[0], wanted)
    assert_same_bits(wavesim.forward(model, survey, backend=backend)[0], expected[0])


def test_a_gaussian_radiates_as_the_closed_form_says():
    speed, density, width, radius, dt = 1500.0, 1000.0, 3e-4, 2.8e-3, 2e-8
    y, x = 1e-4 * np.mgrid[-30:31, -30:31]
    water = wavesim.Acoustic(np.full(x.shape, speed), 1e-4, density=density, origin=(-3e-3, -3e-3))
    start = np.exp(-(x**2 + y**2) / (2 * width**2))
    survey = recording(receivers=[[radius, 0]], dt=dt, initial_pressure=start, record="velocity")
    pressure, vx, _ = wavesim.forward(water, survey)
    k, dk = np.linspace(0, 10 / width, 6000, retstep=True)
    spectrum = width**2 * np.exp(-((k * width) ** 2) / 2) * k * dk
    angles = speed * dt * np.outer(np.arange(SAMPLES), k)
    assert_close(pressure[0, :, 0], np.cos(angles) @ (spectrum * j0(k * radius)), 1e-3)
    velocity = np.sin(angles) @ (spectrum * j1(k * radius)) / (density * speed)
    assert_close(vx[0, :, 0], velocity, 1e-3)


def test_time_reversal_reconstructs_two_discs():
    y, x = 1e-4 * np.mgrid[-70:71, -70:71]
    discs = 5e3 * (np.hypot(x + 1e-3, y) < 1.2e-3) + 3e3 * (np.hypot(x - 2e-3, y - 1e-3) < 8e-4)
    water = wavesim.Acoustic(np.full(x.shape, 1500, np.float32), 1e-4, origin=(-7e-3, -7e-3))
    ring = wavesim.arc((0, 0), 6.5e-3, 200)
    scan = wavesim.Survey(
        receivers=ring, dt=2e-8, samples=700, initial_pressure=discs, smoothing="on"
    )
    traces = wavesim.forward(water, scan)
    back = wavesim.Survey([ring], wavelet=traces, dt=2e-8, kind="pressure", reverse=True)
    smoothed = wavesim.final_field(water, scan.replace(samples=2, dt=1e-10))
    inside = np.s_[0, 30:111, 30:111]
    assert_close(wavesim.final_field(water, back)[inside], smoothed[inside], 0.1)


@every_backend
@pytest.mark.parametrize("has_sources", [False, True])
@pytest.mark.parametrize("is_shared", [False, True])
def test_shots_and_media_keep_their_bits_in_a_batch(backend, has_sources, is_shared):
    model = small_model(models=(2,), dtype=np.float32)
    survey = small_survey(3, weights=[[1, 2], [3, 4], [5, 6]]) if has_sources else recording()
    survey = survey.replace(
        initial_pressure=bell() if is_shared else [bell(x) for x in (100, 120, 140)],
        receivers=RECEIVERS + np.arange(3.0)[:, None, None],
    )
    traces = wavesim.forward(model, survey, backend=backend, batch=6)
    assert traces.shape == (2, *survey.shape) == (2, 3, SAMPLES, 3)
    for medium, shot in (0, 1), (1, 2):
        alone = model.replace(speed=model.speed[medium]), pickle.loads(pickle.dumps(survey[shot]))
        assert_same_bits(traces[medium, shot], wavesim.forward(*alone, backend="reference")[0])


def test_a_single_recording_is_indexed_as_any_survey():
    model, survey = small_model(), recording()
    traces = wavesim.forward(model, survey)
    assert_same_bits(wavesim.forward(model, survey[[0, 0]]), traces[[0, 0]])
    with pytest.raises(wavesim.InputError, match=r"not \[0, 22, 26\]"):
        survey[1:]


def test_what_to_record_does_not_matter_without_receivers():
    model, survey = small_model(), recording(receivers=None, samples=10)
    field = wavesim.final_field(model, survey.replace(record="velocity"))
    assert_same_bits(field, wavesim.final_field(model, survey))


def test_a_pressure_that_is_cut_off_is_named():
    survey = recording(initial_pressure=[bell(), bell(x=245.0)])
    with pytest.warns(wavesim.AccuracyWarning, match="^shot 1: initial_pressure: .* abruptly"):
        wavesim.forward(small_model(), survey)


def test_each_call_sees_the_pressure_as_it_is():
    model, pressure = small_model(), bell()
    silent = small_survey()
    survey, plain = silent.replace(initial_pressure=pressure), wavesim.forward(model, silent)
    first = wavesim.forward(model, survey)
    pressure *= 2
    assert_close(wavesim.forward(model, survey) - plain, 2 * (first - plain), 1e-9)
    assert_same_bits(wavesim.forward(model, silent), plain)


@every_kind
def test_traces_are_of_the_pressures_kind(kind):
    model, pressure = small_model(dtype=np.float32), bell().astype(np.float32)
    other = convert(pressure, kind)
    traces = wavesim.forward(model, recording(initial_pressure=other))
    assert type(traces) is type(other)
    assert_same_bits(traces, wavesim.forward(model, recording(initial_pressure=pressure)))


@every_backend
@pytest.mark.parametrize("record", ["pressure", "velocity"])
@pytest.mark.parametrize("fault", ["flip@60", "coefficient@0"])
def test_a_fault_is_repaired(backend, record, fault):
    model = small_model(("speed", "density"))
    survey = small_survey(initial_pressure=bell(), record=record)
    with pytest.warns(wavesim.SentinelWarning):
        traces = wavesim.forward(model, survey, backend=backend, inject=fault)
    assert_same_bits(np.stack(traces), np.stack(wavesim.forward(model, survey)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"initial_pressure": None}, "sources: are needed, unless"),
        ({"initial_pressure": bell().T}, r"initial_pressure: must have the model's grid \[22, 26"),
        ({"initial_pressure": 1.0}, r"initial_pressure: must be \[ny, nx\] or"),
        ({"initial_pressure": [bell(), np.nan * bell()]}, r"initial_pressure: element \[1, 0, 0\]"),
        ({"initial_pressure": 1e200 * bell()}, "initial_pressure: a peak of 1e.200"),
        ({"initial_pressure": [bell(), 1e200 * bell()]}, "shot 1: initial_pressure: a peak"),
        (
            {"initial_pressure": [bell()] * 2, "receivers": [RECEIVERS] * 3},
            "initial_pressure: has 2 shots, but receivers has 3",
        ),
        (
            {"initial_pressure": [bell()] * 2, "sources": [[SOURCE], [[-5, 0]]]}
            | {"wavelet": EARLY_WAVELET, "samples": None},
            "shot 1: sources: the point",
        ),
        ({"samples": None}, "samples: is needed"),
        ({"samples": 1}, "samples: must be at least 2"),
        ({"dt": None}, "dt: must be a number"),
        ({"wavelet": EARLY_WAVELET}, "wavelet: goes only with sources"),
        ({"kind": "pressure"}, "kind: goes only with sources"),
        ({"sources": [[SOURCE]]}, "wavelet: is needed"),
        ({"sources": [[SOURCE]], "wavelet": EARLY_WAVELET}, "samples: goes only without sources"),
        ({"receivers": None}, "receivers: are needed for traces"),
        ({"smoothing": "yes"}, "smoothing: must be 'auto', 'on' or 'off'"),
        ({"smoothing": True}, "smoothing: must be 'auto', 'on' or 'off'"),
        ({"smoothing": -1}, "smoothing: must not be negative"),
        ({"smoothing": 1e3}, "smoothing: is a width in metres, and spans 100 cells"),
    ],
)
def test_bad_arguments_are_named(changes, message):
    with pytest.raises(wavesim.InputError, match=f"^{message}"):
        wavesim.forward(small_model(), recording(**changes))


def test_derivatives_are_refused():
    with pytest.raises(wavesim.InputError, match=r"^initial_pressure: derivatives"):
        wavesim.linearize(small_model(), small_survey(initial_pressure=bell()))
    pressure = convert(bell(), "torch-cpu").requires_grad_()
    with pytest.raises(wavesim.InputError, match=r"^initial_pressure: derivatives"):
        wavesim.forward(small_model(), recording(initial_pressure=pressure))
