"""Surveys whose shots come from the trace headers of a SEG-Y or SU file."""

import h5py
import numpy as np
import pytest
import segy_lines
from runs import answer, positions, recording
from segy_lines import RECEIVER_DEPTH, SHOTS, SOURCE_DEPTH, line, write

UTM = (512345.67, 6123456.78)
ARRAY = "( { from = [190, 20]; to = [210, 20]; count = 3; frequency = 15; } )"


@pytest.fixture
def from_file(config):
    def make(settings="", file="line.sgy", name="sim.cfg", **groups):
        shots = f'{{ file = "{file}"; {settings} }}'
        usual = {"sources": "( { frequency = 15; } )", "receivers": None, "shots": shots}
        return config(name, **usual | groups)

    return make


def read(wavesim, name="sim.h5"):
    return positions(wavesim, "source", name), *recording(wavesim, name)


def listed(shots):
    def points(spread):
        return ", ".join(f"[{x}, {RECEIVER_DEPTH}]" for x in spread)

    groups = [
        f"{{ sources = ( {{ x = {x}; y = {SOURCE_DEPTH}; frequency = 15; }} );"
        f" receivers = ( {{ points = ({points(spread)}); }} ); }}"
        for x, spread in shots
    ]
    return {"shots": f"( {', '.join(groups)} )", "sources": None, "receivers": None}


@pytest.mark.parametrize("file", ["line.sgy", "line.su"])
def test_a_file_gives_the_bits_of_a_list(wavesim, config, from_file, tmp_path, backend, file):
    write(tmp_path / file, np.random.default_rng(1).permutation(line()), "<")
    expected = answer(wavesim, "run", config("list.cfg", **listed(SHOTS)), result="list.h5")
    assert answer(wavesim, "run", from_file(file=file), "--backend", backend) == expected
    for ours, theirs in zip(read(wavesim), read(wavesim, "list.h5"), strict=True):
        np.testing.assert_array_equal(ours, theirs)
    assert read(wavesim)[3].any()


@pytest.mark.parametrize("batch", [1, 3])
def test_dead_traces_keep_their_place(wavesim, from_file, tmp_path, batch):
    traces = line()
    write(tmp_path / "whole.sgy", traces)
    wavesim("run", from_file(file="whole.sgy", name="whole.cfg"))
    traces["code"][[1, 6]] = 2
    for name in "sx", "gx", "sdepth", "gelev":
        traces[name][6] = 0
    write(tmp_path / "line.sgy", traces)
    assert wavesim.json("run", from_file(), "--batch", batch)["shots"] == 3
    _, receivers, live, recorded = read(wavesim)
    assert live.tolist() == [[1, 0, 1, 1], [1, 1, 0, 0], [0, 1, 1, 0]]
    assert receivers[0, 1].tolist() == [200, RECEIVER_DEPTH] and np.isnan(receivers[2, 0]).all()
    np.testing.assert_array_equal(recorded, read(wavesim, "whole.h5")[3] * live[:, None])
    assert "9 traces, 2 of them marked as dead" in wavesim.json("check", "sim.cfg")["notes"][0]


@pytest.mark.parametrize(
    ("origin", "sources", "step"),
    [
        (0, "( { x = 203.5; y = 20; frequency = 15; } )", 40),
        (0, "( { x = 0; y = 20; frequency = 15; } )", 0),
        (-300, ARRAY.replace("190", "-10").replace("210", "10"), 40),
        (500000, ARRAY.replace("190", "500190").replace("210", "500210"), 40),
    ],
)
def test_an_export_reads_back(wavesim, config, from_file, origin, sources, step):
    """The spread runs off the grid, and the same `sources` serve both configs."""
    groups = {
        "grid": f"{{ nx = 48; ny = 40; dx = 10; origin = [{origin}, 0]; }}",
        "sources": sources,
    }
    receivers = f"( {{ from = [{origin + 300}, 32.5]; to = [{origin + 450}, 32.5]; count = 4; }} )"
    shots = f"{{ count = 3; source_step = [{step}, 0]; receiver_step = [40, 0]; }}"
    wavesim("run", config("first.cfg", receivers=receivers, shots=shots, **groups))
    wavesim("export", "first.h5", "--output", "line.sgy")
    wavesim("run", from_file(**groups))
    for ours, theirs in zip(read(wavesim), read(wavesim, "first.h5"), strict=True):
        np.testing.assert_array_equal(ours, theirs)
    assert read(wavesim)[2].sum() == 9


