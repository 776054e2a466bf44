"""The compiled parts of wavesim, which lie in the package's own folder.

A wheel holds them. For a checkout, the build links them and the package's sources into
build/python/wavesim, so that PYTHONPATH=build/python imports the package without pip.
"""

import ctypes
import functools
from pathlib import Path

_FOLDER = Path(__file__).absolute().parent  # not resolved: in a build, this file is a link

COMMAND = _FOLDER / "wavesim"
VERSION = (_FOLDER / "version.txt").read_text().strip()


@functools.cache
def library() -> ctypes.CDLL:
    """libwavesim-core, whose calls release the GIL."""
    return ctypes.CDLL(str(_FOLDER / "lib" / "libwavesim-core.so"))
