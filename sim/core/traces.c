#include "sim/core/traces.h"

#include "sim/model/prepared.h"
#include "sim/signal/correction.h"

// A batch's traces on the host. A trace is numbered by its shot and then its receiver.
typedef struct {
  const ws_model *model;
  ws_injector *injector;
  char *traces;  // [shot][sample][receiver]
  int64_t samples;
  char *raw;  // [sample][trace], if the traces are to be corrected
  bool is_sealed;
  uint64_t seal;  // the ws_word_sum of all that the solver has given
} array_sink;

static int64_t trace_count(const array_sink *sink) {
  return ws_shots(&sink->model->problem) * sink->model->receivers;
}

static size_t bytes_of(const array_sink *sink, int64_t numbers) {
  return (size_t)numbers * sink->model->problem.precision;
}

static void store(const array_sink *sink, ws_trace_block block, const char *numbers) {
  const int64_t receivers = sink->model->receivers, end = block.first_trace + block.traces;
  for (int64_t sample = block.samples.first; sample < block.samples.end; sample++) {
    for (int64_t trace = block.first_trace, count; trace < end; trace += count) {
      const int64_t shot = trace / receivers, receiver = trace % receivers;
      count = WS_MIN(receivers - receiver, end - trace);
      memcpy(sink->traces + bytes_of(sink, (shot * sink->samples + sample) * receivers + receiver),
             numbers, bytes_of(sink, count));
      numbers += bytes_of(sink, count);
    }
  }
}

static wavesim_status write_window(void *context, const ws_verified *verified,
                                   WS_UNUSED ws_alarm *damage, WS_UNUSED wavesim_error *error) {
  array_sink *sink = context;
  const int64_t first = verified->first_sample, traces = trace_count(sink);
  if (!sink->raw) {
    store(sink, (ws_trace_block){{first, first + verified->samples}, 0, traces}, verified->traces);
  } else if (verified->samples > 0) {
    memcpy(sink->raw + bytes_of(sink, first * traces), verified->traces,
           bytes_of(sink, verified->samples * traces));
  }
  sink->is_sealed = verified->is_sealed;
  sink->seal += verified->traces_seal;
  return WAVESIM_OK;
}

// ---- The correction for time dispersion

static wavesim_status read_raw(void *context, ws_trace_block block, void *numbers,
                               WS_UNUSED wavesim_error *error) {
  const array_sink *sink = context;
  for (int64_t sample = block.samples.first; sample < block.samples.end; sample++) {
    memcpy((char *)numbers + bytes_of(sink, (sample - block.samples.first) * block.traces),
           sink->raw + bytes_of(sink, sample * trace_count(sink) + block.first_trace),
           bytes_of(sink, block.traces));
  }
  return WAVESIM_OK;
}

static wavesim_status write_corrected(void *context, ws_trace_block block, void *numbers,
                                      WS_UNUSED wavesim_error *error) {
  const array_sink *sink = context;
  ws_inject_result(sink->injector, WS_FAULT_DERIVED, sink->model->steps, numbers,
                   bytes_of(sink, (block.samples.end - block.samples.first) * block.traces));
  store(sink, block, numbers);
  return WAVESIM_OK;
}

// Leaves the seal that the corrected traces must have, from a second computation. Any change in the
// raw traces carries over to it.
static wavesim_status correct(array_sink *sink, size_t raw_bytes, wavesim_error *error) {
  const ws_model *model = sink->model;
  const ws_record record = {model->problem.precision, trace_count(sink), model->steps,
                            model->problem.receivers.every, 0};
  ws_trace_store access = {sink, read_raw, write_corrected, NULL};
  uint64_t seal;
  WS_TRY(ws_correct_traces(&record, &access, &seal, error));
  if (!sink->is_sealed) return WAVESIM_OK;
  access.write_corrected = NULL;
  WS_TRY(ws_correct_traces(&record, &access, &seal, error));
  sink->seal += seal - ws_word_sum(sink->raw, raw_bytes);
  return WAVESIM_OK;
}

static wavesim_status solve(ws_solver *solver, array_sink *sink, ws_reloads *reloads,
                            wavesim_error *error) {
  const ws_model *model = sink->model;
  const ws_sink calls = {.context = sink, .write = write_window};
  if (!ws_corrects_traces(model)) return ws_solver_solve(solver, model, &calls, reloads, error);
  const int64_t samples = ws_raw_samples(model->steps, model->problem.receivers.every);
  const size_t bytes = bytes_of(sink, samples * trace_count(sink));
  sink->raw = malloc(bytes);
  if (!sink->raw) return WS_OUT_OF_MEMORY(error);
  wavesim_status status = ws_solver_solve(solver, model, &calls, reloads, error);
  if (status == WAVESIM_OK) status = ws_solver_run_on(solver, &calls, ws_last_step(model), error);
  if (status == WAVESIM_OK) status = correct(sink, bytes, error);
  free(sink->raw);
  return status;
}

wavesim_status ws_solve_into(ws_solver *solver, const ws_model *batch, ws_reloads *reloads,
                             const ws_array_device *device, const wavesim_output *traces,
                             int64_t samples, wavesim_error *error) {
  array_sink sink = {batch, ws_solver_injector(solver), .samples = samples};
  const size_t bytes = bytes_of(&sink, samples * trace_count(&sink));
  char *destination =
      (char *)traces->data + bytes_of(&sink, batch->batch.first * samples * batch->receivers);
  char *staging = traces->on_device ? malloc(bytes) : NULL;
  if (traces->on_device && !staging) return WS_OUT_OF_MEMORY(error);
  sink.traces = staging ? staging : destination;

  wavesim_status status = solve(solver, &sink, reloads, error);
  if (status == WAVESIM_OK && staging) {
    // The copy back lets the check below cover the transfer too.
    status = ws_backend_copy(device->backend, &device->options, destination, staging, bytes, error);
    if (status == WAVESIM_OK && sink.is_sealed) {
      status =
          ws_backend_copy(device->backend, &device->options, staging, destination, bytes, error);
    }
  }
  if (status == WAVESIM_OK && sink.is_sealed && ws_word_sum(sink.traces, bytes) != sink.seal) {
    ws_alarm damage = {.step = batch->steps};
    WS_RAISE(&damage, WAVESIM_SEAL, "the traces changed in the caller's array");
    status = ws_solver_report_damage(solver, reloads, &damage, error);
  }
  free(staging);
  return status;
}
