"""Shapes whose outlines pass between the nodes, and points near them, against closed forms.

The configs give only the physics, so the order, dt and the absorbing layers are the defaults.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import physics_exact as exact
from physics_exact import Point
from physics_run import Array, Config, Finding, Solver, points, refinement, worst_error

NODES = 20  # in a peak wavelength
RIGID: Config = {"obstacle": "rigid"}
FREE: Config = {"obstacle": "free"}
ROCK: Config = {"speed": 1.3, "density": 2.0}
WATER_IN_AIR = {"speed": 1500 / 343, "density": 1000 / 1.2}


@dataclass(frozen=True)
class Shot:
    traces: Array
    dt: float

    def expected(self, response: exact.Response) -> Array:
        return exact.synthesize(response, self.dt, len(self.traces) - 1)


def scene(size: Point, nodes: int, duration: float, shape: Config, aspect: float = 1) -> Config:
    """A box of `size` wavelengths with one shape in it. `aspect` is dx / dy."""
    nx, ny = round(size[0] * nodes) + 1, round(size[1] * nodes * aspect) + 1
    return {
        "grid": {"nx": nx, "ny": ny, "dx": 1 / nodes, "dy": 1 / (nodes * aspect)},
        "time": {"duration": duration},
        "medium": {"speed": 1.0, "density": 1.0, "shapes": [shape]},
    }


def shoot(solver: Solver, config: Config, source: Point, receivers: list[Point]) -> Shot:
    config = config | {
        "sources": [points(source)[0] | exact.SOURCE],
        "receivers": points(*receivers),
    }
    return Shot(solver.run(config).traces, solver.check(config)["dt"])


def scattered_error(shot: Shot, direct: exact.Response, scattered: exact.Response) -> float:
    """Of the scattered field alone, over all receivers together."""
    found = shot.traces - shot.expected(direct)
    return worst_error(found.ravel(), shot.expected(scattered).ravel())


def cylinders(solver: Solver) -> Iterator[Finding]:
    """The field all round a cylinder whose radius is one wavelength."""
    angles = np.linspace(0.5, 2 * np.pi - 0.5, 9)

    def error(material: Config, nodes: int, shift: Point, aspect: float = 1) -> float:
        x, y = 1.7 + shift[0] / nodes, 1.7 + shift[1] / nodes
        source, receivers = (
            (x + 1.6, y),
            [(x + 1.5 * np.cos(a), y + 1.5 * np.sin(a)) for a in angles],
        )
        shape = {"type": "circle", "center": (x, y), "radius": 1.0} | material
        shot = shoot(solver, scene((3.4, 3.4), nodes, 6.5, shape, aspect), source, receivers)
        series = exact.cylinder(scatterer_of(material), 1.6, 1.5, angles)
        return scattered_error(shot, exact.green(source, receivers), series)

    # By the center's shift from a node, and by dx / dy.
    places = [((0.31, 0.17), 1.0), ((0.0, 0.0), 1.0), ((0.5, 0.62), 1.0), ((0.2, 0.4), 1.5)]
    for name, material in {"Penetrable": ROCK, "Rigid": RIGID, "Free": FREE}.items():
        errors = {
            nodes: max(
                error(material, nodes, *place) for place in places[: 1 if solver.quick else 4]
            )
            for nodes in ((NODES,) if solver.quick else (NODES, 2 * NODES))
        }
        yield from refinement(f"{name} cylinder", errors, 0.01, order=1)
    if not solver.quick:
        worst = max(error(WATER_IN_AIR, NODES, shift) for shift, _ in places[:3])
        yield Finding(f"Cylinder of water in air, {NODES} points a wavelength", worst, 0.1)


def scatterer_of(material: Config) -> exact.Scatterer:
    if "obstacle" in material:
        return exact.rigid if material == RIGID else exact.free
    return exact.penetrable(material["speed"], material["density"])


def half_space_of(material: Config, source: Point, receivers: list[Point]) -> exact.Response:
    if "obstacle" in material:
        return exact.half_space(1.0, np.inf if material == RIGID else 0.0, source, receivers)
    return exact.half_space(material["speed"], material["density"], source, receivers)


def interfaces(solver: Solver) -> Iterator[Finding]:
    """The echo from a level interface, at the worst of its places between two rows of nodes."""
    source, receivers = (0.0, -0.7), [(x, -0.7) for x in (-1.49, -0.99, -0.49, 0.26)]

    def error(material: Config, nodes: int, shift: float) -> float:
        depth = 1 + shift / nodes
        config = scene((2.2, 1.5), nodes, 5.5, {"type": "layer", "top": depth} | material)
        moved = [(x + 1.8, y + depth) for x, y in (source, *receivers)]
        shot = shoot(solver, config, moved[0], moved[1:])
        echo = half_space_of(material, source, receivers)
        return scattered_error(shot, exact.green(source, receivers), echo)

    shifts = (0.0, 0.8) if solver.quick else np.arange(10) / 10
    kinds = {"An interface": ROCK, "A rigid floor": RIGID, "A free floor": FREE}
    for name, material in kinds.items():
        errors = {
            nodes: max(error(material, nodes, shift) for shift in shifts)
            for nodes in ((NODES,) if solver.quick else (NODES, 2 * NODES))
        }
        yield from refinement(f"{name} between nodes", errors, 0.02, order=2)


def thin_walls(solver: Solver) -> Iterator[Finding]:
    """A slanted wall across the grid, with receivers before it and close behind it."""
    source, before = (0.0, -0.7), [(x, -0.7) for x in (-0.49, 0.26, 0.51)]

    def measure(material: Config, thickness: float, degrees: float) -> tuple[float, float]:
        turn = np.exp(1j * np.radians(degrees))

        def turned(point: Point) -> Point:
            place = complex(2.51, 2.0) + complex(*point) * turn
            return float(place.real), float(place.imag)

        back = thickness / NODES
        corners = [turned(corner) for corner in ((-9, 0), (9, 0), (9, back), (-9, back))]
        config = scene((5, 4), NODES, 4.5, {"type": "polygon", "points": corners} | material)
        behind = [(x, back + 0.1 / NODES) for x in np.linspace(-0.5, 0.5, 17)]
        shot = shoot(solver, config, turned(source), [turned(point) for point in before + behind])
        heard = Shot(shot.traces[:, : len(before)], shot.dt)
        echo = half_space_of(material, source, before)
        leak = float(np.abs(shot.traces[:, len(before) :]).max())
        return leak, scattered_error(heard, exact.green(source, before), echo)

    walls = (
        [(0.3, 20.0)] if solver.quick else [(t, a) for t in (0.02, 0.3, 0.9) for a in (5, 20, 45)]
    )
    for name, material, limit in (("rigid", RIGID, 0.04), ("free", FREE, 0.01)):
        leak, error = np.max([measure(material, *wall) for wall in walls], axis=0)
        yield Finding(f"Pressure behind a slanted {name} wall thinner than a cell", leak, 0)
        yield Finding("The echo from the same wall", error, limit)


def thin_films(solver: Solver) -> Iterator[Finding]:
    """A plane wave through air in water, at a node. A thousandth of it passes."""
    speed, density = 1 / WATER_IN_AIR["speed"], 1 / WATER_IN_AIR["density"]
    thickness, impedance = 0.02, speed * density

    def through(k: Array) -> Array:
        phase = k * thickness / speed
        film = np.cos(phase) + 0.5j * (impedance + 1 / impedance) * np.sin(phase)
        return np.asarray(exact.plane_wave(1 - thickness, NODES)(k) / film)

    film = {"type": "layer", "top": 0.99, "bottom": 1.01, "speed": speed, "density": density}
    config = scene((0, 2), NODES, 5, film) | {"boundary": {"left": "periodic", "right": "periodic"}}
    shot = shoot(solver, config, (0, 0.5), [(0, 1.5)])
    error = worst_error(shot.traces, shot.expected(through))
    yield Finding("Sound through a film of air in water", error, 0.05)


def points_near_a_contrast(solver: Solver) -> Iterator[Finding]:
    """Points within two cells of the surface, and one 0.7 wavelengths up in the air."""
    far, offsets = (0.0, -0.7), np.array([-1.7, -1.1, -0.6, -0.2, -0.02, 0.02, 0.2, 0.6, 1.1, 1.7])
    near = [(0.513, float(offset / NODES)) for offset in offsets]
    in_air = offsets < 0

    def errors(shift: float, as_maps: bool) -> tuple[float, float]:
        depth = 1 + shift / NODES
        config = scene((1.2, 1.5), NODES, 4.5, {"type": "layer", "top": depth} | WATER_IN_AIR)
        if as_maps:
            rows = np.arange(config["grid"]["ny"])[:, None] + np.zeros(config["grid"]["nx"])
            config["medium"] = {
                key: np.where(rows / NODES > depth, value, 1.0)
                for key, value in WATER_IN_AIR.items()
            }
        there, *here = [(x + 0.3, y + depth) for x, y in (far, *near)]
        shot = shoot(solver, config, there, here)
        wanted = shot.expected(half_space_of(WATER_IN_AIR, far, near))
        wanted += in_air * shot.expected(exact.green(far, near))
        # By reciprocity, a source there gives that trace over its own density.
        wanted_back = wanted / np.where(in_air, 1.0, WATER_IN_AIR["density"])
        chosen = [4, 5] if solver.quick else list(range(len(near)))
        back = np.hstack([shoot(solver, config, here[n], [there]).traces for n in chosen])
        return worst_error(shot.traces, wanted), worst_error(back, wanted_back[:, chosen])

    layers = [errors(shift, False) for shift in ((0.3,) if solver.quick else (0.0, 0.3, 0.75))]
    for name, found in {"a layer": layers, "maps": [errors(0.5, True)]}.items():
        receivers, sources = np.max(found, axis=0)
        yield Finding(
            f"Receivers near the surface of water in air, given as {name}", receivers, 0.05
        )
        yield Finding("Sources at the same places", sources, 0.05)
