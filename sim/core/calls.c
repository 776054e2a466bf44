// The in-memory calls of wavesim.h. A forward call runs the shots in batches on one ws_solver.
#include <omp.h>

#include "base/machine.h"
#include "sim/core/models.h"
#include "sim/core/traces.h"

struct wavesim_solver {
  wavesim_solver_options options;
  ws_solver *solver;
  ws_array_device device;
  ws_arguments arguments;
  ws_models models;
  bool has_warned;  // of the current arguments

  // Of the forward call that is under way.
  bool is_running;
  ws_batch batch;
  uint64_t checksum;  // summed over the batches before it
};

// ---- Reporting

static wavesim_summary summarize(const wavesim_solver *self) {
  wavesim_summary summary = *ws_solver_summary(self->solver);
  summary.shots = self->arguments.shots.count;
  summary.shots_done = self->batch.first;
  summary.batch_first = self->batch.count > 0 ? self->batch.first : 0;
  summary.batch_shots = self->batch.count;
  summary.work_done = self->batch.first * summary.steps + self->batch.count * summary.steps_done;
  summary.checksum = self->checksum;
  return summary;
}

static bool pass_progress(void *context) {
  const wavesim_solver *self = context;
  if (!self->options.on_progress) return true;
  const wavesim_summary summary = summarize(self);
  return self->options.on_progress(self->options.context, &summary);
}

static void pass_event(void *context, const wavesim_event *event) {
  const wavesim_solver *self = context;
  if (self->options.on_event) self->options.on_event(self->options.context, event);
}

static void pass_warning(void *context, const char *message) {
  const wavesim_solver *self = context;
  if (self->options.on_warning) self->options.on_warning(self->options.context, message);
}

// ---- Opening and setting

static wavesim_status require(const void *argument, const char *name, wavesim_error *error) {
  return argument ? WAVESIM_OK : WS_FAIL(error, WAVESIM_BAD_INPUT, "%s: is NULL", name);
}

static wavesim_status require_idle(const wavesim_solver *self, wavesim_error *error) {
  WS_TRY(require(self, "solver", error));
  if (!self->is_running) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "solver: is in the middle of wavesim_forward");
}

static wavesim_status public_status(wavesim_status status) {
  return status == WS_DEVICE_FAILED ? WAVESIM_FAULT : status;
}

static wavesim_status open_solver(wavesim_solver *self, wavesim_error *error) {
  wavesim_solver_options *options = &self->options;
  if (options->batch_shots < 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "options.batch_shots: must not be negative");
  }
  if (options->fault_count > 0) WS_TRY(require(options->faults, "options.faults", error));
  if (options->threads == 0) options->threads = ws_default_threads();
  const ws_solver_options inner = {
      .observer = {self, pass_progress, pass_event, pass_warning, NULL},
      .backend = options->backend,
      .device = options->device,
      .threads = options->threads,
      .sentinels_off = options->sentinels_off,
      .faults = options->faults,
      .fault_count = options->fault_count,
      .stream = options->stream,
  };
  WS_TRY(ws_solver_open(&inner, &self->solver, error));
  self->device = (ws_array_device){ws_solver_backend(self->solver),
                                   {.device = options->device, .stream = options->stream}};
  return WAVESIM_OK;
}

wavesim_status wavesim_solver_open(const wavesim_solver_options *options, wavesim_solver **solver,
                                   wavesim_error *error) {
  WS_TRY(require(solver, "solver", error));
  wavesim_solver *self = *solver = calloc(1, sizeof *self);
  if (!self) return WS_OUT_OF_MEMORY(error);
  if (options) self->options = *options;
  const wavesim_status status = open_solver(self, error);
  if (status != WAVESIM_OK) {
    free(self);
    *solver = NULL;
  }
  return public_status(status);
}

void wavesim_solver_close(wavesim_solver *solver) {
  if (!solver) return;
  ws_solver_close(solver->solver);
  ws_models_release(&solver->models);
  ws_arguments_release(&solver->arguments);
  free(solver);
}

static wavesim_status note_change(wavesim_solver *self, wavesim_status status) {
  if (status != WAVESIM_OK) return public_status(status);
  ws_models_release(&self->models);
  self->has_warned = false;
  return WAVESIM_OK;
}

wavesim_status wavesim_set_medium(wavesim_solver *solver, const wavesim_medium *medium,
                                  wavesim_error *error) {
  WS_TRY(require_idle(solver, error));
  WS_TRY(require(medium, "medium", error));
  return note_change(solver,
                     ws_arguments_set_medium(&solver->arguments, &solver->device, medium, error));
}

