"""Restoring the sums of closed rooms gives the same bits however a run is divided or disturbed."""

import h5py
import numpy as np
import pytest
from runs import answer, checkpoints, event_summaries, outputs
from scipy import ndimage

PERIOD = 8192
STEPS = 2 * PERIOD + 50


def rectangle(start, end, filling='obstacle = "rigid";'):
    return f'{{ type = "rectangle"; from = {start}; to = {end}; {filling} }}'


def medium(*shapes, loss=""):
    return f"{{ speed = 1500; subcell = false; {loss} shapes = ( {', '.join(shapes)} ); }}"


# A room shaped like a U, whose arms meet only in the last rows; and two between its arms, of
# which a free obstacle holds one.
MAZE = [
    rectangle([35, -5], [45, 505]),
    rectangle([95, -5], [105, 505]),
    rectangle([35, -5], [105, 5]),
    rectangle([35, 485], [105, 505]),
    rectangle([35, 235], [105, 255]),
    rectangle([65, 95], [75, 105], 'obstacle = "free";'),
]
ROOMS = {
    "grid": "{ nx = 16; ny = 60; dx = 10; }",
    "time": f"{{ dt = 3e-3; steps = {STEPS}; }}",
    "scheme": "{ order = 4; }",
    "medium": medium(*MAZE, loss="q = 3000;"),
    "boundary": '{ all = "rigid"; }',
    "initial": '{ pressure = { type = "random"; mean = 0; deviation = 1; }; }',
    "sources": '( { x = 13; y = 296; wavelet = "sine"; frequency = 10; phase = 90; } )',
    "receivers": "( { x = 10; y = 100; }, { x = 70; y = 400; } )",
    "output": "{ trace_every = 8; }",
}
QUIET = {"initial": None, "medium": medium(*MAZE)}


def stored_sums(wavesim):
    with h5py.File(checkpoints(wavesim)[-1]) as file:
        return file["state/room_sums"][...] if "room_sums" in file["state"] else np.zeros((0, 2))


@pytest.mark.parametrize(
    ("groups", "count"),
    [
        ({}, 2),
        (QUIET, 1),
        ({"boundary": '{ all = "periodic"; }'}, 2),
        ({"boundary": '{ all = "rigid"; bottom = "absorbing"; width = 4; }'}, 1),
        ({"boundary": '{ all = "rigid"; bottom = "free"; }'}, 1),
        ({"boundary": '{ all = "rigid"; left = { absorption = 0.01; }; }'}, 2),
        ({"medium": medium(*MAZE).replace('"rigid"', "{ absorption = 0.01; }")}, 2),
        ({"scheme": '{ order = 4; precision = "float64"; }'}, 0),
    ],
    ids=["box", "one is silent", "periodic", "absorbing", "free", "wall", "drawn wall", "float64"],
)
def test_which_rooms_are_closed(wavesim, config, groups, count):
    wavesim("run", config(**ROOMS | groups), "--backend=cpu", f"--set=time.steps={PERIOD + 1}")
    assert len(stored_sums(wavesim)) == count


def test_each_of_the_rooms_of_a_mask_gets_its_mean_back(wavesim, ranks, config):
    is_solid = np.random.default_rng(1).random((90, 60)) < 0.45
    is_solid[[0, -1]] = is_solid[:, [0, -1]] = True
    np.save(wavesim.folder / "mask.npy", is_solid.astype(float))
    groups = {
        "grid": "{ nx = 60; ny = 90; dx = 10; }",
        "time": f"{{ dt = 2e-3; steps = {PERIOD + 1}; }}",
        "medium": """{ speed = 1500; subcell = false;
            shapes = ( { type = "mask"; file = "mask.npy"; obstacle = "rigid"; } ); }""",
        "output": f"{{ snapshot_every = {PERIOD}; }}",
    }
    path = config(**ROOMS | groups | {"sources": None, "receivers": None})
    ranks(2)("run", path, "--backend=cpu", "--no-sentinels")
    rooms, count = ndimage.label(~is_solid)
    assert len(stored_sums(wavesim)) == count > 200
    found = outputs(wavesim)
    first, before, after = (
        ndimage.mean(field.astype(float), rooms, range(1, count + 1))
        for field in (*found["snapshots"], found["final"])
    )
    assert abs(after - first).max() < 1e-6 < 1e-4 < abs(before - first).max()


