"""Trials on random models of every kind with the twin off, run by campaign/main.c.

`wavesim_campaign show SEED 1 FAULTS` prints the config of a model that fails.
"""

import json
import math
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from faults_run import Campaign, Row

PROGRAM = "wavesim_campaign"
FAULTS_IN_A_MODEL = 40
MODELS_IN_A_PROCESS = 25
LIMITS = {32: 1e-4, 64: 1e-12}  # of a relative error, by the precision
LONG_RUN = 5000  # steps, from which ten times the run's own rounding error is allowed too


def run_models(campaign: Campaign, count: int, faults: int) -> list[Any]:
    def run(first: int) -> list[Any]:
        numbers = (campaign.seed * 10**6 + first, min(count - first, MODELS_IN_A_PROCESS), faults)
        command = [str(campaign.program.with_name(PROGRAM)), campaign.backend, *map(str, numbers)]
        return [json.loads(line) for line in subprocess.check_output(command).splitlines()]

    with ThreadPoolExecutor(campaign.jobs) as pool:
        parts = pool.map(run, range(0, count, MODELS_IN_A_PROCESS))
        return [model for part in parts for model in part]


def what_went_wrong(model: Any) -> str | None:
    if "failure" in model:
        return f"model {model['seed']}: {model['failure']}"
    return f"model {model['seed']}: a false alarm" if model["alarms"] else None


@dataclass(frozen=True, order=True)
class Error:
    """What a fault left in one output."""

    share_of_limit: float
    relative: float
    output: str


def worst_error(model: Any, errors: dict[str, float]) -> Error | None:
    def limit(output: str) -> float:
        own_rounding: float = model["disagreement"].get(output, 0) / math.sqrt(2)
        return max(LIMITS[model["bits"]], 10 * own_rounding if model["steps"] >= LONG_RUN else 0)

    judged = (Error(e / limit(name), e, name) for name, e in errors.items() if name != "final")
    return max(judged, default=None)


def remark_on_final(models: list[Any]) -> str:
    """The final field is not judged by itself: the wave may be gone, and little left."""
    errors = [
        errors["final"]
        for model in models
        for _, _, errors in model.get("faults", [])
        if errors.get("final", 0) > LIMITS[model["bits"]]
    ]
    largest = f", up to {max(errors):.0e}" if errors else ""
    return f"the final field alone is over the limit in {len(errors)}{largest}"


def judge_faults(models: list[Any], name: str) -> Row:
    row, passed = Row(name, [], []), []
    for model in models:
        if wrong := what_went_wrong(model):
            row.failures.append(wrong)
        for fault, sentinel, errors in model.get("faults", []):
            error = worst_error(model, errors)
            if (sentinel and errors) or (error and error.share_of_limit > 1):
                row.failures.append(f"model {model['seed']}, {fault}: {errors} {sentinel}")
                continue
            row.labels.append(sentinel or ("within the limit" if errors else "harmless"))
            passed += [error] if error else []
    if passed:
        errors = sorted(error.relative for error in passed)
        row.remark = (
            f"{len(models)} models; errors: median {errors[len(errors) // 2]:.1e}, "
            f"99% under {errors[len(errors) * 99 // 100]:.1e}, largest {errors[-1]:.1e}, "
            f"at most {max(passed).share_of_limit:.2f} of the limit; {remark_on_final(models)}"
        )
    return row


def miscomputes(campaign: Campaign, count: int) -> Iterator[Row]:
    """`count` is of models."""
    models = run_models(campaign, count, FAULTS_IN_A_MODEL)
    for bits in LIMITS:
        for is_long, length in ((False, "short"), (True, "long")):
            kind = [
                model
                for model in models
                if (model.get("bits", 32), model.get("steps", 0) >= LONG_RUN) == (bits, is_long)
            ]
            if kind:
                yield judge_faults(kind, f"One wrong number, float{bits}, {length} runs")


def healthy(campaign: Campaign, count: int) -> Iterator[Row]:
    row, models = Row("No fault", [], []), run_models(campaign, count, 0)
    for model in models:
        if wrong := what_went_wrong(model):
            row.failures.append(wrong)
        else:
            row.labels.append("no alarm")
    residuals = sorted(model.get("residual", 0) for model in models)
    row.remark = f"residuals: median {residuals[count // 2]:.2f}, largest {residuals[-1]:.2f}"
    yield row
