"""A survey's result, as h5py, xarray, info, compare and export see it."""

import json
import shutil

import h5py
import numpy as np
import pytest
from conftest import Command, write_config
from test_compare import compare_runs
from test_export import read_segy

OUTPUT = "{ trace_every = 2; snapshot_every = 100; maps = { rms = true; frequencies = [15.0]; }; }"
RICKER = '{{ x = {}; y = 150.0; wavelet = "ricker"; frequency = 15.0; }}'
LINE = "( {{ from = [{0}, 100.0]; to = [{1}, 100.0]; count = 3; }} )"
RUNS = {
    "line": {"shots": "{ count = 4; source_step = [30.0, 0.0]; receiver_step = [10.0, 0.0]; }"},
    "alone": {"sources": f"( {RICKER.format(260)} )", "receivers": LINE.format(120, 320)},
    "uneven": {
        "sources": f"( {RICKER.format(100)} )",
        "shots": f"( {{}}, {{ sources = ( {RICKER.format(200)}, {RICKER.format(300)} ); }} )",
    },
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("surveys")
    for name, groups in RUNS.items():
        path = write_config(folder / f"{name}.cfg", output=OUTPUT, **groups)
        Command(folder)("run", path, "--backend", "cpu")
    return folder


@pytest.fixture(autouse=True)
def folder(results, tmp_path):
    """Holds line.h5, with four shots; alone.h5, its shot 2 as a single run; and uneven.h5."""
    for name in RUNS:
        for ending in ("cfg", "h5"):
            shutil.copy(results / f"{name}.{ending}", tmp_path)
    return tmp_path


@pytest.fixture
def stopped(wavesim):
    """stopped.h5 is line.h5 with shot 0 finished, shot 1 at step 100, and the rest not begun."""
    run = ("run", "line.cfg", "--backend", "cpu", "--output", "stopped.h5", "--resume")
    for _ in range(3):
        wavesim(*run, "--max-seconds", 0, "--set", "sentinels.check_every=100", status=75)
    return "stopped.h5"


def stored(folder, name):
    with h5py.File(folder / "line.h5") as file:
        return file[name][()]


def scale_copy(folder, index, factor):
    """Copies line.h5 to changed.h5, with part of its traces multiplied."""
    with h5py.File(shutil.copy(folder / "line.h5", folder / "changed.h5"), "r+") as file:
        file["traces"][index] *= factor


def test_a_shot_is_stored_like_a_single_run(folder):
    names = ["traces", "snapshots", "final", "rms", "amplitude", "phase", "steps_done"]
    with h5py.File(folder / "line.h5") as line, h5py.File(folder / "alone.h5") as alone:
        for name in [*names, "source_x", "receiver_x", "receiver_y"]:
            assert line[name].shape == (4, *alone[name].shape)
            assert line[name][2].tobytes() == alone[name][()].tobytes()
        latest = [max(rows.tolist()) for rows in (line["run/commits"][2], alone["run/commits"][:])]
        assert latest[0][1:16] == latest[1][1:16]


@pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])
def test_xarray_names_the_shots(folder, engine):
    xarray = pytest.importorskip("xarray")
    pytest.importorskip({"netcdf4": "netCDF4"}.get(engine, engine))
    with xarray.open_dataset(folder / "line.h5", engine=engine) as line:
        assert line.traces.dims == ("shot", "time", "receiver")
        assert line.snapshots.dims == ("shot", "snapshot_time", "y", "x")
        assert line.phase.dims == ("shot", "frequency", "y", "x")
        assert line.steps_done.dims == ("shot",)
        assert line.traces.sel(shot=3).receiver_x.values.tolist() == [130, 230, 330]


def test_info_tells_where_the_shots_stand(wavesim, stopped):
    whole, part = wavesim.json("info", "line.h5"), wavesim.json("info", stopped)
    assert (whole["shots"], whole["shots_finished"], whole["finished"]) == (4, 4, True)
    assert (part["shots_finished"], part["finished"]) == (1, False)
    assert [shot["steps_done"] for shot in part["shot_progress"]] == [200, 100, -1, -1]
    assert part["shot_progress"][0] == whole["shot_progress"][0] != whole["shot_progress"][1]
    text = " ".join(wavesim("info", stopped).stdout.split())
    assert "shot 0 finished shot 1 at step 100 shots 2 to 3 not begun" in text
    assert "float32[4][101][3], complete in 1 of its shots" in text
    assert wavesim.json("info", stopped, "--shot", 1)["datasets"]["/traces"]["written"] == 51


def test_damage_is_attributed_to_its_shot(wavesim, folder):
    scale_copy(folder, (3, 80, 1), 2)
    assert "in shot 3" in wavesim("info", "changed.h5", status=1).stderr
    assert "in shot 3" in wavesim("export", "changed.h5", "--output", "a.sgy", status=2).stderr
    wavesim("info", "changed.h5", "--shot", 2)
    wavesim("compare", "changed.h5", "line.h5", "--shot", 2)
    first = wavesim.json("compare", "changed.h5", "line.h5", status=1)["first_difference"]
    assert (first["shot"], first["step"], first["receiver"]) == (3, 160, 1)


