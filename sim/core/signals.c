// Each call is one ws_signal_job. The tables of the time correction would spoil both of its
// computations alike, so they are built twice, and their seal is checked before and after each use.
#include "sim/core/signals.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "kernels/cuda/signal_job.h"
#include "kernels/host/host.h"
#include "kernels/host/signal_job.h"
#include "sim/core/arrays.h"
#include "sim/model/prepared.h"
#include "sim/signal/correction.h"

// The plan of a time correction, with its tables in the device's memory.
typedef struct {
  int64_t steps, every;  // zeros if there is none
  bool is_checked;
  ws_stages stages;
  ws_buffer tables;
  size_t bytes;
  uint64_t seal;  // the ws_word_sum of the stages and the tables
} kept_plan;

struct ws_signal_maps {
  ws_device *device;
  ws_injector *injector;
  kept_plan plans[2];  // the correction and its transpose
  ws_buffer taps, vectors, output;
  uint64_t seal;
};

// In the device's `sums`.
typedef struct {
  uint64_t tables, output;  // ws_word_sums
  ws_signal_sums job;
} call_sums;
_Static_assert(sizeof(call_sums) <= WS_DEVICE_SUMS * sizeof(uint64_t), "the device has room");

typedef struct {
  const ws_model *model;
  ws_alarm *damage;
  bool is_transposed;   // the output is then in the host's memory
  uint64_t input_seal;  // unless it is transposed
  ws_signal_job job;
} signal_call;

wavesim_status ws_signal_maps_open(ws_device *device, ws_injector *injector, ws_signal_maps **maps,
                                   wavesim_error *error) {
  *maps = malloc(sizeof **maps);
  if (!*maps) return WS_OUT_OF_MEMORY(error);
  **maps = (ws_signal_maps){.device = device, .injector = injector};
  return WAVESIM_OK;
}

void ws_signal_maps_close(ws_signal_maps *maps) {
  if (!maps) return;
  ws_buffer *buffers[] = {&maps->plans[0].tables, &maps->plans[1].tables, &maps->taps,
                          &maps->vectors, &maps->output};
  for (size_t i = 0; i < WS_COUNT(buffers); i++) ws_device_release(maps->device, buffers[i]);
  free(maps);
}

uint64_t ws_signal_maps_seal(const ws_signal_maps *maps) {
  return maps->seal;
}

// Also forgets the plan, so that the next call builds it again.
static wavesim_status raise_alarm(ws_signal_maps *maps, const signal_call *call, const char *why) {
  maps->plans[call->is_transposed].steps = 0;
  call->damage->step = call->model->steps;
  WS_RAISE(call->damage, WAVESIM_SEAL, "%s", why);
  return WAVESIM_OK;
}

// ---- The plan

// With `keeps`, puts the plan in the device's memory. Otherwise takes only its seal.
static wavesim_status build_plan(ws_signal_maps *maps, const signal_call *call, bool keeps,
                                 wavesim_error *error) {
  kept_plan *kept = &maps->plans[call->is_transposed];
  ws_plan plan = {.is_transposed = call->is_transposed};
  ws_plan_correction(&plan, call->model->steps, call->model->problem.receivers.every);
  wavesim_status status = plan.has_failed ? WS_OUT_OF_MEMORY(error) : WAVESIM_OK;
  kept->seal = ws_word_sum(&plan.stages, sizeof plan.stages) + ws_word_sum(plan.tables, plan.bytes);
  if (keeps && status == WAVESIM_OK) {
    kept->stages = plan.stages;
    kept->bytes = plan.bytes;
    status = ws_device_reserve(maps->device, &kept->tables, plan.bytes, error);
  }
  if (keeps && status == WAVESIM_OK) {
    status = ws_device_copy(maps->device, kept->tables.memory, plan.tables, plan.bytes, error);
  }
  ws_plan_release(&plan);
  return status;
}

