// The maps of intensity and heating: the field's mean square, times what the medium at each node
// makes of it at each frequency. docs/quantities.md says how it is divided among the frequencies.
#pragma once

#include "sim/model/builder.h"

// Gives the problem the sums that those maps need: phasors at the frequencies of sines, which it
// adds to builder->map_frequencies, and lags for the heating by anything else.
ws_build_stage ws_plan_power;

// The part of ws_model_map for those two maps.
wavesim_status ws_power_map(const ws_model *model, const ws_state *state, ws_accumulated_map kind,
                            double *map, wavesim_error *error);
