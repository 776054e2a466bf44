"""What the physics cases are made of: a way to run wavesim, and the findings that they report."""

import json
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Config = dict[str, Any]

ORDERS = (2, 4, 6, 8)


@dataclass(frozen=True)
class Finding:
    """A measured figure and its limit. A NaN is out of every limit."""

    name: str
    value: float
    limit: float
    at_least: bool = False

    @property
    def holds(self) -> bool:
        return bool(self.value >= self.limit if self.at_least else self.value <= self.limit)


@dataclass(frozen=True)
class Result:
    traces: Array  # [time, receiver], in float64
    final: Array  # as stored


@dataclass
class Solver:
    """Runs configs in a scratch folder. With `quick`, cases keep to their cheapest variants."""

    program: Path
    folder: Path
    backend: str = "auto"
    threads: int | None = None
    quick: bool = False
    data: Path | None = None  # public models and reference traces
    environment: dict[str, str] | None = field(default=None, repr=False)

    def spell(self, value: object, name: str) -> str:
        """A value in the config's syntax. An array is saved, and becomes a map that names it."""
        if isinstance(value, np.ndarray):
            np.save(self.folder / f"{name}.npy", value)
            value = {"file": f"{name}.npy"}
        if isinstance(value, dict):
            members = (f"{key} = {self.spell(v, f'{name}.{key}')};" for key, v in value.items())
            return "{ " + " ".join(members) + " }"
        if isinstance(value, list):
            return "(" + ", ".join(self.spell(v, f"{name}.{i}") for i, v in enumerate(value)) + ")"
        return json.dumps(value)

    def call(self, command: str, config: Config, *options: str) -> tuple[int, Any]:
        """The exit code, and the JSON report."""
        lines = (f"{name} = {self.spell(value, name)};\n" for name, value in config.items())
        (self.folder / "case.cfg").write_text("".join(lines))
        if command == "run":
            options += ("--backend", self.backend, "--force", "--quiet")
            options += ("--threads", str(self.threads)) if self.threads else ()
        done = subprocess.run(
            [self.program, command, "case.cfg", "--json", *options],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            check=False,
        )
        if not done.stdout:
            raise RuntimeError(f"wavesim gave no report: {done.stderr.decode(errors='replace')}")
        return done.returncode, json.loads(done.stdout)

    def check(self, config: Config) -> Any:
        status, report = self.call("check", config)
        if status != 0:
            raise RuntimeError(report["error"])
        return report

    def run(self, config: Config) -> Result:
        """Requires a clean run, so every case also shows that no sentinel cries wolf."""
        status, report = self.call("run", config)
        if status != 0 or report["events"]:
            raise RuntimeError(f"the run was not clean: {report}")
        with h5py.File(self.folder / "case.h5") as result:
            traces = result["traces"][...] if "receivers" in config else np.zeros((0, 0))
            return Result(traces.astype(float), result["final"][...])


Case = Callable[[Solver], Iterator[Finding]]


def points(*positions: tuple[float, float]) -> list[Config]:
    return [{"x": x, "y": y} for x, y in positions]


def worst_error(found: Array, expected: Array) -> float:
    """The largest relative L2 error of any trace."""
    return float(
        np.max(np.linalg.norm(found - expected, axis=0) / np.linalg.norm(expected, axis=0))
    )


def refinement(name: str, errors: dict[int, float], limit: float) -> Iterator[Finding]:
    """Errors by points a wavelength: each must be under the one before, and the last in `limit`."""
    bound = 1.0
    for density, error in errors.items():
        bound = min(bound, limit) if density == max(errors) else bound
        yield Finding(f"{name}, {density} points a wavelength", error, bound)
        bound = error
