"""Small problems, and the backends and kinds of array that the tests of the package run on."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import wavesim

ROOT = Path(__file__).resolve().parents[2]
NY, NX, SPACING, SAMPLES, DT = 22, 26, 10.0, 130, 3e-3
MAPS = "speed", "density", "q"
RANGES = {"speed": (1700, 2100), "density": (1200, 1700), "q": (30, 60)}


def random_map(name, seed=0, dtype=np.float64, models=()):
    generator = np.random.default_rng([seed, MAPS.index(name)])
    return generator.uniform(*RANGES[name], (*models, NY, NX)).astype(dtype)


def small_model(maps=("speed",), seed=0, dtype=np.float64, models=(), **changes):
    """Nothing but its maps depends on the seed or on the wavelets."""
    settings = {"spacing": SPACING, "boundary": {"top": "free", "width": 8}, "max_speed": 2600.0}
    if "q" in maps:
        settings |= {"q_frequency": 12.0, "q_band": (4.0, 35.0)}
    arrays = {name: random_map(name, seed, dtype, models) for name in maps}
    return wavesim.Acoustic(**arrays | settings | changes)


def small_survey(shots=2, **changes):
    """Points on nodes, between them and near edges. Each source has a wavelet of its own."""
    sources = np.array([[[60.0, 50.0], [183.0, 126.5]]]) + 7.0 * np.arange(shots)[:, None, None]
    receivers = [[30.0, 20.0], [124.5, 13.2], [247.0, 101.0], [96.0, 206.0], [4.0, 150.0]]
    amplitudes = 1 + np.arange(2 * shots).reshape(shots, 1, 2) / 4
    wavelet = amplitudes * wavesim.ricker(12.0, SAMPLES, DT)[:, None]
    given = {"sources": sources, "receivers": receivers, "wavelet": wavelet, "dt": DT}
    return wavesim.Survey(**given | changes)


def noise(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def _why_no_cuda():
    """Empty where there is a GPU. One that fails is not skipped."""
    try:
        wavesim.forward(small_model(), small_survey(1), backend="cuda")
    except wavesim.InputError as error:
        return str(error)
    return ""


_WHY_NO_CUDA = _why_no_cuda()
needs_cuda = pytest.mark.skipif(bool(_WHY_NO_CUDA), reason=_WHY_NO_CUDA)


def on_gpu(*values):
    return pytest.param(*values, marks=needs_cuda)


every_backend = pytest.mark.parametrize("backend", ["cpu", on_gpu("cuda")])
every_device = pytest.mark.parametrize("device", ["cpu", on_gpu("cuda")])
every_kind = pytest.mark.parametrize(
    "kind",
    ["numpy", "torch-cpu", "jax-cpu", on_gpu("torch-cuda"), on_gpu("jax-cuda"), on_gpu("cupy")],
)


def convert(array, kind):
    """A copy in the library and on the device that `kind` names. JAX makes float64 float32."""
    name, _, device = kind.partition("-")
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # JAX would take most of the GPU
    library = pytest.importorskip(name)
    if name == "jax":
        return library.device_put(np.array(array), library.devices(device)[0])
    if name == "torch":
        if device == "cuda" and not library.cuda.is_available():
            pytest.skip("this torch has no CUDA")
        return library.tensor(np.array(array), device=device)
    return library.array(array)


def to_numpy(array):
    if hasattr(array, "detach"):
        return array.detach().cpu().numpy()
    return array.get() if hasattr(array, "get") else np.asarray(array)


def assert_same_bits(actual, expected):
    actual, expected = to_numpy(actual), to_numpy(expected)
    assert actual.dtype == expected.dtype
    assert np.isfinite(expected).all() and expected.any()
    np.testing.assert_array_equal(actual, expected, strict=True)


def assert_close(actual, expected, tolerance):
    actual, expected = to_numpy(actual), to_numpy(expected)
    assert actual.shape == expected.shape
    assert np.linalg.norm(actual - expected) < tolerance * np.linalg.norm(expected)


def start_python(*arguments, **options):
    """A new interpreter that imports this wavesim, and this module."""
    folders = [Path(wavesim.__file__).parents[1], Path(__file__).parent]
    path = os.pathsep.join([*map(str, folders), os.environ.get("PYTHONPATH", "")])
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": path, "OMP_WAIT_POLICY": "passive"},
        text=True,
        **{"stdout": subprocess.PIPE} | options,
    )


def run_python(*arguments, **options):
    with start_python(*arguments, **options) as process:
        try:
            output = process.communicate(timeout=120)[0]
        finally:
            process.kill()
    assert process.returncode == 0
    return output
