"""Full-waveform inversion with PyTorch: finds a faulted fold from shots along the surface."""

import argparse

import matplotlib.pyplot as plt
import numpy as np
import torch

import wavesim

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("picture", nargs="?", default="fwi.png")
parser.add_argument("--small", action="store_true", help="a coarse run of a few seconds")
arguments = parser.parse_args()
spacing, frequency, shots, iterations = (50, 3, 3, 8) if arguments.small else (20, 8, 8, 25)
device = "cuda" if torch.cuda.is_available() else "cpu"

# Layers under 120 m of water, with a fold, a fault and a slow lens.
y, x = np.mgrid[0:901:spacing, 0:2401:spacing]
age = y + 0.2 * y * np.exp(-(((x - 800) / 350) ** 2)) - 70 * (x > 1450 + 0.6 * y)
layers = np.array([1700, 1950, 1850, 2250, 2100, 2550, 2400, 2900])
rock = layers[np.digitize(age, [220, 320, 410, 520, 610, 720, 820])]
rock[np.hypot((x - 800) / 170, (y - 395) / 35) < 1] = 1650
true = torch.tensor(np.where(y < 120, 1500, rock), dtype=torch.float32, device=device)
start = torch.tensor(np.where(y < 120, 1500, 1520 + 1.4 * y), dtype=torch.float32, device=device)

# max_speed keeps the time step and the absorbing layers the same for every trial model.
model = wavesim.Acoustic(true, spacing, boundary={"width": 12}, max_speed=3300)
dt = 0.048 / frequency
survey = wavesim.Survey(
    sources=[[[position, 30]] for position in np.linspace(60, 2340, shots)],
    receivers=[[position, 30] for position in range(0, 2401, 2 * spacing)],
    wavelet=wavesim.ricker(frequency, round(1.8 / dt), dt),
    dt=dt,
)
observed = wavesim.forward(model, survey)

# The update is scaled by depth, where the waves are weaker. The water is known.
update = torch.zeros_like(start, requires_grad=True)
scale = torch.tensor(np.where(y < 120, 0, y), dtype=torch.float32, device=device)


def speed() -> torch.Tensor:
    return (start + scale * update).clamp(1400, 3300)


def energy_below(cutoff: float, traces: torch.Tensor) -> torch.Tensor:
    frequencies = torch.fft.rfftfreq(traces.shape[1], dt, device=device)[:, None]
    spectra = torch.fft.rfft(traces, dim=1)
    return (spectra.abs().square() / (1 + (frequencies / cutoff) ** 8)).sum()


def fit(cutoff: float) -> None:
    optimizer = torch.optim.LBFGS([update], max_iter=iterations, line_search_fn="strong_wolfe")

    def misfit() -> torch.Tensor:
        optimizer.zero_grad()
        traces = wavesim.forward(model.replace(speed=speed()), survey)
        loss = 1e4 * energy_below(cutoff, traces - observed) / energy_below(cutoff, observed)
        loss.backward()
        return loss

    optimizer.step(misfit)


# Low frequencies come first, so that no arrival is matched to the wrong cycle.
print(f"start: model error {(start - true).norm() / true.norm():.2%}")
for cutoff in 0.5 * frequency, frequency, 2 * frequency:
    fit(cutoff)
    print(f"to {cutoff:g} Hz: model error {(speed() - true).norm() / true.norm():.2%}")

figure, axes = plt.subplots(1, 3, figsize=(13, 2.3), sharey=True, layout="constrained")
maps = {"True": true, "Start": start, "Inverted": speed().detach()}
for axis, (title, values) in zip(axes, maps.items(), strict=True):
    image = axis.imshow(values.cpu(), extent=(0, 2400, 900, 0), vmin=1500, vmax=2900)
    axis.set(title=title, xlabel="x (m)")
axes[0].set(ylabel="Depth (m)")
axes[1].plot(*survey.sources[:, 0].T, "w*")
figure.colorbar(image, ax=axes, label="Speed (m/s)", shrink=0.8, pad=0.01)
figure.savefig(arguments.picture)
