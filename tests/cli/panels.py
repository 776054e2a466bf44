"""Draws the views of `wavesim plot` in this process, where their axes can be inspected."""

import sys

import h5py
import numpy as np
from conftest import PROGRAM
from matplotlib.figure import Figure

sys.path.insert(0, str(PROGRAM.parent / "python"))

from wavesim.plot.data import Run
from wavesim.plot.request import Request
from wavesim.plot.views import VIEWS


def drawn(path, view, other=None, shot=0, **options):
    """The axes of each panel."""
    request = Request(Run(path, path.name, shot), other and Run(other, other.name), **options)
    every = []
    for panel in VIEWS[view].panels(request):
        every.append(Figure().add_subplot())
        panel(every[-1])
    return every


def titles(every):
    return [axes.get_title() or axes.get_title("left") for axes in every]


def legend(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def stored(path, name):
    with h5py.File(path) as file:
        return file[name][()]


def assert_in_proportion(shown, expected):
    assert np.allclose(shown / np.abs(shown).max(), expected / np.abs(expected).max(), atol=1e-6)
