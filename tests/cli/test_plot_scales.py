"""What `wavesim plot` reads off a result: the model, maxima and widths, gains and decay."""

import re

import numpy as np
import pytest
from conftest import ROOT

pytest.importorskip("matplotlib")

from panels import assert_in_proportion, drawn, legend, stored, titles

from wavesim.plot import data
from wavesim.plot.gain import gained
from wavesim.plot.style import amount
from wavesim.plot.views import VIEWS

pytestmark = pytest.mark.slow

# A plane pulse in air, which goes to and fro between the top and the bottom.
DUCT = {
    "grid": "{ nx = 2; ny = 101; dx = 0.04; }",
    "time": "{ duration = 0.6; }",
    "medium": "{ speed = 343.0; }",
    "sources": "( { x = 0.0; y = 0.9; frequency = 300.0; } )",
    "receivers": "( { x = 0.0; y = 1.7; } )",
}


@pytest.fixture
def result(wavesim, config):
    """Runs the small config with those changes."""

    def run(**groups):
        wavesim("run", config(**groups), "--backend", "cpu", "--force")
        return wavesim.folder / "sim.h5"

    return run


def test_the_overview_has_density_initial_pressure_and_sides(result, tmp_path):
    pressure = np.outer(np.hanning(40), np.hanning(48))
    np.save(tmp_path / "p.npy", pressure)
    layer = '{ type = "layer"; top = 250.0; density = 2000.0; }'
    path = result(
        medium=f"{{ speed = 1500.0; density = 1000.0; shapes = ( {layer} ); }}",
        initial='{ pressure = { file = "p.npy"; }; }',
        boundary="""{ all = { diffuse_absorption = 0.2; }; left = { absorption = 0.5; };
                      top = "free"; bottom = "absorbing"; }""",
    )
    density, initial, *_ = drawn(path, "overview")
    assert titles([density]) == ["Model: density; speed 1500 m/s"]
    assert titles([initial]) == [f"Model: initial pressure up to {1e3 * pressure.max():.1f} mPa"]
    assert density.images[0].get_array()[[0, -1], 0].tolist() == [1000, 2000]
    assert_in_proportion(initial.images[0].get_array(), pressure)
    assert legend(density)[-3:] == ["wall and its absorption", "free side", "absorbing side"]
    left, right, top, bottom = (side.get_edgecolor() for side in density.spines.values())
    assert left == right and len({left, top, bottom}) == 3
    walls = {(0, 0.5): "0.5", (1, 0.5): "0.2 diffuse"}
    receivers = {(100, 100): "0", (200, 100): "1", (300, 100): "2"}
    assert {tuple(text.xy): text.get_text() for text in density.texts} == walls | receivers


def test_coordinates_are_the_users_and_dead_receivers_are_left_out(result):
    path = result(
        grid="{ nx = 48; ny = 40; dx = 10.0; origin = [512000.0, -100.0]; }",
        sources="( { x = 512200.0; y = 50.0; frequency = 15.0; } )",
        receivers="( { from = [511950.0, 0.0]; to = [512130.0, 0.0]; count = 13; } )",
    )
    model, field, gather, _ = drawn(path, "overview", gain="none")
    for axes in model, field:
        assert (axes.get_xlim(), axes.get_ylim()) == ((511995, 512475), (295, -105))
    assert model.collections[0].get_offsets()[:, 0].tolist() == list(range(512010, 512131, 15))
    assert legend(model)[0] == "9 receivers, and 4 dead"
    assert_in_proportion(gather.images[0].get_array(), stored(path, "traces")[:, 4:])
    assert gather.get_xlim() == (512002.5, 512137.5)
    [lines] = drawn(path, "traces", receivers=[range(3, 5)])
    assert [text.get_text() == "dead" for text in lines.texts] == [True, False]


def test_padding_is_not_drawn(result):
    line = "{ from = [100.0, 100.0]; to = [300.0, 100.0]; count = %d; }"
    path = result(
        receivers=None,
        shots=f"( {{ receivers = ( {line % 12} ); }}, {{ receivers = ( {line % 10} ); }} )",
    )
    model, _, gather, _ = drawn(path, "overview", shot=1)
    assert legend(model)[0] == "10 receivers"
    assert gather.images[0].get_array().shape[1] == 10


