"""Obstacles that absorb, and absorption as tables give it. validation/ has their physics."""

import h5py
import numpy as np
import pytest
from runs import answer, event_summaries, outputs

# A round room with a thin slanted wall and a mask in it, and a layer that runs into the sides.
PLAN = {
    "grid": "{ nx = 50; ny = 120; dx = 10; dy = 4; }",
    "time": "{ steps = 400; }",
    "medium": """{ speed = 1500; q = 200; shapes = (
        { type = "layer"; top = 33; obstacle = { diffuse_absorption = 0.3; }; },
        { type = "circle"; center = [243, 231]; radius = 215; speed = 1500; },
        { type = "polygon"; points = ([300, 20], [302, 20], [372, 300], [370, 300]);
          obstacle = { absorption = 1; }; },
        { type = "mask"; file = "mask.npy"; obstacle = { absorption = 0.5; }; } ); }""",
    "boundary": "{ top = { absorption = 0.2; }; width = 8; }",
    "receivers": "( { from = [100, 100]; to = [280, 430]; count = 5; } )",
}


@pytest.fixture
def plan(wavesim, config):
    mask = np.zeros((120, 50))
    mask[50:80, 8:14] = np.random.default_rng(1).random((30, 6)) < 0.5
    np.save(wavesim.folder / "mask.npy", mask)
    return config(**PLAN)


def hall(wall):
    return f"""{{ speed = 1500; shapes = ( {{ type = "layer"; obstacle = {wall}; }},
        {{ type = "polygon"; points = ([23, 41], [431, 18], [452, 350], [60, 372]);
           speed = 1500; }} ); }}"""


def test_the_bits_are_the_same_however_the_run_is_made(wavesim, plan, backend):
    expected = answer(wavesim, "run", plan, "--backend=reference")
    run = ("run", plan, "--backend", backend)
    assert answer(wavesim, *run, "--force", "--threads=2") == expected
    wavesim(*run, "--force", "--set=time.steps=201")
    assert answer(wavesim, *run, "--resume", "--inject=nan@300") == expected


def test_ranks_give_the_same_bits(wavesim, ranks, plan):
    expected = answer(wavesim, "run", plan, "--backend=cpu")
    assert answer(ranks(3), "run", plan, "--backend=cpu", "--force") == expected


def test_a_shot_has_the_bits_that_it_has_alone(wavesim, config, plan, backend):
    wavesim("run", plan, "--backend", backend)
    alone = outputs(wavesim)["traces"]
    survey = config(**PLAN, shots="( { source_shift = [30, 100]; }, { } )")
    wavesim("run", survey, "--backend", backend, "--force", "--batch=2")
    assert outputs(wavesim)["traces"][1].tobytes() == alone.tobytes()


def test_a_restart_refuses_another_material(wavesim, plan):
    wavesim("run", plan, "--set=time.steps=20")
    change = "--set=medium.shapes[0].obstacle.absorption=0.3"
    assert "has changed" in wavesim("run", plan, "--resume", change, status=2).stderr


def test_an_obstacle_that_absorbs_nothing_is_rigid(wavesim, config):
    walls = ('"rigid"', "{ absorption = 0; }", "{ diffuse_absorption = 0; }")
    first, *others = (answer(wavesim, "run", config(medium=hall(w)), "--force") for w in walls)
    assert others == [first, first]


def test_too_much_diffuse_absorption_acts_as_the_most_with_a_warning(wavesim, config):
    found = []
    for value in (0.96, 0.97, 1.2):
        path = config(medium=hall(f"{{ diffuse_absorption = {value}; }}"))
        assert ("acts as 0.966" in wavesim("run", path, "--force").stderr) == (value > 0.966)
        found.append(outputs(wavesim)["traces"].tobytes())
    assert found[0] != found[1] == found[2]
    path = config(boundary="{ all = { diffuse_absorption = 1; }; }")
    assert wavesim("check", path).stderr.count("acts as 0.966") == 1


@pytest.mark.parametrize("sides", ["absorbing", "rigid"])
def test_the_maps_of_a_tone_begin_when_a_drawn_room_has_settled(wavesim, config, sides):
    def amplitudes(start):
        path = config(
            time="{ duration = 12; }",
            medium=hall("{ diffuse_absorption = 0.3; }"),
            boundary=f'{{ all = "{sides}"; width = 4; }}',
            sources='( { x = 200; y = 150; wavelet = "sine"; frequency = 8; } )',
            output=f"{{ maps = {{ frequencies = [8]; {start} }}; }}",
        )
        assert "output.maps" not in wavesim("run", path, "--force").stderr
        with h5py.File(wavesim.folder / "sim.h5") as result:
            return result["amplitude"][...]

    late = amplitudes("start = 11;")
    assert np.linalg.norm(amplitudes("") - late) < 0.005 * np.linalg.norm(late)


def test_the_energy_sentinel_stops_only_an_unstable_room(wavesim, config, backend):
    path = config(medium=hall("{ absorption = 1; }"), time="{ steps = 2000; }")
    limit = wavesim.json("check", path)["dt_limit"]
    run = ("run", path, "--backend", backend, "--force", "--set=scheme.order=8")
    assert wavesim.json(*run, f"--set=time.dt={0.9999 * limit}")["events"] == []
    report = wavesim.json(*run, f"--set=time.dt={1.01 * limit}", "--no-stability-check", status=3)
    assert event_summaries(report) == [("energy", "model", "stop")]
