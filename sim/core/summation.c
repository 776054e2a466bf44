#include "sim/core/summation.h"

void ws_gradient_memory_release(ws_gradient_memory *memory, ws_runner *runner) {
  ws_wavefields_release(&memory->wavefields, runner);
  ws_adjoint_run_release(&memory->adjoint, runner);
  ws_plane_sums_release(&memory->planes, runner);
  for (int i = 0; i < WS_PROPERTIES; i++) ws_result_sums_release(&memory->result[i], runner);
}

static wavesim_status sum_batches(ws_runner *runner, void *context, wavesim_error *error) {
  const ws_summation *sum = context;
  ws_gradient_memory *memory = sum->memory;
  for (int i = 0; i < WS_PROPERTIES; i++) {
    if (!sum->outputs[i].data) continue;
    WS_TRY(ws_result_sums_clear(&memory->result[i], runner, sum->outputs[i].count, error));
  }
  for (int first = 0; first < ws_runner_shots(runner); first += runner->call.batch.count) {
    WS_TRY(ws_wavefields_build(&memory->wavefields, runner, first, error));
    WS_TRY(sum->add_batch(sum, runner, error));
    WS_TRY(ws_wavefields_require_inputs(&memory->wavefields, runner, error));
  }
  for (int i = 0; i < WS_PROPERTIES; i++) {
    if (!sum->outputs[i].data) continue;
    WS_TRY(ws_result_sums_deliver(&memory->result[i], runner, &sum->outputs[i],
                                  sum->residual ? "residual" : "shots.wavelets", error));
  }
  return WAVESIM_OK;
}

wavesim_status ws_sum_over_shots(ws_runner *runner, ws_summation sum, wavesim_error *error) {
  return ws_runner_try(runner, sum_batches, &sum, error);
}
