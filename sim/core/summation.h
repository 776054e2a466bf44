// Sums results over all shots of all media, a batch at a time.
#pragma once

#include "sim/core/adjoint_run.h"
#include "sim/core/sums.h"
#include "sim/core/wavefields.h"

// What the derivatives keep from call to call. Starts zeroed, and must not be moved.
typedef struct {
  ws_wavefields wavefields;
  ws_adjoint_run adjoint;
  ws_plane_sums planes;
  ws_result_sums result[WS_PROPERTIES];
} ws_gradient_memory;

void ws_gradient_memory_release(ws_gradient_memory *memory, ws_runner *runner);

typedef struct ws_summation {
  ws_gradient_memory *memory;
  const wavesim_array *residual;          // or NULL
  wavesim_output outputs[WS_PROPERTIES];  // those whose data is NULL are skipped
  // Adds the terms of the batch in hand to each lane of `memory->result[i]`, for `outputs[i]`.
  wavesim_status (*add_batch)(const struct ws_summation *sum, ws_runner *runner,
                              wavesim_error *error);
} ws_summation;

// Fills the outputs. The batches are those of the wavefields' plan, so that all sums use the same
// engines. After damage it starts again from the first shot.
wavesim_status ws_sum_over_shots(ws_runner *runner, ws_summation sum, wavesim_error *error);
