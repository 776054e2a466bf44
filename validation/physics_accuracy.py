"""Propagation against closed forms: Green's functions, modes, interfaces and cylinders."""

from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
import physics_exact as exact
from physics_run import ORDERS, Array, Config, Finding, Solver, points, refinement, worst_error


def uniform(size: tuple[float, float], density: int, courant: float, duration: float) -> Config:
    """A box of `size` wavelengths with `density` nodes in each, at order 8."""
    nx, ny = (round(side * density) + 1 for side in size)
    return {
        "grid": {"nx": nx, "ny": ny, "dx": 1 / density},
        "time": {"dt": courant / density, "steps": round(duration * density / courant)},
        "scheme": {"order": 8},
        "medium": {"speed": 1.0},
    }


def column(length: float, density: int, courant: float, duration: float) -> Config:
    """The same, one node wide between periodic sides, so that all waves are plane."""
    sides = {"left": "periodic", "right": "periodic"}
    return uniform((0, length), density, courant, duration) | {"boundary": sides}


def expected(config: Config, response: exact.Response, leapfrog: bool = False) -> Array:
    return exact.synthesize(response, config["time"]["dt"], config["time"]["steps"], leapfrog)


def shoot(
    solver: Solver, config: Config, source: tuple[float, float], *receivers: tuple[float, float]
) -> Array:
    acquisition = {"sources": [points(source)[0] | exact.SOURCE], "receivers": points(*receivers)}
    return solver.run(config | acquisition).traces


def off_grid_points(solver: Solver) -> Iterator[Finding]:
    source = (0.513, 0.3771)
    polar = [(0.5, 0.3), (1.0, 1.2), (2.0, 0.0), (3.0, 0.785), (4.0, 0.1), (5.0, 0.4)]
    receivers = [(source[0] + r * np.cos(a), source[1] + r * np.sin(a)) for r, a in polar]
    config = uniform((5.4, 2.8), 25, 0.05, 8.0)
    found = shoot(solver, config, source, *receivers)
    error = worst_error(found, expected(config, exact.green(source, receivers)))
    yield Finding("Off-grid points against the Green's function", error, 3e-3)


def points_at_walls(solver: Solver) -> Iterator[Finding]:
    """A rigid left side and a free top make three images."""
    receivers = [(0.0, 1.0), (0.017, 1.21), (1.3, 0.029), (0.9, 0.8)]
    config = uniform((1.6, 1.6), 25, 0.05, 4.5) | {"boundary": {"left": "rigid", "top": "free"}}
    for name, (x, y) in {"next to walls": (0.027, 0.051), "on a rigid wall": (0.0, 0.41)}.items():
        images = sum(
            down * expected(config, exact.green((across * x, down * y), receivers))
            for across in (1, -1)
            for down in (1, -1)
        )
        error = worst_error(shoot(solver, config, (x, y), *receivers), np.asarray(images))
        yield Finding(f"The same with the source {name}", error, 3e-3)


def green_convergence(solver: Solver) -> Iterator[Finding]:
    """The run ends before any echo arrives, and amplitudes are not rescaled."""
    source, receivers = (2.5, 2.5), [(3.5, 2.5), (3.25, 3.25)]

    def error(order: int, density: int, leapfrog: bool) -> float:
        config = uniform((5.75, 5.75), density, 0.4, 3.6)
        config |= {"scheme": {"order": order, "precision": "float64"}, "boundary": {"all": "free"}}
        found = shoot(solver, config, source, *receivers)
        return worst_error(found, expected(config, exact.green(source, receivers), leapfrog))

    for order in ORDERS:
        rate = np.log2(error(order, 16, True) / error(order, 32, True))
        yield Finding(f"Green's function: order in space, scheme {order}", rate, order - 0.4, True)
    errors = [error(8, density, False) for density in (12, 24, 48)]
    rate = min(np.log2(errors[0] / errors[1]), np.log2(errors[1] / errors[2]))
    yield Finding("Green's function: order in time, over h, h/2 and h/4", rate, 1.9, True)


