"""The errors that wavesim predicts at outlines and other places, against runs on finer grids.

Lengths are in peak wavelengths and times in periods.
"""

from collections.abc import Iterator

import numpy as np
from physics_exact import SOURCE
from physics_run import Array, Config, Finding, Solver, points, worst_error
from physics_search import SIDES, against_finer

AIR: Config = {"speed": 1.0, "density": 1.0}
WATER: Config = {"speed": 4.4, "density": 830.0}
RIGID: Config = {"obstacle": "rigid"}
FREE: Config = {"obstacle": "free"}
EVERYWHERE: Config = {"type": "layer", "top": -1.0}


def rectangle(start: tuple[float, float], end: tuple[float, float], filling: Config) -> Config:
    return {"type": "rectangle", "from": start, "to": end} | filling


def circle(center: tuple[float, float], radius: float, filling: Config) -> Config:
    return {"type": "circle", "center": center, "radius": radius} | filling


def drawn(*shapes: Config, duration: float = 6.0) -> Config:
    return {"medium": AIR | {"shapes": list(shapes)}, "time": {"duration": duration}}


def details() -> dict[str, Config]:
    """Each changes a grid of 3 by 2 wavelengths, whose receivers lie behind x = 1.5."""
    duct = drawn({"type": "layer", "bottom": 0.57} | RIGID, {"type": "layer", "top": 0.63} | RIGID)
    room = rectangle((0.29, 0.09), (2.91, 1.96), AIR)
    layer = rectangle((1.01, -1), (1.43, 3), AIR)
    plane_wave = {
        "boundary": {"top": "rigid", "bottom": "rigid"},
        "sources": [{"from": (0.2, 0.0), "to": (0.2, 2.0), "count": 41} | SOURCE],
    }
    cave = rectangle((-1, -1), (1.51, 3), FREE), circle((0.9, 0.7), 0.63, AIR)
    light = {"speed": 0.9, "density": 0.03}
    film = {"speed": 0.53, "density": 0.1}
    return {
        "the edge of a thin rigid wall": drawn(rectangle((1.51, -1), (1.52, 1.2), RIGID)),
        "the edge of a thin free wall": drawn(rectangle((1.51, -1), (1.52, 1.2), FREE)),
        "the corners of a rigid block": drawn(rectangle((1.01, -1), (1.52, 1.21), RIGID)),
        "the corners of a free block": drawn(rectangle((1.01, -1), (1.52, 1.21), FREE)),
        "the wedges where a round cave opens": drawn(*cave),
        "a soft film between two nodes": drawn(rectangle((1.51, -1), (1.54, 3), film)),
        "a duct of 1.2 cells": duct | {"receivers": points((2.9, 0.6))},
        "walls that absorb all": {"boundary": {"all": {"absorption": 1.0}}},
        "20 periods in a drawn rigid room": drawn(EVERYWHERE | RIGID, room, duration=20),
        "20 periods in a drawn free room": drawn(EVERYWHERE | FREE, room, duration=20),
        "a layer of air in water": drawn(EVERYWHERE | WATER, layer, duration=10) | plane_wave,
        "a source beside a light layer": drawn(rectangle((0.265, -1), (0.515, 3), light)),
        "a receiver beside its source": {"receivers": points((0.575, 0.6))},
    }


def local_errors(solver: Solver) -> Iterator[Finding]:
    plain = {
        "grid": {"nx": 61, "ny": 41, "dx": 0.05, "dy": 0.05},
        "time": {"duration": 6.0},
        "medium": {"speed": 1.0},
        "sources": [{"x": 0.525, "y": 0.6} | SOURCE],
        "receivers": points((2.2, 0.9), (2.8, 1.3), (2.5, 1.9)),
    }

    def ratio(name: str) -> Finding:
        found, wanted, predicted = against_finer(solver, plain | changes[name], 5)
        return Finding(
            f"Error over the predicted, from {name}", worst_error(found, wanted) / predicted, 2
        )

    changes = details()
    yield from solver.each(ratio, list(changes)[:: 4 if solver.quick else 1])


# ---- Random rooms and resonators

SIZE = np.array([3.0, 2.5])


def random_filling(random: np.random.Generator) -> Config:
    medium = {"speed": random.uniform(0.8, 2.5), "density": 10 ** random.uniform(-3, 3)}
    return [RIGID, FREE, medium, medium][random.integers(4)]


