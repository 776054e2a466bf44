// How one rank's failure reaches the others: see ws_comm_agree.
#pragma once

#include "sim/comm/comm.h"

// Returns the communicator's failure, if it has one. If another rank has announced one, this
// first joins that rank in ws_comm_agree.
wavesim_status ws_comm_poll_failure(ws_comm *comm, wavesim_error *error);

// Collective, with no receive pending. Drops every message in flight, as MPI requires before it is
// finalized. The senders' buffers may be freed afterwards.
void ws_comm_drain(ws_comm *comm);
