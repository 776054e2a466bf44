"""Loss of energy: attenuation in the medium, and absorbing walls."""

from collections.abc import Iterator

import numpy as np
import physics_exact as exact
from physics_accuracy import column, shoot
from physics_run import ORDERS, Array, Config, Finding, Solver, points, worst_error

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


def plane_waves(length: float, spacing: float, duration: float, loss: Config) -> Config:
    return {
        "grid": {"nx": round(length / spacing) + 1, "ny": 1, "dx": spacing},
        "time": {"duration": duration},
        "medium": {"speed": 1.0} | loss,
        "boundary": {"top": "periodic", "bottom": "periodic"},
    }


def one_medium(solver: Solver) -> Iterator[Finding]:
    low, high, silent = (
        {"x": 1.0, "y": 0.0, "frequency": frequency, "amplitude": amplitude}
        for frequency, amplitude in ((0.4, 1), (1.0, 1), (2.5, 0))
    )
    config = plane_waves(12, 1 / 16, 18, {"q": 30})
    config["receivers"] = points((11, 0))
    survey = config | {"shots": [{"sources": each} for each in ([low], [high], [low, high])]}
    shots = solver.run(survey).traces
    error = worst_error(shots[0] + shots[1], shots[2])
    yield Finding("With loss, the sum of two shots against both sources at once", error, 1e-4)

    found, wanted = (solver.run(config | {"sources": s}).traces for s in ([low, silent], [low]))
    yield Finding(
        "With loss, the change when a silent source is added", worst_error(found, wanted), 0
    )

    report = solver.check(survey)
    config["medium"] |= {name: report[name] for name in ("q_band", "q_frequency")}
    error = worst_error(solver.run(config | {"sources": [high]}).traces, shots[1])
    yield Finding("A shot alone, given its survey's q_band and q_frequency", error, 0)


def loss_error(solver: Solver, config: Config, frequencies: Array, decibels: Array) -> float:
    """Of the loss in the slope of the pressure between two receivers, per unit length.

    The slope is faded in, since a background is there from the start.
    """
    dt, traces = solver.check(config)["dt"], solver.run(config).traces
    fade = np.sin(np.pi / 2 * np.minimum(np.arange(1, len(traces)) * dt / 8, 1)) ** 2
    near, far = np.abs(spectrum(fade[:, None] * np.diff(traces, axis=0), dt, frequencies)).T
    distance = config["receivers"][1]["x"] - config["receivers"][0]["x"]
    return float(np.abs(20 * np.log10(near / far) / distance / decibels - 1).max())


def loss_laws(frequencies: Array) -> Iterator[tuple[str, Config, Array]]:
    """Each loses 0.3 dB in a unit length at frequency 1."""
    q = 20 / np.log(10) * np.pi / 0.3
    speeds = frequencies ** (1 / (np.pi * q))
    yield f"Q = {q:.0f}", {"q": q, "q_frequency": 1.0}, 0.3 * frequencies / speeds
    for power in (1.1, 1.5, 2.0):
        loss = {"attenuation": 0.3 * 1e6**power / 100, "attenuation_power": power}
        yield f"y = {power:g}", loss, 0.3 * frequencies**power


def wide_band(solver: Solver) -> Iterator[Finding]:
    """Two sources, whose bands together span 150 to 1."""
    frequencies = np.geomspace(0.03, exact.HIGHEST_FREQUENCY, 30)
    pulse = {"x": 30.0, "y": 0.0, "delay": 22.0}
    sources = [pulse | {"frequency": f, "amplitude": f} for f in (0.1, 1.0)]
    for name, loss, decibels in loss_laws(frequencies):
        config = plane_waves(64, 1 / 16, 60, loss) | {"scheme": {"precision": "float64"}}
        config |= {"sources": sources, "receivers": points((32, 0), (36, 0))}
        error = loss_error(solver, config, frequencies, decibels)
        yield Finding(f"{name}, over two sources a decade apart", error, 0.05)


def fine_detail(solver: Solver) -> Iterator[Finding]:
    """An initial bell on another that is 40 times as wide."""
    frequencies = np.geomspace(0.5, 2, 20)
    x = np.arange(2001)[None, :] / 16 - 55
    pressure = np.exp(-((x / 0.25) ** 2)) + np.exp(-((x / 10) ** 2))
    for name, loss, decibels in loss_laws(frequencies):
        config = plane_waves(125, 1 / 16, 60, loss) | {"initial": {"pressure": pressure}}
        config["receivers"] = points((65, 0), (75, 0))
        error = loss_error(solver, config, frequencies, decibels)
        yield Finding(f"{name}, for fine detail on a broad initial field", error, 0.05)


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
