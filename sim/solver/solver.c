#include "sim/solver/solver.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/machine.h"
#include "kernels/range.h"
#include "sim/solver/drift.h"
#include "sim/solver/lead_in.h"
#include "sim/solver/recovery.h"
#include "sim/solver/window.h"

struct ws_solver {
  ws_stepper stepper;
  ws_comm single;       // for a caller without ranks
  ws_reloads *reloads;  // of the present run
  bool has_failed;      // so its engines may be damaged, and are not reused
  ws_sink recorder;     // of ws_solver_record
};

static void warn(const ws_stepper *stepper, const char *message) {
  const ws_observer *observer = &stepper->options.observer;
  if (observer->on_warning && ws_comm_is_root(stepper->engines.comm)) {
    observer->on_warning(observer->context, message);
  }
}

// The last step of every call that uses the engines.
static wavesim_status conclude(ws_solver *solver, wavesim_status status, wavesim_error *error) {
  solver->has_failed =
      status != WAVESIM_OK && status != WAVESIM_STOPPED && status != WAVESIM_UNSTABLE;
  if (status != WS_RELOAD) return status;
  return ws_report_damage(&solver->stepper, solver->reloads, &solver->stepper.damage, error);
}

// ---- The loop

static wavesim_status checkpoint_if_due(ws_stepper *stepper, wavesim_error *error) {
  ws_schedule *schedule = &stepper->schedule;
  const ws_sink *sink = schedule->sink;
  if (!sink->checkpoint) return WAVESIM_OK;
  WS_TRY(ws_stepper_poll_sink(stepper, error));
  if (!stepper->is_reference_checked ||
      !ws_schedule_wants_checkpoint(schedule, stepper->step, &stepper->totals)) {
    return WAVESIM_OK;
  }
  WS_TRY(ws_stepper_flush(stepper, error));
  WS_TRY(ws_stepper_audit(stepper, WS_AUDIT_MODEL, stepper->step, error));
  WS_TRY(sink->checkpoint(sink->context, &stepper->damage, error));
  schedule->is_saving = true;
  schedule->saved_step = stepper->step;
  schedule->saved_at = ws_seconds();
  return WAVESIM_OK;
}

// A run ends only on a state that the reference has checked.
static bool is_over(const ws_stepper *stepper) {
  return ws_schedule_wants_stop(&stepper->schedule, stepper->step) && stepper->is_reference_checked;
}

static wavesim_status take_windows(ws_stepper *stepper, wavesim_error *error) {
  WS_TRY(ws_stepper_report_progress(stepper, stepper->step, error));
  while (!is_over(stepper)) {
    ws_attempt attempt;
    WS_TRY(checkpoint_if_due(stepper, error));
    WS_TRY(ws_drift_restore_if_due(stepper, error));
    WS_TRY(ws_stepper_plan(stepper, INT32_MAX, &attempt, error));
    WS_TRY(ws_attempt_window(stepper, &attempt, error));
    if (attempt.alarm.sentinel) {
      WS_TRY(WS_IN_RANGE("recovery", ws_recover(stepper, &attempt, error)));
    } else {
      ws_stepper_commit(stepper, &attempt);
    }
    if (is_over(stepper)) WS_TRY(ws_stepper_flush(stepper, error));
    WS_TRY(ws_stepper_report_progress(stepper, stepper->step, error));
  }
  WS_TRY(ws_stepper_flush(stepper, error));
  return ws_stepper_audit(stepper, WS_AUDIT_MODEL, stepper->step, error);
}

static wavesim_status run(ws_solver *solver, wavesim_error *error) {
  ws_stepper *stepper = &solver->stepper;
  const wavesim_status status = take_windows(stepper, error);
  if (status != WAVESIM_OK && status != WAVESIM_UNSTABLE) return status;
  WS_TRY(ws_stepper_measure(stepper, error));
  stepper->summary.checksum = stepper->totals.checksum;
  if (!stepper->totals.is_finite) {
    warn(stepper, "the final field holds NaN or Inf; run with the sentinels to learn why");
  }
  if (status == WAVESIM_UNSTABLE || stepper->step == stepper->summary.steps) return status;
  return WS_FAIL(error, WAVESIM_STOPPED, "stopped on request at step %" PRId64 " of %" PRId64,
                 stepper->step, stepper->summary.steps);
}

