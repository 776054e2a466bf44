// A wavelet's gradient is the adjoint field at its source. It needs no frames, but all of the
// residual's frequencies, so the run that gives the medium's gradients cannot serve.
#include "sim/core/gradients.h"
#include "sim/core/traces.h"
#include "sim/model/prepared.h"
#include "sim/model/wavelet_gradient.h"

// On the host, for the batch in hand.
typedef struct {
  char *heard;        // [adjoint step - 1][wavelet]
  double *by_step;    // [step][wavelet], over ws_wavelet_steps
  double *by_sample;  // [wavelet][sample]
} wavelet_arrays;

// A force in the last step reaches no sample.
static void reverse_steps(const ws_runner *runner, const ws_model *adjoint, wavelet_arrays arrays) {
  const ws_model *model = runner->call.model;
  const ws_sample_span steps = ws_wavelet_steps(model);
  const int64_t count = model->problem.sources.count, sources = runner->arguments.shots.sources;
  for (int64_t step = steps.first; step < steps.end; step++) {
    const int64_t row = ws_last_step(model) - step - 1;
    for (int64_t w = 0; w < count; w++) {
      const double heard =
          row < 0 ? 0 : ws_get(model->problem.precision, arrays.heard, row * count + w);
      arrays.by_step[(step - steps.first) * count + w] =
          ws_adjoint_scale(adjoint, (int)(w / sources)) * heard;
    }
  }
}

// `sums` is [shot][sample][source], or [sample] for a wavelet that all sources share.
static void add_samples(const ws_runner *runner, const double *by_sample, double *sums) {
  const wavesim_shots *shots = &runner->arguments.shots;
  const bool is_shared = shots->wavelets.count == shots->samples;
  for (int64_t w = 0; w < runner->call.batch.count * shots->sources; w++) {
    const int64_t shot = (runner->call.batch.first + w / shots->sources) % shots->count;
    const int64_t stride = is_shared ? 1 : shots->sources;
    double *to = is_shared ? sums : sums + shot * shots->samples * stride + w % stride;
    for (int64_t i = 0; i < shots->samples; i++) to[i * stride] += *by_sample++;
  }
}

static wavesim_status run_batch(const ws_summation *sum, ws_runner *runner, ws_sample_span steps,
                                wavelet_arrays arrays, wavesim_error *error) {
  ws_adjoint_run *run = &sum->memory->adjoint;
  const ws_model *adjoint = &run->derived.model;
  WS_TRY(
      ws_start_adjoint(run, runner, (ws_adjoint_drive){sum->residual, NULL, steps, true}, error));
  ws_raw_record record;
  WS_TRY(ws_reserve_record(runner, &adjoint->problem, 0, adjoint->steps, &record, error));
  const ws_recording recording = ws_recording_into(&record);
  ws_recording_seals seals = {0};
  WS_TRY(
      ws_solver_record(runner->solver[WS_ADJOINT_RUN], &recording, adjoint->steps, &seals, error));
  const size_t bytes = ws_trace_bytes(&adjoint->problem, adjoint->steps);
  WS_TRY(ws_device_copy(&runner->device, arrays.heard, record.memory, bytes, error));
  for (int lane = 0; lane < ws_runner_lanes(runner); lane++) {
    reverse_steps(runner, adjoint, arrays);
    WS_TRY(ws_wavelet_gradient(runner->call.model, arrays.by_step, arrays.by_sample, error));
    add_samples(runner, arrays.by_sample, ws_result_lane(sum->memory->result, lane));
  }
  WS_TRY(ws_runner_require_seal(runner, &runner->host, arrays.heard, bytes, seals.traces,
                                "the adjoint field at the sources", error));
  return ws_runner_require_model(runner, adjoint, error);
}

static wavesim_status add_batch(const ws_summation *sum, ws_runner *runner, wavesim_error *error) {
  const ws_model *model = runner->call.model;
  const ws_sample_span steps = {ws_wavelet_steps(model).first, ws_last_step(model) + 1};
  const size_t row = (size_t)model->problem.sources.count * sizeof(double);
  const size_t bytes = (size_t)(steps.end - steps.first) * row;
  const wavelet_arrays arrays = {malloc(bytes), malloc(bytes),
                                 malloc((size_t)runner->arguments.shots.samples * row)};
  const wavesim_status status = arrays.heard && arrays.by_step && arrays.by_sample
                                    ? run_batch(sum, runner, steps, arrays, error)
                                    : WS_OUT_OF_MEMORY(error);
  free(arrays.heard);
  free(arrays.by_step);
  free(arrays.by_sample);
  return status;
}

wavesim_status ws_wavelet_gradients(ws_gradient_memory *memory, ws_runner *runner,
                                    const wavesim_array *residual, const wavesim_output *wavelets,
                                    wavesim_error *error) {
  return ws_sum_over_shots(runner, (ws_summation){memory, residual, {*wavelets}, add_batch}, error);
}
