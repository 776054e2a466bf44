"""`forward` as an operation of torch.autograd. Only a tensor that requires grad imports this.

It takes two nodes, joined by a scalar on the CPU. Autograd runs a node whose output is on a GPU on
a thread of its own, where Ctrl-C is not seen and a warning has no caller. So the node of the traces
only keeps their gradient, and that of the scalar runs the adjoint, on the thread of `backward`.
The scalar's gradient is the key to what was kept, so several threads may run `backward` at once.
"""

from dataclasses import dataclass, field
from typing import Any

import torch

from ._arrays import Array
from ._derivatives import Derivatives
from ._errors import InputError
from ._problem import Problem


@dataclass
class _Shared:
    """What the two nodes share. It must not hold their outputs, which hold the nodes."""

    derivatives: Derivatives
    inputs: dict[str, torch.Tensor]
    # Each as autograd gave it, and dense.
    residuals: dict[int, tuple[torch.Tensor, Array]] = field(default_factory=dict)


def _scalar(value: int) -> torch.Tensor:
    return torch.tensor(value, dtype=torch.float64, device="cpu")


class _Adjoint(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, shared: _Shared, *_inputs: torch.Tensor) -> torch.Tensor:
        ctx.shared = shared
        return _scalar(0)

    @staticmethod
    def backward(ctx: Any, key: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        shared = ctx.shared
        residual, dense = shared.residuals.pop(int(key.item()))
        try:
            gradients = shared.derivatives.adjoint(dense, shared.inputs)
        finally:
            shared.derivatives.release()
        results = [gradients[name].to(tensor) for name, tensor in shared.inputs.items()]
        if torch.is_grad_enabled():  # by create_graph
            results = [
                _NotDifferentiable.apply(result, residual, *shared.inputs.values())
                for result in results
            ]
        return None, *results


class _Traces(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, shared: _Shared, _scalar: torch.Tensor) -> torch.Tensor:
        ctx.shared = shared
        return shared.derivatives.traces()

    @staticmethod
    def backward(ctx: Any, residual: torch.Tensor) -> tuple[None, torch.Tensor]:
        dense = ctx.shared.derivatives.problem.residual(residual, copy=False)
        ctx.shared.residuals[id(dense)] = residual, dense
        return None, _scalar(id(dense))


class _NotDifferentiable(torch.autograd.Function):  # type: ignore[misc]
    """Marks a gradient, so that a second derivative is an error and not silently zero."""

    @staticmethod
    def forward(_ctx: Any, gradient: torch.Tensor, *_inputs: torch.Tensor) -> torch.Tensor:
        return gradient.clone()

    @staticmethod
    def backward(_ctx: Any, _gradient: torch.Tensor) -> None:
        raise NotImplementedError("wavesim has no second derivatives; see Linearization.born")


def forward(problem: Problem) -> torch.Tensor:
    inputs = {name: array.value for name, array in problem.given.items() if array.requires_grad}
    if problem.library is not torch:
        raise InputError(
            f"{next(iter(inputs))}: requires grad, so the other arrays must be torch's or NumPy's"
        )
    problem.read(copy=True)
    shared = _Shared(Derivatives(problem), inputs)
    return _Traces.apply(shared, _Adjoint.apply(shared, *inputs.values()))
