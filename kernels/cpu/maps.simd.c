#include "kernels/cpu/maps.h"

#include "kernels/bits.h"
#include "kernels/engine/maps.h"

static int64_t map_offset(const ws_tile *tile, int field, int i, int j) {
  const int *columns = tile->layout->axis[0].index_map[WS_REGION_USER].fold + WS_MARGIN;
  return ws_state_offset(tile->layout, field, columns[tile->span[0].load_begin + i] - 1,
                         ws_row_fold(tile, WS_REGION_USER, j) - 1);
}

static uint64_t seal_of(const ws_tile *tile, int field, int j, ws_index_range columns) {
  const double *sums = (const double *)(tile->to + map_offset(tile, field, columns.begin, j));
  uint64_t seal = 0;
  for (int i = 0; i < columns.end - columns.begin; i++) seal += ws_seal(ws_double_bits(sums[i]));
  return seal;
}

void ws_begin_maps(ws_tile *tile, ws_index_range rows, ws_index_range columns) {
  for (int f = WS_PEAK; f < WS_FIELDS; f++) {
    for (int j = rows.begin; tile->layout->field[f].width > 0 && j < rows.end; j++) {
      const int64_t at = map_offset(tile, f, columns.begin, j);
      memcpy(tile->to + at, tile->from + at,
             (size_t)(columns.end - columns.begin) * sizeof(double));
      tile->balance -= seal_of(tile, f, j, columns);
    }
  }
}

WS_INLINE void accumulate_row(int field, double *restrict sums, const real *restrict values,
                              int length, const double *restrict phasors) {
  for (int i = 0; i < length; i++) sums[i] = ws_accumulate(field, sums[i], values[i], phasors);
}

void ws_accumulate_maps(const ws_tile *tile, int steps, ws_index_range rows, ws_index_range columns,
                        const double *phasors) {
  const int length = columns.end - columns.begin;
  for (int f = WS_PEAK; f < WS_PHASOR + 2 * tile->layout->frequency_count; f++) {
    for (int j = rows.begin; tile->layout->field[f].width > 0 && j < rows.end; j++) {
      double *sums = (double *)(tile->to + map_offset(tile, f, columns.begin, j));
      const real *values = ws_ring_row(tile, WS_PRIMARY, steps, j) + columns.begin;
      // With the field a constant, each loop has no branch.
      if (f == WS_PEAK) {
        accumulate_row(WS_PEAK, sums, values, length, NULL);
      } else if (f == WS_SQUARES) {
        accumulate_row(WS_SQUARES, sums, values, length, NULL);
      } else {
        accumulate_row(WS_PHASOR, sums, values, length, phasors + (f - WS_PHASOR));
      }
    }
  }
}

void ws_end_maps(ws_tile *tile, ws_index_range rows, ws_index_range columns) {
  for (int f = WS_PEAK; f < WS_FIELDS; f++) {
    for (int j = rows.begin; tile->layout->field[f].width > 0 && j < rows.end; j++) {
      tile->balance += seal_of(tile, f, j, columns);
    }
  }
}
