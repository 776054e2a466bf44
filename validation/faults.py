#!/usr/bin/python3
"""Subjects wavesim to seeded faults, and fails if a run does not end with the clean run's bits.

Some trials need wavesim_failing or wavesim_campaign, which the build puts beside wavesim.
"""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import faults_in_memory as in_memory
import faults_injected as injected
import faults_outside as outside
from faults_run import MODELS, Campaign, Row

SIZES = ("small", "medium", "full")
EVERY = sys.maxsize

Trial = Callable[[Campaign, int], Iterator[Row]]

# How many cases each row of a trial has, by size.
TRIALS: dict[Trial, tuple[int, int, int]] = {
    injected.flips: (30, 200, 2000),
    injected.kinds: (3, 6, 60),
    in_memory.miscomputes: (3, 50, 2700),  # models
    in_memory.healthy: (20, 200, 2000),
    outside.kills: (8, 32, 200),
    outside.disk: (6, 8, EVERY),
    outside.allocations: (12, 16, EVERY),
    outside.memory: (1, 16, 100),
    outside.growth: (10**6, 10**6, 10**7),  # steps
}


def line(row: Row) -> str:
    outcomes = ", ".join(f"{label}: {n}" for label, n in Counter(row.labels).most_common())
    outcomes += f"; {row.remark}" if row.remark else ""
    runs = len(row.labels) + len(row.failures)
    return f"| {row.name} | {runs} | {len(row.failures)} | {outcomes} |"


def run_trials(options: argparse.Namespace, trials: list[tuple[Trial, int]]) -> int:
    """Prints the table of the trials, each with its count of cases, and returns the exit code."""
    campaign = Campaign(options.program.resolve(), options.backend, options.jobs, options.seed)
    for config in MODELS.values():
        campaign.clean(config)
    print("| Fault | Runs | Failed | Outcomes |\n| --- | --- | --- | --- |", flush=True)
    failed = False
    for trial, count in trials:
        for row in trial(campaign, count):
            print(line(row), flush=True)
            print("".join(f"{text}\n" for text in row.failures), end="", file=sys.stderr)
            failed |= bool(row.failures)
    return 1 if failed else 0


def main() -> int:
    names = {trial.__name__: trial for trial in TRIALS}
    built = Path(__file__).resolve().parents[1] / "build" / "wavesim"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=f"of: {', '.join(names)}")
    parser.add_argument("--backend", default="cpu", choices=["cuda", "cpu"])
    parser.add_argument("--size", default="medium", choices=SIZES, help="default: %(default)s")
    parser.add_argument("--count", type=int, help="cases in each row, whatever the size")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--program", type=Path, default=os.environ.get("WAVESIM", built))
    options = parser.parse_args()
    if not set(options.trials) <= set(names):
        parser.error(f"the trials are {', '.join(names)}")
    chosen = [names[name] for name in options.trials or names]
    needed = [options.program]
    if {outside.disk, outside.allocations} & set(chosen):
        needed.append(options.program.with_name("wavesim_failing"))
    if {in_memory.miscomputes, in_memory.healthy} & set(chosen):
        needed.append(options.program.with_name(in_memory.PROGRAM))
    if missing := [path for path in needed if not path.is_file()]:
        parser.error(f"{missing[0]} is missing; ./build.sh makes it")

    size = SIZES.index(options.size)
    return run_trials(options, [(trial, options.count or TRIALS[trial][size]) for trial in chosen])


if __name__ == "__main__":
    sys.exit(main())
