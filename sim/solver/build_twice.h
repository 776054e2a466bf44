// Builds what a solver is given. No sentinel can tell a miscomputed coefficient from a true one, so
// with the seal in force each thing is built twice, one copy at a time, and the hashes are
// compared. If they differ, that is reported as damage and the work starts again. All calls are
// collective.
#pragma once

#include "sim/solver/solver.h"

// Releases what its last call built, builds it again, and sets `hash` from all its numbers.
typedef wavesim_status ws_build(void *context, uint64_t *hash, wavesim_error *error);

// `batch` is for events.
wavesim_status ws_build_twice(ws_solver *solver, ws_batch batch, ws_build *build, void *context,
                              wavesim_error *error);

// The fingerprint of a model that a ws_build has just made. An injected fault may strike it first.
uint64_t ws_hash_new_model(ws_solver *solver, ws_model *model);

// ws_model_build_batch and ws_model_initial_state, twice. `batch` and `state` start zeroed; release
// them even after a failure. `checksum` is that of this rank's part.
wavesim_status ws_build_batch_twice(ws_solver *solver, const ws_model *survey, ws_batch shots,
                                    ws_model *batch, wavesim_error *error);
wavesim_status ws_build_state_twice(ws_solver *solver, const ws_model *model, ws_state *state,
                                    uint64_t *checksum, wavesim_error *error);
