"""Units, colour scales and the parts that several views share."""

from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np

from .data import Array

Axes = Any
Figure = Any

PREFIXES = dict(zip(range(-18, 15, 3), [*"afpnµm", "", *"kMGT"], strict=True))
WAVES = matplotlib.colormaps["RdBu_r"].with_extremes(bad="lime")  # a NaN must not look like zero
INK = "#1f2933"
GREY = "#9aa5b1"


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


def amount(value: float, base: str, digits: int = 4) -> str:
    """Such as "12.5 ms"."""
    value = float(f"{value:.{digits}g}")
    unit = Unit.fit(2 * value, base)
    return f"{value / unit.size:g} {unit.name}"


def largest(values: Any, percentile: float = 100) -> float:
    """A percentile of the sizes that are finite and not negligible, or 1 if there are none."""
    sizes = np.abs(np.asarray(values, dtype=float))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    if sizes.size == 0:
        return 1.0
    return float(np.percentile(sizes[sizes >= 1e-6 * sizes.max()], percentile))


def in_full(axes: Axes, name: str, positions: Array) -> None:
    """Writes the ticks of "x" or "y" in full, and fewer of them for long survey coordinates."""
    axes.ticklabel_format(axis=name, style="plain", useOffset=False)
    if name == "x" and largest(positions) > 100 * np.ptp(positions):
        axes.locator_params(axis=name, nbins=4)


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
