"""Trials of the sentinels: faults that the command injects itself."""

import random
from collections.abc import Iterator

from faults_run import MODELS, STEPS, Campaign, Outcome, Row, require

Fault = tuple[str, str]  # a model's name, and KIND@STEP:SEED

# The verdict that each kind of fault must get, if it changes anything.
VERDICTS = {
    "flip": {"transient"},
    "nan": {"transient"},
    "stall": {"transient"},
    "miscompute": {"transient"},
    "defect": {"device"},
    "hang": {"transient"},
    "crash": {"transient"},
    "dead": {"device"},
}


def draw_faults(campaign: Campaign, kind: str, count: int, models: list[str]) -> list[Fault]:
    rng = random.Random(f"{campaign.seed} {kind}")
    return [
        (models[i % len(models)], f"{kind}@{rng.randint(1, STEPS)}:{rng.randrange(1, 2**32)}")
        for i in range(count)
    ]


def first_sentinel(outcome: Outcome) -> str:
    return str(outcome.events[0]["sentinel"]) if outcome.events else "harmless"


def survive(campaign: Campaign, fault: Fault, twin: str) -> Outcome:
    model, injection = fault
    with campaign.fresh(MODELS[model]) as run:
        outcome = run("--inject", injection, "--set", f"sentinels.twin={twin}")
        run.require_answer(outcome, campaign.clean(MODELS[model]))
    return outcome


def flips(campaign: Campaign, count: int) -> Iterator[Row]:
    yield campaign.trial(
        "`flip`, twin off",
        lambda fault: first_sentinel(survive(campaign, fault, "off")),
        draw_faults(campaign, "flip", count, list(MODELS)),
    )


def kinds(campaign: Campaign, count: int) -> Iterator[Row]:
    def attempt(fault: Fault) -> str:
        outcome, kind = survive(campaign, fault, "on"), fault[1].split("@")[0]
        verdicts = {event["verdict"] for event in outcome.events}
        may_vanish = kind in ("flip", "miscompute") and not verdicts  # overwritten or rounded away
        require(may_vanish or verdicts == VERDICTS[kind], f"the verdicts were {verdicts}")
        return first_sentinel(outcome)

    for kind in VERDICTS:
        slow = kind in ("hang", "defect", "dead")  # they wait, or end on a slower backend
        faults = draw_faults(campaign, kind, -(-count // 4) if slow else count, list(MODELS))
        yield campaign.trial(f"`{kind}`, twin on", attempt, faults)
