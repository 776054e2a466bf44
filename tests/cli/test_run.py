"""wavesim run on a healthy machine: what it reports, what it refuses, and how it is stopped."""

import json
import os
import pty
import re
import signal

import h5py
import numpy as np
import pytest
from runs import ENDLESS, answer, checkpoints, files_in, outputs, stepping


def test_the_report_and_the_summary(wavesim, config, backend):
    done = wavesim("run", config(sentinels='{ twin = "off"; }'), "--backend", backend, "--json")
    report = json.loads(done.stdout)
    expected = {"backend": backend, "steps_done": 200, "rollbacks": 0, "events": [], "twin": False}
    assert report | expected == report
    assert re.fullmatch("[0-9a-f]{16}", report["checksum"])
    assert report["gcells_per_second"] == pytest.approx(48 * 40 * 200e-9 / report["step_seconds"])
    assert report["sentinels"] == [
        "progress",
        "finite",
        "seal",
        "energy",
        "reference",
        "superposition",
    ]
    assert "one-off" in report["unseen"][0]
    for words in (report["checksum"], ", ".join(report["sentinels"]), *report["unseen"]):
        assert words in done.stderr
    assert outputs(wavesim)["traces"].shape == (201, 3)
    assert {path.name for path in wavesim.folder.iterdir()} == {
        "sim.cfg", "sim.h5", "sim.checkpoints"
    }  # fmt: skip


def test_quiet_prints_nothing(wavesim, config):
    done = wavesim("run", config(sources="( { x = 9; y = 9; frequency = 5; } )"), "--quiet")
    assert done.stdout + done.stderr == ""


@pytest.mark.parametrize(
    "options",
    [
        ["--no-sentinels"],
        ["--threads", 3],
        ["--set", "sentinels.twin=on"],
        ["--set", "sentinels.check_every=1"],
        ["--set", "sentinels.check_every=13", "--set", "sentinels.reference_every=77"],
        ["--set", "checkpoint.every_steps=33"],
        ["--set", "checkpoint.every_seconds=1e-4"],
    ],
    ids=str,
)
def test_the_answer_does_not_depend_on_how_it_is_checked(wavesim, config, backend, options):
    path = config(output="{ trace_every = 3; snapshot_every = 70; }")
    expected = answer(wavesim, "run", path, "--backend", "cpu")
    assert answer(wavesim, "run", path, "--force", "--backend", backend, *options) == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "already exists"),
        (["--force", "--backend", "gpu"], "unknown backend 'gpu'"),
        (["--force", "--device", 99], "no device 99"),
        (["--force", "--threads", "many"], "--threads"),
        (["--force", "--inject", "flop@3"], "flop@3"),
        (["--force", "--inject", "nan@"], "KIND@STEP"),
        (["--force", "--set", "time.dt=1"], "limit"),
        (["--force", "--set", "grid.nx=1e9", "--set", "grid.ny=1e9"], "memory"),
        (["--force", "--set", "time.steps=1e15"], "sim.h5"),
        (["--force", "--output", "sim.cfg"], "is an input"),
        (["--force", "--output", "sim.checkpoints"], "sim.checkpoints"),
        (["--output", "nowhere/sim.h5"], "nowhere"),
        (["--resume", "--set", "medium.speed=1400"], "another model"),
        (["--resume", "--set", "time.steps=100"], "before its checkpoint"),
    ],
    ids=str,
)
def test_a_refusal_changes_nothing(wavesim, config, options, cause):
    wavesim("run", config(), "--backend", "cpu")
    before = files_in(wavesim.folder)
    assert cause in wavesim.json("run", "sim.cfg", *options, status=2)["error"]
    assert files_in(wavesim.folder) == before


def test_force_leaves_nothing_of_the_old_run(wavesim, config):
    wavesim("run", config(), "--inject", "nan@9")
    wavesim("run", config(time="{ steps = 50; }"), "--force")
    assert [path.name for path in checkpoints(wavesim)] == ["step-000000000050.h5"]
    assert not (wavesim.folder / "sim.events.jsonl").exists()


@pytest.mark.parametrize("name", ['é "q" \\ %s.h5', "plain", "a.b.hdf5"])
def test_any_name_serves_as_the_output(wavesim, config, name):
    run = ("run", config(), "--output", name, "--backend", "cpu")
    wavesim(*run, "--stop-after", 50, status=75)
    report = wavesim.json(*run, "--resume", "--inject", "crash@70")
    assert (report["output"], report["first_step"]) == (str(wavesim.folder / name), 50)


def test_a_second_run_on_the_same_output_is_refused(wavesim, config):
    with stepping(wavesim, "run", config(**ENDLESS)) as first:
        assert "in use" in wavesim("run", "sim.cfg", "--force", status=2).stderr
        first.terminate()
        assert first.wait() == 75


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_ends_with_a_checkpoint(wavesim, config, backend, stop, send):
    run = ("run", config(**ENDLESS), "--backend", backend, "--json")
    with stepping(wavesim, *run, start_new_session=True) as process:
        send(process.pid, stop)
        report = json.loads(process.communicate()[0])
    assert (process.returncode, report["events"]) == (75, [])
    assert [path.name for path in checkpoints(wavesim)] == [f"step-{report['steps_done']:012}.h5"]


def test_a_requeued_job_finishes_in_the_end(wavesim, config, backend):
    path = config(sentinels="{ check_every = 70; }")
    expected = answer(wavesim, "run", path, "--output", "whole.h5", result="whole.h5")
    job = ("run", path, "--backend", backend, "--resume", "--max-seconds", 0)
    assert [wavesim.json(*job, status=75)["steps_done"] for _ in range(2)] == [70, 140]
    assert answer(wavesim, *job) == expected
    assert answer(wavesim, *job) == expected  # running it again changes nothing


def test_max_seconds_stops_a_run(wavesim, config):
    report = wavesim.json("run", config(**ENDLESS), "--max-seconds", 0.2, status=75)
    assert report["checkpoint_step"] == report["steps_done"] > 0


def test_progress_is_plain_lines_in_a_file(wavesim, config):
    with stepping(wavesim, "run", config(**ENDLESS)) as process:
        line = process.stderr.readline()
    assert re.fullmatch(r" *[\d.]+%  step \d+  \S+ Gcell/s  [\w .]+ left\n", line)


def test_progress_is_a_bar_on_a_terminal(wavesim, config):
    screen, terminal = pty.openpty()
    with wavesim.start("run", config(**ENDLESS), stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b" left" not in shown:
            shown += os.read(screen, 4096)
        process.terminate()
    os.close(screen)
    assert re.search(rb"\r\[[# ]+\] +[\d.]+%", shown)


def test_a_field_that_dies_away_holds_no_denormal_and_raises_no_alarm(wavesim, config, backend):
    path = config(
        grid="{ nx = 200; ny = 200; dx = 10; }",
        time="{ steps = 3000; }",
        medium="{ speed = 1500; q = 8; }",
        sources="( { x = 900; y = 900; frequency = 10; amplitude = 1e-30; } )",
        output="{ snapshot_every = 250; }",
    )
    assert wavesim.json("run", path, "--backend", backend, "--threads", 3)["events"] == []
    arrays = list(outputs(wavesim).values())
    with h5py.File(checkpoints(wavesim)[-1]) as checkpoint:
        arrays += [field[...] for field in checkpoint["state"].values()]
    sizes = np.abs(np.concatenate([array.ravel() for array in arrays]))
    tiny = np.finfo(np.float32).tiny
    assert tiny <= sizes[sizes > 0].min() < 2 * tiny
