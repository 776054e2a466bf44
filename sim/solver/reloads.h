// The reloads of one batch of shots. Its owner keeps this across them, so that they are bounded.
#pragma once

#include "sim/model/model.h"

typedef struct {
  ws_batch batch;        // for events
  int64_t restart_step;  // that a reload would go back to; the owner keeps it up to date

  // Start at zero.
  int count;              // since damage was last found further on than before
  int64_t furthest_step;  // at which any was found
} ws_reloads;
