#include "sim/solver/schedule.h"

#include <math.h>

// The usual length of a segment bounds the wait for a stop or a progress line. A window is one
// such segment, unless the checks would then cost too much.
static const double shortest_seconds = 0.05, usual_seconds = 0.25;
static const double min_points = 32;  // in the history of a run's energy
static const double share_for_history = 0.003;

void ws_schedule_reset_speed(ws_schedule *schedule) {
  schedule->seconds = ws_engines_traits(schedule->engines)->seconds_per_step;
  schedule->steps = 1;
  schedule->is_timed = false;
}

void ws_schedule_note_window(ws_schedule *schedule, const ws_attempt *committed) {
  schedule->seconds = schedule->seconds / 2 + committed->totals.seconds;
  schedule->steps = schedule->steps / 2 + (double)ws_attempt_steps(committed);
  schedule->is_timed = true;
  schedule->unchecked_seconds =
      committed->needs_reference ? 0 : schedule->unchecked_seconds + committed->totals.seconds;
  if (schedule->cautious_windows > 0) schedule->cautious_windows--;
}

void ws_schedule_note_alarm(ws_schedule *schedule) {
  schedule->cautious_windows = 8;
}

double ws_schedule_seconds_per_step(const ws_schedule *schedule) {
  return schedule->seconds / schedule->steps;
}

// ---- Planning a window

// Measuring a state takes about as long as adding it to a sum.
static int64_t history_steps(const ws_schedule *schedule) {
  return (int64_t)(ws_engines_traits(schedule->engines)->sum_steps / share_for_history);
}

// A short run has short segments for the energy's history, as far as it can afford to measure it.
static double segment_seconds(const ws_schedule *schedule) {
  const double steps =
      fmax((double)schedule->engines->model->steps / min_points, (double)history_steps(schedule));
  const double seconds = steps * ws_schedule_seconds_per_step(schedule);
  return WS_MIN(WS_MAX(seconds, shortest_seconds), usual_seconds);
}

static double window_seconds(const ws_schedule *schedule, double min_seconds) {
  double seconds = schedule->is_timed ? segment_seconds(schedule) : shortest_seconds;
  seconds = WS_MAX(seconds, min_seconds);
  const double limits[] = {schedule->sink->checkpoints.every_seconds,
                           schedule->options->window_seconds};
  for (size_t i = 0; i < WS_COUNT(limits); i++) {
    if (limits[i] > 0) seconds = WS_MIN(seconds, limits[i]);
  }
  return seconds;
}

// The whole passes that take about `seconds`.
static int64_t steps_in(const ws_schedule *schedule, double seconds) {
  const double steps = WS_MIN(WS_MAX(seconds / ws_schedule_seconds_per_step(schedule), 1), 0x1p40);
  return ws_round_up((int64_t)steps, ws_engines_traits(schedule->engines)->pass_steps);
}

// The backend's estimate leaves out the exchanges between ranks, which on a small grid can cost
// hundreds of times more than the steps. So the first window's segments are kept short.
static int64_t segment_steps(const ws_schedule *schedule, double seconds) {
  const ws_engines *engines = schedule->engines;
  int64_t steps = steps_in(schedule, WS_MIN(seconds, segment_seconds(schedule)));
  if (!schedule->is_timed) steps = WS_MIN(steps, engines->comm->size > 1 ? 1 << 8 : 1 << 14);
  return WS_MIN(ws_round_up(steps, ws_engines_traits(engines)->pass_steps), engines->max_segment);
}

static bool is_stopping(const ws_schedule *schedule) {
  return schedule->may_stop && schedule->is_stopping;
}

// 0 for no limit.
static int64_t stop_after(const ws_schedule *schedule) {
  return schedule->is_own ? schedule->options->stop_after : 0;
}

// The distance to the next step at which a window must end.
static int64_t steps_to_boundary(const ws_schedule *schedule, int64_t step) {
  const ws_solver_options *options = schedule->options;
  const ws_checkpoint_times *checkpoints = &schedule->sink->checkpoints;
  const int64_t periods[] = {checkpoints->every_steps, checkpoints->keep_every_steps,
                             options->check_every, options->reference_every,
                             schedule->restore_every};
  int64_t steps = schedule->end_step - step;
  if (stop_after(schedule) > step) steps = WS_MIN(steps, stop_after(schedule) - step);
  for (size_t i = 0; i < WS_COUNT(periods); i++) {
    if (periods[i] > 0) steps = WS_MIN(steps, ws_round_up(step + 1, periods[i]) - step);
  }
  return steps;
}

