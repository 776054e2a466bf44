"""Shots: where the sources and receivers are, and what the sources emit."""

import dataclasses
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _checks
from ._arrays import Array, Shape, broadcasts, wrap
from ._errors import InputError


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Survey:
    """Shots, each of which is run alone through the medium. Positions are (x, y) in metres.

    `survey[:8]` and `survey[[3, 0]]` are surveys of those shots, and `len` counts them. The
    positions are copied into read-only NumPy arrays. The wavelet is not copied: each call reads
    it as it is then.

    Args:
        sources: [shot, source, 2].
        receivers: [shot, receiver, 2], or [receiver, 2] for all shots. Pad a shot that has fewer
            with NaN. Those, and receivers outside the model, record zeros.
        wavelet: [time] for all sources, or [shot, time, source], where the first and the last
            axis may have size 1.
        dt: The interval of the wavelet and of the traces, which are equally long. The solver
            picks its own step.
    """

    sources: Any
    receivers: Any
    wavelet: Any
    dt: float

    def __post_init__(self) -> None:
        sources = _positions("sources", self.sources, (3,), "[shot, source, 2]")
        receivers = _positions(
            "receivers", self.receivers, (2, 3), "[shot, receiver, 2] or [receiver, 2]"
        )
        if receivers.shape[:-2] not in ((), (len(sources),)):
            raise InputError(
                f"receivers: has {len(receivers)} shots, but sources has {len(sources)}"
            )
        object.__setattr__(self, "sources", sources)
        object.__setattr__(self, "receivers", receivers)
        object.__setattr__(self, "dt", _checks.positive("dt", self.dt))
        wavelet_of(self)

    @property
    def shape(self) -> Shape:
        """That of the traces through one model: (shots, samples, receivers)."""
        return traces_shape(self, wavelet_of(self)[1])

    def replace(self, **changes: Any) -> Self:
        """A survey like this one, with the given arguments changed."""
        return dataclasses.replace(self, **changes)

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, shots: Any) -> Self:
        chosen = _choose(shots, len(self))
        wavelet = wrap("wavelet", self.wavelet)
        is_shared = len(wavelet.shape) == 1 or wavelet.shape[0] == 1
        return self.replace(
            sources=self.sources[chosen],
            receivers=self.receivers if self.receivers.ndim == 2 else self.receivers[chosen],
            wavelet=wavelet.value if is_shared else wavelet.value[chosen],
        )

    def __repr__(self) -> str:
        shots, samples, receivers = self.shape
        sources = self.sources.shape[1]
        return f"<Survey {shots=}, {sources=}, {receivers=}, {samples=}, dt={self.dt:g}>"


def _positions(name: str, value: Any, ranks: tuple[int, ...], form: str) -> NDArray[np.float64]:
    given = wrap(name, value)
    if given.requires_grad:
        raise InputError(f"{name}: requires grad, but wavesim has no gradient for positions")
    if len(given.shape) not in ranks or given.shape[-1] != 2 or 0 in given.shape:
        raise InputError(f"{name}: must be {form}, not {list(given.shape)}")
    positions = np.array(given.to_numpy(), np.float64, order="C")
    positions.flags.writeable = False
    return positions


def _choose(shots: Any, count: int) -> Any:
    """An index that keeps the axis of shots, and that every library of arrays takes."""
    if isinstance(shots, slice) and (shots.step or 1) > 0:
        return shots
    chosen = np.arange(count)[shots.tolist() if hasattr(shots, "tolist") else shots]
    if chosen.ndim > 1:
        raise IndexError("a survey takes one index, which chooses shots")
    return np.array(chosen, ndmin=1)


def wavelet_of(survey: Survey) -> tuple[Array, Shape]:
    """The wavelet, and the shape that the solver needs it in."""
    wavelet = wrap("wavelet", survey.wavelet)
    shots, sources, _ = survey.sources.shape
    full = (shots, wavelet.shape[1], sources) if len(wavelet.shape) == 3 else wavelet.shape
    if len(full) not in (1, 3) or not broadcasts(wavelet.shape, full):
        raise InputError(
            f"wavelet: must be [time], or [shot, time, source] with {shots} shots and {sources}"
            f" sources, not {list(wavelet.shape)}"
        )
    if traces_shape(survey, full)[1] < 2:
        raise InputError(f"wavelet: needs at least 2 samples in time, but is {list(wavelet.shape)}")
    return wavelet, full


def traces_shape(survey: Survey, wavelet_shape: Shape) -> Shape:
    samples = wavelet_shape[0] if len(wavelet_shape) == 1 else wavelet_shape[1]
    return len(survey.sources), samples, survey.receivers.shape[-2]


def ricker(
    frequency: float, samples: int, dt: float, delay: float | None = None
) -> NDArray[np.float64]:
    """A Ricker wavelet with its peak of 1 at `delay`, which by default is 1.5 / `frequency`."""
    frequency = _checks.positive("frequency", frequency)
    delay = 1.5 / frequency if delay is None else _checks.number("delay", delay)
    time = np.arange(_checks.whole("samples", samples, 1)) * _checks.positive("dt", dt) - delay
    exponent = (np.pi * frequency * time) ** 2
    return np.asarray((1 - 2 * exponent) * np.exp(-exponent))
