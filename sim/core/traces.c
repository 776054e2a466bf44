#include "sim/core/traces.h"

typedef struct {
  char *traces;  // of the batch, on the host: [shot][sample][receiver]
  int shots;
  int64_t samples;
  size_t sample_bytes;  // of one shot
  bool is_sealed;
  uint64_t seal;  // the ws_word_sum of all that has been written
} array_sink;

static wavesim_status write_window(void *context, const ws_verified *verified,
                                   WS_UNUSED ws_alarm *damage, WS_UNUSED wavesim_error *error) {
  array_sink *sink = context;
  const char *from = verified->traces;
  for (int64_t k = 0; k < verified->samples; k++) {
    for (int shot = 0; shot < sink->shots; shot++, from += sink->sample_bytes) {
      const size_t row = (size_t)(shot * sink->samples + verified->first_sample + k);
      memcpy(sink->traces + row * sink->sample_bytes, from, sink->sample_bytes);
    }
  }
  sink->is_sealed = verified->is_sealed;
  sink->seal += verified->traces_seal;
  return WAVESIM_OK;
}

wavesim_status ws_solve_into(ws_solver *solver, const ws_model *batch, ws_reloads *reloads,
                             const ws_array_device *device, const wavesim_output *traces,
                             int64_t samples, wavesim_error *error) {
  array_sink sink = {.shots = batch->batch.count,
                     .samples = samples,
                     .sample_bytes = (size_t)batch->receivers * traces->type};
  const size_t shot_bytes = (size_t)samples * sink.sample_bytes, bytes = sink.shots * shot_bytes;
  char *destination = (char *)traces->data + batch->batch.first * shot_bytes;
  char *staging = traces->on_device ? malloc(bytes) : NULL;
  if (traces->on_device && !staging) return WS_OUT_OF_MEMORY(error);
  sink.traces = staging ? staging : destination;

  const ws_sink calls = {.context = &sink, .write = write_window};
  wavesim_status status = ws_solver_solve(solver, batch, &calls, reloads, error);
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