def random_outline(random: np.random.Generator, radius: float, middle: Array) -> Config:
    half = radius * random.uniform(0.2, 1.2, 2)
    angles = 2 * np.pi / 5 * (np.arange(5) + random.uniform(0, 0.7, 5))
    corners = middle + 1.2 * radius * np.column_stack([np.cos(angles), np.sin(angles)])
    outlines: list[Config] = [
        {"type": "layer", "top": middle[1] - half[1], "bottom": middle[1] + half[1]},
        {"type": "circle", "center": tuple(middle), "radius": radius},
        {"type": "rectangle", "from": tuple(middle - half), "to": tuple(middle + half)},
        {"type": "polygon", "points": [tuple(corner) for corner in corners]},
    ]
    return outlines[random.integers(4)]


def covers(shape: Config, at: Array) -> bool:
    if shape["type"] == "layer":
        return bool(shape["top"] < at[1] < shape.get("bottom", np.inf))
    if shape["type"] == "circle":
        return bool(np.hypot(*(at - shape["center"])) < shape["radius"])
    if shape["type"] == "rectangle":
        return bool(np.all((shape["from"] < at) & (at < shape["to"])))
    away = (np.array(shape["points"]) - at) @ (1, 1j)
    return bool(abs(np.angle(np.roll(away, 1) / away).sum()) > np.pi)


def is_in_fluid(shapes: list[Config], at: Array) -> bool:
    """With room to spare."""
    around = at + 0.06 * np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
    covering = ([AIR] + [shape for shape in shapes if covers(shape, near)] for near in around)
    return not any("obstacle" in found[-1] for found in covering)


def trapping_config(seed: int) -> Config:
    """Every other one begins with a room."""
    random = np.random.default_rng([3, seed])
    shapes: list[Config] = []
    if seed % 2:
        room = random_outline(random, random.uniform(0.8, 1.2), random.uniform(0.4, 0.6, 2) * SIZE)
        shapes += [EVERYWHERE | random_filling(random), room | AIR]
    for _ in range(random.integers(1 - seed % 2, 3)):
        middle = random.uniform(0.15, 0.85, 2) * SIZE
        filling = AIR if shapes and random.random() < 0.4 else random_filling(random)
        shapes.append(random_outline(random, random.uniform(0.1, 0.6), middle) | filling)
    places = random.uniform(0.05, 0.95, (400, 2)) * SIZE
    source, *others = (at for at in places if is_in_fluid(shapes, at))
    receivers = [tuple(at) for at in others if np.hypot(*(at - source)) > 0.4][:4]
    density = 2 * int(random.integers(7, 14))
    nx, ny = (round(length * density) + 1 for length in SIZE)
    loss = {"q": random.uniform(20, 200)} if random.random() < 0.25 else {}
    kinds = ["absorbing"] * 4 + ["free", "rigid"]
    return {
        "grid": {"nx": nx, "ny": ny, "dx": 1 / density, "dy": 1 / density},
        "time": {"duration": float(random.choice([8, 16, 32]))},
        "medium": AIR | loss | {"shapes": shapes},
        "boundary": {name: kinds[random.integers(6)] for name in SIDES},
        "sources": [{"x": source[0], "y": source[1]} | SOURCE],
        "receivers": points(*receivers),
    }


def trapping_ratio(solver: Solver, seed: int) -> float:
    """NaN if no receiver hears anything. An error counts up to 100%."""
    config = trapping_config(seed)
    if not config["receivers"]:
        return np.nan
    found, wanted, predicted = against_finer(solver, config, 3, "float32")
    hears = np.any(wanted != 0, axis=0)
    if not hears.any():
        return np.nan
    return min(worst_error(found[:, hears], wanted[:, hears]), 1) / min(predicted, 1)


def random_traps(solver: Solver) -> Iterator[Finding]:
    seeds = range(3 if solver.quick else 300)
    ratios = np.array(list(solver.each(lambda seed: trapping_ratio(solver, seed), seeds)))
    ratios = ratios[~np.isnan(ratios)]
    name = f"{len(ratios)} random rooms and resonators: median error over the predicted"
    yield Finding(name, float(np.median(ratios)), 0.25, at_least=True)
    yield Finding("The same: share with over twice the predicted", float(np.mean(ratios > 2)), 0.05)
    yield Finding("The same: largest error over the predicted", float(ratios.max()), 4)
