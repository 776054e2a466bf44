#!/usr/bin/python3
"""Inverts Marmousi2 from a smoothed start, through rising bands of frequency.

`run` needs PyTorch, and reads the model of Martin, Wiley and Marfurt (2006) from the folder in
WAVESIM_DATA. It makes its data with the solver that inverts them, and adds no noise. `draw` needs
Matplotlib, and only the file that `run` saved.
"""

import argparse
import contextlib
import math
import os
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

FILE, NX, NY, SPACING = "marmousi2_vp_500x174_20m.f32", 500, 174, 20.0
SLOWEST, FASTEST = 1400.0, 4800.0
SMOOTHING = 300.0  # m, the standard deviation of the Gaussian that makes the start
PEAK, DT, DURATION = 7.0, 4e-3, 5.0  # of the wavelet in Hz, and of the traces in s
CUTOFFS = 3.0, 4.5, 6.5, 9.0, 14.0  # Hz


class BandEnded(Exception):
    pass


def smooth(values: Any, width: float) -> Any:
    """Convolves both axes with a Gaussian of `width` nodes."""
    for _ in range(2):
        index = np.arange(len(values))
        weights = np.exp(-0.5 * ((index[:, None] - index) / width) ** 2)
        values = (weights @ values / weights.sum(axis=1, keepdims=True)).T
    return values


class Inversion:
    """With `coarsen`, the spacing and the periods are that many times as long."""

    def __init__(self, shots: int, coarsen: int) -> None:
        import torch

        import wavesim

        device = "cuda" if torch.cuda.is_available() else "cpu"
        true = np.fromfile(Path(os.environ["WAVESIM_DATA"], FILE), "<f4").reshape(NX, NY).T
        is_water = np.cumsum(true != true[0, 0], axis=0) == 0
        start = np.where(is_water, true, 1 / smooth(1 / true, SMOOTHING / SPACING))
        # An update is scaled by the depth and the speed, with which the data's sensitivity falls.
        scale = np.where(is_water, 0, start * np.arange(NY)[:, None] / NY)
        self.true, self.start, self.scale = (
            torch.tensor(values[::coarsen, ::coarsen].copy(), dtype=torch.float32, device=device)
            for values in (true, start, scale)
        )
        # An edge node stands for the absorbing layer beyond it too, so its gradient is large.
        self.scale[:, [0, -1]] *= 0.25
        self.scale[-1] *= 0.25
        self.speed = self.start
        self.spacing, dt = SPACING * coarsen, DT * coarsen
        width = (self.true.shape[1] - 1) * self.spacing
        self.model = wavesim.Acoustic(self.true, self.spacing, max_speed=FASTEST)
        self.survey = wavesim.Survey(
            sources=[[[x, 40.0]] for x in np.linspace(100, width - 100, shots)],
            receivers=[[x, 40.0] for x in np.arange(0, width + 1, 3 * self.spacing)],
            wavelet=wavesim.ricker(PEAK / coarsen, round(DURATION / dt), dt),
            dt=dt,
        )
        self.observed = self.traces(self.true)

    def traces(self, speed: Any) -> Any:
        import wavesim

        return wavesim.forward(self.model.replace(speed=speed), self.survey)

    def fit(self, cutoff: float, evaluations: int, deadline: float) -> list[float]:
        """Improves `speed` by L-BFGS. Returns the band's relative misfit at each evaluation."""
        import torch

        size = 2 ** math.ceil(math.log2(1.25 * self.observed.shape[1]))
        frequencies = torch.fft.rfftfreq(size, self.survey.dt, device=self.true.device)
        weights = 1 / (1 + (frequencies[:, None, None] / cutoff) ** 12)

        def energy(traces: Any) -> Any:
            return (weights * torch.view_as_real(torch.fft.rfft(traces, size, 1)).square()).sum()

        base, norm = self.speed, energy(self.observed)
        update = torch.zeros_like(base, requires_grad=True)
        optimizer = torch.optim.LBFGS(
            [update], max_iter=evaluations, history_size=20, line_search_fn="strong_wolfe"
        )
        misfits: list[float] = []

        def evaluate() -> Any:
            if misfits and (len(misfits) == evaluations or time.perf_counter() > deadline):
                raise BandEnded
            optimizer.zero_grad()
            speed = (base + self.scale * update).clamp(SLOWEST, FASTEST)
            squared = energy(self.traces(speed) - self.observed) / norm
            misfits.append(math.sqrt(squared.item()))
            if misfits[-1] == min(misfits):
                self.speed = speed.detach()
            # torch's L-BFGS has absolute tolerances, so the loss is made to start at a fixed size.
            loss = 1e3 * squared / misfits[0] ** 2
            loss.backward()
            return loss

        with contextlib.suppress(BandEnded):
            optimizer.step(evaluate)
        return misfits

    def describe(self) -> str:
        misfit = (self.traces(self.speed) - self.observed).norm() / self.observed.norm()
        error = (self.speed - self.true).norm() / self.true.norm()
        return f"misfit of the whole traces {misfit:.3%}, model error {error:.2%}"


