"""Gains that let weak, late echoes show beside the direct wave."""

import numpy as np

from .data import Array
from .style import amount, largest

NAMES = ("auto", "agc", "none")
MOST = 1000  # beyond that a gain would show the errors of the grid and the absorbing layers
WINDOWS = 16  # in a record


def running_rms(power: Array) -> Array:
    """Of [time, trace], in a Hann window."""
    window = np.hanning(2 * (len(power) // WINDOWS // 2) + 3)[1:-1]
    weight = np.convolve(np.ones(len(power)), window, "same")
    sums = np.apply_along_axis(np.convolve, 0, power, window, "same")
    return np.asarray(np.sqrt(sums / weight[:, None]))


def inverse(level: Array) -> Array:
    """The gain that raises each level to the highest."""
    return np.asarray(1 / np.maximum(level / largest(level), 1 / MOST))


def end_of_waves(scaled: Array, level: Array) -> int:
    """The sample after which a gather changes far more slowly than where it is loudest.

    What follows is the tail that every pulse has in 2D. A gain would make it look like an echo.
    """
    slopes = np.diff(scaled, axis=0, prepend=scaled[:1])
    slope = running_rms((slopes**2).mean(axis=1, keepdims=True))
    loudest = level.argmax()
    waves = np.flatnonzero(slope * level[loudest] > 0.3 * slope[loudest] * level)
    if len(waves) == 0 or waves[-1] == len(level) - 1:
        return len(level) - 1
    return max(int(waves[-1]) - len(level) // WINDOWS, 0)


def gained(values: Array, times: Array, gain: str | float) -> tuple[Array, str]:
    """A gather [time, trace] with that gain, and its description if it changed anything."""
    if gain == "none":
        return values, ""
    if not isinstance(gain, str):
        factor = (times / times[-1]) ** gain
        return values * factor[:, None], f"gain (t / {amount(times[-1], 's')})^{gain:g}"
    scaled = np.nan_to_num(values / largest(values), posinf=0, neginf=0)
    power = scaled**2
    if gain == "agc":
        window = amount((times[-1] - times[0]) / WINDOWS, "s", 2)
        return values * inverse(running_rms(power)), f"AGC over {window}"
    # One gain for all traces keeps their ratios. It never falls, so it leaves quiet gaps quiet.
    level = running_rms(power.mean(axis=1, keepdims=True))
    factor = inverse(np.maximum.accumulate(level[::-1])[::-1])
    factor = np.minimum(factor, factor[end_of_waves(scaled, level)])
    if not 2 < factor.max() < np.inf or not level.any():
        return values, ""
    return values * factor, f"time gain rising to {20 * np.log10(factor.max()):.0f} dB"
