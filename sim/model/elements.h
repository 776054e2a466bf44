// The elements of an array: how each lies, and the points over which one of finite width is spread.
#pragma once

#include "sim/model/curve.h"

// Sets `*elements`, which is from malloc and is to be freed even on failure. The points may be in
// any order. Unless the face has a width and a direction, a lone point and points that form no
// curve are refused, citing `origin`.
wavesim_status ws_find_elements(const ws_builder *builder, ws_points points, ws_shift shift,
                                ws_spec_face face, ws_origin origin, ws_element **elements,
                                wavesim_error *error);

static inline ws_point ws_element_normal(const ws_element *element) {
  return (ws_point){-element->along.y, element->along.x};
}

// The nearest point of the grid, after wrapping round periodic sides.
ws_point ws_onto_grid(const ws_builder *builder, ws_point point);

// Whether the elements surround their centroid, as half a ring or more does. If so, they are turned
// so that their normals point inward.
bool ws_turn_inward(ws_element *elements, int64_t count);

// The part of an element's face that is on the grid, as the points of a quadrature rule. An element
// without width is one point.
typedef struct {
  int64_t count;
  double share;  // of the whole face, that each point stands for

  // Private.
  const ws_builder *builder;
  ws_element element;
  double first, panel;
} ws_face_points;

// The element's middle must be on the grid.
ws_face_points ws_points_of_face(const ws_builder *builder, const ws_element *element,
                                 double width);
ws_point ws_face_point(const ws_face_points *points, int64_t index);
