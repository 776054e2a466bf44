// Which of some overlapping shapes shows where in a box, however thin they are.
#pragma once

#include "sim/model/gauss.h"
#include "sim/model/maps.h"
#include "sim/model/outline.h"

// The shapes that may show in a box.
typedef struct {
  const ws_builder *builder;
  const ws_outlines *outlines;
  int base;  // the last that covers all of the box, or WS_BACKGROUND
  int count;
  int16_t *above;  // the later ones that may cover a part of it, the last first
} ws_shape_stack;

// The stack of a box that lies in that of `outer`; its `above` is `room`. The box must lie in the
// cells of one row, and `nodes` are theirs.
ws_shape_stack ws_stack_within(const ws_shape_stack *outer, const ws_box *box, ws_rect nodes,
                               int16_t *room);

// Visits stretches of x in each of which one shape shows, or WS_BACKGROUND. Each stands for a strip
// of that height, in a rule that integrates polynomials of degree 3 in x and y over what shows.
// The rule is exact for straight outlines, unless they cross in the box or dozens crowd it.
typedef void ws_span_visitor(int shape, ws_interval x, double y, double height, void *context);
void ws_each_span(const ws_shape_stack *stack, const ws_box *box, ws_span_visitor *visit,
                  void *context);
