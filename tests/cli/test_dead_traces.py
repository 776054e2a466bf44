"""Receivers outside the grid, and shots with fewer receivers than others."""

import re

import numpy as np
import pytest
from runs import answer, recording

INSIDE = [[101.0, 104.0], [250.0, 333.0], [470.0, 20.0]]
MIXED = [[-0.5, 104.0], INSIDE[0], [250.0, 1e30], INSIDE[1], INSIDE[2], [470.1, 20.0]]
LIVE = [0, 1, 0, 1, 1, 0]
SPREADS = [INSIDE[:1], MIXED, [], MIXED[:1], INSIDE, INSIDE]


def receivers(points):
    return f"( {{ points = ({str(points)[1:-1]}); }} )" if points else "()"


def survey():
    shots = ", ".join(f"{{ receivers = {receivers(points)}; }}" for points in SPREADS)
    return {"shots": f"( {shots} )", "receivers": None, "time": "{ duration = 0.3; }"}


def test_dead_receivers_change_nothing_else(wavesim, config, backend):
    alone = config("alone.cfg", receivers=receivers(INSIDE))
    mixed = config(receivers=receivers(MIXED))
    wavesim("run", alone)
    stderr = wavesim("run", mixed, "--backend", backend).stderr
    assert len(re.findall(r"\(-0.5, 104\) is outside.*dead traces, of zeros: 3 of 6", stderr)) == 1
    points, live, traces = recording(wavesim)
    assert points.tolist() == MIXED and live.tolist() == LIVE
    assert traces[:, live == 1].tobytes() == recording(wavesim, "alone.h5")[2].tobytes()
    assert traces[:, live == 1].any() and not traces[:, live == 0].any()
    errors = [wavesim.json("check", path)["trace_error"] for path in (alone, mixed)]
    assert errors[0] == errors[1] > 0


@pytest.mark.parametrize("batch", [1, 4])
def test_shots_are_padded_to_the_largest_sprecording(wavesim, config, backend, batch):
    wavesim("run", config("alone.cfg", receivers=receivers(INSIDE), time=survey()["time"]))
    trace_at = dict(zip(map(tuple, INSIDE), recording(wavesim, "alone.h5")[2].T, strict=True))
    stderr = wavesim("run", config(**survey()), "--batch", batch, "--backend", backend).stderr
    assert re.search(r"shot 1: .*zeros: 4 of 14; 1 of the shots records nothing", stderr)
    points, live, traces = recording(wavesim)
    assert traces.shape[::2] == live.shape == (6, 6)
    for shot, spread in enumerate(SPREADS):
        assert points[shot, : len(spread)].tolist() == spread
        assert np.isnan(points[shot, len(spread) :]).all()
        for receiver, point in enumerate(map(tuple, points[shot])):
            assert live[shot, receiver] == (point in trace_at)
            np.testing.assert_array_equal(traces[shot, :, receiver], trace_at.get(point, 0))
    wavesim("compare", "sim.h5", "sim.h5")


@pytest.mark.parametrize("groups", [survey(), {"receivers": receivers(MIXED)}])
def test_ranks_and_a_restart_give_the_same_bits(wavesim, ranks, config, groups):
    path = config(**groups)
    expected = answer(wavesim, "run", path, "--output", "clean.h5", result="clean.h5")
    wavesim("run", path, "--stop-after", 30, status=75)
    assert answer(ranks(2), "restart", "sim.checkpoints") == expected
    np.testing.assert_array_equal(recording(wavesim)[1], recording(wavesim, "clean.h5")[1])
