"""Checks of plain arguments. Each returns the value, or raises an InputError that names it."""

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from ._errors import InputError

T = TypeVar("T")


def number(name: str, value: Any) -> float:
    if isinstance(value, str | bytes | bool):
        raise InputError(f"{name}: must be a number, not {value!r}")
    if getattr(value, "requires_grad", False):
        raise InputError(f"{name}: requires grad, but wavesim has no gradient for it")
    try:
        return float(value)
    except (TypeError, ValueError):
        raise InputError(f"{name}: must be a number, not {value!r}") from None


def finite(name: str, value: Any) -> float:
    result = number(name, value)
    if not math.isfinite(result):
        raise InputError(f"{name}: must be finite, not {result:g}")
    return result


def positive(name: str, value: Any) -> float:
    result = number(name, value)
    if not 0 < result < math.inf:
        raise InputError(f"{name}: must be finite and positive, not {result:g}")
    return result


def not_negative(name: str, value: Any) -> float:
    result = finite(name, value)
    if result < 0:
        raise InputError(f"{name}: must not be negative, but is {result:g}")
    return result


def pair(
    name: str, value: Any, form: str, check: Callable[[str, Any], float]
) -> tuple[float, float]:
    try:
        first, second = value
    except (TypeError, ValueError):
        raise InputError(f"{name}: must be {form}, not {value!r}") from None
    return check(name, first), check(name, second)


def whole(name: str, value: Any, least: int, most: int = 2**31 - 1) -> int:
    """The default `most` is that of a C int, to which ctypes would wrap silently."""
    try:
        result = operator.index(value)
    except TypeError:
        raise InputError(f"{name}: must be a whole number, not {value!r}") from None
    if not least <= result <= most:
        bound = f"at least {least}" if result < least else f"at most {most}"
        raise InputError(f"{name}: must be {bound}, not {result}")
    return result


def flag(name: str, value: Any) -> bool:
    return choice(name, value, {False: False, True: True})


def choice(name: str, value: Any, meanings: Mapping[Any, T]) -> T:
    try:
        return meanings[value]
    except (KeyError, TypeError):
        *others, last = map(repr, meanings)
        raise InputError(f"{name}: must be {', '.join(others)} or {last}, not {value!r}") from None
