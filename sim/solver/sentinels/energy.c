// The energy must stay within what the sources have supplied, and the field within what that energy
// could have built. Every bound is relative to the run's own scale.
//
// A long window can hide a rise and fall whose rounding then looks like a breach. Only the bounds
// on a single step are strict.
#include <math.h>
#include <string.h>

#include "sim/solver/sentinels/sentinel.h"

// The running figures, in the order of the sentinel's notes.
typedef struct {
  double balance;        // the first energy plus all work since
  double supplied;       // the largest balance so far
  double rounding;       // the most that rounding may have added
  double max_amplitude;  // the largest |p| that a stable scheme could have built from that supply
} energy_budget;

// How far rounding can move an energy of about `scale`. Each p is rounded by epsilon * peak, even
// where the peak is a mean pressure that holds no energy.
static double rounding_in(const ws_model_scales *scales, double scale, double peak, double steps) {
  const double one_node =
      scales->operator_norm * peak * peak;  // the energy of a spike of that height
  const double all_nodes = scales->nodes * one_node;
  const double same_at_each_node = 16 * (sqrt(all_nodes) * sqrt(scale) + scale);
  const double same_at_each_step = steps * (sqrt(one_node) * sqrt(scale) + scale);
  const double noise = 4 * steps * scales->epsilon * all_nodes;  // the errors' own energy
  return scales->epsilon * (same_at_each_node + same_at_each_step + noise);
}

// By how much a field may exceed its waves. In a transposed PML that is the stretch of each axis.
static double largest_gain(const ws_problem *problem) {
  double gain[2] = {1, 1};
  for (int a = 0; a < 2 && problem->transposed; a++) {
    const ws_axis *axis = &problem->axis[a];
    for (int64_t i = 0; axis->damping && i < (int64_t)ws_media(problem) * axis->size; i++) {
      gain[a] = fmax(gain[a], ws_node_stretch(&axis->damping[i]));
    }
  }
  return gain[0] * gain[1];
}

// Adds a window to the budget. Returns whether it was within bounds, and if not, says why.
static bool add_window(const ws_sentinel_context *context, const ws_attempt *attempt,
                       energy_budget *budget, wavesim_error *breach) {
  const ws_model_scales *scales = context->scales;
  const ws_totals *before = context->base, *after = &attempt->totals;
  const double steps = (double)ws_attempt_steps(attempt);
  budget->balance += after->work;
  budget->supplied = WS_MAX(budget->supplied, budget->balance);
  const double least_energy = scales->operator_norm * scales->least_peak * scales->least_peak;
  // A source can take back what it has given, within one window, and leave only its rounding.
  const double left_over = 64 * scales->epsilon * after->gross_work;
  const double supplied = WS_MAX(budget->supplied, least_energy + left_over);

  // Past the stability limit the energy is indefinite, and stays constant while the field explodes.
  // Within the limit it bounds how fast the field can grow.
  const double gain = largest_gain(&context->engines->model->problem);
  budget->max_amplitude += 8 * gain * steps * sqrt(scales->stiffness) * sqrt(supplied);
  if (after->peak > WS_MAX(budget->max_amplitude, scales->least_peak)) {
    ws_explain(breach, "|p| is %.3g, though the energy supplied could raise it only to %.3g",
               after->peak, budget->max_amplitude);
    return false;
  }

  const double peak = WS_MAX(WS_MAX(before->peak, after->peak), scales->least_peak);
  const double rounding =
      left_over + rounding_in(scales, WS_MAX(supplied, fabs(before->energy)), peak, steps);
  budget->rounding += rounding;
  double low = before->energy + after->work - rounding;
  double high = before->energy + after->work + rounding;
  if (!scales->lossless) {
    low = -supplied - budget->rounding;
    high = scales->headroom * supplied + budget->rounding;
  }
  if (after->energy >= low && after->energy <= high) return true;
  ws_explain(breach, "the energy is %.9g, though the sources' work allows %.9g to %.9g",
             after->energy, low, high);
  return false;
}

static bool has_pml(const ws_problem *problem) {
  const ws_whole whole = ws_whole_of(problem);
  return problem->axis[0].damping || whole.pml[0] > 0 || whole.pml[1] > 0;
}

static wavesim_status start(const ws_sentinel_context *context, const double *notes,
                            WS_UNUSED ws_alarm *damage, WS_UNUSED wavesim_error *error) {
  energy_budget *budget = context->state;
  const ws_totals *base = context->base;
  *budget = (energy_budget){
      .balance = base->energy, .supplied = fabs(base->energy), .max_amplitude = 4 * base->peak};
  // The energy leaves out what is inside a PML, and some of that may come out again.
  if (has_pml(&context->engines->model->problem)) {
    budget->supplied += context->scales->operator_norm * base->peak * base->peak;
  }
  if (notes) memcpy(budget, notes, sizeof *budget);
  return WAVESIM_OK;
}

static wavesim_status check(const ws_sentinel_context *context, const ws_attempt *attempt,
                            ws_alarm *alarm, WS_UNUSED wavesim_error *error) {
  energy_budget copy = *(const energy_budget *)context->state;
  if (add_window(context, attempt, &copy, &alarm->why)) return WAVESIM_OK;
  alarm->sentinel = WAVESIM_ENERGY;
  alarm->location = attempt->totals.peak_location;
  return WAVESIM_OK;
}

static void commit(const ws_sentinel_context *context, const ws_attempt *attempt) {
  wavesim_error unused;
  add_window(context, attempt, context->state, &unused);
}

static void save(const ws_sentinel_context *context, double *notes) {
  memcpy(notes, context->state, sizeof(energy_budget));
}

const ws_sentinel ws_energy_sentinel = {
    .id = WAVESIM_ENERGY,
    .name = "energy",
    .catches = "an unstable model",
    .model_can_trip = true,
    .is_approximate = true,
    .needs_scales = true,
    .state_bytes = sizeof(energy_budget),
    .notes = {"balance", "supplied", "rounding", "reach"},
    .start = start,
    .check = check,
    .commit = commit,
    .save = save,
};
