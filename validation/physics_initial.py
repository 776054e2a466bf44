"""An initial pressure made of shapes, against the closed forms of a disc and of a layer."""

from collections.abc import Iterator

import numpy as np
from physics_exact import Point
from physics_run import ORDERS, Array, Config, Finding, Solver, points, worst_error
from scipy.special import erf, j0, j1

DX = 1e-4
SPEED = 1500.0
PRESSURE = 5e3

# Positions and lengths are in cells.


def disc_traces(radius: float, width: float, distances: Array, travelled: Array) -> Array:
    """The Hankel transform of a disc of unit pressure, smoothed by a Gaussian; [time, receiver]."""
    reach = radius + distances.max() + travelled.max()
    nodes, weights = np.polynomial.legendre.leggauss(8)
    edges = np.linspace(0, 6 / width, int(3 * reach / width) + 2)
    k = (edges[:-1, None] + edges[1] * (nodes + 1) / 2).ravel()
    step = np.tile(weights * edges[1] / 2, len(edges) - 1)
    spectrum = step * radius * j1(k * radius) * np.exp(-0.5 * (k * width) ** 2)
    return np.asarray(
        np.cos(np.outer(travelled, k)) @ (spectrum[:, None] * j0(np.outer(k, distances)))
    )


def water(nx: int, ny: int, travel: float, shape: Config, receivers: list[Point]) -> Config:
    return {
        "grid": {"nx": nx, "ny": ny, "dx": DX},
        "time": {"duration": travel * DX / SPEED},
        "medium": {"speed": SPEED},
        "initial": {"shapes": [shape | {"pressure": PRESSURE}]},
        "receivers": points(*((x * DX, y * DX) for x, y in receivers)),
    }


def disc(center: Point, radius: float) -> Config:
    return {"type": "circle", "center": [center[0] * DX, center[1] * DX], "radius": radius * DX}


def compare_with_discs(
    solver: Solver, config: Config, radius: float, images: dict[Point, int]
) -> tuple[float, float]:
    """The error against discs with these centres and signs, and the predicted error."""
    report = solver.check(config)
    traces = solver.run(config).traces / PRESSURE
    travelled = np.arange(len(traces)) * report["dt"] * SPEED / DX
    receivers = np.array([(point["x"], point["y"]) for point in config["receivers"]]) / DX
    width = report["smoothing"][0] / DX
    expected = sum(
        sign * disc_traces(radius, width, np.hypot(*(receivers - center).T), travelled)
        for center, sign in images.items()
    )
    return worst_error(traces, np.asarray(expected)), report["trace_error"]


def in_open_water(solver: Solver, radius: float, **settings: Config) -> tuple[float, float]:
    center = (60.3, 59.8)
    receivers = [(260.3, 59.8), (240.0, 145.5), (130.6, 131.2), (61.0, 60.0)]
    config = water(280, 160, 260, disc(center, radius), receivers)
    for group, changes in settings.items():
        config[group] = config.get(group, {}) | changes
    return compare_with_discs(solver, config, radius, {center: 1})


def initial_discs(solver: Solver) -> Iterator[Finding]:
    ratios = []
    cases = [(8, 10.0), (8, 0.3)] + [(order, 10.0) for order in ORDERS[:-1] if not solver.quick]
    for order, radius in cases:
        error, predicted = in_open_water(solver, radius, scheme={"order": order})
        ratios.append(max(error / predicted, predicted / error))
        limit = 0.01 if (order, radius) == (8, 10) else 0.03
        yield Finding(f"Initial disc of radius {radius:g} cells, order {order}", error, limit)
    yield Finding("Initial discs: the factor between predicted and true error", max(ratios), 2)

    x, y, radius = 9.4, 8.7, 8.0
    config = water(100, 90, 130, disc((x, y), radius), [(90.2, 7.7), (4.0, 80.5), (70.0, 70.0)])
    config["boundary"] = {"left": "rigid", "top": "free"}
    images = {(x, y): 1, (-x, y): 1, (x, -y): -1, (-x, -y): -1}
    error, _ = compare_with_discs(solver, config, radius, images)
    yield Finding("Initial disc in the corner of a rigid and a free side", error, 0.01)


