// Finds the curves that points in any order lie on.
#pragma once

#include "sim/model/builder.h"

typedef struct {
  ws_point at;     // its middle, in grid coordinates
  ws_point along;  // a unit vector in its face
  double pitch;    // the length of the array that it stands for; 0 if it has no neighbour
  int64_t twins;   // the elements at its place, itself included, which share that length
  // In a strip, which is several points thick: its thickness, and the way along the element's
  // normal to its centre line. Otherwise 0.
  double thickness, to_middle;
} ws_element;

// Points that are nearer than this coincide.
static inline double ws_touching(const ws_builder *builder) {
  return WS_SNAP * WS_MIN(builder->spacing[0], builder->spacing[1]);
}

// Sets the `twins` of elements that have their `at`.
wavesim_status ws_count_twins(const ws_builder *builder, ws_element *elements, int64_t count,
                              wavesim_error *error);

// Sets their other members, unless they all coincide. Here `at` is in the user's coordinates.
// Points that form no curve are refused.
wavesim_status ws_follow_curve(const ws_builder *builder, ws_element *elements, int64_t count,
                               ws_origin origin, wavesim_error *error);
