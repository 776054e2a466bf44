#!/usr/bin/python3
"""Compares wavesim with known answers, and fails if a figure is out of its limit.

Cases that need public models take their folder from WAVESIM_DATA, and are skipped without it.
"""

import argparse
import os
import sys
from functools import partial
from pathlib import Path

import physics_accuracy as accuracy
import physics_arrays as arrays
import physics_decay as decay
import physics_initial as initial
import physics_layer as layer
import physics_local_errors as local
import physics_loss as loss
import physics_maps as maps
import physics_masks as masks
import physics_onset as onset
import physics_power as power
import physics_prediction as prediction
import physics_response as response
import physics_rooms as rooms
import physics_search as search
import physics_shapes as shapes
import physics_stability as stability
import physics_velocity as velocity
import physics_walls as walls
import physics_weights as weights
from physics_run import DATA, PROGRAM, Case, Finding, RunError, Solver

ROOT = Path(__file__).resolve().parents[1]
CORES = len(os.sched_getaffinity(0))
TABLE_HEAD = "| Case | Measured | Limit |\n| --- | --- | --- |\n"

CASES: list[Case] = [
    accuracy.off_grid_points,
    accuracy.points_at_walls,
    accuracy.green_convergence,
    accuracy.rectangle_modes,
    accuracy.reciprocity,
    accuracy.steps_in_the_medium,
    shapes.cylinders,
    shapes.interfaces,
    shapes.thin_walls,
    shapes.thin_films,
    shapes.points_near_a_contrast,
    initial.initial_discs,
    initial.initial_disc_at_obstacles,
    initial.initial_disc_at_an_absorbing_side,
    initial.abrupt_initial_maps,
    initial.initial_layer,
    accuracy.marmousi,
    loss.constant_q,
    loss.dispersion,
    loss.power_law,
    loss.one_medium,
    loss.wide_band,
    loss.fine_detail,
    loss.wall_absorption,
    decay.reverberation_time,
    walls.drawn_wall_absorption,
    walls.absorbing_cylinder,
    walls.drawn_decay,
    walls.diffuse_decay,
    walls.drawn_room_errors,
    masks.rooms_from_pictures,
    maps.steady_sine,
    maps.steady_echo,
    maps.steady_noise,
    maps.pulse_spectrum,
    velocity.plane_wave_velocity,
    velocity.velocity_of_an_initial_pressure,
    velocity.velocity_at_an_interface,
    velocity.velocity_at_a_wall,
    velocity.velocity_on_the_seabed,
    velocity.point_source_velocity,
    power.power_of_tones,
    power.power_of_pulses,
    power.negative_peak_of_a_pulse,
    search.far_trace,
    prediction.predicted_error,
    local.local_errors,
    local.random_traps,
    search.random_uniform,
    search.random_varied,
    layer.layer_reflection,
    layer.mixed_media,
    layer.long_waves,
    layer.grazing_waves,
    layer.plane_waves,
    layer.trapped_modes,
    layer.random_growth,
    weights.optimized_weights,
    stability.stability_limit,
    stability.density_contrast,
    stability.units,
    stability.denormals,
    stability.layer_widths,
    stability.single_precision,
    rooms.closed_rooms,
    onset.first_sample,
    response.impulse_response,
    arrays.plane_pressure,
    arrays.faces,
    arrays.line_force,
    arrays.time_reversal,
    stability.sine_phase,
    stability.quiet_steps,
]
# These have no quick variant.
SLOW: list[Case] = [accuracy.marmousi, stability.sine_phase, stability.quiet_steps]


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
    names = [case.__name__ for case in CASES]
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(names)}")
    parser.add_argument("--backend", default="auto", choices=["auto", "cuda", "cpu", "reference"])
    parser.add_argument("--jobs", type=int, default=CORES, help="runs at once (%(default)s)")
    parser.add_argument("--skip", action="append", default=[], choices=names, metavar="CASE")
    parser.add_argument("--quick", action="store_true", help="only what takes seconds")
    parser.add_argument("--write", action="store_true", help="put the table in docs/validation.md")
    parser.add_argument("--program", type=Path, default=PROGRAM, help="default: %(default)s")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(names):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    if arguments.write and DATA is None:
        parser.error("--write needs WAVESIM_DATA")
    if arguments.write and (arguments.cases or arguments.skip or arguments.quick):
        parser.error("--write needs the whole suite")
    if not arguments.program.is_file():
        parser.error(f"{arguments.program} does not exist; build it with ./build.sh")
    return arguments


def chosen_cases(arguments: argparse.Namespace) -> list[Case]:
    named = [case for case in CASES if case.__name__ in arguments.cases]
    cases = named or [case for case in CASES if not (arguments.quick and case in SLOW)]
    return [case for case in cases if case.__name__ not in arguments.skip]


def measure(solver: Solver, case: Case) -> list[Finding]:
    """A run that fails is a finding too, so that the other cases still report."""
    try:
        findings = list(case(solver))
    except RunError as error:
        print(f"{case.__name__}: {error}", file=sys.stderr)
        return [Finding(f"Failed runs in {case.__name__}", 1, 0)]
    if not findings:
        print(f"{case.__name__}: skipped, WAVESIM_DATA is not set", file=sys.stderr)
    return findings


def main() -> int:
    arguments = parse_arguments()
    solver = Solver(
        arguments.program.resolve(),
        arguments.backend,
        arguments.jobs,
        threads=max(1, CORES // arguments.jobs),
        quick=arguments.quick,
        data=DATA,
    )
    findings: list[Finding] = []
    print(TABLE_HEAD, end="")
    for found in solver.each(partial(measure, solver), chosen_cases(arguments)):
        print("".join(map(row, found)), end="", flush=True)
        findings += found
    if arguments.write:
        replace_table(ROOT / "docs" / "validation.md", [row(finding) for finding in findings])
    failures = sum(not finding.holds for finding in findings)
    print(f"{failures} of {len(findings)} figures are out of their limits", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
