"""Calls in a living process: signals, progress, threads, forks and the pool of solvers."""

import gc
import io
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from problems import (
    assert_same_bits,
    every_backend,
    run_python,
    small_model,
    small_survey,
)

import wavesim
from wavesim import _header, _observer, _solver


def long_call(**options):
    """Many seconds on any backend."""
    model = wavesim.Acoustic(np.full((600, 600), 1500, np.float32), 10)
    wavelet = wavesim.ricker(4.0, 4000, 0.02)
    wavesim.forward(
        model, wavesim.Survey([[[900, 900]]] * 400, [[50, 50]], wavelet, 0.02), **options
    )


class Alarm(Exception):
    pass


def raise_alarm(*_):
    raise Alarm


@every_backend
@pytest.mark.filterwarnings("ignore::wavesim.AccuracyWarning")
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(
    ("handler", "exception"),
    [(signal.default_int_handler, KeyboardInterrupt), (raise_alarm, Alarm)],
)
def test_signal_stops_a_call(backend, handler, exception):
    """The signal comes from another thread, which can run only if the call releases the GIL."""
    expected = wavesim.forward(small_model(), small_survey(), backend=backend)
    reports, later_reports = [], []

    def interrupt():
        later_reports.append(len(reports))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    def progress(done, total):
        if not reports:
            threading.Timer(0.05, interrupt).start()
        reports.append(done / total)

    previous = signal.signal(signal.SIGINT, handler)
    try:
        with pytest.raises(exception):
            long_call(backend=backend, progress=progress)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert len(reports) <= later_reports[0] + 1 and reports[-1] < 1
    assert_same_bits(wavesim.forward(small_model(), small_survey(), backend=backend), expected)


@every_backend
def test_interrupted_derivatives_can_be_repeated(backend):
    countdown = [0]

    def progress(*_):
        countdown[0] -= 1
        if countdown[0] == 0:
            raise KeyboardInterrupt

    linear = wavesim.linearize(
        small_model(), small_survey(), backend=backend, batch=1, progress=progress
    )
    for call in (
        lambda: linear.adjoint(linear.traces)["speed"],
        lambda: linear.born(speed=1.0),
    ):
        expected = call()
        for countdown[0] in 1, 2, 3:
            with pytest.raises(KeyboardInterrupt):
                call()
            assert_same_bits(call(), expected)


def test_other_threads_run_during_a_call():
    """With a long switch interval, this thread runs again only when the other releases the GIL."""
    model, survey, reports = small_model(), small_survey(), []
    survey = survey[[0] * 20]
    wavesim.forward(model, survey[:1], backend="cpu")
    options = {"backend": "cpu", "progress": lambda done, total: reports.append(done / total)}
    thread = threading.Thread(target=wavesim.forward, args=(model, survey), kwargs=options)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)
    try:
        thread.start()
        while not reports and thread.is_alive():
            time.sleep(1e-4)
        assert reports[-1] < 1
    finally:
        sys.setswitchinterval(interval)
        thread.join()


@every_backend
def test_progress_rises_to_the_total(backend):
    reports = []
    options = {"backend": backend, "batch": 1, "progress": lambda *work: reports.append(work)}
    wavesim.forward(small_model(models=(2,)), small_survey(), **options)
    shares = [done / total for done, total in reports]
    assert shares == sorted(shares) and shares[0] == 0 and shares[-1] == 1 and 0.5 in shares


@pytest.mark.parametrize("is_terminal", [True, False])
@pytest.mark.parametrize("progress", [True, False])
def test_progress_is_drawn_only_on_a_terminal(monkeypatch, is_terminal, progress):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(_observer, "QUIET_SECONDS", 0)
    wavesim.forward(small_model(), small_survey(), backend="cpu", progress=progress)
    if is_terminal and progress:
        _, first, *_, blank, end = screen.getvalue().split("\r")
        assert first == "wavesim forward on cpu: 0%" and blank.isspace() and end == ""
    else:
        assert screen.getvalue() == ""


