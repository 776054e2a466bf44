// All that is made from the config and the run's restart point: the inputs and the model. The
// batches of a run share it, and it is made again if any data is damaged.
#pragma once

#include "sim/run/restart.h"
#include "sim/setup/setup.h"
#include "sim/solver/solver.h"

typedef struct {
  ws_restart restart;
  ws_setup setup;
  uint64_t inputs_seal;       // a hash of the config's text and this rank's inputs
  uint64_t initial_checksum;  // of the whole state at step 0

  // That state and the checksum of this rank's part, if the run is one batch that starts from it.
  ws_state initial;
  uint64_t own_initial_checksum;

  bool has_unsettled_maps;  // a batch has warned of them
} ws_case;

// Collective, once `restart` has been found. Builds the model for `solver`, and refuses one that is
// not that of the restart point, or of this request's earlier cases.
wavesim_status ws_case_build(ws_case *self, ws_run_request *request, ws_solver *solver,
                             wavesim_error *error);
void ws_case_release(ws_case *self);  // also after a failure

// Raises `damage` on this rank if the config or an input has changed in memory.
void ws_case_check_inputs(const ws_case *self, ws_alarm *damage);
