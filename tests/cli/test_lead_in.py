"""A wavelet file rings before its first sample, so a run may begin with steps before step 0."""

import numpy as np
import pytest
from runs import answer, event_summaries, outputs

BUMP = '{ pressure = { type = "gaussian"; center = [250, 200]; width = 40; }; }'


def source(rate=100, delay=0):
    wavelet = f'wavelet = "file"; file = "click.npy"; rate = {rate}; delay = {delay};'
    return f"( {{ x = 205; y = 150; {wavelet} }} )"


@pytest.fixture
def clicked(config, tmp_path):
    """As `config`, with a source whose lead-in has 160 steps."""
    np.save(tmp_path / "click.npy", [1.0, 0.5, -0.5, -1.0])
    output = "{ trace_every = 3; snapshot_every = 50; maps = { rms = true; }; }"
    return lambda **groups: config(**{"sources": source(), "output": output} | groups)


def test_the_first_sample_plays_at_the_delay(wavesim, clicked, backend):
    run = ("--backend", backend, "--force", "--set=output.trace_every=1")
    report = wavesim.json("run", clicked(), *run)
    assert (report["first_step"], report["steps_done"], report["events"]) == (0, 200, [])
    early = outputs(wavesim)
    wavesim("run", clicked(sources=source(delay=0.2)), *run, "--set=time.steps=400")
    late = outputs(wavesim)
    assert early["snapshots"][0].any()
    for name, skipped in (("traces", 200), ("snapshots", 4)):
        assert np.allclose(early[name], late[name][skipped:], atol=1e-5 * abs(late[name]).max())


def test_a_sample_at_each_step_is_played_whole_with_the_time_correction(wavesim, clicked):
    def traces(rate):
        path = clicked(sources=source(rate), scheme='{ time_correction = "on"; }', output=None)
        wavesim("run", path, "--force")
        return outputs(wavesim)["traces"]

    found, wanted = traces(1000), traces(1000.0001)
    assert np.allclose(found, wanted, atol=1e-4 * abs(wanted).max())


def test_the_initial_field_is_added_at_step_0(wavesim, clicked, backend):
    found = []
    for groups in ({}, {"initial": BUMP, "sources": None}, {"initial": BUMP}):
        path = clicked(boundary='{ all = "free"; }', **groups)
        wavesim("run", path, "--backend", backend, "--force")
        found.append(outputs(wavesim)["snapshots"])
    assert (found[0][0] + found[1][0] == found[2][0]).all()
    assert np.allclose(found[0] + found[1], found[2], atol=1e-5)


@pytest.mark.parametrize("initial", [None, BUMP], ids=["at rest", "initial field"])
def test_it_has_the_same_bits_everywhere(wavesim, ranks, clicked, backend, initial):
    run = ("run", clicked(initial=initial), "--force")
    expected = answer(wavesim, *run, "--backend=reference")
    assert answer(wavesim, *run, "--backend", backend, "--no-sentinels") == expected
    assert answer(wavesim, *run, "--backend", backend, "--set=sentinels.check_every=7") == expected
    assert answer(ranks(2), *run, "--backend", backend) == expected


def test_shots_with_lead_ins_of_different_lengths(wavesim, clicked, backend):
    shots = ", ".join(f"{{ sources = {source(delay=delay)}; }}" for delay in (0.05, 0, 0.2))
    path = clicked(shots=f"( {shots} )", sources=None, initial=BUMP)
    run = ("run", path, "--backend", backend, "--force")
    assert answer(wavesim, *run, "--batch=3") == answer(wavesim, *run, "--batch=1")


@pytest.mark.parametrize(
    ("fault", "event"),
    [
        ("nan@0", ("finite", "transient", "rollback")),
        ("stall@0", ("progress", "transient", "rollback")),
        ("derived@0", ("seal", "transient", "reload")),
        ("crash@0", ("supervisor", "transient", "fresh process")),
    ],
)
def test_its_faults_are_caught_and_count_as_step_0(wavesim, clicked, backend, fault, event):
    run = ("run", clicked(initial=BUMP), "--backend", backend, "--force")
    expected = wavesim.json(*run)["checksum"]
    report = wavesim.json(*run, "--inject", fault)
    assert (report["checksum"], event_summaries(report)) == (expected, [event])
    assert (report["events"][0]["verified_step"], report["events"][0]["step"]) == (0, 0)


def test_a_rate_in_the_wrong_unit_is_refused(wavesim, clicked):
    done = wavesim("run", clicked(sources=source(rate=0.1)), status=2)
    assert "before time 0" in done.stderr
    assert not (wavesim.folder / "sim.h5").exists()


def test_a_model_that_is_unstable_by_step_0(wavesim, clicked):
    path = clicked(time="{ dt = 6e-3; steps = 200; }", sources=source(rate=10))
    done = wavesim("run", path, "--no-stability-check", status=3)
    assert "no result yet" in done.stderr
