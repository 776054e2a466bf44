"""The optimised weights of the stencil against Taylor's, over a long path."""

from collections.abc import Iterator

import physics_exact as exact
from physics_accuracy import expected, shoot, uniform
from physics_run import Finding, Solver, worst_error


def optimized_weights(solver: Solver) -> Iterator[Finding]:
    """The closed form has the time steps' dispersion, so only the stencil's is left."""
    source, receiver = (1.0, 1.0), (51.0, 1.0)

    def error(order: int, density: int, weights: str) -> float:
        config = uniform((52, 2), density, 0.45, 54.0)
        config["scheme"] = {"order": order, "weights": weights}
        wanted = expected(config, exact.green(source, [receiver]), leapfrog=True)
        return worst_error(shoot(solver, config, source, receiver), wanted)

    grids = [(8, 10, 0.012), (6, 14, 0.012), (4, 30, 0.015)]
    for order, density, limit in grids[: 2 if solver.quick else None]:
        optimized, taylor = (error(order, density, weights) for weights in ("optimized", "taylor"))
        name = f"Optimised weights after 50 wavelengths of {density} points, order {order}"
        yield Finding(name, optimized, limit)
        yield Finding("The same over the error with Taylor's weights", optimized / taylor, 0.6)