def run(arguments: argparse.Namespace) -> None:
    if "WAVESIM_DATA" not in os.environ:
        sys.exit(f"Set WAVESIM_DATA to the folder of {FILE}")
    inversion = Inversion(arguments.shots, arguments.coarsen)
    print(inversion.model, inversion.survey, f"on {inversion.true.device}", sep="\n")
    print(f"start: {inversion.describe()}", flush=True)
    started, count = time.perf_counter(), 0
    for band, cutoff in enumerate(np.array(CUTOFFS) / arguments.coarsen, 1):
        deadline = started + arguments.seconds * band / len(CUTOFFS)
        misfits = inversion.fit(float(cutoff), arguments.evaluations, deadline)
        count += len(misfits)
        print(
            f"to {cutoff:.3g} Hz: {len(misfits)} gradients took the band's misfit from"
            f" {misfits[0]:.3%} to {min(misfits):.3%}; {inversion.describe()};"
            f" {time.perf_counter() - started:.1f} s so far",
            flush=True,
        )
        maps = {"true": inversion.true, "start": inversion.start, "inverted": inversion.speed}
        arrays = {name: values.cpu().numpy() for name, values in maps.items()}
        np.savez(arguments.arrays, spacing=inversion.spacing, **arrays)
    print(f"{count} gradients of {arguments.shots} shots in {time.perf_counter() - started:.1f} s")


def draw(arguments: argparse.Namespace) -> None:
    import matplotlib.pyplot as plt

    arrays = np.load(arguments.arrays)
    depth, width = np.array(arrays["true"].shape) * arrays["spacing"] / 1000
    figure, axes = plt.subplots(3, figsize=(8, 8), sharex=True, layout="constrained")
    for axis, name in zip(axes, ("true", "start", "inverted"), strict=True):
        image = axis.imshow(arrays[name], extent=(0, width, depth, 0), vmin=1500, vmax=4700)
        axis.set(title=name.capitalize(), ylabel="Depth (km)")
    axes[-1].set(xlabel="x (km)")
    figure.colorbar(image, ax=axes, label="Speed (m/s)", shrink=0.5)
    figure.savefig(arguments.picture, bbox_inches="tight", dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    runner, drawer = commands.add_parser("run"), commands.add_parser("draw")
    for command, action in (runner, run), (drawer, draw):
        command.add_argument("arrays", type=Path, help="a .npz file")
        command.set_defaults(action=action)
    runner.add_argument("--shots", type=int, default=24)
    runner.add_argument("--evaluations", type=int, default=40, help="of the gradient, in each band")
    runner.add_argument("--seconds", type=float, default=math.inf, help="shared among the bands")
    runner.add_argument("--coarsen", type=int, default=1, help="use every Nth node")
    drawer.add_argument("picture", type=Path)
    arguments = parser.parse_args()
    arguments.action(arguments)


if __name__ == "__main__":
    main()
