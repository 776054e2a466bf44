"""The correction of wavelets and traces for the dispersion of the time steps."""

import shutil

import h5py
import numpy as np
import pytest
from runs import answer, event_summaries, outputs

AUTOMATIC = "{ steps = 300; }"

# A plane wave on a ring, which takes next to no time for each step.
RING = {
    "grid": "{ nx = 300; ny = 1; dx = 10; }",
    "scheme": '{ order = 8; precision = "float64"; }',
    "boundary": '{ all = "periodic"; }',
    "receivers": "( { points = ([0, 0], [1205, 0]); } )",
}
WAVELETS = {
    "ricker": "frequency = 10;",
    "late ricker": "frequency = 10; delay = 3.6;",
    "ricker that is cut off": "frequency = 5; delay = 0.02;",
    "gaussian": 'wavelet = "gaussian"; frequency = 10;',
    "sine": 'wavelet = "sine"; frequency = 14; phase = 30; delay = 0.21;',
    "tone burst": 'wavelet = "tone_burst"; frequency = 12; cycles = 5;',
    "chirp": 'wavelet = "chirp"; frequency = 5; end_frequency = 18; duration = 3.9;',
    "noise": 'wavelet = "noise"; band = [6, 18];',
    "file": 'wavelet = "file"; file = "wavelet.npy"; rate = 100; delay = 0.2;',
}


def stored(wavesim, name="sim.h5"):
    return outputs(wavesim, name, ("traces", "raw_traces", "samples_corrected"))


def misfit(found, wanted):
    return np.linalg.norm(found - wanted) / np.linalg.norm(wanted)


@pytest.mark.parametrize("wavelet", WAVELETS)
def test_the_traces_are_those_of_far_shorter_steps(wavesim, config, tmp_path, wavelet):
    np.save(tmp_path / "wavelet.npy", np.sin(0.8 * np.arange(40)) * np.hanning(40))
    path = config(**RING, time="{ steps = 1400; }", sources=f"({{x=0; y=0; {WAVELETS[wavelet]}}})")
    dt = wavesim.json("run", path)["dt"]

    def plain(cut):
        time = f"time={{dt={dt / cut!r}; steps={1400 * cut};}}"
        wavesim("run", path, "--set", time, "--output", "plain.h5", "--force")
        return np.diff(outputs(wavesim, "plain.h5")["traces"][::cut], 2, axis=0)

    # Differences take out the mean pressure, which a source on a ring pushes up without end.
    found = np.diff(stored(wavesim)["traces"], 2, axis=0)
    wanted = (4 * plain(32) - plain(16)) / 3
    assert misfit(found, wanted) < (0.03 if "cut off" in wavelet else 5e-4)
    assert misfit(plain(1), wanted) > 0.05


def test_an_initial_field_is_corrected_too(wavesim, config):
    field = '{ pressure = { type = "gaussian"; center = [600, 0]; width = 50; }; }'
    path = config(**RING, time="{ steps = 1000; }", sources=None, initial=field)
    times = wavesim.json("run", path)["dt"] * np.arange(1001)
    away = [(600 + sign * 1500 * times + 1500) % 3000 - 1500 for sign in (1, -1)]
    wanted = 0.5 * np.exp(-np.square(away) / 5000).sum(axis=0)
    found = stored(wavesim)
    assert misfit(found["traces"][:, 0], wanted) < 2e-4
    assert misfit(found["raw_traces"][:, 0], wanted) > 0.02


@pytest.mark.parametrize("wavelet", ["sine", "chirp", "noise", "late ricker"])
def test_the_raw_traces_do_not_depend_on_the_length(wavesim, config, wavelet):
    path = config(**RING, time="{ steps = 5000; }", sources=f"({{x=0; y=0; {WAVELETS[wavelet]}}})")
    wavesim("run", path, "--output", "long.h5")
    for steps in 90, 1050:
        wavesim("run", path, "--set", f"time.steps={steps}", "--force")
        short, long = stored(wavesim), stored(wavesim, "long.h5")
        assert np.array_equal(short["raw_traces"], long["raw_traces"][: steps + 1])
        gap = abs(short["traces"] - long["traces"][: steps + 1]).max()
        assert gap < 1e-7 * abs(long["traces"]).max()


