"""Absorbing sides: what returns from them, and whether they make trapped waves grow."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
import physics_exact as exact
from physics_accuracy import expected, shoot, uniform
from physics_run import ORDERS, Array, Config, Finding, Solver, points, worst_error


def layer_reflection(solver: Solver) -> Iterator[Finding]:
    """The top's echo is what changes when the top moves far away.

    It is compared with the echo of a mirror, which the taller grid shows at the receivers' images.
    """
    depth, farther = 1.6, 3.6
    offsets = [0.4 + 2 * depth * np.tan(np.radians(angle)) for angle in range(0, 61, 10)]

    def echo(order: int, boundary: Config) -> float:
        def traces(top: float, *rows: float) -> Array:
            config = uniform((6.4, top + 0.4), 25, 0.45, 9.5)
            config |= {"scheme": {"order": order}, "boundary": boundary}
            return shoot(solver, config, (0.4, top), *[(x, y) for y in rows for x in offsets])

        direct, mirrored = np.hsplit(traces(depth + farther, depth + farther, farther - depth), 2)
        change = np.abs(traces(depth, depth) - direct).max(axis=0)
        return float(np.max(change / np.abs(mirrored).max(axis=0)))

    for order in ORDERS:
        yield Finding(f"Echo of the default layer up to 60°, order {order}", echo(order, {}), 3e-6)
    for width, limit in ((20, 2e-5), (10, 2e-3)):
        yield Finding(f"The same with {width} cells, order 8", echo(8, {"width": width}), limit)


def mixed_media(solver: Solver) -> Iterator[Finding]:
    """Layers and a rigid plate run into both ends, which then move too far away to echo."""

    def traces(order: int, more: int) -> Array:
        plate = {"type": "rectangle", "from": [-1.0, 302.0], "to": [1e4, 318.0]}
        return solver.run(
            {
                "grid": {"nx": 61 + 2 * more, "ny": 60, "dx": 10, "dy": 7},
                "time": {"duration": 1.0},
                "scheme": {"order": order},
                "medium": {
                    "speed": 1500.0,
                    "density": 1000.0,
                    "q": 200.0,
                    "shapes": [
                        {"type": "layer", "top": 150.0, "speed": 2400.0, "density": 2200, "q": 30},
                        plate | {"obstacle": "rigid"},
                    ],
                },
                "boundary": {"top": "free"},
                "sources": [{"x": 10 * more + 200, "y": 105, "frequency": 10}],
                "receivers": points(*product((10 * more, 10 * more + 550), (35, 147, 280))),
            }
        ).traces

    orders = (2, 8) if solver.quick else ORDERS
    error = max(worst_error(traces(order, 0), traces(order, 130)) for order in orders)
    yield Finding("Echo with density, loss and an obstacle in the layer, dx ≠ dy", error, 1e-4)


def long_waves(solver: Solver) -> Iterator[Finding]:
    """The grid is so small that the layers lie in the source's near field."""
    density = 5000 if solver.quick else 20_000
    config = uniform((24 / density, 24 / density), density, 0.5, 3.5)
    source, receiver = (6 / density, 12 / density), (21 / density, 9 / density)
    found = shoot(solver, config, source, receiver)
    error = worst_error(found, expected(config, exact.green(source, [receiver])))
    yield Finding(f"A grid of 25 by 25 nodes, at {density} points a wavelength", error, 1e-3)


