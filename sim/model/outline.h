// The outlines of shapes, indexed so that the part near a place is quick to find.
#pragma once

#include "sim/model/builder.h"

// In metres.
typedef struct {
  ws_interval along[2];
} ws_box;

typedef struct {
  const ws_spec_shape *shape;
  ws_shape_kind kind;  // a layer counts as a rectangle, which fills its bounds
  ws_box bounds;
  double admittance;  // of an obstacle that absorbs, as in absorption.h; otherwise 0
  // It covers a periodic axis from the first node to the last, and so also the cell between them.
  bool wraps[2];
  bool follows[WS_OBSTACLE_KINDS];  // an earlier shape is of that kind, so it may cut into that
  ws_box *chains;  // of a polygon: the bounds of runs of edges, by the corner in their middle
} ws_outline;

struct ws_outlines {
  bool cut_cells;   // some shape may cover part of a cell
  ws_outline at[];  // one for each shape
};

// Sets `*outlines` to one block from malloc. With `subcell` the shapes may cover parts of cells.
wavesim_status ws_index_outlines(const ws_builder *builder, const ws_spec_shape *shapes,
                                 size_t count, bool subcell, ws_outlines **outlines,
                                 wavesim_error *error);

static inline bool ws_cuts_cells(const ws_builder *builder) {
  return builder->outlines->cut_cells;
}

static inline bool ws_overlap(ws_interval a, ws_interval b) {
  return a.low <= b.high && b.low <= a.high;
}

static inline bool ws_boxes_overlap(const ws_box *a, const ws_box *b) {
  return ws_overlap(a->along[0], b->along[0]) && ws_overlap(a->along[1], b->along[1]);
}

static inline ws_box ws_widened(ws_box box, double margin) {
  const ws_interval x = box.along[0], y = box.along[1];
  return (ws_box){{{x.low - margin, x.high + margin}, {y.low - margin, y.high + margin}}};
}

static inline ws_interval ws_between(double a, double b) {
  return (ws_interval){WS_MIN(a, b), WS_MAX(a, b)};
}

static inline ws_point ws_point_along(ws_point from, ws_point direction, double times) {
  return (ws_point){from.x + times * direction.x, from.y + times * direction.y};
}

static inline double ws_dot(ws_point a, ws_point b) {
  return a.x * b.x + a.y * b.y;
}

static inline double ws_cross(ws_point a, ws_point b) {
  return a.x * b.y - a.y * b.x;
}

static inline double ws_distance(ws_point a, ws_point b) {
  return sqrt(ws_squared_distance(a, b));
}

// A unit vector. The points must differ.
static inline ws_point ws_direction(ws_point from, ws_point to) {
  const double distance = ws_distance(from, to);
  return (ws_point){(to.x - from.x) / distance, (to.y - from.y) / distance};
}

// The coordinate along `axis` at which an edge has the other coordinate `across`, or that of its
// nearer end. The edge must not be parallel to the axis.
static inline double ws_crossing(ws_point from, ws_point to, int axis, double across) {
  const double start = ws_coordinate(from, 1 - axis);
  const double part = (across - start) / (ws_coordinate(to, 1 - axis) - start);
  const double first = ws_coordinate(from, axis);
  return first + (ws_coordinate(to, axis) - first) * WS_MIN(WS_MAX(part, 0.0), 1.0);
}

// Half the chord of a circle at `away` from its centre; 0 outside it.
static inline double ws_half_chord(double radius, double away) {
  return sqrt(WS_MAX(0.0, (radius - away) * (radius + away)));
}

// Positive if the inside is on the left of each edge, with x to the right and y up.
double ws_signed_area(ws_points corners);

// The shares of the way from one point to another between which it is in a box. The first is the
// larger if it misses the box.
ws_interval ws_part_within(const ws_box *box, ws_point from, ws_point to);

// Exact for a long strip.
double ws_thickness_of(const ws_outline *outline);

// Visits the edges of a polygon that is the same as the outline's within `window`, and has few
// edges elsewhere.
typedef void ws_edge_visitor(ws_point from, ws_point to, void *context);
void ws_each_edge(const ws_outline *outline, const ws_box *window, ws_edge_visitor *visit,
                  void *context);
