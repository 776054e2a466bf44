"""Arrays of elements: where they lie, and the keywords of a survey that drive them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _checks, _header
from ._arrays import constant_copy
from ._errors import InputError

Arrays = dict[str, NDArray[np.float64]]

# The axes of each keyword in one shot.
_AXES: dict[str, tuple[str, ...]] = {
    "direction": ("2",),
    "focus": ("2",),
    "virtual_source": ("2",),
    "steer": (),
    "facing": (),
    "delays": ("source",),
    "weights": ("source",),
}
KEYWORDS = "kind", "reverse", "element_width", "apodization", "speed", *_AXES


def settings_of(survey: Any) -> _header.Transducer:
    transducer = _header.Transducer(
        kind=_checks.choice("kind", survey.kind, _header.SOURCE_KINDS),
        reverse=_checks.flag("reverse", survey.reverse),
        hann=_checks.choice("apodization", survey.apodization, {"none": False, "hann": True}),
    )
    if survey.element_width is not None:
        transducer.element_width = _checks.positive("element_width", survey.element_width)
    if survey.speed is not None:
        transducer.focusing_speed = _checks.positive("speed", survey.speed)
    return transducer


def arrays_of(survey: Any) -> Arrays:
    """The keywords that are arrays, where they are given."""
    return {name: value for name in _AXES if (value := getattr(survey, name)) is not None}


def checked_arrays(survey: Any) -> Arrays:
    arrays = {name: constant_copy(name, value) for name, value in arrays_of(survey).items()}
    for name, array in arrays.items():
        shots, sources, _ = survey.sources.shape
        shape = [{"2": 2, "source": sources}[axis] for axis in _AXES[name]]
        if list(array.shape) not in (shape, [shots, *shape]):
            raise InputError(
                f"{name}: must be {shape or 'a number'} for all shots, or {[shots, *shape]},"
                f" not {list(array.shape)}"
            )
    return arrays


def arrays_of_shots(survey: Any, chosen: Any) -> Arrays:
    """The chosen part of those arrays that have an axis of shots."""
    arrays = arrays_of(survey).items()
    return {name: array[chosen] for name, array in arrays if array.ndim > len(_AXES[name])}


def _angles_of_bowl(radius: float, count: int, aperture: Any, facing: Any) -> tuple[float, float]:
    aperture = _checks.positive("aperture", aperture)
    if aperture > 2 * radius:
        raise InputError("aperture: is the distance between the arc's ends, so at most 2 * radius")
    if count == 1:
        raise InputError("count: a bowl is made of many points, under half a wavelength apart")
    step = 2 * math.degrees(math.asin(aperture / (2 * radius))) / count
    return _checks.finite("facing", facing) - 180 + step * (count - 1) / 2, -step


def _angles_between(count: int, angles: Any) -> tuple[float, float]:
    first, last = _checks.pair("angles", angles, "(first, last)", _checks.finite)
    if not 0 < abs(last - first) <= 360:
        raise InputError("angles: must be two different angles, at most 360 degrees apart")
    return first, (last - first) / (count if abs(last - first) == 360 else max(count - 1, 1))


def arc(
    center: tuple[float, float],
    radius: float,
    count: int,
    *,
    angles: tuple[float, float] | None = None,
    aperture: float | None = None,
    facing: float | None = None,
) -> NDArray[np.float64]:
    """Points on a ring or on a part of it, as [count, 2]. Angles are in degrees, from x toward y.

    Args:
        angles: Those of the first and the last point. By default the points make a whole ring.
        aperture: Instead, the distance between the ends of a bowl of `count` equal elements.
        facing: The direction from that bowl to its center, such as 90 for down.
    """
    middle = _checks.pair("center", center, "(x, y)", _checks.finite)
    radius, count = _checks.positive("radius", radius), _checks.whole("count", count, 1)
    if (aperture is None) != (facing is None) or (aperture is not None and angles is not None):
        raise InputError("aperture: goes with facing, and not with angles")
    if aperture is None:
        first, step = _angles_between(count, (0, 360) if angles is None else angles)
    else:
        first, step = _angles_of_bowl(radius, count, aperture, facing)
    radians = np.radians(first + step * np.arange(count))
    return np.asarray(middle + radius * np.stack([np.cos(radians), np.sin(radians)], axis=-1))
