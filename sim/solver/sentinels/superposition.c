// The residual that kernels/superposition.h describes must be no more than rounding can explain, in
// every region, in every larger square of regions up to the whole grid, and at every receiver.
//
// Rounding errors are as large as the numbers that they arise in, and travel with the waves. So a
// place is judged by the largest size within a stretch's reach of it.
#include <math.h>

#include "kernels/range.h"
#include "sim/solver/residual_map.h"
#include "sim/solver/stretches.h"

// In units of the expected rounding. docs/faults.md has the residuals of sound runs.
static const double limit = 2;

static wavesim_status open(const ws_sentinel_context *context, bool *in_force,
                           wavesim_error *error) {
  const ws_engines *engines = context->engines;
  *in_force = engines->count == 1;
  if (!*in_force) return WAVESIM_OK;
  const ws_model_scales *scales = context->scales;
  const bool single = engines->model->problem.precision == WS_FLOAT32;
  // In float32, flushing a denormal force is as bad as rounding a number of this size. In float64
  // the limit is the square of a residual.
  const double least = single ? 4e-31 * fmax(scales->stiffness, 1) : 1e-135;
  const ws_field_scales field = {scales->courant, scales->stiffness, least};
  const wavesim_status status = ws_engine_reserve_sum(engines->engine[0], field, error);
  if (status == WAVESIM_BAD_INPUT) ws_explain_where(error, "sentinels.superposition");
  return status;
}

// The largest ratio of a squared residual to the size that it is judged by, and where it is.
typedef struct {
  double ratio;
  ws_node node;  // of this rank's problem
} finding;

// The mean square of the primary field in the loudest region within reach of a receiver, times
// the factor by which its weights amplify rounding errors, if they do.
static double level_near(const ws_problem *problem, const ws_residual_map *map, double courant,
                         int64_t receiver) {
  const ws_taps *taps = &problem->receivers.taps;
  const int width = problem->axis[0].size, height = problem->axis[1].size;
  double stiffness = 0, gain = 0;
  for (int64_t t = taps->first[receiver]; t < taps->first[receiver + 1]; t++) {
    const ws_node at = problem->receivers.nodes.at[taps->taps[t].index];
    stiffness = fmax(stiffness, ws_stiffness_at(problem, at));
    gain += taps->taps[t].weight * taps->taps[t].weight;
  }
  ws_node node = ws_receiver_node(problem, receiver);
  node.y = ws_whole_row(problem, node.y);
  const double nodes = (double)WS_MIN(map->side, width) * WS_MIN(map->side, height);
  return fmax(gain, 1) * ws_residual_map_loudest(map, node) / nodes * sqrt(stiffness) /
         (courant * courant);
}

static finding judge_receivers(const ws_problem *problem, const ws_residuals *found,
                               const ws_residual_map *map, double courant) {
  finding worst = {0};
  for (int64_t r = 0; found->receivers && r < problem->receivers.taps.rows; r++) {
    const ws_residual own = found->receivers[r];
    if (own.residual == 0 || !ws_is_worse(own.residual / own.size, worst.ratio)) continue;
    const double level = level_near(problem, map, courant, r) * (double)found->bucket_samples;
    const double ratio = own.residual / WS_MAX(own.size, level);
    if (ws_is_worse(ratio, worst.ratio)) worst = (finding){ratio, ws_receiver_node(problem, r)};
  }
  return worst;
}

// Only the rank that owns the worst region has a finding.
static finding judge_regions(const ws_problem *problem, ws_residual_map *map) {
  const ws_rect own = ws_own_grid(problem);
  const ws_whole whole = ws_whole_of(problem);
  ws_node peak;
  const double ratio = ws_residual_map_worst(map, &peak);
  const int row = WS_MIN(peak.y, whole.size - 1) - whole.first;
  if (row < 0 || row >= own.height) return (finding){0};
  return (finding){ratio, {WS_MIN(peak.x, own.width - 1), own.y + row, peak.shot}};
}

