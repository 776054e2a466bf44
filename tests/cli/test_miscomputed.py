"""One wrong number outside the step itself: in a map, a table or a coefficient."""

from collections import Counter

import h5py
import numpy as np
import pytest

EVERY_BACKEND = pytest.mark.parametrize("backend", ["reference", "cpu", "cuda"], indirect=True)

# With noise and a sine, every cell, sample and force counts from the first steps.
NOISE = '{ type = "random"; mean = 0; deviation = 1; correlation_length = 30; }'
NOISY = {
    "time": "{ dt = 1.0e-3; steps = 60; }",
    "initial": f"{{ pressure = {NOISE}; }}",
    "sources": '( { x = 200.0; y = 150.0; wavelet = "sine"; frequency = 15.0; amplitude = 10; } )',
    "output": "{ maps = { start = 0; peak = true; rms = true; frequencies = [15.0]; }; }",
    "sentinels": '{ twin = "off"; }',
}
SURVEY = {"shots": "( { }, { source_shift = [20, 0]; }, { source_shift = [45, 5]; } )"}
SINGLE_AND_SURVEY = pytest.mark.parametrize("groups", [{}, SURVEY], ids=["single", "survey"])


def numbers_in(path):
    with h5py.File(path) as file:
        names = ("traces", "final", "peak", "rms", "amplitude", "phase", "heating")
        return {name: file[name][...].tobytes() for name in names if name in file}


def final_field(wavesim):
    with h5py.File(wavesim.folder / "sim.h5") as file:
        return file["final"][...]


@pytest.fixture
def inject(wavesim, config, backend):
    """Runs with each fault in turn, and requires the clean run's bits.

    Returns a count of the events by their words, and how many of the faults spoil a run that has
    no sentinels.
    """

    def go(faults, command=wavesim, **groups):
        result = wavesim.folder / "sim.h5"
        run = ("run", config(**(NOISY | groups)), "--force", "--backend", backend)
        run += ("--batch", 2) if "shots" in groups else ()
        assert command.json(*run)["events"] == []
        clean = numbers_in(result)
        events, spoilt = Counter(), 0
        for fault in faults:
            report = command.json(*run, "--inject", fault)
            assert numbers_in(result) == clean, fault
            assert all(event["verdict"] == "transient" for event in report["events"]), fault
            events.update(event["detail"] for event in report["events"])
            unchecked = command(*run, "--inject", fault, "--no-sentinels", status=None)
            spoilt += unchecked.returncode != 0 or numbers_in(result) != clean
        return events, spoilt

    return go


@EVERY_BACKEND
def test_a_wrong_sum_in_the_heating(inject):
    faults = [f"map@{5 * seed + 1}:{seed}" for seed in range(8)]
    events, spoilt = inject(
        faults,
        medium="{ speed = 1500; density = 1000; q = 20; }",
        output="{ maps = { start = 0; heating = true; }; }",
    )
    assert events == {"the state changed between two passes": len(faults)}
    assert spoilt >= 2


@EVERY_BACKEND
@SINGLE_AND_SURVEY
@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_a_wrong_sum_in_a_map(inject, precision, groups):
    faults = [f"map@{11 * seed + 5}:{seed}" for seed in range(6)]
    events, spoilt = inject(faults, scheme=f'{{ precision = "{precision}"; }}', **groups)
    assert events == {"the state changed between two passes": len(faults)}
    assert spoilt >= 3


@EVERY_BACKEND
def test_a_wrong_entry_in_a_windows_table(inject):
    """The seal sees phasors and traces, before the twin does. The twin sees the rest."""
    faults = [f"table@{30 + seed}:{seed}" for seed in range(20)]
    events, spoilt = inject(faults, sentinels='{ twin = "on"; }')
    assert events["the table of forces or of samples changed"] >= 2
    assert events["the traces changed on their way to the host"] >= 2
    assert events.total() >= spoilt >= 5


def test_a_wrong_first_sample(inject):
    events, spoilt = inject(["table@0"])
    assert (events, spoilt) == ({"the traces changed while they were being written": 1}, 1)


