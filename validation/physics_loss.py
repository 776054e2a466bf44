"""Loss of energy: attenuation in the medium, absorbing walls and the PML."""

from collections.abc import Iterator

import numpy as np
import physics_exact as exact
from physics_accuracy import column, shoot, uniform
from physics_run import ORDERS, Array, Config, Finding, Solver

BAND = np.geomspace(0.25, exact.HIGHEST_FREQUENCY, 41)


def spectrum(traces: Array, dt: float, frequencies: Array) -> Array:
    time = np.arange(len(traces)) * dt
    return np.asarray(np.exp(-2j * np.pi * frequencies[:, None] * time) @ traces)


def wavenumbers(solver: Solver, loss: Config, frequencies: Array) -> Array:
    """From a plane wave at two receivers one wavelength apart, at nearly the automatic dt."""
    config = column(12, 25, 0.4, 16.0)
    config["medium"] |= loss
    traces = shoot(solver, config, (0, 5.0), (0, 6.0), (0, 7.0))
    near, far = spectrum(traces, config["time"]["dt"], frequencies).T
    lossless = 2 * np.pi * frequencies
    return np.asarray(lossless + 1j * np.log(far / near * np.exp(1j * lossless)))


def constant_q(solver: Solver) -> Iterator[Finding]:
    for q in (10, 30, 200):
        squares = wavenumbers(solver, {"q": q}, BAND) ** 2
        error = np.abs(-squares.real / squares.imag / q - 1).max()
        yield Finding(f"Q = {q}, from 0.25 to 2.5 times the peak frequency", error, 0.05)


def dispersion(solver: Solver) -> Iterator[Finding]:
    """Against Kjartansson's law, with the speed given inside the band and far above it."""
    frequencies = np.array([0.3, 0.5, 1.0])
    for reference in (0.5, 100.0):
        k = wavenumbers(solver, {"q": 20, "q_frequency": reference}, frequencies)
        law = (frequencies / reference) ** (np.arctan(1 / 20) / np.pi)
        error = np.abs(2 * np.pi * frequencies / k.real / law - 1).max()
        yield Finding(f"Speed at Q = 20, given at {reference:g} times the peak", error, 2e-3)


def power_law(solver: Solver) -> Iterator[Finding]:
    """0.5 dB in a wavelength at the peak frequency, several times that of soft tissue."""
    for power in (0.5, 1.1, 1.5, 2.0):
        per_megahertz_and_cm = 0.5 * 1e6**power / 100
        loss = {"attenuation": per_megahertz_and_cm, "attenuation_power": power}
        decibels = -wavenumbers(solver, loss, BAND).imag * 20 / np.log(10)
        error = np.abs(decibels / (0.5 * BAND**power) - 1).max()
        yield Finding(f"Power law with y = {power:g}, over the same band", error, 0.05)


def wall_absorption(solver: Solver) -> Iterator[Finding]:
    for order in (4,) if solver.quick else ORDERS:
        errors = []
        for absorption in (0.05, 0.3, 0.6, 0.9, 1.0):
            config = column(6, 25, 0.4, 11.0) | {"scheme": {"order": order}}
            config["boundary"] |= {"top": {"absorption": absorption}}
            trace = shoot(solver, config, (0, 4.0), (0, 2.4))[:, 0]
            incident, reflected = np.array_split(trace**2, 2)
            errors.append(abs(1 - reflected.sum() / incident.sum() - absorption))
        yield Finding(f"Wall absorption from 0.05 to 1, order {order}", max(errors), 0.02)


def layer_reflection(solver: Solver) -> Iterator[Finding]:
    """The top's echo is what changes when the top moves far away.

    It is compared with the echo of a mirror, which the taller grid shows at the receivers' images.
    """
    depth, farther = 1.6, 3.6
    offsets = [0.4 + 2 * depth * np.tan(np.radians(angle)) for angle in range(0, 61, 10)]
    for order in ORDERS:

        def traces(top: float, *rows: float, order: int = order) -> Array:
            config = uniform((6.4, top + 0.4), 25, 0.45, 9.5) | {"scheme": {"order": order}}
            return shoot(solver, config, (0.4, top), *[(x, y) for y in rows for x in offsets])

        direct, mirrored = np.hsplit(traces(depth + farther, depth + farther, farther - depth), 2)
        echo = np.abs(traces(depth, depth) - direct).max(axis=0) / np.abs(mirrored).max(axis=0)
        yield Finding(f"Echo of the default layer up to 60°, order {order}", echo.max(), 1e-4)
