// Results cover the whole grid, so fields that were computed on apertures are widened with zeros.
#pragma once

#include "io/result.h"
#include "sim/model/model.h"

// `own` has all rows of each shot's aperture. Fills `wide`, which is [shot][row][column], with the
// `wanted` nodes of the whole grid.
void ws_widen_band(const ws_model *model, const ws_result_band *own, ws_lattice wanted,
                   ws_array *wide);
