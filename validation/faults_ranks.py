#!/usr/bin/python3
"""Subjects one of three MPI ranks to seeded faults.

Fails unless the job names that rank, and ends with the bits of one process or resumes to them.
Open MPI's own settings come from the environment.
"""

import argparse
import os
import random
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from faults import run_trials
from faults_injected import draw_faults, first_sentinel
from faults_outside import MODEL, require_error, require_recovery
from faults_run import MODELS, Campaign, Row, require

RANKS = 3
MPIRUN = ("mpirun", "--oversubscribe", "--bind-to", "none", "--stdin", "none", "-np", str(RANKS))


def injected(campaign: Campaign, count: int) -> Iterator[Row]:
    def attempt(case: tuple[str, str, int]) -> str:
        model, fault, rank = case
        twin = "on" if fault.startswith("miscompute") else "off"
        with campaign.fresh(MODELS[model]) as run:
            options = ("--inject", f"{fault}/{rank}", "--set", f"sentinels.twin={twin}")
            outcome = replace(run, launcher=MPIRUN)(*options)
            if outcome.status != 0 and fault.startswith("flip"):  # a damaged index caused a crash
                run.require_answer(run("--resume"), campaign.clean(MODELS[model]))
                return "resumed after a crash"
            run.require_answer(outcome, campaign.clean(MODELS[model]))
        require(all(event["rank"] == rank for event in outcome.events), outcome.messages)
        return first_sentinel(outcome)

    for kind in ("flip", "nan", "stall", "miscompute", "halo"):
        faults = draw_faults(campaign, kind, count, list(MODELS))
        cases = [(*fault, i // len(MODELS) % RANKS) for i, fault in enumerate(faults)]
        yield campaign.trial(f"`{kind}`", attempt, cases)


def failing_calls(campaign: Campaign, count: int) -> Iterator[Row]:
    def calls(how: str, rank: int) -> range:
        with campaign.fresh(MODEL) as run:
            failing = {"FAIL_HOW": how, "FAIL_RANK": str(rank), "FAIL_COUNT": "count"}
            run.answer(replace(run, launcher=MPIRUN)(failing=failing))
            return range(1, int((run.folder / "count").read_text()) + 1)

    def attempt(case: tuple[str, int, int]) -> str:
        how, rank, call = case
        with campaign.fresh(MODEL) as run:
            failing = {"FAIL_HOW": how, "FAIL_RANK": str(rank), "FAIL_AT": str(call)}
            outcome = replace(run, launcher=MPIRUN)(failing=failing)
            if outcome.status == 0:  # the run could do without that call
                run.require_answer(outcome, campaign.clean(MODEL))
                return "overcome"
            require_error(outcome, "memory|cannot ")
            require(outcome.messages.count("wavesim: ") == 1, outcome.messages)
            is_refusal = (rank, outcome.status) == (0, 2)  # rank 0 reports it for all ranks
            require(is_refusal or f"rank {rank} on " in outcome.messages, outcome.messages)
            return require_recovery(run, campaign.clean(MODEL))

    for how, name in (("error", "write, sync or rename"), ("allocation", "allocation")):
        cases = [(how, rank, call) for rank in range(RANKS) for call in calls(how, rank)]
        chosen = random.Random(campaign.seed).sample(cases, min(count, len(cases)))
        row = campaign.trial(f"The Nth {name} fails", attempt, chosen)
        row.remark = f"of {len(cases)} cases"
        yield row


def main() -> int:
    built = Path(__file__).resolve().parents[1] / "build" / "wavesim"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="cpu", choices=["cuda", "cpu"])
    parser.add_argument("--count", type=int, default=60, help="cases in each row")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--program", type=Path, default=os.environ.get("WAVESIM", built))
    options = parser.parse_args()
    return run_trials(options, [(injected, options.count), (failing_calls, options.count)])


if __name__ == "__main__":
    sys.exit(main())