def test_the_stored_config_repeats_the_run(wavesim, from_file, tmp_path):
    write(tmp_path / "line.sgy", line(start=UTM, azimuth=57))
    expected = answer(wavesim, "run", from_file())
    with h5py.File(tmp_path / "sim.h5") as result:
        stored = np.asarray(result["config"][()]).tobytes().rstrip(b"\0").decode()
    assert "line = {" in stored
    (tmp_path / "again.cfg").write_text(stored)
    assert answer(wavesim, "run", "again.cfg", "--output", "b.h5", result="b.h5") == expected
    printed = wavesim.json("check", "sim.cfg")["notes"][0].split("along the line: ")[1]
    assert answer(wavesim, "run", from_file(printed), "--force") == expected


def test_a_restart_needs_no_file(wavesim, ranks, from_file, tmp_path):
    traces = line(start=UTM, azimuth=57)
    traces["code"][2] = 2
    path = write(tmp_path / "line.sgy", traces)
    expected = answer(wavesim, "run", from_file(), "--output", "clean.h5", result="clean.h5")
    ranks(2)("run", "sim.cfg", "--stop-after", 30, status=75)
    traces["gelev"][-1] -= 10
    write(path, traces)
    assert "another model" in wavesim("run", "sim.cfg", "--resume", status=2).stderr
    assert "is an input" in wavesim("run", "sim.cfg", "--output", path, "--force", status=2).stderr
    path.unlink()
    assert answer(ranks(2), "restart", "sim.checkpoints") == expected


def test_settings_choose_and_correct(wavesim, from_file, tmp_path):
    shots = [(2 * x, [2 * x - 100, 2 * x - 200]) for x in range(150, 450, 50)]
    write(tmp_path / "line.sgy", line(shots))
    settings = """records = [102, 105]; every = 2; scale = 0.5; source_depth = 7;
                  receiver_depth = 9; line = { from = [470, 0]; to = [0, 0]; };"""
    wavesim("run", from_file(settings))
    sources, receivers, *_ = read(wavesim)
    assert sources.tolist() == [[[270, 7]], [[170, 7]]]
    assert receivers.tolist() == [[[320, 9], [370, 9]], [[220, 9], [270, 9]]]
    options = "--records=102,105 --every=2 --scale=0.5 --source-depth=7 --line=470,0,0,0"
    report = wavesim.json("geometry", "line.sgy", *options.split())
    assert report["source_range"] == {"x": [170, 270], "y": [7, 7]}
    assert report["receiver_range"] == {"x": [220, 370], "y": [12.5, 12.5]}


def test_geometry_describes_a_file(wavesim, tmp_path):
    write(tmp_path / "line.dat", line())
    assert wavesim("geometry", "line.dat").stdout.splitlines() == [
        "shots       3, of records 101 to 103",
        "traces      9 of the file's 9, 0 of them dead; 2 to 4 a shot",
        "samples     6, 0.004 s apart",
        "line        x is the headers' X: line = { from = [0, 0]; to = [1, 0]; };",
        "sources     x from 300 to 380 m, y from 12 to 12 m",
        "receivers   x from 100 to 330 m, y from 25 to 25 m",
    ]
    for option in "--line=1,2,3", "--records=1,2,", "--source-depth=nan", "--every=0":
        assert option.split("=")[0] in wavesim("geometry", "line.dat", option, status=2).stderr


def test_a_feathered_streamer_is_warned_of(wavesim, from_file, tmp_path):
    traces = line()
    traces["gy"] = 0.3 * (traces["sx"] - traces["gx"])
    write(tmp_path / "line.sgy", traces)
    stderr = wavesim("run", from_file("line = { from = [0, 0]; to = [1, 0]; };")).stderr
    assert "shortens offsets by up to 8.81 m, in record 101" in stderr


def changed(start=(0, 0), rows=slice(None), **fields):
    traces = line(start=start)
    for name, value in fields.items():
        traces[name][rows] = value
    return traces