def grazing_waves(solver: Solver) -> Iterator[Finding]:
    """On a rigid top the field is exactly twice that of open space, with the same dispersion."""
    length = 3000 if solver.quick else 12000
    config = {
        "grid": {"nx": length // 10 + 1, "ny": 51 if solver.quick else 151, "dx": 10},
        "time": {"duration": length / 3000 + 0.5},
        "medium": {"speed": 3000},
        "sources": [{"x": 100, "y": 0, "frequency": 10}],
        "receivers": points(*((length * part / 4 - 100, 0) for part in range(1, 5))),
    }
    doubled = solver.run(config | {"boundary": {"top": "rigid"}}).traces
    error = worst_error(solver.run(config).traces, doubled / 2)
    yield Finding(f"A wave along an absorbing side, for {length // 300} wavelengths", error, 1e-3)


def plane_waves(solver: Solver) -> Iterator[Finding]:
    """A duct against one that is too long to echo. Each wavelet gives the medium a net push."""

    def traces(wavelet: Config, layered: bool, more: int) -> Array:
        top = 1e-4 * more
        source = {"from": [0.0, top + 0.005], "to": [7e-4, top + 0.005], "count": 8}
        strip = {"type": "rectangle", "from": [1.5e-4, -1.0], "to": [4.5e-4, 1.0]}
        shapes = [
            {"type": "layer", "top": top + 0.01205, "speed": 900.0, "density": 1400.0},
            strip | {"speed": 1100.0, "density": 500.0},
        ]
        return solver.run(
            {
                "grid": {"nx": 8, "ny": 200 + 2 * more, "dx": 1e-4},
                "time": {"duration": 80e-6},
                "medium": {"speed": 1500.0, "density": 1000.0, "shapes": shapes * layered},
                "boundary": {"left": "periodic", "right": "periodic"},
                "sources": [source | {"frequency": 1e6} | wavelet],
                "receivers": points((0.0, top + 0.015)),
            }
        ).traces

    def echo(wavelet: Config, layered: bool) -> float:
        found, wanted = traces(wavelet, layered, 0), traces(wavelet, layered, 650)
        return float(np.abs(found - wanted).max() / np.abs(wanted).max())

    wavelets: list[Config] = [
        {"wavelet": "gaussian"},
        {"wavelet": "tone_burst", "cycles": 2.5},
        {"wavelet": "sine"},
    ]
    for layered, name in ((False, "a uniform duct"), (True, "a duct of three media")):
        worst = max(echo(wavelet, layered) for wavelet in wavelets)
        yield Finding(f"Plane waves that return from the ends of {name}", worst, 5e-3)


def growth_per_step(solver: Solver, steps: int, config: Config) -> float:
    """Of the fastest-growing mode that still rings in the run's last two thirds, or zero.

    The modes are the eigenvalues of the map that advances a stack of delayed traces by one sample.
    """
    every, delays = 7, 50
    scheme = config.get("scheme", {}) | {"precision": "float64", "time_correction": "off"}
    run = {"time": {"steps": steps}, "scheme": scheme, "output": {"trace_every": every}}
    changes = np.diff(solver.run(config | run).traces, 2, axis=0)  # without the slow tail
    late = changes[len(changes) // 3 :]
    if np.abs(late).max() < 1e-6 * np.abs(changes).max():
        return 0.0
    stack = np.hstack([late[k : len(late) - delays + k] for k in range(delays)])
    basis, sizes, _ = np.linalg.svd(stack, full_matrices=False)
    basis = basis[:, sizes > 1e-8 * sizes[0]]
    factors, modes = np.linalg.eig(np.linalg.lstsq(basis[:-1], basis[1:], rcond=None)[0])
    # Only a true mode follows its factor at every sample. The others stand for what is left over.
    series = basis @ modes
    misfits = np.linalg.norm(series[1:] - factors * series[:-1], axis=0)
    return float(np.log(np.abs(factors[misfits < 1e-6]).max(initial=1.0))) / every


def trapped_modes(solver: Solver) -> Iterator[Finding]:
    patch = {"type": "rectangle", "from": [50, 0], "to": [150, 200], "speed": 1200}
    duct = {
        "grid": {"nx": 41, "ny": 41, "dx": 5},
        "medium": {"speed": 1500, "shapes": [patch]},
        "boundary": {"top": "free", "bottom": "free"},
        "sources": [{"x": 100, "y": 80, "frequency": 4}],
        "receivers": points((100, 100)),
    }
    channel = {
        "grid": {"nx": 41, "ny": 21, "dx": 5},
        "medium": {"speed": 2000, "shapes": [{"type": "layer", "bottom": 80, "speed": 1500}]},
        "boundary": {"top": "free", "left": "rigid", "right": "rigid"},
        "sources": [{"x": 30, "y": 50, "frequency": 6}],
        "receivers": points((100, 40)),
    }
    steps = 30_000 if solver.quick else 130_000
    growth = max(solver.each(partial(growth_per_step, solver, steps), (duct, channel)))
    yield Finding("Growth in a step of modes trapped near an absorbing side", growth, 2e-9)


def random_duct(seed: int) -> Config:
    """Between absorbing ends it has a slow patch, which traps modes, and may have a strip."""
    random = np.random.default_rng(seed)

    def between(low: float, high: float) -> float:
        return float(low * (high / low) ** random.random())

    nx, ny, dy = int(random.integers(8, 25)), int(random.integers(5, 12)), between(0.5, 3)
    height = dy * (ny - 1)
    patch = {
        "type": "rectangle",
        "from": [between(0.6, 3), -1.0],
        "to": [nx - 2.5, height + 1],
        "speed": 1 - between(0.01, 0.5),
        "density": between(0.3, 3),
    }
    strip = {"type": "rectangle", "from": [-1.0, 0.8 * height], "to": [nx + 1.0, height + 1]}
    fillings: list[Config] = [
        {"speed": 1.0},
        {"speed": between(1, 3), "density": between(0.01, 100)},
        {"q": between(1e3, 1e8)},
        {"obstacle": "rigid"},
        {"obstacle": "free"},
    ]
    sides = [("free", "free"), ("free", "rigid"), ("rigid", "rigid"), ("periodic", "periodic")]
    top, bottom = sides[random.integers(len(sides))]
    return {
        "grid": {"nx": nx, "ny": ny, "dx": 1.0, "dy": dy},
        "scheme": {
            "order": int(random.choice(ORDERS)),
            "weights": str(random.choice(["taylor", "optimized"])),
        },
        "medium": {
            "speed": 1.0,
            "density": 1.0,
            "shapes": [patch, strip | fillings[random.integers(len(fillings))]],
        },
        "boundary": {"top": top, "bottom": bottom},
        "sources": [{"x": 4.0, "y": dy, "frequency": 1 / (max(dy, 1) * between(8, 40))}],
        "receivers": points((3.0, dy), (4.0, 2 * dy), (nx - 3.0, dy)),
    }


def random_growth(solver: Solver) -> Iterator[Finding]:
    def growth(seed: int) -> float:
        """Modes of nearly one frequency can beat so slowly that only a longer run shows it."""
        rate = growth_per_step(solver, 30_000, random_duct(seed))
        return rate if rate < 1e-9 else growth_per_step(solver, 120_000, random_duct(seed))

    count = 6 if solver.quick else 100
    fastest = max(solver.each(growth, range(count)))
    yield Finding(f"Fastest growth in a step, among {count} random ducts", fastest, 2e-8)
