// What goes into each entry of a window's tables. A backend supplies only the loops.
// Each function writes entry `i` and returns its seal. Phasors and traces are computed twice: one
// result is stored and the other sealed, so that a wrong one breaks the seal.
#pragma once

#include "kernels/bits.h"
#include "kernels/engine/layout.h"
#include "kernels/engine/maps.h"
#include "kernels/real.h"

// Stores the bits of number `i`, of `size` bytes, and returns the seal of what it has stored.
WS_INLINE uint64_t ws_store_entry(const ws_layout *layout, void *table, int size, int64_t i,
                                  uint64_t bits) {
  if ((char *)table + i * size == layout->wrong.entry) bits ^= layout->wrong.entry_bits;
  ws_put_bits(table, size, i, bits);
  return ws_seal(bits);
}

// [0, active_steps * source_count)
WS_INLINE uint64_t ws_write_wavelet(const ws_layout *layout, int64_t i) {
  const double value =
      ws_wavelet_value(&layout->wavelets[i % layout->source_count], layout->wavelet_samples,
                       layout->active_step + i / layout->source_count, layout->dt);
  return ws_store_entry(layout, layout->wavelet_values, sizeof value, i, ws_double_bits(value));
}

// [0, active_steps * source points), once the wavelets are written
WS_INLINE uint64_t ws_write_force(const ws_layout *layout, int64_t i) {
  const ws_point_list *sources = &layout->points[WS_SOURCES];
  const ws_tile_point *point = &sources->points[i % sources->count];
  const double *values = layout->wavelet_values + i / sources->count * layout->source_count;
  const ws_taps *taps = &layout->source_taps;
  double sum = 0;
  for (int64_t t = taps->first[point->node]; t < taps->first[point->node + 1]; t++) {
    sum = fma(taps->taps[t].weight, values[taps->taps[t].index], sum);
  }
  const real force = ws_narrow(point->sign * sum);
  return ws_store_entry(layout, layout->forces, sizeof force, i, ws_bits(force));
}

WS_INLINE void ws_phasor_entry(const ws_layout *layout, int64_t i, double pair[2]) {
  ws_phasor(layout->frequency[i % layout->frequency_count], layout->dt,
            layout->first_step + 1 + i / layout->frequency_count, pair);
}

// [0, steps * frequency_count)
WS_INLINE uint64_t ws_write_phasor(const ws_layout *layout, int64_t i) {
  double pair[2], again[2];
  ws_phasor_entry(layout, i, pair);
  ws_phasor_entry(layout, i + layout->zero, again);
  for (int k = 0; k < 2; k++) {
    ws_store_entry(layout, layout->phasors, sizeof *pair, 2 * i + k, ws_double_bits(pair[k]));
  }
  return ws_seal(ws_double_bits(again[0])) + ws_seal(ws_double_bits(again[1]));
}

// [0, samples * receivers)
WS_INLINE uint64_t ws_write_trace(const ws_layout *layout, int64_t i) {
  const ws_taps *taps = &layout->receiver_taps;
  const int64_t receiver = i % taps->rows;
  const real *probes =
      (const real *)layout->probes + i / taps->rows * layout->points[WS_PROBES].count;
  double sum = 0, again = 0;
  for (int64_t t = taps->first[receiver]; t < taps->first[receiver + 1]; t++) {
    const ws_tap *tap = &taps->taps[t], *same = tap + layout->zero;
    sum = fma(tap->weight, (double)probes[tap->index], sum);
    again = fma(same->weight, (double)probes[same->index], again);
  }
  ws_store_entry(layout, layout->traces, sizeof(real), i, ws_bits(ws_narrow(sum)));
  return ws_seal(ws_bits(ws_narrow(again)));
}

// The work done by entry `i` of the forces: the force, times the sum of the driven field before and
// after the step. The first active step either starts the window, so that `base` has the field
// before it, or has no force.
WS_INLINE double ws_force_work(const ws_layout *layout, const char *base, int64_t i) {
  const ws_point_list *sources = &layout->points[WS_SOURCES];
  const ws_tile_point *point = &sources->points[i % sources->count];
  if (!point->owned) return 0;
  const int columns = layout->axis[0].span_count;
  const int x = layout->axis[0].spans[point->tile % columns].load_begin + point->x;
  const ws_span *row = &layout->axis[1].spans[point->tile / columns];
  const int y = row->load_begin + point->y;
  const real *responses = (const real *)layout->responses;
  const real *driven =
      (const real *)(base + row->shot * layout->shot_bytes + layout->field[layout->driven].offset);
  const double before = i < sources->count ? driven[y * layout->field[layout->driven].pitch + x]
                                           : responses[i - sources->count];
  return ws_node_share(layout, x, y) * ((const real *)layout->forces)[i] * (before + responses[i]);
}