static void start_clock(ws_stepper *stepper) {
  stepper->schedule.saved_at = ws_seconds();
  if (stepper->started_at == 0) stepper->started_at = stepper->schedule.saved_at;
}

// The steps from the base up to `end_step` are to go to `sink`.
static void set_course(ws_stepper *stepper, const ws_sink *sink, int64_t end_step) {
  ws_schedule *schedule = &stepper->schedule;
  ws_output_set_sink(&stepper->output, sink);
  schedule->sink = sink;
  schedule->end_step = end_step;
  schedule->is_own = end_step == stepper->summary.steps;
  // A few extra steps are worth waiting for, since they complete the traces.
  schedule->may_stop = schedule->is_own || end_step > stepper->summary.steps + 1024;
  schedule->is_saving = false;
  schedule->saved_step = stepper->step;
}

wavesim_status ws_solver_run(ws_solver *solver, wavesim_error *error) {
  start_clock(&solver->stepper);
  return conclude(solver, run(solver, error), error);
}

wavesim_status ws_solver_run_on(ws_solver *solver, const ws_sink *sink, int64_t end_step,
                                wavesim_error *error) {
  ws_stepper *stepper = &solver->stepper;
  assert(stepper->step == stepper->summary.steps && end_step >= stepper->step);
  stepper->summary.checksum = stepper->totals.checksum;
  start_clock(stepper);
  set_course(stepper, sink, end_step);
  wavesim_status status = take_windows(stepper, error);
  if (status == WAVESIM_OK && stepper->step < end_step) {
    status = WS_FAIL(error, WAVESIM_STOPPED, "stopped on request before the traces were corrected");
  }
  return conclude(solver, status, error);
}

// ---- Opening

static wavesim_status set_up(ws_stepper *stepper, wavesim_error *error) {
  const ws_solver_options *options = &stepper->options;
  ws_engines *engines = &stepper->engines;
  WS_TRY(ws_check_threads(options->threads, error));
  WS_TRY(ws_check_faults(options->faults, options->fault_count, WS_MAX(options->job_size, 1),
                         options->comm->size > 1, error));
  WS_TRY(ws_engines_choose(engines, options, error));
  wavesim_summary *summary = &stepper->summary;
  *summary = (wavesim_summary){.device = engines->options.device,
                               .device_count = engines->device_count,
                               .ranks = options->comm->size,
                               .checkpoint_step = -1};
  snprintf(summary->backend, sizeof summary->backend, "%s", ws_backend_name(engines->backend));
  snprintf(summary->why_no_gpu, sizeof summary->why_no_gpu, "%.255s", engines->why_no_gpu.message);
  stepper->injector = (ws_injector){options->faults, options->fault_count, summary->backend,
                                    summary->device, options->comm->self.rank};
  engines->injector = &stepper->injector;
  stepper->schedule = (ws_schedule){.options = options, .engines = engines};
  const ws_sentinel_context shared = {.options = options,
                                      .engines = engines,
                                      .base = &stepper->totals,
                                      .schedule = &stepper->schedule,
                                      .tally = &stepper->tally};
  return ws_sentinels_allocate(&stepper->sentinels, shared, error);
}

wavesim_status ws_solver_open(const ws_solver_options *options, ws_solver **solver,
                              wavesim_error *error) {
  ws_solver *made = *solver = calloc(1, sizeof *made);
  if (!made) return WS_OUT_OF_MEMORY(error);
  made->single = ws_comm_single();
  made->stepper.options = *options;
  ws_output_open(&made->stepper.output, &made->stepper.engines, &made->stepper.injector);
  if (!options->comm) made->stepper.options.comm = &made->single;
  const wavesim_status status = set_up(&made->stepper, error);
  if (status != WAVESIM_OK) {
    ws_solver_close(made);
    *solver = NULL;
  }
  return status;
}

