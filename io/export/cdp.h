// Sorts the midpoints of a gather's traces into equal bins along x. The bins follow from all the
// shots and receivers of the result, so a trace has the same CDP whichever others are exported.
#pragma once

#include "io/export/gather.h"

typedef struct {
  int32_t trace;   // its place in the file, from 0
  int32_t cdp;     // from 1
  int32_t number;  // within the CDP, from 1 by rising distance
  float distance;  // from source to receiver along x
} ws_binned_trace;

// Lengths include the stretch.
typedef struct {
  double size, first_centre;
  int fold;                 // the most traces in a bin
  ws_binned_trace *traces;  // those of the chosen shots in order, without padding; from malloc
} ws_cdp_bins;

// A `size` of 0 takes the step between midpoints. Free `traces` even after a failure.
wavesim_status ws_cdp_bins_find(const ws_gather *gather, double size, ws_cdp_bins *bins,
                                wavesim_error *error);

static inline double ws_cdp_centre(const ws_cdp_bins *bins, int cdp) {
  return bins->first_centre + (cdp - 1) * bins->size;
}
