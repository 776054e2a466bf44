"""Reverberation times of traces, as `wavesim plot` draws them."""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _checks
from ._arrays import wrap
from ._errors import AccuracyWarning, InputError
from .plot.reverberation import decay_of


@dataclass(frozen=True)
class Reverberation:
    """Times in seconds, one for each trace, and NaN where a trace does not give them."""

    time: Any  # T30 where the record allows it, or else T20
    t30: Any
    t20: Any
    edt: Any  # the early decay time
    curve: NDArray[np.float64]  # Schroeder's decay curves in dB, in the shape of the traces


def reverberation(
    traces: Any, dt: float, *, octave: float | None = None, start: float = 0.0
) -> Reverberation:
    """Measures the decay of a room's responses: [time], [time, receiver] or [..., time, receiver].

    `octave` is the centre of an octave band in Hz; without it the whole band counts, less any
    offset. For a source that is no short pulse, `start` is the time at which it ends. An
    AccuracyWarning says why a trace has no reverberation time. The results are NumPy's.
    """
    values = np.asarray(wrap("traces", traces).to_numpy(), dtype=np.float64)
    dt = _checks.positive("dt", dt)
    if octave is not None:
        octave = _checks.positive("octave", octave)
        if octave * math.sqrt(2) >= 0.5 / dt:
            raise InputError(
                f"octave: {octave:g} Hz reaches past the Nyquist frequency, {0.5 / dt:g} Hz"
            )
    if not 0 <= (start := _checks.number("start", start)) < math.inf:
        raise InputError(f"start: must be finite and not negative, not {start:g}")
    axis = max(values.ndim - 2, 0)
    if values.size < 2 or values.shape[axis] < 2:
        raise InputError(
            f"traces: must be [time] or [..., time, receiver], not {list(values.shape)}"
        )

    rows = np.moveaxis(values, axis, -1)
    decays = [decay_of(row, dt, octave, start) for row in rows.reshape(-1, rows.shape[-1])]
    if problems := [decay.problem for decay in decays if decay.problem]:
        message = (
            f"no reverberation time for {len(problems)} of {len(decays)} traces: {problems[0]}"
        )
        warnings.warn(message, AccuracyWarning, stacklevel=2)
    times = {
        name: np.reshape([getattr(decay, name) for decay in decays], rows.shape[:-1])[()]
        for name in ("time", "t30", "t20", "edt")
    }
    curves = np.reshape([decay.curve for decay in decays], rows.shape)
    return Reverberation(**times, curve=np.moveaxis(curves, -1, axis))
