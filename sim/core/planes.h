// Takes planes, which have a number for each node of a shot's grid, to the caller's arrays.
#pragma once

#include "sim/core/runner.h"

// The nodes that a shot is stepped on, in the type of the array that they go to.
typedef struct {
  const ws_device *device;  // the runner's device or its host
  const char *first;
  size_t pitch;  // in bytes
  int shot;      // in the batch
} ws_plane_source;

// Fills output[index], which is [ny][nx] and zero outside the shot's aperture, and checks the copy.
// Adds the plane's word sum to `sum`.
wavesim_status ws_deliver_plane(ws_runner *runner, ws_plane_source from,
                                const wavesim_output *output, int64_t index, uint64_t *sum,
                                wavesim_error *error);
