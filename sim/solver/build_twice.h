// Builds what a solver is given. No sentinel can tell a miscomputed coefficient from a true one, so
// with the seal in force each thing is built twice, and the hashes are
// compared. If they differ, that is reported as damage and the work starts again. All calls are
// collective.
#pragma once

#include "sim/model/cache.h"
#include "sim/solver/solver.h"

// Releases what its last call built, builds it again, and sets `hash` from all its numbers.
typedef wavesim_status ws_build(void *context, uint64_t *hash, wavesim_error *error);

// Builds one copy at a time. `batch` is for events.
wavesim_status ws_build_twice(ws_solver *solver, ws_batch batch, ws_build *build, void *context,
                              wavesim_error *error);

typedef enum { WS_KEPT_COPY, WS_CHECK_COPY, WS_COPIES } ws_copy;

// Like a ws_build, for one copy of one item. It releases a check copy before it returns.
typedef wavesim_status ws_build_item(void *context, int item, ws_copy copy, uint64_t *hash,
                                     wavesim_error *error);

typedef struct {
  ws_build_item *build;
  void *context;
  int count;
  bool in_parallel;  // each build then has one thread
  ws_cache *caches;  // [WS_COPIES], that the builds use; they are cleared if two builds differ
} ws_build_list;

// For a solver without other ranks. `failed` is the first item whose build failed, or -1.
wavesim_status ws_build_all_twice(ws_solver *solver, ws_batch batch, ws_build_list list,
                                  int *failed, wavesim_error *error);

// The fingerprint of a model that a build has just made. An injected fault may strike it first.
// Any thread may call this.
uint64_t ws_hash_new_model(ws_solver *solver, ws_model *model);

// ws_model_build_batch and ws_model_initial_state, twice. `batch` and `state` start zeroed; release
// them even after a failure. `checksum` is that of this rank's part.
wavesim_status ws_build_batch_twice(ws_solver *solver, const ws_model *survey, ws_batch shots,
                                    ws_model *batch, wavesim_error *error);
wavesim_status ws_build_state_twice(ws_solver *solver, const ws_model *model, ws_state *state,
                                    uint64_t *checksum, wavesim_error *error);
