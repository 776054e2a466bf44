"""What the user asked for. A view turns it into panels, each of which draws on one pair of axes."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .data import Array, CannotPlot, Run
from .style import Axes, largest
from .traces import Traces

Panel = Callable[[Axes], None]

MAX_LINES = 8  # traces in one panel, unless they are chosen


@dataclass(frozen=True)
class Request:
    run: Run
    other: Run | None = None
    time: float | None = None
    receivers: list[range] | None = None
    quantity: str = "pressure"  # of the traces
    clip: float = 98  # the percentile at which the colours of gathers and fields saturate
    gain: str | float = "auto"  # of gathers: a name, or a power of time
    decibels: float | None = 40  # the range of maps, or None for a linear scale

    @property
    def traces(self) -> Traces:
        return Traces(self.run, self.other, self.quantity)

    @property
    def has_traces(self) -> bool:
        return self.run.samples("traces") > 1 and len(self.run.receivers()) > 0

    def titled(self, title: str) -> str:
        return title if self.quantity == "pressure" else f"{title} of {self.quantity}"

    def field_limit(self, values: Array) -> float:
        """Clips half as many values of a field as of a gather, where the direct wave dominates."""
        return largest(values, (100 + self.clip) / 2)

    def chosen(self, most: int = sys.maxsize) -> Array:
        """The receivers that were asked for, or else up to `most` live ones, evenly spread."""
        there = self.run.receivers()
        if self.receivers is not None:
            if max(each[-1] for each in self.receivers) >= len(there):
                raise CannotPlot(f"{self.run.name} has only receivers 0 to {len(there) - 1}")
            return np.array([number for each in self.receivers for number in each])
        live = self.run.live()
        pool = np.flatnonzero(live) if live.any() else there
        spread = np.linspace(0, len(pool) - 1, min(len(pool), most))
        return np.array(pool[spread.round().astype(int)])
