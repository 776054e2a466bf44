"""Accumulated maps, from configs that give only the physics. Lengths are in wavelengths."""

from collections.abc import Iterator

import h5py
import numpy as np
from physics_run import Array, Config, Finding, Solver, require_clean
from scipy.special import hankel2

DENSITY = 12  # nodes in a wavelength
SINE: Config = {"wavelet": "sine", "frequency": 1.0}


def water(size: tuple[float, float], duration: float, source: Config, maps: Config) -> Config:
    nx, ny = (round(side * DENSITY) + 1 for side in size)
    return {
        "grid": {"nx": nx, "ny": ny, "dx": 1 / DENSITY},
        "time": {"duration": duration},
        "medium": {"speed": 1.0},
        "sources": [source],
        "output": {"maps": maps},
    }


def duct(length: float, duration: float, wavelet: Config, maps: Config) -> Config:
    """One node high, so that all waves are plane. The source is at x = 1."""
    config = water((length, 0), duration, {"x": 1.0, "y": 0.0} | wavelet, maps)
    return config | {"boundary": {"top": "periodic", "bottom": "periodic"}}


def maps_of(solver: Solver, config: Config) -> dict[str, Array]:
    """With `phasor` for the amplitude and the phase at the first frequency."""
    with solver.call("run", config) as (status, report, path):
        require_clean(status, report)
        with h5py.File(path) as result:
            maps = {
                name: result[name][...] for name in ("rms", "amplitude", "phase") if name in result
            }
    if "phase" in maps:
        maps["phasor"] = maps["amplitude"][0] * np.exp(1j * maps["phase"][0])
    return maps


def worst_ratio(found: Array, expected: Array) -> float:
    return float(np.abs(found / expected - 1).max())


def green(config: Config) -> tuple[Array, Array]:
    """The nodes beyond a wavelength from the source, and the response there at frequency 1."""
    y, x = np.indices((config["grid"]["ny"], config["grid"]["nx"])) / DENSITY
    distance = np.hypot(x - config["sources"][0]["x"], y - config["sources"][0]["y"])
    return distance > 1, -0.25j * hankel2(0, 2 * np.pi * distance[distance > 1])


def steady_sine(solver: Solver) -> Iterator[Finding]:
    config = water((14, 6), 30, {"x": 2.0, "y": 2.0} | SINE, {"rms": True, "frequencies": [1.0]})
    maps, (far, response) = maps_of(solver, config), green(config)
    error = worst_ratio(maps["phasor"][far], -1j * response)
    yield Finding("Amplitude and phase of a sine, at the worst node", error, 2e-3)
    error = worst_ratio(maps["rms"][far], np.abs(response) / np.sqrt(2))
    yield Finding("RMS of a sine, at the worst node", error, 0.01)


def steady_echo(solver: Solver) -> Iterator[Finding]:
    """Between walls that return half of the amplitude, a sine builds up over many trips."""
    config = duct(5.25, 55, SINE, {"frequencies": [1.0]})
    config["boundary"] |= {side: {"absorption": 0.75} for side in ("left", "right")}
    late = {"time": {"duration": 200}, "output": {"maps": {"frequencies": [1.0], "start": 150}}}
    error = worst_ratio(maps_of(solver, config)["phasor"], maps_of(solver, config | late)["phasor"])
    yield Finding("A sine between absorbing walls, against a far later start", error, 0.01)


def steady_noise(solver: Solver) -> Iterator[Finding]:
    """A plane wave keeps its RMS. The far end is silent for the first third of the run."""
    noise = {"wavelet": "noise", "band": [0.8, 1.2]}
    rms = maps_of(solver, duct(300, 900, noise, {"rms": True}))["rms"][0]
    yield Finding("RMS of noise, far from its source against near", abs(rms[-1] / rms[24] - 1), 0.1)


def pulse_spectrum(solver: Solver) -> Iterator[Finding]:
    """The maps of a pulse are its Fourier transform, times 2 over the run's duration."""
    config = water((4, 3), 14, {"x": 1.0, "y": 1.0, "frequency": 1.0}, {"frequencies": [1.0]})
    report, (far, response) = solver.check(config), green(config)
    ricker = -2 / np.sqrt(np.pi) / np.e
    expected = 2 / (report["dt"] * report["steps"]) * ricker * response
    error = worst_ratio(maps_of(solver, config)["phasor"][far], expected)
    yield Finding("Amplitude and phase of a pulse, at the worst node", error, 2e-3)
