// A rectangle of the grid with every field on it, and the plain step that advances it. Nodes
// outside it read as zero, so each step spoils one more reach inside its sides, except where a
// side is an edge of the grid.
#pragma once

#include "kernels/host/host.h"

typedef struct {
  const ws_problem *problem;
  ws_stencil stencil;
  int shot;               // whose sources push it
  int first[2], size[2];  // along a periodic axis it may run past the end and wrap around
  // For each axis and position from -WS_MAX_RADIUS on: where in the patch its value stands, and
  // with what sign (0 if nowhere).
  int *place[2], *sign[2];
  void *field[WS_FIELDS];  // [size[1]][size[0]]; zero where the field does not cover the node
  void *new_psi[2];
  double *wavelet_values;
} ws_patch;

// A patch of zeros. Release it whether or not this succeeds.
wavesim_status ws_patch_allocate(ws_patch *patch, const ws_problem *problem, ws_rect nodes,
                                 wavesim_error *error);
void ws_patch_release(ws_patch *patch);

// The node at index `i` of the patch along an axis, and the index of a node, or -1.
static inline int ws_patch_node(const ws_patch *patch, int axis, int i) {
  return (patch->first[axis] + i) % patch->problem->axis[axis].size;
}
static inline int ws_patch_index(const ws_patch *patch, int axis, int node) {
  const int i = node - patch->first[axis];
  const int wrapped = i < 0 ? i + patch->problem->axis[axis].size : i;
  return wrapped < patch->size[axis] ? wrapped : -1;
}

// Takes the step from `step` to the next.
WS_DECLARE_TYPED(void, ws_patch_step, ws_patch *patch, int64_t step);

// Sets v to minus half of what a step would add to it.
WS_DECLARE_TYPED(void, ws_patch_rest, ws_patch *patch);