def test_endless_noise_keeps_its_spectrum(wavesim, config):
    """On a ring of one node, the trace's second derivative is the wavelet itself."""
    path = config(
        **RING | {"grid": "{ nx = 1; ny = 1; dx = 10; }", "receivers": "({ x = 0; y = 0; })"},
        time="{ steps = 300000; }",
        sources='({ x = 0; y = 0; wavelet = "noise"; band = [10, 50]; })',
    )
    dt = wavesim.json("run", path)["dt"]
    pieces = np.diff(stored(wavesim)["traces"][:299502, 0], 2).reshape(-1, 500) * np.hanning(500)
    frequency = np.fft.rfftfreq(500, dt)
    power = abs(np.fft.rfft(pieces) / np.sinc(frequency * dt) ** 2) ** 2
    listed, formula = power[5:230], power[320:]
    for low, high in (16, 26), (26, 36), (36, 45):
        band = (frequency > low) & (frequency < high)
        assert formula[:, band].mean() / listed[:, band].mean() == pytest.approx(1, abs=0.06)
    assert formula[:, frequency > 58].mean() < 1e-5 * formula.mean()


def test_a_given_dt_is_plain_leapfrog_unless_asked(wavesim, config):
    wavesim("run", config())
    assert "raw_traces" not in stored(wavesim)
    assert stored(wavesim)["samples_corrected"] == 0
    wavesim("run", config(scheme='{ time_correction = "on"; }'), "--force")
    assert stored(wavesim)["samples_corrected"] == 201
    assert wavesim.json("info", "sim.h5")["time_correction"] == 1


def test_the_state_stands_at_the_last_step(wavesim, config):
    path = config(time=AUTOMATIC, output="{ snapshot_every = 300; }")
    report = wavesim.json("run", path)
    found = outputs(wavesim)
    assert report["steps_done"] == report["steps_taken"] == 300
    assert np.array_equal(found["final"], found["snapshots"][1])
    assert found["final"][10, 10] == stored(wavesim)["raw_traces"][300, 0]


def test_sparse_samples_are_corrected_unless_they_alias(wavesim, config):
    path = config(time=AUTOMATIC)
    wavesim("run", path, "--output", "dense.h5")
    dense = stored(wavesim, "dense.h5")
    wavesim("run", path, "--set", "output.trace_every=2")
    assert misfit(stored(wavesim)["traces"], dense["traces"][::2]) < 1e-4
    said = wavesim("run", path, "--set", "output.trace_every=9", "--force").stderr
    assert "trace_every" in said
    assert stored(wavesim)["samples_corrected"] == 0
    assert np.array_equal(stored(wavesim)["traces"], dense["raw_traces"][::9])


# ---- Stopping and going on


@pytest.fixture
def whole(wavesim, config):
    """The bits of sim.cfg, run straight through into whole.h5."""
    path = config(time=AUTOMATIC, output="{ trace_every = 2; }")
    return answer(wavesim, "run", path, "--output", "whole.h5", result="whole.h5")


def test_a_stopped_run_has_raw_traces_and_says_so(wavesim, whole):
    wavesim("run", "sim.cfg", "--stop-after", 141, status=75)
    found = stored(wavesim)
    assert found["samples_corrected"] == 0
    assert np.array_equal(found["traces"][:71], stored(wavesim, "whole.h5")["raw_traces"][:71])
    assert "not yet corrected" in wavesim("export", "sim.h5", "--output", "a.csv").stderr
    wavesim("info", "sim.h5")
    assert answer(wavesim, "restart", "sim.checkpoints") == whole
    wavesim("info", "sim.h5")


def test_a_run_can_be_stopped_in_its_extra_steps(wavesim, config):
    slow = {
        "time": "{ steps = 4; }",
        "sources": "( { x = 100; y = 100; frequency = 0.02; delay = 0; } )",
        "output": "{ trace_every = 300; }",
    }
    whole = answer(wavesim, "run", config(**slow), "--output", "whole.h5", result="whole.h5")
    report = wavesim.json("run", "sim.cfg", "--max-seconds", 1e-9, status=75)
    assert (report["steps_done"], stored(wavesim)["samples_corrected"]) == (4, 0)
    assert answer(wavesim, "restart", "sim.checkpoints") == whole


def test_silence_takes_no_extra_steps(wavesim, config):
    path = config(time=AUTOMATIC, sources=None, output="{ trace_every = 1000000000; }")
    assert wavesim.json("run", path)["steps_done"] == 300


def test_an_extended_run_is_corrected_anew(wavesim, whole):
    wavesim("run", "sim.cfg", "--set", "time.steps=123")
    assert answer(wavesim, "run", "sim.cfg", "--resume") == whole


