"""Results as other programs see them, and `wavesim info`."""

import shutil
import signal
import subprocess
import time

import h5py
import numpy as np
import pytest

RICH = """{ trace_every = 2; snapshot_every = 50;
  maps = { peak = true; rms = true; frequencies = [10.0, 20.0]; }; }"""
WINDOW = """{ snapshot_every = 50; snapshot_stride = 2;
  snapshot_window = { from = [100.0, 50.0]; to = [300.0, 250.0]; }; }"""


@pytest.fixture
def result(wavesim, config, tmp_path):
    def run(**groups):
        wavesim("run", config(**groups), "--backend", "cpu")
        return tmp_path / "sim.h5"

    return run


def test_h5py_finds_data_axes_and_config(result):
    with h5py.File(result(output=RICH)) as file:
        assert file["steps_done"][()] == 200
        assert file["traces"].shape == (101, 3)
        assert file["traces"].dtype == np.float32
        assert np.array_equal(file["time"], np.arange(0, 201, 2) * 1e-3)
        assert np.array_equal(file["receiver_x"], [100, 200, 300])
        assert np.array_equal(file["snapshots"][-1], file["final"])
        assert np.array_equal(file["snapshots"][:, 10, 20], file["traces"][::25, 1])
        assert [axis[0].attrs["units"] for axis in file["snapshots"].dims] == ["s", "m", "m"]
        assert "trace_every = 2" in file["config"][()].decode()
        assert file.attrs["format_version"] == 2


@pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])
@pytest.mark.parametrize("groups", [{"output": RICH}, {"output": WINDOW}, {"receivers": None}])
def test_xarray_names_the_axes(result, groups, engine):
    xarray = pytest.importorskip("xarray")
    pytest.importorskip({"netcdf4": "netCDF4"}.get(engine, engine))
    path = result(**groups)
    with xarray.open_dataset(path, engine=engine) as run, h5py.File(path) as file:
        assert run.traces.dims == ("time", "receiver")
        assert {"receiver_x", "receiver_y"} <= set(run.traces.coords)
        assert run.final.sel(x=200.0, y=100.0) == file["final"][10, 20] != 0
        assert run.x.units == "m"
        if groups.get("output") == RICH:
            assert run.snapshots.dims == ("snapshot_time", "y", "x")
            assert run.amplitude.sel(frequency=20.0).dims == ("y", "x")
        if groups.get("output") == WINDOW:
            last = run.snapshots[-1].sel(snapshot_x=200.0, snapshot_y=90.0)
            assert last == file["final"][9, 20]
    with xarray.open_dataset(path, engine=engine, group="medium") as medium:
        assert medium.speed.sel(x=10.0, y=20.0) == 1500


def vtk_frames(path):
    """The time, bounds and pressure of each frame."""
    reader = pytest.importorskip("vtkmodules.vtkIOHDF").vtkHDFReader()
    reader.SetFileName(str(path))
    reader.UpdateInformation()
    for step in range(reader.GetNumberOfSteps()):
        reader.SetStep(step)
        reader.Update()
        image = reader.GetOutput()
        pressure = np.array(memoryview(image.GetPointData().GetArray("p")))
        yield (
            reader.GetTimeValue(),
            image.GetBounds(),
            pressure.reshape(image.GetDimensions()[1::-1]),
        )


@pytest.mark.parametrize(
    ("output", "bounds"), [(RICH, (0, 470, 0, 390, 0, 0)), (WINDOW, (100, 300, 50, 250, 0, 0))]
)
def test_vtk_reads_snapshots_as_a_time_series(result, output, bounds):
    path = result(output=output)
    times, boxes, frames = zip(*vtk_frames(path), strict=True)
    with h5py.File(path) as file:
        assert np.array_equal(times, file["snapshot_time"])
        assert np.array_equal(frames, file["snapshots"])
    assert set(boxes) == {bounds}


def test_vtk_reads_the_final_field_without_snapshots(result):
    path = result(scheme='{ precision = "float64"; }')
    [(_, _, frame)] = vtk_frames(path)
    with h5py.File(path) as file:
        assert np.array_equal(frame, file["final"])


