// Takes a run's samples of pressure and acceleration to the caller's traces, through the host.
#pragma once

#include "sim/core/runner.h"

// `record` is in the device's memory, has a sample at each of `steps`, and must have the word sum
// `seal`. Fills the batch's shots of `traces`, which is [component][shot][sample][receiver].
wavesim_status ws_deliver_velocity(ws_runner *runner, const char *record, ws_sample_span steps,
                                   uint64_t seal, const wavesim_output *traces,
                                   wavesim_error *error);
