// The values of a map: constant, from an array, or generated.
#pragma once

#include "sim/model/builder.h"

// Evaluates a map that is not absent on the nodes of line[0] and line[1]. (Declared as an array,
// `line` draws a false warning from GCC 12 under the sanitizers.)
void ws_map_fill(const ws_builder *builder, const ws_spec_map *map, const ws_line *line,
                 double *values);