@SINGLE_AND_SURVEY
def test_a_wrong_coefficient(inject, groups):
    faults = [f"coefficient@0:{seed}" for seed in range(16)]
    events, spoilt = inject(faults, **groups)
    assert set(events) == {
        "two builds of the model differ",
        "two builds of a constant table differ",
    }
    assert events.total() == len(faults)
    assert spoilt >= 3


def test_a_wrong_coefficient_does_not_make_a_checkpoint_seem_another_models(wavesim, config):
    run = ("run", config(**NOISY), "--backend", "cpu")
    expected = wavesim.json(*run)["checksum"]
    for seed in range(6):
        wavesim(*run, "--force", "--stop-after", 30, status=75)
        report = wavesim.json(*run, "--resume", f"--inject=coefficient@0:{seed}")
        assert (report["checksum"], report["first_step"], report["rollbacks"]) == (expected, 30, 1)


@SINGLE_AND_SURVEY
def test_a_wrong_number_in_a_final_map(inject, groups):
    events, spoilt = inject(["derived@0:1", "derived@60:2"], **groups)
    assert (events, spoilt) == ({"an accumulated map changed on its way to the disk": 2}, 2)


def test_a_flip_in_a_work_list(wavesim, config, backend):
    """Only a GPU has such lists. Its kernels may crash or hang before the audit sees the flip."""
    run = ("run", config(**NOISY), "--force", "--backend", backend)
    expected = wavesim.json(*run)["checksum"]
    for seed in range(3):
        report = wavesim.json(*run, f"--inject=worklist@30:{seed}")
        assert (report["checksum"], report["backend"]) == (expected, backend)
        assert report["rollbacks"] == (backend == "cuda")


@pytest.mark.parametrize("backend", ["cuda"], indirect=True)
@pytest.mark.parametrize(("twin", "sentinel"), [("on", "twin"), ("off", "superposition")])
@pytest.mark.parametrize("order", [2, 8])
def test_a_flip_on_the_chip(wavesim, config, backend, monkeypatch, order, twin, sentinel):
    """No seal covers a resident tile or its halo. A huge flip trips another sentinel first.

    Without the twin a tiny one may pass.
    """
    monkeypatch.setenv("WAVESIM_GPU_KERNEL", "resident")
    groups = {
        "output": "{ }",
        "scheme": f"{{ order = {order}; }}",
        "sentinels": f'{{ twin = "{twin}"; }}',
    }
    run = ("run", config(**(NOISY | groups)), "--force", "--backend", backend)
    clean = wavesim.json(*run)
    if "resident" not in clean["kernel_shape"]:
        pytest.skip("this build has no resident kernel")
    expected, caught = final_field(wavesim), []
    for fault in (f"--inject=resident@{20 + seed}:{seed}" for seed in range(16)):
        report = wavesim.json(*run, fault)
        if [event["sentinel"] for event in report["events"]] == [sentinel]:
            caught.append(fault)
        if report["events"] or twin == "on":
            assert report["checksum"] == clean["checksum"]
        assert np.linalg.norm(final_field(wavesim) - expected) < 1e-5 * np.linalg.norm(expected)
    assert len(caught) >= 3
    unchecked = wavesim(*run, caught[0], "--no-sentinels", "--json", status=None)
    assert clean["checksum"] not in unchecked.stdout


@pytest.mark.parametrize("backend", ["cuda"], indirect=True)
def test_an_unknown_gpu_kernel_is_refused(wavesim, config, backend, monkeypatch):
    monkeypatch.setenv("WAVESIM_GPU_KERNEL", "strips")
    refused = wavesim("run", config(), "--backend", backend, status=2)
    assert "it must be tiles, pipeline or resident" in refused.stderr


@pytest.mark.parametrize("backend", ["cpu"], indirect=True)
def test_they_are_caught_on_one_of_two_ranks(inject, ranks):
    faults = ["map@30:1/1", "derived@0/1", *(f"coefficient@0:{seed}/1" for seed in range(4))]
    events, spoilt = inject(faults, command=ranks(2))
    assert events.total() == len(faults)
    assert spoilt >= 2
