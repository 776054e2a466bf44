"""What each release computed is still computed, and what it stored still opens and goes on.

The records in tests/released/VERSION come from that release's own command, and never change.
"""

import json
import shutil

import h5py
import numpy as np
import pytest
from conftest import ROOT
from pin import digests

RELEASED = ROOT / "tests" / "released"
PINNED = {
    (path.parent.name, case): record
    for path in RELEASED.glob("*/checksums.json")
    for case, record in json.loads(path.read_text()).items()
}
STORED = sorted((path.parent.name, path.stem) for path in RELEASED.glob("*/*.h5"))


def bits_of(wavesim, case, report):
    return {"checksum": report["checksum"]} | digests(wavesim.folder / f"{case}.h5")


@pytest.fixture
def stored(wavesim, version):
    """Copies what the release stored into the test's folder."""
    shutil.copytree(RELEASED / version, wavesim.folder, dirs_exist_ok=True)


def test_the_records_are_there():
    assert {case for _, case in PINNED} == {path.stem for path in RELEASED.glob("cases/*.cfg")}
    assert {case for _, case in STORED} >= {"single", "lossy", "box", "survey"}


@pytest.mark.parametrize("backend", ["reference", "cpu", "cuda"], indirect=True)
@pytest.mark.parametrize(("version", "case"), sorted(PINNED))
def test_a_case_gives_the_released_bits(wavesim, backend, version, case):
    report = wavesim.json("run", RELEASED / "cases" / f"{case}.cfg", "--backend", backend)
    assert bits_of(wavesim, case, report) == PINNED[version, case]


@pytest.mark.parametrize(("version", "case"), STORED)
def test_stored_files_open(wavesim, stored, case):
    checkpoints = list((wavesim.folder / f"{case}.checkpoints").rglob("*.h5"))
    assert checkpoints
    for path in (f"{case}.h5", *checkpoints):
        assert "all verified" in wavesim("info", path).stdout
    shot = ("--shot", 0) if case == "survey" else ()
    wavesim("export", f"{case}.h5", "--output", "traces.csv", *shot)
    exported = np.loadtxt(wavesim.folder / "traces.csv", delimiter=",", skiprows=1)[:, 1:]
    with h5py.File(wavesim.folder / f"{case}.h5") as file:
        traces = file["traces"][0] if shot else file["traces"][: len(exported)]
    assert traces.any()
    assert np.array_equal(exported.astype(traces.dtype), traces)


@pytest.mark.parametrize("command", ["restart", "resume"])
@pytest.mark.parametrize(("version", "case"), STORED)
def test_a_stored_run_goes_on(wavesim, stored, backend, version, case, command):
    arguments = {
        "restart": ["restart", f"{case}.checkpoints"],
        "resume": ["run", RELEASED / "cases" / f"{case}.cfg", "--resume"],
    }[command] + ["--backend", backend]
    if case == "box":  # it was finished at a shorter length
        arguments += ["--set", "time.steps=150"]
    with h5py.File(wavesim.folder / f"{case}.h5") as file:
        done_before = np.maximum(file["steps_done"], 0).sum()
    report = wavesim.json(*arguments)
    assert report["steps_taken"] == report["steps"] * (report["shots"] or 1) - done_before
    assert bits_of(wavesim, case, report) == PINNED[version, case]
    wavesim("info", f"{case}.h5")


@pytest.mark.parametrize("version", sorted({version for version, _ in STORED}))
def test_a_stored_log_is_continued(wavesim, stored):
    log = wavesim.folder / "single.events.jsonl"
    (old,) = map(json.loads, log.read_text().splitlines())
    wavesim("restart", "single.checkpoints", "--inject", "nan@100")
    first, second = map(json.loads, log.read_text().splitlines())
    assert first == old
    assert second.keys() >= old.keys()


def surface_shot(config, model, nx, ny, steps):
    """A shot at the middle of a raw model in km/s, laid out as Marmousi is."""
    return config(
        grid=f"{{ nx = {nx}; ny = {ny}; dx = 7.5; }}",
        time=f"{{ dt = 0.75e-3; steps = {steps}; }}",
        scheme="{ order = 8; }",
        medium=f'{{ speed = {{ file = "{model}"; fastest = "y"; scale = 1000; }}; }}',
        boundary=None,
        sources=f"( {{ x = {nx // 2 * 7.5}; y = 30; frequency = 10; }} )",
    )


def test_marmousi_gives_the_released_bits(wavesim, config, backend, data):
    path = surface_shot(config, data / "marmousi_vp_1601x401_7.5m_kms.f32", 1601, 401, 4000)
    assert wavesim.json("run", path, "--backend", backend)["checksum"] == "4bc62a71cc564cc0"


def test_a_model_like_marmousi_gives_the_released_bits(wavesim, config, backend, tmp_path):
    """Water over folded and faulted beds. Integer arithmetic gives the same file everywhere."""
    x, y = np.ogrid[:801, :201]
    bed = (y + abs(x % 240 - 120) // 4 + (x + y // 2) // 170 * 13) // 9
    speed = np.where(y < 27, 1500, 1600 + 65 * bed + bed * 7919 % 600)
    (speed / 1000).astype("<f4").tofile(tmp_path / "beds.f32")
    path = surface_shot(config, tmp_path / "beds.f32", 801, 201, 2400)
    assert wavesim.json("run", path, "--backend", backend)["checksum"] == "3cbca8a4a47c31ac"
