// Estimates of how far waves travel. They take waves as straight rays that the sides reflect. All
// are the same on every rank, and none depends on the run's length.
#pragma once

#include "sim/model/builder.h"

#define WS_REVERBERATION_SHARE 0.01  // of the energy, at the end of builder->reverberation

static inline bool ws_wraps(const ws_builder *builder, int axis) {
  return builder->axis[axis].edge[0] == WS_EDGE_PERIODIC;
}

// The distance between the sides of an axis, or its period.
double ws_extent(const ws_builder *builder, int axis);

// The share of energy that a side returns.
double ws_reflectivity(const ws_builder *builder, int axis, int end);

// Whether neither side of the axis absorbs.
bool ws_is_closed(const ws_builder *builder, int axis);

// The share of its energy that the sides of an axis leave a ray that starts at `from`. `distance`
// is measured along that axis as if nothing reflected, and its sign is the first direction.
double ws_survival(const ws_builder *builder, int axis, double from, double distance);

// How much farther than to its first side a ray goes along an axis, before only `share` of its
// energy is left. INFINITY if the axis is closed.
double ws_echo_path(const ws_builder *builder, int axis, double share);

// How far a wave travels until only `share` of its energy is left. Along each axis it goes `direct`
// to the farther side, or not at all if that is 0. INFINITY if no side takes anything from it.
double ws_fading_path(const ws_builder *builder, const double direct[2], double share);

// Corrects such a path for obstacles that absorb: they hold the waves that open sides would let go,
// and end those that closed sides would keep.
double ws_path_among_obstacles(const ws_builder *builder, double by_sides, double share);

// The same correction for the share of its energy that a ray has left after `distance`.
double ws_survival_among_obstacles(const ws_builder *builder, double by_sides, double distance);

// The longest path that matters, wherever the sources are. It may be INFINITY.
double ws_longest_path(const ws_builder *builder);

// Whether a source's waves are the same all along an axis: it is a line that covers the axis, or
// the axis is a duct too narrow for any other wave.
bool ws_source_spans(const ws_builder *builder, const ws_spec_source *source, int axis);
