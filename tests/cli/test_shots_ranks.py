"""A survey's shots, shared out among the ranks of mpirun."""

import os
import signal

import pytest
from conftest import AFTER_A_KILL
from runs import answer, event_summaries, files_in, stepping
from test_ranks import messages, process_of
from test_shots import (
    EVERYTHING,
    LINE,
    LONG,
    LONG_STEPS,
    STEPS,
    batch_folders,
    bits,
    clean_answer,
    receivers,
    slowly,
    sources,
    steps_left,
    wait_for_a_later_batch,
)


@pytest.mark.parametrize(("count", "batch"), [(2, 2), (3, 0)])
def test_ranks_give_the_bits_of_one_process(wavesim, ranks, config, backend, count, batch):
    path = config(**EVERYTHING, sources=sources(), receivers=receivers(), shots=LINE)
    checksum, _ = clean_answer(wavesim, path)
    report = ranks(count).json("run", path, "--backend", backend, "--batch", batch)
    assert (report["ranks"], report["checksum"], report["events"]) == (count, checksum, [])
    assert (report["shots_done"], report["steps_taken"]) == (5, 5 * STEPS)
    assert bits(wavesim, "sim.h5") == bits(wavesim, "clean.h5")
    wavesim("info", "sim.h5")


def test_a_survey_goes_on_with_any_number_of_ranks(wavesim, ranks, config, backend):
    path = config(shots=LINE)
    expected = clean_answer(wavesim, path)
    options = ("--backend", backend, "--batch", 5)
    ranks(3)("run", path, *options, "--stop-after", 50, status=75)
    shares = ["shots-000000-000001", "shots-000002-000003", "shots-000004-000004"]
    assert batch_folders(wavesim) == shares
    report = wavesim.json("run", path, "--resume", "--stop-after", 80, status=75)
    assert (report["steps_done"], report["steps_taken"]) == (80, 5 * 30)
    report = ranks(2).json("restart", "sim.checkpoints", *options)
    assert report["steps_taken"] == 5 * (STEPS - 80)
    assert answer(wavesim, "run", path, "--resume") == expected


def test_spare_ranks_stay_idle(wavesim, ranks, config):
    path = config(shots="{ count = 2; source_step = [10, 0]; }")
    clean_answer(wavesim, path)
    assert "only 2 of the 3 ranks" in ranks(3)("run", path).stderr
    wavesim("compare", "sim.h5", "clean.h5")


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGUSR1], ids=["killed", "stopped"])
def test_one_rank_ends_the_job_which_can_be_resumed(wavesim, ranks, config, backend, how):
    path = config(**LONG)
    expected = clean_answer(wavesim, path)
    run = ("run", path, "--backend", backend, "--resume", "--batch", 1)
    with stepping(ranks(2), *run, *slowly(backend)) as mpirun:
        wait_for_a_later_batch(wavesim, shot=1)
        os.kill(process_of(mpirun, 1), how)
        mpirun.communicate(timeout=60)
    assert mpirun.returncode in {signal.SIGKILL: AFTER_A_KILL, signal.SIGUSR1: {75}}[how]
    left = steps_left(wavesim, LONG_STEPS)
    assert 0 < left < 11 * LONG_STEPS
    assert ranks(3).json(*run)["steps_taken"] == left
    assert answer(wavesim, *run) == expected


def test_a_fault_costs_only_its_own_rank(wavesim, ranks, config, backend):
    path = config(shots=LINE, sentinels="{ check_every = 50; }")
    checksum, _ = clean_answer(wavesim, path)
    faults = ("--inject", "nan@90/2", "--inject", "flip@90:7/1")
    report = ranks(3).json("run", path, "--backend", backend, "--batch", 2, *faults)
    report["events"].sort(key=lambda event: event["rank"])
    assert event_summaries(report) == [
        ("seal", "transient", "reload"),
        ("finite", "transient", "rollback"),
    ]
    assert [(event["rank"], event["batch"]) for event in report["events"]] == [
        (1, [2, 3]),
        (2, [4, 4]),
    ]
    assert report["checksum"] == checksum
    wavesim("compare", "sim.h5", "clean.h5")


def test_a_failing_device_names_its_rank_and_shots(wavesim, ranks, config, backend):
    path = config(shots=LINE)
    expected = clean_answer(wavesim, path)
    run = ("run", path, "--backend", backend, "--resume", "--batch", 2)
    last = messages(ranks(2)(*run, "--inject", "defect@90/1", status=4).stderr)[-1]
    assert "rank 1 on" in last and "shots 3 to 4" in last
    assert answer(wavesim, *run) == expected


def test_a_refusal_is_said_once_and_changes_nothing(wavesim, ranks, config):
    path = config(shots="{ count = 9; source_step = [50, 0]; }")
    before = files_in(wavesim.folder)
    (message,) = messages(ranks(2)("run", path, status=2).stderr)
    assert "shot 6" in message and "outside" in message
    halo = ("run", path, "--set", "shots.count=2", "--inject", "halo@9")
    (message,) = messages(ranks(2)(*halo, status=2).stderr)
    assert "in a survey" in message
    assert files_in(wavesim.folder) == before
