"""A model and a survey as the C library needs them: dense arrays, and a place to run."""

from typing import Any

from . import _header, _options, _transducer
from ._arrays import Array, NumPyArray, Shape, Stream, broadcasts, wrap
from ._errors import InputError
from ._model import Acoustic, maps_of, shape_of
from ._survey import Survey, records_velocity, signals_of, smoothing_of, source_count, traces_shape

# Members of wavesim_shots, by their names in a survey.
_OF_SHOTS = {"wavelet": "wavelets", "initial_pressure": "initial_pressure"}
_POSITIONS = {"sources": "source_positions", "receivers": "receiver_positions"}


class Problem:
    """The arguments of one call to `forward`, `linearize` or the like."""

    def __init__(self, model: Acoustic, survey: Survey, options: _options.Options) -> None:
        if not isinstance(model, Acoustic):
            raise InputError(f"model: must be a wavesim.Acoustic, not {type(model).__name__}")
        if not isinstance(survey, Survey):
            raise InputError(f"survey: must be a wavesim.Survey, not {type(survey).__name__}")
        self._settings, self.survey = model._settings, survey
        self._obstacles = model.obstacles
        maps = maps_of(model)
        signals, shapes = signals_of(survey)
        self.shape = shape_of(maps)
        self.traces_shape = self.shape[:-2] + traces_shape(survey, shapes)
        if (grid := shapes.get("initial_pressure", self.shape)[-2:]) != self.shape[-2:]:
            raise InputError(
                f"initial_pressure: must have the model's grid {list(self.shape[-2:])},"
                f" not {list(grid)}"
            )
        self.precision = maps["speed"].itemsize or 4

        # The arrays that each call reads: as they were given, and their shapes once they are dense.
        self.given = maps | signals
        self.shapes = {
            name: self.shape if len(map.shape) == 3 else self.shape[-2:]
            for name, map in maps.items()
        }
        self.shapes |= shapes
        self.dense: dict[str, Array] = {}

        arrays = self.given.values()
        on_gpu = next((array for array in arrays if array.gpu is not None), None)
        self.stream = on_gpu.stream() if on_gpu else Stream()
        self.options, self.progress = _options.parse(
            options, on_gpu.gpu if on_gpu else None, self.stream.handle
        )
        self._like = next((a for a in arrays if not isinstance(a, NumPyArray)), maps["speed"])
        self.library = self._like.library  # of the results

    def read(self, *, copy: bool) -> None:
        """Fills `dense`. With `copy`, later changes to the caller's arrays do not reach it."""
        for name, array in self.given.items():
            self.dense[name] = self._dense(name, array, self.shapes[name], copy)

    def _dense(self, name: str, array: Array, shape: Shape, copy: bool) -> Array:
        if array.gpu not in (None, self.options.device):
            raise InputError(f"{name}: is on GPU {array.gpu}, not on GPU {self.options.device}")
        return array.dense(shape, self.precision, copy=copy)

    def residual(self, value: Any, *, copy: bool) -> Array:
        array = wrap("residual", value)
        if array.shape != self.traces_shape:
            raise InputError(
                f"residual: must have the traces' shape {list(self.traces_shape)},"
                f" not {list(array.shape)}"
            )
        return self._dense("residual", array, array.shape, copy)

    def perturbation(self, name: str, value: Any) -> Array:
        if name not in self.shapes:
            raise InputError(f"{name}: the model has none to perturb; give it one")
        array, shape = wrap(name, value), self.shapes[name]
        if len(array.shape) == 1 or not broadcasts(array.shape, shape):
            raise InputError(
                f"{name}: the perturbation must be a number, or a map that broadcasts to"
                f" {list(shape)}, not {list(array.shape)}"
            )
        return self._dense(name, array, shape, False)

    def empty(self, shape: Shape, *, widest: bool = False) -> Array:
        """An array for a result, of the kind of the first argument that is not NumPy's."""
        return self._like.empty(shape, self._like.widest_itemsize if widest else self.precision)

    def describe(self, array: Array) -> _header.Array:
        return array.describe(self.stream.handle)

    def medium(self) -> _header.Medium:
        medium = _header.Medium.from_buffer_copy(self._settings)
        medium.ny, medium.nx = self.shape[-2:]
        medium.models = self.shape[0] if len(self.shape) == 3 else 0
        for name, array in self.dense.items():
            if name not in _OF_SHOTS:
                setattr(medium, name, self.describe(array))
        if self._obstacles is not None:
            medium.obstacles.mask = self.describe(wrap("obstacles", self._obstacles))
        return medium

    def shots(self) -> _header.Shots:
        survey = self.survey
        count, samples, receivers = self.traces_shape[-3:]
        transducer = _header.Transducer.from_buffer_copy(survey._transducer)
        for name, array in _transducer.arrays_of(survey).items():
            setattr(transducer, name, self.describe(wrap(name, array)))
        shots = _header.Shots(
            count=count,
            sources=source_count(survey),
            receivers=receivers,
            samples=samples,
            dt=survey.dt,
            transducer=transducer,
            receiver_width=survey.receiver_width or 0.0,
            record_velocity=records_velocity(survey),
        )
        shots.smoothing, shots.smoothing_width[:] = smoothing_of(survey)
        for name, positions in self.positions().items():
            setattr(shots, _POSITIONS[name], self.describe(wrap(name, positions)))
        for name in _OF_SHOTS.keys() & self.dense:
            setattr(shots, _OF_SHOTS[name], self.describe(self.dense[name]))
        return shots

    def positions(self) -> _transducer.Arrays:
        """Those of the sources and of the receivers, if the survey has any."""
        return {name: at for name in _POSITIONS if (at := getattr(self.survey, name)) is not None}

    def sizes(self) -> tuple[object, ...]:
        """A solver keeps its memory from one problem to the next if these are equal."""
        return self.shape, self.precision, self.traces_shape, self._settings, *self.shapes

    def geometry(self) -> tuple[object, ...]:
        """All of the survey but its wavelet and its initial pressure."""
        survey = self.survey
        arrays = self.positions() | _transducer.arrays_of(survey)
        contents = [(name, array.shape, array.tobytes()) for name, array in arrays.items()]
        return survey.dt, survey.record, survey.receiver_width, survey._transducer, *contents
