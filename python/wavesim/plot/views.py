"""The views. Each is a list of panels, and a panel draws itself on one pair of axes."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.colors import PowerNorm

from .data import BLOCK_VALUES, PIXELS, Array, CannotPlot, Image, Run, Traces
from .style import INK, WAVES, Axes, Plane, Unit, amount, colour_bar, edges, largest

Panel = Callable[[Axes], None]

MAX_LINES = 8  # traces in one panel, unless they are chosen


@dataclass(frozen=True)
class Request:
    run: Run
    other: Run | None
    time: float | None
    receivers: list[range] | None
    clip: float  # the percentile of the pressure at which colours saturate

    def field_limit(self, values: Array) -> float:
        """Clips half as many values of a field as of a gather, where the direct wave dominates."""
        return largest(values, (100 + self.clip) / 2)

    def chosen(self, most: int = sys.maxsize) -> Array:
        """The receivers that were asked for, or else up to `most`, evenly spread."""
        count = len(self.run.file["receiver"])
        if self.receivers is None:
            return np.array(np.linspace(0, count - 1, min(count, most)).round(), dtype=int)
        if max(each[-1] for each in self.receivers) >= count:
            raise CannotPlot(f"{self.run.name} has only receivers 0 to {count - 1}")
        return np.array([number for each in self.receivers for number in each])


def draw_medium(run: Run, name: str, quantity: str, unit: str, axes: Axes) -> None:
    image = run.image(f"medium/{name}")
    plane = Plane(axes, run, f"Model: {quantity}")
    if image.values.min() == image.values.max():
        plane.show(Image(np.zeros((1, 1)), image.x, image.y), cmap="Blues", vmin=-1, vmax=9)
        axes.set_title(f"Model: {quantity} {image.values.max():g} {unit}")
    else:
        shown = plane.show(image, cmap="YlGnBu")
        colour_bar(
            axes, shown, f"{quantity} ({unit})" if unit else f"{quantity}; blank if lossless"
        )
    plane.show_obstacles()
    plane.show_points()


def model(request: Request) -> list[Panel]:
    maps = [("speed", "speed", "m/s"), ("density", "density", "kg/m³"), ("q", "Q", "")]
    run = request.run
    return [partial(draw_medium, run, *each) for each in maps if each[0] in run.file["medium"]]


def receiver_axis(run: Run, receivers: Array) -> tuple[Array, str]:
    """Positions if they are evenly spaced along x or y; otherwise numbers."""
    for name, along in zip("xy", run.points("receiver")[:, receivers], strict=True):
        gaps = np.diff(along)
        if len(gaps) and gaps[0] != 0 and np.allclose(gaps, gaps[0], rtol=1e-3, atol=0):
            unit = Unit.fit(along, "m")
            return along / unit.size, unit.label(f"receiver {name}")
    return np.arange(len(receivers)), "receiver"


def draw_side_by_side(
    request: Request, envelope: tuple[Array, Array, Array], across: Array, axes: Axes
) -> None:
    """Traces as the columns of an image, at evenly spaced places."""
    times, low, high = envelope
    values = np.where(high >= -low, high, low)
    limit = largest(values, request.clip)
    seconds, pascals = Unit.fit(times, "s"), Unit.fit(limit, "Pa")
    shown = axes.imshow(
        values / pascals.size,
        extent=(*edges(across), *edges(times / seconds.size)[::-1]),
        aspect="auto",
        cmap=WAVES,
        vmin=-limit / pascals.size,
        vmax=limit / pascals.size,
        interpolation="hanning" if len(across) >= 64 else "nearest",
    )
    axes.set_ylabel(seconds.label("time"))
    colour_bar(axes, shown, pascals.label("pressure"), "both")


def number_columns(numbers: Array, axes: Axes) -> None:
    ticks = np.unique(np.linspace(0, len(numbers) - 1, 8).round().astype(int))
    axes.set_xticks(ticks, numbers[ticks])


def draw_gather(request: Request, traces: Traces, title: str, axes: Axes) -> None:
    receivers = request.chosen()
    receivers = receivers[:: -(-len(receivers) // PIXELS)]
    across, label = receiver_axis(request.run, receivers)
    draw_side_by_side(request, traces.envelope(receivers), across, axes)
    axes.set(title=title, xlabel=label)
    if label == "receiver":
        number_columns(receivers, axes)


def nearest_receiver(run: Run) -> Array:
    """The receiver nearest the source, as a list of one. Without sources, the first receiver."""
    sources = run.points("source")
    if sources.size == 0:
        return np.array([0])
    offsets = run.points("receiver") - sources.mean(axis=1, keepdims=True)
    return np.array([np.hypot(*offsets).argmin()])


def draw_section(request: Request, shots: Array, axes: Axes) -> None:
    fixed = request.chosen()[:1] if request.receivers else None
    runs = map(request.run.at, shots.tolist())
    each = [Traces(run).envelope(nearest_receiver(run) if fixed is None else fixed) for run in runs]
    times, low, high = zip(*each, strict=True)
    envelope = times[0], np.hstack(low), np.hstack(high)
    draw_side_by_side(request, envelope, np.arange(len(shots)), axes)
    which = "The nearest receiver" if fixed is None else f"Receiver {fixed[0]}"
    axes.set(title=f"{which} of each shot", xlabel="shot")
    number_columns(shots, axes)


def section(request: Request) -> list[Panel]:
    run = request.run
    if not run.is_result or not run.shots:
        return []
    done = np.flatnonzero(run.file["steps_done"][:] == run.number("steps"))
    if len(done) < 2 or run.at(int(done[0])).samples("traces") < 2:
        return []
    return [partial(draw_section, request, done[:: -(-len(done) // PIXELS)])]


def draw_traces(request: Request, traces: Traces, title: str, axes: Axes) -> None:
    """One above the other, each at its own scale, with its peak in the margin."""
    receivers = request.chosen(MAX_LINES)
    times, low, high = traces.envelope(receivers)
    seconds = Unit.fit(times, "s")
    for row in range(len(receivers)):
        values = np.column_stack([low[:, row], high[:, row]]).ravel()
        line = 0.55 * values / largest(values) - row
        axes.plot(times.repeat(2) / seconds.size, line, linewidth=0.7)
        peak = amount(np.abs(values).max(), "Pa")
        axes.text(1.01, -row, peak, transform=axes.get_yaxis_transform(), va="center", size=8)
    axes.set_yticks(-np.arange(len(receivers)), receivers)
    axes.margins(x=0)
    axes.set(title=f"{title}, each scaled to its peak", xlabel=seconds.label("time"))
    axes.set_ylabel("receiver")


def draw_spectra(request: Request, axes: Axes) -> None:
    receivers = request.chosen(MAX_LINES)
    frequencies, amplitudes = Traces(request.run).spectra(receivers)
    peak = largest(amplitudes)
    decibels = 20 * np.log10(np.maximum(amplitudes / peak, 1e-9))
    audible = frequencies[decibels.max(axis=1) > -60]
    top = min(1.15 * audible.max(initial=0), frequencies[-1]) or frequencies[-1]
    hertz, shown = Unit.fit(top, "Hz"), frequencies <= top
    for column, receiver in enumerate(receivers):
        axes.plot(frequencies[shown] / hertz.size, decibels[shown, column], lw=0.7, label=receiver)
    axes.set(title="Spectra", xlabel=hertz.label("frequency"), xlim=(0, top / hertz.size))
    axes.set(ylabel=f"amplitude (dB re {peak:.2g} Pa s)", ylim=(-80, 4))
    axes.grid()
    axes.legend(title="receiver", ncol=2, loc="upper right")


def of_traces(draw: Callable[[Request, Axes], None]) -> Callable[[Request], list[Panel]]:
    return lambda request: [partial(draw, request)] if request.run.samples("traces") > 1 else []


gather = of_traces(lambda asked, axes: draw_gather(asked, Traces(asked.run), "Gather", axes))
traces = of_traces(lambda asked, axes: draw_traces(asked, Traces(asked.run), "Traces", axes))
spectra = of_traces(draw_spectra)


def draw_field(request: Request, image: Image, title: str, axes: Axes) -> None:
    Plane(axes, request.run, title).show_waves(image, request.field_limit(image.values))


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
    image = run.image("snapshots", index) if index < count else run.image("final")
    return [partial(draw_field, request, image, f"Pressure at {amount(times[index], 's')}")]


def draw_map(run: Run, image: Image, title: str, axes: Axes) -> None:
    plane = Plane(axes, run, title)
    limit = largest(image.values, 99.8)
    unit = Unit.fit(limit, "Pa")
    shown = plane.show(image, unit.size, cmap="magma", norm=PowerNorm(0.7, 0, limit / unit.size))
    plane.show_obstacles()
    colour_bar(axes, shown, unit.label("pressure"), "max")


def draw_phase(run: Run, image: Image, title: str, axes: Axes) -> None:
    plane = Plane(axes, run, title)
    shown = plane.show(image, cmap="twilight", vmin=-np.pi, vmax=np.pi, interpolation_stage="rgba")
    plane.show_obstacles()
    colour_bar(axes, shown, "phase (rad)")


def maps(request: Request) -> list[Panel]:
    run = request.run
    titles = {"peak": "Peak pressure", "rms": "RMS pressure"}
    panels: list[Panel] = [
        partial(draw_map, run, run.image(name), title)
        for name, title in titles.items()
        if run.has(name)
    ]
    for k, frequency in enumerate(run.file["frequency"] if run.has("amplitude") else []):
        at = amount(frequency, "Hz")
        panels.append(partial(draw_map, run, run.image("amplitude", k), f"Amplitude at {at}"))
        panels.append(partial(draw_phase, run, run.image("phase", k), f"Phase at {at}"))
    return panels


def draw_energy(run: Run, axes: Axes) -> None:
    times, values = run.energy()
    events = run.events()
    seconds, peak = Unit.fit(times, "s"), largest(values)
    decibels = 10 * np.log10(np.where(values > 0, values / peak, np.nan))
    axes.plot(times / seconds.size, decibels, color=INK, marker="." if len(times) < 60 else "")
    kinds = [f"{event['sentinel']}: {event['verdict']}" for event in events]
    for number, kind in enumerate(dict.fromkeys(kinds)):
        steps = [event["step"] for event, its in zip(events, kinds, strict=True) if its == kind]
        axes.vlines(
            *(np.array(steps) * run.number("dt") / seconds.size, 0, 1),
            transform=axes.get_xaxis_transform(),
            colors=f"C{number + 1}",
            linestyles="--",
            label=kind,
        )
    if events:
        axes.legend(title="sentinel: verdict")
    told = {0: "no sentinel fired", 1: "1 sentinel event"}
    axes.set_title(f"Energy; {told.get(len(events), f'{len(events)} sentinel events')}")
    axes.set(xlabel=seconds.label("time"), ylabel="energy (dB re its peak)")
    axes.set_ylim(bottom=min(max(axes.get_ylim()[0], -150), -1))
    axes.set_ylim(top=-0.05 * axes.get_ylim()[0])
    axes.set_xlim(left=times[0] / seconds.size)
    axes.grid()


def energy(request: Request) -> list[Panel]:
    return [partial(draw_energy, request.run)] if request.run.energy().size > 2 else []


def draw_misfit(request: Request, difference: Traces, axes: Axes) -> None:
    assert difference.minus
    receivers = request.chosen()
    rows = max(BLOCK_VALUES // len(receivers), 1)
    error, norm = (
        np.sqrt(sum((block**2).sum(axis=0) for block in each.blocks(receivers, rows)))
        for each in (difference, Traces(difference.minus))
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
    if same_sampling(run, other) and len(change := Traces(run, other)) > 1:
        draw = draw_gather if len(request.chosen()) > MAX_LINES else draw_traces
        panels += [partial(draw, request, change, "Difference of traces")]
        panels += [partial(draw_misfit, request, change)]
    if run.has("final") and other.has("final"):
        a, b = run.image("final"), other.image("final")
        same_time = np.isclose(run.end_time, other.end_time, rtol=1e-9, atol=0)
        if same_time and a.values.shape == b.values.shape:
            at = amount(run.end_time, "s")
            equal = np.array_equal(a.values, b.values)
            title = f"{'No difference' if equal else 'Difference'} at {at}"
            panels += [partial(draw_field, request, Image(a.values - b.values, a.x, a.y), title)]
    return panels


def overview(request: Request) -> list[Panel]:
    """The model, the field, the traces, and then other views while there is room."""
    if not request.run.is_result:
        return model(request)
    heard = gather(request) if len(request.chosen()) > MAX_LINES else traces(request)
    rest = [section, maps, spectra, energy]
    if request.run.events():
        rest.insert(0, rest.pop())
    panels = model(request)[:1] + snapshot(request) + heard
    return (panels + [panel for view in rest for panel in view(request)[:1]])[:4]


@dataclass(frozen=True)
class View:
    panels: Callable[[Request], list[Panel]]
    shows: str
    needs: str


VIEWS = {
    "overview": View(overview, "the model, a snapshot, the traces and more", "a model"),
    "model": View(model, "the medium, with sources and receivers", "a model"),
    "gather": View(gather, "all traces as one image", "a run with receivers"),
    "section": View(
        section, "one trace of each shot, side by side", "receivers and two finished shots"
    ),
    "traces": View(traces, "a few traces as lines", "a run with receivers"),
    "spectra": View(spectra, "their amplitude spectra", "a run with receivers"),
    "snapshot": View(snapshot, "the pressure at one time", "snapshots, or a run that has ended"),
    "maps": View(maps, "peak, RMS, amplitude and phase", "output.maps, and a run that has ended"),
    "energy": View(
        energy, "energy over time, with sentinel events", "a single run with sentinels on"
    ),
    "difference": View(
        difference,
        "FILE minus OTHER",
        "a second result with the same receivers or grid, and the same time.dt",
    ),
}