void ws_solver_close(ws_solver *solver) {
  if (!solver) return;
  ws_output_close(&solver->stepper.output);
  ws_drift_release(&solver->stepper.drift);
  ws_sentinels_release(&solver->stepper.sentinels);
  ws_engines_close(&solver->stepper.engines);
  free(solver);
}

const ws_backend *ws_solver_backend(const ws_solver *solver) {
  return solver->stepper.engines.backend;
}

const ws_solver_options *ws_solver_options_in_use(const ws_solver *solver) {
  return &solver->stepper.options;
}

ws_injector *ws_solver_injector(ws_solver *solver) {
  return &solver->stepper.injector;
}

const wavesim_summary *ws_solver_summary(const ws_solver *solver) {
  return &solver->stepper.summary;
}

const ws_tally *ws_solver_tally(const ws_solver *solver) {
  return &solver->stepper.tally;
}

void ws_solver_reset(ws_solver *solver) {
  wavesim_summary *summary = &solver->stepper.summary;
  solver->stepper.schedule.is_stopping = false;
  solver->stepper.tally = (ws_tally){0};
  summary->steps_done = summary->steps = summary->windows = summary->rollbacks = 0;
  summary->step_seconds = solver->stepper.started_at = 0;
}

int ws_solver_batch_size(const ws_solver *solver, const ws_model *model) {
  const ws_engines *engines = &solver->stepper.engines;
  const ws_problem shot = ws_stepped_sizes(model);
  return ws_backend_batch_size(engines->backend, &shot, &engines->options);
}

// ---- Starting a run

static void describe_model(ws_stepper *stepper) {
  const ws_model *model = stepper->engines.model;
  const ws_engine_traits *traits = ws_engines_traits(&stepper->engines);
  wavesim_summary *summary = &stepper->summary;
  snprintf(summary->device_name, sizeof summary->device_name, "%s", traits->device);
  snprintf(summary->kernel_shape, sizeof summary->kernel_shape, "%s", traits->shape);
  summary->device_bytes = traits->bytes * stepper->engines.count;
  summary->sentinels = stepper->sentinels.in_force;
  summary->nx = model->spec->grid.nx;
  summary->stepped_nx = model->nx;
  summary->ny = model->ny;
  summary->receivers = model->receivers;
  summary->dt = model->dt;
  summary->trace_error = model->trace_error;
  summary->snapshot_error = model->snapshot_error;
  summary->peak_error = model->peak_error;
  summary->map_error = model->map_error;
  summary->mask_error = model->mask_error;
  summary->has_snapshots = model->takes_snapshots;
  summary->trace_every = model->trace_every;
  summary->steps = model->steps;
}

static wavesim_status set_model(ws_stepper *stepper, const ws_model *model, wavesim_error *error) {
  ws_engines *engines = &stepper->engines;
  const bool is_first = !engines->model;
  ws_output_drop(&stepper->output);
  WS_TRY(ws_engines_set_model(engines, model, error));
  WS_TRY(ws_sentinels_open(&stepper->sentinels, error));
  WS_TRY(ws_engines_connect(engines, error));
  if (is_first && engines->gpu_ranks % engines->comm->size != 0) {
    wavesim_error warning;
    ws_explain(&warning, "only %d of the %d ranks have a GPU, and the slowest sets the pace",
               engines->gpu_ranks, engines->comm->size);
    warn(stepper, warning.message);
  }
  if (engines->are_new) ws_schedule_reset_speed(&stepper->schedule);
  describe_model(stepper);
  return WAVESIM_OK;
}

wavesim_status ws_solver_set_model(ws_solver *solver, const ws_model *model, wavesim_error *error) {
  if (solver->has_failed) ws_engines_close(&solver->stepper.engines);
  return conclude(solver, set_model(&solver->stepper, model, error), error);
}

