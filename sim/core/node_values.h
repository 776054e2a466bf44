// The primary field at a problem's source or receiver nodes, from frames on the device.
#pragma once

#include "kernels/frames.h"
#include "sim/core/runner.h"

// Sets `*values`, which is from malloc, to [frame][node]. Free it even after a failure.
wavesim_status ws_fetch_node_values(ws_runner *runner, const ws_frames *frames,
                                    const ws_nodes *nodes, double **values, wavesim_error *error);
