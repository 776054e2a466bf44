"""Obstacles that absorb, and the decay of rooms, with the default settings.

Lengths are in peak wavelengths and times in periods.
"""

from collections.abc import Iterator

import numpy as np
import physics_exact as exact
from physics_exact import Point
from physics_run import Array, Config, Finding, Solver, points, worst_error
from physics_search import against_finer
from physics_shapes import NODES, scattered_error, scene, shoot
from scipy.special import h2vp, hankel2, jv, jvp


def admittance_of(absorption: float) -> float:
    echo = (1 - absorption) ** 0.5
    return float((1 - echo) / (1 + echo))


def drawn_wall_absorption(solver: Solver) -> Iterator[Finding]:
    """A plane wave meets a level wall, at the worst of its places between two rows of nodes."""

    def error(absorption: float, shift: float) -> float:
        depth = 3 + shift / NODES
        wall = {"type": "layer", "top": depth, "obstacle": {"absorption": absorption}}
        sides = {"boundary": {"left": "periodic", "right": "periodic"}}
        shot = shoot(solver, scene((0, 3.5), NODES, 7, wall) | sides, (0, 0.5), [(0, 2)])
        echo = shot.traces - shot.expected(exact.plane_wave(1.5, NODES))
        whole = shot.expected(exact.plane_wave(2 * depth - 2.5, NODES))
        return float(abs(1 - np.sum(echo**2) / np.sum(whole**2) - absorption))

    shifts = (0.45,) if solver.quick else np.arange(10) / 10
    worst = max(error(value, shift) for value in (0.05, 0.3, 0.7, 1.0) for shift in shifts)
    yield Finding("An obstacle's absorption from 0.05 to 1", worst, 0.01)


def absorbing_cylinder(solver: Solver) -> Iterator[Finding]:
    angles = np.linspace(0.5, 2 * np.pi - 0.5, 9)
    x, y = 1.7155, 1.7085
    source, receivers = (x + 1.6, y), [(x + 1.5 * np.cos(a), y + 1.5 * np.sin(a)) for a in angles]

    def error(absorption: float, aspect: float) -> float:
        def scatter(n: int, k: Array) -> Array:
            loss = 1j * admittance_of(absorption)
            return np.asarray((loss * jv(n, k) - jvp(n, k)) / (h2vp(n, k) - loss * hankel2(n, k)))

        wall = {"absorption": absorption}
        shape = {"type": "circle", "center": (x, y), "radius": 1.0, "obstacle": wall}
        shot = shoot(solver, scene((3.4, 3.4), NODES, 6.5, shape, aspect), source, receivers)
        series = exact.cylinder(scatter, 1.6, 1.5, angles)
        return scattered_error(shot, exact.green(source, receivers), series)

    for absorption, limit in ((0.7, 0.01),) if solver.quick else ((0.3, 0.01), (1.0, 0.02)):
        worst = max(error(absorption, aspect) for aspect in ((1.5,) if solver.quick else (1, 1.5)))
        yield Finding(f"A cylinder that absorbs {absorption:g}", worst, limit)


# ---- Rooms. Their points are complex numbers.

BOX = np.array([0, 5, 5 + 3.6j, 3.6j])
IRREGULAR = np.array([0, 6.1 + 0.7j, 7.4 + 3.9j, 4.2 + 4.3j, 3.3 + 6.2j, -0.6 + 4.4j])
PLACES = np.array(
    [1.13 + 0.87j, *(x + y for x in (1.55, 2.6, 3.65, 4.45) for y in (0.9j, 2j, 2.9j))]
)


def pairs(places: Array) -> list[Point]:
    return [(float(place.real), float(place.imag)) for place in places]


def room_on(size: complex, places: Array, nodes: int, duration: float) -> Config:
    """The first place is the source's."""
    source, *receivers = points(*pairs(places))
    nx, ny = (round(length * nodes) + 1 for length in (size.real, size.imag))
    return {
        "grid": {"nx": nx, "ny": ny, "dx": 1 / nodes, "dy": 1 / nodes},
        "time": {"duration": duration},
        "medium": {"speed": 1.0},
        "sources": [source | exact.SOURCE],
        "receivers": receivers,
    }


