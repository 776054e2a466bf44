"""The maximum of a map and the focus of a beam, with their widths."""

import re
from dataclasses import dataclass

import numpy as np

from .data import Array, Run, axes_of, stride_of

POINT = r"\[([^,\]]+), ([^\]]+)\]"


@dataclass(frozen=True)
class Peak:
    value: float
    place: tuple[float, float]
    widths: dict[str, float]  # along "x" and "y"; one that reaches a side is left out


def width(positions: Array, sizes: Array, peak: int, level: float) -> float | None:
    """Of the stretch around the peak that is above the level, unless it reaches a side."""
    below = np.flatnonzero(sizes < level)
    before, after = below[below < peak], below[below > peak]
    if len(before) == 0 or len(after) == 0:
        return None
    pairs = [before[-1], before[-1] + 1], [after[0], after[0] - 1]
    start, end = (np.interp(level, sizes[pair], positions[pair]) for pair in pairs)
    return float(end - start)


def aim(run: Run) -> Array | None:
    """The sources' `focus`, or the centre of their arc, if they have just one. Shots move it."""
    groups = "".join(re.findall(r"(?ms)^sources = \(.*?^\);", run.config)).split("\n")
    aims = set()
    for group in groups:
        is_arc = re.search(r"\b(aperture|angles) = ", group)
        found = re.search(rf"\bfocus = {POINT}", group) or (
            is_arc and re.search(rf"\bcenter = {POINT}", group)
        )
        if found:
            aims.add((float(found[1]), float(found[2])))
    return np.array(aims.pop()) if len(aims) == 1 and not run.shots else None


class Peaks:
    """Finds a peak among a map's pixels, and then measures it on the nodes."""

    def __init__(self, run: Run, name: str, index: tuple[int, ...], share: float) -> None:
        """Widths are taken at that share of a peak's value."""
        self.run = run
        self.dataset = run.file[name]
        self.lead = (*run.lead, *index)
        self.share = share
        self.image = run.maxima(name, *index)

    def sizes(self, rows: slice | int, columns: slice | int) -> Array:
        return np.asarray(np.nan_to_num(np.abs(self.dataset[(*self.lead, rows, columns)])))

    def in_pixel(self, pixel: int) -> Peak:
        stride = stride_of(self.dataset)
        top, left = stride * np.array(divmod(pixel, len(self.image.x)))
        block = self.sizes(np.s_[top : top + stride], np.s_[left : left + stride])
        j, i = np.add((top, left), divmod(block.argmax(), block.shape[1])).tolist()
        x, y = axes_of(self.dataset)
        level = self.share * block.max()
        widths = {
            "x": width(x, self.sizes(j, np.s_[:]), i, level),
            "y": width(y, self.sizes(np.s_[:], i), j, level),
        }
        return Peak(block.max(), (x[i], y[j]), {axis: w for axis, w in widths.items() if w})

    def maximum(self) -> Peak:
        return self.in_pixel(int(np.nan_to_num(self.image.values).argmax()))

    def focus(self) -> Peak | None:
        """The maximum within a third of the focal length of the aim, unless it is on the rim."""
        image, target = self.image, aim(self.run)
        if target is None:
            return None
        reach = np.hypot(*(self.run.sources().T - target).T).min() / 3
        near = np.hypot(image.x - target[0], image.y[:, None] - target[1]) < reach
        values = np.where(near, np.nan_to_num(image.values), 0)
        j, i = divmod(int(values.argmax()), len(image.x))
        if not values.any() or not np.pad(near, 1)[j : j + 3, i : i + 3].all():
            return None
        return self.in_pixel(int(values.argmax()))
