"""output.maps.peak_negative. validation/ holds it to a closed form."""

import h5py
import numpy as np
from runs import outputs

MAPS = "{ maps = { peak_negative = true; }; }"


def test_it_is_the_deepest_rarefaction_of_all_snapshots(wavesim, config, backend):
    output = "{ snapshot_every = 1; maps = { peak_negative = true; peak_start = 0.15; }; }"
    wavesim("run", config(time="{ steps = 120; }", output=output), "--backend", backend)
    with h5py.File(wavesim.folder / "sim.h5") as result:
        assert result["peak_negative"].attrs["units"] == "Pa" and "peak" not in result
        later = result["snapshots"][...][result["snapshot_time"][...] >= 0.15]
        assert later.min() < 0 < later.max() and len(later) < 120
        assert np.array_equal(result["peak_negative"], np.maximum(-later.min(axis=0), 0))


def test_the_same_bits_after_a_restart_and_a_wrong_sum(wavesim, config, backend):
    path = config(time="{ steps = 200; }", output=MAPS)
    wavesim("run", path, "--output", "whole.h5", "--backend", "reference")
    run = ("run", path, "--set=time.steps=131", "--backend", backend, "--inject=map@90")
    assert len(wavesim.json(*run)["events"]) == 1
    wavesim("restart", "sim.checkpoints", "--set=time.steps=200")
    compared = wavesim.json("compare", "sim.h5", "whole.h5")["datasets"]
    assert compared["/peak_negative"]["values"] == 48 * 40


def test_ranks_give_the_same_bits(wavesim, ranks, config):
    wavesim("run", config(output=MAPS), "--output", "whole.h5")
    ranks(3)("run", "sim.cfg")
    wavesim("compare", "sim.h5", "whole.h5")
    assert outputs(wavesim, keys=["peak_negative"])["peak_negative"].any()
