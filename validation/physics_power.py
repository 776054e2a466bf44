"""Intensity, heating and peak negative pressure of plane waves from tissue into bone."""

from collections.abc import Iterator
from dataclasses import dataclass

import h5py
import numpy as np
from physics_run import Array, Config, Finding, Solver, require_clean

MHZ, POWER = 1e6, 1.2  # the frequency at which speeds hold, and that of the loss's power law
DX, NODES, SOURCE, INTERFACE = 5e-5, 500, 1e-3, 0.01502
STRENGTH = 1e8  # the jump in the pressure's slope at the source, in Pa/m
POWERS = "intensity", "heating"


@dataclass(frozen=True)
class Medium:
    speed: float
    density: float
    attenuation: float

    def wavenumber(self, frequency: Array) -> Array:
        """With the dispersion that the Kramers-Kronig relations ask for."""
        loss = self.attenuation * 100 * np.log(10) / 20 * (frequency / MHZ) ** POWER
        slower = loss * (1 - (MHZ / frequency) ** (POWER - 1)) * np.tan(np.pi * POWER / 2)
        return np.asarray(2 * np.pi * frequency / self.speed + slower - 1j * loss)


TISSUE, BONE = Medium(1540, 1050, 2.0), Medium(2800, 1900, 8.0)


def response(frequency: Array, behind: Medium) -> Array:
    """The pressure's spectrum over the wavelet's, as [frequency, node]."""
    frequency, x = frequency[:, None], np.arange(NODES) * DX
    near, far = TISSUE.wavenumber(frequency), behind.wavenumber(frequency)
    ratio = (far / behind.density) / (near / TISSUE.density)
    reflection, past = (1 - ratio) / (1 + ratio), x - INTERFACE
    arriving = np.exp(-1j * near * (INTERFACE - SOURCE))
    before = np.exp(-1j * near * abs(x - SOURCE)) + arriving * reflection * np.exp(1j * near * past)
    beyond = arriving * (1 + reflection) * np.exp(-1j * far * past)
    return np.asarray(np.where(past < 0, before, beyond) * STRENGTH / (2j * near))


def exact(frequency: Array, behind: Medium) -> tuple[Array, Array]:
    """Intensity and heating as [frequency, node], for a wavelet whose mean square is 1."""
    square = abs(response(frequency, behind)) ** 2
    frequency, is_before = frequency[:, None], np.arange(NODES) * DX < INTERFACE
    k = np.where(is_before, TISSUE.wavenumber(frequency), behind.wavenumber(frequency))
    density = np.where(is_before, TISSUE.density, behind.density)
    intensity = square * k.real / (2 * np.pi * frequency * density)
    return intensity, -2 * k.imag * intensity


def simulate(
    solver: Solver,
    wavelets: list[Config],
    behind: Medium,
    maps: tuple[str, ...] = POWERS,
    **time: float,
) -> tuple[Array, float]:
    """The maps along a duct that is one node high, and the run's duration."""
    shape = {"type": "rectangle", "from": [INTERFACE, -1], "to": [1, 1]} | vars(behind)
    loss = {"attenuation_power": POWER, "q_frequency": MHZ}
    config = {
        "grid": {"nx": NODES, "ny": 1, "dx": DX},
        "time": {"duration": 9e-5} | time,
        "medium": vars(TISSUE) | loss | {"shapes": [shape]},
        "boundary": {"top": "periodic", "bottom": "periodic"},
        "sources": [{"x": SOURCE, "y": 0, "amplitude": STRENGTH * DX} | w for w in wavelets],
        "output": {"maps": dict.fromkeys(maps, True)},
    }
    with solver.call("run", config) as (status, report, path):
        require_clean(status, report)
        with h5py.File(path) as result:
            duration = result.attrs["dt"] * result.attrs["steps"]
            return np.array([result[name][0] for name in maps]), duration


def worst_node(found: Array, expected: Array) -> float:
    """Over the largest value within a wavelength, and a few nodes away from the source."""
    envelope = np.lib.stride_tricks.sliding_window_view(np.pad(expected, 15), 31).max(axis=1)
    return float((abs(found - expected) / envelope)[round(SOURCE / DX) + 4 :].max())


