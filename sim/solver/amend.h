// Work on the host between two windows. No sentinel sees that arithmetic, so with the seal in force
// it is done twice, and the results are compared. A difference is WS_RELOAD.
//
// Both calls are collective. `name` says in an event what was computed.
#pragma once

#include "sim/solver/stepper.h"

// Computes something afresh, and sets `hash` from all its numbers.
typedef wavesim_status ws_computation(void *context, uint64_t *hash, wavesim_error *error);

wavesim_status ws_compute_twice(ws_stepper *stepper, const char *name, ws_computation *compute,
                                void *context, uint64_t *hash, wavesim_error *error);

// Changes `state`, which holds this rank's part of the base's evolved fields. It must give the same
// bits each time that it is called.
typedef wavesim_status ws_amendment(void *context, ws_state *state, wavesim_error *error);

wavesim_status ws_amend_base(ws_stepper *stepper, const char *name, ws_amendment *amend,
                             void *context, wavesim_error *error);
