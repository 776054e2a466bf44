#!/usr/bin/env python3
"""Times `wavesim run` on the CPU beside Devito, alternately, and prints a table of median Gcell/s.

Both solve float32 acoustics with a random speed and a random initial field. wavesim has free sides,
a source, receivers and its default sentinels, and is timed from its first step to its last, checks
and traces included. Devito has none of these, runs at the best of several settings, and is timed
around its loops alone. It comes from PyPI: run this script with the Python that has it. Choose
`--length` so that wavesim's runs last about a minute; Devito's take about a quarter of that.

Scaling needs only the standard library: `--alone --threads 1 2 4 8 16`. wavesim's steps grow with
the threads, so that every row takes about as long.
"""

import argparse
import atexit
import functools
import itertools
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
SPACING, DT = 10.0, 1.0e-3
SPEED, DEVIATION = 3000.0, 200.0

CORRELATION = 16 * SPACING  # of wavesim's random fields, which are quicker to build when smooth
TRIAL = 1 / 8  # the length of the runs that compare Devito's settings

Timer = Callable[[float], float]  # runs once with that factor on its steps, and returns Gcell/s


@dataclass(frozen=True)
class Case:
    size: int
    order: int
    steps: int  # about half a minute on two threads
    devito_steps: int  # fewer are enough, since it has no fixed costs
    target: float  # wavesim's rate over Devito's


CASES = {
    "large-2": Case(8192, 2, 4096, 256, 2.5),
    "large-8": Case(8192, 8, 1280, 192, 1.5),
    "small-2": Case(240, 2, 4_000_000, 800_000, 1.5),
}


def config_of(case: Case, length: float) -> str:
    middle = case.size // 2 * SPACING
    random = f'type = "random"; correlation_length = {CORRELATION};'
    return f"""
        grid = {{ nx = {case.size}; ny = {case.size}; dx = {SPACING}; }};
        time = {{ dt = {DT}; steps = {max(round(case.steps * length), 1)}; }};
        scheme = {{ order = {case.order}; }};
        medium = {{ speed = {{ {random} mean = {SPEED}; deviation = {DEVIATION}; }}; }};
        initial = {{ pressure = {{ {random} mean = 0; deviation = 1; seed = 1; }}; }};
        boundary = {{ all = "free"; }};
        sources = ( {{ x = {middle}; y = {middle}; wavelet = "ricker"; frequency = 5; }} );
        receivers = ( {{ from = [100, 100]; to = [{middle}, 100]; count = 4; }} );
    """


def time_wavesim(program: Path, config: str, threads: int) -> float:
    options = ["--backend", "cpu", "--threads", str(threads), "--quiet", "--json"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "speed.cfg").write_text(config, encoding="utf-8")
        command = [str(program), "run", "speed.cfg", *options]
        report = json.loads(subprocess.check_output(command, cwd=folder))
    if report["events"]:
        raise SystemExit(f"the run was not clean: {report['events']}")
    return float(report["gcells_per_second"])


@functools.lru_cache(maxsize=1)
def devito_fields(size: int) -> tuple[Any, Any]:
    """The stiffness and the initial field."""
    import numpy as np

    speed, start = np.random.default_rng(1).standard_normal((2, size, size), np.float32)
    return (DT * (SPEED + DEVIATION * speed)) ** 2, start


def devito_timer(case: Case, threads: int, levels: int, options: dict[str, Any]) -> Timer:
    """With two time levels, Devito writes the next field over the last."""
    import devito
    import numpy as np

    shape = (case.size, case.size)
    grid = devito.Grid(shape, extent=tuple((n - 1) * SPACING for n in shape))
    stiffness = devito.Function(name="stiffness", grid=grid, space_order=0)
    stiffness.data[:], start = devito_fields(case.size)
    p = devito.TimeFunction(
        name="p", grid=grid, time_order=2, space_order=case.order, save=devito.Buffer(levels)
    )
    leapfrog = devito.Eq(p.forward, 2 * p - p.backward + stiffness * p.laplace)
    operator = devito.Operator(leapfrog, subs=grid.spacing_map, opt=("advanced", options))
    call = {"time_m": 1, "time_M": round(case.devito_steps * TRIAL), "nthreads": threads}
    if options.get("blockinner"):
        tuned = operator.arguments(**call, autotune=("aggressive", "destructive"))
        call |= {
            name: size for name, size in tuned.items() if name.endswith("_size") and "blk" in name
        }

    def run(length: float) -> float:
        steps = call["time_M"] = max(round(case.devito_steps * length), 1)
        p.data[:] = start
        seconds = sum(section.time for section in operator.apply(**call).values())
        if not 0 < np.abs(p.data).max() < 1e6:
            raise SystemExit("Devito's field vanished or blew up")
        return float(1e-9 * case.size**2 * steps / seconds)

    return run


def hold_to_avx2() -> None:
    """Call this before Devito is imported."""
    os.environ["WAVESIM_SIMD"] = "avx2"
    os.environ["CFLAGS"] = "-mno-avx512f -mprefer-vector-width=256"
    tempfile.tempdir = tempfile.mkdtemp()  # for a cache of its own, since Devito's ignores flags
    atexit.register(shutil.rmtree, tempfile.tempdir)


def best_devito_timer(case: Case, threads: int) -> Timer:
    import devito

    settings = {"language": "openmp", "log-level": "ERROR", "autopadding": True}
    for name, value in settings.items():
        devito.configuration[name] = value
    never = 10**6  # a threshold for dynamic scheduling, or for fusing loops, that none reaches
    static = {"par-dynamic-work": never, "par-collapse-ncores": never}
    tunings: list[dict[str, Any]] = [{}, static, {"blockinner": True}]
    timers = (
        devito_timer(case, threads, levels, dict(options))
        for levels, options in itertools.product((2, 3), tunings)
    )
    return max(timers, key=lambda timer: max(timer(TRIAL), timer(TRIAL)))


def table_row(case: Case, threads: int, arguments: argparse.Namespace) -> str:
    config = config_of(case, arguments.length * threads / 2)
    peer = None if arguments.alone else best_devito_timer(case, threads)
    ours, theirs = [], []
    for _ in range(arguments.repeats):
        ours.append(time_wavesim(arguments.program.resolve(), config, threads))
        if peer:
            theirs.append(peer(arguments.length))
    cells = [f"{case.size}², order {case.order}", str(threads), f"{median(ours):.2f}"]
    if peer:
        cells += [f"{median(theirs):.2f}", f"{median(ours) / median(theirs):.2f}", f"{case.target}"]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    built = os.environ.get("WAVESIM", ROOT / "build" / "wavesim")
    parser.add_argument("--program", type=Path, default=built)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--threads", nargs="+", type=int, default=[2], help="a row for each")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--length", type=float, default=1, help="a factor on the steps")
    parser.add_argument("--alone", action="store_true", help="leave Devito out")
    parser.add_argument("--avx2", action="store_true", help="hold both programs to AVX2")
    arguments = parser.parse_args()
    if arguments.avx2:
        hold_to_avx2()

    heads = ["Case", "Threads", "wavesim"]
    if not arguments.alone:
        heads += ["Devito", "Ratio", "Target"]
    print(f"| {' | '.join(heads)} |\n|{' --- |' * len(heads)}")
    for name, threads in itertools.product(arguments.cases, arguments.threads):
        print(table_row(CASES[name], threads, arguments), flush=True)


if __name__ == "__main__":
    main()
