"""The model: its maps and initial pressure, with the sides, sources and receivers."""

from functools import partial

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap

from .data import Image, Run
from .plane import Plane
from .request import Panel, Request
from .style import Axes, amount, colour_bar, largest

# The maps of /medium, and their names in a title.
MAPS = {
    "speed": "speed",
    "density": "density",
    "q": "Q",
    "attenuation": "attenuation",
    "initial_pressure": "initial pressure",
}
# Without the darkest colours, on which receivers and obstacles would not show.
MEDIUM = ListedColormap(colormaps["YlGnBu"](np.linspace(0, 0.75, 256)))


def images(run: Run) -> dict[str, Image]:
    return {name: image for name in MAPS if (image := run.medium(name))}


def described(run: Run, name: str, image: Image) -> str:
    """The map's name, and its value if it has only one."""
    if image.varies and name == "initial_pressure":
        return f"{MAPS[name]} up to {amount(largest(image.values), 'Pa')}"
    if image.varies:
        return MAPS[name]
    units = "" if name == "q" else run.units(f"medium/{name}")
    return f"{MAPS[name]} {image.values.max():g} {units}".strip()


def draw_model(run: Run, name: str, image: Image, title: str, legend: bool, axes: Axes) -> None:
    plane = Plane(axes, run, title, is_model=True)
    if image.varies and name == "initial_pressure":
        plane.show_waves(image, largest(image.values), clipped=False)
    else:
        if image.varies:
            units = "blank if lossless" if name == "q" else run.units(f"medium/{name}")
            colour_bar(axes, plane.show(image, cmap=MEDIUM), f"{MAPS[name]} ({units})")
        else:
            plane.show(Image(np.zeros((1, 1)), image.x, image.y), cmap="Blues", vmin=-1, vmax=9)
        plane.show_obstacles()
    plane.show_points()
    plane.show_sides()
    if legend:
        plane.show_legend()


def model(request: Request) -> list[Panel]:
    """A panel for each map that varies. The first has the legend, and names the uniform maps."""
    run = request.run
    maps = images(run)
    shown = [name for name, image in maps.items() if image.varies] or ["speed"]
    uniform = [name for name in maps if name not in shown]
    panels: list[Panel] = []
    for name in shown:
        named = [name] if panels else [name, *uniform]
        title = "Model: " + "; ".join(described(run, each, maps[each]) for each in named)
        title = title if len(title) <= 58 else title.replace("; ", ";\n", 1)
        panels.append(partial(draw_model, run, name, maps[name], title, not panels))
    return panels
