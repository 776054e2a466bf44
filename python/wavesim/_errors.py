"""The exceptions and warnings of the package."""

from . import _header


class WavesimError(Exception):
    """The base of wavesim's exceptions."""


class InputError(WavesimError, ValueError):
    """An argument, a config or an input file is wrong. The message names it."""


class UnstableError(WavesimError):
    """The model itself is unstable."""


class FaultError(WavesimError):
    """A fault of the machine or the disk could not be overcome."""


EXCEPTION_OF_STATUS: dict[int, type[WavesimError]] = {
    _header.BAD_INPUT: InputError,
    _header.UNSTABLE: UnstableError,
    _header.FAULT: FaultError,
    _header.STOPPED: WavesimError,
}


class SentinelWarning(RuntimeWarning):
    """A sentinel fired. If the call returns, the fault was repaired and the result is sound."""


class AccuracyWarning(UserWarning):
    """The result may be inaccurate, for example because the grid is too coarse."""
