"""Verdicts, the supervisor, and the small fault campaign."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from runs import ENDLESS, answer, event_summaries, outputs, read_until, stepping, wait_until

VALIDATION = Path(__file__).resolve().parents[2] / "validation"
sys.path.insert(0, str(VALIDATION))

from faults import SIZES, TRIALS  # noqa: E402
from faults_in_memory import FAULTS_IN_A_MODEL, PROGRAM, judge_faults  # noqa: E402
from faults_outside import worker_of  # noqa: E402
from faults_run import Campaign  # noqa: E402

NEXT_BACKEND = {"cuda": "cpu", "cpu": "reference"}


@pytest.fixture
def survive(wavesim, config, backend):
    """Runs with faults, requires the clean run's bits, and returns the report."""

    def run(*faults, **groups):
        path = config(output="{ snapshot_every = 50; }", **groups)
        checksum, arrays = answer(wavesim, "run", path, "--backend", "cpu")
        injections = [f"--inject={fault}" for fault in faults]
        report = wavesim.json("run", path, "--force", "--backend", backend, *injections)
        assert report["checksum"] == checksum
        assert {name: array.tobytes() for name, array in outputs(wavesim).items()} == arrays
        assert report["rollbacks"] == len(report["events"])
        return report

    return run


@pytest.mark.parametrize("seed", [20, 24])
def test_a_flipped_index_is_survived_though_it_may_crash_a_kernel(survive, seed):
    report = survive(
        f"flip@170:{seed}",
        grid="{ nx = 70; ny = 50; dx = 10; }",
        initial='{ pressure = { type = "random"; mean = 0; deviation = 1; '
        "correlation_length = 30; }; }",
        boundary='{ all = "free"; }',
        sources=None,
        sentinels='{ check_every = 50; twin = "on"; }',
    )
    assert [step[1:] for step in event_summaries(report)] == [("transient", "fresh process")]


def test_an_event_goes_to_the_terminal_the_report_and_the_log(wavesim, config, backend):
    path = config(sentinels="{ check_every = 1; }")
    done = wavesim("run", path, "--backend", backend, "--inject", "nan@77", "--quiet", "--json")
    (event,) = json.loads(done.stdout)["events"]
    expected = {"sentinel": "finite", "step": 77, "verified_step": 76, "verdict": "transient"}
    assert event | expected == event
    assert "finite fired at step 77, cell ({}, {})".format(*event["cell"]) in done.stderr
    assert json.loads((wavesim.folder / "sim.events.jsonl").read_text()) == event


def test_the_traces_narrow_a_nan_in_a_long_window(wavesim, config, backend):
    path = config(sentinels="{ check_every = 200; }")
    (event,) = wavesim.json("run", path, "--backend", backend, "--inject", "nan@77")["events"]
    assert 77 <= event["step"] <= 77 + 50  # it spreads two cells a step
    assert event["cell"] in ([10, 10], [20, 10], [30, 10])


def test_the_traces_narrow_a_wrong_bit_in_a_long_window(wavesim, config, backend):
    path = config(sentinels='{ check_every = 200; twin = "on"; }')
    run = ("run", path, "--backend", backend, "--force")
    events = [wavesim.json(*run, f"--inject=miscompute@120:{k}")["events"] for k in range(8)]
    narrowed = [event for found in events for event in found if event["step"] < 200]
    assert narrowed
    assert all(event["step"] >= 120 and event["cell"][1] == 10 for event in narrowed)


def test_the_log_goes_on_across_a_restart(wavesim, config):
    wavesim("run", config(), "--inject", "nan@20", "--stop-after", 50, status=75)
    wavesim("restart", "sim.checkpoints", "--inject", "stall@70")
    lines = (wavesim.folder / "sim.events.jsonl").read_text().splitlines()
    assert [json.loads(line)["sentinel"] for line in lines] == ["finite", "progress"]


def test_without_sentinels_a_nan_is_at_least_mentioned(wavesim, config):
    assert "NaN" in wavesim("run", config(), "--no-sentinels", "--inject", "nan@9").stderr


def test_each_fault_fires_once_however_often_the_worker_is_replaced(survive):
    report = survive(
        "nan@20", "crash@70", "stall@110", "crash@160", sentinels="{ check_every = 50; }"
    )
    lost = ("supervisor", "transient", "fresh process")
    assert event_summaries(report) == [
        ("finite", "transient", "rollback"), lost, ("progress", "transient", "rollback"), lost
    ]  # fmt: skip


