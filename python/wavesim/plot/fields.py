"""The pressure at one time."""

from functools import partial
from typing import Any

import numpy as np

from .data import Array, Image, Run
from .plane import Plane
from .request import Panel, Request
from .style import Axes, amount, largest


def draw_field(request: Request, image: Image, title: str, axes: Axes) -> None:
    Plane(axes, request.run, title).show_waves(image, request.field_limit(image.values))


def offset_of(values: Array) -> float:
    """The level that a pulse with a mean has left in a room, if it would hide the waves; or 0."""
    sounding = values[np.abs(values) > 1e-6 * largest(values)]
    low, middle, high = np.percentile(sounding, [2, 50, 98]) if sounding.size else (0, 0, 0)
    return float(middle) if high - low < abs(middle) else 0


def draw_pressure(request: Request, time: float, source: tuple[Any, ...], axes: Axes) -> None:
    """`source` is a dataset, with an index if it holds many fields."""
    image = request.run.image(*source)
    title = f"Pressure at {amount(time, 's')}"
    has_obstacles = "obstacle" in request.run.file["medium"]
    is_open = "absorbing" in request.run.sides.values() and not has_obstacles
    if not is_open and (offset := offset_of(image.values)):
        title += f", less an offset of {amount(offset, 'Pa')}"
        waves = np.where(np.abs(image.values) > 0.01 * abs(offset), image.values - offset, 0)
        image = Image(waves, image.x, image.y)
    elif image.values.any():
        title += f": peak {amount(largest(request.run.maxima(*source).values), 'Pa')}"
    draw_field(request, image, title, axes)


def draw_reconstruction(run: Run, axes: Axes) -> None:
    image = run.image("final")
    peak = largest(image.values)
    plane = Plane(axes, run, f"Reconstruction by time reversal: peak {amount(peak, 'Pa')}")
    plane.show_waves(image, peak, clipped=False)


def is_time_reversal(run: Run) -> bool:
    return "reverse = true;" in run.config


def default_snapshot(run: Run) -> int:
    """The first snapshot by which strong waves have covered 70% of the area that they reach."""
    last = run.samples("snapshots") - 1
    tried = np.union1d(np.linspace(0, last, 16).astype(int), np.geomspace(1, last, 12).astype(int))
    sizes = [np.abs(run.image("snapshots", k).values[::4, ::4]) for k in tried]
    power = np.array([np.sum(size**2) for size in sizes])
    active = np.array([size > 0.02 * largest(size) for size in sizes])
    active[power < 0.1 * power.max()] = False
    spread = np.logical_or.accumulate(active).mean(axis=(1, 2))
    return int(tried[np.argmax(spread >= 0.7 * spread.max())])


def snapshot(request: Request) -> list[Panel]:
    """The snapshot or final field nearest to the time that was asked for."""
    run = request.run
    if request.time is None and is_time_reversal(run) and run.has("final") and run.is_finished:
        return [partial(draw_reconstruction, run)]
    count = run.samples("snapshots")
    times = list(run.file["snapshot_time"][:count]) if count else []
    if run.has("final"):
        times.append(run.end_time)
    if not times:
        return []
    if request.time is not None:
        index = int(np.argmin(np.abs(np.array(times) - request.time)))
    else:
        index = default_snapshot(run) if count > 1 else len(times) - 1
    source = ("snapshots", index) if index < count else ("final",)
    return [partial(draw_pressure, request, times[index], source)]
