#include "sim/core/sums.h"

#include "base/machine.h"

static wavesim_status clear_lanes(const ws_runner *runner, ws_device *device,
                                  ws_buffer buffers[WS_LANES], size_t bytes, wavesim_error *error) {
  for (int lane = 0; lane < ws_runner_lanes(runner); lane++) {
    WS_TRY(ws_device_reserve(device, &buffers[lane], bytes, error));
    device->backend->clear(device->handle, buffers[lane].memory, bytes);
  }
  return WAVESIM_OK;
}

// ---- For the coefficients

size_t ws_planes_bytes(const ws_problem *problem, unsigned coefficients) {
  const size_t numbers = ws_plane_bytes(problem) / problem->precision;
  return __builtin_popcount(coefficients) * numbers * sizeof(double);
}

void ws_lay_out_planes(const ws_problem *problem, unsigned coefficients, char *memory,
                       double *plane[WS_COEFFICIENTS]) {
  for (int c = 0; c < WS_COEFFICIENTS; c++) {
    const size_t before = ws_planes_bytes(problem, coefficients & ((1U << c) - 1));
    plane[c] = coefficients >> c & 1 ? (double *)(memory + before) : NULL;
  }
}

static size_t set_bytes(const ws_plane_sums *sums, const ws_runner *runner) {
  return ws_planes_bytes(&runner->call.model->problem, sums->coefficients);
}

wavesim_status ws_plane_sums_prepare(ws_plane_sums *sums, ws_runner *runner, unsigned coefficients,
                                     wavesim_error *error) {
  sums->coefficients = coefficients;
  for (int lane = 0; lane < ws_runner_lanes(runner); lane++) {
    WS_TRY(ws_medium_view_make(&runner->call.model->problem, coefficients, false, &runner->device,
                               &sums->constants[lane], &sums->view[lane], error));
  }
  return WAVESIM_OK;
}

wavesim_status ws_plane_sums_clear(ws_plane_sums *sums, ws_runner *runner, int sets,
                                   wavesim_error *error) {
  return clear_lanes(runner, &runner->device, sums->memory, sets * set_bytes(sums, runner), error);
}

void ws_plane_sums_add(const ws_plane_sums *sums, const ws_runner *runner, int set,
                       ws_shot_frames forward, ws_shot_frames adjoint, int64_t count,
                       double factor) {
  const ws_problem *problem = &runner->call.model->problem;
  const size_t offset = set * set_bytes(sums, runner);
  for (int lane = 0; lane < ws_runner_lanes(runner); lane++) {
    ws_correlation job = {sums->view[lane], forward, adjoint, count, factor, {NULL}};
    ws_lay_out_planes(problem, sums->coefficients, sums->memory[lane].memory + offset, job.sum);
    ws_derivative_kernels_for(problem, &runner->device)->correlate(runner->device.handle, &job);
  }
}

wavesim_status ws_plane_sums_fetch(ws_plane_sums *sums, ws_runner *runner, int lane, int set,
                                   double *plane[WS_COEFFICIENTS], wavesim_error *error) {
  const ws_problem *problem = &runner->call.model->problem;
  const size_t bytes = set_bytes(sums, runner);
  char *memory = sums->memory[lane].memory + set * bytes;
  ws_lay_out_planes(problem, sums->coefficients, memory, plane);
  if (ws_backend_is_host(runner->device.backend)) return WAVESIM_OK;
  WS_TRY(ws_runner_reserve_pinned(runner, &sums->fetched, bytes, error));
  ws_lay_out_planes(problem, sums->coefficients, sums->fetched.memory, plane);
  return ws_device_copy(&runner->device, sums->fetched.memory, memory, bytes, error);
}

void ws_plane_sums_release(ws_plane_sums *sums, ws_runner *runner) {
  for (int lane = 0; lane < WS_LANES; lane++) {
    ws_device_release(&runner->device, &sums->memory[lane]);
    ws_device_release(&runner->device, &sums->constants[lane].buffer);
  }
  ws_runner_release_pinned(runner, &sums->fetched);
}

// ---- For a result

wavesim_status ws_result_sums_clear(ws_result_sums *sums, ws_runner *runner, int64_t count,
                                    wavesim_error *error) {
  sums->count = count;
  return clear_lanes(runner, &runner->host, sums->memory, (size_t)count * sizeof(double), error);
}

static const void *rounded_lane(const ws_result_sums *sums, int lane, wavesim_type type) {
  const double *from = ws_result_lane(sums, lane);
  if (type == WAVESIM_FLOAT64) return from;
  float *to = (float *)sums->rounded.memory;
  const int64_t count = sums->count;
#pragma omp parallel for simd if (parallel : count * sizeof *from > WS_PARALLEL_BYTES)
  for (int64_t i = 0; i < count; i++) to[i] = (float)from[i];
  return to;
}

wavesim_status ws_result_sums_deliver(ws_result_sums *sums, ws_runner *runner,
                                      const wavesim_output *output, const char *cause,
                                      wavesim_error *error) {
  const size_t bytes = (size_t)sums->count * output->type;
  const ws_device *home = ws_runner_home_of(runner, output->on_device);
  if (output->type == WAVESIM_FLOAT32) {
    WS_TRY(ws_runner_reserve_pinned(runner, &sums->rounded, bytes, error));
  }
  ws_inject_result(ws_solver_injector(runner->solver[WS_FORWARD_RUN]), WS_FAULT_DERIVED, INT64_MAX,
                   ws_result_lane(sums, 0), (size_t)sums->count * sizeof(double));
  const ws_array rounded = {(ws_array_type)output->type, .rows = 1, .columns = sums->count,
                            .data = (void *)rounded_lane(sums, 0, output->type)};
  const bool is_finite = ws_first_invalid(&rounded, false) < 0;
  WS_TRY(ws_device_copy(home, output->data, rounded.data, bytes, error));
  if (ws_runner_checks(runner)) {
    uint64_t seal;
    WS_TRY(ws_device_word_sum(&runner->host, rounded_lane(sums, 1, output->type), bytes, &seal,
                              error));
    WS_TRY(ws_runner_require_seal(runner, home, output->data, bytes, seal,
                                  "one of the two computations of a derivative", error));
  }
  return is_finite ? WAVESIM_OK : ws_refuse_overflow(cause, output->type, error);
}

void ws_result_sums_release(ws_result_sums *sums, ws_runner *runner) {
  for (int lane = 0; lane < WS_LANES; lane++) ws_device_release(&runner->host, &sums->memory[lane]);
  ws_runner_release_pinned(runner, &sums->rounded);
}
