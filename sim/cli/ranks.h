// `run` and `restart` under mpirun. There is no supervisor, since an MPI job cannot take in a new
// process. Each rank watches itself and the previous rank, and ends the job if either has hung.
#pragma once

#include "sim/cli/command.h"

wavesim_status ws_run_rank(const ws_call *call, wavesim_error *error);
