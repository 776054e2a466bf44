"""The derivatives of a problem's traces, for `linearize` and for autograd."""

import weakref
from collections.abc import Iterable, Mapping
from typing import Any

from . import _header, _solver
from ._arrays import Array
from ._problem import Problem


def _pop(held: list[_solver.Solver]) -> _solver.Solver | None:
    try:
        return held.pop()
    except IndexError:
        return None


def _give_back(held: list[_solver.Solver]) -> None:
    while solver := _pop(held):
        _solver.give_back(solver)


class Derivatives:
    """Holds a solver, and so the wavefields, from one call to the next.

    After `release`, or while another thread has that solver, a call takes one from the pool, and
    the C library computes the wavefields again. The problem's arrays must be copies.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._held: list[_solver.Solver] = []
        # Not __del__: in a reference cycle, the solver would be collected and closed before that.
        weakref.finalize(self, _give_back, self._held)

    def release(self) -> None:
        _give_back(self._held)

    def _run(self, name: str, *arguments: object) -> None:
        solver = _pop(self._held)
        if not solver or not solver.is_usable:
            solver = _solver.take(self.problem)
        try:
            solver.run(name, self.problem, *arguments)
        finally:
            self._held.append(solver)

    def traces(self) -> Any:
        traces = self.problem.empty(self.problem.traces_shape)
        self._run("linearize", self.problem.describe(traces))
        return traces.value

    def adjoint(self, residual: Array, names: Iterable[str]) -> dict[str, Any]:
        """The gradients for the arguments that are named, each of its argument's shape."""
        problem, outputs = self.problem, _header.Gradients()
        gradients = {name: problem.empty(problem.shapes[name]) for name in names}
        for name, gradient in gradients.items():
            setattr(outputs, "wavelets" if name == "wavelet" else name, problem.describe(gradient))
        self._run("adjoint", problem.describe(residual), outputs)
        return {name: g.summed_to(problem.given[name].shape) for name, g in gradients.items()}

    def born(self, perturbations: Mapping[str, Array]) -> Any:
        problem = self.problem
        inputs = {name: problem.describe(array) for name, array in perturbations.items()}
        traces = problem.empty(problem.traces_shape)
        self._run("born", _header.Perturbation(**inputs), problem.describe(traces))
        return traces.value

    def illumination(self) -> Any:
        map = self.problem.empty(self.problem.shape)
        self._run("illumination", self.problem.describe(map))
        return map.value
