"""What must not happen: blowing up, drifting, or depending on the units."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import physics_exact as exact
from physics_accuracy import shoot, uniform
from physics_run import ORDERS, Config, Finding, Solver, points, worst_error

# Below these shares of its peak, a trace holds only the noise of rounding and of the transforms.
NOISE = {"float32": 1e-6, "float64": 1e-8}


def white_noise(mean: float, deviation: float, seed: int = 0) -> Config:
    return {"type": "random", "mean": mean, "deviation": deviation, "seed": seed}


MEDIA: dict[str, Config] = {
    "uniform": {"speed": 1.0},
    "with density and Q": {
        "speed": white_noise(1.0, 0.1),
        "density": white_noise(2.0, 0.4, 1),
        "q": white_noise(50, 8, 2),
    },
}


def fading(
    solver: Solver, steps: int, order: int, medium: str, width: int = 32, precision: str = "float32"
) -> list[float]:
    """A pulse of non-zero mean in a corner. Its rigid sides leave the mean pressure free to drift.

    Returns the largest |p| in each tenth of the run, over that of the whole.
    """
    config = {
        "grid": {"nx": 8, "ny": 8, "dx": 0.04},
        "time": {"steps": steps},
        "scheme": {"order": order, "precision": precision},
        "medium": MEDIA[medium],
        "boundary": {"top": "rigid", "left": "rigid", "width": width},
        "sources": [{"x": 0.12, "y": 0.08, "wavelet": "gaussian", "frequency": 1.0}],
        "receivers": points((0.0, 0.0), (0.28, 0.28)),
        "output": {"trace_every": 7},
    }
    level = np.abs(solver.run(config).traces).max(axis=1)
    return [part.max() / level.max() for part in np.array_split(level, 10)]


def layer_widths(solver: Solver) -> Iterator[Finding]:
    """Rounding excites the grid's shortest waves, which hardly move. Those need only not grow."""

    def decay(variant: tuple[int, str, int, str]) -> float:
        tenths = fading(solver, 100_000, *variant)
        return tenths[-1] / max(tenths[1], NOISE[variant[-1]])

    for precision, limit in (("float64", 0.15), ("float32", 1)):
        variants = product(ORDERS, MEDIA, (1, 4, 6, 20, 32), [precision])
        if solver.quick:
            variants = product(
                (2 if precision == "float32" else 8,), ["uniform"], (3, 32), [precision]
            )
        name = f"Decay after a pulse, absorbing layers of 1 to 32 cells, {precision}"
        yield Finding(name, max(solver.each(decay, variants)), limit)


def quiet_steps(solver: Solver) -> Iterator[Finding]:
    def remainder(variant: tuple[int, str]) -> Finding:
        tenths = fading(solver, 10_000_000, *variant)
        name = "Field left after 10⁷ quiet steps, order {}, {}".format(*variant)
        return Finding(name, tenths[-1], max(tenths[1], NOISE["float32"]))

    uniform_medium, rough = MEDIA
    variants = [(2, rough), (4, uniform_medium), (6, uniform_medium), (8, rough)]
    yield from solver.each(remainder, variants)


def noisy_box(order: int, medium: Config, sides: str) -> Config:
    """White noise, so that the fastest mode is there from the start."""
    return {
        "grid": {"nx": 40, "ny": 36, "dx": 1.0, "dy": 0.7},
        "time": {"steps": 3000},
        "scheme": {"order": order},
        "medium": medium,
        "initial": {"pressure": white_noise(0.0, 1.0)},
        "boundary": {"all": sides},
    }


def at_share_of_limit(solver: Solver, boxes: list[Config], share: float) -> Iterator[Config]:
    for box in boxes:
        yield box | {"time": box["time"] | {"dt": share * solver.check(box)["dt_limit"]}}


def largest_rms(solver: Solver, boxes: list[Config], share: float) -> float:
    """The largest RMS of any box's final field."""
    results = solver.each(solver.run, at_share_of_limit(solver, boxes, share))
    return max(float(np.sqrt(np.mean(result.final.astype(float) ** 2))) for result in results)


def not_stopped(solver: Solver, boxes: list[Config], share: float) -> Finding:
    stopped = sum(solver.each(solver.is_unstable, at_share_of_limit(solver, boxes, share)))
    name = f"Of the same runs at {share}, those not stopped as unstable"
    return Finding(name, len(boxes) - stopped, 0)


def stability_limit(solver: Solver) -> Iterator[Finding]:
    boxes = [
        noisy_box(order, medium, sides)
        for order in ORDERS
        for medium, sides in [({"speed": 1500.0}, "periodic"), ({"speed": 1500.0}, "absorbing")]
        + [({"speed": 1500.0, "q": 20.0}, "free")] * (not solver.quick)
    ]
    # Without loss, half the energy becomes kinetic, which leaves an RMS near 0.71.
    largest = largest_rms(solver, boxes, 0.99)
    yield Finding("RMS of noise at 0.99 of the dt limit, every order, dx ≠ dy", largest, 0.8)
    yield not_stopped(solver, boxes, 1.01)