def test_a_worker_that_computes_past_a_crash_has_overcome_it(survive, backend):
    report = survive("crash@20", "crash@120", sentinels="{ check_every = 200; }")
    assert event_summaries(report) == [("supervisor", "transient", "fresh process")] * 2


@pytest.mark.parametrize("seed", [20, 31])
def test_kernels_that_ran_with_a_damaged_table_need_a_fresh_process(survive, seed):
    ((_, verdict, action),) = event_summaries(survive(f"flip@120:{seed}"))
    assert (verdict, action) == ("transient", "fresh process")


def test_many_crashes_are_survived_while_the_run_makes_progress(survive, backend):
    faults = [f"crash@{step}" for step in range(25, 200, 40)]
    report = survive(*faults, checkpoint="{ every_steps = 10; }")
    assert (report["backend"], report["rollbacks"]) == (backend, len(faults))


@pytest.mark.parametrize("every", [25, 150])
def test_a_defect_is_narrowed_and_the_backend_left(survive, backend, every):
    sentinels = f"{{ check_every = 50; reference_every = {every}; superposition = false; }}"
    report = survive("defect@90", sentinels=sentinels, checkpoint="{ every_steps = 75; }")
    assert event_summaries(report)[0] == ("reference", "device", "fresh process")
    assert event_summaries(report)[-1][1] == "device"
    assert report["events"][0]["step"] == {25: 90, 150: 101}[every]
    assert report["backend"] == NEXT_BACKEND[backend] or report["device"] > 0


def test_a_dead_device_is_left(survive, backend):
    report = survive("dead@90")
    assert event_summaries(report)[:2] == [("supervisor", "device", "fresh process")] * 2
    assert event_summaries(report)[2][2].startswith("switch to")
    assert report["backend"] == NEXT_BACKEND[backend] or report["device"] > 0


def test_with_no_backend_left_the_run_fails_and_can_be_resumed(wavesim, config):
    path = config(checkpoint="{ every_steps = 50; }")
    expected = answer(wavesim, "run", path)
    run = ("run", path, "--force", "--backend", "reference", "--inject", "defect@120")
    assert event_summaries(wavesim.json(*run, status=4))[-1] == ("reference", "device", "stop")
    assert answer(wavesim, "restart", "sim.checkpoints") == expected


def test_retries_are_bounded(wavesim, config, failing):
    wavesim.program = failing
    always = {"FAIL_HOW": "crash", "FAIL_AT": "5"}
    report = wavesim.json("run", config(), "--backend", "cpu", env=always, status=4)
    fresh = ["fresh process"] * 2
    assert [step[2] for step in event_summaries(report)] == [
        *fresh,
        "switch to reference",
        *fresh,
        "stop",
    ]


def test_a_killed_worker_is_replaced_from_its_checkpoint(wavesim, config, backend):
    path = config(**ENDLESS, checkpoint="{ every_seconds = 0.05; }")
    with stepping(wavesim, "run", path, "--backend", backend, "--json") as process:
        wait_until(lambda: list(wavesim.folder.glob("sim.checkpoints/step-*.h5")))
        path.write_text("the user has edited it meanwhile")
        os.kill(worker_of(process.pid), signal.SIGKILL)
        read_until(process, "starting a fresh one")
        assert "steps 0 to" not in process.stderr.readline()
        process.terminate()
        report = json.loads(process.communicate()[0])
    assert (process.returncode, report["rollbacks"]) == (75, 1)


def test_no_worker_outlives_its_supervisor(wavesim, config, backend):
    with stepping(wavesim, "run", config(**ENDLESS), "--backend", backend) as process:
        assert worker_of(process.pid)
        process.kill()
        process.communicate(timeout=30)  # the pipes close only when the worker has gone


def test_a_suspended_job_is_not_taken_for_a_hung_one(wavesim, config):
    run = ("run", config(**ENDLESS), "--backend", "cpu", "--json")
    with stepping(wavesim, *run, start_new_session=True) as process:
        worker = worker_of(process.pid)
        os.killpg(process.pid, signal.SIGSTOP)
        time.sleep(11)
        process.send_signal(signal.SIGCONT)  # so that the supervisor looks first
        time.sleep(0.3)
        os.kill(worker, signal.SIGCONT)
        process.terminate()
        assert json.loads(process.communicate()[0])["events"] == []