@pytest.mark.parametrize("groups", [{}, QUIET], ids=["initial field", "source alone"])
def test_restarts_and_rollbacks(wavesim, config, backend, groups):
    run = ("run", config(**ROOMS | groups), "--backend", backend)
    expected = answer(wavesim, "run", run[1], "--backend=cpu", "--no-sentinels")
    sums = stored_sums(wavesim)
    wavesim(*run, "--force", "--set=time.steps=4001")
    for steps in (PERIOD, PERIOD + 1):
        wavesim(*run, "--resume", f"--set=time.steps={steps}")
    faults = (f"--inject=nan@{2 * PERIOD}", f"--inject=nan@{2 * PERIOD + 1}")
    assert answer(wavesim, *run, "--resume", *faults, '--set=sentinels.twin="on"') == expected
    assert stored_sums(wavesim).tobytes() == sums.tobytes()


@pytest.mark.parametrize("sides", ["rigid", "periodic"])
def test_ranks_share_rooms_and_checkpoints(wavesim, ranks, config, sides):
    groups = {"boundary": f'{{ all = "{sides}"; }}', "time": "{ dt = 3e-3; steps = 8200; }"}
    run = ("run", config(**ROOMS | groups), "--backend=cpu")
    expected, sums = answer(wavesim, *run), stored_sums(wavesim)
    ranks(2)(*run, "--force", "--set=time.steps=20")
    wavesim(*run, "--resume", "--set=time.steps=8180")
    assert answer(ranks(3), *run, "--resume") == expected
    assert stored_sums(wavesim).tobytes() == sums.tobytes()


def test_each_shot_has_the_bits_that_it_has_alone(wavesim, config, backend):
    shots = "( { }, { source_shift = [57, 100]; } )"
    path = config(**ROOMS | QUIET, shots=shots)
    run = ("run", path, "--backend", backend, "--force")
    assert answer(wavesim, *run, "--batch=2") == answer(wavesim, *run, "--batch=1")
    together = outputs(wavesim)["traces"]
    wavesim("run", config(**ROOMS | QUIET), "--backend", backend, "--force")
    assert outputs(wavesim)["traces"].tobytes() == together[0].tobytes()


@pytest.mark.parametrize(
    ("fault", "detail"),
    [
        ("derived@1:2", "two computations of the restored state"),
        ("derived@1:57", "two computations of the closed rooms' sums"),
        (f"flip@{PERIOD}:32", "their sums changed in memory"),
    ],
)
def test_no_fault_in_restoring_gets_through(wavesim, config, backend, fault, detail):
    path = config(**ROOMS | {"time": "{ dt = 3e-3; steps = 8200; }"})
    run = ("run", path, "--backend", backend, "--force")
    expected = wavesim.json(*run)["checksum"]
    report = wavesim.json(*run, "--inject", fault)
    assert event_summaries(report) == [("seal", "transient", "reload")]
    assert detail in report["events"][0]["detail"]
    assert report["checksum"] == expected
    assert wavesim.json(*run, "--inject", fault, "--no-sentinels")["checksum"] != expected


def test_an_initial_field_in_a_varying_q_gives_no_net_push(wavesim, config):
    lossy_half = rectangle([-5, -5], [165, 295], "q = 5;")
    bump = '{ pressure = { type = "gaussian"; center = [80, 270]; width = 40; }; }'
    groups = {"medium": medium(lossy_half, loss="q = 20;"), "initial": bump}
    groups |= {"scheme": '{ precision = "float64"; }', "sources": None}
    wavesim("run", config(**ROOMS | groups), "--backend=cpu")
    trace = outputs(wavesim)["traces"][:, 0]
    assert trace[-1] == pytest.approx(trace[len(trace) // 2], rel=1e-4)


def weak_walls(absorption):
    lined = medium(*MAZE).replace('"rigid"', f"{{ absorption = {absorption}; }}")
    return {"medium": lined, "time": "{ dt = 3e-3; steps = 1100; }"}


@pytest.mark.parametrize(("absorption", "count"), [(1e-6, 2), (0.01, 0)])
def test_only_weak_walls_shorten_the_period(wavesim, config, absorption, count):
    wavesim("run", config(**ROOMS | weak_walls(absorption) | {"initial": None}), "--backend=cpu")
    assert np.count_nonzero(stored_sums(wavesim)) == count


def test_a_short_period_keeps_the_bits(wavesim, ranks, config, backend):
    path = config(**ROOMS | weak_walls(1e-6))
    expected = answer(wavesim, "run", path, "--backend=cpu", "--no-sentinels")
    ranks(3)("run", path, "--backend=cpu", "--force", "--set=time.steps=600")
    resumed = ("run", path, "--backend", backend, "--resume", "--inject=nan@1025")
    assert answer(wavesim, *resumed) == expected
