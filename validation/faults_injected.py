"""Trials of the sentinels: faults that wavesim injects itself, and runs with no fault at all."""

import random
from collections.abc import Iterator

import numpy as np
from faults_run import MODELS, STEPS, Answer, Campaign, Ending, Row, require

Fault = tuple[str, str]  # a model's name, and KIND@STEP:SEED

# What each kind must be found to be, if it does any harm.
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
    chance = random.Random(f"{campaign.seed} {kind}")
    return [
        (models[i % len(models)], f"{kind}@{chance.randint(1, STEPS)}:{chance.randrange(1, 2**32)}")
        for i in range(count)
    ]


def first_sentinel(ending: Ending) -> str:
    return str(ending.events[0]["sentinel"]) if ending.events else "harmless"


def survive(campaign: Campaign, fault: Fault, twin: str) -> Ending:
    model, injection = fault
    with campaign.fresh(MODELS[model]) as run:
        ending = run("--inject", injection, "--set", f"sentinels.twin={twin}")
        run.require_answer(ending, campaign.clean(MODELS[model]))
    return ending


def flips(campaign: Campaign, count: int) -> Iterator[Row]:
    yield campaign.trial(
        "`flip`, twin off",
        lambda fault: first_sentinel(survive(campaign, fault, "off")),
        draw_faults(campaign, "flip", count, list(MODELS)),
    )


def kinds(campaign: Campaign, count: int) -> Iterator[Row]:
    def attempt(fault: Fault) -> str:
        ending, kind = survive(campaign, fault, "on"), fault[1].split("@")[0]
        verdicts = {event["verdict"] for event in ending.events}
        may_vanish = kind in ("flip", "miscompute") and not verdicts  # overwritten or rounded away
        require(may_vanish or verdicts == VERDICTS[kind], f"the verdicts were {verdicts}")
        return first_sentinel(ending)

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
            ending = run("--inject", fault[1])
            answer = run.answer(ending)
        if answer.same_as(clean):
            return first_sentinel(ending)
        require(not ending.events, f"it was caught and the bits still differ: {ending.messages}")
        errors.append(relative_error(answer, clean))
        return "got through"

    faults = draw_faults(campaign, "miscompute", count, [model])
    row = campaign.trial(f"`miscompute`, twin off, {model} model", attempt, faults)
    row.remark = f"largest error {max(errors):.1e}"
    return row


def miscomputes(campaign: Campaign, count: int) -> Iterator[Row]:
    """Only measures: without a twin, nothing is promised of the faults that go unnoticed."""
    for model in ("box", "open"):
        yield measure_miscomputes(campaign, model, count)


def random_model(seed: str) -> str:
    """A stable model of any kind, at any amplitude, well resolved or not."""
    chance = random.Random(seed)
    nx, ny = chance.randint(3, 60), chance.randint(3, 60)
    amplitude, frequency = 10 ** chance.uniform(-12, 12), 10 ** chance.uniform(0, 1.8)

    def sometimes(text: str) -> str:
        return text if chance.random() < 0.35 else ""

    def rough(mean: float) -> str:
        spread = f"deviation = {mean / 10}; correlation_length = {chance.choice([0, 30])}"
        return f'{{ type = "random"; mean = {mean}; {spread}; }}'

    def sides(low: str, high: str) -> str:
        kinds = ['"absorbing"', '"free"', '"rigid"', "{ absorption = 0.5; }"]
        pair = ['"periodic"'] * 2 if chance.random() < 0.2 else chance.choices(kinds, k=2)
        return f"{low} = {pair[0]}; {high} = {pair[1]};"

    def source() -> str:
        wavelet = chance.choice(["ricker", "gaussian", "sine"])
        place = f"x = {chance.uniform(0, nx - 1) * 10}; y = {chance.uniform(0, ny - 1) * 8}"
        signal = f'wavelet = "{wavelet}"; frequency = {frequency}; amplitude = {amplitude}'
        return f"{{ {place}; {signal}; {sometimes('delay = 0.7;')} }}"

    bump = f'type = "gaussian"; center = [9, 9]; width = 25; amplitude = {amplitude};'
    boundary = sides("left", "right") + sides("top", "bottom")
    return f"""
grid = {{ nx = {nx}; ny = {ny}; dx = 10; dy = 8; }};
time = {{ steps = {chance.choice([300, 3000])}; {sometimes("dt = 1e-4;")} }};
scheme = {{ order = {chance.choice([2, 4, 6, 8])}; {sometimes('precision = "float64";')} }};
medium = {{ speed = {rough(2000)}; {sometimes(f"density = {rough(1000)};")}
           {sometimes("q = 20;")} }};
{sometimes(f"initial = {{ pressure = {{ {bump} }}; }};")}
boundary = {{ {boundary} }};
sources = ( {", ".join(source() for _ in range(chance.randint(1, 2)))} );
sentinels = {{ {sometimes(f"check_every = {chance.choice([7, 40, 333])};")} }};
"""


def healthy(campaign: Campaign, count: int) -> Iterator[Row]:
    def attempt(seed: str) -> str:
        with campaign.fresh(random_model(seed)) as run:
            ending = run()
        require(ending.status == 0 and not ending.events, random_model(seed) + ending.messages)
        return "no alarm"

    seeds = (f"{campaign.seed} {i}" for i in range(count))
    yield campaign.trial("No fault, random models", attempt, seeds)
