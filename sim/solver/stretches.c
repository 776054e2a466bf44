#include "sim/solver/stretches.h"

#include <math.h>

// Each stretch adds to the rounding that a fault could hide in. So a window has about as many as
// one has steps, within these bounds.
enum { MIN_STRETCHES = 48, MAX_STRETCHES = 256 };

// A late snapshot or map may be of a field that has died down. The energy is then measured this
// often, so that the window ends before its loud start can hide a fault there.
enum { STRETCHES_BETWEEN_MEASURES = 8 };

// The window at which the best stretch costs `share` of the time.
static double steps_for_share(const ws_sentinel_context *context, double share) {
  return 4 * ws_engines_traits(context->engines)->sum_steps / (share * share);
}

// Results reach the disk only when their window ends, so a long one must save a lot.
double ws_seconds_for_cheap_stretches(const ws_sentinel_context *context, double seconds_per_step) {
  static const double patience = 30;
  if (context->scales->drifts) return 0;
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

// Snapshots that are far apart, or maps that start late, may hold only what is left once a pulse
// has gone. The pulse's rounding could hide a fault that spoils such a remnant. This is the step by
// which those outputs have seen the last pulse, or 0 if they cannot miss any.
static int64_t end_of_unseen_pulses(const ws_sentinel_context *context, int64_t snapshot_every) {
  const ws_model *model = context->engines->model;
  const ws_energy_scales *scales = context->scales;
  const bool has_pulse = scales->pulse_end > 0;
  int64_t end = 0;
  if (has_pulse && (double)snapshot_every > scales->fading_steps) {
    const double seen = fmin(scales->pulse_end, scales->pulse_start + (double)snapshot_every);
    if (snapshot_every <= model->steps) end = ws_round_up((int64_t)seen, snapshot_every);
  }
  const int64_t maps_start = ws_has_maps(&model->problem) ? model->problem.maps.first_step : 0;
  const bool misses =
      (has_pulse || model->has_initial_field) && (double)maps_start > scales->fading_steps;
  return misses && maps_start <= model->steps ? WS_MAX(end, maps_start) : end;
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
  if (window->snapshot_every == 0 && !ws_has_maps(&context->engines->model->problem)) return;
  window->history_steps = WS_MIN(window->history_steps, STRETCHES_BETWEEN_MEASURES * stretch);
  window->segment_steps = WS_MIN(window->segment_steps, STRETCHES_BETWEEN_MEASURES * stretch);
}

// Where an error as small as rounding could matter, the window is a single stretch. The check then
// repeats it, and must give the same bits.
void ws_plan_stretches(const ws_sentinel_context *context, ws_window_plan *window) {
  const int64_t unseen = end_of_unseen_pulses(context, window->snapshot_every) - window->first_step;
  window->is_repeated = context->scales->drifts || unseen > 0;
  if (!window->is_repeated) {
    plan_sum(context, window);
    return;
  }
  if (!context->scales->drifts) window->steps = WS_MIN(window->steps, unseen);
  window->stretch = ws_round_up(window->steps, context->engines->model->problem.receivers.every);
}
