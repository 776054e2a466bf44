"""The errors that a run predicts. validation/physics.py compares them with measured ones."""

import re

import numpy as np
import pytest


@pytest.mark.parametrize("output", ["trace", "snapshot"])
def test_the_advised_resolution_reaches_one_percent(wavesim, config, output):
    def check(dx, time):
        grid = f"{{ nx = {round(2000 / dx)}; ny = {round(2000 / dx)}; dx = {dx}; }}"
        groups = {
            "scheme": '{ time_correction = "on"; }',
            "receivers": "( { x = 1900; y = 900; } )",
        }
        return wavesim.json(
            "check", config(grid=grid, time=f"{{ duration = 1.4; {time} }}", **groups)
        )

    coarse = check(20, "")
    need = coarse[f"{output}s_need"]
    assert coarse[f"{output}_error"] > 0.1
    assert 0.008 < check(need["dx"], f"dt = {need['dt']};")[f"{output}_error"] < 0.0105


@pytest.mark.parametrize(
    ("groups", "outputs"),
    [
        ({"output": None}, {"traces": "trace"}),
        ({"output": "{ snapshot_every = 9; }"}, {"traces": "trace", "snapshots": "snapshot"}),
        ({"output": None, "receivers": None}, {"the final field": "snapshot"}),
        (
            {"output": "{ maps = { peak = true; rms = true; }; }", "receivers": None},
            {"peak maps": "peak", "maps": "map"},
        ),
    ],
)
def test_the_errors_of_the_outputs_that_were_asked_for_are_shown(wavesim, config, groups, outputs):
    path = config(**groups)
    checked, ran = wavesim.json("check", path), wavesim.json("run", path)
    keys = [f"{key}_error" for key in outputs.values()]
    assert all(checked[key] == ran[key] > 0 for key in [*keys, "snapshot_error"])
    expected = [(f"{100 * ran[key]:.2g}", name) for key, name in zip(keys, outputs, strict=True)]
    for text in (wavesim("check", path).stdout, wavesim("run", path, "--force").stderr):
        assert re.findall(r"([\d.]+)% in ([a-z ]+)", text) == expected


@pytest.mark.parametrize("kind", ["rigid", "free"])
def test_a_mask_is_predicted_to_differ_from_what_it_shows(wavesim, config, tmp_path, kind):
    y, x = np.indices((40, 48))
    np.save(tmp_path / "disc.npy", 1.0 * (np.hypot(x - 30, y - 28) < 6))
    disc = f'{{ type = "mask"; file = "disc.npy"; obstacle = "{kind}"; }}'
    report = wavesim.json("check", config(medium=f"{{ speed = 1500; shapes = ( {disc} ); }}"))
    assert 0.2 < report["mask_error" if kind == "rigid" else "trace_error"] < 0.6
    assert report["decay_error"] is None


@pytest.mark.parametrize("slant", [0, 0.4])
def test_a_floor_plan_is_warned_only_of_slanted_walls(wavesim, config, tmp_path, slant):
    y, x = np.indices((121, 141)) - np.array([60, 70])[:, None, None]
    np.save(tmp_path / "plan.npy", 1.0 * ((abs(x + slant * y) > 52) | (abs(y - slant * x) > 38)))
    plan = '{ type = "mask"; file = "plan.npy"; obstacle = { diffuse_absorption = 0.1; }; }'
    path = config(
        grid="{ dx = 3; }",
        time="{ duration = 12; }",
        medium=f"{{ speed = 1500; shapes = ( {plan} ); }}",
        sources="( { x = 200; y = 150; frequency = 15; } )",
        receivers="( { x = 250; y = 220; } )",
        output=None,
    )
    report = wavesim.json("check", path)
    assert report["decay_error"] < 0.15 < 0.5 < report["mask_error"]
    assert "their decay by up to" in wavesim("check", path).stdout
    if slant:
        (warning,) = report["warnings"]
        assert "shapes[0]: the steps in its slanted walls" in warning
    else:
        assert not report["warnings"] and report["trace_error"] < 0.03


SOLID = '{ type = "layer"; top = -1; obstacle = "rigid"; }'


def polygon(points, filling="speed = 1500;"):
    corners = ", ".join(f"[{x:.3f}, {y:.3f}]" for x, y in points)
    return f'{{ type = "polygon"; points = ( {corners} ); {filling} }}'


@pytest.fixture
def predict(wavesim, config):
    def predict(*shapes, duration=1, **groups):
        path = config(
            grid="{ nx = 141; ny = 121; dx = 3; }",
            time=f"{{ duration = {duration}; }}",
            medium=f"{{ speed = 1500; shapes = ( {', '.join(shapes)} ); }}",
            **groups,
        )
        return wavesim.json("check", path)["trace_error"]

    return predict


def test_a_drawn_room_errs_more_the_longer_it_rings(predict):
    room = '{ type = "rectangle"; from = [31, 31]; to = [391, 331]; speed = 1500; %s }'
    short, long, endless = (predict(SOLID, room % "", duration=time) for time in (2, 20, 2e4))
    assert long == pytest.approx(10 * short, rel=0.25)
    assert endless > 1
    assert predict(SOLID, room % "q = 30;", duration=20) < short


def test_waves_that_leave_err_no_more_in_a_long_run(predict):
    pillar = '{ type = "circle"; center = [300, 250]; radius = 40; obstacle = "rigid"; }'
    assert predict(pillar, duration=100) == pytest.approx(predict(pillar), rel=0.05)


