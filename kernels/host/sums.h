// Adds one thread's sums over a field to those of the state.
#pragma once

#include "kernels/engine/measure.h"

static inline void ws_add_field_sums(ws_state_sums *sums, int field, const ws_field_sums *part) {
  sums->checksum[field] += part->checksum;
  sums->seal += part->seal;
  sums->bad_key = WS_MAX(sums->bad_key, part->bad_key);
  sums->peak_key = WS_MAX(sums->peak_key, part->peak_key);
}
