// The in-memory calls of wavesim.h: their arguments are checked here, and a runner does the work.
#include <omp.h>
#include <stdio.h>

#include "sim/core/born.h"
#include "sim/core/field_maps.h"
#include "sim/core/final_field.h"
#include "sim/core/gradients.h"
#include "sim/core/traces.h"
#include "sim/model/velocity.h"

struct wavesim_solver {
  ws_runner runner;
  ws_gradient_memory memory;
  const char *running;  // the name of the call that is under way, or NULL
};

static wavesim_status require(const void *argument, const char *name, wavesim_error *error) {
  return argument ? WAVESIM_OK : WS_FAIL(error, WAVESIM_BAD_INPUT, "%s: is NULL", name);
}

static wavesim_status require_idle(const wavesim_solver *self, wavesim_error *error) {
  WS_TRY(require(self, "solver", error));
  if (!self->running) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "solver: is in the middle of %s", self->running);
}

static wavesim_status public_status(wavesim_status status) {
  return status == WS_DEVICE_FAILED ? WAVESIM_FAULT : status;
}

// ---- Opening and setting

wavesim_status wavesim_solver_open(const wavesim_solver_options *options, wavesim_solver **solver,
                                   wavesim_error *error) {
  static const wavesim_solver_options defaults;
  WS_TRY(require(solver, "solver", error));
  *solver = NULL;
  if (!options) options = &defaults;
  if (options->batch_shots < 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "options.batch_shots: must not be negative");
  }
  if (options->fault_count > 0) WS_TRY(require(options->faults, "options.faults", error));
  wavesim_solver *self = calloc(1, sizeof *self);
  if (!self) return WS_OUT_OF_MEMORY(error);
  const wavesim_status status = ws_runner_open(&self->runner, options, error);
  if (status == WAVESIM_OK) {
    *solver = self;
  } else {
    wavesim_solver_close(self);
  }
  return public_status(status);
}

void wavesim_solver_close(wavesim_solver *solver) {
  if (!solver) return;
  ws_gradient_memory_release(&solver->memory, &solver->runner);
  ws_runner_close(&solver->runner);
  free(solver);
}

// A setter's loops, like a run's, use the solver's threads.
static int take_threads(const wavesim_solver *self) {
  const int callers = omp_get_max_threads();
  omp_set_num_threads(self->runner.options.threads);
  return callers;
}

static wavesim_status end_setter(wavesim_solver *self, int callers_threads, wavesim_status status) {
  omp_set_num_threads(callers_threads);
  if (status != WAVESIM_OK) return public_status(status);
  ws_wavefields_forget(&self->memory.wavefields);
  ws_models_forget_medium(&self->runner.models);
  return WAVESIM_OK;
}

wavesim_status wavesim_set_medium(wavesim_solver *solver, const wavesim_medium *medium,
                                  wavesim_error *error) {
  WS_TRY(require_idle(solver, error));
  WS_TRY(require(medium, "medium", error));
  ws_runner *runner = &solver->runner;
  const int threads = take_threads(solver);
  const wavesim_status status =
      ws_arguments_set_medium(&runner->arguments, &runner->arrays, medium, error);
  return end_setter(solver, threads, status);
}

wavesim_status wavesim_set_shots(wavesim_solver *solver, const wavesim_shots *shots,
                                 wavesim_error *error) {
  WS_TRY(require_idle(solver, error));
  WS_TRY(require(shots, "shots", error));
  ws_runner *runner = &solver->runner;
  const int threads = take_threads(solver);
  const wavesim_status status =
      ws_arguments_set_shots(&runner->arguments, &runner->arrays, shots, error);
  if (status == WAVESIM_OK) ws_forget_band_limit(&solver->memory.wavefields.plan);
  return end_setter(solver, threads, status);
}

// ---- The arguments of the calls that compute

// Each call uses some of them.
typedef struct {
  const wavesim_output *output;
  const wavesim_maps *maps;
  const wavesim_array *residual;
  const wavesim_gradients *gradients;
  const wavesim_perturbation *perturbation;
} call_arguments;

static const char traces_shape[] =
    "shots.count * samples * receivers, for each medium and component";

static int64_t trace_numbers(const ws_runner *runner) {
  const wavesim_shots *shots = &runner->arguments.shots;
  return (shots->record_velocity ? WS_WITH_VELOCITY : 1) * shots->samples * shots->receivers *
         ws_runner_shots(runner);
}

static wavesim_status check_type(const ws_runner *runner, const char *name, wavesim_output output,
                                 wavesim_error *error) {
  const wavesim_type type = runner->arguments.medium.speed.type;
  if (!output.data || output.type == type) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s: must be float%d, like medium.speed", name,
                 8 * (int)type);
}

