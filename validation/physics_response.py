"""The impulse response of `wavesim export`, against pulses from a source and its mirror images."""

import json
import subprocess
from collections.abc import Iterator

import numpy as np
from physics_exact import Point
from physics_run import Array, Config, Finding, RunError, Solver, points, require_clean, worst_error
from scipy.signal import butter, freqs
from scipy.special import hankel2

SPEED = 343.0
RATE = 16000
DURATION = 0.07
RICKER = {"wavelet": "ricker", "frequency": 400.0, "amplitude": 3.0}
GAUSSIAN = {"wavelet": "gaussian", "frequency": 400.0}
SWEEP = {"wavelet": "chirp", "frequency": 50.0, "end_frequency": 900.0, "duration": 0.02}


def exported(solver: Solver, config: Config, *options: str) -> tuple[Array, list[float]]:
    """The response as [time, receiver], and its band."""
    with solver.call("run", config) as (status, report, path):
        require_clean(status, report)
        table = path.with_suffix(".csv")
        command = [str(solver.program), "export", str(path), "--output", str(table), "--json"]
        command += ["--impulse-response", "--rate", str(RATE), *options]
        report = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
        if "error" in report:
            raise RunError(report["error"])
        return np.loadtxt(table, delimiter=",", skiprows=1)[:, 1:], report["band"]


def pulses(distances: Array, band: list[float], count: int, far: bool) -> Array:
    """The sum over sources at `distances[source, receiver]`, within the band.

    If `far`, each gives sqrt(1 m / r) times a unit pulse at r / c. Otherwise it gives the Green's
    function over its colouring, which tends to that.
    """
    size = RATE // 2
    frequency = np.fft.rfftfreq(size, 1 / RATE)[1:]
    frequency = frequency[frequency < 2 * band[1]]
    high_pass = freqs(*butter(4, band[0], "highpass", analog=True), frequency)[1]
    passed = high_pass * 2 ** (-0.5 * (frequency / band[1]) ** 8)
    k = 2 * np.pi * frequency[:, None, None] / SPEED
    if far:
        waves = np.exp(-1j * k * distances) / np.sqrt(distances)
    else:
        waves = -0.25j * hankel2(0, k * distances) * np.sqrt(8j * np.pi * k)
    spectrum = np.pad(passed[:, None] * waves.sum(axis=1), ((1, 0), (0, 0)))
    return np.fft.irfft(spectrum, size, axis=0)[:count]


def air(size: Point, sides: str, wavelet: Config, source: Point, receivers: list[Point]) -> Config:
    return {
        "grid": {"nx": round(size[0] / 0.04) + 1, "ny": round(size[1] / 0.04) + 1, "dx": 0.04},
        "time": {"duration": DURATION},
        "medium": {"speed": SPEED, "density": 1.2},
        "boundary": {"all": sides},
        "sources": [points(source)[0] | wavelet],
        "receivers": points(*receivers),
    }


def distances_between(sources: list[Point], receivers: list[Point]) -> Array:
    return np.asarray(np.linalg.norm(np.array(sources)[:, None] - np.array(receivers), axis=2))


def impulse_response(solver: Solver) -> Iterator[Finding]:
    source, receivers = (0.51, 0.83), [(4.5, 1.0), (7.47, 0.62)]
    config = air((8.0, 1.6), "absorbing", RICKER, source, receivers)
    found, band = exported(solver, config, "--band", "200,900")
    expected = pulses(distances_between([source], receivers), band, len(found), far=True)
    yield Finding(
        "Impulse response in the open, against a pulse at r / c", worst_error(found, expected), 0.01
    )

    config["sources"][0] |= {"kind": "force", "direction": [1.0, 0.0]}
    found, _ = exported(solver, config, "--band", "200,900")
    cosines = (np.array(receivers)[:, 0] - source[0]) / distances_between([source], receivers)
    yield Finding("The same from a force", worst_error(found, cosines * expected), 0.02)

    config = air((8.0, 0.4), "rigid", RICKER, source, [(4.5, 0.2)])
    face = {"from": [0.51, 0.02], "to": [0.51, 0.38], "count": 10, "kind": "pressure"}
    config["sources"] = [face | RICKER]
    config["boundary"] |= {"left": "absorbing", "right": "absorbing"}
    found, band = exported(solver, config)
    expected = np.sqrt(3.99) * pulses(np.array([[3.99]]), band, len(found), far=True)
    yield Finding("The same from an array's face in a duct", worst_error(found, expected), 0.01)

    size, source, receivers = (3.0, 2.0), (0.51, 0.83), [(2.5, 1.1), (1.27, 0.32)]
    images = [
        (2 * i * size[0] + x, 2 * j * size[1] + y)
        for i in range(-5, 6)
        for j in range(-7, 8)
        for x in (source[0], -source[0])
        for y in (source[1], -source[1])
    ]
    distances = distances_between(images, receivers)
    distances = distances[distances.min(axis=1) < SPEED * DURATION]
    for name, wavelet in {"a Ricker": RICKER, "a Gaussian": GAUSSIAN, "a sweep": SWEEP}.items():
        found, band = exported(solver, air(size, "rigid", wavelet, source, receivers))
        expected = pulses(distances, band, len(found), far=False)
        yield Finding(
            f"Impulse response of a rigid room from {name}, against mirror images",
            worst_error(found, expected),
            0.01,
        )
