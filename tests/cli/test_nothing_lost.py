"""Without --force, no command destroys a user's file or computed steps."""

import fcntl
import os
import shutil
import signal
import stat

import h5py
import numpy as np
import pytest
from runs import ENDLESS, answer, checkpoints, children_of, files_in, stepping, wait_until

SURVEY = "{ count = 3; source_step = [30, 0]; }"
CONTINUE = [("restart", "sim.checkpoints"), ("run", "sim.cfg", "--resume")]


def assert_refused(wavesim, cause, *arguments):
    before = files_in(wavesim.folder)
    assert cause in wavesim(*arguments, status=2).stderr
    assert files_in(wavesim.folder) == before


def steps_kept(wavesim):
    return [int(path.stem[5:]) for path in checkpoints(wavesim)]


# ---- Checkpoints


@pytest.mark.parametrize("shots", [None, SURVEY])
@pytest.mark.parametrize("options", [(), ("--resume",)])
def test_checkpoints_outlive_a_result_that_is_moved_away(wavesim, config, shots, options):
    wavesim("run", config(shots=shots), "--stop-after", 150, status=75)
    (wavesim.folder / "sim.h5").rename(wavesim.folder / "moved.h5")
    assert_refused(wavesim, "holds its checkpoints", "run", "sim.cfg", *options)
    assert wavesim.json("run", "sim.cfg", "--force", *options)["first_step"] == 0


def test_a_new_output_does_not_take_the_checkpoints_left_under_its_name(wavesim, config):
    wavesim("run", config(), "--output", "tail.h5")
    (wavesim.folder / "tail.h5").unlink()
    wavesim("run", "sim.cfg", "--stop-after", 50, status=75)
    assert_refused(wavesim, "--force", "restart", "sim.checkpoints", "--output", "tail.h5")


@pytest.mark.parametrize("copy_is_of", ["an earlier step", "another run"])
def test_checkpoints_outlive_a_result_that_is_swapped(wavesim, config, copy_is_of):
    wavesim("run", config(), "--stop-after", 50, status=75)
    shutil.copy(wavesim.folder / "sim.h5", wavesim.folder / "copy.h5")
    how = "--force" if copy_is_of == "another run" else "--resume"
    wavesim("run", "sim.cfg", how, "--stop-after", 150, status=75)
    shutil.copy(wavesim.folder / "copy.h5", wavesim.folder / "sim.h5")
    assert_refused(wavesim, "would remove", "run", "sim.cfg", "--resume")


def test_going_back_to_an_older_checkpoint_needs_force(wavesim, config):
    expected = answer(wavesim, "run", config(checkpoint="{ keep_every_steps = 50; }"))
    oldest = checkpoints(wavesim)[0]
    assert_refused(wavesim, "would remove", "restart", oldest)
    assert answer(wavesim, "restart", oldest, "--force") == expected


def test_a_checkpoint_of_a_later_format_is_not_taken_for_damaged(wavesim, config):
    wavesim("run", config(checkpoint="{ every_steps = 50; }"), "--stop-after", 120, status=75)
    with h5py.File(checkpoints(wavesim)[-1], "r+") as file:
        file.attrs["format_version"] += 1
    assert_refused(wavesim, "would remove", "run", "sim.cfg", "--resume")


def test_checkpoints_kept_for_good_outlive_that_setting(wavesim, config):
    path = config(checkpoint="{ every_steps = 10; keep = 1; }")
    wavesim("run", path, "--set", "checkpoint.keep_every_steps=40", "--stop-after", 90, status=75)
    wavesim("run", path, "--resume", "--stop-after", 130, status=75)
    wavesim("run", path, "--resume")
    assert steps_kept(wavesim) == [40, 80, 200]


def test_a_log_is_kept_when_its_run_starts_again_or_its_result_is_gone(wavesim, config):
    log = wavesim.folder / "sim.events.jsonl"
    wavesim("run", config(), "--inject", "nan@20", "--stop-after", 50, status=75)
    first = log.read_text()
    shutil.rmtree(wavesim.folder / "sim.checkpoints")
    wavesim("run", "sim.cfg", "--resume")
    assert log.read_text() == first
    shutil.rmtree(wavesim.folder / "sim.checkpoints")
    (wavesim.folder / "sim.h5").unlink()
    assert_refused(wavesim, "log of an earlier run", "run", "sim.cfg")
    wavesim("run", "sim.cfg", "--force")
    assert not log.exists()