static wavesim_status update_plan(ws_signal_maps *maps, const signal_call *call,
                                  wavesim_error *error) {
  kept_plan *kept = &maps->plans[call->is_transposed];
  const int64_t steps = call->model->steps, every = call->model->problem.receivers.every;
  if (kept->steps == steps && kept->every == every && (kept->is_checked || !call->damage)) {
    return WAVESIM_OK;
  }
  kept->steps = 0;
  WS_TRY(build_plan(maps, call, true, error));
  if (call->damage) WS_TRY(build_plan(maps, call, false, error));
  kept->steps = steps;
  kept->every = every;
  kept->is_checked = call->damage;
  return WAVESIM_OK;
}

// ---- Running a job

static size_t output_bytes(const ws_signal_job *job) {
  return (size_t)(job->signals * job->output.samples) * job->output.precision;
}

static size_t tap_bytes(const ws_filter *filter) {
  return filter->taps ? (size_t)(2 * filter->reach + 1) * sizeof *filter->taps : 0;
}

static wavesim_status queue_job(ws_signal_maps *maps, const ws_signal_job *job,
                                ws_signal_sums *sums, wavesim_error *error) {
#ifdef WAVESIM_HAVE_CUDA
  if (!ws_backend_is_host(maps->device->backend)) {
    return ws_cuda_queue_signal_job(maps->device, job, &maps->vectors, sums, error);
  }
#endif
  const ws_host *host = maps->device->handle;
  return ws_host_run_signal_job(job, host->threads, sums, error);
}

// Lets a WS_FAULT_DERIVED strike the job's output, through a copy on the host.
static wavesim_status inject(const ws_signal_maps *maps, const signal_call *call,
                             wavesim_error *error) {
  if (!maps->injector || maps->injector->count == 0) return WAVESIM_OK;
  void *output = call->job.output.numbers;
  const size_t bytes = output_bytes(&call->job);
  void *copy = malloc(bytes);
  if (!copy) return WS_OUT_OF_MEMORY(error);
  wavesim_status status = ws_device_copy(maps->device, copy, output, bytes, error);
  if (status == WAVESIM_OK) {
    ws_inject_result(maps->injector, WS_FAULT_DERIVED, call->model->steps, copy, bytes);
    status = ws_device_copy(maps->device, output, copy, bytes, error);
  }
  free(copy);
  return status;
}

// Queues the sums that check the job's tables and, unless it goes to the host, its output.
static void queue_seals(const ws_signal_maps *maps, const signal_call *call, call_sums *sums) {
  const ws_backend *backend = maps->device->backend;
  void *handle = maps->device->handle;
  const ws_signal_job *job = &call->job;
  if (job->tables) {
    backend->add_words(handle, job->tables, maps->plans[call->is_transposed].bytes, &sums->tables);
  }
  if (job->filter.taps) {
    backend->add_words(handle, job->filter.taps, tap_bytes(&job->filter), &sums->tables);
  }
  if (call->is_transposed) return;
  // By rows, since the caller's array need not be aligned.
  const size_t row_bytes = (size_t)job->output.row * job->output.precision;
  backend->add_rows(handle, job->output.numbers, row_bytes, row_bytes,
                    output_bytes(job) / row_bytes, &sums->output);
}

// Runs the job with its filter's taps, and any output for the host, in the device's memory.
static wavesim_status compute(ws_signal_maps *maps, signal_call call, call_sums *found,
                              wavesim_error *error) {
  ws_device *device = maps->device;
  ws_signal_job *job = &call.job;
  void *const destination = job->output.numbers;
  const size_t bytes = output_bytes(job), taps = tap_bytes(&job->filter);
  if (call.is_transposed && !ws_backend_is_host(device->backend)) {
    WS_TRY(ws_device_reserve(device, &maps->output, bytes, error));
    job->output.numbers = maps->output.memory;
  }
  if (job->filter.taps) {
    WS_TRY(ws_device_reserve(device, &maps->taps, taps, error));
    device->backend->copy(device->handle, maps->taps.memory, taps, job->filter.taps, taps, taps, 1);
    job->filter.taps = (const double *)maps->taps.memory;
  }
  call_sums *sums = (call_sums *)device->sums;
  device->backend->clear(device->handle, sums, sizeof *sums);
  WS_TRY(queue_job(maps, job, &sums->job, error));
  WS_TRY(inject(maps, &call, error));
  if (call.damage) queue_seals(maps, &call, sums);
  if (job->output.numbers != destination) {
    device->backend->copy(device->handle, destination, bytes, job->output.numbers, bytes, bytes, 1);
  }
  WS_TRY(ws_device_copy(device, found, sums, sizeof *found, error));
  if (call.damage && call.is_transposed) found->output = ws_word_sum(destination, bytes);
  return WAVESIM_OK;
}

