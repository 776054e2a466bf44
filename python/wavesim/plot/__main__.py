"""The script that `wavesim plot` starts, in a Python that may not have the rest of wavesim."""

import importlib
import sys
import types
from pathlib import Path

# This folder becomes a package of its own.
package = types.ModuleType("wavesim_plot")
package.__path__ = [str(Path(__file__).parent)]
sys.modules[package.__name__] = package

try:
    command = importlib.import_module("wavesim_plot.command")
except ModuleNotFoundError as missing:
    print(
        f"wavesim: {sys.executable} lacks {missing.name}. After pip, run: pip install "
        "'wavesim[plot]'. Otherwise install python3-matplotlib and python3-h5py, or name a Python "
        "that has them in WAVESIM_PYTHON",
        file=sys.stderr,
    )
    sys.exit(2)

sys.exit(command.main())
