"""Arrays of elements, particle velocity and final fields, against configs and closed forms."""

import pickle

import h5py
import numpy as np
import pytest
from problems import (
    DT,
    SAMPLES,
    assert_close,
    assert_same_bits,
    convert,
    every_backend,
    every_kind,
    small_model,
    small_survey,
)

import wavesim

ELEMENTS = np.array([[60.0 + 12.5 * e, 41.0 + 1.5 * e] for e in range(8)])
RECEIVERS = [[30.0, 20.0], [124.5, 113.2], [247.0, 101.0]]
SIGNALS = np.stack([wavesim.ricker(12.0 + e / 4, SAMPLES, DT) for e in range(8)], axis=-1)
KEYWORDS = [
    {"kind": "pressure", "element_width": 12.0, "focus": [110.0, 150.0], "apodization": "hann"},
    {"kind": "force", "direction": [1.0, -2.0], "steer": 20.0, "speed": 1900.0},
    {"virtual_source": [100.0, 10.0], "element_width": 9.0, "facing": 80.0},
    {"delays": [0.01 * e for e in range(8)], "weights": [1.0, -0.5] * 4},
    {"kind": "pressure", "reverse": True},
    {"weights": [1.0] * 8, "receiver_width": 25.0},
]


def run_as_config(folder, model, keywords):
    for name, array in ("speed", model.speed), ("density", model.density), ("signals", SIGNALS):
        np.save(folder / f"{name}.npy", array)
    keywords = dict(keywords)
    face = f"element_width = {width};" if (width := keywords.pop("receiver_width", 0)) else ""
    settings = " ".join(f"{name} = {value!r};" for name, value in keywords.items())
    (folder / "a.cfg").write_text(f"""
        grid = {{ dx = 10.0; }};
        time = {{ duration = {(SAMPLES - 1) * DT!r}; }};
        scheme = {{ precision = "float64"; }};
        medium = {{ speed = {{ file = "speed.npy"; }}; density = {{ file = "density.npy"; }};
                    max_speed = 2600.0; }};
        boundary = {{ top = "free"; width = 8; }};
        sources = ( {{ points = ({str(ELEMENTS.tolist())[1:-1]});
                       wavelet = "file"; file = "signals.npy"; rate = {1 / DT!r};
                       {settings.replace("'", '"')} }} );
        receivers = ( {{ points = ({str(RECEIVERS)[1:-1]}); {face} }} );
        output = {{ trace_interval = {DT!r}; record = ["pressure", "velocity"]; }};
    """)
    wavesim.run(folder / "a.cfg", output=folder / "a.h5")
    with h5py.File(folder / "a.h5") as result:
        return [result[name][...] for name in ("traces", "traces_vx", "traces_vy", "final")]


@every_backend
@pytest.mark.parametrize("keywords", KEYWORDS, ids="-".join)
def test_the_bits_are_the_commands(tmp_path, backend, keywords):
    model = small_model(("speed", "density"))
    survey = wavesim.Survey([ELEMENTS], RECEIVERS, SIGNALS[None], DT, record="velocity", **keywords)
    results = (
        *wavesim.forward(model, survey, backend=backend),
        wavesim.final_field(model, survey, backend=backend),
    )
    for result, expected in zip(results, run_as_config(tmp_path, model, keywords), strict=True):
        assert_same_bits(result[0], expected)


@every_backend
def test_a_plane_wave_has_the_given_pressure_and_its_velocity(backend):
    dt, pulse = 2e-8, 60e3 * wavesim.ricker(1e6, 400, 2e-8)
    boundary = {"left": "periodic", "right": "periodic"}
    model = wavesim.Acoustic(np.full((90, 16), 1500.0), 1e-4, density=1000.0, boundary=boundary)
    face = [[x * 1e-4, 1e-3] for x in range(16)]
    survey = wavesim.Survey([face], [[3.3e-4, 7e-3]], pulse, dt, kind="pressure", record="velocity")
    pressure, vx, vy = (part.ravel() for part in wavesim.forward(model, survey, backend=backend))
    expected = np.roll(pulse, 200)
    assert_close(pressure, expected, 0.01)
    assert_close(vy, expected / (1000 * 1500), 0.01)
    assert np.abs(vx).max() < 1e-6 * np.abs(vy).max()


def test_time_reversal_gives_an_earlier_field():
    """At 0.13 s the wavelet has ended. A travelling wave returns to within about 1 / (2 k R)."""
    ring, dt = wavesim.arc((0, 0), 590.0, 400), 5e-4
    model = wavesim.Acoustic(np.full((201, 201), 1800.0), 6.0, origin=(-600, -600))
    shot = wavesim.Survey([[[20.0, -15.0]]], ring, wavesim.ricker(25.0, 1300, dt), dt)
    expected = wavesim.final_field(model, shot.replace(wavelet=shot.wavelet[:261]))
    traces = wavesim.forward(model, shot)[:, 260:]
    back = wavesim.Survey([ring], ring, traces, dt, kind="pressure", reverse=True)
    inside = np.s_[0, 70:131, 70:131]
    assert_close(wavesim.final_field(model, back)[inside], expected[inside], 0.02)


