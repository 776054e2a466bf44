"""Arrays whose points are a mask's nodes, or form no curve."""

import resource

import numpy as np
import pytest
from runs import answer, outputs

X, Y = np.meshgrid(np.arange(0.0, 610, 10), np.arange(0.0, 610, 10))
RADIUS = np.hypot(X - 300, Y - 300)
PRESSURE = 'kind = "pressure"; frequency = 10;'


def nodes(mask):
    return np.c_[X[mask], Y[mask]]


@pytest.fixture
def scene(wavesim, config):
    def write(points, source=PRESSURE, **groups):
        np.save(wavesim.folder / "points.npy", points)
        defaults = {
            "grid": "{ nx = 61; ny = 61; dx = 10; }",
            "time": "{ duration = 0.45; }",
            "boundary": None,
            "sources": f'({{ points = {{ file = "points.npy"; }}; {source} }})',
            "receivers": "({ x = 300; y = 300; })",
        }
        return config(**defaults | groups)

    return write


@pytest.fixture
def trace(wavesim, scene):
    def run(*arguments, **groups):
        wavesim("run", scene(*arguments, **groups), "--force")
        return outputs(wavesim)["traces"][:, 0]

    return run


@pytest.mark.parametrize(("rows", "dx"), [(1, 10), (2, 10), (3, 10), (4, 10), (2, 5)])
def test_a_mask_of_any_thickness_radiates_the_given_pressure(trace, rows, dx):
    points = np.array([[x, 100 + 10 * row] for row in range(rows) for x in range(0, 601, dx)])
    found = trace(
        points,
        PRESSURE + "amplitude = 60e3;",
        grid=f"{{ nx = {600 // dx + 1}; ny = 61; dx = {dx}; dy = 10; }}",
        time="{ dt = 5e-4; duration = 0.45; }",
        boundary='{ left = "rigid"; right = "rigid"; }',
    )
    late = np.arange(len(found)) * 5e-4 - 0.15 - (300 - points[:, 1].mean()) / 1500
    square = (np.pi * 10 * late) ** 2
    np.testing.assert_allclose(found, 60e3 * (1 - 2 * square) * np.exp(-square), atol=600)


@pytest.mark.parametrize(("degrees", "half"), [(10, 12), (27, 7), (27, 16), (45, 12)])
def test_a_slanted_mask_is_as_strong_as_its_centre_line(trace, degrees, half):
    turn = np.exp(1j * np.radians(degrees))
    place = (X - 330 + 1j * (Y - 220)) / turn
    line = 330 + 220j + np.arange(-257.5, 260, 5) * turn
    found = trace(nodes((abs(place.real) < 260) & (abs(place.imag) < half)))
    assert found.max() == pytest.approx(trace(np.c_[line.real, line.imag]).max(), rel=0.02)


@pytest.mark.parametrize("focus", ["", "focus = [300, 300];"])
@pytest.mark.parametrize("half", [5, 7.5, 15])
def test_a_thick_ring_is_as_strong_as_its_circle(trace, half, focus):
    circle = 300 + 300j + 250 * np.exp(2j * np.pi * np.arange(200) / 200)
    expected = trace(np.c_[circle.real, circle.imag], PRESSURE + focus).max()
    found = trace(nodes(abs(RADIUS - 250) < half), PRESSURE + focus).max()
    assert found == pytest.approx(expected, rel=0.02)


def test_a_thick_frame_has_corners_and_needs_no_order(wavesim, scene, trace, ranks):
    away = np.maximum(abs(X - 300), abs(Y - 300))
    frame = nodes(abs(away - 250) <= 10)
    expected = trace(nodes(away == 250))
    for points in (frame, np.random.default_rng(0).permutation(frame)):
        np.testing.assert_allclose(trace(points), expected, atol=0.03 * expected.max())
    alone = answer(wavesim, "run", scene(frame), "--force")
    assert answer(ranks(2), "run", "sim.cfg", "--force", "--backend", "cpu") == alone


def test_ranks_look_for_walls_only_in_their_own_rows(wavesim, scene, ranks):
    wall = np.zeros((600, 61))
    wall[200:400] = 1
    np.save(wavesim.folder / "wall.npy", wall)
    shape = '{ type = "mask"; file = "wall.npy"; obstacle = "rigid"; }'
    groups = {"grid": "{ nx = 61; ny = 600; dx = 10; }", "time": "{ steps = 40; }"}
    groups["medium"] = f"{{ speed = 1500; shapes = ({shape}); }}"
    alone = answer(wavesim, "run", scene(nodes(abs(Y - 105) < 10), **groups))
    assert answer(ranks(3), "run", "sim.cfg", "--force", "--backend", "cpu") == alone
    path = scene(np.add(nodes(Y < 20), [0, 4000]), **groups)
    refusal = wavesim("run", path, "--force", status=2).stderr
    assert (
        "against a wall" in refusal and refusal in ranks(3)("run", path, "--force", status=2).stderr
    )


