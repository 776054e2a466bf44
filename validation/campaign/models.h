// Random stable models of every kind, as the text of a config.
#pragma once

#include "base/basics.h"

typedef enum {
  FOR_FAULTS,  // small, and every receiver has time to hear the wave
  FOR_ALARMS,  // of any size, length and time step, resolved or not
} purpose;

// The model that `seed` picks, with its sources and its initial field multiplied by `gain`. Free
// the text. NULL if memory runs out.
char *random_model(uint64_t seed, purpose use, double gain);
