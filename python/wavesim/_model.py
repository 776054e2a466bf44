"""The medium, its sides and the scheme."""

import contextlib
import dataclasses
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from . import _checks, _header
from ._arrays import Array, Shape, broadcasts, constant_copy, wrap
from ._errors import InputError

Side = str | Mapping[str, float]

_SIDES = "left", "right", "top", "bottom"
_BOUNDARY_KEYS = dict.fromkeys(("all", *_SIDES, "width"))
_MOST_OF_WALL = {"absorption": 1, "diffuse_absorption": 1.5}
_OBSTACLE_KINDS = {name: _header.SIDES[name] for name in ("rigid", "free")}
_ORDERS = {order: order for order in (2, 4, 6, 8)}
_CORRECTS_TIME = {"auto": True, "on": True, "off": False, True: True, False: False}
_IS_OPTIMIZED = {"taylor": False, "optimized": True}


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Acoustic:
    """An acoustic medium on a grid, or a batch of them, in SI units.

    Node [j, i] of a map lies at `origin` + (i dx, j dy), and y points down. The maps are not
    copied: each call reads them as they are then.

    Args:
        speed: [ny, nx], or [model, ny, nx] for a batch. Runs are in float64 if it is, and
            otherwise in float32.
        spacing: Between nodes: one number, or (dx, dy).
        density: A number, or a map that broadcasts against `speed`. By default it is constant.
        q: The quality factor, likewise. By default there is no loss.
        boundary: The kind of all sides, or a mapping from "left", "right", "top", "bottom" and
            "all" to kinds. A kind is "absorbing", "free", "rigid", "periodic", or a wall such as
            {"absorption": 0.3} or {"diffuse_absorption": 0.3}. The key "width" gives the cells of
            an absorbing layer.
        obstacles: [ny, nx], true or not zero at the nodes that no wave enters. It is copied.
        obstacle_boundary: Their kind: "rigid", "free" or a wall.
        origin: (x, y) of node [0, 0].
        aperture: Each shot is stepped only this far along x past its sources and receivers.
        order: In space: 2, 4, 6 or 8.
        max_speed: A bound on the speed. It fixes the time step and the absorbing layers, which
            otherwise follow the fastest node. Give it in an inversion.
        q_frequency: At which `speed` applies if there is loss. By default, the wavelets' peak.
        q_band: (low, high), over which `q` is constant. By default, the wavelets' band.
        weights: Of the stencil. "optimized" suits coarse grids.
        time_correction: Whether the dispersion of the time steps is removed. "auto" is on.
    """

    speed: Any
    spacing: float | tuple[float, float]
    _: dataclasses.KW_ONLY
    density: Any = None
    q: Any = None
    boundary: str | Mapping[str, Side | float] = "absorbing"
    obstacles: Any = None
    obstacle_boundary: Side = "rigid"
    origin: tuple[float, float] = (0.0, 0.0)
    aperture: float | None = None
    order: int = 8
    max_speed: float | None = None
    q_frequency: float | None = None
    q_band: tuple[float, float] | None = None
    weights: Literal["taylor", "optimized"] = "taylor"
    time_correction: Literal["auto", "on", "off"] | bool = "auto"

    # A wavesim_medium without its sizes and maps. Unlike the struct, bytes can be pickled.
    _settings: bytes = dataclasses.field(init=False)

    def __post_init__(self) -> None:
        grid = shape_of(maps_of(self))[-2:]
        if self.obstacles is not None:
            object.__setattr__(self, "obstacles", _mask(self.obstacles, grid))
        object.__setattr__(self, "_settings", bytes(_settings_of(self)))
        # `replace` reads these again, and must not see later changes to the caller's objects.
        for name in "spacing", "boundary", "obstacle_boundary", "origin", "q_band":
            object.__setattr__(self, name, _copy_of(getattr(self, name)))

    @property
    def shape(self) -> Shape:
        """(ny, nx), or (models, ny, nx) for a batch."""
        return shape_of(maps_of(self))

    def replace(self, **changes: Any) -> Self:
        """A model like this one, with the given arguments changed."""
        return dataclasses.replace(self, **changes)

    def __repr__(self) -> str:
        maps = ", ".join(f"{name}={list(map.shape)}" for name, map in maps_of(self).items())
        return f"<Acoustic {maps}, spacing={self.spacing}, boundary={self.boundary!r}>"


def _copy_of(setting: Any) -> Any:
    if isinstance(setting, Mapping):
        return {key: _copy_of(value) for key, value in setting.items()}
    if hasattr(setting, "tolist"):  # an array or a tensor
        return setting.tolist()
    return list(setting) if isinstance(setting, list) else setting


def maps_of(model: Acoustic) -> dict[str, Array]:
    maps = {"speed": wrap("speed", model.speed)}
    if model.density is not None:
        maps["density"] = wrap("density", model.density)
    if model.q is not None:
        maps["q"] = wrap("q", model.q)
    return maps


