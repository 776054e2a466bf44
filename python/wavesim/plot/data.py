"""Reads a result for drawing, never more of it at once than a picture can show."""

import copy
import json
import os
import re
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

    @property
    def varies(self) -> bool:
        return bool(self.values.min() != self.values.max())

    @property
    def size(self) -> tuple[float, float]:
        """Its width and height."""
        return float(self.x[-1] - self.x[0]), float(self.y[-1] - self.y[0])


def text_of(attribute: bytes | str) -> str:
    return attribute if isinstance(attribute, str) else attribute.decode()


def stride_of(dataset: Any) -> int:
    """The nodes along a side of a pixel."""
    return int(-(-max(dataset.shape[-2:]) // PIXELS))


def axes_of(dataset: Any) -> tuple[Array, Array]:
    """The positions of a map's nodes along x and y."""
    y, x = (axis[0][:] for axis in list(dataset.dims)[-2:])
    return x, y


class Run:
    """A result, of which only the committed part counts, or a model without a run.

    Of a survey it shows one shot.
    """

    def __init__(self, path: Path, name: str, shot: int = 0) -> None:
        self.path = path
        self.name = name
        self.file = h5py.File(path, "r", locking=False)
        kind = text_of(self.file.attrs.get("format", ""))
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

    def units(self, dataset: str) -> str:
        units = text_of(self.file[dataset].attrs["units"])
        if "^y" in units and (power := re.search(r"\battenuation_power = ([^;]+);", self.config)):
            units = units.replace("^y", f"^{float(power[1]):g}").replace("^1 ", " ")
        return units.replace("^2", "²").replace("^3", "³")

    @property
    def config(self) -> str:
        return os.fsdecode(bytes(self.file["config"][()]))

    @property
    def sides(self) -> dict[str, str]:
        """The kind of each side. Results of 0.1.0 name none."""
        kinds = text_of(self.file["medium"].attrs.get("sides", "")).split()
        return dict(zip(("left", "right", "top", "bottom"), kinds, strict=False))

    def absorption(self, side: str) -> str:
        """A wall's, as the config gives it: "0.3", or "0.3 diffuse"."""
        group = "".join(re.findall(r"(?m)^boundary = .*", self.config))
        walls = re.findall(r"(\w+) = \{ (diffuse)?_?absorption = ([^;]+);", group)
        given = {name: f"{float(value):.3g} {diffuse}".strip() for name, diffuse, value in walls}
        return given.get(side, given.get("all", ""))

    @property
    def is_finished(self) -> bool:
        return self.is_result and self.steps_done == self.number("steps")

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

    def positions(self, kind: str) -> Array:
        """[x or y, point] of each "source" or "receiver"; NaN where the shot is padded."""
        return np.array([self.file[f"{kind}_{axis}"][self.lead] for axis in "xy"])

    def sources(self) -> Array:
        """[x or y, source]."""
        both = self.positions("source")
        return np.array(both[:, ~np.isnan(both[0])])

    def receivers(self) -> Array:
        """The numbers of the shot's receivers, dead ones included."""
        return np.flatnonzero(~np.isnan(self.file["receiver_x"][self.lead]))

    def live(self) -> Array:
        """Whether each column of the traces was recorded."""
        if "receiver_live" in self.file:
            return np.array(self.file["receiver_live"][self.lead], dtype=bool)
        return np.ones(len(self.file["receiver"]), dtype=bool)

    def shot_points(self) -> Array:
        """[x or y, shot]: the middle of each shot's sources, if it is a survey that has any."""
        if not self.shots or len(self.file["source"]) == 0:
            return np.empty((2, 0))
        both = np.ma.masked_invalid([self.file[f"source_{axis}"][:] for axis in "xy"])
        return np.array(both.mean(axis=2).filled(np.nan))

    def image(self, name: str, *index: int) -> Image:
        dataset = self.file[name]
        stride = stride_of(dataset)
        x, y = axes_of(dataset)
        thinned = np.s_[::stride]
        lead = () if name.startswith("medium/") else self.lead
        return Image(
            dataset[(*lead, *index, thinned, thinned)].astype(float), x[thinned], y[thinned]
        )

    def maxima(self, name: str, *index: int) -> Image:
        """A map's largest size in each pixel, since thinning out could lose a focus."""
        dataset = self.file[name]
        stride = stride_of(dataset)
        x, y = axes_of(dataset)
        rows = stride * max(BLOCK_VALUES // (stride * len(x)), 1)
        pixels = []
        for top in range(0, len(y), rows):
            block = np.abs(dataset[(*self.lead, *index, np.s_[top : top + rows])])
            for axis, count in enumerate(block.shape):
                block = np.maximum.reduceat(block, np.arange(0, count, stride), axis)
            pixels.append(block)
        return Image(np.concatenate(pixels), x[::stride], y[::stride])

    def medium(self, name: str) -> Image | None:
        return self.image(f"medium/{name}") if name in self.file["medium"] else None

    def obstacles(self) -> Image | None:
        """Not 0 in them. Older results lack those that lie between the nodes."""
        return self.medium("material") or self.medium("obstacle")

    def energy(self) -> Array:
        """[time or energy, entry]."""
        if not self.is_result or self.shots:
            return np.empty((2, 0))
        history = self.file["run/energy"][:, :2]
        return np.array((history[history[:, 0] <= self.steps_done] * [self.number("dt"), 1]).T)

    def has_input(self, path: Path) -> bool:
        """Whether the config names this file, such as a mask."""
        quoted = re.findall(r'\bfile = "((?:[^"\\]|\\.)*)"', self.config)
        named = (Path(re.sub(r"\\(.)", r"\1", name)) for name in quoted)
        return path.resolve() in map(Path.resolve, named)

    def events(self) -> list[dict[str, Any]]:
        log = self.path.with_name(self.path.name.removesuffix(".h5") + ".events.jsonl")
        lines = log.read_text(encoding="utf-8").split("\n") if log.exists() else []
        # The last line is empty, or still being written.
        return [json.loads(line) for line in lines[:-1]]
