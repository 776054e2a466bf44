"""Sources in pascals and in newtons a metre, elements of finite width, and time reversal.

Lengths are in peak wavelengths and times in periods, as in physics_exact.
"""

from collections.abc import Iterator
from pathlib import Path
from shutil import copy
from tempfile import TemporaryDirectory

import numpy as np
from physics_exact import SOURCE, Response, ricker, synthesize
from physics_run import Array, Config, Finding, Solver, points, require_clean, worst_error
from scipy.special import hankel2
from scipy.stats import ncx2

DX, DT = 1 / 16, 1 / 40
ROWS = 6  # of a duct


def scene(nx: int, ny: int, duration: float, **groups: object) -> Config:
    return {
        "grid": {"nx": nx, "ny": ny, "dx": DX},
        "time": {"duration": duration},
        "medium": {"speed": 1},
        "output": {"trace_interval": DT},
    } | groups


def across(x: float, period: bool = True) -> Config:
    """A pressure source over the whole width of a duct."""
    line = {"from": [x, 0], "to": [x, (ROWS - 1) * DX], "count": ROWS if period else 4}
    return line | {"kind": "pressure", "amplitude": 60e3}


def sine(time: Array) -> Array:
    return np.asarray(np.sin(np.pi / 6 * np.clip(time, 0, 3)) ** 2 * np.sin(2 * np.pi * time))


def plane_pressure(solver: Solver) -> Iterator[Finding]:
    periodic = {"top": "periodic", "bottom": "periodic"}
    samples = ricker(np.arange(40) / 10)
    layers = [{"type": "rectangle", "from": [-9, -9], "to": [0.7, 9], "speed": 2, "density": 500}]
    backing = [{"type": "rectangle", "from": [-9, -9], "to": [1.03, 9], "obstacle": "rigid"}]
    cases: dict[str, tuple[Config, Config, Config]] = {
        "a pulse": (across(1.03) | SOURCE, periodic, {}),
        "a sine": (across(1.03) | {"wavelet": "sine", "frequency": 1}, periodic, {}),
        "a file": (across(1.03) | {"wavelet": "file", "file": samples, "rate": 10}, periodic, {}),
        "beside a faster layer": (
            across(1.53) | SOURCE,
            periodic,
            {"density": 1000, "shapes": layers},
        ),
        "between rigid sides": (
            across(1.03, period=False) | SOURCE | {"element_width": (ROWS - 1) * DX / 3},
            {"top": "rigid", "bottom": "rigid"},
            {},
        ),
        "in a rigid side": (across(0) | SOURCE, periodic | {"left": "rigid"}, {}),
        "in a wall": (across(0) | SOURCE, periodic | {"left": {"absorption": 0.7}}, {}),
        "on a rigid obstacle": (across(1.03) | SOURCE, periodic, {"shapes": backing}),
        "on an absorbing obstacle": (
            across(1.03) | SOURCE,
            periodic,
            {"shapes": [backing[0] | {"obstacle": {"absorption": 0.7}}]},
        ),
    }
    for name, (source, boundary, medium) in cases.items():
        config = scene(65, ROWS, 8, boundary=boundary, sources=[source])
        config |= {"medium": {"speed": 1} | medium, "receivers": points((3.5, 0.1))}
        if name == "in a wall" or "obstacle" in name:  # which are of second order
            config["grid"] = {"nx": 193, "ny": ROWS, "dx": DX / 3, "dy": DX}
        traces = solver.run(config).traces
        time = np.arange(len(traces))[:, None] * DT - (3.5 - source["from"][0])
        expected = 60e3 * (sine if source["wavelet"] == "sine" else ricker)(time)
        yield Finding(f"Plane wave in Pa, {name}", worst_error(traces, expected), 0.01)


def rayleigh(face: Array, length: float, receivers: Array) -> Response:
    """The field of a baffled face of unit pressure, which is sampled evenly."""
    distance = np.linalg.norm(receivers[:, None] - face, axis=-1)
    return lambda k: np.asarray(
        0.5 * k * length * np.mean(hankel2(0, k[..., None] * distance), axis=-1)
    )


