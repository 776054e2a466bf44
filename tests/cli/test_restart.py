"""wavesim restart and run --resume."""

import fcntl
import shutil
import time

import numpy as np
import pytest
from runs import answer, checkpoints, files_in, outputs

SAVED = {
    "output": "{ trace_every = 2; snapshot_every = 60; }",
    "checkpoint": "{ every_steps = 50; }",
}


@pytest.fixture
def clean(wavesim, config):
    """The answer of sim.cfg, whose own result is not there yet."""
    run = ("run", config(**SAVED), "--backend", "cpu", "--output", "clean.h5")
    return answer(wavesim, *run, result="clean.h5")


def stop_at(wavesim, step, *options):
    report = wavesim.json("run", "sim.cfg", "--stop-after", step, *options, status=75)
    assert report["steps_done"] == report["checkpoint_step"] == step


@pytest.mark.parametrize("step", [0, 1, 60, 77, 199])
def test_a_run_moves_between_backends_at_any_step(wavesim, clean, backend, step):
    other = "reference" if backend == "cpu" or step % 2 else "cpu"
    for first, second in ((backend, other), (other, backend)):
        stop_at(wavesim, step, "--force", "--backend", first)
        assert answer(wavesim, "restart", "sim.checkpoints", "--backend", second) == clean


def test_a_checkpoint_needs_no_other_file(wavesim, config):
    model = wavesim.folder / "model" / "speed.npy"
    path = config("model/sim.cfg", medium='{ speed = { file = "speed.npy"; }; }')
    np.save(model, np.random.default_rng(0).uniform(1500, 2500, (40, 48)))
    expected = answer(wavesim, "run", path)
    wavesim("run", path, "--force", "--stop-after", 91, status=75)
    shutil.rmtree(model.parent)
    (wavesim.folder / "moved").mkdir()
    for name in ("sim.h5", "sim.checkpoints"):
        shutil.move(wavesim.folder / name, wavesim.folder / "moved")
    restart = ("restart", "moved/sim.checkpoints/", "--inject", "crash@150")
    assert answer(wavesim, *restart, result="moved/sim.h5") == expected


def test_an_older_checkpoint_doubles_no_sample(wavesim, clean):
    stop_at(wavesim, 170)
    oldest = checkpoints(wavesim)[0]
    report = wavesim.json("restart", oldest, "--force", "--stop-after", 160, status=75)
    assert report["first_step"] == 150
    assert answer(wavesim, "restart", "sim.checkpoints") == clean


@pytest.mark.parametrize(
    "command", [("restart", "sim.checkpoints"), ("run", "sim.cfg", "--resume")]
)
def test_a_finished_run_is_extended(wavesim, clean, command):
    wavesim("run", "sim.cfg", "--set", "time.steps=111")
    assert answer(wavesim, *command, "--set", "time.duration=0.2") == clean


@pytest.mark.parametrize("fault", ["nan@150", "crash@101", "flip@0:7"])
def test_a_new_output_starts_at_the_checkpoint(wavesim, clean, fault):
    stop_at(wavesim, 100)
    old = (wavesim.folder / "sim.h5").read_bytes()
    report = wavesim.json("restart", "sim.checkpoints", "--output", "tail.h5", "--inject", fault)
    whole, tail = outputs(wavesim, "clean.h5"), outputs(wavesim, "tail.h5")
    assert (report["checksum"], report["rollbacks"]) == (clean[0], 1)
    assert report["events"][0]["verified_step"] >= 100
    assert np.array_equal(tail["traces"], whole["traces"][50:])
    assert np.array_equal(tail["snapshots"], whole["snapshots"][2:])
    assert (wavesim.folder / "sim.h5").read_bytes() == old


@pytest.mark.parametrize(
    "command", [("restart", "sim.checkpoints"), ("run", "sim.cfg", "--resume")]
)
def test_a_damaged_checkpoint_falls_back_to_the_one_before(wavesim, clean, command):
    stop_at(wavesim, 120)
    newest = checkpoints(wavesim)[-1]
    newest.write_bytes(newest.read_bytes()[:-9000])
    messages = wavesim(*command, "--stop-after", 130, status=75).stderr
    assert f"{newest.name} is damaged" in messages
    assert "steps 100 to 200" in messages
    assert answer(wavesim, *command) == clean


