// The maps of one tile. A pass keeps the primary field of each of its steps, and adds them to the
// maps at its end. Each sum is computed twice: one result is stored, and the other sealed.
#pragma once

#include "kernels/cuda/tiles/context.cuh"
#include "kernels/engine/maps.h"

namespace ws {
namespace {

// The index in the maps of a span's `offset`-th position; -1 unless it is an own node of the
// user's.
WS_DEVICE int user_index(const ws_layout &layout, int axis, const ws_span &span, int offset) {
  const int position = span.load_begin + offset;
  if (position < span.begin || position >= span.end) return -1;
  return layout.axis[axis].index_map[WS_REGION_USER].fold[WS_MARGIN + position] - 1;
}

// One node's maps during a pass.
struct MappedNode {
  const ws_layout &layout;
  int i, j;
  const real *values;  // after each step of the pass, `stride` apart
  int stride, steps;
  int64_t first_step;
  const char *from;
  char *to;
  int64_t wrong_at;  // the offset of an injected wrong sum, or -1
  uint64_t balance;

  WS_DEVICE int64_t offset(int field) const {
    const ws_field_layout &place = layout.field[field];
    return place.offset + (j * place.pitch + i) * int64_t{sizeof(double)};
  }

  WS_DEVICE double load(int field) {
    const double sum = *reinterpret_cast<const double *>(from + offset(field));
    balance -= ws_seal(ws_double_bits(sum));
    return sum;
  }

  WS_DEVICE void store(int field, double sum, double again) {
    const int64_t at = offset(field);
    if (at == wrong_at) sum = ws_flip_bits(sum, layout.wrong.map_bits);
    *reinterpret_cast<double *>(to + at) = sum;
    balance += ws_seal(ws_double_bits(again));
  }

  // How many of the pass's steps come before `step`.
  WS_DEVICE int steps_before(int64_t step) const {
    return int(min(max(step - 1 - first_step, int64_t{0}), int64_t{steps}));
  }

  WS_DEVICE void accumulate(int field) {
    const int pitch = 2 * layout.frequency_count;
    const double *phasors = layout.phasors + (first_step - layout.first_step) * pitch;
    const int early = steps_before(layout.map_from[!ws_is_peak(field)]);
    double sum = load(field), again = sum;
    for (int s = early, same = early + layout.zero; s < steps; s++, same++) {
      sum = ws_accumulate(field, sum, values[s * stride], phasors + s * pitch);
      again = ws_accumulate(field, again, values[same * stride], phasors + same * pitch);
    }
    store(field, sum, again);
  }

  WS_DEVICE void follow(int mechanism) {
    const int field = WS_LAG + 2 * mechanism, early = steps_before(1);
    const int64_t start = layout.map_from[1];
    const double *rate = layout.stencil.rate + mechanism;
    ws_lag lag = {load(field), load(field + 1)}, again = lag;
    for (int s = early, same = early + layout.zero; s < steps; s++, same++) {
      lag = ws_follow(lag, rate[0], values[s * stride], first_step + s + 1, start);
      again =
          ws_follow(again, rate[layout.zero], values[same * stride], first_step + same + 1, start);
    }
    store(field, lag.follower, again.follower);
    store(field + 1, lag.squares, again.squares);
  }
};

// Adds the primary field of each step of the pass, from `history`, to the maps of the tile's own
// nodes. Returns this thread's change to the balance. Takes all of `history` out of the tables'
// seal again, reading each cell after its last use.
__device__ __noinline__ uint64_t accumulate_maps(const ws_layout &layout, const real *history,
                                                 int tile_width, int tile_cells, int64_t first_step,
                                                 int steps, const char *from, char *to) {
  const ws_span column = context.span[0], row = context.span[1];
  const int64_t wrong_step = layout.wrong.map_step - first_step;
  const int64_t wrong_at = wrong_step > 0 && wrong_step <= steps
                               ? layout.wrong.map_offset - row.shot * layout.shot_bytes
                               : -1;
  uint64_t balance = 0, loaded = 0;
  __syncthreads();
  for (int cell = thread_index(); cell < tile_cells; cell += kThreads) {
    const int i = user_index(layout, 0, column, cell % tile_width);
    const int j = user_index(layout, 1, row, cell / tile_width);
    const real *values = history + cell;
    if (i >= 0 && j >= 0) {
      MappedNode node{layout, i, j, values, tile_cells, steps, first_step, from, to, wrong_at, 0};
      for (int f = WS_PEAK; f < WS_LAG; f = ws_next_map(f, layout.frequency_count)) {
        if (layout.field[f].width > 0) node.accumulate(f);
      }
      for (int m = 0; layout.field[WS_LAG].width > 0 && m < WS_MECHANISMS; m++) node.follow(m);
      balance += node.balance;
    }
    for (int s = 0; s < steps; s++) loaded += ws_seal(ws_bits(values[s * tile_cells]));
  }
  context.table_seal[thread_index()] -= loaded;
  return balance;
}

}  // namespace
}  // namespace ws
