"""Answers a solver's callbacks: shows progress, warns, and stops a call on an exception."""

import ctypes
import inspect
import math
import sys
import time
from collections.abc import Generator
from types import GeneratorType
from typing import Any

from . import _header, _messages
from ._options import Progress

QUIET_SECONDS = 2.0  # a shorter call shows no progress
REDRAW_SECONDS = 0.2
_SUMMARY_POINTER = ctypes.POINTER(_header.Summary)


class Observer:
    """Belongs to one solver.

    An exception cannot pass through C: ctypes would print it and return an undefined value. So the
    observer keeps it, stops the solver, and raises it afterwards. A function cannot do that for
    Ctrl-C, whose handler runs as soon as Python code is entered, before any `try`. A generator can,
    since it resumes inside its `try`. So the context is a generator, and each callback is `send`.
    """

    def __init__(self) -> None:
        self._exception: BaseException | None = None
        self._progress: Progress = False
        self._name = ""
        self._report_at = 0.0  # earlier reports of progress are ignored
        self._drawn = 0  # the length of the line of progress that is shown
        self._generator = self._answer()
        next(self._generator)

    @property
    def is_alive(self) -> bool:
        """False if a second exception arrived while the first was being kept."""
        return inspect.getgeneratorstate(self._generator) != inspect.GEN_CLOSED

    def attach(self, options: _header.SolverOptions) -> None:
        options.context = self._generator
        options.on_progress = _header.OnProgress(GeneratorType.send)
        options.on_event = _header.OnEvent(GeneratorType.send)
        options.on_warning = _header.OnWarning(GeneratorType.send)

    def call(self, name: str, progress: Progress, *arguments: object) -> int:
        """Calls wavesim_`name`, and returns its status."""
        self._name, self._progress, self._exception = name, progress, None
        delay = 0.0 if callable(progress) else QUIET_SECONDS if progress else math.inf
        self._report_at = time.monotonic() + delay
        try:
            status: int = _header.function(name)(*arguments)
            if self._exception:
                raise self._exception
            return status
        finally:
            self._exception, self._progress = None, False
            if self._drawn:
                self._draw("")

    def _answer(self) -> Generator[bool, Any, None]:
        """Is sent each callback's argument, and yields whether to go on."""
        while True:
            try:
                argument = yield self._exception is None
                while True:
                    if self._exception is None:
                        self._handle(argument)
                    argument = yield self._exception is None
            except GeneratorExit:
                return
            except BaseException as exception:
                self._exception = exception

    def _handle(self, argument: Any) -> None:
        if type(argument) is _SUMMARY_POINTER:
            if time.monotonic() >= self._report_at:
                self._report(argument[0])
        elif isinstance(argument, bytes):
            _messages.warn_of_accuracy(argument)
        else:
            _messages.warn_of_event(argument[0])

    def _report(self, summary: _header.Summary) -> None:
        total = summary.shots * summary.steps
        done = min(max(summary.work_done + summary.batch_shots * summary.steps_ahead, 0), total)
        if callable(self._progress):
            self._progress(done, total)
        elif total and sys.stderr and (sys.stderr.isatty() or "ipykernel" in sys.modules):
            self._draw(f"wavesim {self._name} on {summary.backend.decode()}: {done / total:.0%}")
            self._report_at = time.monotonic() + REDRAW_SECONDS

    def _draw(self, line: str) -> None:
        end = "" if line else "\r"
        print("\r" + line.ljust(self._drawn), end=end, file=sys.stderr, flush=True)
        self._drawn = len(line)
