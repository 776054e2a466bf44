#include "sim/core/runner.h"

#include "base/machine.h"

// ---- The batch in hand

int ws_runner_shots(const ws_runner *runner) {
  return (int)(ws_arguments_media(&runner->arguments) * runner->arguments.shots.count);
}

// With apertures, each shot has planes of its own.
static bool planes_change_before(const ws_runner *runner, int shot) {
  return runner->call.model->aperture_columns > 0 || shot % runner->arguments.shots.count == 0;
}

bool ws_runner_starts_planes(const ws_runner *runner) {
  return planes_change_before(runner, runner->call.batch.first);
}

bool ws_runner_ends_planes(const ws_runner *runner) {
  return planes_change_before(runner, runner->call.batch.first + runner->call.batch.count);
}

ws_map_part ws_runner_map_part(const ws_runner *runner, int64_t count) {
  const ws_model *model = runner->call.model;
  const int64_t nx = runner->arguments.medium.nx;
  const int64_t medium = runner->call.batch.first / runner->arguments.shots.count;
  const int64_t map = medium * nx * model->ny % count;
  return (ws_map_part){map + ws_model_first_column(model, 0), nx, model->nx, model->ny};
}

// ---- Reporting

wavesim_summary ws_runner_summary(const ws_runner *runner) {
  const ws_batch batch = runner->call.batch;
  wavesim_summary summary = *ws_solver_summary(runner->solver[runner->call.kind]);
  summary.windows = summary.rollbacks = 0;
  summary.device_bytes = runner->device.bytes;
  for (ws_run_kind kind = 0; kind < WS_RUN_KINDS; kind++) {
    const wavesim_summary *own = ws_solver_summary(runner->solver[kind]);
    summary.windows += own->windows;
    summary.rollbacks += own->rollbacks;
    summary.device_bytes += own->device_bytes;
  }
  summary.shots = ws_runner_shots(runner);
  summary.shots_done = batch.first;
  summary.batch_first = batch.count > 0 ? batch.first : 0;
  summary.batch_shots = batch.count;
  summary.work_done = batch.first * summary.steps + batch.count * summary.steps_done;
  summary.trace_error = runner->call.trace_error;
  summary.checksum = runner->call.checksum;
  return summary;
}

static bool pass_progress(void *context) {
  ws_runner *runner = context;
  if (!runner->options.on_progress) return true;
  const wavesim_summary summary = ws_runner_summary(runner);
  runner->call.is_stopping |= !runner->options.on_progress(runner->options.context, &summary);
  return !runner->call.is_stopping;
}

static void pass_event(void *context, const wavesim_event *event) {
  const ws_runner *runner = context;
  if (runner->options.on_event) runner->options.on_event(runner->options.context, event);
}

static void pass_warning(void *context, const char *message) {
  const ws_runner *runner = context;
  if (runner->options.on_warning) runner->options.on_warning(runner->options.context, message);
}

// ---- Opening

// A scattered field's source breaks what these sentinels rely on. Its two lanes replace them.
static const unsigned off_for_scattering = WAVESIM_TWIN | WAVESIM_ENERGY | WAVESIM_SUPERPOSITION;

wavesim_status ws_runner_open(ws_runner *runner, const wavesim_solver_options *given,
                              wavesim_error *error) {
  runner->options = *given;
  wavesim_solver_options *options = &runner->options;
  if (options->threads == 0) options->threads = ws_default_threads();
  if (!options->stream) options->stream = WS_DEFAULT_STREAM;
  for (ws_run_kind kind = 0; kind < WS_RUN_KINDS; kind++) {
    const ws_solver_options inner = {
        .observer = {runner, pass_progress, pass_event, pass_warning, NULL},
        .backend = options->backend,
        .device = options->device,
        .threads = options->threads,
        .sentinels_off =
            options->sentinels_off | (kind == WS_SCATTERED_RUN ? off_for_scattering : 0),
        .faults = options->faults,
        .fault_count = options->fault_count,
        .stream = options->stream,
        .records = true,
    };
    WS_TRY(ws_solver_open(&inner, &runner->solver[kind], error));
  }
  ws_solver *first = runner->solver[WS_FORWARD_RUN];
  runner->arrays = (ws_array_device){
      ws_solver_backend(first),
      {.device = options->device, .threads = options->threads, .stream = options->stream}};
  WS_TRY(ws_device_open(runner->arrays.backend, &runner->arrays.options, &runner->device, error));
  WS_TRY(ws_device_open(&ws_cpu_backend, &runner->arrays.options, &runner->host, error));
  return ws_signal_maps_open(&runner->device, ws_solver_injector(first), &runner->maps, error);
}

void ws_runner_close(ws_runner *runner) {
  for (ws_run_kind kind = 0; kind < WS_RUN_KINDS; kind++) ws_solver_close(runner->solver[kind]);
  ws_signal_maps_close(runner->maps);
  ws_device_release(&runner->device, &runner->raw);
  ws_device_release(&runner->device, &runner->staged);
  ws_device_close(&runner->device);
  ws_device_close(&runner->host);
  ws_models_release(&runner->models);
  ws_arguments_release(&runner->arguments);
}

void ws_runner_begin_call(ws_runner *runner) {
  runner->call = (__typeof__(runner->call)){0};
  for (ws_run_kind kind = 0; kind < WS_RUN_KINDS; kind++) ws_solver_reset(runner->solver[kind]);
}

ws_solver *ws_runner_solver(ws_runner *runner, ws_run_kind kind) {
  runner->call.kind = kind;
  return runner->solver[kind];
}

