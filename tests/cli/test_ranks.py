"""One grid split among the ranks of mpirun."""

import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import AFTER_A_KILL, MPIRUN, ONE_MACHINE, PROGRAM, ROOT
from runs import (
    ENDLESS,
    checkpoints,
    children_of,
    event_summaries,
    files_in,
    read_until,
    stepping,
    wait_until,
)

HOST = socket.gethostname()[:63]
NX, NY = 40, 60

# Wherever the cuts fall, there are sources and receivers on them and just beside them.
EVERYTHING = {
    "grid": f"{{ nx = {NX}; ny = {NY}; dx = 10; dy = 9; }}",
    "time": "{ steps = 120; }",
    "scheme": "{ order = 8; }",
    "medium": """{
        speed = { file = "speed.npy"; };
        density = { type = "random"; mean = 1500; deviation = 90; correlation_length = 40; };
        q = 60;
        shapes = ( { type = "rectangle"; from = [300, 90]; to = [320, 450]; obstacle = "rigid"; },
                   { type = "circle"; center = [50, 270]; radius = 30; obstacle = "free"; } ); }""",
    "initial": '{ pressure = { type = "random"; mean = 0; deviation = 0.01; seed = 3; }; }',
    "boundary": "{ width = 8; left = { absorption = 0.4; }; }",
    "sources": """(
        { from = [150, 0]; to = [150, 531]; count = 60; frequency = 12; delay = 0.05; },
        { from = [204, 13]; to = [237, 520]; count = 23; wavelet = "noise"; band = [4, 14]; } )""",
    "receivers": """(
        { from = [250, 531]; to = [250, 0]; count = 60; },
        { from = [103, 2]; to = [127, 529]; count = 71; } )""",
    "output": """{ trace_every = 2; snapshot_every = 40; snapshot_stride = 3;
        snapshot_window = { from = [20, 160]; to = [350, 500]; };
        maps = { peak = true; rms = true; frequencies = [9]; }; }""",
    "checkpoint": "{ every_steps = 50; }",
}
RING = {
    "scheme": '{ order = 2; precision = "float64"; }',
    "boundary": '{ top = "periodic"; bottom = "periodic"; left = "free"; width = 8; }',
    "sentinels": '{ twin = "on"; }',
}
WALLS = {"scheme": "{ order = 6; }", "boundary": '{ all = "rigid"; top = "free"; }'}


@pytest.fixture
def clean(wavesim, config):
    """Writes sim.cfg, runs it in one process, and returns a check that sim.h5 has those bits."""

    def run(**groups):
        speed = np.random.default_rng(0).uniform(1500, 2500, (NY, NX))
        np.save(wavesim.folder / "speed.npy", speed)
        path = config(**EVERYTHING | groups)
        expected = wavesim.json("run", path, "--backend", "cpu", "--output", "clean.h5")

        def check(report):
            assert report["checksum"] == expected["checksum"]
            wavesim("compare", "clean.h5", "sim.h5")
            return report

        return check

    return run


@pytest.fixture
def run_failing(ranks, failing):
    """Runs sim.cfg on three ranks, of which one fails as tests/sim/failing/fail_nth.c describes."""

    def run(how, rank, *options, status=None, **variables):
        command = ranks(3)
        command.program = failing
        env = {"FAIL_HOW": how, "FAIL_RANK": str(rank)}
        env |= {f"FAIL_{name.upper()}": str(value) for name, value in variables.items()}
        return command("run", "sim.cfg", "--backend", "cpu", *options, env=env, status=status)

    return run


def messages(stderr):
    """wavesim's messages, without those of mpirun."""
    lines = stderr.splitlines()
    return [line for line in lines if line.startswith("wavesim: ") and "warning" not in line]


def process_of(mpirun, rank):
    """The process that the launcher started. Its child does the work."""
    family = [mpirun.pid]
    for pid in family:
        variables = Path(f"/proc/{pid}/environ").read_bytes().split(b"\0")
        if {b"OMPI_COMM_WORLD_RANK=%d" % rank, b"PMI_RANK=%d" % rank} & set(variables):
            return pid
        family += children_of(pid)
    raise AssertionError(f"there is no rank {rank}")