@every_backend
def test_threads_share_the_pool_and_a_linearization(backend):
    survey, options = small_survey(), {"backend": backend, "threads": 1}
    linear = wavesim.linearize(small_model(), survey, **options)

    def job(seed):
        traces = wavesim.forward(small_model(seed=seed), survey[[seed % 2]], **options)
        return traces, linear.adjoint(linear.traces - traces)["speed"]

    with ThreadPoolExecutor(4) as executor:
        for seed, results in enumerate(list(executor.map(job, range(8)))):
            for actual, expected in zip(results, job(seed), strict=True):
                assert_same_bits(actual, expected)


def test_fork():
    script = """
import os, signal, wavesim
from problems import small_model, small_survey
model, survey = small_model(), small_survey(4)
linear = wavesim.linearize(model, survey, backend="cpu", threads=2)
gradient = linear.adjoint(linear.traces)["speed"]
wavesim.forward(model, survey, backend="cpu", threads=2)
child = os.fork()
signal.alarm(60)
assert (wavesim.forward(model, survey, backend="cpu", threads=2) == linear.traces).all()
assert (linear.adjoint(linear.traces)["speed"] == gradient).all()
if child:
    print(os.waitpid(child, 0)[1])
"""
    assert run_python("-c", script) == "0\n"


def test_fork_after_torch_has_started_threads():
    pytest.importorskip("torch")
    script = """
import os, signal, numpy, torch, wavesim
torch.set_num_threads(2)
torch.ones(1 << 22).exp()
model = wavesim.Acoustic(numpy.full((300, 300), 2000.0), 10)
survey = wavesim.Survey([[[50, 50]]], [[90, 90]], wavesim.ricker(12, 100, 3e-3), 3e-3)
child = os.fork()
signal.alarm(60)
peak = wavesim.forward(model, survey, backend="cpu", threads=2).max()
if child:  # prints second, since both write to one pipe
    assert os.waitpid(child, 0)[1] == 0
print(peak)
"""
    first, second = map(float, run_python("-c", script).split())
    assert first == second > 0


@pytest.fixture
def calls(monkeypatch):
    """The names of the C functions that are called, from an empty pool on."""
    names, function = [], _header.function
    gc.collect()
    wavesim.release_memory()
    monkeypatch.setattr(_header, "function", lambda name: names.append(name) or function(name))
    return names


def test_shots_are_set_only_when_they_differ(calls):
    for seed in range(3):
        wavesim.forward(small_model(seed=seed), small_survey())
    assert (calls.count("solver_open"), calls.count("set_shots")) == (1, 1)
    first = small_survey()
    for name in "sources", "receivers", "wavelet", "dt":
        survey = first.replace(**{name: 0.9 * getattr(first, name)})
        before = wavesim.forward(small_model(), first)
        assert not np.array_equal(wavesim.forward(small_model(), survey), before), name


def test_pool_prefers_a_solver_of_the_same_sizes(calls):
    model, surveys = small_model(), [small_survey(1), small_survey(2)]
    linearizations = [wavesim.linearize(model, survey) for survey in surveys]
    del linearizations
    calls.clear()
    for survey in surveys * 2:
        wavesim.forward(model, survey)
    assert set(calls) == {"set_medium", "forward"}


def test_pool_is_bounded_and_can_be_emptied(calls):
    count = _solver.MAX_IDLE + 2
    linearizations = [wavesim.linearize(small_model(), small_survey(1)) for _ in range(count)]
    gradients = [linear.adjoint(linear.traces) for linear in linearizations]
    del linearizations
    assert calls.count("solver_close") == 2
    wavesim.release_memory()
    assert calls.count("solver_close") == calls.count("solver_open") == len(gradients)


def test_linearization_in_a_reference_cycle_gives_its_solver_back(calls):
    cycle = [wavesim.linearize(small_model(), small_survey())]
    expected = cycle[0].traces
    cycle.append(cycle)
    del cycle
    gc.collect()
    assert "solver_close" not in calls
    assert_same_bits(wavesim.forward(small_model(), small_survey()), expected)
    assert calls.count("solver_open") == 1
