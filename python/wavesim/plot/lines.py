"""A few traces as lines, and their spectra."""

from functools import partial

import numpy as np

from .request import MAX_LINES, Panel, Request
from .style import Axes, Unit, amount, largest


def draw_traces(request: Request, title: str, axes: Axes) -> None:
    """One above the other, each at its own scale, with its peak in the margin."""
    receivers = request.chosen(MAX_LINES)
    times, low, high = request.traces.envelope(receivers)
    live = request.run.live()[receivers]
    seconds = Unit.fit(times, "s")
    for row in range(len(receivers)):
        values = np.column_stack([low[:, row], high[:, row]]).ravel()
        line = 0.55 * values / largest(values) - row
        axes.plot(times.repeat(2) / seconds.size, line, linewidth=0.7)
        peak = amount(np.abs(values).max(), request.traces.units) if live[row] else "dead"
        axes.text(1.01, -row, peak, transform=axes.get_yaxis_transform(), va="center", size=8)
    axes.set_yticks(-np.arange(len(receivers)), receivers)
    axes.margins(x=0)
    axes.set(title=f"{title}, each scaled to its peak", xlabel=seconds.label("time"))
    axes.set_ylabel("receiver")


def draw_spectra(request: Request, axes: Axes) -> None:
    receivers = request.chosen(MAX_LINES)
    frequencies, amplitudes = request.traces.spectra(receivers)
    peak = largest(amplitudes)
    decibels = 20 * np.log10(np.maximum(amplitudes / peak, 1e-9))
    audible = frequencies[decibels.max(axis=1) > -60]
    top = min(1.15 * audible.max(initial=0), frequencies[-1]) or frequencies[-1]
    hertz, shown = Unit.fit(top, "Hz"), frequencies <= top
    for column, receiver in enumerate(receivers):
        axes.plot(frequencies[shown] / hertz.size, decibels[shown, column], lw=0.7, label=receiver)
    axes.set(
        title=request.titled("Spectra"),
        xlabel=hertz.label("frequency"),
        xlim=(0, top / hertz.size),
    )
    units = f"{request.traces.units} s".replace("m/s s", "m")
    axes.set(ylabel=f"amplitude (dB re {peak:.2g} {units})", ylim=(-80, 4))
    axes.grid()
    axes.legend(title="receiver", ncol=2, loc="upper right")


def traces(request: Request) -> list[Panel]:
    return [partial(draw_traces, request, request.titled("Traces"))] if request.has_traces else []


def spectra(request: Request) -> list[Panel]:
    return [partial(draw_spectra, request)] if request.has_traces else []
