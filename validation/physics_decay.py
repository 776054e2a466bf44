"""The reverberation time that `wavesim plot` reports, in rooms whose decay is known."""

import runpy
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from physics_run import Config, Finding, Solver, points

# The module alone, since the rest of the Python package may not have been built.
MODULE = Path(__file__).resolve().parents[1] / "python" / "wavesim" / "plot" / "reverberation.py"
decay_of = runpy.run_path(str(MODULE))["decay_of"]

SPEED = 343.0
DT = 5e-5


def error_of_t30(solver: Solver, room: Config, expected: float) -> float:
    """Of the worst receiver. The record ends before the sound has fallen by 60 dB."""
    traces = solver.run(room | {"time": {"dt": DT, "duration": 0.8 * expected}}).traces
    times = np.array([decay_of(trace, DT).t30 for trace in traces.T])
    return float(np.abs(times / expected - 1).max())


def between_walls(solver: Solver, absorption: float) -> float:
    """A plane wave keeps 1 - absorption of its energy at each crossing."""
    length, wall = 4.0, {"absorption": absorption}
    duct = {
        "grid": {"nx": 1, "ny": 101, "dx": length / 100},
        "medium": {"speed": SPEED},
        "boundary": {"all": "periodic", "top": wall, "bottom": wall},
        "sources": [{"x": 0, "y": 0.9, "frequency": 300.0}],
        "receivers": points((0, 1.7), (0, 3.1)),
    }
    return error_of_t30(solver, duct, -6 * length / SPEED / np.log10(1 - absorption))


def of_a_mode(solver: Solver, q: float) -> float:
    """Between rigid sides, a mode of the frequency f fades as exp(-π f t / Q)."""
    wavenumbers = np.pi * 7 / 2.4, np.pi * 3 / 1.8
    x, y = 0.06 * np.arange(41), 0.06 * np.arange(31)[:, None]
    frequency = SPEED * np.hypot(*wavenumbers) / (2 * np.pi)
    room = {
        "grid": {"nx": 41, "ny": 31, "dx": 0.06},
        "medium": {"speed": SPEED, "q": q},
        "boundary": {"all": "rigid"},
        "initial": {"pressure": np.cos(wavenumbers[0] * x) * np.cos(wavenumbers[1] * y)},
        "receivers": points((0.3, 0.1), (1.7, 1.1)),
    }
    return error_of_t30(solver, room, np.log(1000) * q / (np.pi * frequency))


def reverberation_time(solver: Solver) -> Iterator[Finding]:
    error = max(between_walls(solver, each) for each in (0.05, 0.1, 0.3))
    yield Finding("Reverberation time between two walls that absorb 0.05 to 0.3", error, 0.01)
    error = max(of_a_mode(solver, q) for q in (100.0, 400.0))
    yield Finding("Reverberation time of a mode of a rigid room, Q = 100 and 400", error, 0.03)
