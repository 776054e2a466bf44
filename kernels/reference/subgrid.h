// A rectangle of the grid with every field on it, and the plain step that advances it. Nodes
// outside it read as zero, so each step invalidates one more reach of nodes along its sides, except
// where a side is an edge of the grid.
#pragma once

#include "kernels/host/host.h"

// Compiles a function twice. Without the instruction, a fused multiply-add is a library call.
#define WS_WITH_FMA_IF_PRESENT __attribute__((target_clones("fma", "default")))

typedef struct {
  const ws_problem *problem;
  ws_stencil stencil;
  int shot, medium;       // whose sources and coefficients act on it; see ws_subgrid_set_shot
  int64_t plane_start;    // of that medium, in numbers
  int first[2], size[2];  // along a periodic axis it may run past the end and wrap around
  int begin[2], end[2];   // the indices at which the next step must be right; at first, all
  // For each axis, and each position from -WS_MAX_RADIUS on: the index in the subgrid that holds
  // its value, and the sign of that value (0 if the value is zero).
  int *place[2], *sign[2];
  void *field[WS_FIELDS];  // [size[1]][size[0]]; zero where the field does not cover the node
  void *next[WS_EVOLVED_FIELDS];  // a second array for each field with a stencil, to swap with
  double *wavelet_values;         // at the present step
} ws_subgrid;

// Makes a subgrid of zeros. Release it whether or not this succeeds.
wavesim_status ws_subgrid_allocate(ws_subgrid *grid, const ws_problem *problem, ws_rect nodes,
                                   wavesim_error *error);
void ws_subgrid_release(ws_subgrid *grid);

// Replaces the problem with one that has the same axes and fields.
wavesim_status ws_subgrid_set_problem(ws_subgrid *grid, const ws_problem *problem,
                                      wavesim_error *error);

// The node at index `i` of the subgrid along an axis; and the index of a node, or -1.
static inline int ws_subgrid_node(const ws_subgrid *grid, int axis, int i) {
  return (grid->first[axis] + i) % grid->problem->axis[axis].size;
}
static inline int ws_subgrid_index(const ws_subgrid *grid, int axis, int node) {
  const int i = node - grid->first[axis];
  const int wrapped = i < 0 ? i + grid->problem->axis[axis].size : i;
  return wrapped < grid->size[axis] ? wrapped : -1;
}

void ws_subgrid_set_shot(ws_subgrid *grid, int shot);
void ws_subgrid_set_wavelets(ws_subgrid *grid, int64_t step);

// Takes the step from `step` to the next, with the wavelets as they have been set.
WS_DECLARE_TYPED(void, ws_subgrid_step, ws_subgrid *grid, int64_t step);

// The force on the problem's n-th source node at the present step.
double ws_subgrid_force(const ws_subgrid *grid, int64_t n);

// What a physics provides for one precision.
typedef struct ws_reference_physics {
  void (*step)(ws_subgrid *grid);             // with walls and sources, and without the maps
  void (*rest_row)(ws_subgrid *grid, int j);  // row j of ws_reference_rest
  ws_row_energy *row_energy;
} ws_reference_physics;
