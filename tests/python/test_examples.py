"""The examples run at a small size, do their job, and draw a picture."""

import re

import numpy as np
import pytest
from problems import ROOT, run_python

pytest.importorskip("matplotlib")


def run_example(name, folder):
    script = ROOT / "examples" / f"{name}.py"
    output = run_python("-W", "error::UserWarning:__main__", script, "--small", cwd=folder)
    assert (folder / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    return output


def percentages(output):
    return [float(number) for number in re.findall(r"([\d.]+)%", output)]


def test_fwi(tmp_path):
    pytest.importorskip("torch")
    errors = percentages(run_example("fwi", tmp_path))
    assert errors[-1] < 0.85 * errors[0]


def test_rtm(tmp_path):
    correlation = float(run_example("rtm", tmp_path).split()[-1])
    assert correlation > 0.5


def test_ultrasound_tomography(tmp_path):
    misfits = percentages(run_example("ultrasound_tomography", tmp_path))
    assert misfits[-1] < 0.5 * misfits[0]


def test_training_set(tmp_path):
    run_example("training_set", tmp_path)
    traces = np.load(tmp_path / "training_set.npz")["traces"]
    assert traces.shape == (4, 5, 500, 70)
    assert len({gather.tobytes() for model in traces for gather in model}) == 20
