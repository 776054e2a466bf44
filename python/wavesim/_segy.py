"""Reads a line of shots from SEG-Y or SU, through the code that reads it for a config."""

import dataclasses
import json
import math
import os
import subprocess
import warnings
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from . import _checks, _native
from ._errors import EXCEPTION_OF_STATUS, AccuracyWarning, FaultError, InputError

# What `wavesim geometry --binary` prints for each trace.
_ROW = np.dtype(
    [
        ("shot", "f8"),
        ("receiver", "f8"),
        ("source_at", "f8", 2),
        ("receiver_at", "f8", 2),
        ("record", "f8"),
        ("trace", "f8"),
        ("start", "f8"),
        ("is_dead", "f8"),
    ]
)


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class ShotGathers:
    """The shots of a file. Positions are (x, y) in metres, with x along the line and y down.

    Attributes:
        sources: [shot, 1, 2].
        receivers: [shot, receiver, 2]. NaN for padding and for dead traces, so that `forward`
            gives zeros there too.
        traces: [shot, time, receiver], with zeros where `receivers` is NaN.
        dt: The time between samples.
        start: The time of the first sample, on the file's clock.
        records: [shot], the field record numbers.
        trace_index: [shot, receiver], each trace's place in the file from 0, or -1 for padding.
        line: [2, 2], the map point at which x is 0, and one toward which it rises.
    """

    sources: NDArray[np.float64]
    receivers: NDArray[np.float64]
    traces: NDArray[np.floating[Any]]
    dt: float
    start: float
    records: NDArray[np.int64]
    trace_index: NDArray[np.int64]
    line: NDArray[np.float64]

    @property
    def live(self) -> NDArray[np.bool_]:
        """[shot, receiver]: whether the trace is neither dead nor padding."""
        return np.asarray(~np.isnan(self.receivers[..., 0]))

    def __repr__(self) -> str:
        shots, samples, receivers = self.traces.shape
        return f"<ShotGathers {shots=}, {receivers=}, {samples=}, dt={self.dt:g}>"


