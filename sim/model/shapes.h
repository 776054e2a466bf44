// Which nodes a shape covers: those inside it or on its outline.
#pragma once

#include "sim/model/outline.h"

// A position within this many metres of an outline is on it.
static inline double ws_outline_slack(const ws_builder *builder) {
  return WS_SNAP * WS_MIN(builder->spacing[0], builder->spacing[1]);
}

static inline bool ws_mask_covers(const ws_builder *builder, const ws_spec_shape *shape, int x,
                                  int y) {
  const ws_array *mask = builder->spec->arrays[shape->array].values;
  return (ws_array_get(mask, ws_array_row_start(mask, y) + x) != 0.0) != shape->invert;
}

// A box that holds the cells of the nodes of line[0] and line[1], with room to spare.
ws_box ws_surroundings(const ws_builder *builder, const ws_line *line);

// Sets `covered` to 1 at the nodes of line[0] and line[1] that the shape covers, and to 0 at the
// others. Returns whether it covers any.
bool ws_shape_cover(const ws_builder *builder, const ws_outline *outline, const ws_line *line,
                    uint8_t *covered);