const ws_device *ws_runner_home_of(const ws_runner *runner, bool on_device) {
  return on_device || ws_backend_is_host(runner->device.backend) ? &runner->device : &runner->host;
}

// ---- Pinned memory. It lies in whole huge pages, so that it shares none.

wavesim_status ws_runner_reserve_pinned(ws_runner *runner, ws_buffer *buffer, size_t bytes,
                                        wavesim_error *error) {
  const ws_device *device = &runner->device;
  if (!device->backend->pin) return ws_device_reserve(&runner->host, buffer, bytes, error);
  if (bytes <= buffer->capacity) return WAVESIM_OK;
  ws_runner_release_pinned(runner, buffer);
  bytes = (size_t)ws_round_up((int64_t)bytes, WS_HUGE_PAGE);
  WS_TRY(ws_device_reserve(&runner->host, buffer, bytes, error));
  device->backend->pin(device->handle, buffer->memory, bytes, true);
  return WAVESIM_OK;
}

void ws_runner_release_pinned(ws_runner *runner, ws_buffer *buffer) {
  const ws_device *device = &runner->device;
  if (buffer->memory && device->backend->pin) {
    device->backend->pin(device->handle, buffer->memory, buffer->capacity, false);
  }
  ws_device_release(&runner->host, buffer);
}

// ---- Damage

wavesim_status ws_runner_report(ws_runner *runner, ws_alarm damage, wavesim_error *error) {
  if (!damage.sentinel || !ws_runner_checks(runner)) return WAVESIM_OK;
  return ws_solver_report_damage(runner->solver[WS_FORWARD_RUN], &runner->call.reloads, &damage,
                                 error);
}

wavesim_status ws_runner_require(ws_runner *runner, bool is_sound, const char *what,
                                 wavesim_error *error) {
  if (is_sound) return WAVESIM_OK;
  ws_alarm damage = {.step = runner->call.model ? runner->call.model->steps : 0};
  WS_RAISE(&damage, WAVESIM_SEAL, "%s changed", what);
  return ws_runner_report(runner, damage, error);
}

wavesim_status ws_runner_require_seal(ws_runner *runner, const ws_device *device,
                                      const void *memory, size_t bytes, uint64_t seal,
                                      const char *what, wavesim_error *error) {
  if (!ws_runner_checks(runner)) return device->backend->wait(device->handle, error);
  uint64_t found;
  WS_TRY(ws_device_word_sum(device, memory, bytes, &found, error));
  return ws_runner_require(runner, found == seal, what, error);
}

static wavesim_status require_arguments(ws_runner *runner, const ws_batch *batch,
                                        wavesim_error *error) {
  if (!ws_runner_checks(runner)) return WAVESIM_OK;
  return ws_runner_require(runner, ws_arguments_are_intact(&runner->arguments, batch),
                           "the solver's copy of the medium or of the shots", error);
}

wavesim_status ws_runner_require_model(ws_runner *runner, const ws_model *model,
                                       wavesim_error *error) {
  if (!ws_runner_checks(runner)) return WAVESIM_OK;
  return ws_runner_require(runner, ws_model_is_intact(model),
                           "the host's copy of the medium or of another table", error);
}

wavesim_status ws_runner_require_inputs(ws_runner *runner, wavesim_error *error) {
  WS_TRY(require_arguments(runner, &runner->call.batch, error));
  return ws_runner_require_model(runner, runner->call.model, error);
}

wavesim_status ws_runner_inject(ws_runner *runner, const ws_device *device, ws_target target,
                                char *memory, size_t bytes, wavesim_error *error) {
  if (runner->options.fault_count == 0) return WAVESIM_OK;
  char part[4096];
  const size_t size = WS_MIN(bytes, sizeof part);
  char *middle = memory + (bytes - size) / 2;
  WS_TRY(ws_device_copy(device, part, middle, size, error));
  ws_inject_array(ws_solver_injector(runner->solver[WS_FORWARD_RUN]), target, INT64_MAX, part,
                  size);
  return ws_device_copy(device, middle, part, size, error);
}

// ---- Jobs

wavesim_status ws_runner_try(ws_runner *runner, ws_job *job, void *context, wavesim_error *error) {
  runner->call.furthest_shot = -1;
  for (;;) {
    const wavesim_status status = job(runner, context, error);
    if (status == WAVESIM_OK) return status;
    runner->call.model = NULL;
    ws_models_release(&runner->models);
    if (status != WS_RELOAD) return status;
    WS_TRY(ws_arguments_repair(&runner->arguments, error));
  }
}

wavesim_status ws_runner_build(ws_runner *runner, ws_batch_request request, wavesim_error *error) {
  if (request.first > runner->call.furthest_shot) {
    runner->call.furthest_shot = request.first;
    runner->call.reloads = (ws_reloads){0};
  }
  ws_built_batch built;
  runner->call.model = NULL;
  const wavesim_status status = ws_models_build(&runner->models, runner->solver[WS_FORWARD_RUN],
                                                &runner->arguments, request, &built, error);
  runner->call.reloads.batch = runner->call.batch = built.shots;
  // Checked after use, and before a refusal is believed, since damage could have caused that.
  WS_TRY(require_arguments(runner, status == WAVESIM_OK ? &built.shots : NULL, error));
  WS_TRY(status);
  runner->call.model = built.model;
  runner->call.trace_error = WS_MAX(runner->call.trace_error, built.model->trace_error);
  return WAVESIM_OK;
}
