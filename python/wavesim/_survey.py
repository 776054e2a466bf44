"""Shots: where the sources and receivers are, and what the sources emit."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from . import _checks, _transducer
from ._arrays import Array, Shape, broadcasts, constant_copy, wrap
from ._errors import InputError

_QUANTITIES = {name: name for name in ("pressure", "velocity")}
_POSITIONS = {
    "sources": ((3,), "[shot, source, 2]"),
    "receivers": ((2, 3), "[shot, receiver, 2] or [receiver, 2]"),
}
_SMOOTHS = {"auto": False, "on": True, "off": False}


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Survey:
    """Shots, each of which is run alone through the medium. Positions are (x, y) in metres.

    `survey[:8]` and `survey[[3, 0]]` are surveys of those shots, and `len` counts them. The
    positions are copied into read-only NumPy arrays. The wavelet and the initial pressure are not
    copied: each call reads them as they are then.

    Args:
        sources: [shot, source, 2]. With an initial pressure there need be none.
        receivers: [shot, receiver, 2], or [receiver, 2] for all shots. Pad a shot that has fewer
            with NaN. Those, and receivers outside the model, record zeros. Only traces need any.
        wavelet: [time] for all sources, or [shot, time, source], where the first and the last
            axis may have size 1.
        dt: The interval of the wavelet and of the traces, which are equally long. The solver
            picks its own step.
        samples: How many the traces have, if there are no sources.
        initial_pressure: [ny, nx] for all shots, or [shot, ny, nx]. The field starts from it, at
            rest.
        smoothing: Of that pressure. "on" smooths it to what the grid carries, which sharp edges
            need, and "auto" is "off". Or a Gaussian's width in metres, or (along x, along y).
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

    sources: Any = None
    receivers: Any = None
    wavelet: Any = None
    dt: float = None  # type: ignore[assignment]  # required, but it follows optional arguments
    _: dataclasses.KW_ONLY
    samples: int | None = None
    initial_pressure: Any = None
    smoothing: Literal["auto", "on", "off"] | float | tuple[float, float] = "auto"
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
        for name, (ranks, form) in _POSITIONS.items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, _positions(name, value, ranks, form))
        _check_emission(self)
        _check_shots(self)
        object.__setattr__(self, "smoothing", _smoothing(self.smoothing))
        if smoothing_of(self)[0] and self.initial_pressure is None:
            raise InputError("smoothing: goes only with initial_pressure")
        object.__setattr__(self, "dt", _checks.positive("dt", self.dt))
        object.__setattr__(self, "record", _quantities(self.record))
        if self.receiver_width is not None:
            width = _checks.positive("receiver_width", self.receiver_width)
            object.__setattr__(self, "receiver_width", width)
        object.__setattr__(self, "_transducer", bytes(_transducer.settings_of(self)))
        for name, array in _transducer.checked_arrays(self).items():
            object.__setattr__(self, name, array)
        signals_of(self)

    @property
    def shape(self) -> Shape:
        """That of the traces through one model: (shots, samples, receivers)."""
        return traces_shape(self, signals_of(self)[1])

    def replace(self, **changes: Any) -> Self:
        """A survey like this one, with the given arguments changed."""
        return dataclasses.replace(self, **changes)

    def __len__(self) -> int:
        if self.sources is not None:
            return len(self.sources)
        return max(_shot_counts(self).values(), default=1)

    def __getitem__(self, shots: Any) -> Self:
        chosen = _choose(shots, len(self))
        names = list(_shot_counts(self))
        if self.wavelet is not None:
            shape = wrap("wavelet", self.wavelet).shape
            names += ["wavelet"] if len(shape) == 3 and shape[0] > 1 else []
        arrays = {name: wrap(name, getattr(self, name)).value[chosen] for name in names}
        if not names:  # one shot, and no argument has an axis for it
            pressure = wrap("initial_pressure", self.initial_pressure).value
            arrays["initial_pressure"] = pressure[None, ...][chosen, ...]
        return self.replace(**arrays, **_transducer.arrays_of_shots(self, chosen))

    def __repr__(self) -> str:
        shots, samples, receivers = self.shape
        sources = source_count(self)
        return f"<Survey {shots=}, {sources=}, {receivers=}, {samples=}, dt={self.dt:g}>"


def _positions(name: str, value: Any, ranks: tuple[int, ...], form: str) -> NDArray[np.float64]:
    positions = constant_copy(name, value)
    if positions.ndim not in ranks or positions.shape[-1] != 2 or 0 in positions.shape:
        raise InputError(f"{name}: must be {form}, not {list(positions.shape)}")
    return positions


