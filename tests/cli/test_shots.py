"""Surveys: each shot is that shot alone, however it is batched, shared out or interrupted."""

import os
import resource
import shutil
import signal

import h5py
import numpy as np
import pytest
from conftest import Command
from runs import answer, event_summaries, files_in, read_until, stepping, wait_until

STEPS = 200
LINE = "{ count = 5; source_step = [12.5, 3]; receiver_step = [20, 0]; }"

# A survey that lasts long enough to be caught in the middle.
LONG_STEPS = 6000
LONG = {
    "time": f"{{ dt = 1.0e-3; steps = {LONG_STEPS}; }}",
    "shots": "{ count = 12; source_step = [5, 0]; }",
    "checkpoint": "{ every_steps = 1500; }",
}

EVERYTHING = {
    "medium": """{
        speed = { type = "random"; mean = 1800; deviation = 90; correlation_length = 40; };
        density = { type = "gradient"; value = 1000; gradient = [1, 2]; };
        q = 40;
        shapes = ( { type = "circle"; center = [330, 280]; radius = 35; obstacle = "rigid"; } );
    }""",
    "initial": '{ pressure = { type = "gaussian"; center = [90, 250]; width = 45; }; }',
    "boundary": '{ all = "absorbing"; top = "free"; left = { absorption = 0.4; }; width = 8; }',
    "output": """{
        trace_every = 3; snapshot_every = 70; snapshot_stride = 2;
        maps = { peak = true; rms = true; frequencies = [12.0]; };
    }""",
    "sentinels": '{ twin = "on"; }',
}
BACKENDS = ["cpu", "cuda", pytest.param("reference", marks=pytest.mark.slow)]
DATASETS = ("traces", "snapshots", "final", "peak", "rms", "amplitude", "phase")


def sources(x=0.0, y=0.0, frequency=15):
    return f"""(
        {{ x = {203 + x}; y = {7 + y}; frequency = {frequency}; }},
        {{ from = [{100 + x}, {150 + y}]; to = [{160 + x}, {150 + y}]; count = 3; steer = 20;
           wavelet = "noise"; band = [5, 20]; }} )"""


def receivers(x=0.0):
    return f"( {{ from = [{101 + x}, 104]; to = [{301 + x}, 104]; count = 3; }} )"


def bits(wavesim, name, shot=...):
    with h5py.File(wavesim.folder / name) as file:
        return {key: file[key][shot].tobytes() for key in DATASETS}


def assert_shots_are(wavesim, config, layouts):
    survey = wavesim.json("check", "sim.cfg")
    shared = [f"--set=medium.{key}={survey[key]}" for key in ("q_band", "q_frequency")]
    shared += [f"--set=output.maps.start={survey['maps_start']}", "--set=output.maps.peak_start=0"]
    for shot, layout in enumerate(layouts):
        path = config("alone.cfg", **EVERYTHING, **layout)
        wavesim("run", path, "--force", "--backend", "cpu", *shared)
        assert bits(wavesim, "sim.h5", shot) == bits(wavesim, "alone.h5")


def clean_answer(wavesim, path):
    return answer(wavesim, "run", path, "--output", "clean.h5", result="clean.h5")


@pytest.fixture
def clean(wavesim, config):
    """The answer of sim.cfg, a survey whose own result is not there yet."""
    return clean_answer(wavesim, config(shots=LINE, output="{ snapshot_every = 80; }"))


def batch_folders(wavesim):
    return sorted(path.name for path in wavesim.folder.glob("sim.checkpoints/shots-*"))


def steps_left(wavesim, steps):
    """The steps still to take over all shots, according to the files."""
    shots = wavesim.json("info", "sim.h5")["shot_progress"]
    left = [0 if shot["finished"] else steps for shot in shots]
    for path in sorted(wavesim.folder.glob("sim.checkpoints/shots-*/step-*.h5")):
        first, last = map(int, path.parent.name.split("-")[1:])
        if any(left[first : last + 1]):
            left[first : last + 1] = [steps - int(path.stem[5:])] * (last + 1 - first)
    return sum(left)


def slowly(backend):
    """Options with which even a GPU takes a while over the long survey."""
    return ("--set", f"sentinels.check_every={10 if backend == 'cuda' else 50}")


