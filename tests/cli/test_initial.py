"""An initial pressure made of shapes, and its smoothing."""

import h5py
import numpy as np
import pytest
from runs import answer
from scipy.ndimage import gaussian_filter

NX, NY = 48, 40
DISC = 'type = "circle"; center = [203, 187]; radius = 61;'


def shapes(*members, more=""):
    return "{ shapes = (" + ", ".join(f"{{ {member} }}" for member in members) + f"); {more} }}"


def polygon(corners):
    return 'type = "polygon"; points = (' + ", ".join(f"[{x}, {y}]" for x, y in corners) + ");"


def obstacles(*members):
    return shapes(*members, more="speed = 1500;")


@pytest.fixture
def start(wavesim, config):
    """The field at step 0, which the result's picture must show."""

    def run(initial, **groups):
        defaults = {
            "time": "{ steps = 1; }",
            "scheme": '{ precision = "float64"; }',
            "boundary": '{ all = "rigid"; }',
            "output": "{ snapshot_every = 1; }",
            "sources": None,
            "receivers": None,
        }
        wavesim("run", config(initial=initial, **defaults | groups), "--force")
        with h5py.File(wavesim.folder / "sim.h5") as result:
            field, medium = result["snapshots"][0], result["medium"]
            stride = -(-max(field.shape) // 2048)
            shown = np.where(medium.get("obstacle", 0), 0, field[::stride, ::stride])
            np.testing.assert_allclose(medium["initial_pressure"], shown, rtol=1e-6, atol=1e-12)
            return field

    return run


@pytest.mark.parametrize("smoothing", ['"auto"', '"off"', "[13, 4]"])
@pytest.mark.parametrize("seed", range(3))
def test_a_shape_keeps_its_area_and_its_centre(start, seed, smoothing):
    random = np.random.default_rng(seed)
    angles = np.sort(random.uniform(0, 2 * np.pi, 7))
    radii = random.uniform(0.1, 1, 7) * [60, 12, 2][seed]
    x, y = 233 + radii * np.cos(angles), 196 + radii * np.sin(angles)
    shape = polygon(zip(x, y, strict=True)) + "pressure = -3;"
    field = start(shapes(shape, more=f"smoothing = {smoothing};"))
    cross = x * np.roll(y, -1) - y * np.roll(x, -1)
    assert 100 * field.sum() == pytest.approx(-3 * abs(cross.sum()) / 2, rel=1e-9)
    if smoothing == '"auto"':
        centre = [(cross * (z + np.roll(z, -1))).sum() / (3 * cross.sum()) for z in (y, x)]
        found = 10 * (np.indices(field.shape) * field).sum(axis=(1, 2)) / field.sum()
        np.testing.assert_allclose(found, centre, atol=1e-4)


def test_later_shapes_cover_earlier_ones_and_the_map(start, wavesim):
    mask = np.zeros((NY, NX))
    mask[30:33, 5:9] = 1
    np.save(wavesim.folder / "mask.npy", mask)
    initial = shapes(
        'type = "layer"; top = 245;'
        'pressure = { type = "gradient"; value = 0; gradient = [1, 0]; };',
        'type = "rectangle"; from = [95, 52.5]; to = [205, 275]; pressure = 9;',
        'type = "mask"; file = "mask.npy"; pressure = -2;',
        more='pressure = 1; smoothing = "off";',
    )
    expected = np.ones((NY, NX))
    expected[25:] = 10 * np.arange(NX)
    expected[6:28, 10:21] = 9
    expected[5, 10:21] = 3
    expected[mask == 1] = -2
    np.testing.assert_allclose(start(initial), expected, atol=1e-11)


@pytest.mark.parametrize(("sides", "mode"), [("rigid", "mirror"), ("periodic", "wrap")])
def test_a_map_is_smoothed_only_on_request(start, wavesim, sides, mode):
    values = np.random.default_rng(1).normal(size=(NY, NX))
    np.save(wavesim.folder / "p.npy", values)

    def field(setting):
        initial = f'{{ pressure = {{ file = "p.npy"; }}; {setting} }}'
        return start(initial, boundary=f'{{ all = "{sides}"; }}')

    for setting in ("", 'smoothing = "off";', "smoothing = 0;"):
        assert np.array_equal(field(setting), values)
    # A value fills its cell, which adds a twelfth to the variance.
    expected = gaussian_filter(values, np.sqrt(4 + 1 / 12), mode=mode, truncate=6)
    np.testing.assert_allclose(field('smoothing = "on";'), expected, atol=1e-4)


def test_a_shape_goes_round_periodic_sides_when_smoothed(start):
    def field(x):
        disc = f'type = "circle"; center = [{x}, 33]; radius = 28; pressure = 1;'
        return start(shapes(disc), boundary='{ all = "periodic"; }')

    np.testing.assert_allclose(field(451), np.roll(field(251), 20, axis=1), atol=1e-12)


def test_the_picture_of_a_wide_grid_has_every_other_node(start):
    wall = 'type = "rectangle"; from = [2552, 0]; to = [2556, 60]; obstacle = "rigid";'
    field = start(
        shapes('type = "circle"; center = [2530, 50]; radius = 45; pressure = 1;'),
        grid="{ nx = 2100; ny = 12; dx = 10; }",
        medium=obstacles(wall),
    )
    assert field.max() > 0.8


@pytest.mark.parametrize("kind", ['"rigid"', '"free"'])
@pytest.mark.parametrize(("top", "bottom"), [(271, 271), (277, 277), (330, 238)])
def test_smoothing_does_not_pass_through_a_thin_wall(start, kind, top, bottom):
    wall = polygon([(top, -5), (top + 2, -5), (bottom + 2, 395), (bottom, 395)])
    field = start(shapes(DISC + "pressure = 1;"), medium=obstacles(f"{wall} obstacle = {kind};"))
    y, x = 10 * np.indices(field.shape)
    past = x - (top + (bottom - top) * (y + 5) / 400)
    assert not field[past > 0].any()
    assert field[(past < 0) & (past > -25)].max() > 0.1


def test_a_uniform_pressure_stays_uniform_at_rigid_obstacles(start):
    slanted = polygon([(20, 10), (300, 80), (23, 14)])
    medium = obstacles(DISC + 'obstacle = "rigid";', slanted + 'obstacle = "rigid";')
    field = start(shapes('type = "layer"; pressure = 2;'), medium=medium)
    assert 1700 < np.count_nonzero(field) < NX * NY
    np.testing.assert_allclose(field[field != 0], 2, rtol=1e-7)


@pytest.mark.parametrize("kind", ["rigid", "free"])
def test_an_obstacle_mirrors_as_a_side_does(start, kind):
    initial = shapes('type = "circle"; center = [403, 187]; radius = 61; pressure = 1;')
    wall = f'type = "rectangle"; from = [470, -10]; to = [700, 400]; obstacle = "{kind}";'
    drawn = start(initial, grid="{ nx = 60; ny = 40; dx = 10; }", medium=obstacles(wall))
    side = start(initial, boundary=f'{{ all = "rigid"; right = "{kind}"; }}')
    np.testing.assert_allclose(drawn[:, :NX], side, atol=1e-3)


def test_shapes_move_with_the_origin(start):
    def field(x, y):
        triangle = polygon([(x + 50, y + 60), (x + 170, y + 33), (x + 121, y + 290)])
        initial = shapes(
            triangle + "pressure = 2;",
            f'type = "circle"; center = [{x + 303}, {y + 187}]; radius = 61; pressure = 1;',
            f'type = "layer"; top = {y + 333}; pressure = 3;',
        )
        return start(initial, grid=f"{{ nx = 48; ny = 40; dx = 10; origin = [{x}, {y}]; }}")

    assert np.array_equal(field(512340, -6780), field(0, 0))


def test_the_width_is_reported_and_stored(wavesim, config):
    path = config(
        grid="{ nx = 48; ny = 40; dx = 10; dy = 8; }", initial=shapes(DISC + "pressure = 1;")
    )
    assert "smoothing = [20, 16];" in wavesim("check", path).stdout
    assert wavesim.json("check", path, "--set", "scheme.order=4")["smoothing"] == [35, 28]
    assert wavesim.json("check", path, "--set", "initial.smoothing=off")["smoothing"] is None
    expected = answer(wavesim, "run", path)
    with h5py.File(wavesim.folder / "sim.h5") as result:
        path.write_text(result["config"].asstr()[()], encoding="utf-8")
    assert wavesim.json("check", path, "--set", "scheme.order=4")["smoothing"] == [20, 16]
    assert answer(wavesim, "run", path, "--force") == expected


@pytest.fixture
def tall(wavesim, config):
    """Writes a config whose ranks each hold only a band of the files."""

    def write(ends):
        random = np.random.default_rng(2)
        np.save(wavesim.folder / "p.npy", random.normal(size=(900, 7)))
        np.save(wavesim.folder / "mask.npy", random.random((900, 7)) < 0.003)
        initial = shapes(
            polygon([(3, 20), (50, 8990), (41, 4000)]) + "pressure = 2;",
            'type = "circle"; center = [33, 3011]; radius = 61; pressure = 1;',
            more='pressure = { file = "p.npy"; }; smoothing = [7, 120];',
        )
        medium = obstacles(
            'type = "mask"; file = "mask.npy"; obstacle = "rigid";',
            'type = "circle"; center = [12, 2990]; radius = 27; obstacle = "free";',
        )
        return config(
            grid="{ nx = 7; ny = 900; dx = 10; }",
            time="{ steps = 20; }",
            medium=medium,
            initial=initial,
            boundary=f'{{ all = "{ends}"; left = "free"; right = "absorbing"; width = 6; }}',
            sources=None,
            receivers=None,
        )

    return write


@pytest.mark.parametrize("ends", ["periodic", "absorbing"])
def test_ranks_give_the_same_bits(wavesim, ranks, tall, ends):
    path = tall(ends)
    expected = wavesim.json("run", path, "--backend", "cpu", "--output", "one.h5")
    found = ranks(3).json("run", path, "--backend", "cpu")
    assert all(found[key] == expected[key] for key in ("checksum", "snapshot_error"))
    with h5py.File(wavesim.folder / "one.h5") as one, h5py.File(wavesim.folder / "sim.h5") as three:
        assert np.array_equal(one["medium/initial_pressure"], three["medium/initial_pressure"])


def test_threads_backends_and_a_restart_give_the_same_bits(wavesim, tall, backend):
    path = tall("rigid")
    expected = answer(wavesim, "run", path, "--backend", "reference", "--threads", 1)
    options = ("--backend", backend, "--threads", 3)
    wavesim("run", path, "--force", "--stop-after", 7, *options, status=75)
    (wavesim.folder / "p.npy").unlink()
    assert answer(wavesim, "restart", "sim.checkpoints", *options) == expected


def test_every_shot_starts_from_the_shapes(wavesim, config):
    initial = shapes(DISC + "pressure = 1;")
    _, alone = answer(wavesim, "run", config(initial=initial))
    path = config(initial=initial, shots="{ count = 2; receiver_step = [10, 0]; }")
    _, survey = answer(wavesim, "run", path, "--force")
    assert survey["final"] == 2 * alone["final"]


@pytest.mark.parametrize(
    ("initial", "words"),
    [
        (shapes(DISC), "initial.shapes[0].pressure: this required setting is missing"),
        (shapes(DISC + "speed = 1600;"), "initial.shapes[0].speed: unknown setting"),
        (shapes(DISC + "pressure = 1e35;"), "initial.shapes: a peak of"),
        (shapes(DISC + "pressure = 1;", more="smoothing = 400;"), "40 cells along x"),
        ("{ smoothing = -1; }", "initial.smoothing: must be zero or more"),
        ("{ smoothing = true; }", "or give a width in metres"),
        (shapes(DISC + 'pressure = { file = "p.npy"; };'), "p.npy: the value at node (21, 17)"),
        ('{ pressure = { file = "p.npy"; }; smoothing = "on"; }', "the value at node (2, 3)"),
    ],
)
def test_bad_settings_are_refused(wavesim, config, initial, words):
    values = np.ones((NY, NX))
    values[3, 2] = values[17, 21] = np.nan
    np.save(wavesim.folder / "p.npy", values)
    assert words in wavesim("check", config(initial=initial), status=2).stderr


@pytest.mark.parametrize("order", [2, 8])
def test_what_is_smoothed_past_an_absorbing_side_comes_back(wavesim, config, order):
    """Half of a layer's pressure passes a receiver, and the energy sentinel lets it in."""
    path = config(
        grid="{ nx = 600; ny = 60; dx = 10; }",
        time="{ duration = 0.7; }",
        scheme=f'{{ order = {order}; precision = "float64"; }}',
        boundary='{ left = "rigid"; right = "rigid"; }',
        initial=shapes('type = "layer"; bottom = 5; pressure = 2;'),
        sentinels="{ check_every = 4; }",
        sources=None,
        receivers="( { x = 100; y = 500; } )",
    )
    assert not wavesim.json("run", path)["events"]
    with h5py.File(wavesim.folder / "sim.h5") as result:
        passed = result["traces"][:].sum() * result.attrs["dt"] * 1500
    assert passed == pytest.approx(10, rel=1e-3)


def test_a_sharp_map_gets_advice_that_works(wavesim, config):
    y, x = np.mgrid[:40, :48]
    np.save(wavesim.folder / "disc.npy", 1.0 * (np.hypot(x - 24, y - 22) < 5))
    path = config(initial='{ pressure = { type = "file"; file = "disc.npy"; }; }', sources=None)
    (warning,) = wavesim.json("check", path)["warnings"]
    assert 'sharp edges, set its smoothing to "on"' in warning
    assert not wavesim.json("check", path, "--set", "initial.smoothing=on")["warnings"]


def test_a_map_that_is_cut_off_gets_advice_that_works(wavesim, config):
    path = config(
        initial='{ pressure = { type = "gaussian"; center = [30, 200]; width = 50; }; }',
        sources=None,
    )
    (warning,) = wavesim.json("check", path)["warnings"]
    assert "ends abruptly" in warning and 'set smoothing = "on"' in warning
    smoothed = wavesim.json("check", path, "--set", "initial.smoothing=on")
    assert smoothed["trace_error"] < 0.01 and not smoothed["warnings"]


def test_a_uniform_pressure_errs_at_a_free_obstacle(wavesim, config):
    path = config(
        initial="{ pressure = 1; }",
        medium=obstacles(DISC + 'obstacle = "free";'),
        boundary='{ all = "rigid"; }',
        sources=None,
    )
    assert wavesim.json("check", path)["trace_error"] > 0.1


def test_a_shape_outside_the_grid_gets_a_warning(wavesim, config):
    outside = 'type = "circle"; center = [900, 100]; radius = 5; pressure = 1;'
    path = config(initial=shapes(DISC + "pressure = 1;", outside), sources=None)
    (warning,) = wavesim.json("check", path)["warnings"]
    assert "initial.shapes[1]: has no effect" in warning and "x from 0 to 470 m" in warning