def rectangle_modes(solver: Solver) -> Iterator[Finding]:
    """A mode of a 1 x 0.6 box with all three kinds of closed side and dx != dy."""
    kx, ky = 2.5 * np.pi, 2 * np.pi / 0.6
    omega = np.hypot(kx, ky)

    def error(order: int, cells: int, steps: int, leapfrog: bool) -> float:
        x, y = np.linspace(0, 1, cells + 1), np.arange(cells)[:, None] * 0.6 / cells
        mode = np.sin(kx * x) * np.cos(ky * y + 0.4)
        config = {
            "grid": {"dx": 1 / cells, "dy": 0.6 / cells},
            "time": {"dt": 1 / steps, "steps": steps},
            "scheme": {"order": order, "precision": "float64"},
            "medium": {"speed": 1.0},
            "initial": {"pressure": mode},
            "boundary": {"all": "periodic", "left": "free", "right": "rigid"},
        }
        phase = 2 * steps * np.arcsin(omega / steps / 2) if leapfrog else omega
        return float(np.abs(solver.run(config).final - mode * np.cos(phase)).max())

    for order in ORDERS:
        rate = np.log2(error(order, 16, 200, True) / error(order, 32, 200, True))
        yield Finding(
            f"Mode of a rectangle: order in space, scheme {order}", rate, order - 0.2, True
        )
    rate = np.log2(error(8, 32, 200, False) / error(8, 32, 400, False))
    yield Finding("Mode of a rectangle: order in time", rate, 1.9, True)


def reciprocity(solver: Solver) -> Iterator[Finding]:
    rough = np.random.default_rng(1).uniform(size=(3, 41, 51))
    density = 10.0 ** rough[1]
    medium = {
        "speed": 1 + rough[0],
        "density": density,
        "q": 15 + 100 * rough[2],
        "shapes": [
            {"type": "circle", "center": (1.0, 0.8), "radius": 0.2, "obstacle": "rigid"},
            {"type": "rectangle", "from": (0.2, 1.2), "to": (0.6, 1.21), "obstacle": "free"},
        ],
    }
    config = uniform((2.0, 1.6), 25, 0.15, 6.0) | {
        "scheme": {"order": 8, "precision": "float64"},
        "medium": medium,
        "boundary": {"top": "free", "left": {"absorption": 0.4}},
    }
    a, b = (0, 7), (43, 31)
    there, back = (
        density[i[1], i[0]] * shoot(solver, config, (i[0] / 25, i[1] / 25), (j[0] / 25, j[1] / 25))
        for i, j in ((a, b), (b, a))
    )
    yield Finding("Reciprocity in a rough, lossy medium", worst_error(there, back), 1e-6)


def steps_in_the_medium(solver: Solver) -> Iterator[Finding]:
    """The echo of a plane wave from an interface halfway between two nodes."""
    steps = [
        ("density step of 3", 1.0, 3.0, 1.6e-3),
        ("speed step of 2", 2.0, 1.0, 6e-3),
        ("step to air", 343 / 1500, 1.2e-3, 7e-4),
    ]
    for name, speed, density, limit in steps:
        reflection = (speed * density - 1) / (speed * density + 1)
        errors = {}
        for nodes in (25, 50) if solver.quick else (25, 50, 100):
            depth = 2 + 0.5 / nodes
            layer = {"type": "layer", "top": depth, "speed": speed, "density": density}
            config = column(5, nodes, 0.1, 6.5)
            config["medium"] |= {"density": 1.0, "shapes": [layer]}
            direct = expected(config, exact.plane_wave(0.4, nodes))
            echo = expected(config, exact.plane_wave(2 * depth - 1.2, reflection * nodes))
            errors[nodes] = worst_error(shoot(solver, config, (0, 0.4), (0, 0.8)) - direct, echo)
        yield from refinement(f"Echo from a {name}", errors, limit, order=2)


def marmousi_shot(data: Path) -> Config:
    model = str(data / "marmousi_vp_1601x401_7.5m_kms.f32")
    return {
        "grid": {"nx": 1601, "ny": 401, "dx": 7.5},
        "time": {"dt": 0.75e-3, "steps": 4000},
        "scheme": {"order": 8},
        "medium": {"speed": {"file": model, "fastest": "y", "scale": 1000.0}},
        "sources": [{"x": 6000.0, "y": 30.0, "wavelet": "ricker", "frequency": 10.0}],
        "receivers": [{"from": (3000.0, 30.0), "to": (9000.0, 30.0), "count": 101}],
        "output": {"trace_every": 2},
    }


def marmousi(solver: Solver) -> Iterator[Finding]:
    if solver.data is None:
        return
    with h5py.File(solver.data / "marmousi_shot_devito.h5") as reference:
        error = worst_error(solver.run(marmousi_shot(solver.data)).traces, reference["traces"][...])
    yield Finding("Marmousi shot against Devito, worst trace", error, 2e-4)
