"""Shots that are stepped on the columns around their sources and receivers."""

import h5py
import numpy as np
import pytest
from runs import answer, outputs

# Shot s needs the 53 columns from 40 s + 14, and the last is held back by the grid's end.
FIRST_COLUMNS, WIDTH = [14, 54, 94, 127], 53
LINE = {
    "grid": "{ nx = 180; ny = 36; dx = 10.0; aperture = 160.0; }",
    "time": "{ dt = 1.5e-3; steps = 240; }",
    "medium": """{ speed = { type = "random"; mean = 1800.0; deviation = 60.0; seed = 3;
                             correlation_length = 40.0; };
                   density = { file = "density.npy"; }; q = 50.0; max_speed = 2600.0;
                   shapes = ( { type = "circle"; center = [830.0, 240.0]; radius = 55.0;
                                speed = 2400.0; } ); }""",
    "sources": '( { x = 300.0; y = 52.0; wavelet = "ricker"; frequency = 15.0; } )',
    "receivers": "( { from = [340.0, 33.0]; to = [500.0, 33.0]; count = 5; } )",
    "shots": "{ count = 4; source_step = [400.0, 0.0]; receiver_step = [400.0, 0.0]; }",
    "output": "{ snapshot_every = 120; snapshot_stride = 3; maps = { peak = true; }; }",
}
WHOLE = "{ nx = 180; ny = 36; dx = 10.0; }"
KEYS = "traces", "snapshots", "final", "peak"


@pytest.fixture(autouse=True)
def density(tmp_path):
    values = np.random.default_rng(1).uniform(1000, 1100, (36, 180))
    np.save(tmp_path / "density.npy", values)
    return values


def test_a_shot_is_that_of_the_cropped_model(wavesim, config, density, tmp_path):
    groups = LINE | {"medium": '{ speed = 1800.0; density = { file = "density.npy"; }; }'}
    wavesim("run", config(**groups))
    line = outputs(wavesim, keys=KEYS)
    for shot, first in enumerate(FIRST_COLUMNS):
        np.save(tmp_path / "part.npy", density[:, first : first + WIDTH])
        cropped = {
            "grid": f"{{ dx = 10.0; origin = [{10.0 * first}, 0.0]; }}",
            "medium": '{ speed = 1800.0; density = { file = "part.npy"; }; }',
            "output": "{ maps = { peak = true; }; }",
            "sources": LINE["sources"].replace("300.0", str(300.0 + 400 * shot)),
            "receivers": f"( {{ from = [{340.0 + 400 * shot}, 33.0];"
            f" to = [{500.0 + 400 * shot}, 33.0]; count = 5; }} )",
            "shots": None,
        }
        wavesim("run", config("part.cfg", **groups | cropped), "--force")
        part = outputs(wavesim, "part.h5", ("traces", "final", "peak"))
        for key in "final", "peak":
            part[key] = np.pad(part[key], [(0, 0), (first, 180 - first - WIDTH)])
        for key, expected in part.items():
            tolerance = 1e-4 * np.abs(expected).max()
            np.testing.assert_allclose(line[key][shot], expected, atol=tolerance, err_msg=key)
        np.testing.assert_array_equal(line["snapshots"][shot, -1], line["final"][shot, ::3, ::3])


def test_early_waves_are_those_of_the_whole_grid(wavesim, config):
    """Shapes, random fields and maps from files all keep their places."""
    wavesim("run", config(**LINE))
    wavesim("run", config("whole.cfg", **LINE | {"grid": WHOLE}))
    narrow, whole = (outputs(wavesim, name)["traces"][:, :160] for name in ("sim.h5", "whole.h5"))
    assert np.linalg.norm(narrow - whole) < 1e-3 * np.linalg.norm(whole)
    assert f"stepped on {WIDTH} of the 180 columns" in wavesim("check", "sim.cfg").stdout


@pytest.mark.parametrize("subcell", ["true", "false"])
@pytest.mark.parametrize("length", [0, 40])
def test_an_aperture_out_of_reach_changes_nothing(wavesim, config, tmp_path, length, subcell):
    """Its coordinates round differently, also halfway between nodes and in an array's middle."""
    random = np.random.default_rng(0)
    cells = np.r_[
        random.uniform([90, 5], [110, 20], (150, 2)),
        random.integers([180, 10], [220, 40], (150, 2)) / 2,
    ]
    np.save(tmp_path / "receivers.npy", 7.3 * cells)
    field = f'type = "random"; mean = 2000; deviation = 100; correlation_length = {length};'
    groups = {
        "time": "{ duration = 0.1; }",
        "scheme": '{ precision = "float64"; }',
        "medium": f"""{{ speed = {{ {field} seed = 1; }}; density = {{ {field} seed = 3; }};
                         subcell = {subcell}; }}""",
        "sources": """( { from = [708.1, 73]; to = [759.2, 73]; count = 8; focus = [730, 140];
                          frequency = 30; } )""",
        "receivers": '( { file = "receivers.npy"; } )',
        "shots": "{ count = 1; }",
        "output": '{ record = ["pressure", "velocity"]; }',
    }

    def run(aperture):
        grid = f"{{ nx = 200; ny = 26; dx = 7.3; {aperture} }}"
        wavesim("run", config(grid=grid, **groups), "--force")
        return outputs(wavesim, keys=("traces", "traces_vx", "traces_vy"))

    whole = run("")
    for aperture in (438, 489):
        for key, found in run(f"aperture = {aperture};").items():
            limit = 1e-7 * np.abs(whole[key]).max()
            np.testing.assert_allclose(found, whole[key], rtol=0, atol=limit, err_msg=key)


