// Integrates the initial pressure's shapes and maps over each cell, and smooths the result.
#pragma once

#include "base/lattice.h"
#include "sim/model/patch.h"

// A value of one of the maps that is not finite.
typedef struct {
  const ws_spec_map *map;  // NULL for none
  ws_origin group;         // whose `pressure` the map is
  ws_node node;
} ws_bad_pressure;

// How far the drawing reaches along an axis, in cells.
ws_interval ws_drawing_extent(const ws_builder *builder, int axis);

// These take at most WS_PATCH_SIDE nodes each way, which count from the user's node (0, 0) and may
// lie past the sides. The first ignores obstacles, and returns the first bad value that it met.
ws_bad_pressure ws_paint_initial(const ws_builder *builder, ws_lattice nodes, double *values);

// `patch` is scratch space, but for its scratch[1]. Returns false if memory has run out.
bool ws_paint_initial_among_obstacles(const ws_builder *builder, ws_lattice nodes,
                                      ws_medium_patch *patch, double *values);
