#include "sim/solver/schedule.h"

// Of a window. The usual length bounds the wait for a stop or a progress line. A window is longer
// only where the checks would otherwise cost too much.
static const double shortest_seconds = 0.05, usual_seconds = 0.25, longest_seconds = 8;
static const double min_windows = 32;  // in a run, so that its energy has a history

void ws_schedule_reset_speed(ws_schedule *schedule) {
  schedule->seconds = ws_engines_traits(schedule->engines)->seconds_per_step;
  schedule->steps = 1;
  schedule->is_timed = false;
}

void ws_schedule_note_window(ws_schedule *schedule, const ws_attempt *committed) {
  schedule->seconds = schedule->seconds / 2 + committed->totals.seconds;
  schedule->steps = schedule->steps / 2 + (double)ws_attempt_steps(committed);
  schedule->is_timed = true;
  if (schedule->cautious_windows > 0) schedule->cautious_windows--;
}

void ws_schedule_note_alarm(ws_schedule *schedule) {
  schedule->cautious_windows = 8;
}

double ws_schedule_seconds_per_step(const ws_schedule *schedule) {
  return schedule->seconds / schedule->steps;
}

static double window_seconds(const ws_schedule *schedule, double min_seconds) {
  const double run =
      (double)schedule->engines->model->steps * ws_schedule_seconds_per_step(schedule);
  double seconds = WS_MIN(WS_MAX(min_seconds, shortest_seconds), longest_seconds);
  if (schedule->is_timed) seconds = WS_MAX(seconds, WS_MIN(run / min_windows, usual_seconds));
  const double between_checkpoints = schedule->sink->checkpoints.every_seconds;
  return between_checkpoints > 0 ? WS_MIN(seconds, between_checkpoints) : seconds;
}

// The backend's estimate leaves out the exchanges between ranks, which on a small grid can cost
// hundreds of times more than the steps. So the first window is kept short.
static int64_t max_steps(const ws_schedule *schedule) {
  if (schedule->is_timed) return schedule->engines->max_window;
  return schedule->engines->comm->size > 1 ? 1 << 8 : 1 << 14;
}

static int64_t steps_by_time(const ws_schedule *schedule, double min_seconds) {
  const double steps =
      window_seconds(schedule, min_seconds) / ws_schedule_seconds_per_step(schedule);
  const double bounded = WS_MIN(WS_MAX(steps, 1), (double)max_steps(schedule));
  return ws_round_up((int64_t)bounded, ws_engines_traits(schedule->engines)->pass_steps);
}

// The distance to the next step at which a window must end.
static int64_t steps_to_boundary(const ws_schedule *schedule, int64_t step) {
  const ws_solver_options *options = schedule->options;
  const ws_sink *sink = schedule->sink;
  const int64_t periods[] = {sink->snapshot_every, sink->checkpoints.every_steps,
                             sink->checkpoints.keep_every_steps, options->check_every,
                             options->reference_every};
  int64_t steps = schedule->engines->model->steps - step;
  if (options->stop_after > step) steps = WS_MIN(steps, options->stop_after - step);
  for (size_t i = 0; i < WS_COUNT(periods); i++) {
    if (periods[i] > 0) steps = WS_MIN(steps, periods[i] - step % periods[i]);
  }
  return steps;
}

int64_t ws_schedule_window(const ws_schedule *schedule, int64_t step, double min_seconds) {
  const int64_t chosen = schedule->options->check_every;
  int64_t steps = chosen > 0 ? chosen : steps_by_time(schedule, min_seconds);
  if (schedule->cautious_windows > 0) steps = ws_divide_up(steps, 4);
  // A run that is stopping takes one more pass only so that the reference can check it.
  if (schedule->is_stopping) steps = ws_engines_traits(schedule->engines)->pass_steps;
  const int64_t room = steps_to_boundary(schedule, step);
  if (room <= steps + steps / 2) steps = room;  // so that the next window is not very short
  return WS_MIN(steps, schedule->engines->max_window);
}

static bool is_multiple(int64_t step, int64_t period) {
  return period > 0 && step % period == 0;
}

bool ws_schedule_wants_stop(const ws_schedule *schedule, int64_t step) {
  const int64_t limit = schedule->options->stop_after;
  return schedule->is_stopping || step == schedule->engines->model->steps ||
         (limit > 0 && step >= limit);
}

bool ws_schedule_wants_checkpoint(const ws_schedule *schedule, int64_t step,
                                  const ws_totals *totals) {
  const ws_checkpoint_times *times = &schedule->sink->checkpoints;
  if (step <= schedule->saved_step) return false;
  return is_multiple(step, times->every_steps) || is_multiple(step, times->keep_every_steps) ||
         (times->every_seconds > 0 && !schedule->is_saving &&
          totals->unsaved_seconds >= times->every_seconds);
}

bool ws_schedule_wants_reference(const ws_schedule *schedule, const ws_attempt *attempt) {
  const int64_t step = attempt->end_step, period = schedule->options->reference_every;
  return attempt->is_replay || period == 0 || is_multiple(step, period) ||
         schedule->cautious_windows > 0 || ws_schedule_wants_stop(schedule, step) ||
         ws_schedule_wants_checkpoint(schedule, step, &attempt->totals);
}
