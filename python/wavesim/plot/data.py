"""Reads a result for drawing, never more of it at once than a picture can show."""

import copy
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

PIXELS = 2000  # along a side
BLOCK_VALUES = 1 << 22


class CannotPlot(Exception):
    """A problem that the user can correct."""


@dataclass(frozen=True)
class Image:
    values: Array  # [y, x]
    x: Array
    y: Array


class Run:
    """A result, of which only the committed part counts, or a model without a run.

    Of a survey it shows one shot.
    """

    def __init__(self, path: Path, name: str, shot: int = 0) -> None:
        self.path = path
        self.name = name
        self.file = h5py.File(path, "r", locking=False)
        kind = bytes(self.file.attrs.get("format", b"")).decode()
        if kind not in ("wavesim result", "wavesim model"):
            raise CannotPlot(f"{path} is not a wavesim result; plot takes a result or a config")
        self.is_result = kind == "wavesim result"
        self.shots = len(self.file.get("shot", []))  # 0 unless it is a survey
        if self.shots and not 0 <= shot < self.shots:
            raise CannotPlot(f"{name} has only shots 0 to {self.shots - 1}")
        self.select_shot(shot)

    def select_shot(self, shot: int) -> None:
        self.shot = shot
        self.lead = (shot,) if self.shots else ()  # leading indices of per-shot datasets
        self.steps_done = int(self.file["steps_done"][self.lead]) if self.is_result else -1

    def at(self, shot: int) -> "Run":
        other = copy.copy(self)
        other.select_shot(shot)
        return other

    def number(self, name: str) -> Any:
        return self.file.attrs[name]

    @property
    def end_time(self) -> float:
        return float(self.steps_done * self.number("dt"))

    def samples(self, series: str) -> int:
        """How many of "traces" or "snapshots" have been committed."""
        if self.steps_done < 0 or self.file[series].size == 0:
            return 0
        every = self.number("trace_every" if series == "traces" else "snapshot_every")
        return int(self.steps_done // every + 1 + -self.number("first_step") // every)

    def has(self, plane: str) -> bool:
        """Whether the final field or an accumulated map is there; they are written together."""
        if not self.is_result or plane not in self.file:
            return False
        commits = [row[:5] for row in self.file["run/commits"][self.lead].tolist()]
        return any(step == self.steps_done and final > 0 for _, step, _, _, final in commits)

    def points(self, kind: str) -> Array:
        """[x or y, point] of each "source" or "receiver"."""
        both = np.array([self.file[f"{kind}_{axis}"][self.lead] for axis in "xy"])
        return np.array(both[:, ~np.isnan(both[0])])

    def shot_points(self) -> Array:
        """[x or y, shot]: the middle of each shot's sources, if it is a survey that has any."""
        if not self.shots or len(self.file["source"]) == 0:
            return np.empty((2, 0))
        both = np.ma.masked_invalid([self.file[f"source_{axis}"][:] for axis in "xy"])
        return np.array(both.mean(axis=2).filled(np.nan))

    def image(self, name: str, *index: int) -> Image:
        dataset = self.file[name]
        stride = -(-max(dataset.shape[-2:]) // PIXELS)
        y, x = (axis[0][::stride] for axis in list(dataset.dims)[-2:])
        thinned = np.s_[::stride]
        lead = () if name.startswith("medium/") else self.lead
        return Image(dataset[(*lead, *index, thinned, thinned)].astype(float), x, y)

    def medium(self, name: str) -> Image | None:
        return self.image(f"medium/{name}") if name in self.file["medium"] else None

    def energy(self) -> Array:
        """[time or energy, entry]."""
        if not self.is_result or self.shots:
            return np.empty((2, 0))
        history = self.file["run/energy"][:, :2]
        return np.array((history[history[:, 0] <= self.steps_done] * [self.number("dt"), 1]).T)

    def has_input(self, path: Path) -> bool:
        """Whether the config names this file, such as a mask."""
        config = os.fsdecode(bytes(self.file["config"][()]))
        quoted = re.findall(r'\bfile = "((?:[^"\\]|\\.)*)"', config)
        named = (Path(re.sub(r"\\(.)", r"\1", name)) for name in quoted)
        return path.resolve() in map(Path.resolve, named)

    def events(self) -> list[dict[str, Any]]:
        log = self.path.with_name(self.path.name.removesuffix(".h5") + ".events.jsonl")
        lines = log.read_text(encoding="utf-8").split("\n") if log.exists() else []
        return [
            json.loads(line) for line in lines[:-1]
        ]  # the last is empty, or still being written


@dataclass(frozen=True)
class Traces:
    """The traces of a run, or their difference from another run's over the times that both have."""

    run: Run
    minus: Run | None = None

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
        traces = run.file["traces"]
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
        """Frequencies, and amplitudes in Pa s. Long traces add up the power of their segments."""
        length = min(len(self), 1 << 18)
        power = np.zeros((length + 1, len(receivers)))
        for block in self.blocks(receivers, length):
            # A trace is cut off at its end, which must not show as high frequencies.
            fade = np.sin(np.pi / 2 * np.minimum(np.linspace(20, 0, len(block)), 1)) ** 2
            if len(self) > length:
                fade = fade * fade[::-1]
            power += np.abs(np.fft.rfft(block * fade[:, None], 2 * length, axis=0)) ** 2
        return np.fft.rfftfreq(2 * length, self.interval), np.sqrt(power) * self.interval
