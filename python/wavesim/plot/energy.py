"""The energy over time, with the sentinels' events."""

from functools import partial

import numpy as np

from .data import Run
from .request import Panel, Request
from .style import INK, Axes, Unit, largest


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
