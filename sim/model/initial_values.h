// The values of the initial pressure: its shapes over its map, smoothed. They are never held whole,
// and a node's value does not depend on which others are computed with it.
#pragma once

#include "base/lattice.h"
#include "sim/model/patch.h"

// A value of one of the maps that is not finite.
typedef struct {
  const ws_spec_map *map;  // NULL for none
  ws_origin group;         // whose `pressure` the map is
  ws_node node;
} ws_bad_pressure;

// Refuses a smoothing that is too wide, and warns of shapes outside the grid. Sets model->smoothing
// and builder->initial_outlines.
ws_build_stage ws_prepare_initial_values;

// A plain field has no shapes and no smoothing: each node of the user's grid takes its map's value.
// Any other continues past a side as ws_fold says, and an absorbing layer holds what the smoothing
// spreads into it.
static inline bool ws_initial_is_plain(const ws_builder *builder) {
  const ws_point width = builder->model->smoothing;
  return builder->spec->initial.shape_count == 0 && width.x == 0.0 && width.y == 0.0;
}

// Evaluates the field on at most WS_PATCH_SIDE nodes each way, all in the user's grid. Returns the
// first bad value that it met.
ws_bad_pressure ws_initial_values(const ws_builder *builder, ws_lattice nodes, double *values);

// Evaluates it into scratch[0], where ws_patch_place put the patch. Past the sides, a plain field
// continues as the medium does.
void ws_sample_initial(const ws_builder *builder, ws_medium_patch *patch);
