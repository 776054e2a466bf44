#!/usr/bin/python3
"""Compares a run with another run, or with reference traces, trace by trace.

One strong arrival can hold nearly all of a gather's energy, so a norm over the whole gather says
little about the weak traces. Each trace is judged by its own relative L2, |run - reference| /
|reference|. The exit code is 0 if all are within the tolerance, 1 if not, and 2 for bad input.

Reference traces are an HDF5 file with traces[time, receiver], which start at time 0. The attribute
sample_dt and the dataset receiver_xy[receiver, 2] are checked against the run if they are there.
"""

import argparse
import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

BLOCK_VALUES = 1 << 22


class NotComparable(Exception):
    pass


@dataclass(frozen=True)
class Gather:
    traces: Any  # [time, receiver], on the disk
    first: int  # the number of its first sample
    end: int  # and of the one after its last
    interval: float | None
    positions: Array | None  # [receiver, 2]

    def read(self, first: int, end: int) -> Array:
        return np.asarray(self.traces[first - self.first : end - self.first], dtype=np.longdouble)


def open_gather(path: Path) -> Gather:
    try:
        file = h5py.File(path, "r")
    except OSError as cause:
        raise NotComparable(f"cannot read {path} as HDF5: {cause}") from cause
    traces, about = file.get("traces"), file.attrs
    if getattr(traces, "ndim", 0) != 2 or traces.size == 0:
        raise NotComparable(f"{path} has no traces[time, receiver]")
    if "steps_done" not in file:
        positions = file["receiver_xy"][:] if "receiver_xy" in file else None
        return Gather(traces, 0, len(traces), about.get("sample_dt"), positions)
    every = int(about["trace_every"])
    return Gather(
        traces,
        first=-(-int(about["first_step"]) // every),
        end=int(file["steps_done"][()]) // every + 1,
        interval=about["dt"] * every,
        positions=np.column_stack([file["receiver_x"], file["receiver_y"]]),
    )


def require_alike(run: Gather, reference: Gather) -> None:
    counts = run.traces.shape[1], reference.traces.shape[1]
    if counts[0] != counts[1]:
        raise NotComparable(f"they have {counts[0]} and {counts[1]} receivers")
    if run.interval and reference.interval and abs(run.interval / reference.interval - 1) > 1e-7:
        raise NotComparable(f"they are sampled every {run.interval} s and {reference.interval} s")
    if run.positions is not None and reference.positions is not None:
        apart = ~np.isclose(run.positions, reference.positions, rtol=1e-6, atol=0).all(axis=1)
        if apart.any():
            k = apart.argmax()
            raise NotComparable(
                f"receiver {k} is at {run.positions[k]} and {reference.positions[k]}"
            )
    if run.end != reference.end:
        raise NotComparable(f"they end at samples {run.end - 1} and {reference.end - 1}")


def misfits(run: Gather, reference: Gather) -> Array:
    """The relative L2 of each trace: 0 where they are equal, and NaN where either has one."""
    receivers = run.traces.shape[1]
    error, norm = np.zeros((2, receivers), dtype=np.longdouble)
    rows = max(BLOCK_VALUES // receivers, 1)
    with np.errstate(all="ignore"):
        for first in range(max(run.first, reference.first), run.end, rows):
            end = min(first + rows, run.end)
            expected = reference.read(first, end)
            error += ((run.read(first, end) - expected) ** 2).sum(axis=0)
            norm += (expected**2).sum(axis=0)
        return np.where(error == 0, 0, np.sqrt(error / norm)).astype(float)


def report(misfit: Array, failing: Array, asked: argparse.Namespace) -> None:
    worst = int(misfit.argmax())  # a NaN counts as the greatest
    if asked.json:
        each = [float(value) if np.isfinite(value) else None for value in misfit]
        facts = {"worst": each[worst], "worst_receiver": worst, "relative_l2": each}
        print(json.dumps({"match": len(failing) == 0, "failing": failing.tolist()} | facts))
        return
    for receiver in range(len(misfit)) if asked.all else failing[:20]:
        print(f"receiver {receiver:6}  {misfit[receiver]:.3e}")
    print(f"worst {misfit[worst]:.3e} at receiver {worst}; median {np.median(misfit):.3e}")
    print(f"{len(misfit) - len(failing)} of {len(misfit)} traces are within {asked.tolerance:g}")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("run", type=Path, help="a result")
    parser.add_argument("reference", type=Path, help="another result, or reference traces")
    parser.add_argument("--tolerance", type=float, default=2e-4, help="for each trace (2e-4)")
    parser.add_argument("--all", action="store_true", help="list every trace")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    asked = parser.parse_args()
    try:
        run, reference = open_gather(asked.run), open_gather(asked.reference)
        require_alike(run, reference)
        misfit = misfits(run, reference)
    except (NotComparable, OSError, KeyError) as problem:
        print(f"compare_runs: {problem}", file=sys.stderr)
        return 2
    failing = np.flatnonzero(~(misfit <= asked.tolerance))
    report(misfit, failing, asked)
    return 1 if len(failing) else 0


if __name__ == "__main__":
    sys.exit(main())
