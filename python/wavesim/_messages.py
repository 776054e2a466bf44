"""Turns the C library's statuses and messages into exceptions and warnings in Python's terms."""

import re
import sys
import warnings
from collections.abc import Mapping
from types import FrameType

import numpy as np

from . import _header
from ._arrays import Shape
from ._errors import (
    AccuracyWarning,
    FaultError,
    InputError,
    SentinelWarning,
    UnstableError,
    WavesimError,
)

_EXCEPTIONS: dict[int, type[WavesimError]] = {
    _header.BAD_INPUT: InputError,
    _header.UNSTABLE: UnstableError,
    _header.FAULT: FaultError,
}
# A member that is not listed has the same name in Python.
_MEMBER = re.compile(r"\b(?:medium|shots|options|gradients|perturbation)\.([a-z_]+)")
_PYTHON_NAMES = {
    "nx": "speed",
    "ny": "speed",
    "models": "speed",
    "dx": "spacing",
    "dy": "spacing",
    "pml_width": "boundary['width']",
    "width": "boundary['width']",
    "absorption": "boundary",
    **{side: f"boundary['{side}']" for side in ("left", "right", "top", "bottom")},
    "count": "len(survey)",
    "samples": "wavelet",
    "wavelets": "wavelet",
    "source_positions": "sources",
    "receiver_positions": "receivers",
    "faults": "inject",
    "fault_count": "inject",
}
# A config gives the interval of its traces in steps.
_STEPS_OF_DT = re.compile(r"dt: (\d+) (.*aliases .*); use (\d+) or less")


def translate(message: bytes) -> str:
    text = _STEPS_OF_DT.sub(r"dt: \2; use \3/\1 of it or less", message.decode(errors="replace"))
    return _MEMBER.sub(lambda match: _PYTHON_NAMES.get(match[1], match[1]), text)


def exception(status: int, error: _header.Error, shapes: Mapping[str, Shape]) -> WavesimError:
    """`shapes` are those of the arguments, by which an element's number becomes its index."""
    text = translate(error.message)
    if (match := re.match(r"(\w+): element (\d+)", text)) and match[1] in shapes:
        index = [int(i) for i in np.unravel_index(int(match[2]), shapes[match[1]])]
        text = f"{match[1]}: element {index}{text[match.end() :]}"
    return _EXCEPTIONS.get(status, WavesimError)(text)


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
        f" {translate(event.detail)} (verdict: {event.verdict.decode()}; {event.action.decode()})",
        SentinelWarning,
        stacklevel=_caller()[1],
    )


# The filters under which each warning was last given. `catch_warnings` puts another list in place.
_given: dict[tuple[str, int, str], object] = {}


def warn_of_accuracy(message: bytes) -> None:
    """Warns once for each line, even if the numbers in the message change as a model does."""
    text = translate(message)
    frame, level = _caller()
    key = frame.f_code.co_filename, frame.f_lineno, re.sub(r"-?\d[\d.e+-]*", "", text)
    if _given.get(key) is not warnings.filters:
        warnings.warn(text, AccuracyWarning, stacklevel=level)
        _given[key] = warnings.filters