@pytest.mark.parametrize("obstacle", [False, True])
def test_batches_restarts_and_faults_give_the_same_bits(wavesim, config, backend, obstacle):
    medium = LINE["medium"].replace("speed = 2400.0", 'obstacle = "rigid"') if obstacle else None
    path = config(**LINE | {"medium": medium or LINE["medium"]})
    expected = answer(wavesim, "run", path, "--backend", "reference", "--batch", 1)
    run = "run", path, "--force", "--backend", backend, "--batch", 4
    assert answer(wavesim, *run, "--inject", "flip@100") == expected
    wavesim(*run, "--stop-after", 130, status=75)
    assert answer(wavesim, "restart", "sim.checkpoints", "--backend", backend) == expected


def test_ranks_share_the_shots(wavesim, ranks, config):
    path = config(**LINE)
    assert answer(ranks(2), "run", path) == answer(wavesim, "run", path, "--force")


def test_shots_with_their_own_wavelets_share_a_batch(wavesim, config):
    sources = [
        f'{{ sources = ( {{ x = {x}; y = 52.0; wavelet = "ricker"; frequency = 15.0;'
        f" delay = {delay}; }} ); receivers = ( {{ x = {x + 90}; y = 30.0; }} ); }}"
        for x, delay in [(300.0, 0.1), (700.0, 0.1), (900.0, 0.13), (1500.0, 0.11)]
    ]
    shots = {"shots": f"( {', '.join(sources)} )", "sources": None, "receivers": None}
    path = config(**LINE | shots | {"time": "{ duration = 0.3; }"})
    alone = answer(wavesim, "run", path, "--batch", 1)
    assert answer(wavesim, "run", path, "--batch", 4, "--force") == alone
    with h5py.File(wavesim.folder / "sim.h5") as result:
        assert np.abs(result["traces"]).max(axis=(1, 2)).all()


def test_an_event_names_the_cell_in_the_whole_grid(wavesim, config):
    sources = LINE["sources"].replace("300.0", "1500.0")
    groups = LINE | {"sources": sources, "receivers": None, "shots": "{ count = 1; }"}
    (event,) = wavesim.json("run", config(**groups), "--inject", "nan@100")["events"]
    assert 134 - 14 <= event["cell"][0] <= 166 + 14  # with the layer, and the stencil's reach


@pytest.mark.parametrize(
    ("groups", "cause"),
    [
        ({"shots": None}, "is for a survey"),
        ({"boundary": '{ left = "rigid"; }'}, "left and right sides to be absorbing"),
        ({"initial": "{ pressure = 1.0; }"}, "initial field"),
    ],
)
def test_refusals(wavesim, config, groups, cause):
    stderr = wavesim("check", config(**LINE | groups), status=2).stderr
    assert "grid.aperture" in stderr and cause in stderr


def test_a_long_line_needs_the_memory_of_an_aperture(wavesim, config):
    groups = LINE | {"medium": "{ speed = 1800.0; }", "output": None}
    short, long = (
        wavesim.json("check", config(**groups), "--set", f"grid.nx={nx}") for nx in (400, 40_400)
    )
    for key in "device_bytes", "shot_device_bytes":
        assert long[key] == short[key], key
    assert long["disk_bytes"] - long["result_bytes"] == short["disk_bytes"] - short["result_bytes"]
    assert long["memory_bytes"] - short["memory_bytes"] > 4 * 36 * 40_000  # the whole medium


def test_a_long_line_is_written_as_a_short_one(wavesim, config):
    """Its rows are widened a few at a time."""
    window = "snapshot_window = { from = [170.0, 20.0]; to = [9e9, 330.0]; };"
    groups = LINE | {
        "medium": "{ speed = 1800.0; }",
        "output": LINE["output"].replace("maps", window + " maps"),
    }
    results = []
    for nx in 220, 8000:
        wavesim("run", config(**groups), "--set", f"grid.nx={nx}", "--batch", 4, "--force")
        results.append(outputs(wavesim, keys=KEYS))
    for key, short in results[0].items():
        assert short.any()
        long, beyond = np.split(results[1][key], [short.shape[-1]], axis=-1)
        np.testing.assert_array_equal(long, short, err_msg=key)
        assert not beyond.any()
