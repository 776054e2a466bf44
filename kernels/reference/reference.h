// The plain solver that the fast ones answer to. It shares their arithmetic and none of their
// loops, tiles or indexing.
#pragma once

#include "kernels/engine.h"

#ifdef __cplusplus
extern "C" {
#endif

// Sets v so that the p in `state` starts at rest, to second order in dt, on every sheet. A slab
// needs p on its ghost rows, and gets a true v on its own.
wavesim_status ws_reference_rest(const ws_problem *problem, ws_state *state, wavesim_error *error);

typedef struct {
  int field;  // the first one that differs, or -1
  ws_node node;
} ws_difference;

// Redoes the last pass of a finished, uncommitted window on `nodes` and their light cone, and
// compares every field there with the engine's head. On a window of at most one pass, that is the
// whole window. It costs some 30 ns for each node of the cone and step. Ghost rows among `nodes`
// are left out.
wavesim_status ws_reference_check(const ws_problem *problem, ws_engine *engine,
                                  const ws_report *report, int shot, ws_rect nodes,
                                  ws_difference *difference, wavesim_error *error);

#ifdef __cplusplus
}
#endif
