"""Maps of the field that a run accumulates over time."""

import ctypes
from typing import Any, NamedTuple, Unpack

import numpy as np

from . import _checks, _header, _solver
from ._arrays import constant_copy
from ._errors import InputError
from ._model import Acoustic
from ._options import Options
from ._problem import Problem
from ._survey import Survey


class Maps(NamedTuple):
    """What `field_maps` returns. Each is [shot, ny, nx], or None if it was not asked for."""

    peak: Any = None
    """The largest |p|, in Pa."""
    peak_negative: Any = None
    """The largest -p, in Pa."""
    rms: Any = None
    """In Pa."""
    intensity: Any = None
    """That of a plane wave of the same pressure, in W/m², as a mean over time."""
    heating: Any = None
    """The power that the medium absorbs, in W/m³, likewise."""
    amplitude: Any = None
    """A of A cos(2π f t + φ), in Pa, as [shot, frequency, ny, nx]."""
    phase: Any = None
    """φ, in radians, likewise."""


def _settings(frequencies: Any, **times: float | None) -> _header.Maps:
    listed = np.atleast_1d(constant_copy("frequencies", frequencies))
    if listed.ndim > 1:
        raise InputError(f"frequencies: must be a number or a list, not {list(listed.shape)}")
    maps = _header.Maps(
        frequency_count=len(listed), frequencies=(ctypes.c_double * len(listed))(*listed)
    )
    for name, time in times.items():
        if time is not None:
            setattr(maps, name, ctypes.pointer(ctypes.c_double(_checks.not_negative(name, time))))
    return maps


def field_maps(
    model: Acoustic,
    survey: Survey,
    *,
    peak: bool = False,
    peak_negative: bool = False,
    rms: bool = False,
    intensity: bool = False,
    heating: bool = False,
    frequencies: Any = (),
    start: float | None = None,
    peak_start: float | None = None,
    **options: Unpack[Options],
) -> Maps:
    """Runs every shot to the last sample's time, and returns the maps that are asked for.

    The keywords mean what they do in a config's `output.maps`. Batches and kinds of array are as
    for `forward`, but the maps are float64 and take no part in torch.autograd.

    Args:
        intensity, heating: They need the model's `density`.
        frequencies: At which to give the amplitude and the phase, in Hz.
        start: The time at which the means begin. By default it is 0 for pulses, and for a wavelet
            that lasts, when its waves have settled.
        peak_start: The same for the peaks. By default it is `start` if that is given, or else 0.
    """
    problem = Problem(model, survey, options)
    request = _settings(frequencies, start=start, peak_start=peak_start)
    shots, grid = problem.traces_shape[:-2], problem.shape[-2:]
    flags = {
        "peak": peak,
        "peak_negative": peak_negative,
        "rms": rms,
        "intensity": intensity,
        "heating": heating,
    }
    shapes = {name: shots + grid for name, flag in flags.items() if _checks.flag(name, flag)}
    if request.frequency_count:
        shapes |= dict.fromkeys(("amplitude", "phase"), (*shots, request.frequency_count, *grid))
    if not shapes:
        raise InputError(f"field_maps: give frequencies, or set one of {', '.join(flags)}")
    results = {name: problem.empty(shape, widest=True) for name, shape in shapes.items()}
    for name, result in results.items():
        setattr(request, name, problem.describe(result))
    _solver.run_once("field_maps", problem, request)
    return Maps(**{name: result.value for name, result in results.items()})
