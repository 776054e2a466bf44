"""A file is read and held once however many settings name it, and limits are checked early."""

import h5py
import numpy as np
from runs import answer, checkpoints


def listed(entries):
    return f"( {', '.join(entries)} )"


def sources(names):
    return listed(
        f'{{ x = {100 + 9 * i}; y = 150; wavelet = "file"; file = "{name}"; rate = {900 + i}; }}'
        for i, name in enumerate(names)
    )


def test_sources_that_share_a_file_hold_it_once(wavesim, config):
    for name, width in (("a.npy", 80), ("b.npy", 50), ("copy.npy", 80)):
        np.save(wavesim.folder / name, np.hanning(width))
    expected = answer(wavesim, "run", config(sources=sources(["a.npy", "b.npy", "copy.npy"])))
    path = config(sources=sources(["a.npy", "b.npy", "a.npy"]))
    wavesim("run", path, "--force", "--stop-after", 30, status=75)
    with h5py.File(checkpoints(wavesim)[0]) as checkpoint:
        assert set(checkpoint["inputs"]) == {"sources[0]", "sources[1]"}
    assert answer(wavesim, "restart", "sim.checkpoints") == expected


def test_memory_does_not_grow_with_the_sources_of_one_file(wavesim, config):
    np.save(wavesim.folder / "w.npy", np.hanning(100_000))
    one, many = (wavesim.json("check", config(sources=sources(["w.npy"] * n))) for n in (1, 30))
    assert many["memory_bytes"] - one["memory_bytes"] < 100_000


def test_one_file_may_be_read_in_two_ways(wavesim, config):
    np.savez(wavesim.folder / "m.npz", a=np.full((40, 48), 1600), b=np.full((40, 48), 1700))
    layers = listed(
        f'{{ type = "layer"; top = {top}; speed = {{ file = "m.npz"; {how} }}; }}'
        for top, how in (
            (0, 'dataset = "a"'),
            (100, 'dataset = "b"'),
            (200, 'dataset = "a"; scale = 2'),
        )
    )
    wavesim("run", config(medium=f"{{ speed = 1500; shapes = {layers}; }}"))
    with h5py.File(wavesim.folder / "sim.h5") as result:
        assert list(result["medium/speed"][5:30:10, 0]) == [1600, 1700, 3200]


def test_too_many_receivers_are_refused_before_the_next_file_is_opened(wavesim, config):
    np.save(wavesim.folder / "r.npy", np.full((600_000, 2), 100, "f4"))
    many, absent = '{ file = "r.npy"; }', '{ file = "absent.csv"; }'
    path = config(receivers=listed([many, many, absent]))
    assert "receivers[1]: brings the receivers" in wavesim("check", path, status=2).stderr
    shots = listed(f"{{ receivers = ( {entry} ); }}" for entry in [many] + [absent] * 99)
    path = config(receivers=None, shots=shots)
    assert "past the limit of 50000000" in wavesim("check", path, status=2).stderr
