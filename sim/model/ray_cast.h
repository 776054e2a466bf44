// Follows straight lines through the medium's shapes, for estimates. Masks are taken from the
// sketch. The answers are the same on every rank.
#pragma once

#include "sim/model/outline.h"
#include "sim/model/sketch.h"

typedef struct {
  const ws_builder *builder;
  int shapes;  // only the first so many count
  bool has_mask;
  int64_t work;  // the tests of a shape or an edge that are left
} ws_caster;

ws_caster ws_new_caster(const ws_builder *builder);

// That of the last shape that covers a point, or NULL. It needs no sketch, since it takes a mask at
// the nearest node, which must be in the rank's band.
const ws_outline *ws_outline_at(const ws_builder *builder, ws_point point);

// The part of a line up to the first outline, even one that a later shape hides.
typedef struct {
  double length;
  int crossed;      // the shape whose outline ends it, or WS_BACKGROUND if none does
  ws_point normal;  // of that outline, to either side
  // At its middle:
  int shape;  // the last that covers it, or WS_BACKGROUND
  ws_obstacle obstacle;
  double property[WS_PROPERTIES];  // 1 for those that the model lacks
} ws_segment;

// `direction` is a unit vector. An outline through `from` does not count.
ws_segment ws_cast(ws_caster *caster, ws_point from, ws_point direction, double longest);

// The share of the amplitude that an obstacle which absorbs sends back, by the cosine of the angle
// to its normal. It is 1 for any other segment.
double ws_echo_from(const ws_builder *builder, const ws_segment *segment, double cosine);

// How far a line goes before it meets a side of the grid.
double ws_way_to_sides(const ws_builder *builder, ws_point from, ws_point direction);

typedef struct {
  int axis, end;
} ws_side_place;

// Mirrors a line that has reached a side, or moves it to the opposite one if they are periodic.
// Returns the side that it has reached.
ws_side_place ws_turn_at_side(const ws_builder *builder, ws_point *at, ws_point *direction);
