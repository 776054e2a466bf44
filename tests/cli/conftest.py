"""Fixtures for tests that go through the built command, $WAVESIM or else build/wavesim."""

import functools
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import h5py
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("WAVESIM", ROOT / "build" / "wavesim")).resolve()

# A run of a few milliseconds, as the groups of a config.
SMALL = {
    "grid": "{ nx = 48; ny = 40; dx = 10.0; }",
    "time": "{ dt = 1.0e-3; steps = 200; }",
    "medium": "{ speed = 1500.0; }",
    "boundary": '{ all = "absorbing"; top = "free"; width = 10; }',
    "sources": '( { x = 200.0; y = 150.0; wavelet = "ricker"; frequency = 15.0; } )',
    "receivers": "( { from = [100.0, 100.0]; to = [300.0, 100.0]; count = 3; } )",
}

# Open MPI on this machine alone: shared memory and loopback, more ranks than cores, in a container.
MPIRUN = os.environ.get("WAVESIM_MPIRUN", "mpirun --oversubscribe --bind-to none").split()
HAS_OTHER_LAUNCHER = "WAVESIM_MPIRUN" in os.environ  # MPICH's, say
ONE_MACHINE = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "ASAN_OPTIONS": "detect_leaks=0",  # Open MPI's, from plug-ins that it has unloaded
}


# The launcher's exit code when a rank has been killed. That of MPICH varies.
AFTER_A_KILL = {137, 9} if HAS_OTHER_LAUNCHER else {137}


class Command:
    """Runs wavesim in a folder. Arguments may be paths or numbers."""

    def __init__(self, folder, ranks=None):
        self.program = PROGRAM
        self.ranks = ranks
        self.folder = folder

    def start(self, *arguments, env=None, **options):
        """Starts the command and returns its Popen. `env` adds variables, or with None unsets."""
        quiet_threads = {"OMP_WAIT_POLICY": "passive", "OMP_NUM_THREADS": "1"}
        defaults = {"cwd": self.folder, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        launcher = []
        if self.ranks:
            launcher = [*MPIRUN, "-np", str(self.ranks)]
            defaults["stdin"] = subprocess.DEVNULL
        env = os.environ | quiet_threads | (ONE_MACHINE if launcher else {}) | (env or {})
        return subprocess.Popen(
            [*launcher, self.program, *map(str, arguments)],
            env={name: value for name, value in env.items() if value is not None},
            text=True,
            errors="replace",
            **(defaults | options),
        )

    def __call__(self, *arguments, status=0, timeout=120, **options):
        """Runs the command to its end and requires the exit code `status`, unless that is None."""
        with self.start(*arguments, **options) as process:
            try:
                stdout, stderr = process.communicate(timeout=timeout)
            finally:
                process.kill()
        assert status in (None, process.returncode), f"exit {process.returncode}:\n{stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def json(self, *arguments, **options):
        """Runs the command with --json and returns the object that it printed."""
        return json.loads(self(*arguments, "--json", **options).stdout)


def write_config(path, **groups):
    groups = SMALL | groups
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [f"{name} = {text};\n" for name, text in groups.items() if text is not None]
    path.write_text("".join(lines), encoding="utf-8")
    return path


@functools.cache
def why_no_cuda():
    """Empty where the command can use a GPU. A GPU that fails is not skipped."""
    with tempfile.TemporaryDirectory() as folder:
        path = write_config(Path(folder) / "probe.cfg")
        done = Command(folder)("run", path, "--backend", "cuda", status=None)
    return done.stderr.strip() if done.returncode == 2 else ""


@pytest.fixture
def wavesim(tmp_path):
    """The command, run in the test's own folder: `wavesim("run", path, status=0)`."""
    return Command(tmp_path)


@pytest.fixture
def ranks(tmp_path):
    """The command under mpirun: `ranks(3)("run", path)`."""
    if not shutil.which(MPIRUN[0]) or not PROGRAM.with_name("wavesim-mpi.so").exists():
        pytest.skip("there is no mpirun, or wavesim was built without MPI")
    return lambda count: Command(tmp_path, count)


@pytest.fixture
def failing():
    """The build of the command whose calls can be made to fail."""
    program = PROGRAM.with_name("wavesim_failing")
    if not program.exists():
        pytest.skip(f"there is no {program}")
    return program


@pytest.fixture
def config(tmp_path):
    """`config("a.cfg", time="{ steps = 9; }", sources=None)` writes SMALL with those changes."""
    return lambda name="sim.cfg", **groups: write_config(tmp_path / name, **groups)


@pytest.fixture
def read_map(wavesim, config, tmp_path):
    """The map as the solver sees it: the initial field of a run that is not told the shape."""

    def read(name, settings="", status=0, command=wavesim):
        path = config(
            grid="{ dx = 10; }",
            time="{ steps = 1; }",
            scheme='{ precision = "float64"; }',
            boundary='{ all = "rigid"; }',
            initial=f'{{ pressure = {{ file = "{name}"; {settings} }}; }}',
            output="{ snapshot_every = 1; }",
            sources=None,
        )
        done = command("run", path, "--force", "--backend", "reference", status=status)
        if status != 0:
            return done.stderr
        with h5py.File(tmp_path / "sim.h5") as result:
            return result["snapshots"][0]

    return read


@pytest.fixture(params=["cpu", "cuda"])
def backend(request):
    """Each fast backend. To choose others, parametrize `backend` with indirect=True."""
    if request.param == "cuda" and why_no_cuda():
        pytest.skip(why_no_cuda())
    return request.param


@pytest.fixture
def data():
    """The folder of public models and reference traces."""
    if "WAVESIM_DATA" not in os.environ:
        pytest.skip("WAVESIM_DATA is not set")
    return Path(os.environ["WAVESIM_DATA"]).resolve()