wavesim_status wavesim_set_shots(wavesim_solver *solver, const wavesim_shots *shots,
                                 wavesim_error *error) {
  WS_TRY(require_idle(solver, error));
  WS_TRY(require(shots, "shots", error));
  return note_change(solver,
                     ws_arguments_set_shots(&solver->arguments, &solver->device, shots, error));
}

// ---- Running

static wavesim_status try_batch(wavesim_solver *self, ws_reloads *reloads,
                                const wavesim_output *traces, wavesim_error *error) {
  const ws_batch_request request = {self->batch.first, self->options.batch_shots, false};
  ws_built_batch batch;
  const wavesim_status built =
      ws_models_build(&self->models, self->solver, &self->arguments, request, &batch, error);
  reloads->batch = self->batch = batch.shots;
  // Checked after use, and before a refusal is believed, since damage could have caused that.
  if (!(self->options.sentinels_off & WAVESIM_SEAL) && !ws_arguments_are_intact(&self->arguments)) {
    ws_alarm damage = {0};
    WS_RAISE(&damage, WAVESIM_SEAL, "the solver's copy of the medium or of the shots changed");
    return ws_solver_report_damage(self->solver, reloads, &damage, error);
  }
  WS_TRY(built);
  for (int w = 0; !self->has_warned && w < batch.survey->warning_count; w++) {
    pass_warning(self, batch.survey->warnings[w].message);
  }
  self->has_warned = true;
  return ws_solve_into(self->solver, batch.model, reloads, &self->device, traces,
                       self->arguments.shots.samples, error);
}

// Chooses the batch that starts at self->batch.first, and runs it. After damage, it starts again
// from the arguments.
static wavesim_status run_batch(wavesim_solver *self, const wavesim_output *traces,
                                wavesim_error *error) {
  for (ws_reloads reloads = {0};;) {
    const wavesim_status status = try_batch(self, &reloads, traces, error);
    if (status == WAVESIM_OK) return status;
    ws_models_release(&self->models);
    if (status != WS_RELOAD) return status;
    WS_TRY(ws_arguments_repair(&self->arguments, error));
  }
}

static wavesim_status check_forward(const wavesim_solver *self, const wavesim_output *traces,
                                    wavesim_error *error) {
  const wavesim_medium *medium = &self->arguments.medium;
  const wavesim_shots *shots = &self->arguments.shots;
  if (medium->nx == 0 || shots->count == 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "solver: call %s before wavesim_forward",
                   medium->nx == 0 ? "wavesim_set_medium" : "wavesim_set_shots");
  }
  WS_TRY(require(traces, "traces", error));
  const wavesim_array array = {traces->data, traces->count, traces->type, traces->on_device};
  WS_TRY(ws_check_argument(&self->device, "traces", array,
                           shots->count * shots->samples * shots->receivers,
                           "shots.count * samples * receivers", error));
  if (traces->type == medium->speed.type) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "traces: must be float%d, like medium.speed",
                 8 * (int)medium->speed.type);
}

static wavesim_status run_batches(wavesim_solver *self, const wavesim_output *traces,
                                  wavesim_error *error) {
  WS_TRY(check_forward(self, traces, error));
  while (self->batch.first < self->arguments.shots.count) {
    WS_TRY(run_batch(self, traces, error));
    self->checksum += ws_solver_summary(self->solver)->checksum;
    self->batch = (ws_batch){self->batch.first + self->batch.count, 0};
  }
  return WAVESIM_OK;
}

wavesim_status wavesim_forward(wavesim_solver *solver, const wavesim_output *traces,
                               wavesim_summary *summary, wavesim_error *error) {
  if (summary) *summary = (wavesim_summary){.checkpoint_step = -1};
  WS_TRY(require_idle(solver, error));
  solver->batch = (ws_batch){0};
  solver->checksum = 0;
  ws_solver_reset(solver->solver);
  const int callers_threads = omp_get_max_threads();
  omp_set_num_threads(solver->options.threads);
  solver->is_running = true;
  const wavesim_status status = run_batches(solver, traces, error);
  solver->is_running = false;
  omp_set_num_threads(callers_threads);
  if (summary) {
    *summary = summarize(solver);
    summary->device_failed = status == WS_DEVICE_FAILED;
  }
  return public_status(status);
}