static wavesim_status run(ws_signal_maps *maps, signal_call *call, wavesim_error *error) {
  static const char damaged_tables[] = "the tables that correct or filter the traces changed";
  ws_signal_job *job = &call->job;
  job->signals = ws_shots(&call->model->problem) * call->model->receivers;
  job->computations = call->damage ? 2 : 1;
  if (output_bytes(job) == 0) return WAVESIM_OK;
  uint64_t seal = 0, found_seal = 0;
  if (ws_corrects_traces(call->model)) {
    WS_TRY(update_plan(maps, call, error));
    const kept_plan *kept = &maps->plans[call->is_transposed];
    job->stages = kept->stages;
    job->tables = kept->tables.memory;
    seal = kept->seal - ws_word_sum(&job->stages, sizeof job->stages);
    // A damaged index could make the job read outside its vectors.
    if (call->damage) {
      WS_TRY(ws_device_word_sum(maps->device, job->tables, kept->bytes, &found_seal, error));
      if (found_seal != seal) return raise_alarm(maps, call, damaged_tables);
    }
  }
  seal += ws_word_sum(job->filter.taps, tap_bytes(&job->filter));

  call_sums found;
  WS_TRY(compute(maps, *call, &found, error));
  if (call->is_transposed && found.job.not_finite > 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "residual: has numbers that are not finite");
  }
  if (!call->damage) return WAVESIM_OK;
  maps->seal = found.job.recomputed;
  if (found.tables != seal) return raise_alarm(maps, call, damaged_tables);
  if (!call->is_transposed && found.job.read != 2 * call->input_seal) {
    return raise_alarm(maps, call, "the raw traces changed in memory");
  }
  if (found.output == found.job.recomputed) return WAVESIM_OK;
  return raise_alarm(maps, call,
                     call->is_transposed ? "two computations of the adjoint sources differ"
                                         : "the traces changed in the caller's array");
}

// ---- The calls

static int64_t recorded_samples(const ws_model *model) {
  return ws_last_step(model) / model->problem.receivers.every + 1;
}

static wavesim_status check_length(const ws_model *model, int64_t steps, wavesim_error *error) {
  if (WS_MAX(recorded_samples(model), steps) <= WS_LONGEST_PLANNED) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "shots.samples: a trace in memory can have at most %d samples, or for a gradient "
                 "steps",
                 WS_LONGEST_PLANNED);
}

// [sample][trace]
static ws_signal_array raw_array(const ws_model *model, ws_raw_traces raw, int64_t samples) {
  const int64_t traces = ws_shots(&model->problem) * model->receivers;
  return (ws_signal_array){
      (void *)raw.numbers, model->problem.precision, (int32_t)samples, traces, 0, 1, traces};
}

// [shot][sample][receiver]
static ws_signal_array trace_array(const ws_model *model, const void *traces,
                                   ws_precision precision) {
  const int64_t samples = model->steps / model->problem.receivers.every + 1, row = model->receivers;
  return (ws_signal_array){(void *)traces, precision, (int32_t)samples, row, samples * row, 1, row};
}

