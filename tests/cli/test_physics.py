"""The quick part of validation/physics.py, and the Marmousi shot if its data are available."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "validation"))

import physics
from physics_run import Solver

pytestmark = pytest.mark.slow


def assert_within_limits(case, wavesim, backend, **options):
    findings = list(case(Solver(wavesim.program, backend, **options)))
    assert findings
    assert [finding for finding in findings if not finding.holds] == []


@pytest.mark.parametrize("case", [case for case in physics.CASES if case not in physics.SLOW])
def test_physics(case, wavesim, backend):
    assert_within_limits(case, wavesim, backend, quick=True)


def test_marmousi(wavesim, backend, data):
    assert_within_limits(physics.accuracy.marmousi, wavesim, backend, data=data)
