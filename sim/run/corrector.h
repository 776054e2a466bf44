// Corrects a batch's traces in its result, once the run has reached its last step. All ranks
// that share the grid take the extra steps, and rank 0 does the rest.
#pragma once

#include "sim/run/result_writer.h"
#include "sim/solver/solver.h"

// Starts zeroed.
typedef struct {
  ws_result_writer *writer;
  ws_sink sink;
  bool is_ready, is_sealed;
  char
      *extra;  // on rank 0, the raw samples past the last step: [component][sample][shot][receiver]
  uint64_t extra_seal;
} ws_corrector;

// Takes the steps past the last one, unless the result has no traces to correct. Returns as
// ws_solver_run does.
wavesim_status ws_corrector_step(ws_corrector *self, ws_result_writer *writer, ws_solver *solver,
                                 wavesim_error *error);

// Does nothing unless those steps were taken. It does not use the solver, and may raise `damage`.
wavesim_status ws_corrector_finish(ws_corrector *self, ws_alarm *damage, wavesim_error *error);

void ws_corrector_release(ws_corrector *self);
