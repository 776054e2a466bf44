// The sentinels, in the order in which they look at a window.
#pragma once

#include "sim/run.h"

typedef struct {
  wavesim_sentinel id;
  const char *name;
  wavesim_status (*check)(ws_run *run, ws_trial *trial, wavesim_error *error);
  bool model_can_trip;  // the others fire only if the machine is at fault
  const char *catches;  // what goes unseen without it
  const char *misses;   // what goes unseen even with it, and by all the others; or NULL
} ws_sentinel;

extern const ws_sentinel ws_sentinels[];  // ends with {0}

const ws_sentinel *ws_sentinel_of(wavesim_sentinel id);
