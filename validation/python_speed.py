#!/usr/bin/python3
"""Times whole calls from Python, with the default settings and sentinels.

The GPU's cases use CUDA tensors, and read Marmousi from the folder in WAVESIM_DATA. The speeds
change a little before each repeat, as in an inversion. Memory is the most that the GPU had in use
beyond the CUDA context, so nothing else should run on it. The case "cpu" compares the time of a
gradient with that of a forward run, on NumPy arrays.
"""

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

import wavesim

MARMOUSI = "marmousi_vp_1601x401_7.5m_kms.f32"
Job = Callable[[Any], object]  # of the speeds


def surface_survey(
    shots: int, columns: range, spacing: float, samples: int, dt: float, convert: Any
) -> wavesim.Survey:
    """Receivers on row 4, and each shot's source at the middle one."""
    receivers = spacing * np.array([[[x, 4] for x in columns]] * shots)
    wavelet = wavesim.ricker(10.0, samples, dt, 0.15).astype(np.float32)
    wavelets = convert(np.tile(wavelet[:, None], (shots, 1, 1)))
    return wavesim.Survey(receivers[:, len(columns) // 2, None], receivers, wavelets, dt)


def to_gpu(array: Any) -> Any:
    import torch

    return torch.tensor(array, dtype=torch.float32, device="cuda").contiguous()


def marmousi(shots: int, gradient: bool, bounded: bool) -> tuple[Any, Job]:
    if "WAVESIM_DATA" not in os.environ:
        sys.exit(f"Set WAVESIM_DATA to the folder of {MARMOUSI}")
    values = np.fromfile(Path(os.environ["WAVESIM_DATA"], MARMOUSI), "<f4")
    survey = surface_survey(shots, range(400, 1201, 8), 7.5, 4000, 0.6e-3, to_gpu)

    def job(speed: Any) -> None:
        speed.requires_grad_(gradient)
        model = wavesim.Acoustic(speed, 7.5, order=8, max_speed=4800.0 if bounded else None)
        traces = wavesim.forward(model, survey)
        if gradient:
            traces.square().sum().backward()

    return to_gpu(1000 * values.reshape(1601, 401).T), job


def small_models(count: int, bounded: bool) -> tuple[Any, Job]:
    speeds = np.random.default_rng(0).uniform(1500, 4000, (count, 70, 70))
    survey = surface_survey(5, range(70), 10.0, 1000, 1e-3, to_gpu)

    def job(speed: Any) -> None:
        model = wavesim.Acoustic(speed, 10.0, order=4, max_speed=4100.0 if bounded else None)
        wavesim.forward(model, survey)

    return to_gpu(speeds), job


# Each takes whether max_speed is given.
GPU_CASES: dict[str, Callable[[bool], tuple[Any, Job]]] = {
    "forward-1": lambda bounded: marmousi(1, False, bounded),
    "gradient-1": lambda bounded: marmousi(1, True, bounded),
    "forward-16": lambda bounded: marmousi(16, False, bounded),
    "gradient-16": lambda bounded: marmousi(16, True, bounded),
    "small-1": lambda bounded: small_models(1, bounded),
    "small-100": lambda bounded: small_models(100, bounded),
}


def time_job(job: Job, speed: Any, repeats: int, wait: Callable[[], object]) -> list[float]:
    """The milliseconds of each repeat, after a first call that is not counted."""
    times = []
    for repeat in range(repeats + 1):
        changed = speed * (1 + 1e-5 * repeat)
        wait()
        start = time.perf_counter()
        job(changed)
        wait()
        times.append(1e3 * (time.perf_counter() - start))
    return times[1:]


def describe(times: list[float]) -> str:
    return f"best {min(times):.2f} ms, median {statistics.median(times):.2f} ms"


def least_free_memory(job: Job, speed: Any) -> int:
    """Sampled in two more calls, so as not to disturb the timed ones."""
    import torch

    with ThreadPoolExecutor(1) as executor:
        running = executor.submit(time_job, job, speed, 1, torch.cuda.synchronize)
        least: int = torch.cuda.mem_get_info()[0]
        while not running.done():
            time.sleep(5e-4)
            least = min(least, torch.cuda.mem_get_info()[0])
        running.result()
    return least


def measure_gpu(names: list[str], repeats: int, bounded: bool) -> None:
    import torch

    free, total = torch.cuda.mem_get_info()
    print(f"{torch.cuda.get_device_name()}; the context takes {(total - free) / 1e9:.2f} GB")
    for name in names:
        wavesim.release_memory()
        torch.cuda.empty_cache()
        speed, job = GPU_CASES[name](bounded)
        times = time_job(job, speed, repeats, torch.cuda.synchronize)
        used = free - least_free_memory(job, speed)
        print(f"{name}: {describe(times)}, {used / 1e9:.2f} GB", flush=True)


def measure_cpu(repeats: int) -> None:
    speed = np.tile(np.linspace(1500, 4000, 200, dtype=np.float32)[:, None], 800)
    model = wavesim.Acoustic(speed, 15.0, max_speed=4100.0)
    survey = surface_survey(2, range(200, 601, 4), 15.0, 2000, 1.6e-3, np.asarray)

    def forward(speed: Any) -> None:
        wavesim.forward(model.replace(speed=speed), survey, backend="cpu")

    def gradient(speed: Any) -> None:
        linear = wavesim.linearize(model.replace(speed=speed), survey, backend="cpu")
        linear.adjoint(linear.traces)

    first, second = (time_job(job, speed, repeats, lambda: None) for job in (forward, gradient))
    print(f"cpu, 800 x 200 nodes, 2 shots of 2,000 steps\n  forward: {describe(first)}")
    print(f"  gradient: {describe(second)}, {min(second) / min(first):.2f} forward runs")


def main() -> None:
    cases = [*GPU_CASES, "cpu"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", nargs="+", action="extend", choices=cases, help="default: all")
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--max-speed", action="store_true", help="give the GPU's models one")
    arguments = parser.parse_args()
    names = arguments.case or cases
    if on_gpu := [name for name in names if name in GPU_CASES]:
        measure_gpu(on_gpu, arguments.repeats, arguments.max_speed)
    if "cpu" in names:
        measure_cpu(arguments.repeats)


if __name__ == "__main__":
    main()
