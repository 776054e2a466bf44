"""output.maps.intensity and heating. validation/ holds them to closed forms."""

import h5py
import numpy as np
import pytest
from runs import outputs

MAPS = ("intensity", "heating")
SHAPES = """{ type = "circle"; center = [330, 240]; radius = 61;
              speed = 1900; density = 1500; q = 9; },
            { type = "rectangle"; from = [55, 255]; to = [105, 305]; obstacle = "rigid"; }"""
SOURCES = {
    "sine": '( { x = 200; y = 150; wavelet = "sine"; frequency = 15; } )',
    "pulse": "( { x = 200; y = 150; frequency = 12; } )",
}
DISC = '{ type = "circle"; center = [100, 100]; radius = 30; pressure = 1; }'
ALL = "intensity = true; heating = true;"


def maps(wavesim, name="sim.h5"):
    return np.array(list(outputs(wavesim, name, MAPS).values()))


@pytest.fixture
def scene(config):
    def write(source="sine", asked=ALL, **groups):
        defaults = {
            "time": "{ steps = 200; }",
            "medium": f"{{ speed = 1500; density = 1000; shapes = ({SHAPES}); }}",
            "sources": SOURCES[source],
            "output": f"{{ maps = {{ start = 0.1; {asked} }}; }}",
        }
        return config(**defaults | groups)

    return write


@pytest.mark.parametrize("source", SOURCES)
def test_each_node_has_its_own_medium(wavesim, scene, source):
    wavesim("run", scene(source, f"{ALL} rms = true;"))
    with h5py.File(wavesim.folder / "sim.h5") as result:
        assert [result[name].attrs["units"] for name in MAPS] == ["W/m^2", "W/m^3"]
        speed, density, q, obstacle = (
            result["medium"][name][...] for name in ("speed", "density", "q", "obstacle")
        )
        plane_wave = result["rms"][...] ** 2 / (speed * density) * (1 - obstacle)
    intensity, heating = maps(wavesim)
    assert np.allclose(intensity, plane_wave, rtol=0.05, atol=0)
    assert np.array_equal(heating > 0, np.isfinite(q))
    assert "frequency" not in outputs(wavesim, keys=["frequency"])