@pytest.mark.parametrize(
    ("count", "groups"),
    [(1, {}), (2, {}), (3, {}), (4, {}), (2, RING), (3, RING), (4, WALLS)],
    ids=["1", "2", "3", "4", "ring of 2", "ring of 3", "walls"],
)
def test_ranks_give_the_bits_of_one_process(ranks, clean, backend, count, groups):
    check = clean(**groups)
    report = check(ranks(count).json("run", "sim.cfg", "--backend", backend))
    assert (report["ranks"], report["events"]) == (count, [])


def test_a_run_goes_on_with_any_number_of_ranks(wavesim, ranks, clean, backend):
    check = clean()
    run = ("run", "sim.cfg", "--resume", "--backend", backend)
    wavesim(*run, "--stop-after", 17, status=75)
    assert ranks(3).json(*run, "--stop-after", 62, status=75)["first_step"] == 17
    (wavesim.folder / "speed.npy").unlink()
    ranks(4)("restart", "sim.checkpoints", "--backend", backend, "--stop-after", 101, status=75)
    check(wavesim.json("restart", "sim.checkpoints"))


def test_a_new_result_starts_with_the_samples_beside_the_cuts(wavesim, ranks, clean, backend):
    clean()
    origin = "clean.checkpoints/step-000000000100.h5"
    wavesim("restart", origin, "--output", "one.h5")
    ranks(3)("restart", origin, "--output", "three.h5", "--backend", backend)
    wavesim("compare", "one.h5", "three.h5")
    wavesim("compare", *(f"{name}.checkpoints/step-000000000120.h5" for name in ("one", "three")))


def test_damage_in_the_last_ranks_rows_spoils_a_checkpoint_for_all(wavesim, ranks, clean):
    check = clean()
    wavesim("run", "sim.cfg", "--stop-after", 70, status=75)
    with h5py.File(checkpoints(wavesim)[-1], "r+") as file:
        file["state/v"][-9, 5] += 1
    report = check(ranks(3).json("run", "sim.cfg", "--resume"))
    assert report["first_step"] == 50


# In a window of 40 steps, a NaN or a wrong bit reaches every rank.
@pytest.mark.parametrize(
    ("faults", "groups", "expected"),
    [
        (
            ["nan@3/2", "stall@55/1", "halo@90:1/2"],
            {},
            [("finite", 2), ("progress", 1), ("seal", 2)],
        ),
        (["miscompute@3:2/1", "nan@83/2"], RING, [("twin", 1), ("finite", 2)]),
    ],
    ids=["one engine", "twins"],
)
def test_a_fault_on_one_rank_rolls_all_back(ranks, clean, backend, faults, groups, expected):
    check = clean(**groups)
    run = ("run", "sim.cfg", "--backend", backend, "--set", "sentinels.check_every=40")
    report = check(ranks(3).json(*run, *(f"--inject={fault}" for fault in faults)))
    assert event_summaries(report) == [
        (sentinel, "transient", "rollback") for sentinel, _ in expected
    ]
    assert [(event["rank"], event["host"]) for event in report["events"]] == [
        (rank, HOST) for _, rank in expected
    ]


def test_a_corrupt_halo_would_spoil_the_answer_but_for_the_seal(wavesim, ranks, clean, backend):
    clean()
    run = ("run", "sim.cfg", "--backend", backend, "--force", "--inject", "halo@60:1/1")
    (message,) = messages(ranks(2)(*run).stderr)
    assert f"seal fired on rank 1 ({HOST})" in message
    assert "halo" in message
    wavesim("compare", "clean.h5", "sim.h5")
    ranks(2)(*run, "--no-sentinels")
    wavesim("compare", "clean.h5", "sim.h5", status=1)


