// The unit in which a survey is computed, checkpointed and written.
#pragma once

#include "base/basics.h"

// Consecutive shots of a survey. A run that is not a survey has a count of 0.
typedef struct {
  int first, count;
} ws_batch;

// The size of the first batch when `shots` are split into as few batches of up to `most` as will
// do, which differ by at most one shot.
static inline int ws_even_batch_size(int shots, int most) {
  return (int)ws_divide_up(shots, ws_divide_up(shots, most));
}