def test_a_mask_is_measured_in_its_own_wavelength(wavesim, scene):
    air = '{ type = "layer"; top = 550; speed = 343; }'
    points = nodes(abs(Y - 100) <= 10)
    wavesim("check", scene(points, medium=f"{{ speed = 1500; shapes = ({air}); }}"))


def test_an_aperture_leaves_a_mask_its_strength(wavesim, scene):
    points = 0.73 * nodes(abs(RADIUS - 250) < 7.5) + [1314, 0]
    groups = {"shots": "{ count = 1; }", "receivers": "({ x = 1500; y = 200; })"}
    groups |= {"time": "{ duration = 0.35; }", "scheme": '{ precision = "float64"; }'}
    traces = []
    for aperture in ("", "aperture = 489;"):
        grid = f"{{ nx = 330; ny = 61; dx = 7.3; {aperture} }}"
        wavesim("run", scene(points, grid=grid, **groups), "--force")
        traces.append(outputs(wavesim)["traces"])
    np.testing.assert_allclose(*traces, rtol=0, atol=1e-7 * traces[0].max())


@pytest.mark.parametrize("beam", ['apodization = "hann";', "steer = 20;"])
def test_a_beam_warns_of_points_that_are_out_of_order(wavesim, scene, beam):
    def warns(points, beam):
        return "out of order" in wavesim("check", scene(points, PRESSURE + beam)).stderr

    for by_rows in (nodes(abs(Y - 105) < 10), nodes((abs(RADIUS - 250) < 5) & (Y < 150))):
        assert warns(by_rows, beam) and not warns(by_rows, "")
        assert not warns(by_rows[np.argsort(by_rows[:, 0], kind="stable")], beam)
    for count in (3, 4, 40):
        ring = 300 + 300j + 70 * np.exp(2j * np.pi * np.arange(count) / count)
        assert not warns(np.c_[ring.real, ring.imag], beam)


def test_faces_that_coincide_count_once(trace):
    face = PRESSURE + "element_width = 200; facing = 90;"
    expected = trace([[300.0, 100]], face)
    np.testing.assert_allclose(trace([[300.0, 100]] * 3, face), expected, atol=1e-5)


@pytest.mark.parametrize(
    "points",
    [
        nodes((X == 300) | (Y == 300)),
        nodes((X == Y) | (X + Y == 590)),
        nodes((X % 40 == 0) & (Y % 160 == 0)),
        [[400.0, 300], [250, 387], [250, 213]],
    ],
    ids=["cross", "diagonals", "rows", "triangle"],
)
def test_thin_curves_may_meet_or_lie_apart(wavesim, scene, points):
    assert wavesim.json("check", scene(points))["steps"] > 0


@pytest.mark.parametrize(
    ("points", "words"),
    [
        (nodes(RADIUS < 100), "fill an area"),
        (nodes(RADIUS < 21), "fill an area"),
        (nodes((X % 50 == 0) & (Y % 50 == 0)), "fill an area"),
        (np.random.default_rng(0).uniform(0, 600, (60, 2)), "fill an area"),
        (nodes((RADIUS < 90) | (Y == 300)), "Give one row of points"),
        (nodes((X % 60 == 0) & np.isin(Y, [100, 160])), "60 m deep, over a third of a wavelength"),
        (nodes(Y < 20), "10 m deep, against a wall"),
    ],
    ids=["disc", "spot", "lattice", "cloud", "disc on a line", "two rows", "wall"],
)
def test_points_without_one_face_are_refused(wavesim, scene, points, words):
    walls = {"boundary": '{ all = "rigid"; }'}
    assert words in wavesim("check", scene(points, **walls), status=2).stderr
    wavesim("check", scene(points, "frequency = 10;", **walls))
    wavesim("check", scene(points, PRESSURE + "element_width = 5; facing = 90;", **walls))


def test_wide_receivers_in_an_area_need_to_be_told_where_they_face(wavesim, scene):
    receivers = '({ file = "points.npy"; element_width = 5; })'
    path = scene(nodes(RADIUS < 100), "frequency = 10;", receivers=receivers)
    assert "both element_width and facing" in wavesim("check", path, status=2).stderr


def test_coincident_points_take_no_quadratic_time(wavesim, scene):
    """Comparing all pairs of them takes a minute."""
    path = scene(np.r_[np.full((99_999, 2), 200.0), [[210, 200]]])
    wavesim("check", path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (20, 20)))
