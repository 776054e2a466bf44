"""Traces side by side: the gather of a shot, and the section of a survey."""

from functools import partial

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator

from .data import PIXELS, Array, Run
from .gain import gained
from .request import Panel, Request
from .style import GREY, WAVES, Axes, Unit, colour_bar, edges, in_full, largest
from .traces import Traces

Envelope = tuple[Array, Array, Array]


def receiver_axis(run: Run, receivers: Array) -> tuple[Array, str] | None:
    """Positions and their label, if the receivers lie on a line at about even steps."""
    positions = run.positions("receiver")[:, receivers]
    longer = int(np.ptp(positions, axis=1).argmax())
    along = positions[longer]
    even = np.linspace(along[0], along[-1], len(along))
    if len(along) < 2 or not np.abs(along - even).max() < 0.25 * abs(even[1] - even[0]):
        return None
    unit = Unit.fit(np.ptp(along), "m")
    return even / unit.size, unit.label(f"receiver {'xy'[longer]}")


def draw_side_by_side(
    request: Request, envelope: Envelope, live: Array, across: Array, title: str, axes: Axes
) -> None:
    """Traces as the columns of an image, at evenly spaced places. Dead ones are grey."""
    times, low, high = envelope
    values, gain = gained(np.where(high >= -low, high, low), times, request.gain)
    limit = largest(values, request.clip)
    seconds, unit = Unit.fit(times, "s"), Unit.fit(limit, request.traces.units)
    frame = {"extent": (*edges(across), *edges(times / seconds.size)[::-1]), "aspect": "auto"}
    shown = axes.imshow(
        values / unit.size,
        cmap=WAVES,
        vmin=-limit / unit.size,
        vmax=limit / unit.size,
        interpolation="hanning" if len(across) >= 64 else "nearest",
        **frame,
    )
    title += f", {gain or 'no gain'}"
    if not live.all():
        grey = ListedColormap([GREY, (0, 0, 0, 0)])
        axes.imshow([live], cmap=grey, vmin=0, vmax=1, interpolation="nearest", **frame)
        title += "; dead traces in grey"
    axes.set(title=title, ylabel=seconds.label("time"))
    colour_bar(axes, shown, unit.label(request.quantity + (" × gain" if gain else "")), "both")


def number_columns(numbers: Array, label: str, axes: Axes) -> None:
    ticks = MaxNLocator(7, integer=True, steps=[1, 2, 5]).tick_values(0, len(numbers) - 0.5)
    ticks = np.unique(ticks[(ticks >= 0) & (ticks < len(numbers))].astype(int))
    axes.set_xticks(ticks, numbers[ticks])
    axes.set_xlabel(label)


def draw_gather(request: Request, title: str, axes: Axes) -> None:
    receivers = request.chosen()
    receivers = receivers[:: -(-len(receivers) // PIXELS)]
    across, label = receiver_axis(request.run, receivers) or (np.arange(len(receivers)), "")
    live = request.run.live()[receivers]
    draw_side_by_side(request, request.traces.envelope(receivers), live, across, title, axes)
    if label:
        axes.set_xlabel(label)
        in_full(axes, "x", across)
    else:
        number_columns(receivers, "receiver", axes)


def gather(request: Request) -> list[Panel]:
    return [partial(draw_gather, request, request.titled("Gather"))] if request.has_traces else []


def nearest_receiver(run: Run) -> int:
    """The live receiver nearest the source. Without sources, the first."""
    sources = run.sources()
    if sources.size == 0:
        return int(run.live().argmax())
    offsets = np.hypot(*(run.positions("receiver") - sources.mean(axis=1, keepdims=True)))
    return int(np.where(run.live(), offsets, np.inf).argmin())


def draw_section(request: Request, shots: Array, axes: Axes) -> None:
    fixed = request.chosen()[0] if request.receivers else None
    envelopes, live = [], []
    for run in map(request.run.at, shots.tolist()):
        receiver = nearest_receiver(run) if fixed is None else fixed
        envelopes.append(Traces(run, quantity=request.quantity).envelope(np.array([receiver])))
        live.append(run.live()[receiver])
    times, low, high = zip(*envelopes, strict=True)
    envelope = times[0], np.hstack(low), np.hstack(high)
    title = ("Nearest receiver" if fixed is None else f"Receiver {fixed}") + " of each shot"
    draw_side_by_side(request, envelope, np.array(live), np.arange(len(shots)), title, axes)
    number_columns(shots, "shot", axes)


def section(request: Request) -> list[Panel]:
    run = request.run
    if not run.is_result or not run.shots:
        return []
    done = np.flatnonzero(run.file["steps_done"][:] == run.number("steps"))
    if len(done) < 2 or run.at(int(done[0])).samples("traces") < 2:
        return []
    return [partial(draw_section, request, done[:: -(-len(done) // PIXELS)])]
