// The MPI job as a whole: starting it, ending it, and detecting a rank that has stopped responding.
#pragma once

#include "sim/comm/comm.h"

// Whether a launcher such as mpirun started this process as one of several.
bool ws_comm_is_launched(void);

// Collective. Loads the module at `path` and starts MPI, which a process can do only once. Finalize
// even after a failure. No rank returns from that before all have called it.
wavesim_status ws_comm_init(const char *path, ws_comm *comm, wavesim_error *error);
void ws_comm_finalize(ws_comm *comm);

// ---- For a watchdog, on a thread of its own

// Sends a heartbeat to the next rank. Returns whether one has come from the previous rank since the
// last call.
bool ws_comm_heartbeat(const ws_comm *comm);

// A count that rises while this process exchanges messages or waits for another rank.
unsigned ws_comm_activity(const ws_comm *comm);

_Noreturn void ws_comm_abort(const ws_comm *comm, wavesim_status status);  // ends every rank
