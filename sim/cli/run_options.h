// From the command line of `run` or `restart` to the library's calls.
#pragma once

#include "sim/cli/command.h"
#include "sim/cli/shared_status.h"

// Parses each --inject. `*count` starts at 0.
wavesim_status ws_given_faults(const ws_call *call, wavesim_fault faults[WS_MAX_INJECTIONS],
                               int *count, wavesim_error *error);

// Stores the options that carry over from one worker to the next.
wavesim_status ws_share_run_options(const ws_call *call, ws_shared_status *shared,
                                    wavesim_error *error);

// The options for wavesim_run, without callbacks.
wavesim_options ws_run_options(const ws_call *call, ws_shared_status *shared);

// Loads the config or checkpoint, and applies each --set. Free it even after a failure.
wavesim_status ws_load_simulation(const ws_call *call, wavesim **simulation, wavesim_error *error);
