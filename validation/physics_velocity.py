"""Particle velocity at receivers. Lengths are in peak wavelengths, and times in periods."""

from collections.abc import Iterator

import h5py
import numpy as np
from physics_exact import SOURCE, green, half_space, synthesize
from physics_run import Array, Config, Finding, Solver, points, require_clean, worst_error
from scipy.special import hankel2

DENSITY = 2.5
VELOCITY: Config = {"record": ["pressure", "velocity"]}
PERIODIC: Config = {"top": "periodic", "bottom": "periodic"}


def record(solver: Solver, config: Config) -> tuple[Array, Array]:
    """The samples' times, and the pressure and both velocities as [component, time, receiver]."""
    with solver.call("run", config) as (status, report, path):
        require_clean(status, report)
        with h5py.File(path) as result:
            traces = [result[name][...] for name in ("traces", "traces_vx", "traces_vy")]
            return result["time"][...], np.array(traces, float)


def duct(nodes: int, receivers: list[float], output: Config) -> Config:
    """One node high, with `nodes` in a wavelength. A source at x = 1 radiates SOURCE's integral."""
    return {
        "grid": {"nx": 8 * nodes + 1, "ny": 1, "dx": 1 / nodes},
        "time": {"duration": 10},
        "medium": {"speed": 1.0, "density": DENSITY},
        "boundary": PERIODIC,
        "sources": [{"x": 1.0, "y": 0.0, "amplitude": 2 / nodes} | SOURCE],
        "receivers": points(*((x, 0.0) for x in receivers)),
        "output": VELOCITY | output,
    }


def pulse(time: Array) -> Array:
    """The integral of SOURCE."""
    return np.asarray((time - 1.5) * np.exp(-((np.pi * (time - 1.5)) ** 2)))


def plane_wave_velocity(solver: Solver) -> Iterator[Finding]:
    places = np.array([0.21, 2.0, 4.04, 6.53])
    for name, output in (("step", {}), ("0.15 periods", {"trace_interval": 0.15})):
        time, traces = record(solver, duct(12, list(places), output))
        expected = np.sign(places - 1) * pulse(time[:, None] - abs(places - 1)) / DENSITY
        error = worst_error(traces[1], expected)
        yield Finding(
            f"Velocity of a plane wave, 12 points a wavelength, every {name}", error, 0.01
        )


def velocity_of_an_initial_pressure(solver: Solver) -> Iterator[Finding]:
    """It splits into two plane waves. The first receiver moves from the first step on."""
    places, config = np.array([4.13, 6.5]), duct(12, [4.13, 6.5], {})
    bump = {"type": "gaussian", "center": [4, 0], "width": 0.2}
    del config["sources"]
    time, traces = record(solver, config | {"initial": {"pressure": bump}})
    right, left = (np.exp(-12.5 * (places - 4 + sign * time[:, None]) ** 2) for sign in (-1, 1))
    error = worst_error(traces[1], (right - left) / (2 * DENSITY))
    yield Finding("Velocity of an initial pressure", error, 0.01)


def velocity_at_an_interface(solver: Solver) -> Iterator[Finding]:
    """From x = 4.01 on, the medium has twice the speed and three times the density."""
    places, interface, reflection = np.array([3.0, 3.96, 4.0, 4.01, 4.02, 4.07, 6.0]), 4.01, 5 / 7
    config = duct(30, list(places), {})
    rock = {"from": [interface, -1], "to": [9, 1], "speed": 2.0, "density": 3 * DENSITY}
    config["medium"]["shapes"] = [{"type": "rectangle"} | rock]
    time, traces = record(solver, config)
    there, past = time[:, None] - (interface - 1), places - interface
    before = pulse(there - past) - reflection * pulse(there + past)
    expected = np.where(past < 0, before, (1 - reflection) * pulse(there - past / 2)) / DENSITY
    error = worst_error(traces[1], expected)
    yield Finding(
        "Velocity before, on and behind an interface, 30 points a wavelength", error, 0.01
    )


def velocity_at_a_wall(solver: Solver) -> Iterator[Finding]:
    """The side at x = 8 returns half of the amplitude."""
    places = np.array([7.0, 7.96, 7.98, 7.99, 8.0])
    config = duct(30, list(places), {}) | {"time": {"duration": 12}}
    time, traces = record(solver, config | {"boundary": PERIODIC | {"right": {"absorption": 0.75}}})
    there, past = time[:, None] - 7, places - 8
    error = worst_error(traces[1], (pulse(there - past) - 0.5 * pulse(there + past)) / DENSITY)
    yield Finding("Velocity before and on a side that absorbs in part, likewise", error, 0.01)


def velocity_on_the_seabed(solver: Solver) -> Iterator[Finding]:
    """From a point source above it. Along the seabed the velocity slips, so they lie just above."""
    depth, source, places = 1.215, (0.6, -0.8), np.array([(0.63, -0.001), (1.31, -0.001)])
    seabed = {"type": "layer", "top": depth, "speed": 1.15, "density": 1.9}
    config = {
        "grid": {"nx": 41, "ny": 41, "dx": 1 / 20},
        "time": {"duration": 5},
        "medium": {"speed": 1.0, "density": 1.0, "shapes": [seabed]},
        "sources": [{"x": source[0], "y": source[1] + depth} | SOURCE],
        "receivers": points(*((x, y + depth) for x, y in places.tolist())),
        "output": VELOCITY,
    }
    time, traces = record(solver, config)

    def impulse(shift: Array) -> Array:
        """The integral of the pressure over time."""
        moved = [(x, y) for x, y in places + shift]
        direct, echo = green(source, moved), half_space(1.15, 1.9, source, moved)
        return synthesize(lambda k: (direct(k) + echo(k)) / (1j * k), time[1], len(time) - 1)

    expected = [(impulse(-step) - impulse(step)) / 2e-4 for step in 1e-4 * np.eye(2)]
    error = worst_error(traces[2], expected[1])
    yield Finding("Velocity across a seabed, on it, 20 points a wavelength", error, 0.01)
    error = worst_error(np.vstack([traces[1], traces[2]]), np.vstack(expected))
    yield Finding("The same together with that along it", error, 0.04)


def point_source_velocity(solver: Solver) -> Iterator[Finding]:
    """Under a free surface, on cells that are not square. One receiver is on the surface."""
    source, places = (1.53, 1.02), np.array([(2.21, 1.47), (0.4, 2.33), (3.0, 0.5), (2.72, 0.0)])
    config = {
        "grid": {"nx": 57, "ny": 55, "dx": 1 / 14, "dy": 1 / 18},
        "time": {"duration": 7},
        "medium": {"speed": 1.0, "density": DENSITY},
        "boundary": {"top": "free"},
        "sources": [{"x": source[0], "y": source[1]} | SOURCE],
        "receivers": points(*map(tuple, places.tolist())),
        "output": VELOCITY,
    }
    time, traces = record(solver, config)

    def radiated(origin: tuple[float, float], axis: int) -> Array:
        distance = np.hypot(*(places - origin).T)
        share = (places - origin)[:, axis] / distance / (4 * DENSITY)
        return synthesize(lambda k: -share * hankel2(1, k * distance), time[1], len(time) - 1)

    expected = [radiated(source, a) - radiated((source[0], -source[1]), a) for a in range(2)]
    error = worst_error(np.vstack([traces[1], traces[2]]), np.vstack(expected))
    yield Finding("Velocity of a point source under a free surface", error, 0.01)