def _check_emission(survey: Survey) -> None:
    if survey.sources is not None:
        if survey.wavelet is None:
            raise InputError("wavelet: is needed for the sources")
        if survey.samples is not None:
            raise InputError("samples: goes only without sources; their wavelet gives the length")
        return
    if survey.initial_pressure is None:
        raise InputError("sources: are needed, unless there is an initial_pressure")
    for field in dataclasses.fields(survey):
        if field.name == "wavelet" or field.name in _transducer.KEYWORDS:
            value, default = getattr(survey, field.name), getattr(Survey, field.name)
            if not (value is None if default is None else np.array_equal(value, default)):
                raise InputError(f"{field.name}: goes only with sources")
    if survey.samples is None:
        raise InputError("samples: is needed, since there is no wavelet to give the length")
    object.__setattr__(survey, "samples", _checks.whole("samples", survey.samples, 2))


def _shot_counts(survey: Survey) -> dict[str, int]:
    """Of the positions and the initial pressure, where they have an axis of shots."""
    given = {name: getattr(survey, name) for name in (*_POSITIONS, "initial_pressure")}
    shapes = {name: wrap(name, value).shape for name, value in given.items() if value is not None}
    return {name: shape[0] for name, shape in shapes.items() if len(shape) == 3}


def _check_shots(survey: Survey) -> None:
    if survey.initial_pressure is not None:
        shape = wrap("initial_pressure", survey.initial_pressure).shape
        if len(shape) not in (2, 3) or 0 in shape:
            raise InputError(
                f"initial_pressure: must be [ny, nx] or [shot, ny, nx], not {list(shape)}"
            )
    for (first, shots), (name, count) in itertools.pairwise(_shot_counts(survey).items()):
        if count != shots:
            raise InputError(f"{name}: has {count} shots, but {first} has {shots}")


def _smoothing(value: Any) -> str | tuple[float, float]:
    if value is None or isinstance(value, str | bool | np.bool_):
        return _checks.choice("smoothing", value, {name: name for name in _SMOOTHS})
    is_pair = isinstance(value, tuple | list) or getattr(value, "ndim", 0) > 0
    widths = value if is_pair else (value, value)
    return _checks.pair("smoothing", widths, "a width or (along x, along y)", _checks.not_negative)


def smoothing_of(survey: Survey) -> tuple[bool, Any]:
    """Whether the initial pressure is smoothed, and the widths, or zeros for automatic ones."""
    if isinstance(survey.smoothing, str):
        return _SMOOTHS[survey.smoothing], (0.0, 0.0)
    return survey.smoothing != (0.0, 0.0), survey.smoothing


def source_count(survey: Survey) -> int:
    return 0 if survey.sources is None else int(survey.sources.shape[1])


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


def signals_of(survey: Survey) -> tuple[dict[str, Array], dict[str, Shape]]:
    """The wavelet and the initial pressure if given, and the shapes that the solver needs."""
    arrays, shapes = {}, {}
    if survey.wavelet is not None:
        arrays["wavelet"], shapes["wavelet"] = _wavelet_of(survey)
    if survey.initial_pressure is not None:
        pressure = arrays["initial_pressure"] = wrap("initial_pressure", survey.initial_pressure)
        shapes["initial_pressure"] = pressure.shape
    return arrays, shapes


def _wavelet_of(survey: Survey) -> tuple[Array, Shape]:
    wavelet = wrap("wavelet", survey.wavelet)
    shots, sources, _ = survey.sources.shape
    full = (shots, wavelet.shape[1], sources) if len(wavelet.shape) == 3 else wavelet.shape
    if len(full) not in (1, 3) or not broadcasts(wavelet.shape, full):
        raise InputError(
            f"wavelet: must be [time], or [shot, time, source] with {shots} shots and {sources}"
            f" sources, not {list(wavelet.shape)}"
        )
    if _samples_in(full) < 2:
        raise InputError(f"wavelet: needs at least 2 samples in time, but is {list(wavelet.shape)}")
    return wavelet, full


def _samples_in(wavelet_shape: Shape) -> int:
    return wavelet_shape[0] if len(wavelet_shape) == 1 else wavelet_shape[1]


def traces_shape(survey: Survey, shapes: dict[str, Shape]) -> Shape:
    """`shapes` are those that `signals_of` gives."""
    receivers = 0 if survey.receivers is None else survey.receivers.shape[-2]
    return len(survey), survey.samples or _samples_in(shapes["wavelet"]), receivers


def ricker(
    frequency: float, samples: int, dt: float, delay: float | None = None
) -> NDArray[np.float64]:
    """A Ricker wavelet with its peak of 1 at `delay`, which by default is 1.5 / `frequency`."""
    frequency = _checks.positive("frequency", frequency)
    delay = 1.5 / frequency if delay is None else _checks.number("delay", delay)
    time = np.arange(_checks.whole("samples", samples, 1)) * _checks.positive("dt", dt) - delay
    exponent = (np.pi * frequency * time) ** 2
    return np.asarray((1 - 2 * exponent) * np.exp(-exponent))
