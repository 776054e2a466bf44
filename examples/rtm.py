"""Reverse-time migration with NumPy: images thin reflectors in a known smooth medium."""

import argparse

import matplotlib.pyplot as plt
import numpy as np

import wavesim

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("picture", nargs="?", default="rtm.png")
parser.add_argument("--small", action="store_true", help="a coarse run of a few seconds")
arguments = parser.parse_args()
spacing, frequency, shots = (25, 7, 8) if arguments.small else (10, 18, 20)

# A flat, a folded and a dipping bed, and three small scatterers.
y, x = np.mgrid[0:1001:spacing, 0:2001:spacing]
smooth = (1800 + 0.8 * y).astype(np.float32)
beds = [250, 500 + 70 * np.sin(x / 200), 950 - 0.15 * x]
distances = [y - bed for bed in beds] + [np.hypot(x - at, y - 350) for at in (700, 1000, 1300)]
contrast = 150 * sum(np.exp(-((distance / spacing) ** 2)) for distance in distances)

model = wavesim.Acoustic(smooth, spacing, boundary={"width": 16}, max_speed=2800)
dt = 0.05 / frequency
survey = wavesim.Survey(
    sources=[[[position, 20]] for position in np.linspace(50, 1950, shots)],
    receivers=[[position, 20] for position in range(0, 2001, spacing)],
    wavelet=wavesim.ricker(frequency, round(1.5 / dt), dt),
    dt=dt,
)
observed = wavesim.forward(model.replace(speed=(smooth + contrast).astype(np.float32)), survey)

# The image is the adjoint of the reflections, without the far offsets, which blur it. Dividing by
# the illumination evens it out.
linear = wavesim.linearize(model, survey)
reflections = observed - linear.traces
offsets = survey.receivers[:, 0] - survey.sources[:, :, :1]  # [shot, 1, receiver]
near = reflections * np.exp(-((offsets / 500) ** 2))
image = linear.adjoint(near)["speed"] * smooth**3 / linear.illumination()
print(
    f"correlation with the true contrast: {np.corrcoef(image.flat, np.ravel(contrast))[0, 1]:.2f}"
)

figure, axes = plt.subplots(1, 3, figsize=(13, 3), width_ratios=(2, 1, 2), layout="constrained")
panels = [
    ("True contrast", contrast, 1000, "Depth (m)"),
    ("One shot's reflections", reflections[shots // 2], 1.5, "Time (s)"),
    ("Image", image, 1000, "Depth (m)"),
]
for axis, (title, values, bottom, label) in zip(axes, panels, strict=True):
    limit = np.percentile(np.abs(values), 99.8)
    axis.imshow(values, "gray", aspect="auto", extent=(0, 2000, bottom, 0), vmin=-limit, vmax=limit)
    axis.set(title=title, xlabel="x (m)", ylabel=label)
figure.savefig(arguments.picture)
