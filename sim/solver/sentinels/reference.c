// Spot checks by the reference backend. It is about a thousand times slower than the fast kernels,
// so it gets a small share of each window's time, for a few squares. One is at the field's peak,
// where an error cannot hide in zeros. The others visit in turn the places where kernels take
// different paths.
#include <math.h>
#include <xxhash.h>

#include "kernels/range.h"
#include "sim/solver/reference_check.h"
#include "sim/solver/sentinels/sentinel.h"

static const double share_of_short = 0.01, share_of_long = 0.0025;  // windows
static const double free_seconds = 0.1e-3;                          // that a check may always take
static const double square_seconds = 1.25e-3;                       // that is enough for one square
enum { MIN_SIDE = 4, SUSPECT_SIDE = 32, PLACES = 10 };

typedef struct {
  int64_t turn;  // picks the next place
} reference;

static double seconds_per_node_step(const ws_problem *problem) {
  return 16e-9 * (1 + problem->radius);
}

// A square is stepped with the nodes that it depends on. This is how much wider that makes it, on
// average over `steps`.
static int64_t mean_margin(const ws_problem *problem, int64_t steps) {
  return (steps + steps / 4) * ws_reach(problem);
}

static double seconds_for(const ws_problem *problem, int64_t side, int64_t steps) {
  const int64_t cone = side + mean_margin(problem, steps);
  const int64_t nodes = WS_MIN(cone, problem->axis[0].size) * WS_MIN(cone, problem->axis[1].size);
  return (double)nodes * (double)steps * seconds_per_node_step(problem);
}

static ws_rect square_around(const ws_problem *problem, ws_node center, int side) {
  const ws_rect own = ws_own_grid(problem);
  ws_rect square = {.width = WS_MIN(side, own.width), .height = WS_MIN(side, own.height)};
  square.x = WS_MIN(WS_MAX(center.x - side / 2, 0), own.width - square.width);
  square.y = WS_MIN(WS_MAX(center.y - side / 2, own.y), own.y + own.height - square.height);
  return square;
}

// Nine turns in ten go to the corners, the edges and the interior, and the tenth to a source.
static ws_node center_of_turn(const ws_problem *problem, int64_t turn) {
  const ws_nodes *sources = &problem->sources.nodes;
  const uint64_t chance = XXH3_64bits(&turn, sizeof turn);
  const int place = (int)(turn % PLACES);
  if (place == 9 && sources->count > 0) return sources->at[chance % sources->count];
  const int width = problem->axis[0].size, height = problem->axis[1].size;
  const int x[] = {(int)((uint32_t)chance % width), 0, width - 1};
  const int y[] = {(int)((chance >> 32) % height), 0, height - 1};
  return (ws_node){x[place % 3], y[place / 3 % 3], (int)((chance >> 16) % ws_shots(problem))};
}

static wavesim_status check_square(const ws_engines *engines, const ws_attempt *attempt,
                                   ws_node center, int side, ws_alarm *alarm,
                                   wavesim_error *error) {
  if (alarm->sentinel) return WAVESIM_OK;
  const ws_rect square = square_around(&engines->model->problem, center, side);
  return ws_check_region(engines, attempt, center.shot, square, alarm, error);
}

// Advances `turn` past the places that it has visited or skipped.
static wavesim_status spot_check(const ws_engines *engines, const ws_attempt *attempt,
                                 int64_t *turn, ws_alarm *alarm, wavesim_error *error) {
  const ws_problem *problem = &engines->model->problem;
  const ws_report *report = &attempt->report[0];
  const int64_t steps = WS_MAX(report->end_step - report->last_pass_step, 1);
  const double seconds = attempt->totals.seconds;
  const double budget =
      fmax(fmin(share_of_short * seconds, 2 * square_seconds), share_of_long * seconds);
  if (ws_shots(problem) * seconds_for(problem, INT32_MAX, steps) <= WS_MAX(budget, free_seconds)) {
    return ws_check_whole_grid(engines, attempt, alarm, error);
  }
  const double least = fmax(square_seconds, seconds_for(problem, MIN_SIDE, steps));
  const int places = (int)fmin(fmax(budget / least - 1, 1), PLACES);
  const double cone =
      sqrt(budget / (1 + places) / ((double)steps * seconds_per_node_step(problem)));
  const int affordable = (int)(cone - (double)mean_margin(problem, steps));
  const int side = WS_MAX(affordable, MIN_SIDE);
  WS_TRY(check_square(engines, attempt, report->head.peak_node, side, alarm, error));
  for (int i = 0; i < places; i++, ++*turn) {
    // If even the smallest squares cost too much, two turns in three are skipped.
    if (places == 1 && affordable < MIN_SIDE && *turn % 3 != 2) continue;
    WS_TRY(check_square(engines, attempt, center_of_turn(problem, *turn), side, alarm, error));
  }
  return WAVESIM_OK;
}

static wavesim_status check(const ws_sentinel_context *context, const ws_attempt *attempt,
                            ws_alarm *alarm, wavesim_error *error) {
  reference *self = context->state;
  const ws_engines *engines = context->engines;
  if (!attempt->needs_reference) return WAVESIM_OK;
  if (attempt->suspect.has_cell && attempt->suspect.rank == engines->comm->self.rank) {
    const ws_node node = ws_node_at(&engines->model->problem, attempt->suspect);
    WS_TRY(check_square(engines, attempt, node, SUSPECT_SIDE, alarm, error));
  }
  int64_t turn = self->turn;
  WS_TRY(WS_IN_RANGE("reference", spot_check(engines, attempt, &turn, alarm, error)));
  if (!alarm->sentinel) self->turn = turn;  // a replay must look at the same squares
  return WAVESIM_OK;
}

static double min_window_seconds(const ws_sentinel_context *context, WS_UNUSED int64_t step) {
  static const double longest = 0.25;
  const int steps = ws_engines_traits(context->engines)->pass_steps;
  const double smallest = seconds_for(&context->engines->model->problem, MIN_SIDE, steps);
  return WS_MIN(smallest / share_of_short, longest);
}

const ws_sentinel ws_reference_sentinel = {
    .id = WAVESIM_REFERENCE,
    .name = "reference",
    .catches = "a kernel that is wrong every time",
    .misses = "a kernel that is wrong every time, but only where the reference did not look",
    .state_bytes = sizeof(reference),
    .check = check,
    .min_window_seconds = min_window_seconds,
};