@pytest.mark.parametrize("pixels", [2000, 7])
def test_a_map_ends_at_its_maximum_and_gives_its_widths(result, tmp_path, monkeypatch, pixels):
    """The peak of a step from a Gaussian is that Gaussian. With few pixels the map is thinned."""
    monkeypatch.setattr(data, "PIXELS", pixels)
    monkeypatch.setattr(data, "BLOCK_VALUES", 500)
    x, y = 10.0 * np.arange(48), 10.0 * np.arange(40)[:, None]
    np.save(tmp_path / "p.npy", 6e4 * 0.5 ** (((x - 230) / 43) ** 2 + ((y - 170) / 76) ** 2))
    path = result(
        time="{ dt = 1.0e-5; steps = 1; }",
        sources=None,
        initial='{ pressure = { file = "p.npy"; }; }',
        output="{ maps = { peak = true; }; }",
    )
    [axes] = drawn(path, "maps")
    assert titles([axes]) == ["Peak pressure: max 60 kPa"]
    assert axes.images[0].get_clim() == (-40, axes.images[0].get_array().max()) == (-40, 0)
    place, widths = legend(axes)[0].split("\n")
    assert place == "maximum at (230, 170) m"
    assert np.allclose([float(w) for w in re.findall(r"(\S+) m in", widths)], [86, 152], rtol=0.01)
    if pixels > 48:
        peak = stored(path, "peak")
        assert np.allclose(10 ** (axes.images[0].get_array() / 20), peak / peak.max())
    [linear] = drawn(path, "maps", decibels=None)
    assert np.allclose([linear.images[0].get_clim()[1], linear.images[0].get_array().max()], 60)


@pytest.mark.parametrize(
    "array",
    [
        "from = [60.0, 20.0]; to = [400.0, 20.0]; focus = [230.0, 280.0];",
        "center = [230.0, 280.0]; radius = 260.0; aperture = 300.0; facing = 90;",
    ],
)
def test_a_focus_is_marked_though_the_maximum_is_elsewhere(result, tmp_path, array):
    """An initial pressure stands for the beam, of an array that has not begun to sound."""
    x, y = 10.0 * np.arange(48), 10.0 * np.arange(40)[:, None]
    beam = 300 * 0.5 ** (((x - 240) / 30) ** 2 + ((y - 260) / 50) ** 2)
    np.save(tmp_path / "p.npy", beam + 900 * 0.5 ** (((x - 100) ** 2 + (y - 90) ** 2) / 900))
    path = result(
        time="{ dt = 1.0e-5; steps = 1; }",
        sources=f"( {{ {array} count = 16; frequency = 15.0; }} )",
        initial='{ pressure = { file = "p.npy"; }; }',
        output="{ maps = { peak = true; }; }",
    )
    assert legend(*drawn(path, "maps")) == [
        "maximum at (100, 90) m",
        "focus of 300 Pa at (240, 260) m\nwidth at −6 dB: 60 m in x, 100 m in y",
    ]


def test_a_factor_of_ten_in_intensity_and_heating_is_ten_decibels(result):
    path = result(
        medium="{ speed = 1500.0; density = 1000.0; q = 50.0; }",
        output="{ maps = { intensity = true; heating = true; }; }",
    )
    units = {"intensity": "W/m²", "heating": "W/m³"}
    for axes, name in zip(drawn(path, "maps"), units, strict=True):
        values = stored(path, name)
        assert titles([axes]) == [f"{name.title()}: max {amount(values.max(), units[name])}"]
        assert np.allclose(10 ** (axes.images[0].get_array() / 10), values / values.max())


def test_velocity_is_drawn_in_its_units(result):
    path = result(
        medium="{ speed = 1500.0; density = 1000.0; }",
        output='{ record = ["pressure", "velocity"]; }',
    )
    _, _, _, vx, vy, _ = drawn(path, "overview")
    for axes, name in (vx, "vx"), (vy, "vy"):
        trace = stored(path, f"traces_{name}")[:, 0]
        assert titles([axes]) == [f"Traces of {name}, each scaled to its peak"]
        assert_in_proportion(axes.lines[0].get_ydata()[::2], trace)
        assert axes.texts[0].get_text() == f"{1e9 * np.abs(trace).max():.4g} nm/s"


@pytest.mark.parametrize("gain", ["auto", "agc"])
def test_a_gain_shows_an_echo_a_hundred_times_weaker(gain):
    rng = np.random.default_rng(1)
    times = np.linspace(0, 1, 1000)

    def pulses(at):
        delays = times[:, None] - at - rng.uniform(0, 0.02, 30)
        return np.sinc(100 * delays) * np.exp(-((50 * delays) ** 2))

    for size in 10.0 ** rng.uniform(-20, 20, 5):
        values = size * (pulses(0.1) + 0.01 * pulses(rng.uniform(0.5, 0.9)))
        shown, _ = gained(values, times, gain)
        assert 0.5 < np.abs(shown[400:]).max() / np.abs(shown[:400]).max() < 2
        assert np.array_equal(np.sign(shown), np.sign(values))


