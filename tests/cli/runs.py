"""What the tests of run and restart share."""

import contextlib
import time
from pathlib import Path

import h5py
import numpy as np

# A run that never ends by itself, and writes little.
ENDLESS = {"time": "{ dt = 1.0e-3; steps = 1e10; }", "output": "{ trace_every = 1e6; }"}


def outputs(wavesim, name="sim.h5", keys=("traces", "snapshots", "final")):
    with h5py.File(wavesim.folder / name) as file:
        return {key: file[key][...] for key in keys if key in file}


def positions(wavesim, kind, name="sim.h5"):
    """Those of each "source" or "receiver", with x and y along the last axis."""
    return np.stack(list(outputs(wavesim, name, (f"{kind}_x", f"{kind}_y")).values()), axis=-1)


def recording(wavesim, name="sim.h5"):
    """The receivers' positions, which of them are live, and their traces."""
    recorded = outputs(wavesim, name, ("receiver_live", "traces"))
    return positions(wavesim, "receiver", name), *recorded.values()


def answer(wavesim, *arguments, result="sim.h5", **options):
    """Runs the command, and returns every bit that it computed."""
    checksum = wavesim.json(*arguments, **options)["checksum"]
    return checksum, {key: array.tobytes() for key, array in outputs(wavesim, result).items()}


def event_summaries(report):
    return [(event["sentinel"], event["verdict"], event["action"]) for event in report["events"]]


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def checkpoints(wavesim):
    return sorted((wavesim.folder / "sim.checkpoints").iterdir())


def children_of(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def read_until(process, words):
    assert any(words in line for line in process.stderr)


@contextlib.contextmanager
def stepping(wavesim, *arguments, **options):
    """The command's process, once it has reached its first step."""
    with wavesim.start(*arguments, **options) as process:
        try:
            read_until(process, " cells, steps ")
            yield process
        finally:
            process.kill()
