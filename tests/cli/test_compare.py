"""`wavesim compare`, and validation/compare_runs.py."""

import json
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest
from conftest import ROOT

OUTPUT = "{ snapshot_every = 50; maps = { frequencies = [15.0]; }; }"


@pytest.fixture
def run(wavesim, config, tmp_path):
    def go(name, *options, status=0, **groups):
        path = config(f"{name}.cfg", **({"output": OUTPUT} | groups))
        wavesim("run", path, "--backend", "cpu", *options, status=status)
        return tmp_path / f"{name}.h5"

    return go


def changed(path, name, index, value):
    copy = shutil.copy(path, path.with_name("changed.h5"))
    with h5py.File(copy, "r+") as file:
        file[name][index] = value
    return copy


def test_two_runs_of_one_config_are_identical(wavesim, run):
    assert "Identical" in wavesim("compare", run("a"), run("b")).stdout


@pytest.mark.parametrize(
    ("name", "index", "place"),
    [
        ("traces", (77, 2), {"step": 77, "receiver": 2, "cell": None}),
        ("snapshots", (3, 7, 9), {"step": 150, "receiver": None, "cell": [9, 7]}),
        ("amplitude", (0, 5, 6), {"step": 200, "frequency": 0, "cell": [6, 5]}),
    ],
)
def test_it_says_where_they_first_differ(wavesim, run, name, index, place):
    path = run("a")
    report = wavesim.json("compare", path, changed(path, name, index, 0.5), status=1)
    assert report["first_difference"].items() >= (place | {"dataset": f"/{name}"}).items()
    assert report["datasets"][f"/{name}"]["differing"] == 1
    text = wavesim("compare", path, "changed.h5", status=1)
    assert f"first differ in /{name} at step {place['step']}" in text.stdout
    assert "changed.h5 is damaged" in text.stderr


def test_the_sign_of_zero_is_a_bit(wavesim, run):
    path = run("a")
    wavesim("compare", path, changed(path, "traces", (0, 0), -0.0), status=1)


def test_nan_never_matches_and_damage_never_passes(wavesim, run):
    path = run("a")
    spoilt = changed(path, "final", (3, 4), np.nan)
    wavesim("compare", spoilt, spoilt, status=1)
    wavesim("compare", spoilt, path, "--tolerance", 1e30, status=1)
    spoilt = changed(path, "final", (3, 4), 1.0)
    assert "damaged" in wavesim("compare", spoilt, spoilt, status=2).stderr


def test_tolerance_is_the_relative_l2_of_each_dataset(wavesim, run):
    single, double = run("a"), run("b", scheme='{ precision = "float64"; }')
    assert "--tolerance" in wavesim("compare", single, double, status=1).stdout
    found = wavesim.json("compare", single, double, "--tolerance", 1e-4)["datasets"]
    with h5py.File(single) as a, h5py.File(double) as b:
        for name in ["/traces", "/snapshots", "/final"]:
            expected = np.linalg.norm(a[name][:] - b[name][:]) / np.linalg.norm(b[name])
            assert found[name]["relative_l2"] == pytest.approx(expected, rel=1e-9)
    worst = max(each["relative_l2"] for each in found.values())
    wavesim("compare", single, double, "--tolerance", worst * 1.01)
    wavesim("compare", single, double, "--tolerance", worst * 0.99, status=1)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("time.steps=150", "end at step 200"),
        ("output.trace_every=2", "/traces is sampled every"),
        ("receivers[0].count=5", "/traces has different shapes"),
        ("receivers[0].to=[300.0, 100.01]", "/receiver_y[1]"),
        ("output.maps.peak=true", "b.h5 has /peak"),
    ],
)
def test_other_differences_count_whatever_the_tolerance(wavesim, run, setting, words):
    files = run("a"), run("b", "--set", setting)
    assert words in wavesim("compare", *files, "--tolerance", 10, status=1).stdout


def test_a_finer_time_step_can_be_compared(wavesim, run):
    fine = run("b", time="{ dt = 5.0e-4; steps = 400; }", output="{ trace_every = 2; }")
    wavesim("compare", run("a", output=None), fine, "--tolerance", 0.02)


def test_restarts_and_checkpoints(wavesim, run):
    whole, last = run("a"), "checkpoints/step-000000000200.h5"
    run("b", "--stop-after", 75, status=75)
    wavesim("restart", "b.checkpoints", "--output", "c.h5", "--backend", "cpu")
    report = wavesim.json("compare", whole, "c.h5")
    assert (report["first_step"], report["datasets"]["/traces"]["values"]) == (75, 126 * 3)
    assert compare_runs("c.h5", whole, "--tolerance", 0, cwd=whole.parent).returncode == 0
    wavesim("compare", f"a.{last}", f"c.{last}")
    early = "b.checkpoints/step-000000000075.h5"
    assert "steps 200 and 75" in wavesim("compare", f"a.{last}", early, status=1).stdout
    run("d", "--set", "medium.speed=1501")
    assert "/state/p" in wavesim("compare", f"a.{last}", f"d.{last}", status=1).stdout
    assert "not a wavesim result" in wavesim("compare", whole, early, status=2).stderr


def compare_runs(*arguments, **options):
    command = [sys.executable, ROOT / "validation/compare_runs.py", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def test_compare_runs_judges_each_trace_by_itself(run, tmp_path):
    path, reference = run("a"), tmp_path / "reference.h5"
    with h5py.File(path) as ours, h5py.File(reference, "w") as theirs:
        theirs["traces"] = ours["traces"][:] * np.array([1, 1, 1.001])
        theirs["receiver_xy"] = [[100, 100], [200, 100], [300, 100]]
        theirs.attrs["sample_dt"] = 1e-3
    report = json.loads(compare_runs(path, reference, "--json").stdout)
    assert report["failing"] == [2]
    assert report["relative_l2"] == pytest.approx([0, 0, 0.001 / 1.001])
    assert compare_runs(path, reference).returncode == 1
    assert compare_runs(path, reference, "--tolerance", 1e-3).returncode == 0
    assert compare_runs(changed(path, "traces", (5, 0), np.nan), path).returncode == 1
    moved = compare_runs(path, changed(reference, "receiver_xy", (1, 0), 210))
    assert (moved.returncode, "receiver 1 is at" in moved.stderr) == (2, True)
