"""Runs a config as the command does, in a process of its own and under its supervisor."""

import contextlib
import errno
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from . import _header, _native
from ._errors import EXCEPTION_OF_STATUS, AccuracyWarning, FaultError, InputError, SentinelWarning
from ._overrides import override

# The lines of the command's standard error. The first pattern of a warning that fits counts.
_PROGRESS = re.compile(r" *\d+\.\d%  ")
_WARNINGS = [
    (re.compile(r"wavesim: (\w+ fired .*)"), SentinelWarning),
    (re.compile(r"wavesim: warning: (.*: [a-z]+[\w.\[\]]*: .*)"), AccuracyWarning),  # of a setting
    (re.compile(r"wavesim: warning: (.*)"), RuntimeWarning),
]


def run(
    config: str | os.PathLike[str],
    *,
    set: Mapping[str, object] | None = None,
    output: str | os.PathLike[str] | None = None,
    force: bool = False,
    resume: bool = False,
    backend: str = "auto",
    device: int | None = None,
    threads: int | None = None,
    batch: int | None = None,
    stop_after: int | None = None,
    max_seconds: float | None = None,
    sentinels: bool = True,
    stability_check: bool = True,
    inject: str | Iterable[str] = (),
    progress: bool = True,
) -> dict[str, Any]:
    """Runs the config file as `wavesim run` does, and returns the report of its --json.

    `set` overrides settings, in order: {"time.steps": 5000, "medium.speed": {"file": "vp.npy"}}.
    A dict becomes a group and a list or array a list; a string or path is always text. The other
    keywords are the command's options. With `progress`, a run of over a second shows its progress
    on sys.stderr.

    A run that `stop_after` or `max_seconds` ends returns a report whose "exit_code" is 75. Ctrl-C
    stops the run with a checkpoint, and then raises KeyboardInterrupt. In both cases
    `resume=True` continues it.
    """
    if not isinstance(set, Mapping | None):
        raise InputError(f"set: must be a dict such as {{'time.steps': 5000}}, not {set!r}")
    options = {
        "output": None if output is None else os.fspath(output),
        "backend": backend,
        "device": device,
        "threads": threads,
        "batch": batch,
        "stop-after": stop_after,
        "max-seconds": max_seconds,
    }
    flags = {
        "force": force,
        "resume": resume,
        "no-sentinels": not sentinels,
        "no-stability-check": not stability_check,
        "quiet": not progress,
    }
    arguments = [
        *(f"--{name}={value}" for name, value in options.items() if value is not None),
        *(f"--{name}" for name, is_on in flags.items() if is_on),
        *(f"--set={override(path, value)}" for path, value in (set or {}).items()),
        *(f"--inject={fault}" for fault in ([inject] if isinstance(inject, str) else inject)),
    ]
    report = _report_of(["run", "--json", *arguments, "--", os.fspath(config)])
    code = report["exit_code"]
    if code == _header.OK or (
        code == _header.STOPPED and (stop_after, max_seconds) != (None, None)
    ):
        return report
    raise EXCEPTION_OF_STATUS.get(code, FaultError)(report["error"])


def _report_of(arguments: list[str]) -> dict[str, Any]:
    last_line = ""
    with tempfile.TemporaryFile() as stdout:
        with _started(arguments, stdout.fileno()) as process, _ProgressLine() as progress:
            assert process.stderr
            for line in process.stderr:
                last_line = line.rstrip()
                if _PROGRESS.match(last_line):
                    progress.show(last_line)
                elif warning := _warning_in(last_line):
                    progress.clear()
                    warnings.warn(warning, stacklevel=3)
        stdout.seek(0)
        printed = stdout.read()
    if not printed:
        raise FaultError(f"the command ended with {process.returncode} and no report. {last_line}")
    report: dict[str, Any] = json.loads(printed)
    return report


def _warning_in(line: str) -> Warning | None:
    for pattern, category in _WARNINGS:
        if found := pattern.fullmatch(line):
            return category(found[1])
    return None


@contextlib.contextmanager
def _started(arguments: list[str], stdout: int) -> Iterator[subprocess.Popen[str]]:
    """The running command. An exception stops it as Ctrl-C does, and waits for its checkpoint."""
    try:
        process = subprocess.Popen(
            [_native.COMMAND, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )
    except OSError as problem:
        if problem.errno != errno.E2BIG:
            raise
        raise InputError("set: is too long for a command line; put long lists in files") from None
    with process:
        try:
            yield process
            process.wait()
        finally:
            # A terminal sends SIGINT to the command too, which takes both as one.
            while process.poll() is None:
                process.send_signal(signal.SIGINT)
                with contextlib.suppress(KeyboardInterrupt):
                    process.communicate()


class _ProgressLine(contextlib.AbstractContextManager["_ProgressLine"]):
    """One line that is rewritten on a terminal, and plain lines elsewhere."""

    def __init__(self) -> None:
        self._is_shown = False

    def show(self, text: str) -> None:
        self.clear()
        self._is_shown = sys.stderr.isatty()
        print(text, end="" if self._is_shown else "\n", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._is_shown:
            print("\r\033[K", end="", file=sys.stderr, flush=True)
        self._is_shown = False

    def __exit__(self, *exception: object) -> None:
        self.clear()