def drawn_room(corners: Array, degrees: float, wall: Config, nodes: int, duration: float) -> Config:
    turn, margin = np.exp(1j * np.radians(degrees)), 0.213 + 0.177j
    corners = corners * turn
    shift = margin - complex(corners.real.min(), corners.imag.min())
    size = complex(np.ptp(corners.real), np.ptp(corners.imag)) + 2 * margin
    config = room_on(size, PLACES * turn + shift, nodes, duration)
    config["medium"]["shapes"] = [
        {"type": "layer", "obstacle": wall},
        {"type": "polygon", "points": pairs(corners + shift), "speed": 1.0},
    ]
    return config


def decay_rate(solver: Solver, config: Config) -> float:
    """In dB a period, from 5 to 25 dB down Schroeder's integral over all receivers."""
    energy = np.cumsum(np.sum(solver.run(config).traces ** 2, axis=1)[::-1])[::-1]
    level = 10 * np.log10(energy / energy[0])
    (steps,) = np.nonzero((level < -5) & (level > -25))
    return float(-np.polyfit(steps * solver.check(config)["dt"], level[steps], 1)[0])


def duration_for(absorption: float) -> float:
    """Long enough for a decay of 45 dB."""
    return float(np.ceil(-25 / np.log(1 - absorption)) + 10)


def drawn_decay(solver: Solver) -> Iterator[Finding]:
    """A drawn box against the same one made of sides."""
    nodes, values = (12, (0.4,)) if solver.quick else (NODES, (0.1, 0.4, 0.8))
    kinds = {"": (0, True), ", turned by 30°": (30, True), ", turned, as a staircase": (30, False)}
    errors: dict[str, list[float]] = {name: [] for name in kinds}
    for absorption in values:
        wall, duration = {"diffuse_absorption": absorption}, duration_for(absorption)
        of_sides = room_on(BOX[2], PLACES, nodes, duration) | {"boundary": {"all": wall}}
        expected = decay_rate(solver, of_sides)
        for name, (degrees, subcell) in kinds.items():
            config = drawn_room(BOX, degrees, wall, nodes, duration)
            config["medium"]["subcell"] = subcell
            errors[name].append(abs(decay_rate(solver, config) / expected - 1))
    for name, found in errors.items():
        yield Finding(f"A drawn room's decay against one of sides{name}", max(found), 0.1)


def diffuse_decay(solver: Solver) -> Iterator[Finding]:
    """Eyring's formula, with the mean free path of two dimensions: pi times area over perimeter."""
    following = np.roll(IRREGULAR, -1)
    area = 0.5 * np.sum(IRREGULAR.conj() * following).imag
    free_path = np.pi * area / np.sum(np.abs(following - IRREGULAR))
    for absorption in (0.3,) if solver.quick else (0.05, 0.1, 0.3):
        wall, duration = {"diffuse_absorption": absorption}, 1.4 * duration_for(absorption)
        config = drawn_room(IRREGULAR, 0, wall, 12 if solver.quick else NODES, duration)
        error = abs(decay_rate(solver, config) * free_path / (-10 * np.log10(1 - absorption)) - 1)
        name = f"Decay of a room whose diffuse absorption is {absorption:g}, against Eyring's"
        yield Finding(name, error, 0.1)


def drawn_room_errors(solver: Solver) -> Iterator[Finding]:
    ratios = []
    for absorption in (0.8,) if solver.quick else (0.1, 0.4, 1.0):
        for degrees in (0,) if solver.quick else (0, 30):
            duration = 12 if solver.quick else 60
            config = drawn_room(BOX, degrees, {"absorption": absorption}, 14, duration)
            found, wanted, predicted = against_finer(solver, config, 3, "float32")
            ratios.append(worst_error(found, wanted) / predicted)
    yield Finding("Error over the predicted in drawn rooms that absorb: largest", max(ratios), 2)
    yield Finding("The same: smallest", min(ratios), 0.25, at_least=True)
