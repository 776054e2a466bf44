"""wavesim.run, and the command as `python -m wavesim` starts it."""

import json
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import h5py
import numpy as np
import pytest

import wavesim
from wavesim import run

CONFIG = """
grid = { nx = 48; ny = 40; dx = 10; };
time = { steps = 100; };
medium = { speed = 1500; };
boundary = { width = 10; };
sources = ( { x = 200; y = 150; frequency = 10; } );
receivers = ( { x = 100; y = 100; } );
"""
ENDLESS = {"time": {"dt": 1e-3, "steps": 1e10}, "output.trace_every": 1e6}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(wavesim.__path__[0]).parent))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.chdir(tmp_path)
    Path("shot.cfg").write_text(CONFIG)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        yield


def command(*arguments):
    return subprocess.run([sys.executable, "-m", "wavesim", *arguments], capture_output=True)


def test_it_has_the_commands_report_and_prints_nothing(capfd):
    ours = run("shot.cfg", set={"time.steps": 120}, output=Path("-a b.h5"), backend="cpu")
    assert capfd.readouterr() == ("", "")
    theirs = json.loads(command("run", "shot.cfg", "--set", "time.steps=120", "--json").stdout)
    assert ours.keys() == theirs.keys() and ours["checksum"] == theirs["checksum"]
    assert Path(ours["output"]).samefile("-a b.h5")


def test_the_command_keeps_its_exit_code():
    assert command("run", "shot.cfg", "--stop-after", "5").returncode == 75


def test_values_become_settings():
    np.save("speed.npy", np.full((40, 48), 1.6))
    points = np.array([[100 / 3, 50.0], [200.0, 1e-7]])
    settings = {
        "medium.speed": {"file": Path("speed.npy"), "scale": np.int64(1000)},
        "medium.subcell": np.False_,
        "receivers": [{"points": points}, {"from": (10, 20), "to": [30, 20], "count": 2}],
        "scheme.precision": "float64",
        "output.maps": {"peak": True},
    }
    with h5py.File(run("shot.cfg", set=settings)["output"]) as result:
        assert result["receiver_x"][:].tolist() == [100 / 3, 200, 10, 30]
        assert result["receiver_y"][1] == 1e-7 and result["traces"].dtype == np.float64
        assert result["medium/speed"][0, 0] == 1600 and "peak" in result
        assert b"subcell = false" in bytes(result["config"][()])


@pytest.mark.parametrize("name", ["12", "true", "{a=1}", ' a "b";\\x41\\n\n\t# é ', "\udcff"])
def test_text_stays_text(name):
    run("shot.cfg", set={"output.file": name})
    assert Path(name).is_file()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"set": {"time.steps": "12"}}, "time.steps: expected a number"),
        ({"set": {"grid.dx": float("nan")}}, "grid.dx must be a finite number"),
        ({"set": {"sources": [{"x": None}]}}, r"sources\[0\].x must be"),
        ({"set": {"grid": {"dx=1;dy": 2}}}, "not a setting's name"),
        ({"set": ["time.steps=12"]}, "set: must be a dict"),
        ({"set": {"grid.dx=1": 2}}, "not a setting's path"),
        ({"set": {"receivers[0].points": np.ones((50000, 2))}}, "too long"),
        ({"threads": -1}, "threads"),
        ({"backend": "abacus"}, "abacus"),
        ({"output": "shot.cfg", "force": True}, "is an input"),
    ],
)
def test_bad_input_is_named(options, words):
    with pytest.raises(wavesim.InputError, match=words):
        run("shot.cfg", **options)
    assert list(Path().iterdir()) == [Path("shot.cfg")]


def test_a_stopped_run_is_resumed():
    whole = run("shot.cfg")
    assert run("shot.cfg", force=True, stop_after=30)["exit_code"] == 75
    rest = run("shot.cfg", resume=True)
    assert (rest["first_step"], rest["checksum"]) == (30, whole["checksum"])


def test_events_and_advice_become_warnings():
    clean = run("shot.cfg")
    with pytest.warns(wavesim.SentinelWarning, match="fired at step") as caught:
        assert run("shot.cfg", force=True, inject="nan@50")["checksum"] == clean["checksum"]
    assert [each.filename for each in caught] == [__file__]
    with pytest.warns(wavesim.AccuracyWarning, match="grid.dx"):
        run("shot.cfg", force=True, set={"sources[0].frequency": 40})
    Path("shot.h5").write_text("no result")
    with pytest.warns(RuntimeWarning, match="shot.h5"):
        run("shot.cfg", force=True, resume=True)


def test_a_fault_that_stays_is_raised():
    with pytest.warns(wavesim.SentinelWarning), pytest.raises(wavesim.FaultError):
        run("shot.cfg", backend="reference", inject="defect@50")


def test_an_unstable_model_is_raised():
    with warnings.catch_warnings(action="ignore"), pytest.raises(wavesim.UnstableError):
        run("shot.cfg", set={"time.dt": 0.01}, stability_check=False)


def test_progress_shows_and_ctrl_c_leaves_a_checkpoint():
    script = f"from wavesim import run; run('shot.cfg', set={ENDLESS})"
    with subprocess.Popen(
        [sys.executable, "-c", script],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as python:
        assert any("Gcell/s" in line for line in python.stderr)
        python.send_signal(signal.SIGINT)
        assert python.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")
    assert list(Path("shot.checkpoints").iterdir()) and not Path("shot.h5.lock").exists()
