"""A training set: many small random models, and five shots through each, in one call."""

import argparse
import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import wavesim

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "picture", nargs="?", default="training_set.png", help="the .npz goes beside it"
)
parser.add_argument("--small", action="store_true", help="only a few models")
arguments = parser.parse_args()
count = 4 if arguments.small else 100

# Each model has five folded layers, whose speeds rise with depth.
random = np.random.default_rng(0)
y, x = np.mgrid[0:700:10, 0:700:10]
speeds = np.empty((count, 70, 70), np.float32)
for speed in speeds:
    fold = random.uniform(0, 60) * np.sin(x / random.uniform(60, 200) + random.uniform(0, 7))
    layer = np.digitize(y + fold, np.sort(random.uniform(100, 650, 4)))
    speed[:] = np.sort(random.uniform(1500, 4500, 5))[layer]

# With max_speed all models have the same time step, so they can all run side by side.
models = wavesim.Acoustic(speeds, spacing=10, boundary={"top": "free"}, max_speed=4500)
survey = wavesim.Survey(
    sources=[[[position, 10]] for position in np.linspace(0, 690, 5)],
    receivers=[[position, 10] for position in range(0, 700, 10)],
    wavelet=wavesim.ricker(15, 500, 2e-3),
    dt=2e-3,
)
started = time.perf_counter()
traces = wavesim.forward(models, survey)  # [model, shot, time, receiver]
print(f"traces of shape {traces.shape} in {time.perf_counter() - started:.2f} s")
np.savez(Path(arguments.picture).with_suffix(".npz"), speeds=speeds, traces=traces)

figure, axes = plt.subplots(2, 4, figsize=(10, 5), sharex=True, sharey="row", layout="constrained")
for (top, bottom), speed, gather in zip(axes.T, speeds, traces[:, 2], strict=False):
    limit = 0.05 * np.abs(gather).max()
    image = top.imshow(speed, aspect="auto", extent=(0, 690, 690, 0), vmin=1500, vmax=4500)
    bottom.imshow(gather, "gray", aspect="auto", extent=(0, 690, 1, 0), vmin=-limit, vmax=limit)
    bottom.set(xlabel="x (m)")
axes[0, 0].set(ylabel="Depth (m)")
axes[1, 0].set(ylabel="Time (s)")
figure.colorbar(image, ax=axes[0], label="Speed (m/s)")
figure.savefig(arguments.picture)