@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize("sides", ["absorbing", "free"])
def test_an_unstable_model_is_blamed_before_its_first_inf(
    wavesim, config, backend, precision, sides
):
    groups = {
        "scheme": f'{{ order = 4; precision = "{precision}"; }}',
        "boundary": f'{{ all = "{sides}"; }}',
        "output": "{ snapshot_every = 100; }",
    }
    dt = 1.002 * wavesim.json("check", config(**groups))["dt_limit"]
    path = config(time=f"{{ dt = {dt}; steps = 12000; }}", **groups)
    run = ("run", path, "--force", "--backend", backend, "--no-stability-check")
    wavesim(*run, "--no-sentinels")
    unchecked = outputs(wavesim)["traces"]
    assert not np.isfinite(unchecked).all()

    report = wavesim.json(*run, status=3)
    assert event_summaries(report) == [("energy", "model", "stop")]
    assert "past the stability limit" in report["error"]
    step = report["events"][0]["step"]
    assert np.isfinite(unchecked[: 2 * step]).all()
    kept = outputs(wavesim)
    assert np.array_equal(kept["traces"][:step], unchecked[:step])
    assert all(np.isfinite(array).all() for array in kept.values())
    with h5py.File(wavesim.folder / "sim.h5") as result:
        assert result["steps_done"][()] == report["steps_done"] == step - 1


def test_an_overflow_is_the_models_fault(wavesim, config, backend):
    path = config(
        grid="{ nx = 1; ny = 1; dx = 10; }",
        time="{ dt = 4e-3; steps = 1e5; }",
        boundary='{ all = "periodic"; }',  # so that the mean pressure grows without end
        sources='( { x = 0; y = 0; wavelet = "gaussian"; frequency = 1e-4; delay = 0;'
        "    amplitude = 1e30; } )",
        receivers=None,
    )
    report = wavesim.json("run", path, "--backend", backend, status=3)
    assert event_summaries(report) == [("finite", "model", "stop")]
    assert "overflow" in report["error"]


@pytest.mark.parametrize("amplitude", [0, 1e-12, 1, 1e12])
@pytest.mark.parametrize("sides", ["absorbing", "rigid"])
def test_no_false_alarm_before_during_or_long_after_a_pulse(
    wavesim, config, backend, amplitude, sides
):
    path = config(
        time="{ steps = 6000; }",
        boundary=f'{{ all = "{sides}"; }}',
        sources=f"( {{ x = 203; y = 155; frequency = 9; delay = 2; amplitude = {amplitude}; }} )",
        sentinels="{ check_every = 97; }",
    )
    assert wavesim.json("run", path, "--backend", backend)["events"] == []


@pytest.mark.slow
@pytest.mark.parametrize("trial", TRIALS)
def test_the_small_campaign(wavesim, backend, trial, request):
    if trial.__name__ in ("disk", "allocations"):
        request.getfixturevalue("failing")
    campaign = Campaign(wavesim.program, backend, jobs=2, seed=1)
    rows = list(trial(campaign, TRIALS[trial][SIZES.index("small")]))
    assert [row.failures for row in rows] == [[] for row in rows if row.labels]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seed", "faults"),
    [(1001361, FAULTS_IN_A_MODEL), (1000627, 0)],
    ids=["a fault in a duct's layer", "a wave in a duct's layer"],
)
def test_the_hardest_models_of_the_full_campaign(wavesim, backend, seed, faults):
    command = [wavesim.program.with_name(PROGRAM), backend, str(seed), "1", str(faults)]
    assert judge_faults([json.loads(subprocess.check_output(command))], "").failures == []


def test_the_campaign_fails_a_solver_that_does_not_check(wavesim):
    careless = wavesim.folder / "careless"
    careless.write_text(f'#!/bin/sh\nexec {shlex.quote(str(wavesim.program))} "$@" --no-sentinels')
    careless.chmod(0o755)
    command = [
        sys.executable,
        VALIDATION / "faults.py",
        "flips",
        "--count=9",
        "--program",
        careless,
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert "the bits differ" in done.stderr
