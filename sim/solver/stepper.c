#include "sim/solver/stepper.h"

#include <math.h>

// The summary counts only the model's own steps.
static int64_t counted(const ws_stepper *stepper, int64_t step) {
  return WS_MIN(WS_MAX(step, 0), stepper->summary.steps);
}

// Each rank would choose by the costs of its own slab and backend, so rank 0 chooses for all.
wavesim_status ws_stepper_plan(ws_stepper *stepper, int64_t max_steps, ws_attempt *attempt,
                               wavesim_error *error) {
  const double min_seconds = ws_sentinels_min_window_seconds(&stepper->sentinels, stepper->step);
  ws_window_plan plan = ws_schedule_window(&stepper->schedule, stepper->step, min_seconds,
                                           ws_output_max_steps(&stepper->output));
  plan.steps = WS_MIN(plan.steps, max_steps);
  ws_sentinels_plan(&stepper->sentinels, stepper->step, &plan);
  WS_TRY(ws_comm_broadcast(stepper->engines.comm, &plan, sizeof plan, error));
  *attempt =
      (ws_attempt){plan, .first_step = stepper->step, .end_step = stepper->step + plan.steps};
  return WAVESIM_OK;
}

wavesim_status ws_stepper_report_progress(ws_stepper *stepper, int64_t step, wavesim_error *error) {
  const ws_observer *observer = &stepper->options.observer;
  if (stepper->is_leading_in) return WAVESIM_OK;
  stepper->summary.step_seconds = ws_seconds() - stepper->started_at;
  stepper->summary.steps_ahead =
      (int32_t)(counted(stepper, step) - counted(stepper, stepper->step));
  if (observer->on_progress && !observer->on_progress(observer->context)) {
    stepper->schedule.is_stopping = true;
  }
  stepper->summary.steps_ahead = 0;
  return ws_comm_any(stepper->engines.comm, &stepper->schedule.is_stopping, error);
}

wavesim_status ws_stepper_poll_sink(ws_stepper *stepper, wavesim_error *error) {
  const ws_sink *sink = stepper->schedule.sink;
  if (!sink->checkpoint) return WAVESIM_OK;
  return sink->poll(sink->context, &stepper->schedule.is_saving, &stepper->damage, error);
}

wavesim_status ws_stepper_flush(ws_stepper *stepper, wavesim_error *error) {
  return ws_output_flush(&stepper->output, INFINITY, &stepper->damage, error);
}

ws_verified ws_stepper_describe(const ws_stepper *stepper) {
  return (ws_verified){.step = stepper->step,
                       .is_reference_checked = stepper->is_reference_checked,
                       .is_sealed = ws_stepper_is_sealed(stepper),
                       .has_energy = stepper->sentinels.in_force != 0,
                       .energy = stepper->totals.energy};
}

void ws_stepper_commit(ws_stepper *stepper, const ws_attempt *attempt) {
  ws_sentinels_commit(&stepper->sentinels, attempt);
  for (int i = 0; i < stepper->engines.count; i++) ws_engine_commit(stepper->engines.engine[i]);
  stepper->step = attempt->end_step;
  stepper->summary.steps_done = counted(stepper, stepper->step);
  stepper->stats = attempt->report[0].head;
  stepper->totals = attempt->totals;
  stepper->recorded.traces += attempt->totals.traces_seal;
  stepper->recorded.frames += attempt->report[0].frames_seal;
  stepper->is_reference_checked = attempt->needs_reference;
  stepper->summary.windows += !stepper->is_leading_in;
  ws_schedule_note_window(&stepper->schedule, attempt);
  ws_output_verify(&stepper->output, ws_stepper_describe(stepper));
}

wavesim_status ws_stepper_audit(ws_stepper *stepper, ws_audit_scope scope, int64_t step,
                                wavesim_error *error) {
  WS_TRY(ws_sentinels_audit(&stepper->sentinels, scope, &stepper->damage, error));
  return ws_alarm_reload(stepper->engines.comm, step, &stepper->damage, error);
}

wavesim_status ws_stepper_measure(ws_stepper *stepper, wavesim_error *error) {
  WS_TRY(ws_engine_base(stepper->engines.engine[0], &stepper->stats, error));
  stepper->totals = (ws_totals){0};
  return ws_totals_reduce(&stepper->engines, &(ws_report){.head = stepper->stats}, &stepper->totals,
                          error);
}

wavesim_status ws_stepper_start_sentinels(ws_stepper *stepper, const ws_sentinel_notes *notes,
                                          wavesim_error *error) {
  WS_TRY(ws_stepper_measure(stepper, error));
  WS_TRY(ws_sentinels_start(&stepper->sentinels, notes, &stepper->damage, error));
  return ws_alarm_reload(stepper->engines.comm, stepper->step, &stepper->damage, error);
}
