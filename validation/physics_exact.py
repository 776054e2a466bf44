"""Closed forms. Lengths are in peak wavelengths and times in periods, so the speed is 1."""

from collections.abc import Callable

import numpy as np
from physics_run import Array
from scipy.special import h2vp, hankel2, jv, jvp

# Responses at complex wavenumbers k[frequency, 1], as [frequency, receiver], for exp(+i omega t).
Response = Callable[[Array], Array]
Point = tuple[float, float]

SOURCE = {"wavelet": "ricker", "frequency": 1.0}
HIGHEST_FREQUENCY = 2.5  # which sets the shortest wavelength


def ricker(time: Array) -> Array:
    a = (np.pi * (time - 1.5)) ** 2
    return np.asarray((1 - 2 * a) * np.exp(-a))


def synthesize(response: Response, dt: float, steps: int, leapfrog: bool = False) -> Array:
    """The traces of SOURCE. With `leapfrog`, those of exact space and discrete time.

    The frequencies have an imaginary part, which damps what the FFT would wrap around.
    """
    count = 4 * steps
    time = np.arange(count) * dt
    damping = 16 / (count * dt)
    frequency = np.fft.rfftfreq(count, dt)
    frequency = frequency[frequency < 5.5, None]
    omega = 2 * np.pi * frequency - 1j * damping
    k = 2 / dt * np.sin(omega * dt / 2) if leapfrog else omega
    spectrum = np.fft.rfft(ricker(time) * np.exp(-damping * time))[: len(k), None]
    traces = np.fft.irfft(spectrum * response(k), count, axis=0) * np.exp(damping * time)[:, None]
    return np.asarray(traces[: steps + 1])


def green(source: tuple[float, float], receivers: list[tuple[float, float]]) -> Response:
    distance = np.hypot(*(np.array(receivers) - source).T)
    return lambda k: np.asarray(-0.25j * hankel2(0, k * distance))


def plane_wave(distance: float, strength: float) -> Response:
    return lambda k: np.asarray(strength * np.exp(-1j * k * distance) / (2j * k))


# The scattering coefficient of a cylinder of radius 1, for order n and wavenumber k.
Scatterer = Callable[[int, Array], Array]


def rigid(n: int, k: Array) -> Array:
    return np.asarray(-jvp(n, k) / h2vp(n, k))


def free(n: int, k: Array) -> Array:
    return np.asarray(-jv(n, k) / hankel2(n, k))


def penetrable(speed: float, density: float) -> Scatterer:
    def scatter(n: int, k: Array) -> Array:
        value, flux = jv(n, k / speed), jvp(n, k / speed) / (speed * density)
        regular = jvp(n, k) * value - jv(n, k) * flux
        return np.asarray(-regular / (h2vp(n, k) * value - hankel2(n, k) * flux))

    return scatter


def cylinder(scatter: Scatterer, distance: float, radius: float, angles: Array) -> Response:
    """The scattered field on a circle of `radius`, from a source at `distance` and angle 0."""

    def response(k: Array) -> Array:
        total = np.zeros((len(k), len(angles)), complex)
        for n in range(45):
            term = scatter(n, k) * hankel2(n, k * distance) * hankel2(n, k * radius)
            total += (2 if n else 1) * term * np.cos(n * angles)
        return np.asarray(-0.25j * total)

    return response


def half_space(speed: float, density: float, source: Point, receivers: list[Point]) -> Response:
    """What another medium below y = 0 adds to the field of a source above it, as a sum of plane
    waves. Below, that is the whole field. A density of 0 is free, and an infinite one rigid."""
    x, y = (np.array(receivers) - (source[0], 0)).T
    step = 0.1
    along = np.arange(step / 2, 40 + 15 / np.min(np.abs(y) - source[1]), step)

    def response(k: Array) -> Array:
        above, below = np.sqrt(along**2 - k**2), np.sqrt(along**2 - (k / speed) ** 2)
        reflection = 1 - 2 * below / (density * above + below) if density < np.inf else 1.0
        incident = np.exp(above * source[1]) / above * step / (2 * np.pi)
        waves = (
            reflection * np.exp(above * depth)
            if depth < 0
            else (1 + reflection) * np.exp(-below * depth)
            for depth in y
        )
        sums = [(incident * w) @ np.cos(along * offset) for w, offset in zip(waves, x, strict=True)]
        return np.array(sums).T

    return response
