"""Open solvers, and a pool of the idle ones, since opening takes far longer than a small run."""

import ctypes
import os
import weakref
from collections.abc import Mapping

from . import _header, _messages
from ._arrays import Array, Shape
from ._errors import InputError
from ._observer import Observer
from ._options import SolverOptions
from ._problem import Problem

MAX_IDLE = 8

# Oldest first. There is no lock, since the garbage collector may give a solver back at any point
# and a fork may happen at any point. Each change is one atomic call on the list.
_idle: list["Solver"] = []
# A fork of this process gets one thread. OpenMP's threads, which PyTorch may have started too, do
# not survive a fork, and a larger team would wait for them for ever.
_IMPORTING_PID = os.getpid()


def _parse_faults(texts: tuple[str, ...]) -> "ctypes.Array[_header.Fault]":
    faults, error = (_header.Fault * len(texts))(), _header.Error()
    for text, fault in zip(texts, faults, strict=True):
        if _header.function("parse_fault")(text.encode(), fault, error) != _header.OK:
            raise InputError(f"inject: {error.message.decode()}")
    return faults


def _close(handle: ctypes.c_void_p, pid: int, _kept_alive: object) -> None:
    """A forked process leaves its parent's solvers alone."""
    if pid == os.getpid():
        _header.function("solver_close")(handle)


class Solver:
    """A wavesim_solver, which one thread uses at a time. It is closed when it is collected."""

    def __init__(self, options: SolverOptions, stream_owner: object) -> None:
        self.options, self._pid = options, os.getpid()
        self._has_failed = False
        self.sizes: object = None
        self.geometry: object = None  # with `_wavelet`, the shots that are set
        self._wavelet: Array | None = None
        self._handle, self._error, self._observer = ctypes.c_void_p(), _header.Error(), Observer()
        struct = _header.SolverOptions(
            backend=options.backend,
            device=options.device,
            threads=options.threads if self._pid == _IMPORTING_PID else 1,
            batch_shots=options.batch,
            stream=options.stream,
            sentinels_off=0 if options.sentinels else _header.ALL_SENTINELS,
            faults=_parse_faults(options.inject),
            fault_count=len(options.inject),
            wavefield_bytes=options.wavefield_bytes,
        )
        self._observer.attach(struct)
        closer = weakref.finalize(self, _close, self._handle, self._pid, (struct, stream_owner))
        closer.atexit = False  # another thread may still be using it then
        status = self._observer.call("solver_open", False, struct, self._handle, self._error)
        self._check(status, {})

    @property
    def is_usable(self) -> bool:
        return self._pid == os.getpid() and not self._has_failed and self._observer.is_alive

    def _check(self, status: int, shapes: Mapping[str, Shape]) -> None:
        if status == _header.FAULT:
            self._has_failed = True
        if status != _header.OK:
            raise _messages.exception(status, self._error, shapes)

    def set(self, problem: Problem, geometry: object) -> None:
        """Keeps the shots, and all that was derived from them, if they are the same."""
        status = _header.function("set_medium")(self._handle, problem.medium(), self._error)
        self._check(status, problem.shapes)
        self.sizes = problem.sizes()
        # Shots with an initial pressure are not compared, since that costs as much as setting them.
        wavelet = None if "initial_pressure" in problem.dense else problem.dense["wavelet"]
        if (
            geometry == self.geometry
            and wavelet
            and self._wavelet
            and wavelet.equals(self._wavelet)
        ):
            return
        self.geometry = None
        status = _header.function("set_shots")(self._handle, problem.shots(), self._error)
        positions = {name: array.shape for name, array in problem.positions().items()}
        self._check(status, problem.shapes | positions)
        self._wavelet = wavelet and wavelet.dense(wavelet.shape, problem.precision, copy=True)
        self.geometry = geometry

    def run(self, name: str, problem: Problem, *arguments: object) -> None:
        """Calls wavesim_`name` with the arguments that lie between the solver and the summary."""
        status = self._observer.call(
            name, problem.progress, self._handle, *arguments, None, self._error
        )
        self._check(status, {"residual": problem.traces_shape, **problem.shapes})


def _take_idle(problem: Problem, geometry: object) -> Solver | None:
    sizes = problem.sizes()
    while suitable := [solver for solver in _idle[::-1] if solver.options == problem.options]:
        best = max(suitable, key=lambda s: (s.sizes == sizes, s.geometry == geometry))
        try:
            _idle.remove(best)
        except ValueError:  # another thread took it
            continue
        return best
    return None


def take(problem: Problem) -> Solver:
    """A solver that is set to the problem, for the caller alone until `give_back`."""
    geometry = problem.geometry()
    solver = _take_idle(problem, geometry) or Solver(problem.options, problem.stream.owner)
    try:
        solver.set(problem, geometry)
    except InputError:
        give_back(solver)
        raise
    return solver


def give_back(solver: Solver) -> None:
    if solver.is_usable and not solver.options.inject:
        _idle.append(solver)
        del _idle[:-MAX_IDLE]


def run_once(name: str, problem: Problem, *arguments: object) -> None:
    """Reads the problem's arrays, and makes one call on a solver of the pool."""
    problem.read(copy=False)
    solver = take(problem)
    try:
        solver.run(name, problem, *arguments)
    finally:
        give_back(solver)


def release_memory() -> None:
    """Frees the memory, on the host and on GPUs, that wavesim keeps from one call to the next.

    A `Linearization`, or traces that still await their `backward`, keep theirs.
    """
    _idle.clear()


os.register_at_fork(after_in_child=release_memory)