# ---- Results


@pytest.mark.parametrize("removed", [slice(None), slice(-1, None)], ids=["all", "the last"])
def test_a_finished_result_outlives_its_checkpoints(wavesim, config, removed):
    expected = answer(wavesim, "run", config(checkpoint="{ every_steps = 150; }"))
    for path in checkpoints(wavesim)[removed]:
        path.unlink()
    assert_refused(wavesim, "is finished", "run", "sim.cfg", "--resume")
    assert answer(wavesim, "run", "sim.cfg", "--resume", "--force") == expected


@pytest.mark.parametrize("shots", [None, SURVEY])
def test_a_result_without_checkpoints_is_not_begun_again_with_another_model(wavesim, config, shots):
    np.save(wavesim.folder / "p.npy", np.ones((40, 48)))
    path = config(initial='{ pressure = { file = "p.npy"; }; }', shots=shots)
    wavesim("run", path, "--stop-after", 150, status=75)
    shutil.rmtree(wavesim.folder / "sim.checkpoints")
    np.save(wavesim.folder / "p.npy", np.eye(40, 48))
    assert_refused(wavesim, "another model", "run", path, "--resume")
    np.save(wavesim.folder / "p.npy", np.ones((40, 48)))
    assert "starting at step 0" in wavesim("run", path, "--resume").stderr


@pytest.mark.parametrize("command", CONTINUE)
def test_a_result_is_cut_short_only_by_force(wavesim, config, command):
    wavesim("run", config(checkpoint="{ every_steps = 100; }"), "--stop-after", 150, status=75)
    checkpoints(wavesim)[-1].unlink()
    assert_refused(wavesim, "has reached step 150", *command, "--set", "time.steps=120")
    assert wavesim.json(*command, "--set", "time.steps=120", "--force")["first_step"] == 100


def test_extending_a_finished_result_does_not_stop_short_of_it(wavesim, config):
    wavesim("run", config(checkpoint="{ every_steps = 100; }"))
    checkpoints(wavesim)[-1].unlink()
    extend = (*CONTINUE[1], "--set", "time.steps=300")
    assert_refused(wavesim, "is finished", *extend, "--stop-after", 110)
    assert wavesim.json(*extend)["first_step"] == 100


def test_a_renamed_result_without_checkpoints_is_begun_again(wavesim, config):
    wavesim("run", config(), "--stop-after", 50, status=75)
    shutil.rmtree(wavesim.folder / "sim.checkpoints")
    (wavesim.folder / "sim.h5").rename(wavesim.folder / "b.h5")
    resume = (*CONTINUE[1], "--output", "b.h5")
    assert_refused(wavesim, "other snapshots", *resume, "--set", "output.snapshot_every=10")
    assert "starting at step 0" in wavesim(*resume).stderr


def test_force_says_why_it_replaces_what_was_to_be_resumed(wavesim, config):
    wavesim("run", config())
    done = wavesim(*CONTINUE[1], "--force", "--set", "medium.speed=2000")
    assert "starting afresh" in done.stderr
    assert "another model" in done.stderr


@pytest.mark.parametrize(("speed", "has_checkpoints"), [(2000, False), (1500, True)])
def test_a_fresh_worker_keeps_a_result_that_was_swapped_in(wavesim, config, speed, has_checkpoints):
    path = config(**ENDLESS)
    other = ("--output", "other.h5", "--set", f"medium.speed={speed}")
    wavesim("run", path, *other, "--stop-after", 20, status=75)
    if has_checkpoints:
        wavesim("run", path, "--stop-after", 50, status=75)
    content = (wavesim.folder / "other.h5").read_bytes()
    with stepping(wavesim, "run", path, "--resume") as process:
        (wavesim.folder / "other.h5").replace(wavesim.folder / "sim.h5")
        os.kill(children_of(process.pid)[0], signal.SIGKILL)
        assert "replaced during the run" in process.communicate(timeout=60)[1]
    assert process.returncode == 4
    assert (wavesim.folder / "sim.h5").read_bytes() == content
    assert not has_checkpoints or steps_kept(wavesim) == [50]


def test_a_result_is_completed_if_its_last_checkpoint_cannot_be_written(wavesim, config):
    wavesim("run", config(), "--output", "clean.h5")
    (wavesim.folder / "sim.checkpoints").symlink_to("absent/folder")
    assert "the result is complete" in wavesim("run", "sim.cfg", status=4).stderr
    wavesim("compare", "sim.h5", "clean.h5")


