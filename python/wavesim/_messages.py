"""Turns the C library's statuses and messages into exceptions and warnings in Python's terms."""

import re
import sys
import warnings
from collections.abc import Mapping
from types import FrameType

import numpy as np

from . import _header
from ._arrays import Shape
from ._errors import EXCEPTION_OF_STATUS, AccuracyWarning, SentinelWarning, WavesimError

# A member of a C struct, or a whole one. One that is not listed has the same name in Python.
_C_NAME = re.compile(
    r"\b(?:(?:medium|shots|transducer|maps|gradients|perturbation)\.|(?=medium:|transducer:))([a-z_]+)"
)
_PYTHON_NAMES = {
    "medium": "model",
    "transducer": "survey",
    "focusing_speed": "speed",
    "record_velocity": "record",
    "smoothing_width": "smoothing",
    "shapes": "obstacles",
    "frequency_count": "len(frequencies)",
    "nx": "speed.shape[-1]",
    "ny": "speed.shape[-2]",
    "models": "model.shape[0]",
    "dx": "spacing",
    "dy": "spacing[1]",
    "pml_width": "boundary['width']",
    **{side: f"boundary['{side}']" for side in ("left", "right", "top", "bottom")},
    "count": "len(survey)",
    "sources": "sources.shape[1]",
    "receivers": "receivers.shape[-2]",
    "samples": "wavelet",
    "wavelets": "wavelet",
    "source_positions": "sources",
    "receiver_positions": "receivers",
}


def _translate(message: bytes) -> str:
    text = message.decode(errors="replace")
    return _C_NAME.sub(lambda match: _PYTHON_NAMES.get(match[1], match[1]), text)


def exception(status: int, error: _header.Error, shapes: Mapping[str, Shape]) -> WavesimError:
    """`shapes` are those of the arguments, by which an element's number becomes its index."""
    text = _translate(error.message)
    if (match := re.match(r"(\w+): element (\d+)", text)) and match[1] in shapes:
        index = [int(i) for i in np.unravel_index(int(match[2]), shapes[match[1]])]
        text = f"{match[1]}: element {index}{text[match.end() :]}"
    return EXCEPTION_OF_STATUS.get(status, WavesimError)(text)


def _caller() -> tuple[FrameType, int]:
    """The nearest frame outside wavesim and torch, and its stacklevel for our own caller."""
    frame, level = sys._getframe(1), 1
    while frame.f_back:
        if frame.f_globals.get("__name__", "").partition(".")[0] not in ("wavesim", "torch"):
            break
        frame, level = frame.f_back, level + 1
    return frame, level


def warn_of_event(event: _header.Event) -> None:
    place = f" of shot {event.shot}" if event.shot >= 0 else ""
    if event.has_cell:
        place += f" near node x = {event.x}, y = {event.y}"
    warnings.warn(
        f"the {event.sentinel.decode()} sentinel fired by step {event.step}{place}:"
        f" {event.detail.decode()} (verdict: {event.verdict.decode()}; {event.action.decode()})",
        SentinelWarning,
        stacklevel=_caller()[1],
    )


# For each file, line and message, the list of filters that was in force when it was last given.
# `catch_warnings` installs a new list, so a warning is given again inside it.
_warned: dict[tuple[str, int, str], object] = {}


def warn_of_accuracy(message: bytes) -> None:
    """Warns once for each line, even if the numbers in the message change as a model does."""
    text = _translate(message)
    frame, level = _caller()
    key = frame.f_code.co_filename, frame.f_lineno, re.sub(r"-?\d[\d.e+-]*", "", text)
    if _warned.get(key) is not warnings.filters:
        warnings.warn(text, AccuracyWarning, stacklevel=level)
        _warned[key] = warnings.filters
