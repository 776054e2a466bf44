"""Arrays: their positions, kinds, elements and signals."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.io.wavfile
from runs import answer, checkpoints, outputs, positions

LINE = "from = [120, 153]; to = [330, 171]; count = 4;"
PULSE = "frequency = 15;"
AUTOMATIC = "{ duration = 0.3; }"
FLOAT64 = '{ precision = "float64"; }'
SIGNALS = np.hanning(40)[:, None] * np.sin(np.arange(40)[:, None] / [2, 3, 2.5, 4])


@pytest.fixture
def traces(wavesim, config):
    """The traces of sources, each given by the settings of its group."""

    def run(*sources, **groups):
        listed = "(" + ", ".join(f"{{ {source} }}" for source in sources) + ")"
        wavesim("run", config(sources=listed, **{"scheme": FLOAT64} | groups), "--force")
        return outputs(wavesim)["traces"]

    return run


def assert_close(found, expected, share=1e-9):
    assert np.abs(expected).max() > 0
    np.testing.assert_allclose(found, expected, rtol=0, atol=share * np.abs(expected).max())


def listed(points):
    return "points = (" + ", ".join(f"[{x!r}, {y!r}]" for x, y in points.tolist()) + ");"


@pytest.mark.parametrize(
    ("settings", "degrees"),
    [
        ("count = 4;", [0, 90, 180, 270]),
        ("count = 3; angles = [180, 90];", [180, 135, 90]),
        ("count = 3; angles = [30, 390];", [30, 150, 270]),
        ("count = 3; aperture = 100; facing = 90;", [-70, -90, -110]),
    ],
)
def test_rings_and_arcs(wavesim, traces, settings, degrees):
    circle = f"center = [230, 200]; radius = 100; {settings}"
    traces(circle + PULSE, receivers=f"({{ {circle} }})")
    turn = np.exp(1j * np.radians(degrees))
    for kind in ("source", "receiver"):
        assert_close(positions(wavesim, kind), np.c_[230 + 100 * turn.real, 200 + 100 * turn.imag])


def test_positions_from_files(wavesim, traces):
    points = np.array([[100.5, 100], [200, 150.25], [300, 120]])
    expected = traces(listed(points) + PULSE, receivers=f"({{ {listed(points)} }})")
    (wavesim.folder / "sim.h5").rename(wavesim.folder / "earlier.h5")
    np.savetxt(wavesim.folder / "p.csv", points, delimiter=",", header="x,y", comments="")
    scipy.io.savemat(wavesim.folder / "p.mat", {"points": points})
    for name in ("earlier.h5", "p.csv", "p.mat"):
        file = f'file = "{name}";'
        found = traces(f"points = {{ {file} }}; {PULSE}", receivers=f"({{ {file} }})")
        assert np.array_equal(found, expected)


@pytest.mark.parametrize("time", ["{ dt = 1e-3; steps = 200; }", AUTOMATIC])
@pytest.mark.parametrize("reverse", ["false", "true"])
def test_each_element_has_its_signal_delay_and_weight(wavesim, traces, time, reverse):
    delays, weights = [0, 0.0131, 0.0131, 0.004], [1, -2, 0.5, 3]
    np.save(wavesim.folder / "all.npy", SIGNALS)
    np.savetxt(wavesim.folder / "weights.txt", weights)
    file = f'wavelet = "file"; rate = 250; reverse = {reverse}; file ='
    lists = f'delays = {delays}; weights = {{ file = "weights.txt"; }};'
    singles = []
    for k, (x, y) in enumerate(np.linspace([120, 153], [330, 171], 4)):
        np.save(wavesim.folder / f"{k}.npy", SIGNALS[:, k])
        # A reversed source's own delay is rounded to a step, so that takes an array's instead.
        pair = f"points = ([200, 200], [{x}, {y}]);"
        own = f"delays = [0, {delays[k]}]; weights = [0, {weights[k]}];"
        plain = f"x = {x}; y = {y}; delay = {delays[k]}; amplitude = {weights[k]};"
        singles.append(f'{pair + own if reverse == "true" else plain} {file} "{k}.npy";')
    # The absorbing layers would be tuned to each file's own band.
    box = {"time": time, "boundary": '{ all = "free"; }'}
    assert_close(traces(f'{LINE} {lists} {file} "all.npy";', **box), traces(*singles, **box), 1e-8)


def test_formats_of_signals(wavesim, traces):
    folder, times = wavesim.folder, np.arange(40) / 250
    np.save(folder / "a.npy", SIGNALS)
    np.save(folder / "rows.npy", SIGNALS.T)
    np.savetxt(folder / "bare.txt", SIGNALS)
    np.savetxt(folder / "timed.txt", np.c_[times, SIGNALS])
    table, header = np.c_[SIGNALS[:, 0], times, SIGNALS[:, 1:]], "e1,time (s),e2,e3,e4"
    np.savetxt(folder / "named.csv", table, delimiter=",", header=header, comments="")
    scipy.io.savemat(folder / "a.mat", {"p": SIGNALS.T})
    scipy.io.wavfile.write(folder / "a.wav", 250, SIGNALS)
    source = LINE + 'wavelet = "file"; file = '
    expected = traces(source + '"a.npy"; rate = 250;')
    for settings in (
        '"rows.npy"; rate = 250; transpose = true;',
        '"a.mat"; rate = 250; transpose = true;',
        '"bare.txt"; rate = 250;',
        '"timed.txt";',
        '"named.csv";',
        '"a.wav";',
    ):
        assert np.array_equal(traces(source + settings), expected), settings


def test_signals_from_a_shot_of_a_result(wavesim, config, traces):
    survey = config("survey.cfg", shots="({}, { receivers = ({ points = ([9, 9], [99, 99]); }); })")
    source = 'points = ([100, 100], [300, 200]); wavelet = "file"; file = '
    wavesim("run", survey)
    np.save(wavesim.folder / "a.npy", outputs(wavesim, "survey.h5")["traces"][1, :, :2])
    assert np.array_equal(traces(source + '"survey.h5"; shot = 1;'), traces(source + '"a.npy";'))
    path = config(sources=f'({{ {source} "survey.h5"; }})')
    assert "set shot to one of 0 to 1" in wavesim("check", path, status=2).stderr


def test_reverse_plays_a_file_backward(wavesim, traces):
    np.save(wavesim.folder / "a.npy", SIGNALS[:30])
    np.save(wavesim.folder / "b.npy", SIGNALS[29::-1])
    source = LINE + 'kind = "pressure"; wavelet = "file"; rate = 250;'
    assert_close(
        traces(source + 'file = "a.npy"; reverse = true;'), traces(source + 'file = "b.npy";')
    )


def test_a_focus_behind_the_array_makes_a_diverging_wave(traces):
    line = "from = [120, 30]; to = [330, 30]; count = 4;" + PULSE
    paths = np.hypot(np.linspace(120, 330, 4) - 200, 130)
    expected = traces(f"{line} delays = {((paths - paths.min()) / 1500).tolist()};")
    assert_close(traces(line + "focus = [200, -100];"), expected)
    assert_close(traces(line + "virtual_source = [200, 160];"), expected)
    paths = np.hypot(np.linspace(120, 330, 4) - 200, 570)
    converging = traces(f"{line} delays = {((paths.max() - paths) / 1500).tolist()};")
    assert_close(traces(line + "focus = [200, 600];"), converging)


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_points_does_not_matter(traces, seed):
    random = np.random.default_rng(seed)
    angles = np.linspace(0, random.uniform(2, 5), 24) + random.uniform(0, 7)
    points = [230, 200] + 90 * np.c_[np.cos(angles), np.sin(angles)]
    source = f'kind = "pressure"; {PULSE} {"element_width = 7;" * (seed % 2)}'
    shuffled = random.permutation(points if seed % 2 else np.r_[points, points[:5]])
    assert_close(traces(source + listed(shuffled)), traces(source + listed(points)), 1e-7)


@pytest.mark.parametrize("kind", ["", 'kind = "force"; direction = [1, -2];'])
def test_a_wide_element_is_the_mean_of_its_points(traces, kind):
    along = 60 * ((np.arange(120) + 0.5) / 120 - 0.5)
    points = [203, 208] + along[:, None] * [np.sin(np.pi / 6), -np.cos(np.pi / 6)]
    expected = traces(listed(points) + kind + PULSE) / 120
    wide = "x = 203; y = 208; element_width = 60; facing = 30;"
    assert_close(traces(wide + kind + PULSE), expected, 1e-3)


def test_a_wide_receiver_records_the_mean_of_its_points(wavesim, config):
    along = 60 * ((np.arange(120) + 0.5) / 120 - 0.5)
    points = [303, 258] + along[:, None] * [np.sin(np.pi / 6), -np.cos(np.pi / 6)]
    wide = "points = ([-50, 9], [303, 258]); element_width = 60; facing = 30;"
    path = config(
        receivers=f"({{ {wide} }}, {{ {listed(points)} }})",
        medium="{ speed = 1500; density = 1000; }",
        output='{ record = ["pressure", "velocity"]; }',
    )
    wavesim("run", path)
    for found in outputs(wavesim, keys=("traces", "traces_vx", "traces_vy")).values():
        assert not found[:, 0].any()
        assert_close(found[:, 1], found[:, 2:].mean(axis=1), 1e-3)


def test_wide_receivers_across_the_cuts_between_ranks(wavesim, config, ranks):
    grid = "{ nx = 48; ny = 80; dx = 10; }"
    line = "({{ from = [300, 150]; to = [310, 600]; count = 10; element_width = {}; }})"
    path = config(grid=grid, receivers=line.format(540), time="{ duration = 0.5; }")
    expected = answer(wavesim, "run", path)
    assert answer(ranks(2), "run", path, "--force", "--backend", "cpu") == expected
    path = config(grid=grid, receivers=line.format(900))
    assert "use fewer ranks" in ranks(2)("run", path, "--force", status=2).stderr


def test_an_aperture_holds_wide_elements_and_leaves_the_focus_alone(wavesim, traces):
    np.save(wavesim.folder / "p.npy", [[900.0, 100], [900, 200], [900, 300]])
    scene = {"grid": "{ nx = 200; ny = 40; dx = 10; }", "shots": "{ count = 1; }"}
    scene["receivers"] = "({ x = 1100; y = 100; element_width = 500; facing = 90; })"
    source = 'points = { file = "p.npy"; }; focus = [100, 150];' + PULSE
    expected = traces(source, **scene)
    scene["grid"] = "{ nx = 200; ny = 40; dx = 10; aperture = 10; }"
    assert_close(traces(source, **scene), expected, 2e-3)


@pytest.mark.parametrize("time", ["{ dt = 1e-3; duration = 0.5; }", "{ duration = 0.5; }"])
@pytest.mark.parametrize(
    "wavelet",
    [
        'wavelet = "sine"; frequency = 8; ramp_cycles = 0; delay = 0.0123;',
        'wavelet = "tone_burst"; frequency = 10; cycles = 2;',
        'wavelet = "noise"; band = [4, 12];',
    ],
)
def test_pressure_is_what_a_line_of_monopoles_emits_over_time(traces, wavesim, time, wavelet):
    duct = {
        "grid": "{ nx = 30; ny = 2; dx = 10; }",
        "time": time,
        "boundary": '{ top = "periodic"; bottom = "periodic"; }',
        "receivers": "({ x = 200; y = 0; })",
    }
    line = "from = [100, 0]; to = [100, 10]; count = 2;" + wavelet
    slope = np.gradient(traces(line, **duct)[:, 0], wavesim.json("check", "sim.cfg")["dt"])
    found = traces(line + 'kind = "pressure";', **duct)[:, 0]
    assert_close(found[:-1], slope[:-1] * 2 * 10 / 1500, 0.04)


@pytest.mark.parametrize("face", ["", "element_width = 10;", "element_width = 10; facing = 0;"])
def test_a_line_between_periodic_sides_counts_its_ends_once(traces, face):
    duct = {"boundary": '{ top = "periodic"; bottom = "periodic"; }'}
    line = f'kind = "pressure"; {PULSE} {face} from = [100, 0];'
    expected = traces(line + "to = [100, 390]; count = 40;", **duct)
    assert_close(traces(line + "to = [100, 400]; count = 41;", **duct), expected)
    shuffled = listed(np.c_[np.full(41, 100), np.arange(41) * 7 % 41 * 10])
    assert_close(traces(f'kind = "pressure"; {PULSE} {face} {shuffled}', **duct), expected)


def test_rows_that_face_each_other_keep_their_strength(traces):
    rows = [np.c_[np.arange(100, 261, 40), np.full(5, y)] for y in (150, 310)]
    source = f'kind = "pressure"; element_width = 38; {PULSE}'
    expected = traces(*(source + listed(row) for row in rows))
    assert_close(traces(source + listed(np.vstack(rows))), expected, 0.05)


NODES = np.stack(np.meshgrid(np.arange(0.0, 480, 10), np.arange(0.0, 400, 10)), -1).reshape(-1, 2)
RADII = np.hypot(*(NODES - [230, 200]).T)


def ring_of(layout):
    if layout == "thick":
        return NODES[abs(RADII - 175) < 13]
    turns = np.arange(4000) / 4000 if layout == "nodes" else np.arange(60) / 60
    if layout == "uneven":
        turns = np.random.default_rng(1).uniform(size=400)
    points = 180 * np.c_[np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)]
    return [230, 200] + (np.unique(points.round(-1), axis=0) if layout == "nodes" else points)


@pytest.mark.parametrize(
    ("layout", "face", "share"),
    [
        ("nodes", "", 0.01),
        ("thick", "", 0.01),
        ("uneven", "", 0.04),
        ("even", "element_width = 9;", 0.01),
    ],
)
def test_any_ring_gives_the_initial_pressure_back(wavesim, config, layout, face, share):
    ring = listed(ring_of(layout)) + face
    disc = '{ shapes = ({ type = "circle"; center = [250, 170]; radius = 30; pressure = 1; }); }'
    scene = {"sources": None, "initial": disc, "time": "{ duration = 0.6; }", "boundary": None}
    wavesim("run", config("ring.cfg", receivers=f"({{ {ring} }})", **scene))
    played = 'kind = "pressure"; wavelet = "file"; file = "ring.h5"; reverse = true;'
    source = f"({{ {ring} {played} }})"
    wavesim("run", config(sources=source, time=None, receivers=None, boundary=None))
    with h5py.File(wavesim.folder / "ring.h5") as result:
        expected = result["medium/initial_pressure"][10:30, 13:33]
    assert_close(outputs(wavesim)["final"][10:30, 13:33], expected, share)


MIXED = """(
  { center = [230, 200]; radius = 150; aperture = 200; facing = 0; count = 5; element_width = 38;
    kind = "pressure"; wavelet = "sine"; frequency = 12; steer = 10; },
  { from = [300, 60]; to = [310, 330]; count = 9; kind = "pressure";
    wavelet = "noise"; band = [5, 15]; },
  { x = 203; y = 198; kind = "force"; direction = [1, 2]; frequency = 15; amplitude = 99; } )"""
REVERSED = """( { center = [230, 200]; radius = 40; count = 4; kind = "pressure"; reverse = true;
                  wavelet = "file"; file = "a.npy"; rate = 150; } )"""
LAYERED = """{ speed = 1500; density = 1000;
               shapes = ({ type = "layer"; top = 204; speed = 1700; density = 1400; }); }"""


@pytest.fixture(params=[MIXED, REVERSED], ids=["mixed", "reversed"])
def varied(request, wavesim, config):
    np.save(wavesim.folder / "a.npy", SIGNALS)
    wide = "({ center = [230, 200]; radius = 90; count = 7; element_width = 35; })"
    scene = {"sources": request.param, "receivers": wide, "medium": LAYERED, "time": AUTOMATIC}
    return lambda **groups: config(**scene, **groups)


def test_every_backend_and_the_stored_config_agree(wavesim, varied, backend):
    expected = answer(wavesim, "run", varied(), "--backend", "reference")
    with h5py.File(wavesim.folder / "sim.h5") as result:
        (wavesim.folder / "sim.cfg").write_text(result["config"].asstr()[()])
    assert answer(wavesim, "run", "sim.cfg", "--force", "--backend", backend) == expected


def test_ranks_agree(wavesim, varied, ranks):
    expected = answer(wavesim, "run", varied())
    assert answer(ranks(3), "run", varied(), "--force", "--backend", "cpu") == expected


def test_an_extended_run_agrees(wavesim, varied):
    expected = answer(wavesim, "run", varied())
    wavesim("run", varied(), "--force", "--set", "time.steps=40")
    (wavesim.folder / "a.npy").unlink()
    assert (
        answer(wavesim, "restart", checkpoints(wavesim)[-1], "--set", "time.duration=0.3")
        == expected
    )


def test_a_shot_of_a_survey_agrees(wavesim, varied):
    wavesim("run", varied())
    expected = outputs(wavesim)["traces"]
    wavesim("run", varied(shots="({ source_shift = [12.5, 3]; }, {})"), "--force")
    assert np.array_equal(outputs(wavesim)["traces"][1], expected)


def test_a_time_reversal_ends_where_the_waves_refocus(wavesim, config):
    np.save(wavesim.folder / "a.npy", SIGNALS)
    report = wavesim.json("check", config(sources=REVERSED, time=None, receivers=None))
    assert report["steps"] == np.ceil(39 / 150 / report["dt"]) and not report["warnings"]
    report = wavesim.json("check", "sim.cfg", "--set", "time.duration=0.2")
    assert "refocus at step" in report["warnings"][0]


def test_files_that_refocus_at_different_steps_get_a_warning(wavesim, config):
    np.save(wavesim.folder / "a.npy", SIGNALS)
    np.save(wavesim.folder / "b.npy", SIGNALS[:30])
    shots = f"({{}}, {{ sources = {REVERSED.replace('a.npy', 'b.npy')}; }})"
    path = config(sources=REVERSED, shots=shots, time=None, receivers=None)
    delay = wavesim("check", path).stderr.split("equally long, or add ")[1].split()[0]
    mended = wavesim("check", path, "--set", f"shots[1].sources[0].delay={delay}")
    assert "equally long" not in mended.stderr


def test_the_photoacoustic_example_gives_its_initial_pressure_back(wavesim):
    for name in ("photoacoustic-ring", "photoacoustic-reconstruction"):
        path = shutil.copy(Path(__file__).parents[2] / "data" / f"{name}.cfg", wavesim.folder)
        assert not wavesim.json("check", path)["warnings"]
        wavesim("run", path)
    with h5py.File(wavesim.folder / "photoacoustic-ring.h5") as ring:
        expected = ring["medium/initial_pressure"][...]
        inside = np.hypot(*np.meshgrid(ring["x"], ring["y"])) < 0.009
    image = outputs(wavesim, "photoacoustic-reconstruction.h5")["final"]
    assert_close(image[inside], expected[inside], 0.01)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ('kind = "pressure";', "give more of them, or an element_width"),
        ('kind = "pressure"; element_width = 210;', "their faces overlap"),
        ("delays = [0, 0, 12.5, 25];", "are in seconds, so point 2 fires after 12.5 s"),
    ],
)
def test_likely_mistakes_get_a_warning(wavesim, config, settings, words):
    path = config(sources=f"({{ {LINE} {settings} frequency = 25; }})")
    assert words in wavesim("check", path).stderr


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ('x = 99; y = 99; kind = "force";', "direction: a force needs"),
        ('x = 99; y = 99; kind = "force"; direction = [0, 0];', "must not be zero"),
        ("x = 99; y = 99; direction = [0, 1];", 'only with kind = "force"'),
        ('x = 99; y = 99; kind = "pressure";', "a lone point has no face"),
        ("points = ([9, 9], [9, 9]); element_width = 5;", "a lone point has no face"),
        ("x = 99; y = 99; facing = 90;", "only with aperture or element_width"),
        ("center = [99, 99]; radius = 9; count = 1; aperture = 9; facing = 0;", "many points"),
        (LINE + "element_width = 1e9;", "wider than the grid"),
        ("x = -5; y = 99; element_width = 50; facing = 90;", "outside the grid"),
        (LINE + "delays = [0, 1];", "has 2 numbers, and needs one for each of the 4"),
        (LINE + "delays = [0, -1, 0, 0];", "that of point 1 is -1 s"),
        (LINE + "weights = 3;", "a number for each point"),
        (LINE + "weights = [1, 1e40, 1, 1];", "float32 can carry"),
        (LINE + "focus = [1, 1]; virtual_source = [1, 1];", "does not go with steer or focus"),
        (LINE + "reverse = true;", 'does not go with wavelet = "ricker"'),
        (LINE + 'wavelet = "file"; file = "rows.npy";', "with transpose = true"),
        ('x = 99; y = 99; wavelet = "file"; file = "rows.npy";', "takes one signal"),
        (
            "center = [99, 99]; radius = 9; count = 3; aperture = 19; facing = 0;",
            "twice the radius",
        ),
    ],
)
def test_mistakes_are_named(wavesim, config, source, words):
    np.save(wavesim.folder / "rows.npy", SIGNALS.T)
    path = config(sources=f"({{ {source} {'' if 'file' in source else PULSE} }})")
    assert words in wavesim("check", path, status=2).stderr
