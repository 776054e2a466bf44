// The reloads of one batch of shots. Its owner keeps this across them, so that they are bounded.
#pragma once

#include "sim/model/model.h"

typedef struct {
  ws_batch batch;        // for events
  int64_t restart_step;  // that a reload would go back to; the owner keeps it up to date

  // Start at zero.
  int count;              // of reloads since `furthest_step` last rose
  int64_t furthest_step;  // at which damage has been found
} ws_reloads;
