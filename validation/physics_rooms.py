"""In a closed room nothing pulls the mean pressure back, so float32's rounding must not move it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from physics_run import Array, Config, Finding, Solver, points

DT = 7 / 16  # its square, and so every coefficient of a uniform medium, is exact in float32
PULSE = {"wavelet": "ricker", "frequency": 0.06}
TONE = {"wavelet": "sine", "frequency": 0.06, "phase": 90}  # at this phase its mean is zero


def rectangle(start: tuple[float, float], end: tuple[float, float], **filling: object) -> Config:
    return {"type": "rectangle", "from": list(start), "to": list(end)} | filling


WALL = rectangle((12.5, -1), (14.5, 32), obstacle="rigid")
CELL = [
    rectangle((1.5, 1.5), (29.5, 29.5), obstacle="rigid"),
    rectangle((3.5, 3.5), (27.5, 27.5), speed=1),
]
PILLAR = {"type": "circle", "center": [12.3, 19.4], "radius": 3.7, "obstacle": "rigid"}
LINED_PILLAR = PILLAR | {"obstacle": {"absorption": 0.05}}
HARD_PILLAR = PILLAR | {"obstacle": {"absorption": 1e-4}}
ROUGH_LOSS = {"type": "random", "mean": 200, "deviation": 30, "correlation_length": 3}


@dataclass(frozen=True)
class Box:
    name: str
    order: int = 4
    sides: object = "rigid"
    medium: Config = field(default_factory=dict)
    source: Config = field(default_factory=lambda: PULSE)


BOXES = [
    Box("order 4"),
    Box("two rooms with loss", medium={"shapes": [WALL], "q": ROUGH_LOSS}, source=TONE),
    Box("two rooms", medium={"shapes": [WALL]}),
    Box("a room in open water", sides="absorbing", medium={"shapes": CELL}),
    Box("periodic sides", sides="periodic"),
    Box("walls that absorb 0.01%", sides={"absorption": 1e-4}, source=TONE),
    Box("walls that absorb 0.001%", sides={"absorption": 1e-5}),
    Box("a pillar that absorbs 5%", order=8, medium={"shapes": [LINED_PILLAR]}, source=TONE),
    Box("a pillar that absorbs 0.01%", order=8, medium={"shapes": [HARD_PILLAR]}),
    Box("order 2", order=2),
    Box("order 6", order=6),
    Box("order 8", order=8),
    Box("order 8, with a round obstacle", order=8, medium={"shapes": [PILLAR]}),
]


def last_samples(solver: Solver, box: Box, steps: int, precision: str, gain: float = 1) -> Array:
    """The last twentieth of the traces, from a bump on the left and a source on the right."""
    bump = {"type": "gaussian", "center": [7, 11], "width": 2, "amplitude": gain}
    config = {
        "grid": {"nx": 32, "ny": 32, "dx": 1},
        "time": {"dt": DT, "steps": steps},
        "scheme": {"order": box.order, "precision": precision},
        "medium": {"speed": 1, "subcell": box.order > 4} | box.medium,
        "boundary": {"all": box.sides, "width": 4},
        "initial": {"pressure": bump},
        "sources": [{"x": 21.3, "y": 9.6, "amplitude": gain} | box.source],
        "receivers": points((5, 5), (9, 24), (18, 15), (26, 26)),
        "output": {"trace_every": 7},
    }
    traces = solver.run(config).traces / gain
    return traces[-len(traces) // 20 :]


def closed_rooms(solver: Solver) -> Iterator[Finding]:
    """Float32 rounds the weights of orders 6 and 8, and the coefficients of cut cells, which shifts
    the phase. So those are compared with float32 at three times the amplitude, whose steps all
    round differently.
    """
    steps = 200_000 if solver.quick else 4_000_000

    def drift(box: Box) -> Finding:
        found = last_samples(solver, box, steps, "float32")
        if box.order <= 4:
            other, expected = "float64", last_samples(solver, box, steps, "float64")
        else:
            other, expected = "itself, louder", last_samples(solver, box, steps, "float32", 3)
        error = float(np.linalg.norm(found - expected) / np.linalg.norm(expected))
        name = f"float32 against {other} after {steps:,} steps in a 32 × 32 box: {box.name}"
        return Finding(name, error, 1e-3)

    yield from solver.each(drift, BOXES[:2] if solver.quick else BOXES)
