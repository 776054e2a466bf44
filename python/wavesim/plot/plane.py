"""Axes that show the grid, and what is marked on it."""

import math
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from .data import Array, Image, Run
from .materials import alike, by_material
from .request import MAX_LINES
from .style import INK, WAVES, Axes, Unit, colour_bar, edges, in_full

SOURCE = "#e12d39"
SIDES: dict[str, dict[str, Any]] = {
    "absorbing": {"color": "#7b8794", "linewidth": 2, "linestyle": (0, (1, 1.5))},
    "free": {"color": "#00a8e8", "linewidth": 3, "linestyle": "-"},
    "rigid": {"color": INK, "linewidth": 3, "linestyle": "-"},
    "periodic": {"color": "#2f9e44", "linewidth": 2, "linestyle": (0, (4, 2))},
    "wall": {"color": "#e8890c", "linewidth": 3, "linestyle": "-"},
}


def counted(count: int, noun: str) -> str:
    return noun if count == 1 else f"{count} {noun}s"


class Plane:
    """Axes that show the grid to scale, with y pointing down."""

    def __init__(self, axes: Axes, run: Run, title: str, is_model: bool = False) -> None:
        """Only the model shows materials, whose colours would be taken for waves elsewhere."""
        self.axes = axes
        self.is_model = is_model
        self.run = run
        self.speed = run.image("medium/speed")
        self.unit = Unit.fit(self.speed.size, "m")
        self.legend: list[Any] = []
        axes.set(title=title, xlabel=self.unit.label("x"), ylabel=self.unit.label("y"))
        in_full(axes, "x", self.speed.x)
        in_full(axes, "y", self.speed.y)

    def place(self, point: Array) -> str:
        """Such as "(20.1, 25.0) mm", with the digits that tell nodes apart."""
        spacing = min(self.run.number("dx"), self.run.number("dy")) / self.unit.size
        digits = max(math.ceil(-math.log10(spacing) - 1e-6), 0)
        x, y = point.round(12) / self.unit.size + 0.0
        return f"({x:.{digits}f}, {y:.{digits}f}) {self.unit.name}"

    def show(self, image: Image, scale: float = 1, **options: Any) -> Any:
        (left, right), (top, bottom) = edges(image.x), edges(image.y)
        extent = np.array([left, right, bottom, top]) / self.unit.size
        to_scale = 1 / 8 < (right - left) / (bottom - top) < 8
        aspect = "equal" if to_scale else "auto"
        shown = self.axes.imshow(image.values / scale, extent=extent, aspect=aspect, **options)
        self.axes.set_autoscale_on(False)  # what is drawn over it keeps its frame
        return shown

    def overlay(self, image: Image, **options: Any) -> None:
        aspect = self.axes.get_aspect()
        self.show(image, **options)
        self.axes.set_aspect(aspect)

    def show_waves(self, image: Image, limit: float, clipped: bool = True) -> Any:
        """Red and blue over the medium, which shows through in grey."""
        unit = Unit.fit(limit, "Pa")
        reach = limit / unit.size
        shown = self.show(
            image, unit.size, cmap=WAVES, vmin=-reach, vmax=reach, interpolation="spline16"
        )
        medium = self.speed if self.speed.varies else self.run.medium("density")
        if medium and medium.varies:
            shade = ListedColormap([(0, 0, 0, alpha) for alpha in np.linspace(0, 0.13, 64)])
            self.overlay(medium, cmap=shade)
        self.show_obstacles()
        colour_bar(self.axes, shown, unit.label("pressure"), "both" if clipped else "neither")
        return shown

    def show_obstacles(self) -> None:
        obstacles = self.run.obstacles()
        if obstacles and obstacles.values.any():
            image, legend = by_material(self.run, obstacles) if self.is_model else alike(obstacles)
            self.overlay(image)
            self.legend += legend

    def show_sides(self) -> None:
        sides = self.run.sides
        for side, kind in sides.items():
            self.axes.spines[side].set(capstyle="butt", zorder=3, **SIDES[kind])
            if kind == "wall":
                self.label_side(side, self.run.absorption(side))
        for kind in dict.fromkeys(sides.values()):
            label = "wall and its absorption" if kind == "wall" else f"{kind} side"
            self.legend.append(Line2D([], [], label=label, **SIDES[kind]))

    def label_side(self, side: str, text: str) -> None:
        """Just inside its middle."""
        x, y = {"left": (-1, 0), "right": (1, 0), "top": (0, 1), "bottom": (0, -1)}[side]
        self.axes.annotate(
            text,
            ((1 + x) / 2, (1 + y) / 2),
            (-6 * x, -6 * y),
            xycoords="axes fraction",
            textcoords="offset points",
            ha=side if x else "center",
            va=side if y else "center",
            size=8,
            bbox={"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1.5},
        )

    def mark(self, points: Array, label: str, size: float, **style: Any) -> None:
        marks = self.axes.scatter(*points / self.unit.size, size, clip_on=False, zorder=4, **style)
        marks.set_label(label)
        self.legend.append(marks)

    def mark_elements(self, points: Array, label: str, size: float, **style: Any) -> None:
        """Few get a symbol each. Many get dots, which join into the line of their array."""
        if points.shape[1] > 24:
            dot = {"v": 14, "*": 4}[style["marker"]]  # a source's fits inside a receiver's
            self.mark(points, label, dot, color=style["color"], linewidths=0)
        elif points.size:
            self.mark(points, label, size, edgecolors="white", linewidths=0.6, **style)

    def number_receivers(self, numbers: Array) -> None:
        """As their traces are numbered."""
        places = self.run.positions("receiver").T / self.unit.size
        for number in numbers:
            self.axes.annotate(
                str(number), places[number], (5, 0), textcoords="offset points", va="center", size=7
            )

    def show_points(self) -> None:
        run = self.run
        live, sources, shots = run.live(), run.sources(), run.shot_points()
        label = counted(live.sum(), "receiver")
        if dead := len(run.receivers()) - live.sum():
            label += f", and {dead} dead"
        self.mark_elements(run.positions("receiver")[:, live], label, 45, marker="v", color=INK)
        if 1 < live.sum() <= MAX_LINES:
            self.number_receivers(np.flatnonzero(live))
        if shots.shape[1] > 1:
            self.mark(shots, counted(shots.shape[1], "shot"), 9, color="#f7a1a8", linewidths=0)
        self.mark_elements(
            sources, counted(sources.shape[1], "source"), 190, marker="*", color=SOURCE
        )

    def show_legend(self, columns: int = 0) -> None:
        """Below the axes, where it hides nothing."""
        if not self.legend:
            return
        labels = [handle.get_label() for handle in self.legend]
        rows = len("".join(labels)) // 56 + 1
        below = offset_copy(self.axes.transAxes, self.axes.figure, y=-28, units="points")
        self.axes.legend(
            handles=self.legend,
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=below,
            ncol=columns or -(-len(labels) // rows),
            frameon=False,
            borderpad=0,
            columnspacing=1,
            handlelength=1.5,
            handletextpad=0.4,
        )