def wait_for_a_later_batch(wavesim, shot):
    """Returns once that shot is well under way, so that the batch before its own is finished."""

    def is_there():
        with h5py.File(wavesim.folder / "sim.h5") as file:
            return file["steps_done"][shot] > 1500

    wait_until(is_there)


@pytest.mark.parametrize("batch", [0, 3])
@pytest.mark.parametrize("backend", BACKENDS, indirect=True)
def test_stepped_shots_are_those_shots_alone(wavesim, config, backend, batch):
    path = config(**EVERYTHING, sources=sources(), receivers=receivers(), shots=LINE)
    report = wavesim.json("run", path, "--backend", backend, "--batch", batch)
    assert (report["shots"], report["shots_done"], report["events"]) == (5, 5, [])
    assert (report["steps_done"], report["steps_taken"]) == (STEPS, 5 * STEPS)
    assert report["twin"] and "reference" in report["sentinels"]
    rate = 48 * 40 * 5 * STEPS / report["step_seconds"] / 1e9
    assert report["gcells_per_second"] == pytest.approx(rate)
    layouts = [
        {"sources": sources(12.5 * k, 3 * k), "receivers": receivers(20 * k)} for k in range(5)
    ]
    assert_shots_are(wavesim, config, layouts)
    assert batch_folders(wavesim) == []
    wavesim("info", "sim.h5")


@pytest.mark.parametrize("backend", BACKENDS, indirect=True)
def test_listed_shots_are_those_shots_alone(wavesim, config, backend):
    layouts = [
        {"sources": sources(), "receivers": receivers()},
        {"sources": sources(77.7, 31), "receivers": receivers(-90)},
        {"sources": "( { x = 0; y = 390; frequency = 9; } )", "receivers": receivers(3)},
        {"sources": sources(frequency=20), "receivers": receivers(100)},
    ]
    groups = ("{{ sources = {sources}; receivers = {receivers}; }}".format(**s) for s in layouts)
    path = config(**EVERYTHING, sources=None, receivers=None, shots=f"( {', '.join(groups)} )")
    wavesim("run", path, "--backend", backend, "--batch", 4)
    assert_shots_are(wavesim, config, layouts)


def test_no_bit_depends_on_the_batches(wavesim, clean, backend):
    for options in ((backend, "--batch", 2), (backend, "--batch", 99), ("reference", "--batch", 3)):
        assert answer(wavesim, "run", "sim.cfg", "--force", "--backend", *options) == clean


def test_stop_after_takes_every_shot_to_the_step(wavesim, clean, backend):
    stop = ("run", "sim.cfg", "--force", "--stop-after", 77)
    singly = wavesim.json(*stop, "--batch", 1, status=75)
    report = wavesim.json(*stop, "--batch", 4, "--backend", backend, status=75)
    assert (report["steps_done"], report["shots_done"], report["steps_taken"]) == (77, 0, 5 * 77)
    assert report["checksum"] == singly["checksum"]
    assert batch_folders(wavesim) == ["shots-000000-000002", "shots-000003-000004"]
    report = wavesim.json("run", "sim.cfg", "--resume", "--backend", "reference")
    assert report["steps_taken"] == 5 * (STEPS - 77)
    assert answer(wavesim, "run", "sim.cfg", "--resume") == clean


