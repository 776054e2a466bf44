// The pressure over the grid at the last sample's time.
#pragma once

#include "sim/core/runner.h"

// Runs the batch in hand, and fills its shots of `fields`, which is [shot][ny][nx] over all shots
// of all media.
wavesim_status ws_run_to_final_field(ws_runner *runner, const wavesim_output *fields,
                                     wavesim_error *error);