@pytest.mark.parametrize("source", SOURCES)
def test_other_maps_are_as_without_them(wavesim, scene, source):
    others, found = "rms = true; frequencies = [15, 9];", []
    for asked in (others, f"{others} {ALL}", f"{others} intensity = true;"):
        wavesim("run", scene(source, asked), "--force")
        found.append(outputs(wavesim, keys=("traces", "rms", "amplitude", "phase", "intensity")))
    for first, second in ((found[0], found[1]), (found[2], found[1])):
        assert all(np.array_equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize("source", SOURCES)
def test_the_same_bits_after_a_restart_on_another_backend(wavesim, scene, source, backend):
    wavesim("run", scene(source), "--output", "whole.h5", "--backend", "reference")
    wavesim("run", "sim.cfg", "--set=time.steps=131", "--backend", backend)
    wavesim("restart", "sim.checkpoints", "--set=time.steps=200", "--threads", 2)
    compared = wavesim.json("compare", "sim.h5", "whole.h5")["datasets"]
    assert compared["/intensity"]["values"] == compared["/heating"]["values"] == 48 * 40
    assert wavesim.json("info", "sim.h5")["datasets"]["/heating"]["shape"] == [40, 48]


def test_ranks_give_the_same_bits(wavesim, ranks, scene):
    wavesim("run", scene("pulse"), "--output", "whole.h5")
    ranks(3)("run", "sim.cfg")
    wavesim("compare", "sim.h5", "whole.h5")


def test_each_shot_has_its_own_frequencies(wavesim, scene):
    lists = [SOURCES["sine"], SOURCES["pulse"], SOURCES["sine"].replace("15;", "9;")]
    shots = ", ".join(f"{{ sources = {sources}; }}" for sources in lists)
    loss = ("--set=medium.q_band=[2,30]", "--set=medium.q_frequency=12")
    wavesim("run", scene(shots=f"({shots})", sources=None), "--output", "line.h5", *loss)
    for shot, sources in enumerate(lists):
        wavesim("run", scene(sources=sources), "--force", *loss)
        survey, alone = maps(wavesim, "line.h5")[:, shot], maps(wavesim)
        for ours, theirs in zip(survey, alone, strict=True):
            assert np.allclose(ours, theirs, rtol=0.01, atol=1e-3 * theirs.max())


def test_an_aperture_has_the_medium_of_its_columns(wavesim, scene):
    density = '{ type = "gradient"; value = 900; gradient = [2, 0]; }'
    path = scene(
        grid="{ nx = 110; ny = 40; dx = 10; }",
        medium=f"{{ speed = 1500; q = 20; density = {density}; }}",
        shots="{ count = 2; source_step = [600, 0]; }",
        receivers=None,
    )
    wavesim("run", path, "--output", "whole.h5")
    wavesim("run", path, "--set=grid.aperture=200")
    near = np.s_[:, 1, 5:25, 70:90]
    assert np.allclose(maps(wavesim)[near], maps(wavesim, "whole.h5")[near], rtol=0.05, atol=0)


def test_a_wrong_number_is_mended(wavesim, scene):
    wavesim("run", scene(receivers=None), "--output", "whole.h5")
    assert len(wavesim.json("run", "sim.cfg", "--inject=derived@200:2")["events"]) == 1
    wavesim("compare", "sim.h5", "whole.h5")


@pytest.mark.parametrize(
    "groups",
    [
        {"sources": '({ x = 100; y = 100; wavelet = "gaussian"; frequency = 12; })'},
        {"sources": None, "initial": f"{{ shapes = ({DISC}); }}"},
        {"sources": '({ x = 100; y = 100; wavelet = "noise"; band = [3, 25]; })'},
        {"boundary": '{ right = "rigid"; bottom = "free"; }', "source": "pulse"},
    ],
    ids=["gaussian", "disc", "noise", "echoes"],
)
def test_heating_follows_the_spectrum_at_a_node(wavesim, scene, groups):
    path = scene(
        medium="{ speed = 1500; density = 1000; q = 100; }",
        time="{ duration = 4; }",
        receivers="({ x = 300; y = 100; })",
        output="{ maps = { start = 0; heating = true; }; }",
        **groups,
    )
    wavesim("run", path)
    with h5py.File(wavesim.folder / "sim.h5") as result:
        trace, dt, found = result["traces"][:, 0], result.attrs["dt"], result["heating"][10, 30]
    faded = np.r_[trace, np.linspace(trace[-1], 0, 4 * len(trace))]
    squares = 2 * abs(np.fft.rfft(faded)) ** 2 / (len(faded) * len(trace))
    loss = np.pi * np.fft.rfftfreq(len(faded), dt) / (100 * 1500)
    assert found / (2 * loss @ squares / (1000 * 1500)) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("power", [0, 1])
def test_a_faint_pulse_beside_a_sine_changes_no_heating(wavesim, scene, power):
    """The waves are passing when the maps begin, which the filters must not take for a jump."""
    loss = f"attenuation = {1e-4 / 15e-6**power}; attenuation_power = {power}; q_band = [2, 40];"
    groups = {
        "medium": f"{{ speed = 1500; density = 1000; q_frequency = 15; {loss} }}",
        "time": "{ duration = 2.4; }",
        "output": "{ maps = { start = 1.2; heating = true; }; }",
    }
    found = []
    for others in "", ", { x = 90; y = 90; frequency = 12; amplitude = 1e-9; }":
        sources = SOURCES["sine"].replace(" )", f"{others} )")
        wavesim("run", scene(sources=sources, **groups), "--force")
        found.append(outputs(wavesim, keys=["heating"])["heating"][1:])
    assert abs(found[1] / found[0] - 1).max() < 0.02


def test_a_static_pressure_does_not_heat(wavesim, scene):
    sides = "; ".join(f'{side} = "rigid"' for side in ("left", "right", "top", "bottom"))
    np.save(wavesim.folder / "level.npy", np.full((40, 48), 1e5))
    initial = '{ pressure = { type = "file"; file = "level.npy"; }; }'
    wavesim("run", scene(sources=None, initial=initial, boundary=f"{{ {sides}; }}"))
    intensity, heating = maps(wavesim)
    assert intensity.any() and not heating.any()


@pytest.mark.parametrize(
    ("settings", "status", "words"),
    [
        ({"medium": "{ speed = 1500; }"}, 2, "maps.intensity: needs the medium's density"),
        ({"medium": "{ speed = 1500; density = 1000; }"}, 0, "will be zero"),
    ],
)
def test_what_is_in_the_way_is_named(wavesim, scene, settings, status, words):
    assert words in wavesim("check", scene(**settings), status=status).stderr