static wavesim_status check_output(const ws_runner *runner, const char *name,
                                   const wavesim_output *output, int64_t count, const char *shape,
                                   wavesim_error *error) {
  WS_TRY(require(output, name, error));
  WS_TRY(ws_check_argument(&runner->arrays, name, ws_as_array(*output), count, shape, error));
  return check_type(runner, name, *output, error);
}

static wavesim_status check_traces(const ws_runner *runner, const wavesim_output *traces,
                                   wavesim_error *error) {
  if (runner->arguments.shots.receivers == 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "shots.receiver_positions: are needed for traces");
  }
  return check_output(runner, "traces", traces, trace_numbers(runner), traces_shape, error);
}

// A member of the gradients or of a perturbation, which need not be given.
static wavesim_status check_map(const ws_runner *runner, const char *name, ws_property property,
                                wavesim_array map, wavesim_error *error) {
  const ws_array *set = &runner->arguments.kept[property].values;
  if (!ws_is_given(map)) return WAVESIM_OK;
  if (!set->data) return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s: the medium has no such map", name);
  return ws_check_argument(&runner->arrays, name, map, ws_array_count(set), "the size of that map",
                           error);
}

static wavesim_status require_wide_layers(const wavesim_medium *medium, wavesim_error *error) {
  const bool has_layer = medium->left == WAVESIM_ABSORBING || medium->right == WAVESIM_ABSORBING ||
                         medium->top == WAVESIM_ABSORBING || medium->bottom == WAVESIM_ABSORBING;
  if (!has_layer || medium->pml_width == 0 || medium->pml_width >= WS_TRANSPOSABLE_WIDTH) {
    return WAVESIM_OK;
  }
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "medium.pml_width: must be at least %d for derivatives, not %d",
                 WS_TRANSPOSABLE_WIDTH, medium->pml_width);
}

static wavesim_status require_derivatives(const ws_runner *runner, wavesim_error *error) {
  const ws_arguments *arguments = &runner->arguments;
  WS_TRY(require_wide_layers(&arguments->medium, error));
  if (ws_is_given(arguments->medium.obstacles.mask)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "medium.obstacles: derivatives need a medium without any");
  }
  if (ws_is_given(arguments->shots.initial_pressure)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "shots.initial_pressure: derivatives need a field that starts from zero");
  }
  if (arguments->shots.record_velocity) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "shots.record_velocity: only the pressure has derivatives");
  }
  if (arguments->shots.receiver_width > 0.0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "shots.receiver_width: derivatives need receivers that are points");
  }
  if (!ws_has_transducer(arguments)) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "transducer: derivatives need sources that are separate monopoles, with any "
                 "delays and weights in their wavelets");
}

// ---- The calls that compute

typedef wavesim_status call_body(wavesim_solver *self, call_arguments arguments,
                                 wavesim_error *error);

// Free memory may have shrunk since the wavefields were planned.
static wavesim_status fit_call(wavesim_solver *self, call_body *body, call_arguments arguments,
                               wavesim_error *error) {
  for (;;) {
    self->runner.call.checksum = 0;
    const wavesim_status status = body(self, arguments, error);
    if (!ws_wavefields_shrink(&self->memory.wavefields, &self->runner, status)) return status;
  }
}

static wavesim_status make_call(wavesim_solver *self, const char *name, call_body *body,
                                call_arguments arguments, wavesim_summary *summary,
                                wavesim_error *error) {
  if (summary) *summary = (wavesim_summary){.checkpoint_step = -1};
  WS_TRY(require_idle(self, error));
  ws_runner *runner = &self->runner;
  const bool has_medium = runner->arguments.medium.nx > 0;
  if (!has_medium || runner->arguments.shots.count == 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "solver: call %s before %s",
                   has_medium ? "wavesim_set_shots" : "wavesim_set_medium", name);
  }
  WS_TRY(ws_check_initial_pressure(&runner->arguments, error));
  ws_runner_begin_call(runner);
  const int callers_threads = take_threads(self);
  self->running = name;
  const wavesim_status status = fit_call(self, body, arguments, error);
  self->running = NULL;
  omp_set_num_threads(callers_threads);
  if (status == WAVESIM_OK) runner->call.batch = (ws_batch){ws_runner_shots(runner), 0};
  if (summary) {
    *summary = ws_runner_summary(runner);
    summary->device_failed = status == WS_DEVICE_FAILED;
  }
  return public_status(status);
}