def test_going_back_makes_the_traces_raw_again(wavesim, whole):
    wavesim("run", "sim.cfg", "--set", "checkpoint.keep_every_steps=100")
    earlier = "sim.checkpoints/step-000000000100.h5"
    wavesim("restart", earlier, "--force", "--stop-after", 200, status=75)
    found = stored(wavesim)
    assert found["samples_corrected"] == 0
    assert np.array_equal(found["traces"], found["raw_traces"])
    assert answer(wavesim, "restart", "sim.checkpoints") == whole


def test_a_run_that_was_killed_while_correcting_goes_on(wavesim, whole):
    wavesim("run", "sim.cfg")
    with h5py.File(wavesim.folder / "sim.h5", "r+") as file:
        file["samples_corrected"][()] = -1
        file["traces"][50:] = 1
    assert not wavesim.json("info", "sim.h5")["finished"]
    assert answer(wavesim, "run", "sim.cfg", "--resume") == whole


@pytest.mark.parametrize("dataset", ["traces", "raw_traces"])
def test_damage_to_either_dataset_is_found(wavesim, whole, dataset):
    with h5py.File(wavesim.folder / "whole.h5", "r+") as file:
        file[dataset][70, 1] += 1
    assert f"/{dataset} does not match" in wavesim("info", "whole.h5", status=1).stderr


def test_a_new_result_takes_the_earlier_samples_from_the_old(wavesim, whole):
    wavesim("run", "sim.cfg", "--stop-after", 77, status=75)
    wavesim("restart", "sim.checkpoints", "--output", "b.h5", "--stop-after", 150, status=75)
    wavesim("restart", "b.checkpoints", "--output", "c.h5", "--set", "time.steps=222")
    for name in "sim", "b":
        (wavesim.folder / f"{name}.h5").unlink()
    wavesim("restart", "c.checkpoints", "--set", "time.steps=300")
    wavesim("compare", "whole.h5", "c.h5")
    assert stored(wavesim, "c.h5")["samples_corrected"] == 76


def test_without_the_old_result_the_new_one_stays_raw_and_says_so(wavesim, whole):
    wavesim("run", "sim.cfg", "--stop-after", 100, status=75)
    shutil.move(wavesim.folder / "sim.h5", wavesim.folder / "elsewhere.h5")
    assert "cannot be corrected" in wavesim("restart", "sim.checkpoints", "--output", "b.h5").stderr
    found = stored(wavesim, "b.h5")
    assert found["samples_corrected"] == 0
    assert np.array_equal(found["traces"], stored(wavesim, "whole.h5")["raw_traces"][50:])


# ---- The same bits everywhere


def test_every_backend_and_thread_count_gives_the_same_bits(wavesim, config, backend):
    line = "( { from = [10, 100]; to = [400, 100]; count = 40; } )"
    path = config(time=AUTOMATIC, receivers=line)
    wanted = answer(wavesim, "run", path, "--backend", "reference")
    assert answer(wavesim, "run", path, "--force", "--backend", backend, "--threads", 3) == wanted


def test_ranks_give_the_same_bits(wavesim, ranks, whole):
    assert answer(ranks(2), "run", "sim.cfg", "--backend", "cpu") == whole


def test_a_shot_of_a_survey_has_the_bits_that_it_has_alone(wavesim, config):
    shots = "{ count = 3; source_step = [25, 0]; }"
    wavesim("run", config("line.cfg", time=AUTOMATIC, shots=shots), "--batch", 2)
    wavesim("run", config(time=AUTOMATIC), "--set", "sources[0].x=225")
    wavesim("compare", "line.h5", "sim.h5", "--shot", 1)
    assert stored(wavesim, "line.h5")["samples_corrected"].tolist() == [301] * 3


@pytest.mark.parametrize(("fault", "sentinel"), [("derived@0", "seal"), ("nan@330", "finite")])
def test_a_fault_in_the_correction_is_mended(wavesim, whole, fault, sentinel):
    report = wavesim.json("run", "sim.cfg", "--inject", fault)
    assert [event[0] for event in event_summaries(report)] == [sentinel]
    wavesim("compare", "whole.h5", "sim.h5")
    wavesim("run", "sim.cfg", "--inject", fault, "--no-sentinels", "--force")
    wavesim("compare", "whole.h5", "sim.h5", status=1)