// So that what follows is not very short.
static int64_t absorb_rest(int64_t steps, int64_t room) {
  return room <= steps + steps / 2 ? room : steps;
}

ws_window_plan ws_schedule_window(const ws_schedule *schedule, int64_t step, double min_seconds,
                                  int64_t max_steps) {
  const double seconds = window_seconds(schedule, min_seconds);
  const int64_t chosen = schedule->options->check_every;
  int64_t steps = WS_MIN(chosen > 0 ? chosen : steps_in(schedule, seconds), max_steps);
  if (schedule->cautious_windows > 0) steps = ws_divide_up(steps, 4);
  // A run that is stopping takes one more pass only so that the reference can check it.
  if (is_stopping(schedule)) steps = ws_engines_traits(schedule->engines)->pass_steps;
  return (ws_window_plan){.steps = absorb_rest(steps, steps_to_boundary(schedule, step)),
                          .segment_steps = segment_steps(schedule, seconds),
                          .history_steps = history_steps(schedule),
                          .max_seconds = chosen > 0 ? INFINITY : 2 * seconds};
}

// ---- Within a window

// A replay takes the same segments as far as it goes, since they depend only on the plan.
int64_t ws_schedule_segment(const ws_schedule *schedule, const ws_attempt *attempt, int64_t step) {
  const int64_t every = schedule->sink->snapshot_every;
  int64_t room = attempt->first_step + attempt->plan.steps - step;
  if (every > 0) room = WS_MIN(room, every - step % every);
  const int64_t steps = absorb_rest(attempt->plan.segment_steps, room);
  return WS_MIN(WS_MIN(steps, schedule->engines->max_segment), attempt->end_step - step);
}

bool ws_schedule_wants_energy(const ws_schedule *schedule, const ws_attempt *attempt, int64_t steps,
                              bool has_snapshot) {
  return steps >= attempt->plan.history_steps ||
         (has_snapshot && (double)steps * min_points >= (double)schedule->engines->model->steps);
}

static bool is_checkpoint_late(const ws_schedule *schedule, const ws_totals *totals) {
  const double every_seconds = schedule->sink->checkpoints.every_seconds;
  return every_seconds > 0 && !schedule->is_saving && totals->unsaved_seconds >= every_seconds;
}

// Superposition judges a window by its loudest part.
bool ws_schedule_has_faded(const ws_attempt *attempt, const ws_totals *base) {
  return attempt->plan.stretch > 0 &&
         256 * fabs(attempt->totals.energy) < fabs(base->energy) + attempt->totals.work;
}

bool ws_schedule_ends_early(const ws_schedule *schedule, const ws_attempt *attempt) {
  const ws_totals *totals = &attempt->totals;
  return is_stopping(schedule) || !totals->is_finite || is_checkpoint_late(schedule, totals) ||
         totals->seconds >= attempt->plan.max_seconds;
}

// ---- At a window's end

static bool is_multiple(int64_t step, int64_t period) {
  return period > 0 && step % period == 0;
}

bool ws_schedule_restores_at(const ws_schedule *schedule, int64_t step) {
  return step > 0 && is_multiple(step, schedule->restore_every);
}

bool ws_schedule_wants_stop(const ws_schedule *schedule, int64_t step) {
  const int64_t limit = stop_after(schedule);
  return is_stopping(schedule) || step == schedule->end_step || (limit > 0 && step >= limit);
}

bool ws_schedule_wants_checkpoint(const ws_schedule *schedule, int64_t step,
                                  const ws_totals *totals) {
  const ws_checkpoint_times *times = &schedule->sink->checkpoints;
  if (step <= schedule->saved_step) return false;
  return is_multiple(step, times->every_steps) || is_multiple(step, times->keep_every_steps) ||
         is_checkpoint_late(schedule, totals);
}

// Restoring can end windows every few milliseconds, which is too often for the reference.
static bool is_too_soon(const ws_schedule *schedule, const ws_attempt *attempt) {
  return ws_schedule_restores_at(schedule, attempt->end_step) &&
         schedule->unchecked_seconds + attempt->totals.seconds < shortest_seconds;
}

bool ws_schedule_wants_reference(const ws_schedule *schedule, const ws_attempt *attempt) {
  const int64_t step = attempt->end_step, period = schedule->options->reference_every;
  const bool is_due = period > 0 ? is_multiple(step, period) : !is_too_soon(schedule, attempt);
  return is_due || attempt->is_replay || schedule->cautious_windows > 0 ||
         ws_schedule_wants_stop(schedule, step) ||
         ws_schedule_wants_checkpoint(schedule, step, &attempt->totals);
}
