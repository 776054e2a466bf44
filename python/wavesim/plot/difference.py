"""One result minus another."""

from functools import partial

import numpy as np

from .data import BLOCK_VALUES, Image, Run
from .fields import draw_field
from .gathers import draw_gather
from .lines import draw_traces
from .request import MAX_LINES, Panel, Request
from .style import INK, Axes, amount
from .traces import Traces


def draw_misfit(request: Request, axes: Axes) -> None:
    difference = request.traces
    assert difference.minus
    receivers = request.chosen()
    rows = max(BLOCK_VALUES // len(receivers), 1)
    error, norm = (
        np.sqrt(sum((block**2).sum(axis=0) for block in each.blocks(receivers, rows)))
        for each in (difference, Traces(difference.minus, quantity=request.quantity))
    )
    misfit = np.divide(error, norm, out=np.full(len(receivers), np.nan), where=norm > 0)
    axes.plot(receivers, misfit, ".", color=INK)
    title = "Difference of each trace" if np.any(error) else "The traces are equal"
    axes.set(title=title, xlabel="receiver", ylabel="relative L2")
    axes.locator_params(axis="x", integer=True)
    axes.ticklabel_format(axis="y", scilimits=(-2, 3))
    axes.set_ylim(bottom=0)
    axes.grid()


def same_sampling(run: Run, other: Run) -> bool:
    return (
        min(run.samples("traces"), other.samples("traces")) > 1
        and len(run.file["receiver"]) == len(other.file["receiver"])
        and bool(np.isclose(Traces(run).interval, Traces(other).interval, rtol=1e-9, atol=0))
    )


def difference(request: Request) -> list[Panel]:
    run, other = request.run, request.other
    if other is None:
        return []
    panels: list[Panel] = []
    if request.has_traces and same_sampling(run, other) and len(request.traces) > 1:
        draw = draw_gather if len(request.chosen()) > MAX_LINES else draw_traces
        panels += [partial(draw, request, "Difference of traces")]
        panels += [partial(draw_misfit, request)]
    if run.has("final") and other.has("final"):
        a, b = run.image("final"), other.image("final")
        same_time = np.isclose(run.end_time, other.end_time, rtol=1e-9, atol=0)
        if same_time and a.values.shape == b.values.shape:
            at = amount(run.end_time, "s")
            equal = np.array_equal(a.values, b.values)
            title = f"{'No difference' if equal else 'Difference'} at {at}"
            panels += [partial(draw_field, request, Image(a.values - b.values, a.x, a.y), title)]
    return panels
