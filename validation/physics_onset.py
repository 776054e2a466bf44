"""A wavelet file must lose nothing by sounding from its first sample."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from physics_run import Array, Finding, Solver, points, worst_error

RATE, STEPS_A_SAMPLE, SILENCE = 2000, 10, 40


def impulse_response(solver: Solver, silent_samples: int) -> Array:
    with TemporaryDirectory() as folder:
        path = Path(folder, "impulse.npy")
        np.save(path, np.eye(100)[silent_samples])
        config = {
            "grid": {"nx": 101, "ny": 81, "dx": 0.04},
            "time": {"dt": 1 / RATE / STEPS_A_SAMPLE, "duration": 0.04},
            "medium": {"speed": 343},
            "sources": [{"x": 1, "y": 1, "wavelet": "file", "file": str(path), "rate": RATE}],
            "receivers": points((1.2, 1), (3, 2)),
        }
        return solver.run(config).traces


def first_sample(solver: Solver) -> Iterator[Finding]:
    late = impulse_response(solver, SILENCE)[SILENCE * STEPS_A_SAMPLE :]
    error = worst_error(impulse_response(solver, 0)[: len(late)], late)
    yield Finding("An impulse in a file's first sample, against the same later", error, 1e-4)
