"""Configs that give only the physics, chosen at random, against closed forms and finer runs.

A run must be no further off than twice the error that it predicts, and a little more.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import h5py
import numpy as np
from physics_exact import SOURCE, green, synthesize
from physics_run import Array, Config, Finding, Solver, points, require_clean, worst_error
from scipy.signal import resample_poly
from scipy.special import hankel2

Point = tuple[float, float]
SIDES = ("left", "right", "top", "bottom")


@dataclass(frozen=True)
class Outcome:
    traces: Array
    dt: float
    predicted: float


def run(solver: Solver, config: Config) -> Outcome:
    with solver.call("run", config) as (status, report, path):
        require_clean(status, report)
        with h5py.File(path) as result:
            return Outcome(result["traces"][...].astype(float), report["dt"], report["trace_error"])


def far_trace(solver: Solver) -> Iterator[Finding]:
    """A source in a rigid corner is four times as loud, so a quarter of the plane will do."""
    distance = 20 if solver.quick else 50
    config = {
        "grid": {"nx": 16 * (distance + 1), "ny": 16 * 3, "dx": 1 / 16},
        "time": {"duration": distance + 4},
        "medium": {"speed": 1},
        "boundary": {"left": "rigid", "top": "rigid"},
        "sources": [{"x": 0, "y": 0, "amplitude": 0.25} | SOURCE],
        "receivers": points((distance, 0)),
    }
    found = run(solver, config)
    wanted = synthesize(green((0, 0), [(distance, 0)]), found.dt, len(found.traces) - 1)
    name = f"Default trace after {distance} wavelengths, at 16 points"
    yield Finding(name, worst_error(found.traces, wanted), 0.005)


# ---- Uniform media, against the sum of the source's images


def random_wavelet(random: np.random.Generator, time: Array) -> tuple[Config, Array]:
    """The settings and the values of a wavelet whose frequencies are about 1."""
    kind = random.choice(["ricker", "gaussian", "sine", "tone_burst", "chirp"])
    delay = random.uniform(1.5, 3)
    settings: Config = {"wavelet": kind, "frequency": 1.0, "delay": delay}
    t = time - delay
    a, turns = (np.pi * t) ** 2, t

    def gate(length: float, ramp: float) -> Array:
        return np.asarray(np.sin(np.pi / 2 * np.clip(np.minimum(t, length - t) / ramp, 0, 1)) ** 2)

    if kind in ("ricker", "gaussian"):
        return settings, np.exp(-a) * (1 - 2 * a if kind == "ricker" else 1)
    if kind == "sine":
        envelope = gate(np.inf, 3)
    elif kind == "tone_burst":
        settings["cycles"] = cycles = random.uniform(3, 6)
        envelope = gate(cycles, cycles / 2)
    else:
        settings |= {"end_frequency": 1.5, "duration": 12.0}
        envelope, turns = gate(12, 0.6), t + t * t / 48
    settings["phase"] = phase = random.uniform(0, 360)
    return settings, envelope * np.sin(2 * np.pi * (turns + phase / 360))


def images(source: Point, size: Point, sides: Config) -> Iterator[tuple[Point, float]]:
    """For at most one free or rigid side on each axis."""
    choices = []
    for axis, names in enumerate((SIDES[:2], SIDES[2:])):
        along = [(source[axis], 1.0)]
        for name, wall in zip(names, (0, size[axis]), strict=True):
            if name in sides:
                along.append((2 * wall - source[axis], 1.0 if sides[name] == "rigid" else -1.0))
        choices.append(along)
    for (x, one), (y, other) in itertools.product(*choices):
        yield (x, y), one * other


def random_grid(random: np.random.Generator, size: Point, density: float) -> Config:
    nx = round(size[0] * density)
    ny = round(size[1] * density * random.choice([1, random.uniform(1, 1.6)]))
    return {"nx": nx + 1, "ny": ny + 1, "dx": size[0] / nx, "dy": size[1] / ny}


def random_points(random: np.random.Generator, size: Point, count: int) -> list[Point]:
    """Some lie very near a side."""
    shares = np.clip(random.uniform(-0.1, 1.1, (count, 2)), 0.01, 0.99)
    return [(x, y) for x, y in (shares * size).tolist()]


def uniform_case(solver: Solver, seed: int) -> tuple[float, float]:
    random = np.random.default_rng([1, seed])
    size = (random.uniform(3, 12), random.uniform(2, 5))
    sides = {
        str(random.choice(names)): str(random.choice(["free", "rigid"]))
        for names in (SIDES[:2], SIDES[2:])
        if random.random() < 0.5
    }
    source, *receivers = random_points(random, size, 6)
    receivers = [at for at in receivers if np.hypot(*np.subtract(at, source)) > 0.5]
    wavelet_seed = random.integers(1 << 30)
    settings, _ = random_wavelet(np.random.default_rng(wavelet_seed), np.zeros(1))
    config = {
        "grid": random_grid(random, size, random.uniform(11, 22)),
        "time": {"duration": np.hypot(*size) + random.uniform(5, 12)},
        "medium": {"speed": 1},
        "boundary": sides,
        "sources": [{"x": source[0], "y": source[1]} | settings],
        "receivers": points(*receivers),
    }
    found = run(solver, config)

    # The frequencies have an imaginary part, which damps what the FFT would wrap around.
    time = np.arange(4 * len(found.traces)) * found.dt
    damping = 16 / time[-1]
    _, wavelet = random_wavelet(np.random.default_rng(wavelet_seed), time)
    k = 2 * np.pi * np.fft.rfftfreq(len(time), found.dt)[:, None] - 1j * damping
    response = sum(
        -0.25j * sign * hankel2(0, k * np.hypot(*np.subtract(receivers, at).T))
        for at, sign in images(source, size, sides)
    )
    spectrum = np.fft.rfft(wavelet * np.exp(-damping * time))[:, None] * response
    wanted = np.fft.irfft(spectrum, axis=0) * np.exp(damping * time)[:, None]
    return worst_error(found.traces, wanted[: len(found.traces)]), found.predicted


# ---- Varied media, against finer grids


def random_shape(random: np.random.Generator, size: Point, medium: Config) -> Config:
    center = random.uniform(0.2, 0.8, 2) * size
    radius = random.uniform(0.3, 0.8)
    angles = np.sort(random.uniform(0, 0.9, 4) + np.arange(4)) * np.pi / 2
    corners = center + radius * np.column_stack([np.cos(angles), np.sin(angles)])
    outlines: list[Config] = [
        {"type": "layer", "top": random.uniform(0.5, 0.9) * size[1]},
        {"type": "circle", "center": tuple(center), "radius": radius},
        {"type": "rectangle", "from": tuple(center - radius), "to": tuple(center + radius / 2)},
        {"type": "polygon", "points": [tuple(corner) for corner in corners]},
    ]
    outline = outlines[random.integers(4)]
    if random.random() < 0.4:
        return outline | {"obstacle": str(random.choice(["rigid", "free"]))}
    filling = {"speed": random.uniform(1, 1.8), "density": random.uniform(1, 2.5)}
    return outline | {name: value for name, value in filling.items() if name in medium}


def is_clear_of(shapes: list[Config], at: Point) -> bool:
    """Whether a point is certainly outside every obstacle."""

    def is_near(shape: Config) -> bool:
        if shape["type"] == "layer":
            return bool(at[1] > shape["top"] - 0.05)
        corners: Any = shape.get("points") or [shape.get("from"), shape.get("to")]
        if shape["type"] == "circle":
            return bool(np.hypot(*np.subtract(at, shape["center"])) < shape["radius"] + 0.05)
        return bool(np.all((np.min(corners, 0) - 0.05 < at) & (at < np.max(corners, 0) + 0.05)))

    return not any(is_near(shape) for shape in shapes if "obstacle" in shape)


def varied_config(seed: int) -> Config:
    random = np.random.default_rng([2, seed])
    size = (random.uniform(3, 4.5), random.uniform(2.5, 3.5))
    medium: Config = {
        "speed": {"type": "gradient", "value": 1, "gradient": (0, random.uniform(0, 0.1))}
    }
    if random.random() < 0.6:
        medium["density"] = 1
    if random.random() < 0.4:
        medium["q"] = random.uniform(15, 100)
    medium["shapes"] = [random_shape(random, size, medium) for _ in range(random.integers(1, 4))]
    kinds = ["absorbing", "absorbing", "free", "rigid", {"absorption": random.uniform(0.1, 0.9)}]
    clear = [at for at in random_points(random, size, 60) if is_clear_of(medium["shapes"], at)]
    source = clear[0]
    receivers = [at for at in clear if np.hypot(*np.subtract(at, source)) > 0.5][:6]
    return {
        "grid": random_grid(random, size, random.uniform(16, 22)),
        "time": {"duration": 8},
        "medium": medium,
        "boundary": {name: kinds[random.integers(5)] for name in SIDES},
        "sources": [{"x": source[0], "y": source[1]} | SOURCE],
        "receivers": points(*receivers),
    }


def against_finer(
    solver: Solver, config: Config, cut: int, precision: str = "float64"
) -> tuple[Array, Array, float]:
    """The traces, those of a grid that is `cut` times finer, and the predicted error."""
    found = run(solver, config)
    grid = config["grid"]
    finer = {n: cut * (grid[n] - 1) + 1 for n in ("nx", "ny")} | {
        d: grid[d] / cut for d in ("dx", "dy")
    }
    fine = run(solver, config | {"grid": finer, "scheme": {"precision": precision}})
    dense = resample_poly(fine.traces, 8, 1, padtype="line", window=("kaiser", 12))
    time, dense_time = (
        np.arange(len(found.traces) - 10) * found.dt,
        np.arange(len(dense)) * fine.dt / 8,
    )
    wanted = np.column_stack([np.interp(time, dense_time, trace) for trace in dense.T])
    return found.traces[: len(time)], wanted, found.predicted


def varied_case(solver: Solver, seed: int) -> tuple[float, float]:
    """The error is that of all traces together, since one may lie in a deep shadow."""
    found, wanted, predicted = against_finer(solver, varied_config(seed), 3)
    return worst_error(found.ravel(), wanted.ravel()), predicted


def judge(name: str, cases: list[tuple[float, float]], allowance: float) -> Iterator[Finding]:
    errors, predicted = np.array(cases).T
    yield Finding(f"{len(cases)} {name}: median error", float(np.median(errors)), 4 * allowance)
    beyond = float(np.max(errors - 2 * predicted))
    yield Finding("The same: largest error beyond twice the predicted", max(beyond, 0), allowance)


def random_uniform(solver: Solver) -> Iterator[Finding]:
    seeds = range(4 if solver.quick else 150)
    cases = list(solver.each(lambda seed: uniform_case(solver, seed), seeds))
    yield from judge("random uniform models", cases, 0.005)


def random_varied(solver: Solver) -> Iterator[Finding]:
    seeds = range(2 if solver.quick else 80)
    cases = list(solver.each(lambda seed: varied_case(solver, seed), seeds))
    yield from judge("random models with shapes", cases, 0.01)
