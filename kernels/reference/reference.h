// The reference solver, against which the fast backends are checked. It shares their arithmetic,
// but none of their loops, tiles or indexing.
#pragma once

#include "kernels/engine.h"

#ifdef __cplusplus
extern "C" {
#endif

// Given the primary field of `state`, sets the other fields so that every shot starts at rest, to
// second order in dt. A slab needs the primary field on its ghost rows too, and gets valid results
// on its own rows.
wavesim_status ws_reference_rest(const ws_problem *problem, ws_state *state, wavesim_error *error);

typedef struct {
  int field;  // the first one that differs, or -1
  ws_node node;
} ws_difference;

// Repeats the last pass of a finished, uncommitted window on `nodes` and their domain of
// dependence, and compares every field on `nodes` with the engine's head. For a window of at most
// one pass, that checks the whole window. It costs about 30 ns for each node and step. Ghost rows
// among `nodes` are left out.
wavesim_status ws_reference_check(const ws_problem *problem, ws_engine *engine,
                                  const ws_report *report, int shot, ws_rect nodes,
                                  ws_difference *difference, wavesim_error *error);

#ifdef __cplusplus
}
#endif
