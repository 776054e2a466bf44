// Decides where a run starts: at step 0 or from a checkpoint, and in which result. Rank 0 decides
// and takes the lock on the output, and then tells the others. Nothing else on the disk changes.
#pragma once

#include "sim/run/restart_point.h"

// Collective. After the run has begun, this finds where it can go on from after damage. Release
// `restart` even after a failure.
wavesim_status ws_restart_find(ws_run_request *request, ws_restart *restart, wavesim_error *error);
void ws_restart_release(ws_restart *restart);
