"""Shots: where the sources and receivers are, and what the sources emit."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from . import _checks, _transducer
from ._arrays import Array, Shape, broadcasts, constant_copy, wrap
from ._errors import InputError

_QUANTITIES = {name: name for name in ("pressure", "velocity")}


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
        record: "pressure", or "velocity" for the particle velocity as well.
        receiver_width: Each receiver records the mean over a face this wide, along their array.

    The other keywords make each shot's sources the elements of one array, and mean what they do in
    a config's source. Those from `direction` on may have a first axis of shots.

    Args:
        kind: What the wavelet is: "monopole", "pressure" in Pa at the face, or "force" in N/m.
        reverse: The wavelet plays backward, for time reversal.
        element_width: In metres. By default elements are points.
        apodization: "none" or "hann".
        speed: That the delays of a focus or of steering assume. By default, the medium's.
        direction: (x, y), of a force.
        focus: (x, y), on which the waves converge.
        virtual_source: (x, y), from which they seem to diverge.
        steer: In degrees from the array's normal, toward its last element.
        facing: The angle of the elements' normal, in degrees. By default they follow the array.
        delays: [source], in seconds.
        weights: [source].
    """

    sources: Any
    receivers: Any
    wavelet: Any
    dt: float
    _: dataclasses.KW_ONLY
    record: str | Sequence[str] = "pressure"
    receiver_width: float | None = None
    kind: Literal["monopole", "pressure", "force"] = "monopole"
    reverse: bool = False
    element_width: float | None = None
    apodization: Literal["none", "hann"] = "none"
    speed: float | None = None
    direction: Any = None
    focus: Any = None
    virtual_source: Any = None
    steer: Any = None
    facing: Any = None
    delays: Any = None
    weights: Any = None

    # A wavesim_transducer without its arrays. Unlike the struct, bytes can be pickled.
    _transducer: bytes = dataclasses.field(init=False)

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
        object.__setattr__(self, "record", _quantities(self.record))
        if self.receiver_width is not None:
            width = _checks.positive("receiver_width", self.receiver_width)
            object.__setattr__(self, "receiver_width", width)
        object.__setattr__(self, "_transducer", bytes(_transducer.settings_of(self)))
        for name, array in _transducer.checked_arrays(self).items():
            object.__setattr__(self, name, array)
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
            **_transducer.arrays_of_shots(self, chosen),
        )

    def __repr__(self) -> str:
        shots, samples, receivers = self.shape
        sources = self.sources.shape[1]
        return f"<Survey {shots=}, {sources=}, {receivers=}, {samples=}, dt={self.dt:g}>"


def _positions(name: str, value: Any, ranks: tuple[int, ...], form: str) -> NDArray[np.float64]:
    positions = constant_copy(name, value)
    if positions.ndim not in ranks or positions.shape[-1] != 2 or 0 in positions.shape:
        raise InputError(f"{name}: must be {form}, not {list(positions.shape)}")
    return positions


def _quantities(record: Any) -> tuple[str, ...]:
    names = record if isinstance(record, list | tuple) and record else [record]
    return tuple(_checks.choice("record", name, _QUANTITIES) for name in names)


def records_velocity(survey: Survey) -> bool:
    return "velocity" in survey.record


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
