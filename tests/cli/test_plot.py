"""`wavesim plot`. The views are drawn in this process, where their axes can be inspected."""

import re
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import Command, write_config

pytest.importorskip("matplotlib")

from panels import assert_in_proportion, drawn, stored, titles
from PIL import Image

from wavesim.plot import command as plot
from wavesim.plot.data import Run
from wavesim.plot.style import amount
from wavesim.plot.traces import Traces
from wavesim.plot.views import VIEWS

pytestmark = pytest.mark.slow

RICH = {
    "medium": """{ speed = 1500.0; density = 1000.0; shapes = (
      { type = "layer"; top = 250.0; speed = 2000.0; q = 50.0; },
      { type = "circle"; center = [350.0, 200.0]; radius = 30.0; obstacle = "rigid"; } ); }""",
    "receivers": "( { from = [100.0, 100.0]; to = [300.0, 100.0]; count = 11; } )",
    "output": "{ snapshot_every = 50; maps = { peak = true; frequencies = [15.0]; }; }",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds rich.h5, which met a fault, faster.h5, the survey line.h5, and the silent bare.h5."""
    folder = tmp_path_factory.mktemp("plot")
    runs = {
        "rich": (RICH, "--inject", "nan@120"),
        "faster": (RICH, "--set", "medium.speed=1510"),
        "line": (RICH | {"shots": "{ count = 3; source_step = [-40.0, 0.0]; }"},),
        "bare": ({"sources": None, "initial": "{ pressure = 0.0; }"},),
    }
    for name, (groups, *options) in runs.items():
        path = write_config(folder / f"{name}.cfg", **groups)
        Command(folder)("run", path, "--backend", "cpu", *options)
    return folder


def test_the_model_shows_its_points_with_y_down(folder):
    speed, q = drawn(folder / "rich.h5", "model")
    assert (speed.get_xlabel(), speed.get_ylim()) == ("x (m)", (395, -5))
    assert speed.images[0].get_array()[[0, -1], 0].tolist() == [1500, 2000]
    receivers, source = (points.get_offsets() for points in speed.collections)
    assert (len(receivers), source.tolist()) == (11, [[200, 150]])
    assert titles([speed, q]) == ["Model: speed; density 1000 kg/m³", "Model: Q"]


def test_views_show_the_stored_values(folder):
    path = folder / "rich.h5"
    [gather] = drawn(path, "gather", gain="none")
    assert_in_proportion(gather.images[0].get_array(), stored(path, "traces"))
    assert (gather.get_xlabel(), gather.get_ylabel()) == ("receiver x (m)", "time (ms)")
    [traces] = drawn(path, "traces", receivers=[range(4, 5)])
    assert_in_proportion(traces.lines[0].get_ydata()[::2], stored(path, "traces")[:, 4])
    [snapshot] = drawn(path, "snapshot", time=0.14)
    assert_in_proportion(snapshot.images[0].get_array(), stored(path, "snapshots")[3])
    peak = amount(np.abs(stored(path, "snapshots")[3]).max(), "Pa")
    assert titles([snapshot]) == [f"Pressure at 150 ms: peak {peak}"]
    names = [title.split(":")[0] for title in titles(drawn(path, "maps"))]
    assert names == ["Peak pressure", "Amplitude at 15 Hz", "Phase at 15 Hz"]


def test_a_spectrum_peaks_near_the_source(folder):
    [axes] = drawn(folder / "rich.h5", "spectra", receivers=[range(5, 6)])
    frequencies, decibels = axes.lines[0].get_data()
    assert 10 < frequencies[decibels.argmax()] < 18


def test_events_are_marked_on_the_energy(folder):
    [axes] = drawn(folder / "rich.h5", "energy")
    [marks] = axes.collections
    assert marks.get_label().endswith("transient")
    assert 120 <= marks.get_segments()[0][0, 0] <= 200


def test_a_difference_subtracts_the_second_run(folder):
    a, b = folder / "rich.h5", folder / "faster.h5"
    gather, misfit, field = drawn(a, "difference", other=b, gain="none")
    change = stored(a, "traces") - stored(b, "traces")
    assert_in_proportion(gather.images[0].get_array(), change)
    expected = np.linalg.norm(change, axis=0) / np.linalg.norm(stored(b, "traces"), axis=0)
    assert np.allclose(misfit.lines[0].get_ydata(), expected)
    assert_in_proportion(field.images[0].get_array(), stored(a, "final") - stored(b, "final"))


def test_views_of_a_survey_show_the_chosen_shot(folder):
    path = folder / "line.h5"
    model, _, _, gather, section, *_ = drawn(path, "overview", shot=2, gain="none")
    _, shots, source = (points.get_offsets() for points in model.collections)
    assert (shots[:, 0].tolist(), source.tolist()) == ([200, 160, 120], [[120, 150]])
    traces = stored(path, "traces")
    assert_in_proportion(gather.images[0].get_array(), traces[2])
    assert_in_proportion(section.images[0].get_array(), traces[[0, 1, 2], :, [5, 3, 1]].T)
    amplitude = drawn(path, "maps", shot=1, decibels=None)[1]
    assert_in_proportion(amplitude.images[0].get_array(), stored(path, "amplitude")[1, 0])
    assert titles(drawn(path, "difference", folder / "rich.h5"))[1] == "The traces are equal"


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_silent_run_can_be_drawn(folder):
    for view in ["overview", "gather", "spectra"]:
        for axes in drawn(folder / "bare.h5", view):
            assert np.isfinite(axes.get_xlim() + axes.get_ylim()).all()


def test_long_traces_keep_their_peaks(wavesim, config, tmp_path):
    wavesim("run", config(time="{ dt = 1.0e-3; steps = 9000; }"), "--backend", "cpu")
    times, low, high = Traces(Run(tmp_path / "sim.h5", "")).envelope(np.arange(3))
    traces = stored(tmp_path / "sim.h5", "traces")
    assert len(times) < len(traces) / 2
    assert np.array_equal([low.min(0), high.max(0)], [traces.min(0), traces.max(0)])


def test_amounts_have_fitting_prefixes():
    examples = {(1.5e6, "Hz"): "1.5 MHz", (0.25, "s"): "250 ms", (1, "s"): "1 s", (0, "s"): "0 s"}
    examples |= {(4000, "s"): "4000 s", (3e-30, "Pa"): "3 × 1e-30 Pa"}
    assert {given: amount(*given) for given in examples} == examples


def test_the_command_draws_results_configs_and_animations(wavesim, folder, tmp_path):
    (tmp_path / "rich.png").write_text("a floor plan")
    wavesim("plot", folder / "rich.h5", "--dpi", 30, "--force")
    path = write_config(tmp_path / "a $x^$ é.cfg")
    wavesim("plot", path, "--set", "medium.speed=1600", "--dpi", 30)
    wavesim("plot", folder / "rich.h5", "--output", "a.gif", "--dpi", 30)
    for name, frames in {"rich.png": 1, "a $x^$ é.png": 1, "a.gif": 5}.items():
        with Image.open(tmp_path / name) as picture:
            assert picture.n_frames == frames
            assert len(picture.convert("RGB").getcolors(1 << 24)) > 20


def test_the_help_lists_what_the_script_takes(wavesim):
    text = wavesim("plot", "--help", env={"WAVESIM_PYTHON": "/bin/false"}).stdout
    options = {"--" + name.replace("_", "-") for name in vars(plot.new_parser().parse_args(["a"]))}
    assert set(re.findall(r"(?m)^  (--\S+)", text)) == options - {"--file", "--other"} | {"--help"}
    assert re.findall(r"(?m)^  ([a-z]+)  ", text) == [*VIEWS, "animation"]


def test_the_command_says_what_is_missing(wavesim, folder, tmp_path):
    (tmp_path / "cut.h5").write_bytes((folder / "bare.h5").read_bytes()[:-100])
    assert "damaged" in wavesim("plot", "cut.h5", status=2).stderr
    assert "output.maps" in wavesim("plot", folder / "bare.h5", "--view", "maps", status=2).stderr
    assert "shots 0 to 2" in wavesim("plot", folder / "line.h5", "--shot", 3, status=2).stderr
    absent = {"WAVESIM_PYTHON": str(tmp_path / "python")}
    assert "WAVESIM_PYTHON" in wavesim("plot", "cut.h5", env=absent, status=2).stderr
    (tmp_path / "h5py.py").write_text("raise ModuleNotFoundError(name='h5py')")
    refusal = wavesim("plot", "cut.h5", env={"PYTHONPATH": str(tmp_path)}, status=2).stderr
    assert "lacks h5py" in refusal and "wavesim[plot]" in refusal
    assert not list(tmp_path.glob("*.png"))


@pytest.mark.parametrize("file", ["sim.cfg", "sim.h5"])
def test_a_mask_with_the_pictures_name_is_not_drawn_over(wavesim, config, file):
    mask = wavesim.folder / "sim.png"
    Image.new("L", (48, 40), "white").save(mask)
    before = mask.read_bytes()
    shape = '{ type = "mask"; file = "sim.png"; speed = 1600; }'
    wavesim("run", config(medium=f"{{ speed = 1500; shapes = ( {shape} ); }}"))
    assert "is an input" in wavesim("plot", file, status=2).stderr
    assert mask.read_bytes() == before


@pytest.mark.parametrize("ending", ["png", "jpg", "pdf", "svg", "gif"])
def test_only_a_picture_as_plot_drew_it_is_replaced(wavesim, config, ending, monkeypatch, capsys):
    def draw(*options):
        """Runs the script in this process, which saves importing matplotlib each time."""
        view = () if ending == "gif" else ("--view", "model")
        arguments = (wavesim.folder / "sim.h5", "--output", picture, "--dpi", 30, *view, *options)
        monkeypatch.setattr(sys, "argv", ["plot", *map(str, arguments)])
        return plot.main()

    monkeypatch.setenv("WAVESIM", str(wavesim.program))
    wavesim("run", config(output="{ snapshot_every = 100; }"))
    picture = wavesim.folder / f"mine.{ending}"
    picture.write_text("a floor plan")
    assert draw() == 2
    assert "--force" in capsys.readouterr().err
    assert picture.read_text() == "a floor plan"
    assert draw("--force") == 0
    assert draw() == 0
    if ending == "svg":
        assert ElementTree.parse(picture).getroot().tag.endswith("svg")
    elif ending != "pdf":
        assert Image.open(picture).convert("L").getextrema()[0] < 128
    edited = bytearray(picture.read_bytes())
    edited[len(edited) // 2] ^= 1
    picture.write_bytes(edited)
    assert draw() == 2
