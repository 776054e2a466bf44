#include "sim/solver/stretches.h"

#include <math.h>

#include "sim/solver/repeats.h"

// Each stretch adds to the rounding that a fault could hide in. So a window has about as many
// stretches as a stretch has steps, within these bounds.
enum { MIN_STRETCHES = 48, MAX_STRETCHES = 256 };

// A late snapshot or map may be of a field that has died down. The energy is then measured this
// often, so that the window ends before its loud start can hide a fault there.
enum { STRETCHES_BETWEEN_MEASURES = 8 };

// A lead-in that is a course of its own is repeated too.
static int64_t steps_to_repeat(const ws_sentinel_context *context, int64_t from_step) {
  const ws_sink *sink = context->schedule->sink;
  const int64_t end = ws_end_of_repeats(context->engines->model, context->scales, sink);
  return end == 0 && sink->recording ? 0 : end - from_step;
}

// The window at which the best stretch costs `share` of the time.
static double steps_for_share(const ws_sentinel_context *context, double share) {
  return 4 * ws_engines_traits(context->engines)->sum_steps / (share * share);
}

// Results reach the disk only when their window ends, so a long one must save a lot.
double ws_seconds_for_cheap_stretches(const ws_sentinel_context *context, int64_t step) {
  static const double patience = 30;
  if (steps_to_repeat(context, step) > 0) return 0;
  const double seconds_per_step = ws_schedule_seconds_per_step(context->schedule);
  const double cheap = steps_for_share(context, 0.015) * seconds_per_step;
  return WS_MIN(cheap, WS_MAX(patience, steps_for_share(context, 0.15) * seconds_per_step));
}

// A wrong wave must not have left the grid by the end of its stretch.
static double longest_stretch(const ws_sentinel_context *context) {
  const ws_model *model = context->engines->model;
  const double side = sqrt((double)model->nx * model->ny);
  return WS_MAX(side / 3 / context->scales->courant, 32);
}

// Stretches should be whole passes. Traces can be added up only if they are whole sampling periods.
static int64_t stretch_unit(const ws_engines *engines, double aim) {
  const int64_t pass = ws_engines_traits(engines)->pass_steps;
  const int64_t every = engines->model->problem.receivers.every;
  if ((double)every > aim) return pass;
  int64_t both = every;
  while (both % pass != 0) both += every;
  return (double)both <= aim || every == 1 ? both : every;
}

static void plan_sum(const ws_sentinel_context *context, ws_window_plan *window) {
  const ws_engine_traits *traits = ws_engines_traits(context->engines);
  const double steps = (double)window->steps;
  const double best = WS_MAX(sqrt(steps * traits->sum_steps), steps / MAX_STRETCHES);
  const double aim = WS_MIN(best, longest_stretch(context));
  const int64_t unit = stretch_unit(context->engines, aim);
  int64_t stretch = unit * WS_MAX(llround(aim / (double)unit), 1);
  const int64_t most = stretch * WS_MIN(WS_MAX(stretch, MIN_STRETCHES), MAX_STRETCHES);
  if (window->steps > most * 3 / 2) window->steps = most;
  // The reference checks the last pass, which should be one of full length.
  const int64_t last = window->steps % stretch;
  if (last > 0 && last < traits->pass_steps && 2 * unit <= stretch) stretch += unit;
  window->stretch = stretch;
  const bool has_snapshots = context->schedule->sink->snapshot_every > 0;
  if (!has_snapshots && !ws_has_maps(&context->engines->model->problem)) return;
  window->history_steps = WS_MIN(window->history_steps, STRETCHES_BETWEEN_MEASURES * stretch);
  window->segment_steps = WS_MIN(window->segment_steps, STRETCHES_BETWEEN_MEASURES * stretch);
}

void ws_plan_stretches(const ws_sentinel_context *context, int64_t step, ws_window_plan *window) {
  const int64_t repeated = steps_to_repeat(context, step);
  window->is_repeated = repeated > 0;
  if (!window->is_repeated) {
    plan_sum(context, window);
    return;
  }
  window->steps = WS_MIN(window->steps, repeated);
  window->stretch = ws_round_up(window->steps, context->engines->model->problem.receivers.every);
}
