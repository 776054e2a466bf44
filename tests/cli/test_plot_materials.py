"""What the model's picture shows of obstacles and of attenuation."""

import h5py
import numpy as np
import pytest
from panels import drawn, legend, stored, titles

SHAPES = [
    'type = "circle"; center = [100, 300]; radius = 40; obstacle = "rigid";',
    'type = "circle"; center = [200, 300]; radius = 40; obstacle = "free";',
    'type = "circle"; center = [300, 300]; radius = 40; obstacle = { absorption = 0.3; };',
    'type = "rectangle"; from = [402, -9]; to = [403, 9e3]; '
    "obstacle = { diffuse_absorption = 0.6; };",
    'type = "rectangle"; from = [390, 105]; to = [420, 195]; speed = 1500;',
]


def medium(shapes):
    return "{ speed = 1500; shapes = (" + ", ".join(f"{{ {each} }}" for each in shapes) + "); }"


@pytest.fixture
def result(wavesim, config):
    def run(**groups):
        wavesim("run", config(time="{ steps = 4; }", **groups), "--force")
        return wavesim.folder / "sim.h5"

    return run


def test_each_material_has_the_colour_of_its_name(result):
    (axes,) = drawn(result(medium=medium(SHAPES)), "model")
    names = ["rigid obstacle", "free obstacle", "absorbs 0.3", "absorbs 0.6 diffuse"]
    assert legend(axes)[:4] == names
    colours = [patch.get_facecolor() for patch in axes.get_legend().get_patches()]
    assert len(set(colours)) == 4
    shown = axes.images[-1].get_array()
    np.testing.assert_allclose(shown[30, 10:41:10], colours, atol=1e-6)
    assert shown[5, 5, 3] == 0


@pytest.mark.parametrize("door", [SHAPES[4], 'type = "mask"; file = "door.npy"; speed = 1500;'])
def test_a_wall_between_the_nodes_is_drawn_with_its_door(wavesim, result, door):
    np.save(wavesim.folder / "door.npy", np.pad(np.ones((9, 4)), ((11, 20), (39, 5))))
    path = result(medium=medium([SHAPES[3], door]))
    expected = np.zeros((40, 48))
    expected[:11, 40] = expected[20:, 40] = 4
    assert np.array_equal(stored(path, "medium/material"), expected)
    assert not stored(path, "medium/obstacle").any()


def test_the_legend_names_only_some_of_many_materials(result):
    post = 'type = "circle"; center = [%d, 350]; radius = 12; obstacle = { absorption = %g; };'
    (axes,) = drawn(result(medium=medium(post % (30 * n, n / 20) for n in range(1, 15))), "model")
    named = [label for label in legend(axes) if label.startswith("absorbs")]
    assert (len(named), named[0], named[-1]) == (6, "absorbs 0.05", "absorbs 0.7")


def test_a_result_without_materials_shows_its_obstacles(result):
    path = result(medium=medium(SHAPES))
    with h5py.File(path, "r+") as file:
        del file["medium/material"], file["medium/absorption"]
    (axes,) = drawn(path, "model")
    assert legend(axes)[0] == "obstacle"
    assert np.array_equal(axes.images[-1].get_array()[..., 3], stored(path, "medium/obstacle"))


def test_ranks_draw_the_same_materials(wavesim, ranks, config):
    slanted = 'type = "polygon"; points = ([9, 500], [380, 3800], [381, 3800]); obstacle = "free";'
    grid = "{ nx = 48; ny = 400; dx = 10; }"
    path = config(grid=grid, time="{ steps = 4; }", medium=medium([*SHAPES, slanted]))
    wavesim("run", path, "--output", "one.h5")
    ranks(3)("run", path)
    for name in ("medium/material", "medium/absorption"):
        one, three = (stored(wavesim.folder / file, name) for file in ("one.h5", "sim.h5"))
        assert np.array_equal(one, three)


def test_attenuation_is_drawn_or_named(result):
    lossy = "{ speed = 1500; attenuation = 0.5; attenuation_power = 1.1; %s }"
    (title,) = titles(drawn(result(medium=lossy % ""), "model"))
    assert "attenuation 0.5 dB/(MHz^1.1 cm)" in title
    layer = 'shapes = ( { type = "layer"; top = 195; attenuation = 4; } );'
    (axes,) = drawn(result(medium=lossy % layer), "model")
    assert titles([axes])[0].startswith("Model: attenuation")
    assert axes.images[0].get_array()[[19, 20], 0].tolist() == [0.5, 4]