def against(solver: Solver, source: Config, receivers: Array, response: Response) -> float:
    config = scene(81, 81, 7.5, sources=[source | SOURCE], receivers=points(*receivers.tolist()))
    traces = solver.run(config | {"medium": {"speed": 1, "density": 1000}}).traces
    return worst_error(traces, synthesize(response, DT, len(traces) - 1))


def faces(solver: Solver) -> Iterator[Finding]:
    along = (np.arange(200) + 0.5) / 200 - 0.5
    receivers = np.array([[2.5, 3.0], [2.9, 3.4], [1.5, 2.2], [2.5, 4.3]])

    angle = 2 * np.arcsin(0.6)
    face = [2.5, 3.0] + 2.5 * np.stack([np.sin(angle * along), -np.cos(angle * along)], axis=1)
    bowl = {"center": [2.5, 3], "radius": 2.5, "aperture": 3, "facing": 90, "count": 64}
    error = against(
        solver, bowl | {"kind": "pressure"}, receivers, rayleigh(face, 2.5 * angle, receivers)
    )
    yield Finding("A focused arc in Pa, against Rayleigh's integral", error, 0.01)

    face = [2.4, 0.9] + 1.7 * along[:, None] * [np.cos(np.pi / 9), -np.sin(np.pi / 9)]
    element = {"x": 2.4, "y": 0.9, "element_width": 1.7, "facing": 70, "kind": "pressure"}
    error = against(solver, element, receivers, rayleigh(face, 1.7, receivers))
    yield Finding("One wide element in Pa, against Rayleigh's integral", error, 0.01)


def line_force(solver: Solver) -> Iterator[Finding]:
    receivers = np.array([[4.1, 3.9], [0.7, 1.2], [2.5, 4.5]])
    offset = receivers - [2.43, 2.31]
    distance = np.hypot(*offset.T)
    cosine = offset @ [0.6, 0.8] / distance
    force = {"x": 2.43, "y": 2.31, "kind": "force", "direction": [3, 4]}
    error = against(
        solver, force, receivers, lambda k: -0.25j * k * cosine * hankel2(1, k * distance)
    )
    yield Finding("A line force in N/m, against a dipole's field", error, 0.01)


def time_reversal(solver: Solver) -> Iterator[Finding]:
    """Two discs are recorded on a ring, and the traces are played back on another grid."""
    discs, blur = [((-1.1, 0.7), 0.5, 5e3), ((0.9, -1.4), 0.3, 3e3)], 0.08
    shapes = [{"type": "circle", "center": c, "radius": r, "pressure": p} for c, r, p in discs]
    record = {
        "grid": {"nx": 101, "ny": 101, "dx": 0.06, "origin": [-3, -3]},
        "time": {"duration": 9},
        "medium": {"speed": 1},
        "initial": {"shapes": shapes, "smoothing": blur},
        "receivers": [{"center": [0, 0], "radius": 2.7, "count": 160}],
    }
    x = np.linspace(-3, 3, 121)
    x, y = np.meshgrid(x, x)
    expected = sum(
        p * ncx2.cdf((r / blur) ** 2, 2, ((x - c[0]) ** 2 + (y - c[1]) ** 2) / blur**2)
        for c, r, p in discs
    )
    with TemporaryDirectory() as folder:
        with solver.call("run", record) as (status, report, path):
            require_clean(status, report)
            file = str(copy(path, Path(folder)))
        ring = {"points": {"file": file}, "wavelet": "file", "file": file}
        config = {
            "grid": {"nx": 121, "ny": 121, "dx": 0.05, "origin": [-3, -3]},
            "medium": {"speed": 1},
            "sources": [ring | {"kind": "pressure", "reverse": True}],
        }
        inside = np.hypot(x, y) < 2.5
        error = worst_error(solver.run(config).final[inside], np.asarray(expected)[inside])
    yield Finding("Time reversal of two discs, against the initial pressure", error, 0.1)
