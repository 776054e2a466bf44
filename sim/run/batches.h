// Runs this rank's batches one after another on one solver, and runs a batch again after damage.
// A run that is no survey is a plan of one batch.
#pragma once

#include "sim/run/request.h"

// Collective over `all`, which `request->comm` must be at first. Every rank gets the same status.
wavesim_status ws_run_batches(ws_run_request *request, ws_comm *all, wavesim_error *error);
