// The file-backed run: a client of sim/solver/ that reads a config, writes a result and
// checkpoints, and goes on from those after a stop, a kill or damage. Start reading at batches.c.
#pragma once

#include "sim/comm/comm.h"

// wavesim_run for several ranks, each of which calls it and gets the same status. Events and
// warnings come to rank 0.
wavesim_status ws_run_on_ranks(ws_comm *comm, wavesim *simulation, const wavesim_options *options,
                               wavesim_summary *summary, wavesim_error *error);