// A job that takes the batch which starts at `first`.
typedef struct {
  ws_wavefields *wavefields;
  call_arguments arguments;
  int first;
} batch_job;

static wavesim_status build_batch(ws_runner *runner, const batch_job *job, ws_result_kind result,
                                  wavesim_error *error) {
  return ws_runner_build(
      runner, (ws_batch_request){job->first, runner->options.batch_shots, false, result}, error);
}

static wavesim_status forward_batch(ws_runner *runner, void *context, wavesim_error *error) {
  const batch_job *job = context;
  WS_TRY(build_batch(runner, job, WS_TRACES_RESULT, error));
  return ws_run_forward(runner, job->arguments.output, error);
}

static wavesim_status final_field_batch(ws_runner *runner, void *context, wavesim_error *error) {
  const batch_job *job = context;
  WS_TRY(build_batch(runner, job, WS_FIELD_RESULT, error));
  return ws_run_to_final_field(runner, job->arguments.output, error);
}

static wavesim_status field_maps_batch(ws_runner *runner, void *context, wavesim_error *error) {
  const batch_job *job = context;
  WS_TRY(build_batch(runner, job, WS_MAPS_RESULT, error));
  return ws_run_to_maps(runner, job->arguments.maps, error);
}

static wavesim_status linearize_batch(ws_runner *runner, void *context, wavesim_error *error) {
  const batch_job *job = context;
  WS_TRY(ws_wavefields_build(job->wavefields, runner, job->first, error));
  return ws_wavefields_record(job->wavefields, runner, job->arguments.output, error);
}

static wavesim_status each_batch(wavesim_solver *self, ws_job *take, call_arguments arguments,
                                 wavesim_error *error) {
  ws_runner *runner = &self->runner;
  batch_job job = {&self->memory.wavefields, arguments, 0};
  for (; job.first < ws_runner_shots(runner); job.first += runner->call.batch.count) {
    WS_TRY(ws_runner_try(runner, take, &job, error));
  }
  return WAVESIM_OK;
}

static wavesim_status forward(wavesim_solver *self, call_arguments arguments,
                              wavesim_error *error) {
  WS_TRY(check_traces(&self->runner, arguments.output, error));
  return each_batch(self, forward_batch, arguments, error);
}

static wavesim_status final_field(wavesim_solver *self, call_arguments arguments,
                                  wavesim_error *error) {
  const ws_runner *runner = &self->runner;
  const wavesim_medium *medium = &runner->arguments.medium;
  WS_TRY(check_output(runner, "fields", arguments.output,
                      ws_runner_shots(runner) * medium->nx * medium->ny,
                      "shots.count * nx * ny, for each medium", error));
  return each_batch(self, final_field_batch, arguments, error);
}

// Maps are part of a model, so no other call's models serve.
static void set_maps(ws_runner *runner, ws_map_settings settings) {
  runner->arguments.maps = settings;
  runner->call.model = NULL;
  ws_models_forget_medium(&runner->models);
}

static wavesim_status field_maps(wavesim_solver *self, call_arguments arguments,
                                 wavesim_error *error) {
  ws_map_settings settings;
  WS_TRY(require(arguments.maps, "maps", error));
  WS_TRY(ws_check_maps(&self->runner, arguments.maps, &settings, error));
  set_maps(&self->runner, settings);
  const wavesim_status status = each_batch(self, field_maps_batch, arguments, error);
  set_maps(&self->runner, (ws_map_settings){0});
  return status;
}

static wavesim_status linearize(wavesim_solver *self, call_arguments arguments,
                                wavesim_error *error) {
  WS_TRY(require_derivatives(&self->runner, error));
  WS_TRY(check_traces(&self->runner, arguments.output, error));
  return each_batch(self, linearize_batch, arguments, error);
}

static wavesim_status adjoint(wavesim_solver *self, call_arguments arguments,
                              wavesim_error *error) {
  static const char *const names[] = {"gradients.speed", "gradients.density", "gradients.q"};
  ws_runner *runner = &self->runner;
  const wavesim_gradients *wanted = arguments.gradients;
  WS_TRY(require_derivatives(runner, error));
  WS_TRY(require(arguments.residual, "residual", error));
  WS_TRY(require(wanted, "gradients", error));
  WS_TRY(ws_check_argument(&runner->arrays, "residual", *arguments.residual, trace_numbers(runner),
                           traces_shape, error));
  const wavesim_output maps[WS_PROPERTIES] = {wanted->speed, wanted->density, wanted->q};
  for (ws_property p = 0; p < WS_COUNT(names); p++) {
    WS_TRY(check_map(runner, names[p], p, ws_as_array(maps[p]), error));
    WS_TRY(check_type(runner, names[p], maps[p], error));
  }
  if (ws_is_given(ws_as_array(wanted->wavelets))) {
    WS_TRY(check_output(runner, "gradients.wavelets", &wanted->wavelets,
                        runner->arguments.shots.wavelets.count, "the size of shots.wavelets",
                        error));
    WS_TRY(
        ws_wavelet_gradients(&self->memory, runner, arguments.residual, &wanted->wavelets, error));
  }
  if (!wanted->speed.data && !wanted->density.data && !wanted->q.data) return WAVESIM_OK;
  return ws_medium_gradients(&self->memory, runner, arguments.residual, maps, error);
}