def shape_of(maps: Mapping[str, Array]) -> Shape:
    """The shape to which all maps broadcast. `speed` gives the grid, and any may give the batch."""
    shape = maps["speed"].shape
    if len(shape) not in (2, 3) or 0 in shape:
        raise InputError(f"speed: must be [ny, nx] or [model, ny, nx], not {list(shape)}")
    for name, map in maps.items():
        if len(map.shape) == 3 and map.shape[0] > 0 and shape[:-2] in ((), (1,)):
            shape = (map.shape[0], *shape[-2:])
        if len(map.shape) == 1 or not broadcasts(map.shape, shape):
            raise InputError(
                f"{name}: must be a number, or a map that broadcasts to {list(shape)},"
                f" not {list(map.shape)}"
            )
    return shape


def _mask(value: Any, grid: Shape) -> NDArray[np.float32]:
    """A read-only copy, of zeros and ones."""
    if not hasattr(value, "dtype"):
        with contextlib.suppress(ValueError):  # `wrap` says what is wrong
            value = np.asarray(value)
    is_bool = "bool" in str(getattr(value, "dtype", ""))
    numbers = constant_copy("obstacles", value * 1 if is_bool else value)
    if numbers.shape != grid:
        raise InputError(f"obstacles: must be {list(grid)}, like speed, not {list(numbers.shape)}")
    if np.isnan(numbers).any():
        raise InputError(f"obstacles: element {np.argwhere(np.isnan(numbers))[0].tolist()} is nan")
    mask = np.array(numbers != 0, np.float32)
    mask.flags.writeable = False
    return mask


def _side(
    name: str, kind: Any, kinds: Mapping[str, int] = _header.SIDES
) -> tuple[int, float, bool]:
    """A wavesim_side, its absorption, and whether that is of a diffuse field."""
    if not isinstance(kind, Mapping):
        return _checks.choice(name, kind, kinds), 0.0, False
    if len(kind) != 1 or not _MOST_OF_WALL.keys() & kind:
        raise InputError(
            f"{name}: a wall is given as {{'absorption': 0.3}} or {{'diffuse_absorption': 0.3}},"
            f" not {kind!r}"
        )
    (key,) = kind
    absorption, most = _checks.number(name, kind[key]), _MOST_OF_WALL[key]
    if not 0 <= absorption <= most:
        raise InputError(f"{name}: the {key} must be from 0 to {most}, not {absorption:g}")
    return _header.WALL, absorption, key == "diffuse_absorption"


def _set_boundary(medium: _header.Medium, boundary: Any) -> None:
    if not isinstance(boundary, Mapping) or _MOST_OF_WALL.keys() & boundary:
        default, boundary = _side("boundary", boundary), {}
    else:
        default = _side("boundary['all']", boundary.get("all", "absorbing"))
    for key in boundary:
        _checks.choice("boundary: a key", key, _BOUNDARY_KEYS)
    for i, side in enumerate(_SIDES):
        kind, medium.absorption[i], medium.diffuse[i] = (
            _side(f"boundary['{side}']", boundary[side]) if side in boundary else default
        )
        setattr(medium, side, kind)
    if "width" in boundary:
        medium.pml_width = _checks.whole("boundary['width']", boundary["width"], 1)


def _settings_of(model: Acoustic) -> _header.Medium:
    medium = _header.Medium(
        order=_checks.choice("order", model.order, _ORDERS),
        optimized_weights=_checks.choice("weights", model.weights, _IS_OPTIMIZED),
        no_time_correction=not _checks.choice(
            "time_correction", model.time_correction, _CORRECTS_TIME
        ),
    )
    spacing = model.spacing
    if isinstance(spacing, tuple | list) or getattr(spacing, "ndim", 0) > 0:
        medium.dx, medium.dy = _checks.pair(
            "spacing", spacing, "a number or (dx, dy)", _checks.positive
        )
    else:
        medium.dx = medium.dy = _checks.positive("spacing", spacing)
    _set_boundary(medium, model.boundary)
    obstacles = medium.obstacles
    obstacles.kind, obstacles.absorption, obstacles.diffuse = _side(
        "obstacle_boundary", model.obstacle_boundary, _OBSTACLE_KINDS
    )
    if model.obstacles is None and model.obstacle_boundary != "rigid":
        raise InputError("obstacle_boundary: goes only with obstacles")
    medium.origin[:] = _checks.pair("origin", model.origin, "(x, y)", _checks.finite)
    if model.aperture is not None:
        medium.aperture = _checks.positive("aperture", model.aperture)
    if model.max_speed is not None:
        medium.max_speed = _checks.positive("max_speed", model.max_speed)
    if model.q_frequency is not None:
        medium.q_frequency = _checks.positive("q_frequency", model.q_frequency)
    if model.q_band is not None:
        medium.q_band[:] = _checks.pair("q_band", model.q_band, "(low, high)", _checks.positive)
    return medium
