"""The decay curve of a trace and its reverberation time, after ISO 3382.

`wavesim.reverberation` uses this module too, so it imports only NumPy.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

BLOCKS = 40  # of the envelope to which the late decay is fitted
MARGIN = 5  # dB that a record must reach below the range of a fit
NEGLIGIBLE = 1e-9  # of the energy; what follows that may be rounding error


@dataclass(frozen=True)
class Decay:
    """Times are in seconds, and NaN where the trace does not give them."""

    curve: Array  # at each sample, the energy that is still to come, in dB
    edt: float = math.nan
    t20: float = math.nan
    t30: float = math.nan
    problem: str = ""  # why there is neither T20 nor T30

    @property
    def time(self) -> float:
        return self.t20 if math.isnan(self.t30) else self.t30

    @property
    def measure(self) -> str:
        return "T20" if math.isnan(self.t30) else "T30"


@dataclass(frozen=True)
class Band:
    """A Butterworth filter of third order: a band-pass, or without `high` a high-pass."""

    low: float
    high: float | None = None

    @staticmethod
    def octave(centre: float) -> "Band":
        return Band(centre / math.sqrt(2), centre * math.sqrt(2))

    @staticmethod
    def broad(trace: Array, dt: float) -> "Band":
        """All but what lies three octaves below the trace's waves, such as an offset or a drift."""
        slope = np.diff(trace)
        power = np.abs(np.fft.rfft(slope - slope.mean())) ** 2
        mean = np.fft.rfftfreq(len(slope), dt) @ power / (power.sum() or 1)
        return Band(max(mean / 8, 1 / (len(trace) * dt)))

    @property
    def ringing(self) -> float:
        """The filter's own reverberation time."""
        return 6.5 / (self.high - self.low) if self.high else 2.2 / self.low

    def filter(self, trace: Array, dt: float) -> Array:
        """Causal, so the cut at the record's end does no harm: it rings out in the padding."""
        length = 1 << (len(trace) + math.ceil(3 * self.ringing / dt)).bit_length()
        s = 1j * np.tan(np.pi * np.fft.rfftfreq(length, 1)[1:])  # the bilinear transform
        low = math.tan(math.pi * self.low * dt)
        if self.high:
            high = math.tan(math.pi * self.high * dt)
            prototype = (s + low * high / s) / (high - low)
        else:
            prototype = low / s
        response = np.append(0, 1 / ((prototype + 1) * (prototype**2 + prototype + 1)))
        return np.fft.irfft(np.fft.rfft(trace - trace[0], length) * response)[: len(trace)]


def backward_sum(energy: Array) -> Array:
    return np.asarray(np.cumsum(energy[::-1])[::-1])


def late_decay(energy: Array) -> tuple[float, float] | None:
    """The energy of the last sample, and the samples in which it falls by e, if it does fall.

    They are fitted to the last 20 dB, but to between a quarter and three quarters of the record.
    """
    size = len(energy) // BLOCKS
    levels = np.log(energy[-BLOCKS * size :].reshape(BLOCKS, size).mean(axis=1))
    louder = np.count_nonzero(levels > levels[-3:].mean() + math.log(100))
    late = levels[np.clip(louder, BLOCKS // 4, 3 * BLOCKS // 4) :]
    slope, last = np.polyfit(np.arange(-len(late), 0) + 0.5, late, 1)
    return (math.exp(last), -size / slope) if slope * len(late) < -math.log(2) else None


def fitted_time(curve: Array, dt: float, top: float, bottom: float) -> float:
    """The time in which the line through that range of levels falls by 60 dB."""
    within = np.flatnonzero((curve <= top) & (curve >= bottom))
    if curve[-1] > bottom - MARGIN or len(within) < 2:
        return math.nan
    return float(-60 * dt / np.polyfit(within, curve[within], 1)[0])


def decay_of(trace: Array, dt: float, octave: float | None = None, start: float = 0) -> Decay:
    """Schroeder's backward integral, from the first arrival or from `start` if that is later."""
    unknown = np.full(len(trace), np.nan)
    if not np.isfinite(trace).all():
        return Decay(unknown, problem="the trace is not finite")
    if np.ptp(trace) == 0:
        return Decay(unknown, problem="the trace is silent")
    trace = trace / np.abs(trace).max()
    band = Band.octave(octave) if octave else Band.broad(trace, dt)
    if start + band.ringing > len(trace) * dt:
        return Decay(unknown, problem="the record is too short")
    energy = band.filter(trace, dt) ** 2
    first = max(int(np.argmax(energy >= 0.01 * energy.max())), math.ceil(start / dt))
    to_come = backward_sum(energy)
    end = int(np.count_nonzero(to_come > NEGLIGIBLE * to_come[min(first, len(trace) - 1)]))
    if end - first < BLOCKS:
        return Decay(unknown, problem="the record is too short")

    late = late_decay(energy[first:end])
    # What the record cuts off is taken to go on decaying as its late part does.
    to_come = backward_sum(energy[first:end]) + (late[0] * late[1] if late else 0)
    curve = unknown
    curve[:first], curve[first:end] = 0, 10 * np.log10(to_come / to_come[0])
    # Without that remainder the curve plunges at its end, where it means nothing.
    trusted = curve[first:end] if late else curve[first : (first + end) // 2]
    edt, t20, t30 = (fitted_time(trusted, dt, *span) for span in [(0, -10), (-5, -25), (-5, -35)])
    if t20 < 2.5 * band.ringing:
        return Decay(curve, problem="the sound dies away too fast to measure")
    if not math.isnan(t20):
        return Decay(curve, edt, t20, t30)
    if not late:
        return Decay(curve, problem="the sound does not decay within the record")
    needed = (end + (curve[end - 1] + 45) * late[1] * math.log(10) / 10) * dt
    return Decay(curve, edt, problem=f"the record is too short; T30 needs {needed:.2g} s or more")
