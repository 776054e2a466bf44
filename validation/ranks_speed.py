#!/usr/bin/env python3
"""What splitting one grid among ranks costs: measured on the CPU, or modelled for GPUs.

`measure` times N threads of one process and N ranks of one thread, alternately, on the case of
cpu_speed.py, and requires the same checksum of both. `model` runs nothing.
"""

import argparse
import json
import os
import shlex
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from typing import Any

from cpu_speed import CASES, ROOT, config_of

BYTES_A_CELL = 8  # p and v in float32
TILE_ROWS = 128


def print_table(heads: list[str], rows: Iterable[list[str]]) -> None:
    print(f"| {' | '.join(heads)} |\n|{' --- |' * len(heads)}")
    for cells in rows:
        print(f"| {' | '.join(cells)} |", flush=True)


def run(program: list[str], config: str, threads: int) -> Any:
    options = ["--backend", "cpu", "--threads", str(threads), "--quiet", "--json"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "speed.cfg").write_text(config, encoding="utf-8")
        command = [*program, "run", "speed.cfg", *options]
        report = json.loads(subprocess.check_output(command, cwd=folder))
    if report["events"]:
        raise SystemExit(f"the run was not clean: {report['events']}")
    return report


def measured_row(count: int, arguments: argparse.Namespace) -> list[str]:
    config = config_of(CASES[arguments.case], arguments.length)
    program = str(arguments.program.resolve())
    launcher = [*shlex.split(arguments.mpirun), "-np", str(count), program]
    turns = [
        (run([program], config, count), run(launcher, config, 1)) for _ in range(arguments.repeats)
    ]
    if len({report["checksum"] for turn in turns for report in turn}) > 1:
        raise SystemExit(f"{count} ranks and {count} threads ended with different bits")
    threads, ranks = (median(turn[i]["gcells_per_second"] for turn in turns) for i in (0, 1))
    return [str(count), f"{threads:.2f}", f"{ranks:.2f}", f"{ranks / threads:.0%}"]


def measure(arguments: argparse.Namespace) -> None:
    print_table(
        ["N", "N threads, Gcell/s", "N ranks", "Ranks over threads"],
        (measured_row(count, arguments) for count in arguments.ranks),
    )


def modelled_row(size: int, gpus: int, given: argparse.Namespace) -> list[str]:
    """One pass of a slab with two cuts, in the order of kernels/engine/passes.c.

    The rim is computed and copied to the host. Then the core is computed, while the host sums the
    rows, sends them, and sums those that arrive. Last these are copied to the GPU.
    """
    rows, halo = size / gpus, given.steps * given.order // 2
    row_seconds = size * given.steps / (1e9 * given.rate)
    rim = min(rows, 2 * (TILE_ROWS - 2 * halo))
    sent = 2 * halo * size * BYTES_A_CELL
    copies = 2 * sent / (1e9 * given.copy)
    exchange = sent / (1e9 * given.link) + 2 * sent / (1e9 * given.sums)
    overlapped = max((rows - rim) * row_seconds, exchange)
    seconds = rim * row_seconds + copies + overlapped + 1e-6 * given.latency
    efficiency = rows * row_seconds / seconds
    return [f"{size}²", str(gpus), f"{sent / 1e6:.1f}", f"{1e6 * seconds:.0f}", f"{efficiency:.0%}"]


def model(arguments: argparse.Namespace) -> None:
    print_table(
        ["Grid", "GPUs", "MB that a rank sends a pass", "µs a pass", "Efficiency (a model)"],
        (modelled_row(n, gpus, arguments) for n in arguments.sizes for gpus in arguments.gpus),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    shown = argparse.ArgumentDefaultsHelpFormatter

    timed = commands.add_parser("measure", formatter_class=shown)
    timed.set_defaults(action=measure)
    built = os.environ.get("WAVESIM", ROOT / "build" / "wavesim")
    timed.add_argument("--program", type=Path, default=built)
    timed.add_argument("--mpirun", default="mpirun", help="the launcher, with any options")
    timed.add_argument("--case", choices=CASES, default="large-2")
    timed.add_argument("--ranks", nargs="+", type=int, default=[8], help="a row for each")
    timed.add_argument("--repeats", type=int, default=3)
    timed.add_argument("--length", type=float, default=1, help="a factor on the steps")

    assumed = commands.add_parser("model", formatter_class=shown)
    assumed.set_defaults(action=model)
    assumed.add_argument("--sizes", nargs="+", type=int, default=[8192, 32768, 131072])
    assumed.add_argument("--gpus", nargs="+", type=int, default=[8, 64])
    assumed.add_argument("--order", type=int, default=2, help="in space")
    for name, default, meaning in (
        ("steps", 12, "in a pass"),
        ("rate", 1000.0, "Gcell/s of one GPU"),
        ("copy", 25.0, "GB/s between a GPU and its host"),
        ("link", 25.0, "GB/s that a rank sends, while it receives as many"),
        ("sums", 15.0, "GB/s at which a core seals rows"),
        ("latency", 50.0, "µs of launches and waits in a pass"),
    ):
        assumed.add_argument(f"--{name}", type=type(default), default=default, help=meaning)

    arguments = parser.parse_args()
    arguments.action(arguments)


if __name__ == "__main__":
    main()
