"""Particle velocity at receivers. Lengths are in peak wavelengths, and times in periods."""

from collections.abc import Iterator

import h5py
import numpy as np
from physics_exact import SOURCE, synthesize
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


def velocity_at_an_interface(solver: Solver) -> Iterator[Finding]:
    """From x = 4.01 on, the medium has twice the speed and three times the density."""
    places, interface, reflection = np.array([3.0, 3.96, 4.07, 6.0, 4.0, 4.02]), 4.01, 5 / 7
    config = duct(30, list(places), {})
    rock = {"from": [interface, -1], "to": [9, 1], "speed": 2.0, "density": 3 * DENSITY}
    config["medium"]["shapes"] = [{"type": "rectangle"} | rock]
    time, traces = record(solver, config)
    there, past = time[:, None] - (interface - 1), places - interface
    before = pulse(there - past) - reflection * pulse(there + past)
    expected = np.where(past < 0, before, (1 - reflection) * pulse(there - past / 2)) / DENSITY
    error = worst_error(traces[1, :, :4], expected[:, :4])
    yield Finding("Velocity on both sides of an interface, 30 points a wavelength", error, 0.01)
    error = worst_error(traces[1, :, 4:], expected[:, 4:])
    yield Finding("The same a third of a cell from the interface", error, 0.07)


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
    error = worst_error(np.vstack(traces[1:]), np.vstack(expected))
    yield Finding("Velocity of a point source under a free surface", error, 0.01)