@pytest.mark.parametrize(
    ("traces", "settings", "message"),
    [
        (changed(sx=0, gx=0), "", "line.sgy: its trace headers hold no geometry"),
        (changed(gx=0, gelev=0), "", "no receiver coordinates: bytes 81-88"),
        (changed(UTM, gx=0, gy=0), "", "no receiver coordinates"),
        (changed(sx=0), "", "no source coordinates: bytes 73-80"),
        (changed(UTM, 5, gx=0, gy=0), "", "trace 5, of record 102, has no receiver coordinates"),
        (changed(units=2), "", "trace 0 has coordinates in seconds of arc"),
        (changed(rows=4, units=3), "", "trace 4 has coordinates in degrees"),
        (changed(code=2), "", "all its traces are marked as dead or auxiliary"),
        (changed(sdepth=0), "", "shots.source_depth: is needed"),
        (changed(gelev=0), "", "shots.receiver_depth: is needed"),
        (changed(gelev=250), "", "No receiver is on it"),
        (changed(rows=slice(0, 4), gy=20000), "", "which is not a 2D line"),
        (changed(rows=slice(6, 9), sx=90000), "", "shot 2: "),
        (line(), "records = [1, 9];", "its records are numbered from 101 to 103"),
        (line(), "line = { from = [1, 2]; to = [1, 2]; };", "needs two different points"),
        (line(), "count = 3;", "shots.count: unknown setting"),
        (line(), 'format = "npy";', 'shots cannot be read from format "npy", only from segy, su'),
    ],
)
def test_bad_files_are_explained(wavesim, from_file, tmp_path, traces, settings, message):
    write(tmp_path / "line.sgy", traces)
    assert message in wavesim("check", from_file(settings), status=2).stderr


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ({"sources": None}, "the file gives positions but no wavelet"),
        ({"sources": "( { y = 5; frequency = 15; } )"}, "sources[0].x: this setting is missing"),
        ({"receivers": "( { x = 1; y = 2; } )"}, "receivers: no shot uses these"),
        ({"shots": "{ count = 2; }"}, "sources[0]: the position is missing"),
    ],
)
def test_bad_configs_are_explained(wavesim, from_file, groups, message):
    assert message in wavesim("check", from_file(**groups), status=2).stderr


def test_a_land_line_has_elevations(wavesim, from_file, tmp_path):
    write(tmp_path / "line.sgy", changed(selev=3000, gelev=2900))
    wavesim("run", from_file(grid="{ nx = 48; ny = 40; dx = 10; origin = [0, -310]; }"))
    sources, receivers, live, _ = read(wavesim)
    assert (sources[..., 1] == -300 + segy_lines.SOURCE_DEPTH).all()
    assert (receivers[live == 1][:, 1] == -290).all() and live.sum() == 9


def test_public_stacks_and_models_have_no_shots(wavesim, data):
    files = sorted((data / "segy").glob("*.sgy"))
    assert files
    for path in files:
        assert "its trace headers hold no" in wavesim("geometry", path, status=2).stderr


@pytest.mark.parametrize("start", [UTM[0], 9000.0])
def test_a_dead_trace_cleared_to_0_leaves_the_cdps(wavesim, from_file, tmp_path, start):
    segyio = pytest.importorskip("segyio")
    traces = line(start=(start, 0))
    traces["sy"] = traces["gy"] = 0
    path = from_file(grid=f"{{ nx = 48; ny = 40; dx = 10; origin = [{start}, 0]; }}")

    def cdps():
        write(tmp_path / "line.sgy", traces)
        wavesim("run", path, "--force")
        wavesim("export", "sim.h5", "--output", "out.sgy", "--force")
        with segyio.open(tmp_path / "out.sgy", ignore_geometry=True) as file:
            return file.attributes(segyio.TraceField.CDP)[:].tolist()

    expected = cdps()
    traces["code"][1], traces["gx"][1] = 2, 0
    del expected[1]
    assert cdps() == expected


def test_a_dead_trace_may_lie_at_0(wavesim, from_file, tmp_path):
    traces = line([(300, [200, 100, 0])])
    traces["code"][2] = 2
    write(tmp_path / "line.sgy", traces)
    wavesim("run", from_file())
    assert read(wavesim)[1][0, :, 0].tolist() == [200, 100, 0]


def test_an_export_tells_of_traces_without_a_position(wavesim, from_file, tmp_path):
    traces = line(start=(0, 500))
    traces["code"][1], traces["gx"][1], traces["gy"][1] = 2, 0, 0
    write(tmp_path / "line.sgy", traces)
    wavesim("run", from_file())
    export = "export", "sim.h5", "--force", "--output"
    assert "1 dead trace is left out" in wavesim(*export, "a.sgy").stderr
    assert "1 trace is dead" in wavesim(*export, "a.csv", "--shot", 0).stderr
    assert "dead" not in wavesim(*export, "a.sgy", "--shot", 1).stderr
    refusal = wavesim(*export, "a.sgy", "--shot", 0, "--receivers", 1, status=2)
    assert "none of the chosen traces has a position" in refusal.stderr
