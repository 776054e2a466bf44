// The values of the initial pressure: its shapes over its map, smoothed. They are never held whole,
// and a node's value does not depend on which others are computed with it.
#pragma once

#include "sim/model/initial_drawing.h"

// Refuses a smoothing that is too wide, and warns of shapes outside the grid. Sets model->smoothing
// and builder->initial_outlines.
ws_build_stage ws_prepare_initial_values;

// A plain field has no shapes and no smoothing: each node takes its map's value, and past a side it
// continues as the medium does. Any other continues past a side as ws_fold says, and an absorbing
// layer holds what the smoothing spreads into it.
static inline bool ws_initial_is_plain(const ws_builder *builder) {
  const ws_point width = builder->model->smoothing;
  return builder->spec->initial.shape_count == 0 && width.x == 0.0 && width.y == 0.0;
}

// Calls `visit`, from several threads, with each tile of a lattice and the values on it. The nodes
// count from the user's node (0, 0). Values at nodes that have no pressure mean nothing.
typedef void ws_initial_visitor(const ws_builder *builder, ws_lattice tile, const double *values,
                                void *context);
wavesim_status ws_each_initial_tile(const ws_builder *builder, ws_lattice nodes,
                                    ws_initial_visitor *visit, void *context, wavesim_error *error);

// For estimates. Evaluates it as if there were no obstacles, into scratch[0] and where
// ws_patch_place put the patch.
void ws_sample_initial(const ws_builder *builder, ws_medium_patch *patch);

// The value of a map, if any, that makes a node of the user's grid not finite.
ws_bad_pressure ws_find_bad_pressure(const ws_builder *builder, ws_node node);
