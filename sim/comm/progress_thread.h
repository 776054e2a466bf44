// MPI moves a long message only while both of its ends are inside some MPI call. This thread makes
// those calls while the rank computes, so that communication overlaps computation and a rank that
// is ahead need not wait for its neighbour to finish a pass.
#pragma once

#include "sim/comm/state.h"

wavesim_status ws_progress_thread_start(ws_mpi_state *mpi, wavesim_error *error);
void ws_progress_thread_stop(ws_mpi_state *mpi);

// Undoes ws_comm_progress_in_background. Call it before touching the pending requests again.
void ws_progress_thread_detach(const ws_comm *comm);
