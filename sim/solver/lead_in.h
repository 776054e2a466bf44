// The lead-in is the steps before step 0, which a run takes if its wavelets begin that early. Both
// calls are collective.
#pragma once

#include "sim/solver/stepper.h"

// The step at which the earliest wavelet begins, or 0 if that is later. WAVESIM_BAD_INPUT if the
// lead-in would dwarf the run.
wavesim_status ws_find_first_step(const ws_engines *engines, int64_t *step, wavesim_error *error);

// Adds the model's initial state, whose part on this rank must have `checksum`, to the base.
wavesim_status ws_add_initial_state(ws_stepper *stepper, const ws_state *initial, uint64_t checksum,
                                    wavesim_error *error);
