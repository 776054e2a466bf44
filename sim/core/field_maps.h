// The maps that a run accumulates over time, such as the peak and the heating.
#pragma once

#include "sim/core/runner.h"

// Checks a caller's request, and gives the settings that a spec needs for it.
wavesim_status ws_check_maps(const ws_runner *runner, const wavesim_maps *maps,
                             ws_map_settings *settings, wavesim_error *error);

// Runs the batch in hand, which was built with those settings, and fills its shots of the maps.
wavesim_status ws_run_to_maps(ws_runner *runner, const wavesim_maps *maps, wavesim_error *error);