// `checksum` is this rank's, and `notes` may be NULL.
static wavesim_status load_base(ws_stepper *stepper, const ws_state *state, uint64_t checksum,
                                const ws_sentinel_notes *notes, wavesim_error *error) {
  const ws_engines *engines = &stepper->engines;
  stepper->step = state->step;
  for (int i = 0; i < engines->count; i++) {
    WS_TRY(ws_engine_load(engines->engine[i], state, error));
    WS_TRY(ws_engine_base(engines->engine[i], &stepper->stats, error));
    if (stepper->stats.checksum == checksum) continue;
    WS_RAISE(&stepper->damage, WAVESIM_SEAL, "the first state changed on its way to the backend");
  }
  return ws_stepper_start_sentinels(stepper, notes, error);
}

static wavesim_status lead_in(ws_stepper *stepper, const ws_start *start, int64_t first_step,
                              wavesim_error *error) {
  static const ws_sink nowhere;
  const ws_model *model = stepper->engines.model;
  const uint64_t zeros =
      model->has_initial_field ? ws_checksum_of_zeros(&model->problem) : start->checksum;
  WS_TRY(load_base(stepper, &(ws_state){.step = first_step}, zeros, NULL, error));
  set_course(stepper, start->sink->lead_in ? start->sink->lead_in : &nowhere, 0);
  stepper->is_leading_in = true;
  const wavesim_status status = take_windows(stepper, error);
  stepper->is_leading_in = false;
  WS_TRY(status);
  if (!model->has_initial_field) return WAVESIM_OK;
  return ws_add_initial_state(stepper, start->state, start->checksum, error);
}

static wavesim_status load(ws_stepper *stepper, const ws_start *start, wavesim_error *error) {
  const bool is_initial = start->state->step == 0 && !start->notes;
  int64_t first_step = start->state->step;
  if (is_initial) WS_TRY(ws_find_first_step(&stepper->engines, &first_step, error));
  WS_TRY(ws_drift_start(stepper, start->state, is_initial, first_step, error));
  stepper->has_led_in = is_initial && first_step < 0;
  if (stepper->has_led_in) return lead_in(stepper, start, first_step, error);
  const bool is_zero = is_initial && !stepper->engines.model->has_initial_field;  // needs no upload
  return load_base(stepper, is_zero ? &(ws_state){0} : start->state, start->checksum, start->notes,
                   error);
}

static void begin_run(ws_solver *solver, int64_t step, ws_reloads *reloads) {
  ws_stepper *stepper = &solver->stepper;
  solver->reloads = reloads;
  stepper->step = step;
  stepper->is_reference_checked = true;
  stepper->summary.first_step = stepper->summary.steps_done = WS_MAX(step, 0);
  stepper->damage = (ws_alarm){0};
  stepper->summary.checksum = 0;
}

wavesim_status ws_solver_load(ws_solver *solver, const ws_start *start, wavesim_error *error) {
  ws_stepper *stepper = &solver->stepper;
  begin_run(solver, start->state->step, start->reloads);
  const wavesim_status status = load(stepper, start, error);
  set_course(stepper, start->sink, stepper->summary.steps);
  return conclude(solver, status, error);
}

// Only the engine has the result of a lead-in, and the ghost rows that a receiver beside a cut
// reads.
static wavesim_status write_first(ws_stepper *stepper, ws_state *state, wavesim_error *error) {
  const ws_engines *engines = &stepper->engines;
  if (stepper->has_led_in || ws_is_slab(&engines->model->problem)) {
    WS_TRY(ws_engines_read(engines, WS_BASE, WS_PRIMARY, state->field[WS_PRIMARY], error));
  }
  return ws_output_first(&stepper->output, ws_stepper_describe(stepper), state, &stepper->stats,
                         &stepper->damage, error);
}

wavesim_status ws_solver_write_first(ws_solver *solver, ws_state *state, wavesim_error *error) {
  return conclude(solver, write_first(&solver->stepper, state, error), error);
}

wavesim_status ws_solver_solve(ws_solver *solver, const ws_model *model, const ws_sink *sink,
                               ws_reloads *reloads, wavesim_error *error) {
  ws_state state;
  WS_TRY(ws_solver_set_model(solver, model, error));
  WS_TRY(ws_model_initial_state(model, &state, error));
  const ws_start start = {&state, ws_state_checksum(&model->problem, &state), NULL, sink, reloads};
  wavesim_status status = ws_solver_load(solver, &start, error);
  if (status == WAVESIM_OK) status = ws_solver_write_first(solver, &state, error);
  ws_state_release(&state);
  return status == WAVESIM_OK ? ws_solver_run(solver, error) : status;
}