def test_a_chain_of_short_jobs_takes_each_step_once(wavesim, clean, backend):
    job = ("run", "sim.cfg", "--resume", "--max-seconds", 0, "--set", "sentinels.check_every=120")
    reports = []
    while not reports or reports[-1]["exit_code"] == 75:
        options = ("--backend", backend, "--batch", 2 + len(reports) % 2)
        reports.append(wavesim.json(*job, *options, status=None))
    assert len(reports) > 2 and sum(report["steps_taken"] for report in reports) == 5 * STEPS
    assert answer(wavesim, *job) == clean


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["command", "worker", "signal"])
def test_an_interruption_redoes_no_finished_shot(wavesim, config, backend, victim):
    path = config(**LONG)
    expected = clean_answer(wavesim, path)
    run = ("run", path, "--backend", backend, "--batch", 2)
    with stepping(wavesim, *run, *slowly(backend), start_new_session=True) as process:
        wait_for_a_later_batch(wavesim, shot=4)
        if victim == "worker":
            children = f"/proc/{process.pid}/task/{process.pid}/children"
            os.kill(int(np.loadtxt(children)), signal.SIGKILL)
            read_until(process, "starting a fresh one")
            assert int(process.stderr.readline().split()[4]) >= 2  # Shots: 12, of which 2 done
        else:
            os.killpg(process.pid, signal.SIGKILL if victim == "command" else signal.SIGTERM)
        assert process.wait(60) == {"command": -signal.SIGKILL, "worker": 0, "signal": 75}[victim]
    left = steps_left(wavesim, LONG_STEPS)
    assert left < 10 * LONG_STEPS and (left == 0) == (victim == "worker")
    assert wavesim.json("run", path, "--resume", "--backend", "cpu")["steps_taken"] == left
    assert answer(wavesim, "restart", "sim.checkpoints") == expected