def disc_at_a_wall(solver: Solver, kind: str, degrees: float, offset: float) -> tuple[float, float]:
    radius, slant = 8.0, np.radians(degrees)
    along, normal = np.array([[np.cos(slant), np.sin(slant)], [-np.sin(slant), np.cos(slant)]])

    def at(x: float, y: float) -> Point:
        return tuple((70, 50 + offset) + x * along + y * normal)

    config = water(140, 130, 75, disc(at(0, radius), radius), [at(0, 60), at(40, 40), at(-50, 10)])
    corners = [at(-300, 0), at(300, 0), at(300, -300), at(-300, -300)]
    wall = {"type": "polygon", "points": [[x * DX, y * DX] for x, y in corners], "obstacle": kind}
    config["medium"]["shapes"] = [wall]
    images = {at(0, radius): 1, at(0, -radius): 1 if kind == "rigid" else -1}
    return compare_with_discs(solver, config, radius, images)


def initial_disc_at_obstacles(solver: Solver) -> Iterator[Finding]:
    places = [(0, 0.3), (45, 0.3)] + (
        [] if solver.quick else [(0, 0), (0, 0.7), (15, 0.1), (30, 0)]
    )
    ratios = []
    for kind in ("rigid", "free"):
        errors, predicted = np.transpose([disc_at_a_wall(solver, kind, *at) for at in places])
        ratios.append((errors / predicted).max())
        yield Finding(f"Initial disc that touches a {kind} obstacle", errors.max(), 0.03)
    yield Finding("The same: largest error over the predicted", max(ratios), 2)


def initial_disc_at_an_absorbing_side(solver: Solver) -> Iterator[Finding]:
    center, radius = (4.6, 40.2), 5.0
    config = water(100, 80, 150, disc(center, radius), [(70.0, 40.0), (60.0, 75.0), (3.0, 5.0)])
    for order in ORDERS:
        config["scheme"] = {"order": order}
        error, _ = compare_with_discs(solver, config, radius, {center: 1})
        name = f"Initial disc that touches an absorbing side, order {order}"
        yield Finding(name, error, 0.015 if order == 2 else 0.005)


def abrupt_map(solver: Solver, kind: str) -> float:
    """The error over the predicted one, of a bell whose flank is cut off by a side or an obstacle.

    It lies across a duct, so the trace is half of the bell, and then of its image in the obstacle.
    """
    end, sign = {"absorbing": (-0.5, 0), "rigid": (10.3, 1), "free": (10.3, -1)}[kind]
    centre, width, depth = end + 6, 5.0, 90.0

    def bell(y: Array) -> Array:
        return np.asarray(np.exp(-0.5 * ((y - centre) / width) ** 2))

    config = water(1, 110, 125, {}, [(0.0, depth)])
    config["boundary"] = {"left": "periodic", "right": "periodic"}
    config["initial"] = {"pressure": bell(np.arange(110.0)[:, None])}
    if sign:
        config["medium"]["shapes"] = [{"type": "layer", "bottom": end * DX, "obstacle": kind}]
    report, traces = solver.check(config), solver.run(config).traces
    start = depth - np.arange(len(traces))[:, None] * report["dt"] * SPEED / DX
    expected = np.where(start > end, bell(start), sign * bell(2 * end - start)) / 2
    return float(worst_error(traces, expected) / report["trace_error"])


def abrupt_initial_maps(solver: Solver) -> Iterator[Finding]:
    ratios = [abrupt_map(solver, kind) for kind in ("absorbing", "rigid", "free")]
    yield Finding("Initial map that is cut off: largest error over the predicted", max(ratios), 2)
    yield Finding("The same: smallest", min(ratios), 0.25, at_least=True)


def initial_layer(solver: Solver) -> Iterator[Finding]:
    """Half of the pressure goes each way."""
    top, bottom, depth = 30.25, 55.6, 150.0
    layer = {"type": "layer", "top": top * DX, "bottom": bottom * DX}
    config = water(1, 170, 150, layer, [(0.0, depth)])
    config["boundary"] = {"left": "periodic", "right": "periodic"}
    report = solver.check(config)
    traces = solver.run(config).traces / PRESSURE
    start = depth - np.arange(len(traces))[:, None] * report["dt"] * SPEED / DX
    scale = np.sqrt(2) * report["smoothing"][1] / DX
    expected = (erf((start - top) / scale) - erf((start - bottom) / scale)) / 4
    yield Finding(
        "Initial layer against d'Alembert's solution", worst_error(traces, expected), 0.01
    )
