#!/usr/bin/python3
"""Records what a command computes and stores, for tests/cli/test_released.py.

tests/released/pin.py numerics PROGRAM    the cases' bits, in numerics-N.json
tests/released/pin.py release PROGRAM     those and stored runs, in a new folder VERSION
"""

import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py

HERE = Path(__file__).resolve().parent
COMPUTED = ("traces", "snapshots", "final", "peak", "rms", "amplitude", "phase")


def digests(result: Path) -> dict[str, str]:
    """A digest of each computed dataset of a result."""
    with h5py.File(result) as file:
        return {
            name: hashlib.sha256(file[name][...].tobytes()).hexdigest()[:16]
            for name in COMPUTED
            if name in file and file[name].size
        }


def run(program: Path, folder: Path, case: str, *options: str) -> dict[str, object]:
    command = [str(program), "run", f"{case}.cfg", "--backend=cpu", "--json", *options]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode in (0, 75), done.stderr
    return dict(json.loads(done.stdout))


def compute_cases(program: Path, folder: Path) -> dict[str, dict[str, object]]:
    return {
        case: {"checksum": run(program, folder, case, "--output=whole.h5", "--force")["checksum"]}
        | digests(folder / "whole.h5")
        for case in sorted(path.stem for path in folder.glob("*.cfg"))
    }


def store_runs(program: Path, folder: Path) -> list[str]:
    """Leaves runs that can go on: three stopped, one finished early, and a survey under way."""
    run(program, folder, "single", "--stop-after=77", "--inject=nan@30")
    run(program, folder, "lossy", "--stop-after=64")
    run(program, folder, "room", "--stop-after=50")
    run(program, folder, "box", "--set=time.steps=90")
    a_window = ("--resume", "--batch=2", "--set=sentinels.check_every=25", "--max-seconds=1e-9")
    while not run(program, folder, "survey", *a_window)["shots_done"]:
        pass
    run(program, folder, "survey", *a_window)
    return ["single", "lossy", "room", "box", "survey"]


def write_json(path: Path, record: object) -> None:
    path.write_text(json.dumps(record, indent=2) + "\n")


def pin_release(program: Path, folder: Path) -> None:
    records = HERE / subprocess.check_output([program, "--version"], text=True).split()[-1]
    records.mkdir()
    write_json(records / "checksums.json", compute_cases(program, folder))
    for case in store_runs(program, folder):
        for path in folder.glob(f"{case}.*"):
            if path.suffix != ".cfg":
                shutil.move(path, records)


def pin_numerics(program: Path, folder: Path) -> None:
    checksums = compute_cases(program, folder)
    with h5py.File(folder / "whole.h5") as file:
        write_json(HERE / f"numerics-{file.attrs['numerics_version']}.json", checksums)


def main() -> None:
    pin = {"numerics": pin_numerics, "release": pin_release}[sys.argv[1]]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(HERE / "cases", Path(scratch) / "cases"))
        pin(Path(sys.argv[2]).resolve(), folder)


if __name__ == "__main__":
    main()