def test_damaged_memory_on_one_rank_has_all_reload(ranks, clean, backend):
    check = clean()
    in_traces = "--inject=flip@70:6/2"  # on the host, so the same on every backend
    report = check(ranks(3).json("run", "sim.cfg", "--backend", backend, in_traces))
    assert event_summaries(report) == [("seal", "transient", "reload")]
    assert report["events"][0]["rank"] == 2


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        ("defect", 4, "keeps failing at step"),
        ("dead", 4, "stopped responding"),
        ("hang", 4, "has made no progress"),
    ],
)
def test_a_failing_device_ends_the_job_which_can_be_resumed(
    wavesim, ranks, clean, backend, fault, status, words
):
    check = clean()
    run = ("run", "sim.cfg", "--backend", backend, "--resume")
    last = messages(ranks(3)(*run, f"--inject={fault}@110/1", status=status).stderr)[-1]
    assert last.startswith(f"wavesim: rank 1 on {HOST}")
    assert words in last
    assert check(wavesim.json(*run))["first_step"] >= 50


@pytest.mark.parametrize(
    ("how", "victim", "status", "words"),
    [
        (signal.SIGKILL, "child", 137, "died of signal 9"),
        (signal.SIGKILL, "parent", 137, "was killed"),
        (signal.SIGSTOP, "child", 4, "has not answered"),
        (signal.SIGSTOP, "parent", 4, "has not answered"),
    ],
)
def test_a_lost_rank_ends_the_job_which_can_be_resumed(
    wavesim, ranks, config, backend, how, victim, status, words
):
    path = config(**ENDLESS, checkpoint="{ every_seconds = 0.1; }")
    run = ("run", path, "--backend", backend, "--resume")
    grace = {"OMPI_MCA_odls_base_sigkill_timeout": "1"}  # Open MPI's default
    with stepping(ranks(3), *run, "--rank-timeout", 3, "--json", env=grace) as mpirun:
        wait_until(lambda: list(wavesim.folder.glob("sim.checkpoints/step-*.h5")))
        parent = process_of(mpirun, 1)
        os.kill(parent if victim == "parent" else children_of(parent)[0], how)
        stdout, stderr = mpirun.communicate(timeout=30)
    (message,) = messages(stderr)
    assert f"rank 1 on {HOST} {words}" in message
    report, _ = json.JSONDecoder().raw_decode(stdout)  # MPICH's launcher adds text of its own
    assert stdout.count('"exit_code"') == 1
    assert report["exit_code"] == status
    assert mpirun.returncode in (AFTER_A_KILL if how == signal.SIGKILL else {status})
    assert event_summaries(report) == [("supervisor", "undecided", "stop")]
    assert report["events"][0]["rank"] == 1
    assert [json.loads((wavesim.folder / "sim.events.jsonl").read_text())] == report["events"]

    with h5py.File(wavesim.folder / "sim.h5") as result:
        end = ("--stop-after", result["steps_done"][()] + 50)
    resumed = ranks(2).json(*run, *end, status=75)
    expected = wavesim.json("run", path, "--output", "clean.h5", *end, status=75)
    assert resumed["first_step"] > 0
    assert resumed["checksum"] == expected["checksum"]
    wavesim("compare", "clean.h5", "sim.h5")


def test_ranks_that_share_cores_are_not_all_bound_to_the_first(ranks, config):
    run = ("run", config(**ENDLESS), "--backend", "cpu")
    with stepping(ranks(2), *run, env={"OMP_PROC_BIND": "true"}) as mpirun:
        (worker,) = children_of(process_of(mpirun, 1))
        assert os.sched_getaffinity(worker) == os.sched_getaffinity(0)


