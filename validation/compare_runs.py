#!/usr/bin/python3
"""Compares a run with another run, or with reference traces, trace by trace.

One strong arrival can hold nearly all of a gather's energy, so a norm over the whole gather says
little about the weak traces. Each trace is judged by its own relative L2, |run - reference| /
|reference|. The exit code is 0 if all are within the tolerance, 1 if not, and 2 for bad input.

Reference traces are an HDF5 file with traces[time, receiver], which start at time 0. The attribute
sample_dt and the dataset receiver_xy[receiver, 2] are checked against the run if they are there.

Two surveys are compared in all their shots. --shot picks one, and the other file may then be a
single run or reference traces.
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
    traces: Any  # on the disk: [time, receiver] after the indices of `lead`
    lead: tuple[int, ...]
    first: int  # the number of its first sample
    end: int  # the number of the sample after its last
    interval: float | None
    positions: Array | None  # [receiver, 2]

    def read(self, first: int, end: int) -> Array:
        stretch = np.s_[first - self.first : end - self.first]
        return np.asarray(self.traces[(*self.lead, stretch)], dtype=np.longdouble)


def open_file(path: Path) -> h5py.File:
    try:
        file = h5py.File(path, "r")
    except OSError as cause:
        raise NotComparable(f"cannot read {path} as HDF5: {cause}") from cause
    traces = file.get("traces")
    if getattr(traces, "ndim", 0) != (3 if shots_in(file) else 2) or traces.size == 0:
        raise NotComparable(f"{path} has no traces[time, receiver]")
    return file


def shots_in(file: h5py.File) -> int:
    """The number of shots in a survey, or 0 for any other file."""
    return int(file.attrs.get("shots", 0)) if "steps_done" in file else 0


def gather_of(file: h5py.File, shot: int) -> Gather:
    traces, about = file["traces"], file.attrs
    if "steps_done" not in file:
        positions = file["receiver_xy"][:] if "receiver_xy" in file else None
        return Gather(traces, (), 0, len(traces), about.get("sample_dt"), positions)
    lead = (shot,) if shots_in(file) else ()
    every, steps_done = int(about["trace_every"]), int(file["steps_done"][lead])
    if steps_done < 0:
        raise NotComparable(f"{file.filename} has not begun it")
    return Gather(
        traces,
        lead,
        first=-(-int(about["first_step"]) // every),
        end=steps_done // every + 1,
        interval=about["dt"] * every,
        positions=np.column_stack([file["receiver_x"][lead], file["receiver_y"][lead]]),
    )


def require_alike(run: Gather, reference: Gather) -> None:
    counts = run.traces.shape[-1], reference.traces.shape[-1]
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
    receivers = run.traces.shape[-1]
    error, norm = np.zeros((2, receivers), dtype=np.longdouble)
    rows = max(BLOCK_VALUES // receivers, 1)
    with np.errstate(all="ignore"):
        for first in range(max(run.first, reference.first), run.end, rows):
            end = min(first + rows, run.end)
            expected = reference.read(first, end)
            error += ((run.read(first, end) - expected) ** 2).sum(axis=0)
            norm += (expected**2).sum(axis=0)
        return np.where(error == 0, 0, np.sqrt(error / norm)).astype(float)


def shot_misfits(files: list[h5py.File], shot: int) -> Array:
    try:
        run, reference = (gather_of(file, shot) for file in files)
        require_alike(run, reference)
    except NotComparable as problem:
        if not any(map(shots_in, files)):
            raise
        raise NotComparable(f"shot {shot}: {problem}") from problem
    return misfits(run, reference)


def all_misfits(files: list[h5py.File], shot: int | None) -> Array:
    """[receiver], or for two whole surveys [shot, receiver]."""
    counts = [shots_in(file) for file in files]
    if shot is not None:
        if not any(counts):
            raise NotComparable("--shot is for a survey, and neither file is one")
        if not 0 <= shot < (fewest := min(filter(None, counts))):
            raise NotComparable(f"there are only shots 0 to {fewest - 1}")
        return shot_misfits(files, shot)
    if not any(counts):
        return shot_misfits(files, 0)
    if counts[0] != counts[1]:
        held = [f"{count} shots" if count else "a single run" for count in counts]
        raise NotComparable(f"they hold {held[0]} and {held[1]}; choose a shot with --shot")
    return np.array([shot_misfits(files, each) for each in range(counts[0])])


def name_of(trace: Array) -> str:
    return f"shot {trace[0]}, receiver {trace[1]}" if len(trace) == 2 else f"receiver {trace[0]}"


def report(misfit: Array, failing: Array, asked: argparse.Namespace) -> None:
    """`failing` has the index of each such trace as a row."""
    worst = np.array(np.unravel_index(misfit.argmax(), misfit.shape))  # a NaN is the greatest
    if asked.json:
        each = misfit.astype(object)
        each[~np.isfinite(misfit)] = None
        facts = {
            "match": len(failing) == 0,
            "failing": (failing if misfit.ndim == 2 else failing[:, 0]).tolist(),
            "worst": each[tuple(worst)],
            "worst_shot": int(worst[0]) if misfit.ndim == 2 else asked.shot,
            "worst_receiver": int(worst[-1]),
            "relative_l2": each.tolist(),
        }
        print(json.dumps(facts))
        return
    for trace in np.argwhere(np.ones(misfit.shape)) if asked.all else failing[:20]:
        print(f"{name_of(trace):28}{misfit[tuple(trace)]:.3e}")
    print(f"worst {misfit[tuple(worst)]:.3e} at {name_of(worst)}; median {np.median(misfit):.3e}")
    print(f"{misfit.size - len(failing)} of {misfit.size} traces are within {asked.tolerance:g}")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("run", type=Path, help="a result")
    parser.add_argument("reference", type=Path, help="another result, or reference traces")
    parser.add_argument("--tolerance", type=float, default=2e-4, help="for each trace (2e-4)")
    parser.add_argument("--shot", type=int, help="only this one of a survey, from 0")
    parser.add_argument("--all", action="store_true", help="list every trace")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    asked = parser.parse_args()
    try:
        misfit = all_misfits([open_file(asked.run), open_file(asked.reference)], asked.shot)
    except (NotComparable, OSError, KeyError) as problem:
        print(f"compare_runs: {problem}", file=sys.stderr)
        return 2
    failing = np.argwhere(~(misfit <= asked.tolerance))
    report(misfit, failing, asked)
    return 1 if len(failing) else 0


if __name__ == "__main__":
    sys.exit(main())