// ---- Runs whose output stays in the backend's memory

static wavesim_status load_zeros(ws_stepper *stepper, int64_t step, wavesim_error *error) {
  const ws_engines *engines = &stepper->engines;
  const ws_state zeros = {.step = step};
  WS_TRY(ws_drift_start(stepper, &zeros, true, step, error));
  for (int i = 0; i < engines->count; i++) {
    WS_TRY(ws_engine_load(engines->engine[i], &zeros, error));
    WS_TRY(ws_engine_base(engines->engine[i], &stepper->stats, error));
    if (stepper->stats.is_zero) continue;
    WS_RAISE(&stepper->damage, WAVESIM_SEAL, "the first state is not at rest");
  }
  return ws_stepper_start_sentinels(stepper, NULL, error);
}

wavesim_status ws_solver_start_at_rest(ws_solver *solver, const ws_model *model, int64_t step,
                                       ws_reloads *reloads, wavesim_error *error) {
  WS_TRY(ws_solver_set_model(solver, model, error));
  begin_run(solver, step, reloads);
  return conclude(solver, load_zeros(&solver->stepper, step, error), error);
}

static wavesim_status record(ws_stepper *stepper, wavesim_error *error) {
  WS_TRY(take_windows(stepper, error));
  if (stepper->step < stepper->schedule.end_step) {
    return WS_FAIL(error, WAVESIM_STOPPED, "stopped on request");
  }
  WS_TRY(ws_stepper_measure(stepper, error));
  stepper->summary.checksum = stepper->totals.checksum;
  return WAVESIM_OK;
}

wavesim_status ws_solver_record(ws_solver *solver, const ws_recording *recording, int64_t end_step,
                                ws_recording_seals *seals, wavesim_error *error) {
  ws_stepper *stepper = &solver->stepper;
  assert(end_step >= stepper->step);
  if (end_step == stepper->step) return WAVESIM_OK;
  solver->recorder.recording = recording;
  start_clock(stepper);
  set_course(stepper, &solver->recorder, end_step);
  stepper->schedule.may_stop |= stepper->step < stepper->summary.steps;
  stepper->recorded = *seals;
  const wavesim_status status = record(stepper, error);
  *seals = stepper->recorded;
  return conclude(solver, status, error);
}

// ---- For a caller that keeps states

wavesim_status ws_solver_copy_state(ws_solver *solver, ws_state_copy *copy, wavesim_error *error) {
  ws_stepper *stepper = &solver->stepper;
  const ws_problem *problem = &stepper->engines.model->problem;
  *copy = (ws_state_copy){0};
  WS_TRY(ws_stepper_measure(stepper, error));
  WS_TRY(ws_state_allocate(problem, &copy->state, error));
  copy->state.step = stepper->step;
  for (int field = 0; field < WS_FIELDS; field++) {
    void *data = copy->state.field[field];
    if (data) WS_TRY(ws_engines_read(&stepper->engines, WS_BASE, field, data, error));
  }
  ws_inject_array(&stepper->injector, WS_TARGET_STATE, stepper->step, copy->state.field[WS_PRIMARY],
                  ws_primary_bytes(problem));
  memcpy(copy->field_checksum, stepper->stats.field_checksum, sizeof copy->field_checksum);
  copy->checksum = stepper->totals.checksum;
  copy->is_sealed = ws_stepper_is_sealed(stepper);
  copy->notes = ws_sentinels_save(&stepper->sentinels);
  const ws_room_sums *sums = &stepper->drift.sums;
  return ws_room_sums_copy(sums, sums->count, &copy->state.sums, error);
}

wavesim_status ws_solver_report_damage(ws_solver *solver, ws_reloads *reloads,
                                       const ws_alarm *damage, wavesim_error *error) {
  return ws_report_damage(&solver->stepper, reloads, damage, error);
}
