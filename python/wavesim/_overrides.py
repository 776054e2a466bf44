"""Writes Python's values in the syntax of a config."""

import math
import os
import re
from collections.abc import Mapping

from ._errors import InputError


def override(path: str, value: object) -> str:
    """The argument of --set that gives the setting at `path` this value."""
    if not isinstance(path, str) or not re.fullmatch(r"[\w.\[\]]+", path):
        raise InputError(f"set: {path!r} is not a setting's path, such as 'sources[0].x'")
    return f"{path}={_written(value, path)}"


def _written(value: object, path: str) -> str:
    if hasattr(value, "tolist"):  # an array, a tensor or a NumPy scalar
        value = value.tolist()
    match value:
        case bool():
            return "true" if value else "false"
        case int():
            return f"{value:d}"
        case float() if math.isfinite(value):
            return repr(value)
        case str() | os.PathLike():
            return _quoted(os.fsdecode(value))
        case Mapping():
            return "{" + "".join(_member(*each, path) for each in value.items()) + "}"
        case list() | tuple() | range():
            return "(" + ",".join(_written(v, f"{path}[{i}]") for i, v in enumerate(value)) + ")"
    raise InputError(
        f"set: {path} must be a finite number, a bool, text, a path, a list or a dict, "
        f"not {value!r}"
    )


def _member(name: object, value: object, group: str) -> str:
    if not isinstance(name, str) or not name.isidentifier():
        raise InputError(f"set: {group} has the key {name!r}, which is not a setting's name")
    return f"{name}={_written(value, f'{group}.{name}')};"


def _quoted(text: str) -> str:
    return '"' + re.sub(r'[\x00-\x1f"\\]', lambda found: f"\\x{ord(found[0]):02x}", text) + '"'
