"""The keywords that say where and how a call runs. None changes a bit of a result."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple, TypedDict

from . import _checks
from ._errors import InputError

Progress = bool | Callable[[int, int], object]


class Options(TypedDict, total=False):
    """The keywords of `forward`, `final_field`, `field_maps` and `linearize`."""

    backend: Literal["auto", "cuda", "cpu", "reference"]
    """By default a GPU if there is one, even for arrays on the host."""
    device: int
    """Which GPU. By default that of the arrays, or else the first."""
    threads: int
    """On the CPU. By default, OpenMP's choice."""
    batch: int
    """How many shots run side by side. By default, the backend's choice."""
    wavefield_bytes: int
    """The most memory that wavefields may take. By default, a share of what is free."""
    sentinels: bool
    """False turns them all off."""
    inject: str | Iterable[str]
    """Faults to cause, each as "KIND@STEP[:SEED]", to see the sentinels at work."""
    progress: Progress
    """False for silence, or a function that is called with the work done and the total."""


class SolverOptions(NamedTuple):
    """What is fixed when a solver is opened. Zeros are the C library's defaults."""

    backend: bytes = b"auto"
    device: int = 0
    threads: int = 0
    batch: int = 0
    wavefield_bytes: int = 0
    sentinels: bool = True
    inject: tuple[str, ...] = ()
    stream: int = 0


_BACKENDS = {name: name.encode() for name in ("auto", "cuda", "cpu", "reference")}


def _texts(name: str, value: Any) -> tuple[str, ...]:
    if isinstance(value, str):
        return (value,)
    texts = tuple(value) if isinstance(value, Iterable) else (value,)
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"{name}: must be a string or a list of strings, not {value!r}")
    return texts


def _progress(name: str, value: Any) -> Any:
    if not isinstance(value, bool) and not callable(value):
        raise InputError(f"{name}: must be True, False or a function, not {value!r}")
    return value


_PARSERS: dict[str, Callable[[str, Any], Any]] = {
    "backend": lambda name, value: _checks.choice(name, value, _BACKENDS),
    "device": lambda name, value: _checks.whole(name, value, 0),
    "threads": lambda name, value: _checks.whole(name, value, 0),
    "batch": lambda name, value: _checks.whole(name, value, 0),
    "wavefield_bytes": lambda name, value: _checks.whole(name, value, 0, 2**64 - 1),
    "sentinels": lambda name, value: _checks.choice(name, value, {True: True, False: False}),
    "inject": _texts,
    "progress": _progress,
}


def parse(options: Options, gpu: int | None, stream: int) -> tuple[SolverOptions, Progress]:
    """`gpu` and `stream` are those of the call's arrays. A value of None is the default."""
    if unknown := options.keys() - _PARSERS.keys():
        raise TypeError(f"unexpected keyword {unknown.pop()!r}; there are {', '.join(_PARSERS)}")
    values = {
        name: _PARSERS[name](name, value) for name, value in options.items() if value is not None
    }
    progress = values.pop("progress", True)
    if gpu is not None:
        if values.get("backend", b"auto") not in (b"auto", b"cuda"):
            raise InputError(f"backend: is {options['backend']!r}, but an array is on a GPU")
        if values.get("device", gpu) != gpu:
            raise InputError(f"device: is {values['device']}, but an array is on GPU {gpu}")
        values.update(backend=b"cuda", device=gpu, stream=stream)
    return SolverOptions(**values), progress
