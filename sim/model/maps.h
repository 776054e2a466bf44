// The values of a map: constant, from an array, or generated.
#pragma once

#include "sim/model/builder.h"

enum { WS_BACKGROUND = -1 };  // in place of a shape's index: the medium's own maps

// The map of a property that a shape sets, or that the medium has beneath all shapes.
ws_spec_map ws_map_of(const ws_builder *builder, int shape, ws_property property);

bool ws_is_valid(ws_property property, double value);

// Evaluates a map that is not absent on the nodes of line[0] and line[1]. (Declared as an array,
// `line` draws a false warning from GCC 12 under the sanitizers.)
void ws_map_fill(const ws_builder *builder, const ws_spec_map *map, const ws_line *line,
                 double *values);
