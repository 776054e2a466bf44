"""Ultrasound tomography with NumPy: finds the speed of sound inside a ring of transducers."""

import argparse

import matplotlib.pyplot as plt
import numpy as np

import wavesim

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("picture", nargs="?", default="ultrasound_tomography.png")
parser.add_argument("--small", action="store_true", help="a coarse run of a few seconds")
arguments = parser.parse_args()
nodes, frequency, shots, iterations = (41, 80e3, 4, 3) if arguments.small else (121, 250e3, 16, 10)

# Fat, glandular tissue and two lesions, in an 80 mm square of water.
y, x = np.meshgrid(*[np.linspace(-40, 40, nodes)] * 2, indexing="ij")  # in mm
true = np.full((nodes, nodes), 1500, np.float32)
true[np.hypot(x / 28, y / 25) < 1] = 1470
true[np.hypot(x + 2, y) < 16 + 3 * np.sin(5 * np.arctan2(y, x + 2))] = 1520
true[np.hypot(x - 5, y + 4) < 4.5] = 1570
true[np.hypot(x + 9, y - 6) < 2] = 1560

angles = np.linspace(0, 2 * np.pi, 4 * shots, endpoint=False)
ring = 0.04 + 0.036 * np.stack([np.cos(angles), np.sin(angles)], axis=1)
dt = 0.06 / frequency
wavelet = wavesim.ricker(frequency, round((55e-6 + 3 / frequency) / dt), dt)
survey = wavesim.Survey(sources=ring[::4, None], receivers=ring, wavelet=wavelet, dt=dt)
model = wavesim.Acoustic(true, spacing=0.08 / (nodes - 1), boundary={"width": 16}, max_speed=1700)
observed = wavesim.forward(model, survey)

# Conjugate gradients from plain water. Born modelling gives the best step along each direction.
speed = np.full_like(true, 1500)
direction, last_gradient = np.zeros_like(true), None
for iteration in range(iterations):
    linear = wavesim.linearize(model.replace(speed=speed), survey)
    residual = linear.traces - observed
    print(f"{iteration}: misfit {np.linalg.norm(residual) / np.linalg.norm(observed):.2%}")
    gradient = linear.adjoint(residual)["speed"] * (np.hypot(x, y) < 32)
    if last_gradient is not None:
        direction *= np.vdot(gradient, gradient - last_gradient) / np.sum(last_gradient**2)
    direction -= gradient
    change = linear.born(speed=direction)
    speed -= np.vdot(change, residual) / np.vdot(change, change) * direction
    last_gradient = gradient
    linear.release()  # so that the next iteration's wavefields can take the place of these

figure, axes = plt.subplots(1, 2, figsize=(9, 4), sharey=True, layout="constrained")
for axis, title, values in zip(axes, ("True", "Reconstructed"), (true, speed), strict=True):
    image = axis.imshow(values, "magma", extent=(0, 80, 80, 0), vmin=1450, vmax=1580)
    axis.plot(*(1e3 * ring.T), "w.", markersize=3)
    axis.set(title=title, xlabel="x (mm)")
axes[0].set(ylabel="y (mm)")
figure.colorbar(image, ax=axes, label="Speed (m/s)")
figure.savefig(arguments.picture)
