// Which nodes a shape covers: those inside it or on its outline.
#pragma once

#include "sim/model/builder.h"

// Returns whether the shape covers any node of line[0] and line[1]. If so, `covered` is 1 at those
// nodes and 0 at the others.
bool ws_shape_cover(const ws_builder *builder, const ws_spec_shape *shape, const ws_line *line,
                    uint8_t *covered);