def test_a_coarse_final_field_is_warned_of():
    survey = small_survey(wavelet=wavesim.ricker(60.0, SAMPLES, DT / 3), dt=DT / 3)
    with pytest.warns(wavesim.AccuracyWarning, match="make the final field wrong"):
        wavesim.final_field(small_model(), survey)


@every_backend
def test_shots_and_media_keep_their_bits_in_a_batch(backend):
    model = small_model(("speed", "density"), models=(2,), dtype=np.float32)
    survey = wavesim.Survey(
        [ELEMENTS] * 3, RECEIVERS, SIGNALS[:, 0], DT, steer=[-20, 0, 30], record="velocity"
    )
    traces = wavesim.forward(model, survey, backend=backend, batch=6)
    fields = wavesim.final_field(model, survey, backend=backend, batch=6)
    one = model.replace(speed=model.speed[1], density=model.density[1])
    last = pickle.loads(pickle.dumps(survey[2]))
    for part, alone in zip(traces, wavesim.forward(one, last, backend="reference"), strict=True):
        assert_same_bits(part[1, 2:], alone)
    assert_same_bits(fields[1, 2:], wavesim.final_field(one, last, backend="reference"))
    assert not np.array_equal(fields[1, 2], fields[1, 0])


@every_kind
def test_results_are_of_the_models_kind(kind):
    model = small_model(("speed", "density"), dtype=np.float32)
    survey, other = small_survey(record="velocity"), model.replace(speed=convert(model.speed, kind))
    results = wavesim.forward(other, survey).vy, wavesim.final_field(other, survey)
    assert all(type(result) is type(other.speed) for result in results)
    assert_same_bits(results[0], wavesim.forward(model, survey).vy)
    assert_same_bits(results[1], wavesim.final_field(model, survey))


@every_backend
@pytest.mark.parametrize("fault", ["flip@60", "derived@0"])
def test_velocity_survives_a_fault(backend, fault):
    model, survey = small_model(("speed", "density")), small_survey(record="velocity")
    with pytest.warns(wavesim.SentinelWarning):
        traces = wavesim.forward(model, survey, backend=backend, inject=fault)
    assert_same_bits(np.stack(traces), np.stack(wavesim.forward(model, survey)))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"kind": "dipole"}, "kind: must be 'monopole', 'pressure' or 'force'"),
        ({"kind": "force"}, "direction: a force needs one"),
        ({"kind": "force", "direction": (0, 0)}, "direction: must not be zero"),
        ({"steer": 10, "focus": (1, 2)}, "steer: give only one of"),
        ({"steer": [0, 100]}, "steer: must be from -90 to 90"),
        ({"delays": [1, 2, 3]}, r"delays: must be \[2\] for all shots, or \[2, 2\], not \[3\]"),
        ({"delays": [0, -1]}, "delays: that of point 1 is -1 s"),
        ({"weights": [1, np.nan]}, "weights: element .* is nan"),
        ({"record": "speed"}, "record: must be 'pressure' or 'velocity'"),
        ({"record": "velocity"}, "record: needs the medium's density"),
    ],
)
def test_bad_keywords_are_named(keywords, message):
    with pytest.raises(wavesim.InputError, match=f"^(shot \\d: )?{message}"):
        wavesim.forward(small_model(), small_survey(**keywords))


@pytest.mark.parametrize(
    "keywords", [{"record": "velocity"}, {"weights": [1, 2]}, {"receiver_width": 5}]
)
def test_derivatives_say_what_they_lack(keywords):
    with pytest.raises(wavesim.InputError, match="derivatives"):
        wavesim.linearize(small_model(("speed", "density")), small_survey(**keywords))


@pytest.mark.parametrize(
    "keywords", [{}, {"angles": [200.0, 340.0]}, {"aperture": 90.0, "facing": 75.0}]
)
def test_arcs_are_those_of_a_config(tmp_path, keywords):
    settings = " ".join(f"{name} = {value};" for name, value in keywords.items())
    (tmp_path / "a.cfg").write_text(f"""
        grid = {{ nx = 30; ny = 30; dx = 10.0; }}; time = {{ steps = 1; }};
        medium = {{ speed = 1500.0; }}; initial = {{ pressure = 1.0; }};
        receivers = ( {{ center = [140.0, 150.0]; radius = 80.0; count = 7; {settings} }} );
    """)
    wavesim.run(tmp_path / "a.cfg", output=tmp_path / "a.h5")
    with h5py.File(tmp_path / "a.h5") as result:
        expected = np.stack([result["receiver_x"], result["receiver_y"]], axis=-1)
    assert_close(wavesim.arc((140, 150), 80, 7, **keywords), expected, 1e-14)
