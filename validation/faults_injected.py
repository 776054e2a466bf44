"""Trials of the sentinels: faults that wavesim injects itself, and runs with no fault at all."""

import random
from collections.abc import Iterator

import numpy as np
from faults_run import MODELS, STEPS, Answer, Campaign, Outcome, Row, require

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


def relative_error(found: Answer, clean: Answer) -> float:
    """The worse of the traces and the final field, as relative L2."""
    pairs = ((found.outputs[n].astype(float), clean.outputs[n]) for n in ("traces", "final"))
    return max(float(np.linalg.norm(a - b) / np.linalg.norm(b)) for a, b in pairs)


def measure_miscomputes(campaign: Campaign, model: str, count: int) -> Row:
    clean, errors = campaign.clean(MODELS[model]), [0.0]

    def attempt(fault: Fault) -> str:
        with campaign.fresh(MODELS[model]) as run:
            outcome = run("--inject", fault[1])
            answer = run.answer(outcome)
        if answer.same_as(clean):
            return first_sentinel(outcome)
        require(not outcome.events, f"it was caught and the bits still differ: {outcome.messages}")
        errors.append(relative_error(answer, clean))
        return "got through"

    faults = draw_faults(campaign, "miscompute", count, [model])
    row = campaign.trial(f"`miscompute`, twin off, {model} model", attempt, faults)
    row.remark = f"largest error {max(errors):.1e}"
    return row


def miscomputes(campaign: Campaign, count: int) -> Iterator[Row]:
    """Only measures: without a twin, a small error may go unnoticed."""
    for model in ("box", "open"):
        yield measure_miscomputes(campaign, model, count)


def random_model(seed: str) -> str:
    """A stable model of any kind, at any amplitude, well resolved or not."""
    rng = random.Random(seed)
    nx, ny = rng.randint(3, 60), rng.randint(3, 60)
    amplitude, frequency = 10 ** rng.uniform(-12, 12), 10 ** rng.uniform(0, 1.8)

    def sometimes(text: str) -> str:
        return text if rng.random() < 0.35 else ""

    def rough(mean: float) -> str:
        spread = f"deviation = {mean / 10}; correlation_length = {rng.choice([0, 30])}"
        return f'{{ type = "random"; mean = {mean}; {spread}; }}'

    def sides(low: str, high: str) -> str:
        kinds = ['"absorbing"', '"free"', '"rigid"', "{ absorption = 0.5; }"]
        pair = ['"periodic"'] * 2 if rng.random() < 0.2 else rng.choices(kinds, k=2)
        return f"{low} = {pair[0]}; {high} = {pair[1]};"

    def source() -> str:
        wavelet = rng.choice(["ricker", "gaussian", "sine"])
        place = f"x = {rng.uniform(0, nx - 1) * 10}; y = {rng.uniform(0, ny - 1) * 8}"
        signal = f'wavelet = "{wavelet}"; frequency = {frequency}; amplitude = {amplitude}'
        return f"{{ {place}; {signal}; {sometimes('delay = 0.7;')} }}"

    bump = f'type = "gaussian"; center = [9, 9]; width = 25; amplitude = {amplitude};'
    boundary = sides("left", "right") + sides("top", "bottom")
    return f"""
grid = {{ nx = {nx}; ny = {ny}; dx = 10; dy = 8; }};
time = {{ steps = {rng.choice([300, 3000])}; {sometimes("dt = 1e-4;")} }};
scheme = {{ order = {rng.choice([2, 4, 6, 8])}; {sometimes('precision = "float64";')} }};
medium = {{ speed = {rough(2000)}; {sometimes(f"density = {rough(1000)};")}
           {sometimes("q = 20;")} }};
{sometimes(f"initial = {{ pressure = {{ {bump} }}; }};")}
boundary = {{ {boundary} }};
sources = ( {", ".join(source() for _ in range(rng.randint(1, 2)))} );
sentinels = {{ {sometimes(f"check_every = {rng.choice([7, 40, 333])};")} }};
"""


def healthy(campaign: Campaign, count: int) -> Iterator[Row]:
    def attempt(seed: str) -> str:
        with campaign.fresh(random_model(seed)) as run:
            outcome = run()
        require(outcome.status == 0 and not outcome.events, random_model(seed) + outcome.messages)
        return "no alarm"

    seeds = (f"{campaign.seed} {i}" for i in range(count))
    yield campaign.trial("No fault, random models", attempt, seeds)
