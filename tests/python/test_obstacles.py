"""A mask of obstacles, against configs and against a room made of sides."""

import pickle

import h5py
import numpy as np
import pytest
from problems import (
    DT,
    NX,
    NY,
    assert_same_bits,
    convert,
    every_backend,
    every_kind,
    small_model,
    small_survey,
)

import wavesim

pytestmark = pytest.mark.filterwarnings("ignore:.*the grid will make:wavesim.AccuracyWarning")

ROOM = np.ones((NY, NX), bool)
ROOM[2:-2, 2:-2] = False
ROOM[8:13, 11:14] = True
RECEIVERS = [[33.0, 120.0], [184.5, 113.2]]
WAVELET = wavesim.ricker(12.0, 1500, DT)
SURVEY = wavesim.Survey([[[63.0, 50.0]]], RECEIVERS, WAVELET, DT)


@every_backend
@pytest.mark.parametrize(
    ("kind", "setting"),
    [
        ("rigid", '"rigid"'),
        ("free", '"free"'),
        ({"absorption": 0.2}, "{ absorption = 0.2; }"),
        ({"diffuse_absorption": 0.2}, "{ diffuse_absorption = 0.2; }"),
    ],
)
def test_the_bits_are_the_commands(tmp_path, backend, kind, setting):
    model = small_model(dtype=np.float32, obstacles=ROOM, obstacle_boundary=kind)
    for name, array in ("speed", model.speed), ("room", 1.0 * ROOM), ("wavelet", WAVELET):
        np.save(tmp_path / f"{name}.npy", array)
    (tmp_path / "a.cfg").write_text(f"""
        grid = {{ dx = 10.0; }};
        time = {{ duration = {(len(WAVELET) - 1) * DT!r}; }};
        medium = {{ speed = {{ file = "speed.npy"; }}; max_speed = 2600.0;
                    shapes = ( {{ type = "mask"; file = "room.npy"; obstacle = {setting}; }} ); }};
        boundary = {{ top = "free"; width = 8; }};
        sources = ( {{ x = 63.0; y = 50.0; wavelet = "file"; file = "wavelet.npy";
                       rate = {1 / DT!r}; }} );
        receivers = ( {{ points = ({str(RECEIVERS)[1:-1]}); }} );
        output = {{ trace_interval = {DT!r}; }};
    """)
    wavesim.run(tmp_path / "a.cfg", output=tmp_path / "a.h5")
    with h5py.File(tmp_path / "a.h5") as result:
        assert_same_bits(wavesim.forward(model, SURVEY, backend=backend)[0], result["traces"][...])


def test_a_drawn_room_decays_as_one_of_sides():
    wall, dt = {"diffuse_absorption": 0.2}, 2e-4
    survey = wavesim.Survey(
        [[[0.83, 0.71]]], [[2.9, 1.7], [1.6, 2.2]], wavesim.ricker(300.0, 2500, dt), dt
    )
    plain = wavesim.Acoustic(np.full((55, 75), 343.0), 0.05, boundary=wall)
    plan = np.pad(np.zeros((54, 74), bool), 3, constant_values=True)
    drawn = wavesim.Acoustic(
        np.full(plan.shape, 343.0),
        0.05,
        boundary="rigid",
        origin=(-0.125, -0.125),
        obstacles=plan,
        obstacle_boundary=wall,
    )
    times = [wavesim.reverberation(wavesim.forward(m, survey)[0], dt).t20 for m in (drawn, plain)]
    np.testing.assert_allclose(*times, rtol=0.1, equal_nan=False)


@every_kind
def test_a_mask_of_any_kind_is_copied_and_serves_a_batch(kind):
    survey, mask = small_survey(receivers=RECEIVERS), ROOM.copy()
    batch = small_model(models=(2,), obstacles=convert(mask, kind))
    one = small_model(obstacles=mask).replace(speed=batch.speed[1])
    mask[:] = False
    traces = wavesim.forward(pickle.loads(pickle.dumps(batch)), survey, batch=4)
    assert_same_bits(traces[1], wavesim.forward(one, survey))
    assert not np.array_equal(traces[1], wavesim.forward(one.replace(obstacles=None), survey))


@every_backend
def test_a_solver_forgets_the_obstacles_of_its_last_call(backend):
    survey, wall = small_survey(receivers=RECEIVERS), {"absorption": 0.3}
    pillar = np.zeros_like(ROOM)
    pillar[8:13, 11:14] = True
    plans = (pillar, "rigid"), (ROOM, wall), (pillar, wall), (ROOM, "free"), (None, "rigid")
    models = [small_model(obstacles=mask, obstacle_boundary=kind) for mask, kind in plans]
    in_turn = [wavesim.forward(model, survey, backend=backend) for model in models]
    for model, traces in zip(models, in_turn, strict=True):
        wavesim.release_memory()
        assert_same_bits(traces, wavesim.forward(model, survey, backend="cpu"))


def test_a_mask_without_room_is_named():
    with pytest.raises(wavesim.InputError, match=r"^obstacles: .*cover the whole grid"):
        wavesim.forward(small_model(obstacles=np.ones_like(ROOM)), SURVEY)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"obstacles": ROOM.T.tolist()}, r"obstacles: must be \[22, 26\]"),
        ({"obstacles": np.where(ROOM, 1, np.nan)}, r"obstacles: element \[2, 2\] is nan"),
        ({"obstacles": [[1], [1, 0]]}, "obstacles: is not an array"),
        ({"obstacle_boundary": "free"}, "obstacle_boundary: goes only with obstacles"),
        ({"obstacle_boundary": "absorbing"}, "obstacle_boundary: must be 'rigid' or 'free'"),
        ({"obstacles": ROOM}, "obstacles: derivatives need"),
    ],
)
def test_bad_arguments_are_named(changes, message):
    with pytest.raises(wavesim.InputError, match=f"^{message}"):
        wavesim.linearize(small_model(**changes), SURVEY)