def density_contrast(solver: Solver) -> Iterator[Finding]:
    """The limit must be safe, and so near the true one that 5% more blows up."""
    cell = np.zeros((36, 40), bool)
    cell[17, 21] = True
    foam = np.random.default_rng(2).uniform(size=cell.shape) < 0.5
    mixtures = [
        ("one air cell in water", cell, 0.75),
        ("one water cell in air", ~cell, 0.0075),
        ("foam", foam, 0.55),
    ]
    for name, air, limit in mixtures[: 1 if solver.quick else None]:
        medium = {"speed": np.where(air, 343.0, 1500.0), "density": np.where(air, 1.2, 1000.0)}
        # Noise of equal energy in both fluids.
        noise = np.random.default_rng(3).normal(size=air.shape) * np.where(air, 0.008, 1.0)
        boxes = [noisy_box(o, medium, "free") | {"initial": {"pressure": noise}} for o in ORDERS]
        largest = max(largest_rms(solver, boxes, share) for share in (0.9, 0.999))
        yield Finding(f"RMS of noise up to the dt limit, {name}, every order", largest, limit)
        if name == "one water cell in air":
            continue  # the limit assumes water everywhere, so it is not tight for one cell of it
        yield not_stopped(solver, boxes, 1.05)


def units(solver: Solver) -> Iterator[Finding]:
    traces = []
    for frequency in (10.0, 1e6, 1e9):
        wavelength = 1500 / frequency
        layer = {"type": "layer", "top": 1.3 * wavelength, "speed": 2200.0, "density": 1800.0}
        config = {
            "grid": {"nx": 41, "ny": 41, "dx": wavelength / 20},
            "time": {"duration": 6 / frequency},
            "scheme": {"precision": "float64"},
            "medium": {"speed": 1500.0, "density": 1000.0, "q": 40.0, "shapes": [layer]},
            "boundary": {"left": {"absorption": 0.5}},
            "sources": [{"x": 0.71 * wavelength, "y": 0.52 * wavelength, "frequency": frequency}],
            "receivers": points((1.63 * wavelength, 0.2 * wavelength)),
        }
        traces.append(solver.run(config).traces)
    error = max(worst_error(other, traces[0]) for other in traces[1:])
    yield Finding("One case at 10 Hz, 1 MHz and 1 GHz", error, 1e-13)


def single_precision(solver: Solver) -> Iterator[Finding]:
    config = uniform((1.5, 1.25), 16, 0.0034, 1)
    config["boundary"] = {"all": "free"}
    config["time"]["steps"] = 1_000_000
    config["output"] = {"trace_every": 100}
    single, double = (
        shoot(solver, config | {"scheme": {"order": 2, "precision": p}}, (0.5, 0.75), (1.0, 0.25))
        for p in ("float32", "float64")
    )
    error = worst_error(single, double)
    yield Finding("float32 against float64, 10⁶ steps at Courant number 0.0034", error, 3e-4)


def sine_phase(solver: Solver) -> Iterator[Finding]:
    """A period is 37 steps, so the samples of a steady tone are all alike.

    The free side fixes the mean pressure, whose drift would look like a drift of phase.
    """
    config = {
        "grid": {"nx": 4, "ny": 4, "dx": 0.1},
        "time": {"dt": 1 / 37, "steps": 2**24 + 2**20},
        "scheme": {"order": 2},
        "medium": {"speed": 1.0},
        "boundary": {"all": {"absorption": 0.9}, "top": "free"},
        "sources": [{"x": 0.1, "y": 0.1, "wavelet": "sine", "frequency": 1.0}],
        "receivers": points((0.2, 0.2)),
        "output": {"trace_every": 37 * 1000},
    }
    trace = solver.run(config).traces[1:, 0]
    yield Finding("Drift of a sine past step 2²⁴", np.abs(trace / trace[0] - 1).max(), 1e-5)


def denormals(solver: Solver) -> Iterator[Finding]:
    """A fading field must reach the smallest normal float32 numbers, and hold none below them."""
    config = uniform((6, 6), 25, 0.4, 3.0) | {"medium": {"speed": 1.0, "q": 10.0}}
    config["sources"] = [{"x": 1.0, "y": 1.0, "amplitude": 1e-25} | exact.SOURCE]
    size = np.abs(replace(solver, threads=3).run(config).final)
    tiny = np.finfo(np.float32).tiny
    nonzero = size[size > 0]
    yield Finding(
        "Smallest value in a fading field, over the least normal", nonzero.min() / tiny, 1.1
    )
    yield Finding("Denormals in the same field", int((nonzero < tiny).sum()), 0)
