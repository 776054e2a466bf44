// The unit in which a survey is computed, checkpointed and written.
#pragma once

// Consecutive shots of a survey. A run that is not a survey has a count of 0.
typedef struct {
  int first, count;
} ws_batch;
