#!/usr/bin/python3
"""Times `wavesim run` with and without the sentinels, and prints the table of docs/faults.md.

The runs take turns, and the cost is the ratio of their medians, from the first step to the last.
Results go under $TMPDIR. `marmousi` is skipped unless $WAVESIM_DATA names the public models.
"""

import argparse
import statistics
import sys
from pathlib import Path

from physics_accuracy import marmousi_shot
from physics_run import DATA, PROGRAM, Config, RunError, Solver, open_water

CASES = {
    "cuda": ("8192", "marmousi", "snapshots"),
    "cpu": ("2048", "8192", "marmousi", "snapshots"),
}


def seconds_of(solver: Solver, config: Config, *options: str) -> float:
    return float(solver.timed(config, *options)["step_seconds"])


def lasting(solver: Solver, side: int, order: int, seconds: float) -> Config:
    steps = int((1e12 if solver.backend == "cuda" else 5e9) / side**2)
    trial = open_water(side, side, steps, order, wavelet="sine")
    rate = steps / seconds_of(solver, trial, "--no-sentinels")
    return trial | {"time": {"steps": round(rate * seconds)}}


def with_snapshots(order: int, stride: int) -> Config:
    output = {"snapshot_every": 8, "snapshot_stride": stride}
    return open_water(1024, 1024, 4000, order, wavelet="sine") | {"output": output}


def configs_of(solver: Solver, case: str, order: int, seconds: float) -> dict[str, Config]:
    if case == "marmousi":
        return {"Marmousi": marmousi_shot(DATA)} if DATA else {}
    if case == "snapshots":
        return {f"Snapshots, stride {stride}": with_snapshots(order, stride) for stride in (1, 4)}
    return {f"{case}², order {order}": lasting(solver, int(case), order, seconds)}


def row(solver: Solver, name: str, config: Config, repeats: int) -> str:
    pairs = [
        (seconds_of(solver, config), seconds_of(solver, config, "--no-sentinels"))
        for _ in range(repeats)
    ]
    checked, unchecked = (statistics.median(times) for times in zip(*pairs, strict=True))
    each = [100 * (first / second - 1) for first, second in pairs]
    return (
        f"| {name} | {config['time']['steps']:,} | {checked:.4g} | {unchecked:.4g} | "
        f"{100 * (checked / unchecked - 1):.1f}% | {min(each):.1f}% to {max(each):.1f}% |"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="a side, marmousi or snapshots")
    parser.add_argument("--backend", default="cpu", choices=list(CASES))
    parser.add_argument("--order", type=int, default=4, help="of the square grids")
    parser.add_argument("--seconds", type=float, default=10, help="of a run on such a grid")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--program", type=Path, default=PROGRAM)
    options = parser.parse_args()
    solver = Solver(options.program.resolve(), options.backend, threads=0)

    print("| Case | Steps | Checked, s | Unchecked, s | Cost | In each pair |")
    print("| --- | --- | --- | --- | --- | --- |")
    try:
        for case in options.cases or CASES[options.backend]:
            repeats = options.repeats * (3 if case == "marmousi" else 1)  # which is short
            for name, config in configs_of(solver, case, options.order, options.seconds).items():
                print(row(solver, name, config, repeats), flush=True)
    except RunError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
