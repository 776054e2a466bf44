"""Units, colour scales and the parts that several views share."""

from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import ListedColormap

from .data import Array, Image, Run

Axes = Any
Figure = Any

PREFIXES = dict(zip(range(-18, 15, 3), [*"afpnµm", "", *"kMGT"], strict=True))
WAVES = matplotlib.colormaps["RdBu_r"].with_extremes(bad="lime")  # a NaN must not look like zero
INK = "#1f2933"


def use_style() -> None:
    matplotlib.rcParams.update(
        {
            "axes.edgecolor": "#7b8794",
            "axes.titlelocation": "left",
            "axes.titlesize": 10,
            "axes.formatter.useoffset": False,
            "figure.constrained_layout.wspace": 0.06,
            "figure.titlesize": 12,
            "font.size": 9,
            "grid.color": "#e4e7eb",
            "legend.fontsize": 8,
            "lines.linewidth": 1,
            "text.color": INK,
            "text.parse_math": False,  # titles hold users' file names
        }
    )


@dataclass(frozen=True)
class Unit:
    """An SI unit with the prefix that suits some values."""

    size: float
    name: str

    @staticmethod
    def fit(values: Any, base: str) -> "Unit":
        power = int(np.floor(np.log10(largest(values) / 2) / 3)) * 3
        if base == "s":
            power = min(power, 0)
        if not np.any(values):
            power = 0
        return Unit(10.0**power, PREFIXES.get(power, f"× 1e{power} ") + base)

    def label(self, quantity: str) -> str:
        return f"{quantity} ({self.name})"


def amount(value: float, base: str) -> str:
    """Such as "12.5 ms"."""
    unit = Unit.fit(2 * value, base)
    return f"{value / unit.size:.4g} {unit.name}"


def largest(values: Any, percentile: float = 100) -> float:
    """A percentile of the sizes that are finite and not negligible, or 1 if there are none."""
    sizes = np.abs(np.asarray(values, dtype=float))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    if sizes.size == 0:
        return 1.0
    return float(np.percentile(sizes[sizes >= 1e-6 * sizes.max()], percentile))


def edges(centres: Array) -> tuple[float, float]:
    half = (centres[-1] - centres[0]) / (2 * len(centres) - 2) if len(centres) > 1 else 0.5
    return centres[0] - half, centres[-1] + half


def colour_bar(axes: Axes, shown: Any, label: str, extend: str = "neither") -> None:
    """Beside the picture, and as tall as it is."""
    left, right = axes.get_xlim()
    bottom, top = axes.get_ylim()
    slimness = abs((top - bottom) / (right - left)) if axes.get_aspect() == 1 else 1
    scale = max(slimness, 1)
    bar = axes.inset_axes([1 + 0.02 * scale, 0, 0.025 * scale, 1])
    axes.figure.colorbar(shown, cax=bar, label=label, extend=extend)


class Plane:
    """Axes that show the grid to scale, with y pointing down."""

    def __init__(self, axes: Axes, run: Run, title: str) -> None:
        self.axes = axes
        self.run = run
        self.speed = run.image("medium/speed")
        self.unit = Unit.fit([self.speed.x[-1], self.speed.y[-1]], "m")
        axes.set(title=title, xlabel=self.unit.label("x"), ylabel=self.unit.label("y"))

    def show(self, image: Image, scale: float = 1, **options: Any) -> Any:
        (left, right), (top, bottom) = edges(image.x), edges(image.y)
        extent = np.array([left, right, bottom, top]) / self.unit.size
        to_scale = 1 / 8 < (right - left) / (bottom - top) < 8
        aspect = "equal" if to_scale else "auto"
        return self.axes.imshow(image.values / scale, extent=extent, aspect=aspect, **options)

    def show_waves(self, image: Image, limit: float) -> Any:
        """Red and blue over the medium, which shows through in grey."""
        unit = Unit.fit(limit, "Pa")
        reach = limit / unit.size
        shown = self.show(
            image, unit.size, cmap=WAVES, vmin=-reach, vmax=reach, interpolation="spline16"
        )
        if np.ptp(self.speed.values) > 0:
            shade = ListedColormap([(0, 0, 0, alpha) for alpha in np.linspace(0, 0.16, 64)])
            self.overlay(self.speed, cmap=shade)
        self.show_obstacles()
        colour_bar(self.axes, shown, unit.label("pressure"), "both")
        return shown

    def overlay(self, image: Image, **options: Any) -> None:
        frame = {"xlim": self.axes.get_xlim(), "ylim": self.axes.get_ylim()}
        aspect = self.axes.get_aspect()
        self.show(image, **options)
        self.axes.set(aspect=aspect, **frame)

    def show_obstacles(self) -> None:
        if obstacles := self.run.medium("obstacle"):
            self.overlay(obstacles, cmap=ListedColormap([(0, 0, 0, 0), "#52606d"]), vmin=0, vmax=1)

    def show_points(self) -> None:
        x, y = self.run.shot_points() / self.unit.size
        if len(x) > 1:
            label = f"{len(x)} shots"
            self.axes.scatter(
                x, y, 9, "#e12d39", linewidths=0, clip_on=False, zorder=4, label=label
            )
        styles = {"receiver": ("v", INK, 45, 4), "source": ("*", "#e12d39", 190, 5)}
        for kind, (marker, colour, size, layer) in styles.items():
            x, y = self.run.points(kind) / self.unit.size
            if len(x) == 0:
                continue
            few = len(x) <= 24
            self.axes.scatter(
                *(x, y, size if few else size / 6, colour),
                marker=marker,
                edgecolors="white",
                linewidths=0.6 if few else 0.15,
                clip_on=False,
                zorder=layer,
                label=kind if len(x) == 1 else f"{len(x)} {kind}s",
            )
        if self.axes.collections:
            self.axes.legend(loc="lower right", ncol=3, columnspacing=0.8, handletextpad=0.1)
