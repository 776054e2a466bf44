// What goes into each entry of a segment's tables. A backend supplies only the loops.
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
  const ws_wavelet *wavelet = &layout->wavelets[i % layout->source_count];
  const int64_t step = layout->active_step + i / layout->source_count;
  double value = 0;
  for (int64_t j = 0; j < WS_MAX(layout->summed_stretches, 1); j++) {
    value += ws_stretch_sign(j) * ws_wavelet_value(wavelet, layout->wavelet_samples,
                                                   step + j * layout->stretch, layout->dt);
  }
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

WS_INLINE ws_node ws_node_of_point(const ws_layout *layout, const ws_tile_point *point) {
  const int columns = layout->axis[0].span_count;
  const ws_span *row = &layout->axis[1].spans[point->tile / columns];
  const ws_node node = {layout->axis[0].spans[point->tile % columns].load_begin + point->x,
                        row->load_begin + point->y, row->shot};
  return node;
}

// A field of the whole grid, at an owned point.
WS_INLINE real ws_value_at_point(const ws_layout *layout, const char *state, int field,
                                 const ws_tile_point *point) {
  const ws_node node = ws_node_of_point(layout, point);
  const ws_field_layout *place = &layout->field[field];
  const real *values = (const real *)(state + node.shot * layout->shot_bytes + place->offset);
  return values[node.y * place->pitch + node.x];
}

// [0, source points): row -1 of the responses. The first active step either starts from `start`, or
// has no force.
WS_INLINE void ws_write_first_response(const ws_layout *layout, const char *start, int64_t i) {
  const ws_point_list *sources = &layout->points[WS_SOURCES];
  const ws_tile_point *point = &sources->points[i];
  ((real *)layout->responses)[i - sources->count] =
      point->owned ? ws_value_at_point(layout, start, layout->driven, point) : 0;
}

// The work done by entry `i` of the forces: the force, times the sum of the driven field before and
// after the step.
WS_INLINE double ws_force_work(const ws_layout *layout, int64_t i) {
  const ws_point_list *sources = &layout->points[WS_SOURCES];
  const ws_tile_point *point = &sources->points[i % sources->count];
  if (!point->owned) return 0;
  const ws_node node = ws_node_of_point(layout, point);
  const real *responses = (const real *)layout->responses;
  const double before = responses[i - sources->count];
  return ws_node_share(layout, node.x, node.y) * ((const real *)layout->forces)[i] *
         (before + responses[i]);
}

// [0, probe points): 1 if the probe of `sample` differs from `state`.
WS_INLINE uint64_t ws_probe_mismatch(const ws_layout *layout, const char *state, int64_t sample,
                                     int64_t i) {
  const ws_point_list *probes = &layout->points[WS_PROBES];
  const real probe =
      ((const real *)layout->probes)[(sample - layout->first_sample) * probes->count + i];
  return ws_bits(probe) !=
         ws_bits(ws_value_at_point(layout, state, WS_PRIMARY, &probes->points[i]));
}