@pytest.mark.parametrize("shots", [None, SURVEY])
@pytest.mark.parametrize(
    "meddle",
    [
        lambda path: path.unlink(),
        lambda path: path.rename(path.with_name("moved.h5")),
        lambda path: path.with_name("other.h5").replace(path),
        lambda path: path.write_bytes(b"notes"),
    ],
    ids=["removed", "moved", "replaced", "overwritten"],
)
def test_a_run_whose_result_is_gone_does_not_claim_success(wavesim, config, shots, meddle):
    (wavesim.folder / "other.h5").write_text("another")
    path = config(**ENDLESS, shots=shots, checkpoint="{ every_seconds = 0.1; }")
    with stepping(wavesim, "run", path) as process:
        wait_until(lambda: list(wavesim.folder.glob("sim.checkpoints/**/step-*[1-9]*.h5")))
        meddle(wavesim.folder / "sim.h5")
        messages = process.communicate(timeout=60)[1]
    assert process.returncode == 4
    assert "during the run" in messages
    assert list(wavesim.folder.glob("sim.checkpoints/**/step-*[1-9]*.h5"))


def add_analysis(path):
    with h5py.File(path, "r+") as file:
        file.attrs["note"] = "second attempt, é"
        file["traces"].attrs["gain"] = [1.5, 2.5]
        file["medium/porosity"] = np.arange(6).reshape(2, 3)
        picks = file.create_dataset("analysis/picks", data=[3.0, 4, 5], compression="gzip")
        picks.attrs["units"] = "s"
        picks.dims[0].attach_scale(file["receiver"])
        file["analysis/names"] = ["a", "bb"]
        file["analysis/envelope"] = np.ones(len(file["time"]))
        file["analysis/envelope"].dims[0].attach_scale(file["time"])
        file["again"] = file["analysis"]
        file["data"] = file["traces"]
        file["shortcut"] = h5py.SoftLink("/analysis/picks")
        file["elsewhere"] = h5py.ExternalLink("absent.h5", "/data")


def assert_has_analysis(path, samples):
    with h5py.File(path) as file:
        assert file.attrs["note"] == "second attempt, é"
        assert list(file["traces"].attrs["gain"]) == [1.5, 2.5]
        assert file["medium/porosity"][1, 2] == 5
        assert file["again"] == file["analysis"]
        assert file["data"] == file["traces"]
        assert list(file["shortcut"]) == [3, 4, 5]
        assert file["analysis/picks"].attrs["units"] == "s"
        assert file["analysis/picks"].dims[0][0] == file["receiver"]
        assert list(file["analysis/names"].asstr()) == ["a", "bb"]
        assert file["analysis/envelope"][:].sum() == samples
        assert len(file["analysis/envelope"].dims[0]) == (samples == len(file["time"]))
        assert file.get("elsewhere", getlink=True).filename == "absent.h5"
        assert len(file["traces"].dims[0]) == 1


@pytest.mark.parametrize("command", CONTINUE)
def test_extending_keeps_what_was_added_and_who_may_read_it(wavesim, config, command):
    expected = answer(wavesim, "run", config(), "--output", "clean.h5", result="clean.h5")
    result = wavesim.folder / "sim.h5"
    wavesim("run", "sim.cfg", "--set", "time.steps=100")
    add_analysis(result)
    result.chmod(0o600)
    assert answer(wavesim, *command, "--set", "time.steps=200") == expected
    assert_has_analysis(result, 101)
    assert stat.S_IMODE(result.stat().st_mode) == 0o600
    wavesim("info", result)


def test_beginning_again_keeps_what_was_added(wavesim, config):
    wavesim("run", config(), "--stop-after", 50, status=75)
    add_analysis(wavesim.folder / "sim.h5")
    shutil.rmtree(wavesim.folder / "sim.checkpoints")
    wavesim("run", "sim.cfg", "--resume")
    assert_has_analysis(wavesim.folder / "sim.h5", 201)


def test_an_addition_that_cannot_be_kept_is_named(wavesim, config):
    wavesim("run", config())
    with h5py.File(wavesim.folder / "sim.h5", "r+") as file:
        file["first_break"] = file["traces"].regionref[10:20]
    assert_refused(wavesim, "first_break holds references", *CONTINUE[0], "--set", "time.steps=300")


# ---- Links and other files


