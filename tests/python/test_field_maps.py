"""The accumulated maps of a call on arrays, against configs and closed forms."""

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
    to_numpy,
)

import wavesim

ALL = dict.fromkeys(wavesim.Maps._fields[:-2], True) | {"frequencies": [12.0, 17.0]}
PULSE = wavesim.ricker(12.0, SAMPLES, DT)
BELL = np.outer(np.hanning(NY), np.hanning(NX)) ** 4


def tone(frequency, samples, dt):
    cycles = frequency * dt * np.arange(samples)
    return np.sin(2 * np.pi * cycles) * np.sin(np.pi / 2 * np.minimum(cycles / 3, 1)) ** 2


def run_as_config(folder, model, survey, keywords):
    arrays = {name: getattr(model, name) for name in MAPS}
    for name, array in (arrays | {"wavelet": survey.wavelet, "bell": BELL}).items():
        np.save(folder / f"{name}.npy", array)
    initial = 'initial = { pressure = { file = "bell.npy"; }; };'
    settings = " ".join(f"{name} = {value};".lower() for name, value in keywords.items())
    (folder / "a.cfg").write_text(f"""
        grid = {{ dx = 10.0; }};
        time = {{ duration = {(survey.shape[1] - 1) * DT!r}; }};
        scheme = {{ precision = "{model.speed.dtype}"; }};
        medium = {{ {" ".join(f'{name} = {{ file = "{name}.npy"; }};' for name in MAPS)}
                    max_speed = 2600.0; }};
        boundary = {{ top = "free"; width = 8; }};
        {"" if survey.initial_pressure is None else initial}
        sources = ( {{ x = 63.0; y = 50.0; wavelet = "file"; file = "wavelet.npy";
                       rate = {1 / DT!r}; }} );
        output = {{ trace_interval = {DT!r}; maps = {{ {settings} }}; }};
    """)
    wavesim.run(folder / "a.cfg", output=folder / "a.h5")
    with h5py.File(folder / "a.h5") as result:
        return {name: result[name][...] for name in wavesim.Maps._fields if name in result}


@every_backend
@pytest.mark.parametrize(
    ("dtype", "changes", "keywords"),
    [
        (np.float32, {}, ALL),
        (np.float64, {"wavelet": tone(12.0, 600, DT)}, ALL),
        (np.float32, {"initial_pressure": BELL}, ALL | {"start": 0.05}),
        (np.float64, {}, {"peak": True, "peak_start": 0.2}),
    ],
)
def test_the_bits_are_the_commands(tmp_path, backend, dtype, changes, keywords):
    model = small_model(MAPS, dtype=dtype, q_frequency=None, q_band=None)
    survey = wavesim.Survey([[[63.0, 50.0]]], wavelet=PULSE, dt=DT).replace(**changes)
    maps = wavesim.field_maps(model, survey, backend=backend, **keywords)._asdict()
    expected = run_as_config(tmp_path, model, survey, keywords)
    assert {name for name, map in maps.items() if map is not None} == expected.keys()
    for name, map in expected.items():
        assert_same_bits(maps[name][0], map)


@every_backend
def test_a_plane_wave_heats_as_it_fades(backend):
    speed, density, q, frequency, dt = 1500.0, 1000.0, 80.0, 1e6, 4e-8
    sides = {"left": "periodic", "right": "periodic"}
    model = wavesim.Acoustic(
        np.full((120, 8), speed), 1e-4, density=density, q=q, q_frequency=frequency, boundary=sides
    )
    face = [[x * 1e-4, 1e-3] for x in range(8)]
    survey = wavesim.Survey([face], wavelet=60e3 * tone(frequency, 800, dt), dt=dt, kind="pressure")
    maps = wavesim.field_maps(
        model, survey, intensity=True, heating=True, frequencies=frequency, backend=backend
    )
    loss = np.pi * frequency / (q * speed)
    amplitude = 60e3 * np.exp(-loss * 1e-4 * np.arange(10, 100))
    intensity = amplitude**2 / (2 * density * speed)
    assert_close(maps.amplitude[0, 0, 20:110, 3], amplitude, 0.01)
    assert_close(maps.intensity[0, 20:110, 3], intensity, 0.01)
    assert_close(maps.heating[0, 20:110, 3], 2 * loss * intensity, 0.02)