static wavesim_status check_finite(const ws_runner *runner, const char *name, wavesim_array array,
                                   wavesim_error *error) {
  ws_array copy = {0};
  const wavesim_status status =
      ws_fetch_argument(&runner->arrays, name, array, false, &copy, error);
  ws_array_release(&copy);
  return status;
}

static wavesim_status born(wavesim_solver *self, call_arguments arguments, wavesim_error *error) {
  static const char *const names[] = {"perturbation.speed", "perturbation.density",
                                      "perturbation.q"};
  ws_runner *runner = &self->runner;
  const wavesim_perturbation *given = arguments.perturbation;
  WS_TRY(require_derivatives(runner, error));
  WS_TRY(require(given, "perturbation", error));
  WS_TRY(check_traces(runner, arguments.output, error));
  const wavesim_array change[WS_PROPERTIES] = {given->speed, given->density, given->q};
  for (ws_property p = 0; p < WS_COUNT(names); p++) {
    WS_TRY(check_map(runner, names[p], p, change[p], error));
    if (change[p].data) WS_TRY(check_finite(runner, names[p], change[p], error));
  }
  for (int first = 0; first < ws_runner_shots(runner); first += runner->call.batch.count) {
    WS_TRY(ws_born_batch(&self->memory.wavefields, runner, first, change, arguments.output, error));
  }
  return WAVESIM_OK;
}

static wavesim_status illumination(wavesim_solver *self, call_arguments arguments,
                                   wavesim_error *error) {
  ws_runner *runner = &self->runner;
  const wavesim_medium *medium = &runner->arguments.medium;
  WS_TRY(require_derivatives(runner, error));
  WS_TRY(check_output(runner, "map", arguments.output,
                      ws_arguments_media(&runner->arguments) * medium->nx * medium->ny,
                      "nx * ny, for each medium", error));
  return ws_illuminate(&self->memory, runner, arguments.output, error);
}

wavesim_status wavesim_forward(wavesim_solver *solver, const wavesim_output *traces,
                               wavesim_summary *summary, wavesim_error *error) {
  return make_call(solver, __func__, forward, (call_arguments){.output = traces}, summary, error);
}

wavesim_status wavesim_final_field(wavesim_solver *solver, const wavesim_output *fields,
                                   wavesim_summary *summary, wavesim_error *error) {
  return make_call(solver, __func__, final_field, (call_arguments){.output = fields}, summary,
                   error);
}

wavesim_status wavesim_field_maps(wavesim_solver *solver, const wavesim_maps *maps,
                                  wavesim_summary *summary, wavesim_error *error) {
  return make_call(solver, __func__, field_maps, (call_arguments){.maps = maps}, summary, error);
}

wavesim_status wavesim_linearize(wavesim_solver *solver, const wavesim_output *traces,
                                 wavesim_summary *summary, wavesim_error *error) {
  return make_call(solver, __func__, linearize, (call_arguments){.output = traces}, summary, error);
}

wavesim_status wavesim_adjoint(wavesim_solver *solver, const wavesim_array *residual,
                               const wavesim_gradients *gradients, wavesim_summary *summary,
                               wavesim_error *error) {
  const call_arguments arguments = {.residual = residual, .gradients = gradients};
  return make_call(solver, __func__, adjoint, arguments, summary, error);
}

wavesim_status wavesim_born(wavesim_solver *solver, const wavesim_perturbation *perturbation,
                            const wavesim_output *traces, wavesim_summary *summary,
                            wavesim_error *error) {
  const call_arguments arguments = {.output = traces, .perturbation = perturbation};
  return make_call(solver, __func__, born, arguments, summary, error);
}

wavesim_status wavesim_illumination(wavesim_solver *solver, const wavesim_output *map,
                                    wavesim_summary *summary, wavesim_error *error) {
  return make_call(solver, __func__, illumination, (call_arguments){.output = map}, summary, error);
}