def test_the_thin_walls_of_a_mask_make_a_room(predict, tmp_path):
    walls = np.zeros((121, 141))
    walls[11:112, 11:132] = 1
    walls[12:111, 12:131] = 0
    np.save(tmp_path / "walls.npy", walls)
    mask = '{ type = "mask"; file = "walls.npy"; obstacle = "rigid"; }'
    assert predict(mask, duration=30) > 4 * predict(mask, duration=3)


@pytest.mark.parametrize("seed", range(6))
def test_the_prediction_does_not_depend_on_how_a_room_is_drawn(predict, seed):
    random = np.random.default_rng(seed)
    angles = 2 * np.pi / 7 * (np.arange(7) + random.uniform(0, 0.8, 7))
    points = (200, 160) + random.uniform(90, 155, (7, 1)) * np.c_[np.cos(angles), np.sin(angles)]
    wanted = predict(SOLID, polygon(points))
    hidden = polygon(random.uniform(50, 300, (3, 2)), 'obstacle = "rigid";')
    for shapes in (
        (SOLID, polygon(points[::-1])),
        (SOLID, polygon(np.roll(points, 3, axis=0).repeat(2, axis=0))),
        (hidden, SOLID, polygon(points)),
    ):
        assert predict(*shapes) == pytest.approx(wanted, rel=0.2)


def test_a_door_has_corners_even_if_it_is_flush_with_its_wall(predict):
    wall = '{ type = "rectangle"; from = [251, -9]; to = [252, 400]; obstacle = "rigid"; }'
    door = '{ type = "rectangle"; from = [%d, 200]; to = [%d, 260]; speed = 1500; }'
    flush = predict(wall, door % (251, 252))
    assert flush == pytest.approx(predict(wall, door % (240, 260)), rel=0.01)
    assert flush > 10 * predict(wall)


def test_a_thick_wall_has_no_thin_edge_at_a_door_or_a_joint(predict):
    def part(top, bottom, filling='obstacle = "rigid";'):
        return f'{{ type = "rectangle"; from = [251, {top}]; to = [263, {bottom}]; {filling} }}'

    door = predict(part(-9, 400), part(200, 260, "speed = 1500;"))
    assert door == pytest.approx(predict(part(-9, 200), part(260, 400)), rel=0.01)
    assert predict(part(-9, 200), part(200, 400)) == pytest.approx(predict(part(-9, 400)), rel=0.01)


def test_a_gap_that_the_grid_closes_spoils_the_traces_behind_it(predict):
    part = '{ type = "rectangle"; from = [251, %g]; to = [263, %g]; obstacle = "rigid"; }'
    assert predict(part % (-9, 120.1), part % (120.3, 400)) >= 1


ROOM = '{ type = "rectangle"; from = [31, 31]; to = [331, 331]; speed = 1500; }'


@pytest.mark.parametrize("x", [331, 332])
def test_a_receiver_on_a_wall_hears_the_room(predict, x):
    inside, on_wall = (
        predict(SOLID, ROOM, duration=9, receivers=f"( {{ x = {at}; y = 100; }} )")
        for at in (325, x)
    )
    assert on_wall == pytest.approx(inside, rel=0.1)


def test_every_source_is_followed(predict):
    walls = '{ type = "rectangle"; from = [21, 21]; to = [341, 341]; obstacle = "rigid"; }'
    sources = [f"{{ x = {x}; y = 150; frequency = 15; }}" for x in (200, 400)]
    alone = predict(walls, ROOM, duration=30, sources=f"( {sources[0]} )")
    for both in (sources, sources[::-1]):
        found = predict(walls, ROOM, duration=30, sources=f"( {', '.join(both)} )")
        assert found == pytest.approx(alone, rel=0.1)


def test_a_thin_wall_counts_after_thousands_of_shapes(predict):
    post = '{ type = "rectangle"; from = [%d, 300]; to = [%d, 330]; obstacle = "rigid"; }'
    wall = '{ type = "rectangle"; from = [251, -9]; to = [251.1, 200]; obstacle = "free"; }'
    posts = [post % (10 + n % 50, 40 + n % 50) for n in range(3000)]
    assert predict(*posts, wall) >= 0.99 * predict(wall) > 0.1


def test_ranks_see_the_same_masks_and_maps(wavesim, ranks, config):
    random = np.random.default_rng(1)
    np.save(wavesim.folder / "c.npy", random.uniform(1400, 1500, size=(385, 40)))
    np.save(wavesim.folder / "walls.npy", 1.0 * (np.indices((385, 40))[0] % 127 == 1))
    shapes = (
        '{ type = "mask"; file = "walls.npy"; obstacle = "rigid"; },'
        '{ type = "circle"; center = [200, 2000]; radius = 90; speed = 4000; }'
    )
    path = config(
        grid="{ dx = 10; }",
        time="{ duration = 4; }",
        medium=f'{{ speed = {{ file = "c.npy"; }}; shapes = ( {shapes} ); }}',
        boundary='{ all = "rigid"; }',
        sources="( { x = 100; y = 1500; frequency = 2; } )",
        receivers="( { x = 40; y = 2400; } )",
    )
    one, three = (command.json("run", path, "--force") for command in (wavesim, ranks(3)))
    for key in ("trace_error", "snapshot_error", "mask_error"):
        assert 0 < one[key] == three[key] < 1