def power_of_tones(solver: Solver) -> Iterator[Finding]:
    """With two sines in two media, the heating has the error of the loss's fit, up to 2%."""
    for name, tones, behind, limit in (
        ("a plane sine in a lossy medium", [MHZ], TISSUE, 0.01),
        ("two sines before and in a layer of bone", [0.4 * MHZ, MHZ], BONE, 0.03),
    ):
        found, _ = simulate(solver, [{"wavelet": "sine", "frequency": f} for f in tones], behind)
        intensity, heating = (0.5 * each.sum(axis=0) for each in exact(np.array(tones), behind))
        yield Finding(f"Intensity of {name}, worst node", worst_node(found[0], intensity), 0.01)
        yield Finding("Its heating", worst_node(found[1], heating), limit)
        absorbed = DX * (found[1][310:].sum() - (found[1][310] + found[1][-1]) / 2)
        error = abs(absorbed / (found[0][310] - found[0][-1]) - 1)
        yield Finding("The heat in a slab against the intensity that it takes", error, 0.005)


def power_of_pulses(solver: Solver) -> Iterator[Finding]:
    """The maps are means over the run, so times its duration they are the pulse's energy."""
    step = 2e-8
    time, frequency = np.arange(8192) * step, np.fft.rfftfreq(8192, step)[1:700]
    bell = (np.pi * MHZ * (time - 1.5 / MHZ)) ** 2
    window = np.sin(np.pi * np.minimum(time * MHZ / 5, 1)) ** 2
    pulses: dict[str, tuple[Config, Array]] = {
        "Ricker pulse": ({"wavelet": "ricker"}, (1 - 2 * bell) * np.exp(-bell)),
        "burst of 5 cycles": (
            {"wavelet": "tone_burst", "cycles": 5},
            window * np.sin(2 * np.pi * MHZ * time),
        ),
    }
    for name, (wavelet, samples) in pulses.items():
        energy = 2 * abs(step * np.fft.rfft(samples)[1:700]) ** 2 * frequency[0]
        for place, behind in (("a lossy medium", TISSUE), ("bone", BONE)):
            found, duration = simulate(solver, [wavelet | {"frequency": MHZ}], behind)
            intensity, heating = (energy @ each / duration for each in exact(frequency, behind))
            error = worst_node(found[0], intensity)
            yield Finding(f"Intensity of a {name} into {place}, worst node", error, 0.02)
            error = worst_node(found[1], heating)
            yield Finding("Its heating", error, 0.03 if behind is BONE else 0.01)
            if behind is BONE:
                error = abs(found[1].sum() / heating.sum() - 1)
                yield Finding("The sum of that over the grid", error, 0.03)


def negative_peak_of_a_pulse(solver: Solver) -> Iterator[Finding]:
    """The wave is the integral of the burst, so it swings four times as far one way as the other.

    A peak keeps the time steps' dispersion, which changes the smaller swing most.
    """
    step = 5e-9
    time, frequency = np.arange(8192) * step, np.fft.rfftfreq(8192, step)[1:400]
    samples = np.sin(np.pi * np.minimum(time * MHZ / 2, 1)) ** 2 * np.sin(2 * np.pi * MHZ * time)
    burst: Config = {"wavelet": "tone_burst", "cycles": 2, "frequency": MHZ}
    cases: list[tuple[str, Medium, int, dict[str, float], float]] = [
        ("Peak negative pressure of two cycles into bone, worst node", BONE, 1, {}, 0.01),
        ("The same of the smaller swing in tissue, short steps", TISSUE, -1, {"dt": 2e-9}, 0.03),
    ]
    for name, behind, sign, steps, limit in cases:
        spectrum = sign * np.fft.rfft(samples)[1:400, None] * response(frequency, behind)
        pressure = np.fft.irfft(np.pad(spectrum, ((1, 0), (0, 0))), len(time), axis=0)
        wavelet = burst | {"amplitude": sign * STRENGTH * DX}
        found, _ = simulate(solver, [wavelet], behind, ("peak_negative",), **steps)
        yield Finding(name, worst_node(found[0], pressure[0] - pressure.min(axis=0)), limit)
