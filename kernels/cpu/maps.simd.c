#include "kernels/cpu/maps.h"

#include "kernels/bits.h"
#include "kernels/engine/maps.h"

static int64_t map_offset(const ws_tile *tile, int field, int i, int j) {
  const int *columns = tile->layout->axis[0].index_map[WS_REGION_USER].fold + WS_MARGIN;
  return ws_state_offset(tile->layout, field, columns[tile->span[0].load_begin + i] - 1,
                         ws_row_fold(tile, WS_REGION_USER, j) - 1);
}

// Between `begin` and `end` the balance counts a sum as one 64-bit word, which is quicker to add
// than its seal. This is the change from that to seals.
static uint64_t seals_less_words(const ws_tile *tile, int field, int j, ws_index_range columns) {
  const double *sums = (const double *)(tile->to + map_offset(tile, field, columns.begin, j));
  uint64_t total = 0;
  for (int i = 0; i < columns.end - columns.begin; i++) {
    total += ws_seal(ws_double_bits(sums[i])) - ws_double_bits(sums[i]);
  }
  return total;
}

void ws_begin_maps(ws_tile *tile, ws_index_range rows, ws_index_range columns) {
  for (int f = WS_PEAK; f < WS_FIELDS; f++) {
    for (int j = rows.begin; tile->layout->field[f].width > 0 && j < rows.end; j++) {
      const int64_t at = map_offset(tile, f, columns.begin, j);
      memcpy(tile->to + at, tile->from + at,
             (size_t)(columns.end - columns.begin) * sizeof(double));
      tile->balance -= seals_less_words(tile, f, j, columns);
    }
  }
}

// Returns the change to the balance, which is from a second computation if the window is checked.
WS_INLINE uint64_t accumulate_row(const ws_layout *layout, int field, double *restrict sums,
                                  const real *restrict values, int length,
                                  const double *restrict phasors) {
  if (!layout->checked) {
    for (int i = 0; i < length; i++) sums[i] = ws_accumulate(field, sums[i], values[i], phasors);
    return 0;
  }
  const int zero = layout->zero;
  uint64_t change = 0;
  for (int i = 0; i < length; i++) {
    const double sum = sums[i];
    const double again = ws_accumulate(field, sum, (values + zero)[i], phasors + zero);
    sums[i] = ws_accumulate(field, sum, values[i], phasors);
    change += ws_double_bits(again) - ws_double_bits(sum);
  }
  return change;
}

// The same for one mechanism's lags.
WS_INLINE uint64_t follow_row(const ws_layout *layout, int mechanism, double *restrict followers,
                              double *restrict squares, const real *restrict values, int length,
                              int64_t step) {
  const int zero = layout->zero;
  const int64_t from = layout->map_from[1];
  const double rate = layout->stencil.rate[mechanism];
  const double rate_again = layout->stencil.rate[mechanism + zero];
  uint64_t change = 0;
  for (int i = 0; i < length; i++) {
    const ws_lag before = {followers[i], squares[i]};
    const ws_lag again = ws_follow(before, rate_again, (values + zero)[i], step, from);
    const ws_lag after = ws_follow(before, rate, values[i], step, from);
    followers[i] = after.follower;
    squares[i] = after.squares;
    change += ws_double_bits(again.follower) - ws_double_bits(before.follower) +
              ws_double_bits(again.squares) - ws_double_bits(before.squares);
  }
  return change;
}

// Injects the layout's wrong sum, if it is among the `length` from byte `at` of the tile's shot.
static void miscompute_sum(const ws_tile *tile, int64_t at, int length) {
  const ws_layout *layout = tile->layout;
  const int64_t wrong_at = layout->wrong.map_offset - tile->span[1].shot * layout->shot_bytes;
  if (wrong_at < at || wrong_at >= at + (int64_t)length * WS_FLOAT64) return;
  double *sum = (double *)(tile->to + wrong_at);
  *sum = ws_flip_bits(*sum, layout->wrong.map_bits);
}

static void accumulate_lags(ws_tile *tile, int steps, int64_t step, ws_index_range rows,
                            ws_index_range columns) {
  const ws_layout *layout = tile->layout;
  const int length = columns.end - columns.begin;
  for (int j = rows.begin; j < rows.end; j++) {
    const real *values = ws_ring_row(tile, WS_PRIMARY, steps, j) + columns.begin;
    for (int m = 0; m < WS_MECHANISMS; m++) {
      const int64_t at[2] = {map_offset(tile, WS_LAG + 2 * m, columns.begin, j),
                             map_offset(tile, WS_LAG + 2 * m + 1, columns.begin, j)};
      double *followers = (double *)(tile->to + at[0]), *squares = (double *)(tile->to + at[1]);
      tile->balance += follow_row(layout, m, followers, squares, values, length, step);
      for (int k = 0; k < 2 && step == layout->wrong.map_step; k++) {
        miscompute_sum(tile, at[k], length);
      }
    }
  }
}

void ws_accumulate_maps(ws_tile *tile, int steps, int64_t step, ws_index_range rows,
                        ws_index_range columns) {
  const ws_layout *layout = tile->layout;
  const int length = columns.end - columns.begin, stride = 2 * layout->frequency_count;
  const double *phasors = layout->phasors + (step - 1 - layout->first_step) * stride;
  for (int f = WS_PEAK; f < WS_LAG; f = ws_next_map(f, layout->frequency_count)) {
    if (step < layout->map_from[!ws_is_peak(f)]) continue;
    for (int j = rows.begin; layout->field[f].width > 0 && j < rows.end; j++) {
      const int64_t at = map_offset(tile, f, columns.begin, j);
      double *sums = (double *)(tile->to + at);
      const real *values = ws_ring_row(tile, WS_PRIMARY, steps, j) + columns.begin;
      // With the field a constant, each loop has no branch.
      if (f == WS_PEAK) {
        tile->balance += accumulate_row(layout, WS_PEAK, sums, values, length, phasors);
      } else if (f == WS_PEAK_NEGATIVE) {
        tile->balance += accumulate_row(layout, WS_PEAK_NEGATIVE, sums, values, length, phasors);
      } else if (f == WS_SQUARES) {
        tile->balance += accumulate_row(layout, WS_SQUARES, sums, values, length, phasors);
      } else {
        tile->balance +=
            accumulate_row(layout, WS_PHASOR, sums, values, length, phasors + (f - WS_PHASOR));
      }
      if (step == layout->wrong.map_step) miscompute_sum(tile, at, length);
    }
  }
  if (layout->field[WS_LAG].width > 0) accumulate_lags(tile, steps, step, rows, columns);
}

void ws_end_maps(ws_tile *tile, ws_index_range rows, ws_index_range columns) {
  for (int f = WS_PEAK; f < WS_FIELDS; f++) {
    for (int j = rows.begin; tile->layout->field[f].width > 0 && j < rows.end; j++) {
      tile->balance += seals_less_words(tile, f, j, columns);
    }
  }
}