// From a value at each of `steps` to the recorded samples.
static ws_filter filter_of(const ws_model *model, const ws_band_limit *limit,
                           ws_sample_span steps) {
  static const double identity = 1.0;
  return (ws_filter){.taps = limit ? limit->taps : &identity,
                     .reach = limit ? limit->reach : 0,
                     .offset = -steps.first,
                     .up = 1,
                     .down = model->problem.receivers.every,
                     .inputs = (int32_t)ws_span_length(steps),
                     .outputs = (int32_t)recorded_samples(model)};
}

// The taps are symmetric.
static ws_filter transposed(ws_filter filter) {
  return (ws_filter){filter.taps, filter.reach,   -filter.offset, filter.down,
                     filter.up,   filter.outputs, filter.inputs,  !filter.is_last};
}

wavesim_status ws_finish_traces(ws_signal_maps *maps, const ws_model *model, ws_raw_traces raw,
                                void *traces, ws_alarm *damage, wavesim_error *error) {
  WS_TRY(check_length(model, 0, error));
  signal_call call = {model, damage, .input_seal = raw.seal};
  call.job.input = raw_array(model, raw, recorded_samples(model));
  call.job.output = trace_array(model, traces, model->problem.precision);
  return run(maps, &call, error);
}

wavesim_status ws_finish_filtered_traces(ws_signal_maps *maps, const ws_model *model,
                                         const ws_band_limit *limit, ws_sample_span steps,
                                         ws_raw_traces raw, void *traces, ws_alarm *damage,
                                         wavesim_error *error) {
  WS_TRY(check_length(model, ws_span_length(steps), error));
  signal_call call = {model, damage, .input_seal = raw.seal};
  call.job.input = raw_array(model, raw, ws_span_length(steps));
  call.job.filter = filter_of(model, limit, steps);
  call.job.output = trace_array(model, traces, model->problem.precision);
  return run(maps, &call, error);
}

// A NaN counts as infinite.
static double peak_of(const double *values, int64_t count) {
  double peak = 0;
#pragma omp parallel for simd reduction(max : peak) if (parallel : count > 1 << 16)
  for (int64_t i = 0; i < count; i++) {
    peak = WS_MAX(peak, isnan(values[i]) ? INFINITY : fabs(values[i]));
  }
  return peak;
}

// An adjoint run divides a shot's signals by their peak. A float32 run flushes denormals, so there
// the peak must leave room for all of float32's range within float64's.
static wavesim_status limit_range(ws_signal_maps *maps, const ws_model *model, int64_t steps,
                                  double *signals, wavesim_error *error) {
  const ws_precision precision = model->problem.precision;
  const double margin = precision == WS_FLOAT32 ? 1e60 : 16;
  const int64_t count = model->receivers * steps;
  for (int shot = 0; shot < ws_shots(&model->problem); shot++, signals += count) {
    const double peak = peak_of(signals, count);
    if (peak > DBL_MAX / margin)
      return ws_refuse_overflow("residual", (wavesim_type)precision, error);
    if (peak == 0 || peak >= DBL_MIN * margin) continue;
    maps->seal -= ws_word_sum(signals, (size_t)count * sizeof *signals);
    memset(signals, 0, (size_t)count * sizeof *signals);
  }
  return WAVESIM_OK;
}

wavesim_status ws_reverse_residual(ws_signal_maps *maps, const ws_model *model,
                                   const ws_band_limit *limit, ws_sample_span steps,
                                   const void *residual, ws_precision precision, double *signals,
                                   ws_alarm *damage, wavesim_error *error) {
  const int64_t length = ws_span_length(steps);
  WS_TRY(check_length(model, length, error));
  signal_call call = {model, damage, .is_transposed = true};
  call.job.input = trace_array(model, residual, precision);
  call.job.filter = transposed(filter_of(model, limit, steps));
  call.job.output = (ws_signal_array){signals, WS_FLOAT64, (int32_t)length, 1, length, 0, -1};
  WS_TRY(run(maps, &call, error));
  // No float32 residual comes near the limits of float64.
  if (precision == WS_FLOAT32 || (damage && damage->sentinel)) return WAVESIM_OK;
  return limit_range(maps, model, length, signals, error);
}
