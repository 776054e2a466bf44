// How long a window is, and which windows end in a reference check, a checkpoint or a stop.
#include "sim/run.h"

static const double usual_seconds = 0.25;  // of a window: the wait for a stop or a progress line
static const double longest_seconds = 8;   // where the checks would otherwise cost too much
static const double least_windows = 32;    // in a run, for the history of its energy

double ws_pace_seconds(const ws_run *run, int64_t steps) {
  return (double)steps * run->pace.seconds / run->pace.steps;
}

void ws_pace_note(ws_run *run, const ws_trial *trial) {
  ws_pace *pace = &run->pace;
  pace->seconds = pace->seconds / 2 + trial->totals.seconds;
  pace->steps = pace->steps / 2 + (double)(trial->end_step - trial->first_step);
  pace->is_timed = true;
  if (pace->cautious_windows > 0) pace->cautious_windows--;
}

// Long enough for the reference to cost a hundredth of it, and its surveys a fiftieth, or on a GPU
// a quarter of that. Those look at the base and the head, and work out the energy: three audits.
static double least_seconds(const ws_run *run) {
  enum { AUDIT_STEPS = 50 };  // an audit that seems to cost more than these was interrupted
  const double audit = WS_MIN(run->pace.audit_seconds, ws_pace_seconds(run, AUDIT_STEPS));
  const double for_reference = WS_MIN(100 * ws_patches_least_seconds(run), usual_seconds);
  const double for_surveys = (ws_runs_on_host(run) ? 50 : 200) * 3 * audit;
  return WS_MAX(for_reference, WS_MIN(for_surveys, longest_seconds));
}

static double window_seconds(const ws_run *run) {
  const double share = ws_pace_seconds(run, run->rig.setup.model.steps) / least_windows;
  const double seconds =
      WS_MAX(least_seconds(run), run->pace.is_timed ? WS_MIN(share, usual_seconds) : 0);
  const double between_checkpoints = run->rig.config->checkpoint.every_seconds;
  return between_checkpoints > 0 ? WS_MIN(seconds, between_checkpoints) : seconds;
}

// Until a window has been timed, the pace is the backend's guess. That leaves out the exchanges
// between ranks, which on a small grid can cost hundreds of times more than the steps.
static int64_t most_steps(const ws_run *run) {
  if (run->pace.is_timed) return run->rig.max_window;
  return run->comm->size > 1 ? 1 << 8 : 1 << 14;
}

static int64_t steps_by_time(const ws_run *run) {
  const ws_engine_traits *traits = ws_engine_traits_of(run->rig.engine[0]);
  const double steps = window_seconds(run) / ws_pace_seconds(run, 1);
  const double bounded = WS_MIN(WS_MAX(steps, 1), (double)most_steps(run));
  return ws_round_up((int64_t)bounded, traits->pass_steps);
}

// The distance to the next step at which a window must end.
static int64_t steps_to_appointment(const ws_run *run) {
  const ws_config *config = run->rig.config;
  const int64_t step = run->rig.step;
  const int64_t periods[] = {config->output.snapshot_every, config->checkpoint.every_steps,
                             config->checkpoint.keep_every_steps, config->sentinels.check_every,
                             config->sentinels.reference_every};
  int64_t steps = run->rig.setup.model.steps - step;
  if (run->options.stop_after > step) steps = WS_MIN(steps, run->options.stop_after - step);
  for (size_t i = 0; i < WS_COUNT(periods); i++) {
    if (periods[i] > 0) steps = WS_MIN(steps, periods[i] - step % periods[i]);
  }
  return steps;
}

static int64_t next_steps(const ws_run *run) {
  const ws_engine_traits *traits = ws_engine_traits_of(run->rig.engine[0]);
  const int64_t chosen = run->rig.config->sentinels.check_every;
  int64_t steps = chosen > 0 ? chosen : steps_by_time(run);
  if (run->pace.cautious_windows > 0) steps = ws_divide_up(steps, 4);
  if (run->stopping) steps = traits->pass_steps;  // only to give the reference something to check
  const int64_t room = steps_to_appointment(run);
  if (room <= steps + steps / 2) steps = room;  // leaves no sliver for the next window
  return WS_MIN(steps, run->rig.max_window);
}

// Each rank would weigh the costs of its own slab and backend, so rank 0 chooses for all.
wavesim_status ws_pace_steps(const ws_run *run, int64_t *steps, wavesim_error *error) {
  *steps = next_steps(run);
  return ws_comm_broadcast(run->comm, steps, sizeof *steps, error);
}

static bool is_multiple(int64_t step, int64_t period) {
  return period > 0 && step % period == 0;
}

bool ws_pace_wants_stop(const ws_run *run, int64_t step) {
  const int64_t limit = run->options.stop_after;
  return run->stopping || step == run->rig.setup.model.steps || (limit > 0 && step >= limit);
}

bool ws_pace_wants_checkpoint(const ws_run *run, int64_t step, const ws_totals *totals) {
  const ws_config *config = run->rig.config;
  if (run->options.no_checkpoints || step == 0) return false;
  const double interval = config->checkpoint.every_seconds;
  return is_multiple(step, config->checkpoint.every_steps) ||
         is_multiple(step, config->checkpoint.keep_every_steps) ||
         (interval > 0 && !run->rig.saver.busy && totals->unsaved_seconds >= interval);
}

bool ws_pace_wants_reference(const ws_run *run, const ws_trial *trial) {
  const int64_t step = trial->end_step;
  const int64_t period = run->rig.config->sentinels.reference_every;
  return period == 0 || is_multiple(step, period) || run->pace.cautious_windows > 0 ||
         ws_pace_wants_checkpoint(run, step, &trial->totals) || ws_pace_wants_stop(run, step);
}
