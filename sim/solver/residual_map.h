// The residuals of superposition over the whole grid, and where they stand out most.
#pragma once

#include <math.h>

#include "kernels/superposition.h"
#include "sim/comm/comm.h"

typedef struct {
  int side, count[2], shots;  // of the regions
  bool wraps[2];              // the axis may be periodic
  double reach;               // how many nodes a rounding error can have travelled
  ws_residual *regions;       // [shot][y][x]
  double *loudest, *scratch;  // likewise: the largest size within reach
} ws_residual_map;

// Collective. Puts the ranks' regions together, and shares `source_energy` among the regions of
// this rank's sources. Release the map even after a failure.
wavesim_status ws_residual_map_make(const ws_problem *problem, ws_comm *comm,
                                    const ws_residuals *own, double source_energy, double reach,
                                    ws_residual_map *map, wavesim_error *error);
void ws_residual_map_release(ws_residual_map *map);

// Nodes here are counted in the whole grid.
double ws_residual_map_loudest(const ws_residual_map *map, ws_node node);

// The largest ratio of a residual to the loudest size within reach, or NaN, among the regions and
// all larger squares of them. `peak` is the middle of the worst region. This uses the map up.
double ws_residual_map_worst(ws_residual_map *map, ws_node *peak);

// Whether `ratio` is to replace `worst`. NaN is the worst of all.
static inline bool ws_is_worse(double ratio, double worst) {
  return !isnan(worst) && !(ratio <= worst);
}