def test_compare_takes_one_shot_against_a_single_run(wavesim):
    assert "bit for bit" in wavesim("compare", "line.h5", "alone.h5", "--shot", 2).stdout
    wavesim("compare", "alone.h5", "line.h5", "--shot", 2)
    other = wavesim("compare", "line.h5", "alone.h5", "--shot", 1, status=1).stdout
    assert "shot 1: /receiver_x[0] is 110 and 120" in other
    assert "--shot" in wavesim("compare", "line.h5", "alone.h5", status=2).stderr


def test_compare_applies_the_tolerance_to_each_shot(wavesim, folder, stopped):
    scale_copy(folder, 1, 1.01)
    traces = wavesim.json("compare", "changed.h5", "line.h5", "--tolerance", 0.009, status=1)
    assert traces["datasets"]["/traces"]["relative_l2"] == pytest.approx(0.01, rel=1e-3)
    assert traces["datasets"]["/traces"]["values"] == 4 * 101 * 3
    assert "4 and 2 shots" in wavesim("compare", "line.h5", "uneven.h5", status=1).stdout
    behind = wavesim("compare", stopped, "line.h5", status=1).stdout
    assert "shot 1: they end at step 100" in behind
    assert "shot 3: only line.h5 has begun" in behind


@pytest.mark.parametrize(
    "command", [("info",), ("export", "--output", "a.csv"), ("compare", "alone.h5")]
)
def test_a_shot_that_is_not_there_is_refused(wavesim, command):
    assert "only shots 0 to 3" in wavesim(*command, "line.h5", "--shot", 4, status=2).stderr
    assert "is not one" in wavesim(*command, "alone.h5", "--shot", 0, status=2).stderr


def test_compare_runs_judges_every_shot(folder):
    scale_copy(folder, np.s_[3, :, 1], 1.01)
    report = json.loads(compare_runs("changed.h5", "line.h5", "--json", cwd=folder).stdout)
    assert (report["failing"], report["worst_shot"]) == ([[3, 1]], 3)
    one = compare_runs("line.h5", "alone.h5", "--shot", 2, "--tolerance", 0, cwd=folder)
    assert one.returncode == 0
    assert "--shot" in compare_runs("line.h5", "alone.h5", cwd=folder).stderr


def test_segy_holds_all_shots_with_their_headers(wavesim, folder):
    wavesim("export", "line.h5", "--output", "a.sgy", "--receivers", "0,2")
    _, samples, header = read_segy(folder / "a.sgy")
    assert np.array_equal(samples, np.hstack(stored(folder, "traces")[:, :, [0, 2]]))
    assert header("FieldRecord").tolist() == [1, 1, 2, 2, 3, 3, 4, 4]
    assert header("TraceNumber").tolist() == [1, 3] * 4
    assert header("TRACE_SEQUENCE_FILE").tolist() == list(range(1, 9))
    assert np.array_equal(header("SourceX"), 1e4 * np.repeat([200, 230, 260, 290], 2))
    assert np.array_equal(header("GroupX"), 1e4 * stored(folder, "receiver_x")[:, [0, 2]].ravel())
    assert header("offset")[-2:].tolist() == [-160, 40]
    wavesim("export", "uneven.h5", "--output", "b.sgy", "--receivers", "0")
    assert read_segy(folder / "b.sgy")[2]("SourceX").tolist() == [100e4, 250e4]


def test_segy_leaves_out_unfinished_shots(wavesim, folder, stopped):
    assert "3 of its 4 shots" in wavesim("export", stopped, "--output", "a.sgy").stderr
    assert np.array_equal(read_segy(folder / "a.sgy")[1], stored(folder, "traces")[0])
    wavesim("export", stopped, "--output", "b.sgy", "--shot", 1)
    _, samples, header = read_segy(folder / "b.sgy")
    assert np.array_equal(samples, stored(folder, "traces")[1, :51])
    assert header("FieldRecord").tolist() == [2] * 3
    assert "yet" in wavesim("export", stopped, "--output", "c.sgy", "--shot", 2, status=2).stderr


@pytest.mark.parametrize("ending", ["csv", "wav"])
def test_other_formats_take_one_shot(wavesim, folder, ending):
    assert "--shot" in wavesim("export", "line.h5", "--output", f"a.{ending}", status=2).stderr
    wavesim("export", "line.h5", "--output", f"a.{ending}", "--shot", 2)
    wavesim("export", "alone.h5", "--output", f"b.{ending}")
    assert (folder / f"a.{ending}").read_bytes() == (folder / f"b.{ending}").read_bytes()
