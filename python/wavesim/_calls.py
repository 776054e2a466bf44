"""From a model and a survey to traces and their derivatives."""

import sys
import weakref
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Unpack

from . import _solver
from ._arrays import Array, Shape
from ._derivatives import Derivatives
from ._errors import InputError
from ._model import Acoustic
from ._options import Options
from ._problem import Problem
from ._survey import Survey, records_velocity


class Traces(NamedTuple):
    """What `forward` returns for a survey that records velocity, in Pa and m/s."""

    pressure: Any
    vx: Any
    vy: Any


def forward(model: Acoustic, survey: Survey, **options: Unpack[Options]) -> Any:
    """Runs every shot, and returns the pressure as [shot, time, receiver].

    The traces of a batch of models are [model, shot, time, receiver]. They have the precision of
    `speed`, and are of the kind and on the device of the first of `speed`, `density`, `q`,
    `wavelet` and `initial_pressure` that is not NumPy's. torch.autograd differentiates them for the
    first four. If the survey records velocity, the result is a `Traces` of three such arrays.
    `Options` lists the keywords.
    """
    problem = Problem(model, survey, options)
    requires_grad = any(array.requires_grad for array in problem.given.values())
    if requires_grad and sys.modules["torch"].is_grad_enabled():
        from . import _autograd

        return _autograd.forward(problem)
    if not records_velocity(survey):
        return _compute("forward", problem, problem.traces_shape)
    traces = _compute("forward", problem, (3, *problem.traces_shape))
    return Traces(traces[0, ...], traces[1, ...], traces[2, ...])


def final_field(model: Acoustic, survey: Survey, **options: Unpack[Options]) -> Any:
    """Runs every shot, and returns the pressure at the last sample's time as [shot, ny, nx].

    After a time reversal, that is the image. Batches and kinds of array are as for `forward`, but
    the result takes no part in torch.autograd.
    """
    problem = Problem(model, survey, options)
    return _compute("final_field", problem, problem.traces_shape[:-2] + problem.shape[-2:])


def _compute(call: str, problem: Problem, shape: Shape) -> Any:
    result = problem.empty(shape)
    _solver.run_once(call, problem, problem.describe(result))
    return result.value


class Gradients(Mapping[str, Any]):
    """The gradients for "speed" and "wavelet", and for "density" and "q" if the model has them.

    Each has the shape of its argument. Those for the maps are computed together. That for the
    wavelet, or for a density or q that is one number, takes a run of its own when it is first read.
    """

    def __init__(self, derivatives: Derivatives, residual: Array) -> None:
        self._problem, self._residual = derivatives.problem, residual
        self._derivatives = weakref.ref(derivatives)  # kept gradients must not keep wavefields
        given = self._problem.given
        maps = [name for name in given if name != "wavelet" and given[name].shape]
        self._known = derivatives.adjoint(residual, maps)

    def __getitem__(self, name: str) -> Any:
        if name in self and name not in self._known:
            derivatives = self._derivatives() or Derivatives(self._problem)
            self._known |= derivatives.adjoint(self._residual, [name])
        return self._known[name]

    def __contains__(self, name: object) -> bool:
        return name in self._problem.given

    def __iter__(self) -> Iterator[str]:
        return iter(self._problem.given)

    def __len__(self) -> int:
        return len(self._problem.given)

    def __reduce__(self) -> tuple[object, ...]:
        """Pickles as a dict of all the gradients."""
        return dict, (dict(self),)

    def __repr__(self) -> str:
        return f"<Gradients for {', '.join(self)}>"


class Linearization:
    """The traces of a model, and their derivatives there. `linearize` makes one.

    It keeps the wavefields until it is collected or released. Later changes to the arrays of the
    model and the survey do not reach it. Its results take no part in torch.autograd.
    """

    traces: Any
    """As `forward` returns them, bit for bit."""

    def __init__(self, problem: Problem) -> None:
        problem.read(copy=True)
        self._derivatives = Derivatives(problem)
        self.traces = self._derivatives.traces()

    def adjoint(self, residual: Any) -> Gradients:
        """The gradients of the sum of `residual` times the traces, whose shape it has.

        With `traces - observed` they are those of half the squared misfit. The time step and the
        absorbing layers count as fixed, which they are if the model has `max_speed`.
        """
        return Gradients(self._derivatives, self._derivatives.problem.residual(residual, copy=True))

    def born(self, *, speed: Any = None, density: Any = None, q: Any = None) -> Any:
        """Born modelling: the change of the traces, to first order, for these changes of the maps.

        `adjoint` is its transpose.
        """
        problem, given = self._derivatives.problem, {"speed": speed, "density": density, "q": q}
        changes = {
            name: problem.perturbation(name, v) for name, v in given.items() if v is not None
        }
        if not changes:
            raise InputError("born: needs a perturbation of speed, density or q")
        return self._derivatives.born(changes)

    def illumination(self) -> Any:
        """The integral over time of (dp/dt)², summed over the shots, in the model's shape."""
        return self._derivatives.illumination()

    def release(self) -> None:
        """Leaves the wavefields' memory to other calls. A later derivative computes them again."""
        self._derivatives.release()


def linearize(model: Acoustic, survey: Survey, **options: Unpack[Options]) -> Linearization:
    """Runs every shot as `forward` does, and keeps what the derivatives of the traces need."""
    return Linearization(Problem(model, survey, options))