@every_backend
def test_shots_and_media_keep_their_bits_in_a_batch(backend):
    model, survey = small_model(MAPS, models=(2,), dtype=np.float32), small_survey(3)
    maps = wavesim.field_maps(model, survey, backend=backend, batch=2, **ALL)
    assert maps.phase.shape == (2, 3, 2, NY, NX)
    one = model.replace(**{name: getattr(model, name)[1] for name in MAPS})
    alone = wavesim.field_maps(one, survey[1:], backend="reference", **ALL)
    for map, expected in zip(maps, alone, strict=True):
        assert_same_bits(map[1, 1:], expected)


@every_backend
def test_maps_are_zero_outside_an_aperture(backend):
    speed = np.full((NY, 120), 2000.0)
    model = wavesim.Acoustic(speed, 10.0, density=1000.0, q=50.0, aperture=200.0)
    survey = wavesim.Survey([[[300.0, 100.0]], [[800.0, 100.0]]], wavelet=PULSE, dt=DT)
    maps = wavesim.field_maps(model, survey, backend=backend, batch=2, **ALL)
    whole = wavesim.field_maps(model.replace(aperture=None), survey, **ALL)
    for name in "peak", "heating", "amplitude":
        map, expected = getattr(maps, name)[1], getattr(whole, name)[1]
        assert_close(map[..., 60:101], expected[..., 60:101], 1e-3)
        assert not map[..., :60].any() and not map[..., 101:].any()


@every_backend
def test_a_solver_forgets_the_settings_of_its_last_call(backend):
    model, survey = small_model(MAPS), small_survey()
    requests = [ALL, ALL | {"frequencies": [9.0, 20.0]}, ALL | {"start": 0.2}]
    requests.append(ALL | {"start": 0.2, "peak_start": 0.1})
    in_turn = [wavesim.field_maps(model, survey, backend=backend, **each) for each in requests]
    for request, maps in zip(requests, in_turn, strict=True):
        wavesim.release_memory()
        fresh = wavesim.field_maps(model, survey, backend="cpu", **request)
        for map, expected in zip(maps, fresh, strict=True):
            assert_same_bits(map, expected)


@every_kind
def test_maps_are_of_the_models_kind(kind):
    model = small_model(MAPS, dtype=np.float32)
    other = model.replace(speed=convert(model.speed, kind))
    maps = wavesim.field_maps(other, small_survey(), **ALL)
    for map, expected in zip(maps, wavesim.field_maps(model, small_survey(), **ALL), strict=True):
        assert type(map) is type(other.speed)
        assert_same_bits(map, expected.astype(to_numpy(map).dtype))


@every_backend
@pytest.mark.parametrize("fault", ["flip@60", "map@60", "derived@0"])
def test_a_fault_is_repaired(backend, fault):
    model, survey = small_model(MAPS), small_survey()
    with pytest.warns(wavesim.SentinelWarning):
        maps = wavesim.field_maps(model, survey, backend=backend, inject=fault, **ALL)
    for map, expected in zip(maps, wavesim.field_maps(model, survey, **ALL), strict=True):
        assert_same_bits(map, expected)


def test_doubtful_maps_are_warned_of():
    coarse = small_survey(wavelet=wavesim.ricker(60.0, SAMPLES, DT / 3), dt=DT / 3)
    with pytest.warns(wavesim.AccuracyWarning, match="^spacing: the grid will make the peak map"):
        wavesim.field_maps(small_model(), coarse, peak=True)
    with pytest.warns(wavesim.AccuracyWarning, match="^start: is after the run's end"):
        wavesim.field_maps(small_model(), small_survey(), rms=True, start=5.0)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({}, "field_maps: give frequencies, or set one of peak"),
        ({"peak": "yes"}, "peak: must be False or True"),
        ({"heating": True}, "heating: needs the medium's density"),
        ({"rms": True, "start": -1}, "start: must not be negative"),
        ({"frequencies": [[5]]}, "frequencies: must be a number or a list"),
        ({"frequencies": [5, 0]}, "frequencies: must be finite and positive"),
        ({"frequencies": 1e4}, "frequencies: 10000 Hz is not below"),
        ({"frequencies": range(1, 18)}, r"len\(frequencies\): must be from 0 to 16"),
    ],
)
def test_bad_keywords_are_named(keywords, message):
    with pytest.raises(wavesim.InputError, match=f"^{message}"):
        wavesim.field_maps(small_model(), small_survey(), **keywords)
