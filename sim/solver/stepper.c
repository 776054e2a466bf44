#include "sim/solver/stepper.h"

#include "kernels/range.h"

static void announce_wait(const ws_stepper *stepper, const ws_attempt *attempt, bool begins) {
  const ws_observer *observer = &stepper->options.observer;
  const double seconds =
      (double)ws_attempt_steps(attempt) * ws_schedule_seconds_per_step(&stepper->schedule);
  if (observer->on_wait)
    observer->on_wait(observer->context, attempt->end_step, begins ? seconds : 0);
}

static wavesim_status start(ws_stepper *stepper, const ws_attempt *attempt, wavesim_error *error) {
  ws_engines *engines = &stepper->engines;
  engines->exchange.log.count = 0;
  ws_injections faults[WS_MAX_ENGINES] = {0};
  ws_inject_window(&stepper->injector, attempt->end_step, engines->count, faults);
  ws_inject_model(&stepper->injector, attempt->end_step, engines->model);
  announce_wait(stepper, attempt, true);
  for (int i = 0; i < engines->count; i++) {
    const ws_window window = {.steps = ws_attempt_steps(attempt),
                              .checked = stepper->sentinels.in_force != 0,
                              .faults = faults[i]};
    WS_TRY(ws_engine_start(engines->engine[i], &window, error));
  }
  announce_wait(stepper, attempt, false);
  return WAVESIM_OK;
}

static wavesim_status finish(ws_stepper *stepper, ws_attempt *attempt, wavesim_error *error) {
  announce_wait(stepper, attempt, true);
  for (int i = 0; i < stepper->engines.count; i++) {
    WS_TRY(ws_engine_finish(stepper->engines.engine[i], &attempt->report[i], error));
  }
  announce_wait(stepper, attempt, false);
  return WAVESIM_OK;
}

// The last window's output is written while a GPU computes this one. Where `start` takes all the
// steps, it is written first: nothing would overlap, and faulty kernels could harm it.
static wavesim_status compute(ws_stepper *stepper, ws_attempt *attempt, wavesim_error *error) {
  const ws_engines *engines = &stepper->engines;
  const bool overlaps = !ws_backend_is_host(engines->backend) && engines->comm->size == 1;
  const double started_at = ws_seconds();
  if (!overlaps) WS_TRY(ws_output_flush(&stepper->output, &stepper->damage, error));
  WS_TRY(start(stepper, attempt, error));
  if (overlaps) WS_TRY(ws_output_flush(&stepper->output, &stepper->damage, error));
  WS_TRY(finish(stepper, attempt, error));
  const double now = ws_seconds();
  attempt->totals.seconds = now - started_at;
  attempt->totals.unsaved_seconds = now - stepper->schedule.saved_at;
  return ws_totals_reduce(engines, &attempt->report[0], &attempt->totals, error);
}

wavesim_status ws_stepper_attempt(ws_stepper *stepper, int64_t steps, bool is_replay,
                                  ws_attempt *attempt, wavesim_error *error) {
  *attempt = (ws_attempt){
      .first_step = stepper->step, .end_step = stepper->step + steps, .is_replay = is_replay};
  WS_TRY(WS_IN_RANGE("window", compute(stepper, attempt, error)));
  attempt->needs_reference = ws_schedule_wants_reference(&stepper->schedule, attempt);
  WS_TRY(ws_sentinels_check(&stepper->sentinels, attempt, error));
  return ws_alarm_agree(stepper->engines.comm, &attempt->alarm, error);
}

ws_verified ws_stepper_describe(const ws_stepper *stepper) {
  return (ws_verified){.step = stepper->step,
                       .is_reference_checked = stepper->is_reference_checked,
                       .is_sealed = (stepper->sentinels.in_force & WAVESIM_SEAL) != 0,
                       .traces_seal = stepper->totals.traces_seal,
                       .has_energy = stepper->sentinels.in_force != 0,
                       .energy = stepper->totals.energy};
}

wavesim_status ws_stepper_commit(ws_stepper *stepper, const ws_attempt *attempt,
                                 wavesim_error *error) {
  const ws_report *report = &attempt->report[0];
  ws_sentinels_commit(&stepper->sentinels, attempt);
  for (int i = 0; i < stepper->engines.count; i++) ws_engine_commit(stepper->engines.engine[i]);
  stepper->step = stepper->summary.steps_done = attempt->end_step;
  stepper->stats = report->head;
  stepper->totals = attempt->totals;
  stepper->is_reference_checked = attempt->needs_reference;
  stepper->summary.windows++;
  ws_schedule_note_window(&stepper->schedule, attempt);

  ws_verified verified = ws_stepper_describe(stepper);
  verified.first_sample = report->first_sample;
  verified.samples = report->samples;
  verified.traces = report->traces;
  return ws_output_hold(&stepper->output, verified, report->pair[WS_PAIR_TRACES].expected,
                        &stepper->stats, error);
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
