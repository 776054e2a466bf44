"""The errors that wavesim predicts, against those that it makes, in random uniform media.

Lengths are in peak wavelengths and times in periods. The exact field is a sum over the images of
the source in the sides.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from physics_run import ORDERS, Array, Config, Finding, Solver, points, worst_error
from scipy.special import hankel2, j0

# Below the first, rounding and the absorbing layer count too. Above the second, nothing is left.
COMPARED = (1e-3, 1.0)
HIGHEST_FREQUENCY = 6.0
WIDTH = 0.25  # of an initial bell
WAVELETS: dict[str, Config] = {
    "ricker": {"frequency": 1.0},
    "gaussian": {"frequency": 1.0},
    "tone_burst": {"frequency": 1.0, "cycles": 3},
    "chirp": {"frequency": 0.6, "end_frequency": 1.4, "duration": 8.0},
    "sine": {"frequency": 1.0},
    "file": {"rate": 20.0},
}
SURROUNDINGS = ("open", "surface", "duct", "box")


def gate(time: Array, length: float, ramp: float) -> Array:
    return np.asarray(
        np.sin(np.pi / 2 * np.clip(np.minimum(time, length - time) / ramp, 0, 1)) ** 2
    )


def signal(name: str, time: Array) -> Array:
    """The file holds a long pulse and a weak short one."""
    a = (np.pi * (time - 1.5)) ** 2
    shapes = {
        "ricker": (1 - 2 * a) * np.exp(-a),
        "gaussian": np.exp(-a),
        "tone_burst": gate(time, 3, 1.5) * np.sin(2 * np.pi * time),
        "chirp": gate(time, 8, 0.4) * np.sin(2 * np.pi * (0.6 + 0.05 * time) * time),
        "sine": gate(time, np.inf, 3) * np.sin(2 * np.pi * time),
        "file": np.exp(-(((time - 3) / 0.8) ** 2)) * np.sin(4 * (time - 3))
        + 0.3 * np.exp(-(((time - 2) / 0.5) ** 2)) * np.sin(10 * (time - 2)),
    }
    return np.asarray(shapes[name])


@dataclass(frozen=True)
class Scene:
    surroundings: str
    wavelet: str | None  # None for an initial bell
    q: float | None
    order: int
    correction: str
    spacing: tuple[float, float]
    nodes: tuple[int, int]
    source: tuple[float, float]
    receiver: tuple[float, float]
    duration: float

    def config(self) -> Config:
        sides = {
            "open": {},
            "surface": {"top": "free"},
            "duct": {"top": "periodic", "bottom": "periodic"},
            "box": {"all": "free"},
        }
        config: Config = {
            "grid": dict(zip(("nx", "ny", "dx", "dy"), self.nodes + self.spacing, strict=True)),
            "time": {"duration": self.duration},
            "scheme": {"order": self.order, "time_correction": self.correction},
            "medium": {"speed": 1.0} | ({"q": self.q, "q_frequency": 1.0} if self.q else {}),
            "boundary": sides[self.surroundings],
            "receivers": points(self.receiver),
        }
        if self.wavelet is None:
            bell = {"type": "gaussian", "center": list(self.source), "width": WIDTH}
            return config | {"initial": {"pressure": bell}}
        source = points(self.source)[0] | {"wavelet": self.wavelet} | WAVELETS[self.wavelet]
        if self.wavelet == "file":
            source["file"] = signal("file", np.arange(140) / 20)
        return config | {"sources": [source]}

    def images(self) -> Iterator[tuple[float, float, float]]:
        """The sign and the position of the source and of each image."""
        along: list[list[tuple[float, float]]] = [[(1.0, at)] for at in self.source]
        if self.surroundings == "surface":
            along[1].append((-1.0, -self.source[1]))
        for axis in (0, 1) if self.surroundings == "box" else ():
            period = 2 * (self.nodes[axis] - 1) * self.spacing[axis]
            last = int(self.duration / period) + 1
            copies = product(range(-last, last + 2), (1.0, -1.0))
            along[axis] = [(sign, n * period + sign * self.source[axis]) for n, sign in copies]
        for (across, x), (down, y) in product(*along):
            yield across * down, x, y

    def free_field(self, distances: Array, dt: float, steps: int) -> Array:
        """[time, distance], without any sides but those of a duct."""
        plane = self.surroundings == "duct"
        if self.wavelet is None:
            step = 1 / (self.duration + distances.max())
            k = np.arange(step / 2, 6 / WIDTH, step)[:, None]
            shape = (
                np.sqrt(2 / np.pi) * np.cos(k * distances)
                if plane
                else WIDTH * k * j0(k * distances)
            )
            weights = step * WIDTH * np.exp(-((k * WIDTH) ** 2) / 2) * shape
            return np.asarray(np.cos(np.arange(steps + 1)[:, None] * dt * k.T) @ weights)
        time = np.arange(2 * steps) * dt
        damping = 14 / time[-1]
        frequency = np.fft.rfftfreq(len(time), dt)
        omega = 2 * np.pi * frequency[frequency < HIGHEST_FREQUENCY, None] - 1j * damping
        power = np.arctan(1 / self.q) / np.pi if self.q else 0.0  # Kjartansson's law
        k = omega / (np.cos(np.pi * power / 2) * (1j * omega / (2 * np.pi)) ** power)
        wave = (
            np.exp(-1j * k * distances) / (2j * k * self.spacing[1])
            if plane
            else -0.25j * hankel2(0, k * distances)
        )
        spectrum = np.fft.rfft(signal(self.wavelet, time) * np.exp(-damping * time))
        damped = np.fft.irfft(spectrum[: len(k), None] * wave, len(time), axis=0)
        return np.asarray(damped * np.exp(damping * time)[:, None])[: steps + 1]

    def exact(self, dt: float, steps: int) -> tuple[Array, Array]:
        """The trace, and the final field."""
        sign, x, y = np.array(list(self.images())).T
        distances = np.hypot(x - self.receiver[0], y - self.receiver[1])
        heard = distances < self.duration + 1
        trace = self.free_field(distances[heard], dt, steps) @ sign[heard]
        radii = np.arange(0.005, self.duration + 1, 0.01)
        profile = self.free_field(radii, dt, steps)[-1]
        across, down = (np.arange(n) * h for n, h in zip(self.nodes, self.spacing, strict=True))
        final = sum(
            s * np.interp(np.hypot(across - a, down[:, None] - b), radii, profile, right=0)
            for s, a, b in zip(sign, x, y, strict=True)
        )
        return trace[:, None], np.asarray(final)


def random_scene(seed: int) -> Scene:
    """The run ends while the wave is still in the grid."""
    random = np.random.default_rng(seed)
    surroundings = SURROUNDINGS[seed % len(SURROUNDINGS)]
    wavelet = [*WAVELETS, None][seed // len(SURROUNDINGS) % (len(WAVELETS) + 1)]
    order = int(random.choice(ORDERS))
    dx = 1 / (random.uniform(1, 1.7) * {2: 16, 4: 9, 6: 6.5, 8: 5.5}[order])
    dy = dx * random.choice([1, 1, 0.7, 1.2])
    reach = random.uniform(15, 50) if surroundings == "duct" else random.uniform(5, 8)
    layouts: dict[str, ArrayLike] = {
        "open": ((2 * reach + 8, 2 * reach + 8), (reach + 4, reach + 4)),
        "surface": ((2 * reach + 8, reach + 5), (reach + 4, random.uniform(0.1, 1))),
        "duct": ((2 * reach + 8, 0), (reach + 4, 0)),
        "box": (random.uniform(3, 5, 2), random.uniform(1.1, 1.9, 2)),
    }
    size, source = np.array(layouts[surroundings])
    angle = 0 if surroundings == "duct" else random.uniform(0, np.pi / 2) ** 2 / (np.pi / 2)
    away = 1 if surroundings == "box" else reach
    receiver = np.add(source, away * np.array([np.cos(angle), np.sin(angle)]))
    if wavelet is None and surroundings == "surface":
        source[1] += 1

    def on_node(point: Array) -> tuple[float, float]:
        return round(point[0] / dx) * dx, round(point[1] / dy) * dy

    return Scene(
        surroundings,
        wavelet,
        q=float(random.uniform(40, 200)) if wavelet and random.random() < 0.25 else None,
        order=order,
        correction=str(random.choice(["on", "off"])),
        spacing=(float(dx), float(dy)),
        nodes=(round(size[0] / dx) + 1, round(size[1] / dy) + 1),
        source=on_node(source),
        receiver=on_node(receiver),
        duration=4 * reach if surroundings == "box" else reach + (4.5 if wavelet else 2),
    )


def errors(solver: Solver, scene: Scene) -> Array:
    """[trace or snapshot, predicted or measured]"""
    config = scene.config()
    report, result = solver.check(config), solver.run(config)
    trace, final = scene.exact(report["dt"], report["steps"])
    measured = (
        worst_error(result.traces, trace),
        worst_error(result.final.reshape(-1, 1), final.reshape(-1, 1)),
    )
    return np.array([(report["trace_error"], report["snapshot_error"]), measured]).T


def predicted_error(solver: Solver) -> Iterator[Finding]:
    seeds = range(0, 28, 3) if solver.quick else range(112)
    found = np.array(list(solver.each(lambda seed: errors(solver, random_scene(seed)), seeds)))
    for name, pairs in zip(("traces", "snapshots"), found.transpose(1, 0, 2), strict=True):
        predicted, measured = np.clip(pairs, *COMPARED).T
        factor = np.maximum(predicted / measured, measured / predicted).max()
        yield Finding(f"Factor between the predicted and the measured error of {name}", factor, 2)
