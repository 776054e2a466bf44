"""Shared by the physics cases: a way to run wavesim, and the findings that they report."""

import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Config = dict[str, Any]
Item = TypeVar("Item")
Answer = TypeVar("Answer")

ORDERS = (2, 4, 6, 8)
UNSTABLE = 3  # the exit code
PROGRAM = Path(os.environ.get("WAVESIM", Path(__file__).resolve().parents[1] / "build" / "wavesim"))
DATA = Path(os.environ["WAVESIM_DATA"]).resolve() if "WAVESIM_DATA" in os.environ else None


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


class RunError(Exception):
    """wavesim did not do what the case asked of it."""


def require_clean(status: int, report: Any) -> None:
    if status != 0 or report["events"]:
        raise RunError(f"the run was not clean: {report}")


def config_text(value: object, path: Path) -> str:
    """A value in the config's syntax. An array is saved at `path`, and becomes a map of it.

    A wavelet, which has one axis, or the value of a `file`, becomes the name of its file.
    """
    if isinstance(value, np.ndarray):
        np.save(f"{path}.npy", value)
        is_name = value.ndim == 1 or path.suffix == ".file"
        value = f"{path.name}.npy" if is_name else {"file": f"{path.name}.npy"}
    if isinstance(value, dict):
        members = (f"{key} = {config_text(v, Path(f'{path}.{key}'))};" for key, v in value.items())
        return "{ " + " ".join(members) + " }"
    if isinstance(value, list):
        return (
            "(" + ", ".join(config_text(v, Path(f"{path}.{i}")) for i, v in enumerate(value)) + ")"
        )
    return json.dumps(value, ensure_ascii=False)


@dataclass
class Solver:
    """Runs configs, each in a scratch folder of its own, from any number of threads."""

    program: Path
    backend: str = "auto"
    jobs: int = 1  # runs at once
    threads: int = 1  # for each run
    quick: bool = False  # cases run only their cheapest variants
    data: Path | None = None  # public models and reference traces

    def __post_init__(self) -> None:
        self.slots = threading.Semaphore(self.jobs)

    def each(self, work: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[Answer]:
        """As `map`, but in parallel."""
        with ThreadPoolExecutor(self.jobs) as pool:
            yield from pool.map(work, items)

    @contextmanager
    def call(self, command: str, config: Config, *options: str) -> Iterator[tuple[int, Any, Path]]:
        """The exit code, the JSON report and the result file, which lasts as long as the block."""
        if command == "run":
            options += ("--backend", self.backend, "--threads", str(self.threads), "--quiet")
        with self.slots, tempfile.TemporaryDirectory() as folder:
            lines = (f"{key} = {config_text(v, Path(folder, key))};\n" for key, v in config.items())
            Path(folder, "case.cfg").write_text("".join(lines), encoding="utf-8")
            arguments = [str(self.program), command, "case.cfg", "--json", *options]
            done = subprocess.run(arguments, cwd=folder, capture_output=True, check=False)
            if not done.stdout:
                raise RunError(f"wavesim gave no report: {done.stderr.decode(errors='replace')}")
            yield done.returncode, json.loads(done.stdout), Path(folder, "case.h5")

    def check(self, config: Config) -> Any:
        with self.call("check", config) as (status, report, _):
            if status != 0:
                raise RunError(report["error"])
            return report

    def run(self, config: Config) -> Result:
        """Requires a clean run, so every case also shows that no sentinel raises a false alarm."""
        with self.call("run", config) as (status, report, path):
            require_clean(status, report)
            with h5py.File(path) as result:
                traces = result["traces"][...] if "receivers" in config else np.zeros((0, 0))
                return Result(traces.astype(float), result["final"][...])

    def timed(self, config: Config, *options: str) -> Any:
        """A clean run's report, with the time of the whole process in `process_seconds`."""
        start = time.monotonic()
        with self.call("run", config, *options) as (status, report, _):
            require_clean(status, report)
            return report | {"process_seconds": time.monotonic() - start}

    def is_unstable(self, config: Config) -> bool:
        """Whether a run past its dt limit is stopped as unstable."""
        with self.call("run", config, "--no-stability-check") as (status, _, _):
            return status == UNSTABLE


Case = Callable[[Solver], Iterator[Finding]]


def points(*positions: tuple[float, float]) -> list[Config]:
    return [{"x": x, "y": y} for x, y in positions]


def open_water(nx: int, ny: int, steps: int, order: int = 2, wavelet: str = "ricker") -> Config:
    return {
        "grid": {"nx": nx, "ny": ny, "dx": 10},
        "time": {"steps": steps},
        "scheme": {"order": order},
        "medium": {"speed": 1500},
        "sources": [{"x": 1000, "y": 1000, "wavelet": wavelet, "frequency": 10}],
        "receivers": points((2000, 1500)),
    }


def worst_error(found: Array, expected: Array) -> float:
    """The largest relative L2 error of any trace."""
    return float(
        np.max(np.linalg.norm(found - expected, axis=0) / np.linalg.norm(expected, axis=0))
    )


def refinement(name: str, errors: dict[int, float], limit: float, order: int) -> Iterator[Finding]:
    """Errors by points a wavelength, from the coarsest grid, whose limit is `limit`.

    The limit falls as the spacing to the power `order`, and is never above the error before.
    """
    before = limit
    for density, error in errors.items():
        expected = limit * (min(errors) / density) ** order
        yield Finding(f"{name}, {density} points a wavelength", error, min(expected, before))
        before = error
