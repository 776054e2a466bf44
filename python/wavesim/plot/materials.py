"""The colours and names of the materials that obstacles are made of."""

from dataclasses import replace

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch

from .data import Image, Run

RIGID, FREE, ABSORBS, ABSORBS_DIFFUSE = range(1, 5)  # the values of /medium/material
PLAIN = {RIGID: ("rigid obstacle", "#52606d"), FREE: ("free obstacle", "#00a8e8")}
MOST_NAMED = 6  # of the materials that absorb


def alike(obstacles: Image) -> tuple[Image, list[Patch]]:
    """An image of colours that draws all obstacles in one, and its legend."""
    colour = PLAIN[RIGID][1]
    colours = np.array([(0, 0, 0, 0), to_rgba(colour)], dtype=np.float32)
    image = replace(obstacles, values=colours[np.sign(obstacles.values).astype(int)])
    return image, [Patch(color=colour, label="obstacle")]


def by_material(run: Run, obstacles: Image) -> tuple[Image, list[Patch]]:
    """Likewise with a colour for each material. The more one absorbs, the darker it is."""
    if "material" not in run.file["medium"]:
        return alike(obstacles)
    kinds = obstacles.values
    colours = np.zeros((*kinds.shape, 4), dtype=np.float32)
    legend = []
    for kind, (label, colour) in PLAIN.items():
        if (kinds == kind).any():
            colours[kinds == kind] = to_rgba(colour)
            legend.append(Patch(color=colour, label=label))
    absorbs = kinds >= ABSORBS
    if absorbs.any():
        # Complex numbers sort by the absorption first.
        pairs = run.image("medium/absorption").values[absorbs] + 1j * kinds[absorbs]
        materials, which = np.unique(pairs, return_inverse=True)
        shades = colormaps["Oranges"](np.linspace(0.35, 0.95, len(materials)))
        colours[absorbs] = shades[which]
        for n in np.unique(np.linspace(0, len(materials) - 1, MOST_NAMED).round().astype(int)):
            measure = " diffuse" if materials[n].imag == ABSORBS_DIFFUSE else ""
            legend.append(Patch(color=shades[n], label=f"absorbs {materials[n].real:.3g}{measure}"))
    return replace(obstacles, values=colours), legend
