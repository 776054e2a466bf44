// The maps of intensity and heating: the field's mean square, times what the medium at each node
// makes of it at each frequency. docs/quantities.md says how it is divided among the frequencies.
#pragma once

#include "sim/model/builder.h"

// Adds the frequencies that those maps need to builder->map_frequencies and to the problem's count:
// those of sines, and for heating some that sample the spectrum of short pulses.
ws_build_stage ws_plan_power;
