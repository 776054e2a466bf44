// Random media: white noise on a lattice of knots, smoothed with a Gaussian along each axis.
//
// The knots are half a correlation length apart, in metres, so a finer grid samples the same
// medium. A correlation length under two cells puts a knot on every node instead.
#pragma once

#include "sim/model/builder.h"

void ws_random_field(const ws_builder *builder, const ws_spec_map *map, const ws_line line[2],
                     double *values);
