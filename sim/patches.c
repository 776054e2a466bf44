// Where the reference looks. It is some thousand times slower than the fast kernels, so it gets a
// hundredth of each window's time: for a patch at the field's peak, where an error cannot hide in
// zeros, and for one that visits in turn the places where the kernels take different paths.
#include <math.h>
#include <xxhash.h>

#include "kernels/reference/reference.h"
#include "sim/run.h"

static const double share_of_window = 0.01;
static const double trifle_seconds = 0.5e-3;     // always affordable
static const double most_idle_seconds = 2.5e-3;  // that a GPU is to wait for the reference
enum { LEAST_SIDE = 4, STRIP_NODES = 1 << 22 };

static double seconds_per_node_step(const ws_problem *problem) {
  return 16e-9 * (1 + problem->radius);
}

// The cost of a patch with its light cone over `steps`.
static double seconds_for(const ws_problem *problem, int64_t side, int64_t steps) {
  const int64_t cone = side + 2 * steps * ws_reach(problem);
  const int64_t nodes = WS_MIN(cone, problem->axis[0].size) * WS_MIN(cone, problem->axis[1].size);
  return (double)nodes * (double)steps * seconds_per_node_step(problem);
}

double ws_patches_least_seconds(const ws_run *run) {
  const int steps = ws_engine_traits_of(run->rig.engine[0])->pass_steps;
  return WS_MAX(seconds_for(&run->rig.setup.model.problem, LEAST_SIDE, steps), trifle_seconds);
}

static ws_rect square_around(const ws_problem *problem, ws_node center, int side) {
  const ws_rect own = ws_own_grid(problem);
  ws_rect patch = {.width = WS_MIN(side, own.width), .height = WS_MIN(side, own.height)};
  patch.x = WS_MIN(WS_MAX(center.x - side / 2, 0), own.width - patch.width);
  patch.y = WS_MIN(WS_MAX(center.y - side / 2, own.y), own.y + own.height - patch.height);
  return patch;
}

// Nine turns in ten go to the corners, the edges and the interior, and the tenth to a source.
static ws_node place_of_turn(const ws_problem *problem, int64_t turn) {
  const ws_nodes *sources = &problem->sources.nodes;
  const uint64_t chance = XXH3_64bits(&turn, sizeof turn);
  const int place = (int)(turn % 10);
  if (place == 9 && sources->count > 0) return sources->at[chance % sources->count];
  const int width = problem->axis[0].size, height = problem->axis[1].size;
  const int x[] = {(int)((uint32_t)chance % width), 0, width - 1};
  const int y[] = {(int)((chance >> 32) % height), 0, height - 1};
  return (ws_node){x[place % 3], y[place / 3 % 3], (int)((chance >> 16) % ws_shots(problem))};
}

static wavesim_status compare(ws_run *run, const ws_report *report, int shot, ws_rect patch,
                              ws_alarm *alarm, wavesim_error *error) {
  const ws_problem *problem = &run->rig.setup.model.problem;
  ws_difference difference;
  WS_TRY(ws_on_device(run, ws_reference_check(problem, run->rig.engine[0], report, shot, patch,
                                              &difference, error)));
  if (difference.field < 0) return WAVESIM_OK;
  *alarm = (ws_alarm){.place = ws_place_of(run, difference.node)};
  WS_RAISE(alarm, WAVESIM_REFERENCE, "the field %s differs from the reference's",
           ws_field_of(problem, difference.field).name);
  return WAVESIM_OK;
}

// In strips, so that the reference needs little memory.
wavesim_status ws_patches_check_all(ws_run *run, const ws_trial *trial, ws_alarm *alarm,
                                    wavesim_error *error) {
  const ws_rect own = ws_own_grid(&run->rig.setup.model.problem);
  const int rows = WS_MAX(STRIP_NODES / own.width, WS_MAX_HALO);
  for (int shot = 0; shot < ws_shots(&run->rig.setup.model.problem); shot++) {
    for (int y = 0; y < own.height && !alarm->sentinel; y += rows) {
      const ws_rect strip = {0, own.y + y, own.width, WS_MIN(rows, own.height - y)};
      WS_TRY(compare(run, &trial->report[0], shot, strip, alarm, error));
    }
  }
  return WAVESIM_OK;
}

wavesim_status ws_patches_check(ws_run *run, ws_trial *trial, wavesim_error *error) {
  const ws_problem *problem = &run->rig.setup.model.problem;
  const ws_report *report = &trial->report[0];
  const int64_t steps = WS_MAX(report->end_step - report->last_pass_step, 1);
  const double share = share_of_window * trial->totals.seconds;
  const double budget = ws_runs_on_host(run) ? share : WS_MIN(share, most_idle_seconds);
  if (ws_shots(problem) * seconds_for(problem, INT32_MAX, steps) <=
      WS_MAX(budget, trifle_seconds)) {
    return ws_patches_check_all(run, trial, &trial->alarm, error);
  }
  const double cone = sqrt(budget / 2 / ((double)steps * seconds_per_node_step(problem)));
  const int fitting = (int)(cone - 2.0 * (double)steps * ws_reach(problem));
  const int side = WS_MAX(fitting, LEAST_SIDE);
  const ws_node peak = report->head.peak_node;
  WS_TRY(compare(run, report, peak.shot, square_around(problem, peak, side), &trial->alarm, error));

  // Where even the least patches are over the budget, the second sits out two windows in three.
  const int64_t turn = run->summary->windows;
  if (trial->alarm.sentinel || (fitting < LEAST_SIDE && turn % 3 != 2)) return WAVESIM_OK;
  const ws_node place = place_of_turn(problem, turn);
  return compare(run, report, place.shot, square_around(problem, place, side), &trial->alarm,
                 error);
}
