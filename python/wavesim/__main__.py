"""The wavesim command, for `python -m wavesim` and for the script that pip installs."""

import os
import signal
import sys

from . import _native


def main() -> None:
    """Replaces this process with the command, whose signals and exit code are then the caller's."""
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    environment = {"WAVESIM_PYTHON": sys.executable, **os.environ}
    os.execve(_native.COMMAND, (_native.COMMAND, *sys.argv[1:]), environment)


if __name__ == "__main__":
    main()
