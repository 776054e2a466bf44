"""Shared by the fault trials: small models, and a folder in which to run one."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import h5py
import numpy as np
from numpy.typing import NDArray

Case = TypeVar("Case")

STEPS = 240
OUTPUTS = ("traces", "snapshots", "final", "peak", "rms", "amplitude", "phase")

SHARED = f"""
grid = {{ nx = 96; ny = 72; dx = 5; }};
time = {{ dt = 1e-3; steps = {STEPS}; }};
receivers = ( {{ from = [12, 33]; to = [460, 310]; count = 9; }} );
checkpoint = {{ every_steps = 100; }};
sentinels = {{ twin = "off"; check_every = 40; }};
"""

# Between them they have every kind of array that a run can hold.
MODELS = {
    "open": SHARED
    + """
medium = { speed = { file = "speed.npy"; }; };
boundary = { top = "free"; width = 10; };
sources = ( { x = 240; y = 150; frequency = 22; delay = 0.04; } );
output = { snapshot_every = 80; };
""",
    "box": SHARED
    + """
scheme = { order = 2; };
medium = { speed = 1500; };
initial = { pressure = { type = "random"; mean = 0; deviation = 1; correlation_length = 40; }; };
boundary = { all = "periodic"; top = "free"; bottom = "rigid"; };
output = { trace_every = 3; };
""",
    "lossy": SHARED
    + """
scheme = { order = 8; precision = "float64"; };
medium = {
  speed = { file = "speed.npy"; };
  density = { type = "gradient"; value = 1000; gradient = [0.5, 2]; };
  q = 40;
};
boundary = { left = { absorption = 0.4; }; top = "rigid"; width = 8; };
sources = ( { x = 101; y = 83; wavelet = "noise"; band = [10, 50]; seed = 1; },
            { x = 333; y = 202; wavelet = "sine"; frequency = 30; } );
output = { snapshot_every = 120; maps = { peak = true; rms = true; frequencies = [30]; }; };
""",
}


class RequirementError(Exception):
    """A run did what it must not."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise RequirementError(otherwise)


@dataclass(frozen=True)
class Answer:
    checksum: str
    outputs: dict[str, NDArray[Any]]

    def same_as(self, other: "Answer") -> bool:
        return self.checksum == other.checksum and all(
            array.tobytes() == other.outputs[name].tobytes() for name, array in self.outputs.items()
        )


@dataclass(frozen=True)
class Outcome:
    status: int
    report: Any  # what --json printed, or None
    messages: str

    @property
    def events(self) -> list[Any]:
        return list(self.report.get("events", [])) if self.report else []


@dataclass
class Run:
    """One model in a folder of its own."""

    program: Path
    backend: str
    folder: Path
    launcher: tuple[str, ...] = ()

    def start(self, *options: str, failing: dict[str, str] | None = None) -> subprocess.Popen[str]:
        """With `failing`, runs the build of tests/sim/failing/ with that in its environment."""
        program = self.program.with_name("wavesim_failing") if failing else self.program
        return subprocess.Popen(
            [
                *self.launcher,
                program,
                "run",
                "case.cfg",
                "--json",
                "--backend",
                self.backend,
                *options,
            ],
            cwd=self.folder,
            env=os.environ | {"OMP_NUM_THREADS": "1"} | (failing or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )

    @staticmethod
    def wait(process: subprocess.Popen[str]) -> Outcome:
        """Returns once the worker is gone too, since it holds the pipes."""
        try:
            report, messages = process.communicate(timeout=600)
        finally:
            process.kill()
        whole = report.rstrip().endswith("\n}")
        return Outcome(process.returncode, json.loads(report) if whole else None, messages)

    def __call__(self, *options: str, failing: dict[str, str] | None = None) -> Outcome:
        return self.wait(self.start(*options, failing=failing))

    def read(self) -> tuple[int, dict[str, NDArray[Any]]]:
        """The result's steps_done and outputs."""
        with h5py.File(self.folder / "case.h5", locking=False) as result:
            outputs = {name: result[name][...] for name in OUTPUTS if name in result}
            return int(result["steps_done"][()]), outputs

    def answer(self, outcome: Outcome) -> Answer:
        require(outcome.status == 0, f"exit {outcome.status}: {outcome.messages}")
        return Answer(outcome.report["checksum"], self.read()[1])

    def stored_answer(self) -> Answer:
        """The answer in a finished result, with the checksum that its latest commit records."""
        with h5py.File(self.folder / "case.h5", locking=False) as result:
            *_, checksum, _ = max(result["run/commits"][...].tolist())
        return Answer(f"{checksum:016x}", self.read()[1])

    def require_answer(self, outcome: Outcome, clean: Answer) -> None:
        require(self.answer(outcome).same_as(clean), f"the bits differ: {outcome.messages}")


@dataclass
class Row:
    """What one trial found. Each run that passed gave a label."""

    name: str
    labels: list[str]
    failures: list[str]
    remark: str = ""


@dataclass
class Campaign:
    program: Path
    backend: str
    jobs: int
    seed: int
    answers: dict[str, Answer] = field(default_factory=dict)

    @contextmanager
    def fresh(self, config: str, backend: str | None = None) -> Iterator[Run]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "case.cfg").write_text(config)
            np.save(folder / "speed.npy", np.random.default_rng(0).uniform(1500, 2000, (72, 96)))
            yield Run(self.program, backend or self.backend, folder)

    @contextmanager
    def copy_of(self, run: Run) -> Iterator[Run]:
        with tempfile.TemporaryDirectory() as name:
            shutil.copytree(run.folder, name, dirs_exist_ok=True)
            yield Run(run.program, run.backend, Path(name))

    def clean(self, config: str) -> Answer:
        """The answer without faults. It comes from the CPU, and other backends must match it."""
        if config not in self.answers:
            with self.fresh(config, "cpu") as run:
                outcome = run()
                require(not outcome.events, f"a false alarm: {outcome.messages}")
                self.answers[config] = run.answer(outcome)
        return self.answers[config]

    def trial(self, name: str, attempt: Callable[[Case], str], cases: Iterable[Case]) -> Row:
        """Tries the cases in parallel. `attempt` returns a label, or raises."""
        row = Row(name, [], [])

        def note(case: Case) -> None:
            try:
                row.labels.append(attempt(case))
            except (RequirementError, OSError, subprocess.TimeoutExpired) as error:
                row.failures.append(f"{name}: {case}: {error}")

        with ThreadPoolExecutor(self.jobs) as pool:
            list(pool.map(note, cases))
        return row
