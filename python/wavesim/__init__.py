"""A 2D wave solver that checks its own work, with gradients for inversion and imaging.

    model = wavesim.Acoustic(speed, spacing=20.0, boundary={"top": "free"}, max_speed=5000.0)
    survey = wavesim.Survey(sources, receivers, wavesim.ricker(8.0, 1000, 0.004), dt=0.004)
    traces = wavesim.forward(model, survey)

    linear = wavesim.linearize(model, survey)
    gradient = linear.adjoint(linear.traces - observed)["speed"]

Units are SI. Points are (x, y) with y down, maps are [ny, nx], and traces are
[shot, time, receiver]. Arrays may be those of NumPy, PyTorch, CuPy or JAX.
"""

from ._calls import Gradients, Linearization, Traces, final_field, forward, linearize
from ._errors import (
    AccuracyWarning,
    FaultError,
    InputError,
    SentinelWarning,
    UnstableError,
    WavesimError,
)
from ._maps import Maps, field_maps
from ._model import Acoustic
from ._native import VERSION as __version__
from ._options import Options
from ._reverberation import Reverberation, reverberation
from ._run import run
from ._segy import ShotGathers, read_segy
from ._solver import release_memory
from ._survey import Survey, ricker
from ._transducer import arc

__all__ = [
    "AccuracyWarning",
    "Acoustic",
    "FaultError",
    "Gradients",
    "InputError",
    "Linearization",
    "Maps",
    "Options",
    "Reverberation",
    "SentinelWarning",
    "ShotGathers",
    "Survey",
    "Traces",
    "UnstableError",
    "WavesimError",
    "__version__",
    "arc",
    "field_maps",
    "final_field",
    "forward",
    "linearize",
    "read_segy",
    "release_memory",
    "reverberation",
    "ricker",
    "run",
]