def test_the_tail_of_a_pulse_gets_no_gain():
    times = np.linspace(0, 1, 1000)
    delay = (times[:, None] - 0.3) / 0.01
    values = (1 - delay**2) / (1 + delay**2) ** 2 * np.ones(10)
    assert gained(values, times, "auto")[1] == ""


def test_the_default_gain_is_the_same_for_all_traces_and_is_named(result):
    layer = '{ type = "layer"; top = 350.0; speed = 1650.0; }'
    path = result(
        time="{ dt = 1.0e-3; steps = 500; }",
        medium=f"{{ speed = 1500.0; shapes = ( {layer} ); }}",
        receivers="( { from = [100.0, 100.0]; to = [300.0, 100.0]; count = 11; } )",
    )
    traces = stored(path, "traces")[50:]
    [axes] = drawn(path, "gather")
    factor = axes.images[0].get_array()[50:] / traces
    assert np.allclose(factor, factor[:, :1]) and np.diff(factor[:, 0]).min() > -1e-6
    rise = 20 * np.log10(factor[-1, 0] / factor[0, 0])
    assert titles([axes]) == [f"Gather, time gain rising to {rise:.0f} dB"]
    [axes] = drawn(path, "gather", gain=2.0)
    squares = stored(path, "time")[50:, None] ** 2
    assert_in_proportion(axes.images[0].get_array()[50:], traces * squares)


def test_a_room_gets_its_reverberation_time(result):
    walls = "top = { absorption = 0.2; }; bottom = { absorption = 0.2; };"
    path = result(boundary=f'{{ all = "rigid"; {walls} }}', **DUCT)
    expected = -6 * 4 / 343 / np.log10(0.8)
    assert f"Decay: reverberation time T30 = {expected:.2f} s" in titles(drawn(path, "overview"))
    _, octaves = drawn(path, "decay")
    bands = [label.get_text() for label in octaves.get_xticklabels()]
    assert bands[:4] == ["63 Hz", "125 Hz", "250 Hz", "500 Hz"]
    assert np.allclose(octaves.containers[0].lines[0].get_ydata()[:4], expected, rtol=0.05)


@pytest.mark.parametrize("obstacle", ["{ absorption = 0.2; }", '"rigid"'])
def test_a_room_drawn_from_obstacles_gets_its_decay(result, obstacle):
    """Its walls are 3.2 m apart, and beyond them are absorbing sides."""
    solid = f'{{ type = "layer"; obstacle = {obstacle}; }}'
    air = '{ type = "rectangle"; from = [-1.0, 0.42]; to = [1.0, 3.62]; speed = 343.0; }'
    path = result(
        boundary='{ all = "absorbing"; left = "rigid"; right = "rigid"; }',
        **DUCT | {"medium": f"{{ speed = 343.0; shapes = ( {solid}, {air} ); }}"},
    )
    title = titles(drawn(path, "overview"))[3]
    if obstacle == '"rigid"':
        assert title == "Decay: the sound does not decay within the record"
    else:
        time = float(re.fullmatch(r"Decay: reverberation time T30 = (\S+) s", title)[1])
        assert time == pytest.approx(-6 * 3.2 / 343 / np.log10(0.8), rel=0.03)


def test_a_room_without_loss_gets_no_reverberation_time(result):
    path = result(boundary='{ all = "rigid"; }', **DUCT)
    assert "Decay: the sound does not decay within the record" in titles(drawn(path, "overview"))


def test_an_offset_does_not_hide_a_rooms_field(result):
    pulse = '( { x = 0.0; y = 0.9; wavelet = "gaussian"; frequency = 300.0; } )'
    path = result(
        boundary='{ all = "rigid"; top = { absorption = 0.1; }; }', **DUCT | {"sources": pulse}
    )
    [axes] = drawn(path, "snapshot")
    final = stored(path, "final").astype(float)
    assert "less an offset" in titles([axes])[0]
    assert_in_proportion(axes.images[0].get_array(), final - np.median(final))


def test_open_water_gets_no_decay(result):
    assert not any("Decay" in title for title in titles(drawn(result(), "overview")))


@pytest.mark.parametrize("name", ["box", "lossy", "room", "single", "survey"])
def test_results_of_the_first_release_are_drawn(name):
    path = ROOT / "tests" / "released" / "0.1.0" / f"{name}.h5"
    panels = {view: drawn(path, view) for view in VIEWS}
    assert len(panels["overview"]) >= 4
    assert np.array_equal(panels["model"][0].images[0].get_array(), stored(path, "medium/speed"))
