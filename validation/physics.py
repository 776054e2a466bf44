#!/usr/bin/env python3
"""Holds wavesim to known answers, and fails if a figure is out of its limit.

Cases that need public models take their folder from WAVESIM_DATA, and are skipped without it.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import physics_accuracy as accuracy
import physics_loss as loss
import physics_stability as stability
from physics_run import Case, Finding, Solver

ROOT = Path(__file__).resolve().parents[1]
TABLE_HEAD = "| Case | Measured | Limit |\n| --- | --- | --- |\n"

CASES: list[Case] = [
    accuracy.off_grid_points,
    accuracy.points_at_walls,
    accuracy.green_convergence,
    accuracy.rectangle_modes,
    accuracy.reciprocity,
    accuracy.steps_in_the_medium,
    accuracy.cylinders,
    accuracy.marmousi,
    loss.constant_q,
    loss.dispersion,
    loss.power_law,
    loss.wall_absorption,
    loss.layer_reflection,
    stability.stability_limit,
    stability.density_contrast,
    stability.units,
    stability.denormals,
    stability.single_precision,
    stability.sine_phase,
    stability.quiet_steps,
]
SLOW: list[Case] = [accuracy.marmousi, stability.sine_phase]  # these have no quick variant


def row(finding: Finding) -> str:
    limit = f"{'≥' if finding.at_least else '≤'} {finding.limit:.3g}"
    return (
        f"| {finding.name} | {finding.value:.3g} | {limit}{'' if finding.holds else ' FAILED'} |\n"
    )


def replace_table(page: Path, rows: list[str]) -> None:
    before, table = page.read_text(encoding="utf-8").split(TABLE_HEAD)
    after = table[table.index("\n\n") + 1 :]
    page.write_text(before + TABLE_HEAD + "".join(rows) + after, encoding="utf-8")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    names = ", ".join(case.__name__ for case in CASES)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"only these, of: {names}")
    parser.add_argument("--backend", default="auto", choices=["auto", "cuda", "cpu", "reference"])
    parser.add_argument("--threads", type=int)
    parser.add_argument("--quick", action="store_true", help="only what takes seconds")
    parser.add_argument("--write", action="store_true", help="put the table in docs/validation.md")
    program = os.environ.get("WAVESIM", ROOT / "build" / "wavesim")
    parser.add_argument("--program", type=Path, default=program, help="default: %(default)s")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - {case.__name__ for case in CASES}:
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    if arguments.write and (arguments.cases or arguments.quick):
        parser.error("--write needs the whole suite")
    if not arguments.program.is_file():
        parser.error(f"{arguments.program} does not exist; build it with ./build.sh")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    data = Path(os.environ["WAVESIM_DATA"]).resolve() if "WAVESIM_DATA" in os.environ else None
    cases = [case for case in CASES if case.__name__ in arguments.cases] or [
        case for case in CASES if not (arguments.quick and case in SLOW)
    ]
    findings: list[Finding] = []
    print(TABLE_HEAD, end="")
    with tempfile.TemporaryDirectory() as folder:
        program = arguments.program.resolve()
        solver = Solver(
            program, Path(folder), arguments.backend, arguments.threads, arguments.quick, data
        )
        for case in cases:
            found = list(case(solver))
            print("".join(map(row, found)), end="", flush=True)
            if not found:
                print(f"{case.__name__}: skipped, WAVESIM_DATA is not set", file=sys.stderr)
            findings += found
    if arguments.write:
        replace_table(ROOT / "docs" / "validation.md", [row(finding) for finding in findings])
    failures = sum(not finding.holds for finding in findings)
    print(f"{failures} of {len(findings)} figures are out of their limits", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
