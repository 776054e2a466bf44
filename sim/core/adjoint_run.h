// Starts the adjoint field of the batch in hand.
#pragma once

#include "sim/core/runner.h"
#include "sim/model/derived.h"

// Starts zeroed, keeps its memory from call to call, and must not be moved.
typedef struct {
  ws_buffer signals;  // on the host
  ws_derived_model derived;
} ws_adjoint_run;

typedef struct {
  const wavesim_array *residual;
  const ws_band_limit *limit;  // or NULL
  ws_sample_span steps;        // of the forward run; the last is the adjoint run's step 0
  bool hears_sources;          // see ws_derive_adjoint
} ws_adjoint_drive;

// Leaves the adjoint solver at rest at step 0 of `run->derived.model`. Check that model once it has
// been used.
wavesim_status ws_start_adjoint(ws_adjoint_run *run, ws_runner *runner, ws_adjoint_drive drive,
                                wavesim_error *error);

void ws_adjoint_run_release(ws_adjoint_run *run, ws_runner *runner);
