#!/usr/bin/env python3
"""Shows that no rank holds the whole grid: the largest rank's peak memory, for more and more ranks.

The run reads its medium from a file, and writes snapshots, maps and checkpoints. It is stopped
halfway and restarted. Exits with 1 unless each doubling of the ranks saves at least a third of
what a rank needs beyond a tiny grid's memory.
"""

import argparse
import itertools
import math
import os
import shlex
import subprocess
import tempfile
from array import array
from pathlib import Path

from cpu_speed import ROOT
from ranks_speed import print_table

STOPPED = 75
TINY = 256


def write_case(folder: Path, size: int) -> None:
    with (folder / "speed.raw").open("wb") as file:
        for y in range(size):
            file.write(array("f", [2000 + 1000 * y / size]) * size)
    config = f"""
        grid = {{ nx = {size}; ny = {size}; dx = 10; }};
        time = {{ steps = 16; }};
        medium = {{ speed = {{ file = "speed.raw"; fastest = "x"; }}; }};
        initial = {{ pressure = {{ type = "random"; mean = 0; deviation = 1; }}; }};
        sources = ( {{ x = {5 * size}; y = {5 * size}; wavelet = "ricker"; frequency = 10; }} );
        receivers = ( {{ from = [100, 100]; to = [100, {9 * size}]; count = 64; }} );
        output = {{ snapshot_every = 8; maps = {{ peak = true; }}; }};
    """
    (folder / "case.cfg").write_text(config, encoding="utf-8")


def peak_megabytes(command: list[str], folder: Path, expected_exit: int) -> float:
    """Of the largest process among the launcher and all that it started."""
    log = folder / "log"
    with log.open("w") as output, subprocess.Popen(command, cwd=folder, stderr=output) as job:
        _, status, usage = os.wait4(job.pid, 0)
        job.returncode = os.waitstatus_to_exitcode(status)
    if job.returncode != expected_exit:
        raise SystemExit(f"{shlex.join(command)} exited with {job.returncode}:\n{log.read_text()}")
    return usage.ru_maxrss * 1024 / 1e6


def peaks(ranks: int, size: int, arguments: argparse.Namespace) -> list[float]:
    program = [*shlex.split(arguments.mpirun), "-np", str(ranks), str(arguments.program.resolve())]
    options = ["--backend", "cpu", "--threads", "1", "--quiet"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_case(folder, size)
        first_half = [*program, "run", "case.cfg", "--stop-after", "8", *options]
        return [
            peak_megabytes(first_half, folder, STOPPED),
            peak_megabytes([*program, "restart", "case.checkpoints", *options], folder, 0),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    built = os.environ.get("WAVESIM", ROOT / "build" / "wavesim")
    parser.add_argument("--program", type=Path, default=built)
    parser.add_argument("--mpirun", default="mpirun", help="the launcher, with any options")
    parser.add_argument("--size", type=int, default=4096, help="nodes along each side")
    parser.add_argument("--ranks", nargs="+", type=int, default=[1, 2, 4, 8])
    arguments = parser.parse_args()

    floor = max(peaks(2, TINY, arguments))
    found = {ranks: peaks(ranks, arguments.size, arguments) for ranks in sorted(arguments.ranks)}
    print_table(
        ["Ranks", "Peak MB of a rank, in the run", "In the restart"],
        ([str(ranks), *(f"{peak:.0f}" for peak in pair)] for ranks, pair in found.items()),
    )
    print(f"A grid of {TINY}² takes {floor:.0f} MB.")
    for fewer, more in itertools.pairwise(found):
        share = (2 / 3) ** math.log2(more / fewer)
        pairs = zip(found[fewer], found[more], strict=True)
        if any(after - floor > share * (before - floor) for before, after in pairs):
            raise SystemExit(f"going from {fewer} to {more} ranks saved too little")


if __name__ == "__main__":
    main()
