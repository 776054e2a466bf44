"""Rooms that are read from a picture, against the errors that are predicted for them."""

from collections.abc import Iterator

import numpy as np
from physics_decay import decay_of
from physics_run import Array, Config, Finding, Solver, points, worst_error

SPEED = 343.0
PIXEL = 0.06
FINER = 3

Part = tuple[complex, complex, float]  # a rectangle's centre, its size and its slant in degrees
PLANS: dict[str, list[Part]] = {
    "level walls": [
        (1.91 + 2.2j, 3.4 + 3.9j, 0),
        (4.8 + 1.9j, 2 + 3.1j, 0),
        (3.7 + 2.3j, 0.5 + 0.9j, 0),
    ],
    "slanted walls": [(3 + 2.2j, 4.2 + 2.6j, 20)],
}


def picture(plan: list[Part]) -> Array:
    """1 in the walls."""
    y, x = np.indices((75, 101)) * PIXEL
    walls = np.ones(x.shape)
    for centre, size, degrees in plan:
        offset = (x + 1j * y - centre) * np.exp(-1j * np.radians(degrees))
        walls[(2 * abs(offset.real) < size.real) & (2 * abs(offset.imag) < size.imag)] = 0
    return walls


def polygon(centre: complex, size: complex, degrees: float) -> Config:
    corners = np.array([size, -size.conjugate(), -size, size.conjugate()]) / 2
    placed = centre + corners * np.exp(1j * np.radians(degrees))
    return {"type": "polygon", "points": [[z.real, z.imag] for z in placed], "speed": SPEED}


def room(shapes: list[Config], steps: int, finer: int = 1) -> Config:
    """A finer grid divides each pixel."""
    first = -PIXEL * (finer - 1) / (2 * finer)
    return {
        "grid": {"nx": 101 * finer, "ny": 75 * finer, "dx": PIXEL / finer, "origin": [first] * 2},
        "time": {"dt": 8e-5 / finer, "steps": steps * finer},
        "scheme": {"time_correction": "on"},
        "medium": {"speed": SPEED, "shapes": shapes},
        "boundary": {"all": "rigid"},
        "sources": [{"x": 1.9, "y": 1.4, "frequency": 200.0}],
        "receivers": points((2.7, 3.0), (4.3, 2.5), (2.1, 2.0)),
    }


def mask(walls: Array, obstacle: object) -> list[Config]:
    return [{"type": "mask", "file": walls, "obstacle": obstacle}]


def rooms_from_pictures(solver: Solver) -> Iterator[Finding]:
    for name, plan in PLANS.items():
        walls = picture(plan)
        config = room(mask(walls, "rigid"), 800)
        enlarged = room(mask(np.kron(walls, np.ones((FINER, FINER))), "rigid"), 800, FINER)
        error = worst_error(solver.run(config).traces, solver.run(enlarged).traces[::FINER])
        ratio = error / solver.check(config)["trace_error"]
        yield Finding(f"Mask of {name}: error over the predicted, for its own pixels", ratio, 2)

        wall = {"diffuse_absorption": 0.3}
        config = room(mask(walls, wall), 3500)
        drawn = room([{"type": "layer", "obstacle": wall}, *(polygon(*p) for p in plan)], 3500)
        report = solver.check(config)
        found, expected = (solver.run(each).traces for each in (config, drawn))
        ratio = worst_error(found, expected) / report["mask_error"]
        yield Finding("The same against the room that it shows: samples", ratio, 1.5)
        times = [[decay_of(t, report["dt"]).t20 for t in each.T] for each in (found, expected)]
        ratio = np.abs(np.divide(times[0], times[1]) - 1).max() / report["decay_error"]
        yield Finding("The same: reverberation time", ratio, 1.5)
