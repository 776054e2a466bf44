"""Reads a result's traces, a block at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .data import BLOCK_VALUES, PIXELS, Array, Run

DATASETS = {"pressure": "traces", "vx": "traces_vx", "vy": "traces_vy"}


@dataclass(frozen=True)
class Traces:
    """The traces of a run, or their difference from another run's over the times that both have."""

    run: Run
    minus: Run | None = None
    quantity: str = "pressure"

    @property
    def units(self) -> str:
        return self.run.units(DATASETS[self.quantity])

    @property
    def runs(self) -> list[Run]:
        return [self.run, self.minus] if self.minus else [self.run]

    @property
    def interval(self) -> float:
        return float(self.run.number("dt") * self.run.number("trace_every"))

    @property
    def start(self) -> float:
        return max(float(run.file["time"][0]) for run in self.runs)

    def skipped(self, run: Run) -> int:
        return round((self.start - float(run.file["time"][0])) / self.interval)

    def __len__(self) -> int:
        return max(min(run.samples("traces") - self.skipped(run) for run in self.runs), 0)

    def blocks(self, receivers: Array, rows: int) -> Iterator[Array]:
        """[time, receiver] in turn, `rows` at a time."""
        for first in range(0, len(self), rows):
            last = min(first + rows, len(self))
            parts = [self.read(run, receivers, first, last) for run in self.runs]
            yield parts[0] - parts[1] if self.minus else parts[0]

    def read(self, run: Run, receivers: Array, first: int, last: int) -> Array:
        traces = run.file[DATASETS[self.quantity]]
        first, last = first + self.skipped(run), last + self.skipped(run)
        rows = max(BLOCK_VALUES // traces.shape[-1], 1)
        stretches = (np.s_[k : min(k + rows, last)] for k in range(first, last, rows))
        parts = [traces[(*run.lead, stretch)][:, receivers] for stretch in stretches]
        return np.asarray(np.concatenate(parts), dtype=float)

    def envelope(self, receivers: Array) -> tuple[Array, Array, Array]:
        """Times, and the least and greatest value at each: thinning out would lose the peaks."""
        merged = -(-len(self) // (2 * PIXELS))
        low, high = [], []
        for block in self.blocks(receivers, merged * -(-BLOCK_VALUES // (merged * len(receivers)))):
            starts = np.arange(0, len(block), merged)
            low.append(np.minimum.reduceat(block, starts))
            high.append(np.maximum.reduceat(block, starts))
        times = self.start + self.interval * np.arange(0, len(self), merged)
        return times, np.concatenate(low), np.concatenate(high)

    def spectra(self, receivers: Array) -> tuple[Array, Array]:
        """Frequencies, and spectral amplitudes. Long traces add up the power of their segments."""
        length = min(len(self), 1 << 18)
        power = np.zeros((length + 1, len(receivers)))
        for block in self.blocks(receivers, length):
            # A trace is cut off at its end, which must not show as high frequencies.
            fade = np.sin(np.pi / 2 * np.minimum(np.linspace(20, 0, len(block)), 1)) ** 2
            if len(self) > length:
                fade = fade * fade[::-1]
            power += np.abs(np.fft.rfft(block * fade[:, None], 2 * length, axis=0)) ** 2
        return np.fft.rfftfreq(2 * length, self.interval), np.sqrt(power) * self.interval
