// What each cell adds to the sums of a state. A backend supplies only the loops, and the physics
// the energy.
#pragma once

#include "kernels/engine/keys.h"
#include "kernels/engine/layout.h"
#include "kernels/real.h"

// Partial sums for one field. Keys combine by maximum, and the rest by addition.
typedef struct {
  uint64_t checksum, seal, bad_key, peak_key;
} ws_field_sums;

// The index that the first cell of a row has in checksums.
WS_INLINE int64_t ws_row_index(const ws_field_layout *place, int shot, int y) {
  return place->first_index + shot * place->shot_cells + (int64_t)y * place->width;
}

// `state` is a whole copy, and `y` an own row. Keys count the cells as they lie in a ws_state.
WS_INLINE void ws_measure_cell(const ws_layout *layout, const char *state, int field, int shot,
                               int x, int y, ws_field_sums *found) {
  const ws_field_layout *place = &layout->field[field];
  const int64_t index = ((int64_t)shot * place->height + y) * place->width + x;
  state += shot * layout->shot_bytes;
  const uint64_t bits = ws_bits_at(state + place->offset, place->size, y * place->pitch + x);
  const uint64_t exponent = place->size == 4 ? 0x7f800000U : 0x7ff0000000000000U;
  found->checksum += ws_cell_checksum(field, ws_row_index(place, shot, y) + x, bits);
  found->seal += ws_seal(bits) * (uint64_t)ws_index_map_of(layout, field, 0)->readers[x] *
                 (uint64_t)ws_index_map_of(layout, field, 1)->readers[y];
  if ((bits & exponent) == exponent) {
    const uint64_t key = ws_key((uint64_t)(WS_FIELDS - field), index);
    found->bad_key = WS_MAX(found->bad_key, key);
  }
  if (field == WS_PRIMARY) {
    const real value = ((const real *)(state + place->offset))[y * place->pitch + x];
    const uint64_t key = ws_key(ws_magnitude_rank(value), index);
    found->peak_key = WS_MAX(found->peak_key, key);
  }
}