@pytest.mark.parametrize("linked", [("sim.h5",), ("sim.h5", "sim.checkpoints")])
def test_a_run_goes_on_through_links(wavesim, config, linked):
    expected = answer(wavesim, "run", config(), "--output", "clean.h5", result="clean.h5")
    (wavesim.folder / "scratch").mkdir()
    wavesim("run", "sim.cfg", "--set", "time.steps=100", "--output", "scratch/sim.h5")
    for name in linked:
        (wavesim.folder / name).symlink_to(f"scratch/{name}")
    assert wavesim.json("run", "sim.cfg", "--resume")["first_step"] == 100
    assert (wavesim.folder / "sim.h5").is_symlink()
    assert (
        answer(wavesim, "restart", "scratch/sim.checkpoints", result="scratch/sim.h5") == expected
    )


def test_an_empty_folder_beside_a_link_does_not_hide_the_checkpoints(wavesim, config):
    for name in ("scratch", "sim.checkpoints"):
        (wavesim.folder / name).mkdir()
    wavesim("run", config(), "--output", "scratch/sim.h5", "--stop-after", 150, status=75)
    (wavesim.folder / "sim.h5").symlink_to("scratch/sim.h5")
    assert wavesim.json(*CONTINUE[1])["first_step"] == 150


def test_an_output_is_written_where_its_link_leads(wavesim, config):
    (wavesim.folder / "scratch").mkdir()
    for name in ("sim.h5", "sim.csv"):
        (wavesim.folder / name).symlink_to(f"scratch/{name}")
    wavesim("run", config(), "--inject", "nan@20")
    wavesim("export", "sim.h5", "--output", "sim.csv")
    written = {path.name for path in (wavesim.folder / "scratch").iterdir()}
    assert written == {"sim.h5", "sim.checkpoints", "sim.events.jsonl", "sim.csv"}


@pytest.mark.parametrize(
    "link",
    [
        lambda folder: (folder / "alias.h5").symlink_to("sim.h5"),
        lambda folder: os.link(folder / "sim.h5", folder / "alias.h5"),
        lambda folder: (folder / "alias.checkpoints").symlink_to("sim.checkpoints"),
    ],
    ids=["symbolic", "hard", "to the checkpoints"],
)
def test_a_link_does_not_get_around_the_lock(wavesim, config, link):
    path = config(**ENDLESS, checkpoint="{ every_seconds = 0.1; }")
    with stepping(wavesim, "run", path):
        wait_until((wavesim.folder / "sim.checkpoints").exists)
        link(wavesim.folder)
        second = wavesim(
            "run", path, "--force", "--output", "alias.h5", "--stop-after", 1, status=2
        )
    assert "in use" in second.stderr


@pytest.mark.parametrize("command", [("run",), ("export", "--format", "model")])
@pytest.mark.parametrize("output", ["inner.cfg", "outer.cfg", "sim.cfg", "vp.npy"])
def test_not_even_force_replaces_an_input(wavesim, config, command, output):
    np.save(wavesim.folder / "vp.npy", np.full((40, 48), 1500.0))
    (wavesim.folder / "inner.cfg").write_text('speed = { file = "vp.npy"; };\n')
    (wavesim.folder / "outer.cfg").write_text('@include "inner.cfg"\n')
    path = config(medium='{\n@include "outer.cfg"\n}')
    assert_refused(wavesim, "input", *command, path, "--force", "--output", output)


def test_files_with_names_like_wavesims_own_stay(wavesim, config):
    names = ("sim.h5.lock", "sim.h5.partial", "sim.csv.partial")
    for name in names:
        (wavesim.folder / name).write_text("mine")
    wavesim("run", config())
    wavesim("export", "sim.h5", "--output", "sim.csv")
    assert all((wavesim.folder / name).read_text() == "mine" for name in names)


def test_a_file_that_another_program_has_open_is_not_damaged(wavesim, config):
    wavesim("run", config(), "--stop-after", 50, status=75)
    locking = {"HDF5_USE_FILE_LOCKING": "TRUE"}
    with (wavesim.folder / "sim.h5").open() as result, checkpoints(wavesim)[0].open() as checkpoint:
        for file in (result, checkpoint):
            fcntl.flock(file, fcntl.LOCK_EX)
        assert "all verified" in wavesim("info", "sim.h5", env=locking).stdout
        assert wavesim.json("run", "sim.cfg", "--resume", env=locking)["first_step"] == 50
