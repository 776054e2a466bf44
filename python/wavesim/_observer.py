"""Answers a solver's callbacks: shows progress, warns, and stops a call on an exception."""

import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from . import _header, _messages
from ._options import Progress

QUIET_SECONDS = 2.0  # a shorter call shows no progress
REDRAW_SECONDS = 0.2


class Observer:
    """Belongs to one solver.

    An exception cannot pass through C, so ctypes hands one that leaves a callback to
    sys.unraisablehook. The observer keeps it instead, stops the solver, and raises it afterwards.
    """

    def __init__(self) -> None:
        self._exception: BaseException | None = None
        self._progress: Progress = False
        self._name = ""
        self._draw_at = 0.0
        self._drawn = 0  # characters

    def attach(self, options: _header.SolverOptions) -> None:
        options.on_progress = _header.OnProgress(self._callback(self._report))
        options.on_event = _header.OnEvent(self._callback(lambda e: _messages.warn_of_event(e[0])))
        options.on_warning = _header.OnWarning(self._callback(_messages.warn_of_accuracy))

    def call(self, name: str, progress: Progress, *arguments: object) -> int:
        """Calls wavesim_`name`, and returns its status."""
        function = _header.function(name)
        self._name, self._progress, self._exception = name, progress, None
        self._draw_at = time.monotonic() + QUIET_SECONDS
        # The handler of a signal such as Ctrl-C runs on the main thread as soon as a callback is
        # entered. That is before any `try` in it, so only the hook sees the handler's exception.
        is_main = threading.current_thread() is threading.main_thread()
        previous = sys.unraisablehook
        try:
            if is_main:
                sys.unraisablehook = lambda unraisable: self._catch(unraisable, previous)
            status: int = function(*arguments)
            if self._exception:
                raise self._exception
            return status
        finally:
            if is_main:
                sys.unraisablehook = previous
            self._exception, self._progress = None, False
            if self._drawn:
                self._draw("")

    def _callback(self, action: Callable[[Any], None]) -> Callable[[object, object], bool]:
        def callback(_context: object, argument: object) -> bool:
            try:
                if self._exception is None:
                    action(argument)
            except BaseException as exception:
                self._exception = exception
            return self._exception is None

        return callback

    def _catch(self, unraisable: Any, previous: Callable[[Any], object]) -> None:
        traceback = unraisable.exc_traceback
        if traceback and traceback.tb_frame.f_globals is globals():
            self._exception = unraisable.exc_value
        else:
            previous(unraisable)

    def _report(self, pointer: Any) -> None:
        progress = self._progress
        if progress is False or (progress is True and time.monotonic() < self._draw_at):
            return
        summary = pointer[0]
        total = summary.shots * summary.steps
        done = min(max(summary.work_done + summary.batch_shots * summary.steps_ahead, 0), total)
        if callable(progress):
            progress(done, total)
        elif total and sys.stderr and (sys.stderr.isatty() or "ipykernel" in sys.modules):
            self._draw(f"wavesim {self._name} on {summary.backend.decode()}: {done / total:.0%}")
            self._draw_at = time.monotonic() + REDRAW_SECONDS

    def _draw(self, line: str) -> None:
        end = "" if line else "\r"
        print("\r" + line.ljust(self._drawn), end=end, file=sys.stderr, flush=True)
        self._drawn = len(line)