def test_resume_without_a_checkpoint_starts_again_if_the_config_is_the_same(wavesim, clean):
    stop_at(wavesim, 120)
    shutil.rmtree(wavesim.folder / "sim.checkpoints")
    for change in ("medium.speed=1400", "output.trace_every=7", "output.maps.peak=true"):
        other = wavesim("run", "sim.cfg", "--resume", "--set", change, status=2)
        assert "another model" in other.stderr
    assert answer(wavesim, "run", "sim.cfg", "--resume") == clean


def test_resume_notices_that_a_model_file_has_changed(wavesim, config):
    path = config(initial='{ pressure = { file = "p.npy"; }; }')
    np.save(wavesim.folder / "p.npy", np.ones((40, 48)))
    stop_at(wavesim, 50)
    np.save(wavesim.folder / "p.npy", np.eye(40, 48))
    assert "has changed" in wavesim("run", path, "--resume", status=2).stderr
    assert wavesim.json("run", path, "--resume", "--force")["first_step"] == 0


@pytest.mark.parametrize(
    "change", ["output.snapshot_every=30", "output.snapshot_stride=2", "output.trace_every=1"]
)
def test_resume_refuses_other_outputs(wavesim, clean, change):
    stop_at(wavesim, 20)
    before = files_in(wavesim.folder)
    wavesim("run", "sim.cfg", "--resume", "--set", change, status=2)
    assert files_in(wavesim.folder) == before


def swap_in_another_run(folder):
    shutil.copy(folder / "clean.h5", folder / "sim.h5")


@pytest.mark.parametrize(
    ("meddle", "options", "cause"),
    [
        (None, ["--set", "medium.speed=1400"], "medium.speed"),
        (None, ["--set", "time.steps=10"], "before its checkpoint"),
        (None, ["--output", "clean.h5"], "already exists"),
        (None, ["--output", "sim.h5", "--force"], "own result"),
        (swap_in_another_run, [], "another run"),
        (lambda folder: (folder / "sim.h5").unlink(), [], "--output"),
        (lambda folder: (folder / "sim.h5").write_text("notes"), [], "sim.h5"),
    ],
)
def test_a_refused_restart_changes_nothing(wavesim, clean, meddle, options, cause):
    stop_at(wavesim, 120)
    if meddle:
        meddle(wavesim.folder)
    before = files_in(wavesim.folder)
    assert cause in wavesim("restart", "sim.checkpoints", *options, status=2).stderr
    assert files_in(wavesim.folder) == before


def test_which_checkpoints_are_kept(wavesim, config):
    wavesim("run", config(checkpoint="{ every_steps = 30; keep = 3; keep_every_steps = 70; }"))
    assert [int(path.stem[5:]) for path in checkpoints(wavesim)] == [70, 140, 150, 180, 200]


@pytest.mark.parametrize("start", ["sim.checkpoints", "sim.checkpoints/step-000000000050.h5"])
def test_a_checkpoint_from_before_an_extension_keeps_the_new_length(wavesim, clean, start):
    wavesim("run", "sim.cfg", "--set", "time.steps=100")
    wavesim("restart", "sim.checkpoints", "--set", "time.steps=200", "--stop-after", 0, status=75)
    assert answer(wavesim, "restart", start, "--force") == clean


def test_resume_keeps_a_finished_result_whose_checkpoints_were_removed(wavesim, config):
    wavesim("run", config())
    shutil.rmtree(wavesim.folder / "sim.checkpoints")
    before = files_in(wavesim.folder)
    assert "is finished" in wavesim("run", "sim.cfg", "--resume", status=2).stderr
    assert files_in(wavesim.folder) == before


@pytest.mark.parametrize("names", [("a", "a.h5"), ("a.h5", "a")])
def test_two_results_do_not_share_a_folder_of_checkpoints(wavesim, config, names):
    wavesim("run", config(), "--output", names[0])
    before = files_in(wavesim.folder)
    assert "checkpoints of" in wavesim("run", "sim.cfg", "--output", names[1], status=2).stderr
    assert files_in(wavesim.folder) == before


def test_a_lock_that_is_released_late_does_not_turn_resume_into_force(wavesim, clean):
    stop_at(wavesim, 120)
    with (wavesim.folder / "sim.h5.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        process = wavesim.start("run", "sim.cfg", "--resume", "--force")
        time.sleep(1.5)  # half a second longer than a run waits for it
    messages = process.communicate()[1]
    assert "in use" in messages or "steps 120 to 200" in messages
