"""Machines set up in other ways: bound threads, control groups and CUDA toolkits."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT
from runs import ENDLESS, children_of, stepping, wait_until

CPUS = os.sched_getaffinity(0)
LARGE = "{ nx = 1024; ny = 1024; dx = 10; }"
needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="there is only one CPU")


@needs_two_cpus
@pytest.mark.parametrize("binding", [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "threads"}])
def test_bound_threads_spread_over_the_cpus(wavesim, config, binding):
    run = ("run", config(**ENDLESS, grid=LARGE), "--backend", "cpu")
    with stepping(wavesim, *run, env=binding | {"OMP_NUM_THREADS": "2"}) as supervisor:
        (worker,) = children_of(supervisor.pid)
        threads = [int(task.name) for task in Path(f"/proc/{worker}/task").iterdir()]
        assert len({frozenset(os.sched_getaffinity(thread)) for thread in threads}) >= 2


@contextlib.contextmanager
def limited(controller, version_1, version_2):
    """Options that start a command two groups below this process's, with a limit between them."""
    entries = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().split())
    own = next((path for names, path in entries.items() if controller in names.split(",")), None)
    job = Path(f"/sys/fs/cgroup/{controller}{own}" if own else f"/sys/fs/cgroup{entries.get('')}")
    job /= f"wavesim-test-{os.getpid()}"
    name, value = version_1 if own else version_2
    try:
        try:
            (job / "task").mkdir(parents=True)
            with (job / name).open("r+") as limit:
                limit.write(value)
        except OSError:
            pytest.skip(f"cannot make a control group with a limit on {controller}")
        yield {"preexec_fn": lambda: (job / "task/cgroup.procs").write_text("0")}
    finally:
        for folder in (job / "task", job):
            wait_until(lambda folder=folder: is_removed(folder))


def is_removed(group):
    with contextlib.suppress(OSError):
        group.rmdir()
    return not group.exists()


def memory_of(megabytes):
    text = str(megabytes * 10**6)
    return limited("memory", ("memory.limit_in_bytes", text), ("memory.max", text))


def test_a_run_too_large_for_its_job_is_refused(wavesim, config):
    path = config(grid="{ nx = 8000; ny = 8000; dx = 10; }")
    with memory_of(500) as inside:
        refusal = wavesim("run", path, "--backend", "cpu", status=2, **inside).stderr
    assert "this machine or job has 0.5 GB" in refusal


@pytest.mark.slow
def test_a_worker_killed_for_memory_does_not_blame_the_device(wavesim, config):
    path = config(grid="{ nx = 3000; ny = 3000; dx = 10; }", time="{ steps = 2; }")
    needed = wavesim.json("check", path)["memory_bytes"]
    with memory_of(needed // 10**6 + 2) as inside:  # enough for the arrays, but not for the program
        report = wavesim.json("run", path, "--backend", "cpu", status=None, **inside)
    if report["exit_code"] == 0:
        pytest.skip("the run fitted after all, or was swapped out")
    assert report["exit_code"] == 4
    assert "lack of memory" in report["error"]
    assert [event["verdict"] for event in report["events"]] == ["undecided"]


@needs_two_cpus
def test_threads_keep_to_the_jobs_cpu_quota(wavesim, config):
    run = ("run", config(grid=LARGE, time="{ steps = 2; }"), "--force", "--backend", "cpu")
    unset = {"OMP_NUM_THREADS": None}
    with limited("cpu", ("cpu.cfs_quota_us", "100000"), ("cpu.max", "100000 100000")) as inside:
        assert wavesim.json(*run, env=unset, **inside)["device_name"].endswith(" 1 thread")
        assert wavesim.json(*run, "--threads", 2, **inside)["device_name"].endswith(" 2 threads")


@pytest.mark.slow
def test_an_unusable_cuda_toolkit_gives_a_build_for_the_cpu(tmp_path):
    if not shutil.which("cmake") or not (ROOT / "build/CMakeCache.txt").exists():
        pytest.skip("wavesim was not built on this machine")
    nvcc = tmp_path / "nvcc"
    nvcc.write_text("#!/bin/sh\necho 'unsupported GNU version' >&2\nexit 1\n")
    nvcc.chmod(0o755)
    options = ["-DWAVESIM_TESTS=OFF", "-DWAVESIM_MPI=OFF", f"-DCMAKE_CUDA_COMPILER={nvcc}"]
    done = subprocess.run(
        ["cmake", "-S", ROOT, "-B", tmp_path / "build", *options], capture_output=True, text=True
    )
    assert done.returncode == 0
    assert "building without CUDA" in done.stdout
    assert "unsupported GNU version" in done.stderr
