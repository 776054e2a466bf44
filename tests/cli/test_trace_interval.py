"""`output.trace_interval`."""

import h5py
import numpy as np
import pytest
from runs import answer

SAMPLED = {"time": "{ duration = 0.4; }", "output": "{ trace_interval = 0.008; }"}
MEDIA = [
    "{ speed = 1500; }",
    "{ speed = 1500; max_speed = 3000; }",
    '{ speed = 1500; q = 30; density = { type = "random"; mean = 1000; deviation = 100; }; }',
]


@pytest.mark.parametrize("medium", MEDIA)
def test_the_automatic_dt_divides_the_interval(wavesim, config, medium):
    path = config(**SAMPLED, medium=medium)
    plan = wavesim.json("check", path)
    assert plan["dt"] == 0.008 / plan["trace_every"] and plan["steps"] == 50 * plan["trace_every"]
    assert (plan["order"], plan["time_correction"]) == (8, True)

    first = answer(wavesim, "run", path)
    with h5py.File(wavesim.folder / "sim.h5") as result:
        np.testing.assert_allclose(result["time"], 0.008 * np.arange(51), rtol=1e-14)
        (wavesim.folder / "stored.cfg").write_bytes(bytes(result["config"][()]))
    assert answer(wavesim, "run", "stored.cfg", "--force") == first
    in_steps = f"output.trace_every={plan['trace_every']}"
    assert answer(wavesim, "run", "stored.cfg", "--force", "--set", in_steps) == first


def test_a_given_dt_must_divide_the_interval(wavesim, config):
    path = config(output="{ trace_every = 8; }")
    in_seconds = answer(wavesim, "run", path, "--set", "output.trace_interval=0.008")
    assert answer(wavesim, "run", path, "--force") == in_seconds
    for interval, steps in (0.0025, "2.5"), (1e-4, "0.1"), (1e300, "1e+303"):
        refusal = wavesim("check", path, "--set", f"output.trace_interval={interval}", status=2)
        assert f"output.trace_interval: is {steps} steps of time.dt" in refusal.stderr


@pytest.mark.parametrize("shots", [None, "{ count = 2; source_step = [20, 0]; }"])
def test_a_stopped_run_goes_on(wavesim, config, shots):
    path = config(**SAMPLED, shots=shots)
    whole = answer(wavesim, "run", path)
    for go_on in ("restart", "sim.checkpoints"), ("run", path, "--resume"):
        wavesim("run", path, "--force", "--stop-after", 71, status=75)
        assert answer(wavesim, *go_on) == whole
    wavesim("run", path, "--resume", "--set", "output.trace_interval=0.016", status=2)


def test_segy_gets_the_interval(wavesim, config):
    segyio = pytest.importorskip("segyio")
    wavesim("run", config(**SAMPLED))
    wavesim("export", "sim.h5", "--output", "sim.sgy")
    with segyio.open(str(wavesim.folder / "sim.sgy"), ignore_geometry=True) as exported:
        assert (segyio.tools.dt(exported), len(exported.samples)) == (8000, 51)
