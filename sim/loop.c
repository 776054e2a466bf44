// The window loop: advance, check, then commit or recover.
#include <inttypes.h>

#include "kernels/range.h"
#include "sim/run.h"

static wavesim_status report_progress(ws_run *run, wavesim_error *error) {
  const wavesim_options *options = &run->options;
  run->summary->step_seconds = ws_seconds() - run->started_at;
  if (options->on_progress && !options->on_progress(options->context, run->summary)) {
    run->stopping = true;
  }
  return ws_comm_any(run->comm, &run->stopping, error);
}

// A run ends only on a state that the reference has vouched for.
static bool is_over(const ws_run *run) {
  return ws_pace_wants_stop(run, run->rig.step) && run->rig.is_vouched;
}

wavesim_status ws_loop_windows(ws_run *run, wavesim_error *error) {
  if (run->started_at == 0) run->started_at = ws_seconds();
  WS_TRY(report_progress(run, error));
  while (!is_over(run)) {
    int64_t steps;
    ws_trial trial;
    WS_TRY(ws_saver_tend(run, error));
    WS_TRY(ws_pace_steps(run, &steps, error));
    WS_TRY(WS_IN_RANGE("window", ws_trial_advance(run, steps, &trial, error)));
    WS_TRY(ws_sentinels_check(run, &trial, error));
    if (trial.alarm.sentinel) {
      WS_TRY(WS_IN_RANGE("recovery", ws_recover(run, &trial, error)));
    } else {
      WS_TRY(ws_trial_commit(run, &trial, error));
    }
    if (is_over(run)) WS_TRY(ws_output_flush(run, error));
    WS_TRY(report_progress(run, error));
  }
  return ws_output_flush(run, error);
}

wavesim_status ws_loop_last_copy(ws_run *run, ws_copy *copy, wavesim_error *error) {
  WS_TRY(ws_saver_wait(run, error));
  WS_TRY(ws_copy_base(run, copy, error));
  run->summary->checksum = copy->totals.checksum;
  if (!copy->totals.is_finite) {
    ws_warn(run, "the final field holds NaN or Inf; run with the sentinels to learn why");
  }
  return WAVESIM_OK;
}

// The checkpoint comes first, so that a result which a kill leaves finished has one. A result is
// still completed if there is no room for that checkpoint.
static wavesim_status write_last(ws_run *run, ws_copy *copy, bool save, wavesim_error *error) {
  const bool is_due = save && run->summary->checkpoint_step != run->rig.step;
  const wavesim_status saved = is_due ? ws_saver_write(run, copy, error) : WAVESIM_OK;
  if (run->rebuild) return saved;
  wavesim_error later;
  const wavesim_status written = WS_IN_RANGE("final output", ws_output_last(run, copy, &later));
  if (saved == WAVESIM_OK) {
    if (written != WAVESIM_OK) *error = later;
    return written;
  }
  if (written == WAVESIM_OK && run->rig.step == run->rig.setup.model.steps) {
    ws_explain_where(error, "the result is complete, but its last checkpoint failed");
  }
  return saved;
}

// Completes the result with the last verified state, which also becomes a checkpoint if `save`.
static wavesim_status conclude(ws_run *run, bool save, wavesim_error *error) {
  ws_copy copy = {0};
  wavesim_status status = ws_loop_last_copy(run, &copy, error);
  if (status == WAVESIM_OK) status = write_last(run, &copy, save, error);
  ws_state_release(&copy.state);
  return status;
}

wavesim_status ws_loop_end(ws_run *run, wavesim_status status, wavesim_error *error) {
  if (status != WAVESIM_OK && status != WAVESIM_UNSTABLE) return status;
  const bool save = status == WAVESIM_OK && !run->options.no_checkpoints;
  WS_TRY(conclude(run, save, error));
  if (status == WAVESIM_UNSTABLE || run->rig.step == run->rig.setup.model.steps) return status;
  return WS_FAIL(error, WAVESIM_STOPPED, "stopped on request at step %" PRId64 " of %" PRId64 "%s",
                 run->rig.step, run->rig.setup.model.steps, save ? ", with a checkpoint" : "");
}