static wavesim_status find_worst(const ws_sentinel_context *context, const ws_residuals *found,
                                 const ws_attempt *attempt, int64_t stretch, finding *worst,
                                 wavesim_error *error) {
  const ws_problem *problem = &context->engines->model->problem;
  const double courant = context->scales->courant;
  // The shortest waves can outrun the medium's speed, and a front has a tail ahead of it.
  const double reach = 1.3 * courant * (double)stretch + 32;
  // A pulse can die away within a stretch, so that no state in the sum shows it. It counts as if
  // its energy had stayed at its source for a few steps.
  const double source_energy = 4 * attempt->report[0].gross_work / (double)stretch;
  ws_residual_map map;
  const wavesim_status status = ws_residual_map_make(problem, context->engines->comm, found,
                                                     source_energy, reach, &map, error);
  if (status == WAVESIM_OK) {
    const finding heard = judge_receivers(problem, found, &map, courant);
    *worst = judge_regions(problem, &map);
    if (attempt->plan.is_repeated && worst->ratio > 0) worst->ratio = INFINITY;
    if (ws_is_worse(heard.ratio, worst->ratio)) *worst = heard;
  }
  ws_residual_map_release(&map);
  return status;
}

// Relative to the size. Each step rounds every number, and so does each addition to a sum.
static double expected_rounding(const ws_sentinel_context *context, int64_t stretch,
                                int64_t stretches) {
  const double roundings = (double)(stretch + stretches + 8);
  // While a wave hardly moves, successive steps can round the same way.
  const double for_short_steps = 1 + fmin((double)stretch, 1 / context->scales->courant) / 32;
  // A sum of few squares strays further from its mean.
  const double nodes_of_shot = context->scales->nodes / ws_shots(&context->engines->model->problem);
  const double for_few_nodes = 1 + 256 / nodes_of_shot;
  return context->scales->epsilon * sqrt(roundings * for_short_steps * for_few_nodes);
}

static wavesim_status check(const ws_sentinel_context *context, const ws_attempt *attempt,
                            ws_alarm *alarm, wavesim_error *error) {
  const ws_engines *engines = context->engines;
  const ws_problem *problem = &engines->model->problem;
  const int64_t steps = ws_attempt_steps(attempt), stretch = WS_MIN(attempt->plan.stretch, steps);
  ws_residuals found;
  ws_announce_wait(context->options, attempt->end_step,
                   attempt->totals.seconds * (double)stretch / (double)steps);
  WS_TRY(WS_IN_RANGE("superposition", ws_engine_superpose(engines->engine[0], &found, error)));
  ws_announce_wait(context->options, attempt->end_step, 0);

  finding worst;
  WS_TRY(find_worst(context, &found, attempt, stretch, &worst, error));
  const double residual = sqrt(worst.ratio) / expected_rounding(context, stretch, found.stretches);
  if (ws_is_worse(residual, context->tally->largest_residual))
    context->tally->largest_residual = residual;
  if (found.wrong_samples > 0) {
    WS_RAISE(alarm, WAVESIM_SUPERPOSITION, "a receiver's sample differs from the field");
  }
  if (residual <= limit) return WAVESIM_OK;
  alarm->location = ws_location_of(problem, engines->comm, worst.node);
  if (attempt->plan.is_repeated) {
    WS_RAISE(alarm, WAVESIM_SUPERPOSITION, "the window gave other numbers when it was repeated");
    return WAVESIM_OK;
  }
  WS_RAISE(alarm, WAVESIM_SUPERPOSITION,
           "the sum of the window's stretches is off by %.3g times its rounding error", residual);
  return WAVESIM_OK;
}

const ws_sentinel ws_superposition_sentinel = {
    .id = WAVESIM_SUPERPOSITION,
    .name = "superposition",
    .catches = "a one-off wrong result inside a pass, unless it breaks the energy's bounds",
    .stand_in = WAVESIM_TWIN,
    .is_approximate = true,
    .only_screens = true,
    .is_collective = true,
    .needs_scales = true,
    .open = open,
    .plan = ws_plan_stretches,
    .check = check,
    .min_window_seconds = ws_seconds_for_cheap_stretches,
};
