"""The maps that a run accumulates."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib import colormaps

from .data import Image, Run
from .peaks import Peak, Peaks
from .plane import Plane
from .request import Panel, Request
from .style import Axes, Unit, amount, colour_bar, largest

LEVELS = colormaps["magma"].with_extremes(bad="lime")


@dataclass(frozen=True)
class Map:
    dataset: str
    title: str
    quantity: str = "pressure"
    decibels: int = 20  # in a factor of ten
    index: tuple[int, ...] = ()


MAPS = [
    Map("peak", "Peak pressure"),
    Map("peak_negative", "Peak negative pressure"),
    Map("rms", "RMS pressure"),
    Map("intensity", "Intensity", "intensity", 10),
    Map("heating", "Heating", "heating", 10),
]


def mark(plane: Plane, peak: Peak, name: str, colour: str, with_widths: bool = True) -> None:
    place = np.array(peak.place)
    label = f"{name} at {plane.place(place)}"
    if with_widths and peak.widths:
        widths = (f"{amount(size, 'm', 3)} in {axis}" for axis, size in peak.widths.items())
        label += f"\nwidth at −6 dB: {', '.join(widths)}"
    plane.mark(place[:, None], label, 70, facecolors="none", edgecolors=colour, linewidths=1.2)


def draw_map(request: Request, drawn: Map, axes: Axes) -> None:
    """The colours end at the maximum, which is marked, as is a focus elsewhere."""
    run = request.run
    peaks = Peaks(run, drawn.dataset, drawn.index, 0.25 ** (10 / drawn.decibels))
    image = peaks.image
    peak, units = largest(image.values), run.units(drawn.dataset)
    plane = Plane(axes, run, f"{drawn.title}: 0 everywhere")
    if request.decibels:
        levels = drawn.decibels * np.log10(np.maximum(image.values / peak, 1e-300))
        limits = {"vmin": -request.decibels, "vmax": 0}
        shown = plane.show(Image(levels, image.x, image.y), cmap=LEVELS, **limits)
        colour_bar(axes, shown, f"{drawn.quantity} (dB re maximum)", "min")
    else:
        unit = Unit.fit(peak, units)
        shown = plane.show(image, unit.size, cmap=LEVELS, vmin=0, vmax=peak / unit.size)
        colour_bar(axes, shown, unit.label(drawn.quantity))
    plane.show_obstacles()
    if not image.values.any():
        return
    axes.set_title(f"{drawn.title}: max {amount(peak, units)}")
    plane.legend.clear()
    maximum, focus = peaks.maximum(), peaks.focus()
    is_apart = focus is not None and focus.value < maximum.value
    mark(plane, maximum, "maximum", "#00a8e8", with_widths=not is_apart)
    if focus and is_apart:
        mark(plane, focus, f"focus of {amount(focus.value, units)}", "#2f9e44")
    plane.show_legend(columns=1)


def draw_phase(run: Run, index: int, title: str, axes: Axes) -> None:
    plane = Plane(axes, run, title)
    image = run.image("phase", index)
    shown = plane.show(image, cmap="twilight", vmin=-np.pi, vmax=np.pi, interpolation_stage="rgba")
    plane.show_obstacles()
    colour_bar(axes, shown, "phase (rad)")


def frequencies(run: Run) -> list[str]:
    return [amount(each, "Hz") for each in run.file["frequency"]] if run.has("amplitude") else []


def levels(request: Request) -> list[Panel]:
    """Every map but the phases."""
    drawn = [each for each in MAPS if request.run.has(each.dataset)]
    for k, at in enumerate(frequencies(request.run)):
        drawn.append(Map("amplitude", f"Amplitude at {at}", index=(k,)))
    return [partial(draw_map, request, each) for each in drawn]


def phases(request: Request) -> list[Panel]:
    run = request.run
    return [partial(draw_phase, run, k, f"Phase at {at}") for k, at in enumerate(frequencies(run))]


def maps(request: Request) -> list[Panel]:
    return levels(request) + phases(request)