@pytest.mark.slow
@pytest.mark.parametrize("how", ["kill", "full"])
def test_a_survey_outlives_a_failure_between_two_writes(wavesim, config, failing, how):
    path = config(shots=LINE, checkpoint="{ every_steps = 100; }")
    expected = clean_answer(wavesim, path)
    run = ("run", path, "--backend", "cpu", "--batch", 3)
    frail = Command(wavesim.folder)
    frail.program = failing
    frail(*run, env={"FAIL_HOW": "error", "FAIL_AT": "1000000", "FAIL_COUNT": "calls"})
    calls = int((wavesim.folder / "calls").read_text())
    for eighths in range(1, 8):
        (wavesim.folder / "sim.h5").unlink()
        shutil.rmtree(wavesim.folder / "sim.checkpoints")
        failure = {"FAIL_HOW": how, "FAIL_AT": str(calls * eighths // 8)}
        assert frail(*run, env=failure, status=None).returncode in (2, 4, -signal.SIGKILL)
        assert answer(wavesim, *run, "--resume") == expected
        assert batch_folders(wavesim) == []


def test_restart_needs_neither_config_nor_model(wavesim, config):
    path = config("model/sim.cfg", shots=LINE, medium='{ speed = { file = "speed.npy"; }; }')
    np.save(path.parent / "speed.npy", np.random.default_rng(0).uniform(1500, 2500, (40, 48)))
    expected = clean_answer(wavesim, path)
    wavesim("run", path, "--batch", 2, "--max-seconds", 0, status=75)
    shutil.rmtree(path.parent)
    assert answer(wavesim, "restart", "sim.checkpoints", "--inject", "crash@150") == expected


@pytest.mark.parametrize(("stop", "taken"), [(STEPS, STEPS), (100, 3 * 100 + 2 * STEPS)])
def test_only_damaged_shots_are_run_again(wavesim, clean, stop, taken):
    wavesim("run", "sim.cfg", "--batch", 3, "--stop-after", stop, status=None)
    with h5py.File(wavesim.folder / "sim.h5", "r+") as file:
        file["traces"][3, 90, 1] += 1
    done = wavesim("run", "sim.cfg", "--resume", "--json")
    assert "again" in done.stderr and f'"steps_taken": {taken},' in done.stdout
    assert answer(wavesim, "run", "sim.cfg", "--resume") == clean


@pytest.mark.slow
def test_an_event_names_its_shot(wavesim, clean, backend):
    run = ("run", "sim.cfg", "--force", "--backend", backend, "--set", "sentinels.check_every=1")
    shots = set()
    for seed in range(5):
        report = wavesim.json(*run, "--batch", 3, "--inject", f"nan@77:{seed}")
        (event,) = report["events"]
        assert (event["sentinel"], event["step"], event["batch"]) == ("finite", 77, [0, 2])
        assert (report["rollbacks"], report["checksum"]) == (1, clean[0])
        shots.add(event["shot"])
    assert len(shots) > 1 and shots <= {0, 1, 2}


# The flips land in the engine, and the host's medium, traces, snapshot and copy of the state.
FAULTS = ["stall@90", "defect@90", "crash@90", *(f"flip@90:{seed}" for seed in (0, 7, 6, 32, 38))]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_leaves_no_trace(wavesim, clean, backend, fault):
    run = ("run", "sim.cfg", "--backend", backend, "--batch", 2, "--inject", fault)
    assert answer(wavesim, *run, "--set", "checkpoint.every_steps=50") == clean
    assert '"batch": [0, 1]' in (wavesim.folder / "sim.events.jsonl").read_text()


def test_damage_to_the_final_field_has_its_batch_run_again(wavesim, clean, backend):
    options = ("--backend", backend, "--batch", 2, "--inject", f"flip@{STEPS}:38")
    report = wavesim.json("run", "sim.cfg", *options)
    assert event_summaries(report) == [("seal", "transient", "reload")]
    assert (report["checksum"], report["steps_taken"]) == (clean[0], 5 * STEPS)
    wavesim("compare", "sim.h5", "clean.h5")


def test_an_unstable_shot_is_named(wavesim, config, backend):
    late = "{ sources = ( { x = 200; y = 150; frequency = 15; delay = 9; } ); }, "
    path = config(shots=f"( {late * 3} {{}} )", time="{ dt = 6e-3; steps = 200; }")
    options = ("--backend", backend, "--batch", 2, "--no-stability-check")
    report = wavesim.json("run", path, *options, status=3)
    assert (report["shots_done"], report["events"][-1]["shot"]) == (2, 3)
    assert "shots 2 to 3: the model is unstable" in report["error"]


@pytest.mark.slow
def test_batches_shrink_until_they_fit(wavesim, config):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (640 << 20, 640 << 20))

    grid, time = "{ nx = 1000; ny = 1000; dx = 10; }", "{ steps = 2; }"
    path = config(grid=grid, time=time, shots="{ count = 16; source_step = [10, 0]; }")
    run = ("run", path, "--backend", "cpu", "--batch", 16)
    done = wavesim(*run, preexec_fn=limit_memory, env={"MALLOC_ARENA_MAX": "1"})
    assert "a batch of 16 shots" in done.stderr and "16 of 16 shots and 100.0%" in done.stderr


def test_the_final_message_counts_the_steps_of_all_shots(wavesim, config):
    done = wavesim("run", config(shots=LINE), "--stop-after", 50, status=75)
    assert "0 of 5 shots and 25.0% of all steps done" in done.stderr


def test_a_finished_survey_reports_as_it_did(wavesim, config):
    first = wavesim.json("run", config(shots=LINE), "--backend", "cpu")
    again = wavesim.json("run", "sim.cfg", "--backend", "cpu", "--resume")
    assert again["steps_taken"] == 0
    for key in ("checksum", "shots_done", "steps_done", "sentinels", "device_name"):
        assert again[key] == first[key]


RESUME = ("run", "sim.cfg", "--resume")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("run", "sim.cfg"), "already exists"),
        ((*RESUME, "--set", "time.steps=300"), "neither number can change"),
        ((*RESUME, "--set", "shots.count=6"), "another model"),
        ((*RESUME, "--set", "shots.source_step=[10, 0]"), "another model"),
        ((*RESUME, "--set", "shots=()"), "another model"),
        (("restart", "sim.checkpoints", "--set", "time.steps=300"), "neither number can change"),
        (("restart", "sim.checkpoints", "--output", "new.h5"), "leave out --output"),
        (("restart", "sim.checkpoints/shots-000000-000004/step-000000000050.h5"), "one batch"),
    ],
)
def test_a_refusal_changes_nothing(wavesim, config, arguments, message):
    wavesim("run", config(shots=LINE), "--batch", 5, "--stop-after", 50, status=75)
    before = files_in(wavesim.folder)
    assert message in wavesim(*arguments, status=2).stderr
    assert files_in(wavesim.folder) == before


def test_finished_shots_outlive_their_checkpoints(wavesim, config):
    wavesim("run", config(shots=LINE))
    shutil.rmtree(wavesim.folder / "sim.checkpoints")
    before = files_in(wavesim.folder)
    assert "5 finished shots" in wavesim(*RESUME, status=2).stderr
    assert files_in(wavesim.folder) == before