def test_the_report_of_a_crash_has_this_jobs_earlier_events(wavesim, ranks, config):
    run = ("run", config(sentinels="{ check_every = 10; }"), "--backend", "cpu", "--resume")
    wavesim(*run, "--inject", "nan@5", "--stop-after", 20, status=75)
    faults = ("--inject", "stall@50/2", "--inject", "crash@150/1")
    done = ranks(3)(*run, *faults, "--json", status=None)
    report, _ = json.JSONDecoder().raw_decode(done.stdout)
    assert 0 not in (done.returncode, report["exit_code"])
    events = [(event["sentinel"], event["rank"]) for event in report["events"]]
    assert events == [("progress", 2), ("supervisor", 1)]
    assert 100 < report["steps_done"] < 150


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shots", "options", "status"),
    [
        (None, ["--set", "time.steps=3000"], 0),
        (None, ["--stop-after", 50], 75),
        (None, ["--inject", "dead@110/1"], 4),
        (None, ["--set", "time.dt=1"], 2),
        ("{ count = 4; source_step = [10, 0]; }", ["--inject", "dead@110/1"], 4),
    ],
)
def test_no_message_is_left_when_mpi_stops(ranks, config, shots, options, status):
    strict = PROGRAM.with_name("strict_finalize.so")
    if not strict.exists():
        pytest.skip(f"there is no {strict}")
    preloaded = ranks(3)
    preloaded.program = "env"
    run = (f"LD_PRELOAD={strict}", PROGRAM, "run", config(shots=shots), "--backend", "cpu")
    assert preloaded(*run, *options, status=status).stderr.count("no message was left") == 3


def mpirun_forwards_signals(ranks):
    """Whether SIGUSR1 to mpirun ends a plain shell's sleep."""
    shell = ranks(1)
    shell.program = "sh"
    with shell.start("-c", "echo ready >&2; exec sleep 5") as mpirun:
        read_until(mpirun, "ready")
        mpirun.send_signal(signal.SIGUSR1)
        mpirun.communicate(timeout=60)
    return mpirun.returncode == 128 + signal.SIGUSR1


@pytest.mark.parametrize("target", ["mpirun", "one rank"])
def test_a_signal_stops_all_ranks_with_a_checkpoint(wavesim, ranks, config, target):
    if target == "mpirun" and not mpirun_forwards_signals(ranks):
        pytest.skip("this mpirun forwards SIGUSR1 to no program")
    with stepping(ranks(2), "run", config(**ENDLESS)) as mpirun:
        if target == "mpirun":
            mpirun.send_signal(signal.SIGUSR1)
        else:
            os.kill(process_of(mpirun, 1), signal.SIGTERM)
        (message,) = messages(mpirun.communicate(timeout=30)[1])
    assert mpirun.returncode == 75
    step = int(checkpoints(wavesim)[-1].stem.removeprefix("step-"))
    assert message.startswith(f"wavesim: stopped on request at step {step} ")


def test_the_first_window_is_short_since_the_link_may_be_slow(ranks, config):
    report = ranks(3).json("run", config(**ENDLESS), "--max-seconds", 0, status=75)
    assert 0 < report["steps_done"] < 300


def test_an_unstable_model_is_blamed_as_in_one_process(wavesim, ranks, config, backend):
    path = config(time="{ dt = 4.2e-3; steps = 900; }", scheme="{ order = 4; }")
    run = ("run", path, "--no-stability-check", "--backend", backend)
    expected = wavesim.json(*run, "--output", "clean.h5", status=3)
    report = ranks(3).json(*run, status=3)
    assert event_summaries(report) == [("energy", "model", "stop")]
    for key in ("step", "cell"):
        assert report["events"][0][key] == expected["events"][0][key]
    wavesim("compare", "clean.h5", "sim.h5")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "wavesim: /"),  # the result exists, which rank 0 alone sees
        (["--force", "--threads", "many"], "wavesim: --threads"),
        (["--force", "--inject", "nan@3/3"], "on rank 3"),
        (["--force", "--set", 'medium.speed={file="holed.npy"}'], "holed.npy"),
        (["--force", "--set", "grid.ny=17"], "too few for 3 ranks"),
    ],
    ids=["exists", "usage", "no such rank", "hole in the last slab", "too small"],
)
def test_a_refusal_is_told_once_and_changes_nothing(wavesim, ranks, config, options, cause):
    wavesim("run", config())
    speed = np.full((40, 48), 1500.0)
    speed[-1, 7] = np.nan
    np.save(wavesim.folder / "holed.npy", speed)
    before = files_in(wavesim.folder)
    (message,) = messages(ranks(3)("run", "sim.cfg", *options, status=2).stderr)
    assert cause in message
    assert files_in(wavesim.folder) == before


