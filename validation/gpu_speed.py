#!/usr/bin/python3
"""Times whole runs of `wavesim run` on a GPU, and prints the table of docs/speed.md.

Results go under $TMPDIR. `huge` needs 80 GB on the card and 35 GB there, so it runs only if named.
`marmousi` and `survey` are skipped unless $WAVESIM_DATA names the folder of public models. Without
it, `snapshots` takes a gradient of the same size.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from physics_accuracy import marmousi_shot
from physics_run import DATA, PROGRAM, Config, RunError, Solver, open_water, require_clean

Rows = Iterator[tuple[str, str]]  # the run, and what was measured

TANK: Config = {  # as data/long-tank.cfg
    "grid": {"nx": 240, "ny": 240, "dx": 1e-3},
    "time": {"dt": 1e-8, "steps": 10**8},
    "scheme": {"order": 2},
    "medium": {"speed": 1500},
    "boundary": {"all": "free"},
    "sources": [{"x": 0.09, "y": 0.13, "wavelet": "ricker", "frequency": 5e4}],
    "receivers": [{"from": (0.03, 0.06), "to": (0.21, 0.06), "count": 4}],
    "output": {"trace_every": 100, "snapshot_every": 100_000},
    "sentinels": {"twin": "on"},
}
HUGE_SIDE, CORNER_SIDE = 46_400, 2000


def pulse_by_the_far_corner(side: int) -> Config:
    """It ends before the wave has left the corner."""
    at = side - 500
    return {
        "grid": {"nx": side, "ny": side, "dx": 1},
        "time": {"dt": 4e-4, "steps": 720},
        "scheme": {"order": 2},
        "medium": {"speed": 1500},
        "boundary": {"all": "free"},
        "sources": [{"x": at, "y": at, "wavelet": "ricker", "frequency": 100}],
        "receivers": [{"from": (at - 200, at + 200), "to": (at + 200, at + 200), "count": 5}],
    }


def memory(report: Any) -> str:
    return f"{report['device_bytes'] / 1e9:.3g} GB on the card"


def spread(values: list[float]) -> str:
    return f"{min(values):.3g} to {max(values):.3g}"


def tank(solver: Solver) -> Rows:
    seconds = solver.timed(TANK)["process_seconds"]
    yield "A 240² tank for 10⁸ steps, twin on", f"{seconds:.1f} s for the whole process"


def marmousi(solver: Solver) -> Rows:
    if solver.data:
        reports = [solver.timed(marmousi_shot(solver.data)) for _ in range(5)]
        times = [1e6 * report["step_seconds"] / report["steps"] for report in reports]
        yield "A shot over the Marmousi model, five times", f"{spread(times)} µs a step"


def survey(solver: Solver) -> Rows:
    if solver.data:
        shots = {"count": 64, "source_step": (75, 0), "receiver_step": (37.5, 0)}
        reports = [solver.timed(marmousi_shot(solver.data) | {"shots": shots}) for _ in range(3)]
        rates = spread([report["gcells_per_second"] for report in reports])
        yield "64 such shots, three times", f"{rates} Gcell/s in all; {memory(reports[0])}"


def snapshots(solver: Solver) -> Rows:
    config = marmousi_shot(solver.data or Path())
    grid, count = config["grid"], 500
    config["output"]["snapshot_every"] = config["time"]["steps"] // count
    if not solver.data:
        by_depth = np.linspace(1500, 4700, grid["ny"], dtype=np.float32)
        config["medium"] = {"speed": np.outer(by_depth, np.ones(grid["nx"], np.float32))}
    reports = [solver.timed(config) for _ in range(5)]
    times = [report["step_seconds"] for report in reports]
    gigabytes = 4e-9 * count * grid["nx"] * grid["ny"]
    model = "the Marmousi model" if solver.data else "a gradient of the Marmousi model's size"
    yield (
        f"A shot over {model} with {count} whole snapshots, five times",
        f"{spread(times)} s from the first step to the last, or "
        f"{spread([gigabytes / time for time in times])} GB/s; "
        f"{spread([report['process_seconds'] for report in reports])} s for the whole process",
    )


def small(solver: Solver) -> Rows:
    times = [solver.timed(open_water(500, 400, 100))["process_seconds"] for _ in range(3)]
    yield "500 × 400 for 100 steps, three times", f"{spread(times)} s for the whole process"


def large(solver: Solver) -> Rows:
    whole = open_water(8192, 8192, 10**5)
    for name, config in {
        "8192² for 10⁵ steps": whole,
        "The same with a tenth of the steps": open_water(8192, 8192, 10**4),
        "The same with a tenth of the cells": open_water(2590, 2590, 10**5),
        "The same with two checkpoints on the way": whole | {"checkpoint": {"every_steps": 40_000}},
    }.items():
        report = solver.timed(config)
        each = report["device_bytes"] / (report["nx"] * report["ny"])
        yield name, f"{report['step_seconds']:.2f} s; {memory(report)}, or {each:.0f} bytes a cell"


def huge(solver: Solver) -> Rows:
    alone = Solver(solver.program, "cpu").run(pulse_by_the_far_corner(CORNER_SIDE))
    with solver.call("run", pulse_by_the_far_corner(HUGE_SIDE)) as (status, report, path):
        require_clean(status, report)
        with h5py.File(path) as result:
            corner = result["final"][-CORNER_SIDE:, -CORNER_SIDE:]
    if not corner.any() or corner.tobytes() != alone.final.tobytes():
        raise RunError("the far corner lacks the bits that the CPU gives on that corner alone")
    yield "46,400², over 2³¹ cells", f"{memory(report)}; the far corner has the CPU's bits"


def main() -> int:
    cases = {
        case.__name__: case for case in (tank, marmousi, survey, snapshots, small, large, huge)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of: {', '.join(cases)}")
    parser.add_argument("--program", type=Path, default=PROGRAM)
    parser.add_argument("--threads", type=int, default=0, help="on the host; by default all")
    options = parser.parse_args()
    if not set(options.cases) <= set(cases):
        parser.error(f"the cases are {', '.join(cases)}")
    if not options.program.is_file():
        parser.error(f"{options.program} is missing; ./build.sh makes it")
    solver = Solver(options.program.resolve(), "cuda", threads=options.threads, data=DATA)

    print("| Case | Run | Measured |\n| --- | --- | --- |")
    try:
        for name in options.cases or [name for name in cases if name != "huge"]:
            for run, measured in cases[name](solver):
                print(f"| `{name}` | {run} | {measured} |", flush=True)
    except RunError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
