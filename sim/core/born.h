// Born modelling, which is the transpose of the medium's gradients step for step.
#pragma once

#include "sim/core/wavefields.h"

// Takes the batch that starts at a shot, and fills its part of `traces`. `change` has a map like
// the medium's for each property, or NULL data. Its sizes have been checked.
wavesim_status ws_born_batch(ws_wavefields *fields, ws_runner *runner, int first_shot,
                             const wavesim_array change[WS_PROPERTIES],
                             const wavesim_output *traces, wavesim_error *error);