@pytest.mark.parametrize(("command", "ending"), [("run", "cfg"), ("restart", "checkpoints")])
def test_ranks_that_are_given_different_runs_are_refused(wavesim, ranks, config, command, ending):
    for name in ("a", "b"):
        path = config(f"{name}.cfg")
        if command == "restart":
            wavesim("run", path, "--stop-after", 9, status=75)
    before = files_in(wavesim.folder)
    second = (":", "-np", 1, wavesim.program, command, f"b.{ending}")
    (message,) = messages(ranks(1)(command, f"a.{ending}", *second, status=2).stderr)
    assert f"b.{ending} is not the" in message
    assert files_in(wavesim.folder) == before


def test_what_cannot_be_resumed_is_replaced_if_forced(wavesim, ranks, clean):
    check = clean()
    wavesim("run", "sim.cfg", "--set", "medium.q=20")
    check(ranks(2).json("run", "sim.cfg", "--resume", "--force"))


@pytest.mark.parametrize(
    ("how", "rank", "call", "cause"),
    [
        ("full", 0, 40, "No space"),
        ("full", 2, 1, "No space"),
        ("allocation", 1, 60, "memory"),
        ("allocation", 0, 250, "memory"),  # while the model is built
        ("decision", 1, 40, "a message from rank 0 was corrupted in transit"),
        ("output", 0, 3, "a message from rank 1 was corrupted in transit"),  # in a header
    ],
)
def test_a_failure_on_one_rank_ends_all_with_its_message(
    wavesim, clean, run_failing, how, rank, call, cause
):
    check = clean()
    done = run_failing(how, rank, at=call)
    (message,) = messages(done.stderr)
    assert done.returncode in (2, 4)
    assert cause in message
    assert (rank, done.returncode) == (0, 2) or f"rank {rank} on {HOST}" in message
    assert not list(wavesim.folder.glob("sim.checkpoints/*.partial"))
    check(wavesim.json("run", "sim.cfg", "--resume"))


@pytest.mark.parametrize(("call", "what"), [(1, "the traces"), (4, "rows from rank 1")])
def test_output_that_changes_in_transit_is_made_again(clean, run_failing, call, what):
    check = clean()
    report = check(json.loads(run_failing("output", 0, "--json", at=call, status=0).stdout))
    assert event_summaries(report) == [("seal", "transient", "reload")]
    assert what in report["events"][0]["detail"]


def test_a_checkpoint_counts_only_when_every_part_is_on_the_disk(wavesim, clean, run_failing):
    check = clean()
    run_failing("error", 2, "--set", "time.steps=100", count="count", status=0)
    last_sync = int((wavesim.folder / "count").read_text())
    for how, codes in (("error", {4}), ("kill", AFTER_A_KILL)):
        assert run_failing(how, 2, "--force", at=last_sync, status=None).returncode in codes
        assert [path.name for path in wavesim.folder.glob("sim.checkpoints/step-*")] == [
            "step-000000000050.h5"
        ]
    assert check(wavesim.json("run", "sim.cfg", "--resume"))["first_step"] == 50


@pytest.mark.slow
@pytest.mark.usefixtures("ranks")
def test_no_rank_holds_the_whole_grid(wavesim):
    script = [sys.executable, ROOT / "validation" / "ranks_memory.py", "--program", wavesim.program]
    options = ["--size", "1280", "--ranks", "1", "4", "--mpirun", shlex.join(MPIRUN)]
    subprocess.run([*script, *options], env=os.environ | ONE_MACHINE, check=True)


def test_only_mpirun_needs_the_module(wavesim, ranks, config):
    alone = Path(shutil.copy(wavesim.program, wavesim.folder))
    assert "mpi" not in subprocess.check_output(["ldd", alone.name], cwd=alone.parent, text=True)
    team = ranks(2)
    wavesim.program = team.program = alone
    wavesim("run", config())
    assert "build wavesim with MPI" in team("run", "sim.cfg", "--force", status=2).stderr
