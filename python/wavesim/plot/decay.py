"""How sound dies away in a room: decay curves, and the reverberation time in each octave."""

from collections import Counter
from functools import partial

import numpy as np

from .data import PIXELS, Array, Run
from .request import MAX_LINES, Panel, Request
from .reverberation import Decay, decay_of
from .style import GREY, INK, Axes, Unit, amount

MAX_SAMPLES = 1 << 22  # of each trace
RAYS = 72


def is_enclosed(run: Run) -> bool:
    """Whether nine in ten straight lines from the first receiver meet an obstacle or a wall."""
    obstacles = run.obstacles()
    if not obstacles or not run.live().any():
        return False
    height, width = obstacles.values.shape
    x, y = run.positions("receiver")[:, run.live().argmax()]
    angles = 2 * np.pi * (np.arange(RAYS)[:, None] + 0.5) / RAYS
    steps = np.arange(0, np.hypot(height, width), 0.5)
    i = np.rint(np.interp(x, obstacles.x, range(width)) + steps * np.cos(angles)).astype(int)
    j = np.rint(np.interp(y, obstacles.y, range(height)) + steps * np.sin(angles)).astype(int)
    closed = {side: kind in ("rigid", "wall") for side, kind in run.sides.items()}
    beyond = (closed["top"], closed["bottom"]), (closed["left"], closed["right"])
    solid = np.pad(obstacles.values > 0, 1, constant_values=beyond)
    # A line ends at the first node outside the grid.
    outside = (i < 0) | (i >= width) | (j < 0) | (j >= height)
    met = solid[j.clip(-1, height) + 1, i.clip(-1, width) + 1] & (outside.cumsum(axis=1) <= 1)
    return bool(met.any(axis=1).mean() >= 0.9)


def is_room(request: Request) -> bool:
    """Whether walls enclose the receivers, or some absorb and the sound has a reverberation time.

    Under a lasting tone nothing decays.
    """
    run = request.run
    kinds = set(run.sides.values())
    if not kinds or not request.has_traces or 'wavelet = "sine"' in run.config:
        return False
    if (kinds <= {"rigid", "wall", "free"} and kinds != {"free"}) or is_enclosed(run):
        return True
    absorbs = "absorption = " in run.config
    return absorbs and any(not decay.problem for decay in Responses(request).decays())


def end_of_source(run: Run) -> float:
    """When the sources have emitted all but a thousandth of their energy, or 0 if unknown."""
    if len(run.file.get("wavelet", [])) == 0:
        return 0
    emitted = np.cumsum(run.file["wavelet"][:] ** 2)
    return float(run.file["wavelet_time"][np.searchsorted(emitted, 0.999 * emitted[-1])])


class Responses:
    """The traces of the chosen receivers."""

    def __init__(self, request: Request) -> None:
        traces = request.traces
        self.receivers = request.chosen(MAX_LINES)
        self.values = next(traces.blocks(self.receivers, MAX_SAMPLES))
        self.dt = traces.interval
        self.times = traces.start + self.dt * np.arange(len(self.values))
        self.start = end_of_source(request.run) - traces.start

    def decays(self, octave: float | None = None) -> list[Decay]:
        return [decay_of(trace, self.dt, octave, self.start) for trace in self.values.T]

    def octaves(self) -> Array:
        """The centres of the standard octaves whose energy is within 25 dB of the strongest's."""
        window = np.hanning(2 * len(self.values))[len(self.values) :, None]
        slopes = np.nan_to_num(np.diff(self.values, axis=0, prepend=self.values[:1]))
        power = (np.abs(np.fft.rfft(slopes * window, axis=0)) ** 2).sum(axis=1)[1:]
        frequencies = np.fft.rfftfreq(len(self.values), self.dt)[1:]
        numbers = np.rint(np.log2(frequencies / 1000)).astype(int)
        energy = np.bincount(numbers - numbers[0], power / frequencies**2)
        centres = 1000 * 2.0 ** np.arange(numbers[0], numbers[-1] + 1)
        # An octave's filter must fit below the Nyquist frequency, and many times into the record.
        energy[(centres * self.dt > 0.35) | (centres < 20 * frequencies[0])] = 0
        return np.array(centres[energy > 10**-2.5 * energy.max()])


def seconds(time: float) -> str:
    return amount(time, "s", 3) if time < 0.1 else f"{time:.2f} s"


def summary(decays: list[Decay]) -> str:
    """The mean reverberation time by the best measure that all traces with one allow."""
    measured = [decay for decay in decays if not decay.problem]
    if not measured:
        return Counter(decay.problem for decay in decays).most_common(1)[0][0]
    name = min(decay.measure for decay in measured)
    mean = np.mean([getattr(decay, name.lower()) for decay in measured])
    text = f"reverberation time {name} = {seconds(float(mean))}"
    return text + (f", mean of {len(measured)} receivers" if len(measured) > 1 else "")


def draw_decay(responses: Responses, axes: Axes) -> None:
    decays = responses.decays()
    # A long record is shown only until the curves have left the picture.
    end = max(np.count_nonzero(decay.curve > -70) for decay in decays)
    end = end if end > 1 else len(responses.times)
    shown = np.s_[: end : -(-end // PIXELS)]
    unit = Unit.fit(responses.times[shown], "s")
    times = responses.times[shown] / unit.size
    for receiver, decay in zip(responses.receivers, decays, strict=True):
        time = "" if decay.problem else f": {decay.measure} {seconds(decay.time)}"
        axes.plot(times, decay.curve[shown], label=f"{receiver}{time}")
    if measures := {decay.measure for decay in decays if not decay.problem}:
        bottom = -25 if "T20" in measures else -35
        axes.axhspan(bottom, -5, color=GREY, alpha=0.15, linewidth=0)
    axes.set(title=f"Decay: {summary(decays)}", xlabel=unit.label("time"))
    axes.set(ylabel="energy still to come (dB)", ylim=(-65, 2), xlim=times[[0, -1]])
    axes.grid()
    axes.legend(title="receiver", ncol=1 + len(decays) // 5, loc="best")


def draw_octaves(responses: Responses, axes: Axes) -> None:
    """The mean over the receivers, with bars from the least to the greatest."""
    octaves = responses.octaves()
    decays = [responses.decays(centre) for centre in octaves]
    styles = {"T30": ("o-", INK), "T20": ("s--", "C0"), "EDT": ("^:", "C1")}
    for shift, (name, (line, colour)) in enumerate(styles.items(), -1):
        times = np.ma.masked_invalid([[getattr(d, name.lower()) for d in row] for row in decays])
        if times.count():
            mean = times.mean(axis=1)
            reach = np.ma.abs([mean - times.min(axis=1), times.max(axis=1) - mean]).filled(0)
            places = np.arange(len(octaves)) + 0.05 * shift
            axes.errorbar(places, mean.filled(np.nan), reach, fmt=line, color=colour, label=name)
    nominal = {15.625: 16, 31.25: 31.5, 62.5: 63}
    axes.set_xticks(range(len(octaves)), [amount(nominal.get(f, f), "Hz") for f in octaves])
    axes.set(title="Reverberation time in each octave", ylabel="time (s)")
    axes.set_xlim(-0.5, max(len(octaves), 1) - 0.5)
    axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
    axes.grid()
    if axes.containers:
        axes.legend(ncol=3, loc="lower right")
    else:
        axes.text(0.5, 0.5, "none can be measured", ha="center", transform=axes.transAxes)


def decay(request: Request) -> list[Panel]:
    if not request.has_traces:
        return []
    responses = Responses(request)
    return [partial(draw_decay, responses), partial(draw_octaves, responses)]
