// A rectangle of the grid with every field on it, and the plain step that advances it. Nodes
// outside it read as zero, so each step spoils one more reach inside its sides, except where a
// side is an edge of the grid.
#pragma once

#include "kernels/acoustic/fields.h"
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
} ws_subgrid;

// A patch of zeros. Release it whether or not this succeeds.
wavesim_status ws_subgrid_allocate(ws_subgrid *grid, const ws_problem *problem, ws_rect nodes,
                                   wavesim_error *error);
void ws_subgrid_release(ws_subgrid *grid);

// Replaces the problem with one that has the same axes and fields.
wavesim_status ws_subgrid_set_problem(ws_subgrid *grid, const ws_problem *problem,
                                      wavesim_error *error);

// The node at index `i` of the patch along an axis, and the index of a node, or -1.
static inline int ws_subgrid_node(const ws_subgrid *grid, int axis, int i) {
  return (grid->first[axis] + i) % grid->problem->axis[axis].size;
}
static inline int ws_subgrid_index(const ws_subgrid *grid, int axis, int node) {
  const int i = node - grid->first[axis];
  const int wrapped = i < 0 ? i + grid->problem->axis[axis].size : i;
  return wrapped < grid->size[axis] ? wrapped : -1;
}

// Takes the step from `step` to the next.
WS_DECLARE_TYPED(void, ws_subgrid_step, ws_subgrid *grid, int64_t step);

// Sets v to minus half of what a step would add to it.
WS_DECLARE_TYPED(void, ws_subgrid_rest, ws_subgrid *grid);