def test_a_result_can_be_read_while_it_is_written(wavesim, config, tmp_path):
    path = config(time="{ dt = 1.0e-3; steps = 1e8; }", output="{ trace_every = 1000; }")
    with wavesim.start("run", path, "--backend", "cpu", "--quiet") as run:
        try:
            done, deadline = 0, time.monotonic() + 60
            while done < 1000:
                assert run.poll() is None and time.monotonic() < deadline
                time.sleep(0.02)
                if (tmp_path / "sim.h5").exists():
                    about = wavesim.json("info", "sim.h5")
                    done = about["steps_done"]
            assert not about["finished"]
            with h5py.File(tmp_path / "sim.h5") as file:
                early = file["traces"][: done // 1000 + 1]
        finally:
            run.send_signal(signal.SIGTERM)
    assert run.returncode == 75
    with h5py.File(tmp_path / "sim.h5") as file:
        assert early.any()
        assert np.array_equal(early, file["traces"][: len(early)])


def test_a_compressed_result_can_be_verified_and_extended(wavesim, config, result, tmp_path):
    if not shutil.which("h5repack"):
        pytest.skip("h5repack is not installed")
    path = result(output=RICH)
    subprocess.run(["h5repack", "-f", "GZIP=1", path, tmp_path / "small.h5"], check=True)
    wavesim("compare", path, "small.h5")
    (tmp_path / "small.h5").replace(path)
    wavesim("restart", "sim.checkpoints", "--set", "time.steps=260", "--backend", "cpu")
    wavesim("run", "sim.cfg", "--set", "time.steps=260", "--output", "long.h5", "--backend", "cpu")
    wavesim("compare", path, "long.h5")


def test_info_describes_a_stopped_run_and_its_checkpoint(wavesim, config):
    wavesim("run", config(output=RICH), "--stop-after", 120, "--backend", "cpu", status=75)
    run = wavesim.json("info", "sim.h5")
    assert (run["steps_done"], run["steps"], run["finished"]) == (120, 200, False)
    assert run["datasets"]["/snapshots"] == {"shape": [5, 40, 48], "type": "float32", "written": 3}
    assert "float32[101][3], the first 61 written" in wavesim("info", "sim.h5").stdout
    checkpoint = wavesim.json("info", "sim.checkpoints/step-000000000120.h5")
    assert (checkpoint["step"], checkpoint["run_id"]) == (120, run["run_id"])
    assert "/state/p" in checkpoint["datasets"]


def test_the_config_in_a_result_runs_again(wavesim, result, tmp_path):
    (tmp_path / "again.cfg").write_text(wavesim("info", result(output=RICH), "--config").stdout)
    wavesim("run", "again.cfg", "--output", "again.h5", "--backend", "cpu")
    wavesim("compare", "sim.h5", "again.h5")


@pytest.mark.parametrize(
    "name", ["traces", "snapshots", "final", "phase", "receiver_x", "time", "medium/speed"]
)
def test_info_finds_a_changed_value(wavesim, result, name):
    path = result(output=RICH)
    with h5py.File(path, "r+") as file:
        file[name][-1] += 1
    assert name in wavesim("info", path, status=1).stderr


def test_info_tells_damage_from_a_wrong_file(wavesim, result, tmp_path):
    path = result()
    (tmp_path / "cut.h5").write_bytes(path.read_bytes()[:-100])
    assert "truncated" in wavesim("info", "cut.h5", status=1).stderr
    h5py.File(tmp_path / "other.h5", "w").close()
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 3
    for name, words in {
        "other.h5": "not a wavesim result",
        "sim.h5": "format version 3",
        "sim.cfg": "not an HDF5 file",
        "sim.checkpoints": "is a folder",
        "none.h5": "No such file",
    }.items():
        assert words in wavesim("info", name, status=2).stderr


def test_damage_to_the_energy_is_found_and_does_not_stop_a_restart(wavesim, config):
    wavesim("run", config(), "--stop-after", 100, status=75)
    with h5py.File(wavesim.folder / "sim.h5", "r+") as result:
        result["run/energy"][0, 1] = 1.0
    assert "/run/energy" in wavesim("info", "sim.h5", status=1).stderr
    wavesim("restart", "sim.checkpoints")
    wavesim("info", "sim.h5")