def read_segy(
    path: str | os.PathLike[str],
    *,
    records: tuple[int, int] | None = None,
    every: int = 1,
    line: Any = None,
    source_depth: float | None = None,
    receiver_depth: float | None = None,
    scale: float = 1.0,
    format: str | None = None,
    byte_order: str | None = None,
    sample_format: str | None = None,
) -> ShotGathers:
    """The shots of a SEG-Y or SU file, as `shots = { file = ...; }` in a config has them.

    The keywords are the settings of that group.

    Args:
        records: Only the shots whose field record numbers are from the first to the last.
        every: Only every nth of those shots.
        line: [2, 2], the map point at which x is 0, and one toward which it rises. By default it
            is fitted to the sources and receivers.
        source_depth, receiver_depth: In place of the headers' depths.
        scale: Multiplies the headers' lengths.
        format: "segy" or "su", if the file's name does not say.
        byte_order, sample_format: If the file's header is wrong.
    """
    options = {
        "records": _numbers("records", records, (2,), "(first, last)"),
        "every": _checks.whole("every", every, 1),
        "line": _numbers("line", line, (2, 2), "two points, as ((x, y), (x, y))"),
        "source-depth": _numbers("source_depth", source_depth, (), "a number"),
        "receiver-depth": _numbers("receiver_depth", receiver_depth, (), "a number"),
        "scale": _checks.positive("scale", scale),
        "format": format,
        "byte-order": byte_order,
        "sample-format": sample_format,
    }
    name = os.fspath(path)
    arguments = [f"--{key}={value}" for key, value in options.items() if value is not None]
    with subprocess.Popen(
        [_native.COMMAND, "geometry", "--binary", *arguments, "--", name],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        assert process.stdout and process.stderr
        try:
            return _receive(name, process.stdout)
        except EOFError:
            message = process.stderr.read().decode(errors="replace").strip()
    cause = message.removeprefix("wavesim: ") or f"the command ended with {process.returncode}"
    raise EXCEPTION_OF_STATUS.get(process.returncode, FaultError)(cause)


def _numbers(name: str, value: Any, shape: tuple[int, ...], form: str) -> str | None:
    """As the command takes them."""
    if value is None:
        return None
    given = np.asarray(value, object)
    numbers = [_checks.number(name, each) for each in given.flat] if given.shape == shape else []
    if not numbers or not all(map(math.isfinite, numbers)):
        raise InputError(f"{name}: must be {form}, and finite, not {value!r}")
    return ",".join(map(repr, numbers))


def _take(stream: IO[bytes], count: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    data = stream.read(count * dtype.itemsize)
    if len(data) < count * dtype.itemsize:
        raise EOFError
    return np.frombuffer(data, dtype)


def _receive(name: str, stream: IO[bytes]) -> ShotGathers:
    first_line = stream.readline()
    if not first_line.endswith(b"\n"):
        raise EOFError
    report = json.loads(first_line)
    if report["interval"] == 0:
        raise InputError(f"{name}: its headers give no sample interval")
    rows = _take(stream, report["traces"], _ROW)
    place = rows["shot"].astype(np.int64), rows["receiver"].astype(np.int64)
    shape = report["shots"], report["receivers"]
    receivers, trace_index = np.full((*shape, 2), np.nan), np.full(shape, -1, np.int64)
    receivers[place] = np.where(rows["is_dead"][:, None], np.nan, rows["receiver_at"])
    trace_index[place] = rows["trace"]
    start, delays = _delays(name, rows, report["interval"])
    traces = _receive_traces(name, stream, report, rows, delays)
    if report["warning"]:
        warnings.warn(f"{name}: {report['warning']}", AccuracyWarning, stacklevel=3)
    shots = rows[rows["receiver"] == 0]
    return ShotGathers(
        sources=shots["source_at"][:, None].copy(),
        receivers=receivers,
        traces=traces,
        dt=report["interval"],
        start=start,
        records=shots["record"].astype(np.int64),
        trace_index=trace_index,
        line=np.array(report["line"]),
    )


def _delays(name: str, rows: NDArray[Any], dt: float) -> tuple[float, NDArray[np.int64]]:
    """The earliest start of a live trace, and how many samples later each trace starts."""
    live = rows["is_dead"] == 0
    start = float(rows["start"][live].min()) if live.any() else 0.0
    delays = np.where(live, rows["start"] - start, 0) / dt
    if (between := abs(delays - delays.round()) > 1e-3).any():
        row = rows[between][0]
        raise InputError(
            f"{name}: trace {row['trace']:.0f} starts at {row['start']:g} s and another at"
            f" {start:g} s, which is not a whole number of samples apart"
        )
    return start, delays.round().astype(np.int64)


def _receive_traces(
    name: str,
    stream: IO[bytes],
    report: dict[str, Any],
    rows: NDArray[Any],
    delays: NDArray[np.int64],
) -> NDArray[Any]:
    """One shot at a time, so that the file is in memory only once."""
    samples, dtype = report["samples"], np.dtype(f"f{report['number_size']}")
    traces = np.zeros((report["shots"], samples + delays.max(), report["receivers"]), dtype)
    starts = np.flatnonzero(rows["receiver"] == 0)[1:]
    for gather, own, delay in zip(
        traces, np.split(rows, starts), np.split(delays, starts), strict=True
    ):
        values = _take(stream, len(own) * samples, dtype).reshape(len(own), samples)
        live = own["is_dead"] == 0
        if (bad := live & ~np.isfinite(values).all(axis=1)).any():
            raise InputError(
                f"{name}: trace {own['trace'][bad][0]:.0f} has samples that are not finite; mark"
                " it as dead with a 2 in bytes 29-30, or check sample_format"
            )
        for first in np.unique(delay):
            chosen = np.flatnonzero(live & (delay == first))
            gather[first : first + samples, chosen] = values[chosen].T
    return traces
