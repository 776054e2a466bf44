"""The numerics give their pinned bits, and what each release stored still opens and goes on.

The records in tests/released/VERSION come from that release's own command, and never change.
"""

import json
import re
import shutil

import h5py
import numpy as np
import pytest
from conftest import ROOT
from pin import digests
from runs import files_in, outputs

RELEASED = ROOT / "tests" / "released"
PINNED = json.loads((RELEASED / "numerics-2.json").read_text())
STORED = sorted((path.parent.name, path.stem) for path in RELEASED.glob("*/*.h5"))


def bits_of(wavesim, case, report):
    return {"checksum": report["checksum"]} | digests(wavesim.folder / f"{case}.h5")


@pytest.fixture
def stored(wavesim, version):
    """Copies what the release stored into the test's folder."""
    shutil.copytree(RELEASED / version, wavesim.folder, dirs_exist_ok=True)


def test_the_records_are_there():
    assert set(PINNED) == {path.stem for path in RELEASED.glob("cases/*.cfg")}
    assert {case for _, case in STORED} >= {"single", "lossy", "room", "box", "survey"}


@pytest.mark.parametrize("backend", ["reference", "cpu", "cuda"], indirect=True)
@pytest.mark.parametrize("case", sorted(PINNED))
def test_a_case_gives_the_pinned_bits(wavesim, backend, case):
    report = wavesim.json("run", RELEASED / "cases" / f"{case}.cfg", "--backend", backend)
    assert bits_of(wavesim, case, report) == PINNED[case]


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


def go_on(wavesim, case, command, *options, status=0):
    arguments = {
        "restart": ["restart", f"{case}.checkpoints"],
        "resume": ["run", RELEASED / "cases" / f"{case}.cfg", "--resume"],
    }[command]
    if case == "box":  # it was finished at a shorter length
        arguments += ["--set", "time.steps=150"]
    return wavesim.json(*arguments, *options, status=status)


@pytest.mark.parametrize("command", ["restart", "resume"])
@pytest.mark.parametrize(("version", "case"), STORED)
def test_a_stored_run_goes_on(wavesim, stored, backend, case, command):
    path = wavesim.folder / f"{case}.h5"
    with h5py.File(path, "r+") as file:
        file["mine"] = [1, 2, 3]
        done, before, old = file["steps_done"][()], file["traces"][...], dict(file.attrs)
    report = go_on(wavesim, case, command, "--backend", backend)
    done = np.maximum(done, 0)
    assert report["steps_taken"] == report["steps"] * (report["shots"] or 1) - done.sum()
    wavesim("info", path)
    with h5py.File(path) as file:
        assert np.array_equal(file["numerics_changed_at"], done)
        assert file["mine"][...].tolist() == [1, 2, 3]
        assert (file.attrs["numerics_version"], file.attrs["time_correction"]) == (2, 0)
        assert all(file.attrs[key] == old[key] for key in ("dt", "run_id"))
        after = file["traces"][...]
    for shot in np.ndindex(done.shape):
        kept = (*shot, slice(done[shot] // old["trace_every"] + 1))
        assert np.array_equal(after[kept], before[kept])

    # Its config now gives a run that differs only by the old layers, which were thin.
    text = wavesim("info", path, "--config").stdout
    (wavesim.folder / "anew.cfg").write_text(re.sub('[^"]*/cases/', f"{RELEASED}/cases/", text))
    wavesim("run", "anew.cfg", "--output", "anew.h5")
    with h5py.File(wavesim.folder / "anew.h5") as file:
        assert np.linalg.norm(after - file["traces"]) < 0.03 * np.linalg.norm(after)


@pytest.mark.parametrize("version", ["0.1.0"])
def test_a_stored_run_without_a_layer_keeps_its_released_bits(wavesim, stored, version):
    wanted = json.loads((RELEASED / version / "checksums.json").read_text())["box"]
    assert bits_of(wavesim, "box", go_on(wavesim, "box", "restart")) == wanted


@pytest.mark.parametrize("version", ["0.1.0"])
@pytest.mark.parametrize("command", ["restart", "resume"])
def test_a_stored_run_keeps_its_staircases(wavesim, stored, command):
    go_on(wavesim, "room", command)
    old = ["scheme.order=4", "scheme.time_correction=off", "medium.subcell=false"]
    wavesim(
        "run", RELEASED / "cases" / "room.cfg", "--output=anew.h5", *(f"--set={s}" for s in old)
    )
    found, wanted = (outputs(wavesim, name)["traces"] for name in ("room.h5", "anew.h5"))
    assert np.linalg.norm(found - wanted) < 1e-5 * np.linalg.norm(wanted)


@pytest.mark.parametrize("version", ["0.1.0"])
@pytest.mark.parametrize("case", ["lossy", "single"])
def test_every_way_to_go_on_gives_the_same_bits(wavesim, ranks, stored, case):
    go_on(wavesim, case, "restart", "--output", "new.h5", "--backend", "reference")
    go_on(ranks(2), case, "resume", "--stop-after", 101, "--backend", "cpu", status=75)
    go_on(wavesim, case, "resume")
    wavesim("compare", f"{case}.h5", "new.h5")
    changed_at = [
        wavesim.json("info", name)["numerics_changed_at"] for name in (f"{case}.h5", "new.h5")
    ]
    assert changed_at == [{"lossy": 64, "single": 77}[case]] * 2


@pytest.mark.parametrize("version", ["0.1.0"])
@pytest.mark.parametrize(
    "change",
    [
        "sources[0].x=114",
        "time.dt=1e-4",
        "scheme.order=4",
        "boundary.width=7",
        "boundary.top=rigid",
    ],
)
def test_a_stored_run_refuses_another_model(wavesim, stored, change):
    before = files_in(wavesim.folder)
    assert "another model" in go_on(wavesim, "lossy", "resume", "--set", change, status=2)["error"]
    assert files_in(wavesim.folder) == before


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


def test_marmousi_gives_the_pinned_bits(wavesim, config, backend, data):
    path = surface_shot(config, data / "marmousi_vp_1601x401_7.5m_kms.f32", 1601, 401, 4000)
    assert wavesim.json("run", path, "--backend", backend)["checksum"] == "836653b1d918e56f"


def test_a_model_like_marmousi_gives_the_pinned_bits(wavesim, config, backend, tmp_path):
    """Water over folded and faulted beds. Integer arithmetic gives the same file everywhere."""
    x, y = np.ogrid[:801, :201]
    bed = (y + abs(x % 240 - 120) // 4 + (x + y // 2) // 170 * 13) // 9
    speed = np.where(y < 27, 1500, 1600 + 65 * bed + bed * 7919 % 600)
    (speed / 1000).astype("<f4").tofile(tmp_path / "beds.f32")
    path = surface_shot(config, tmp_path / "beds.f32", 801, 201, 2400)
    assert wavesim.json("run", path, "--backend", backend)["checksum"] == "ffcfc3e4124017b8"
