// What goes into each entry of a window's tables. A backend supplies only the loops.
// Each function writes entry `i` and returns its seal.
#pragma once

#include "kernels/bits.h"
#include "kernels/gather.h"
#include "kernels/job.h"
#include "kernels/real.h"

// [0, loud_steps * source_count)
WS_INLINE uint64_t ws_write_wavelet(const ws_job *job, int64_t i) {
  const double value = ws_wavelet_value(&job->wavelets[i % job->source_count], job->wavelet_samples,
                                        job->loud_step + i / job->source_count, job->dt);
  job->wavelet_values[i] = value;
  return ws_seal(ws_double_bits(value));
}

// [0, loud_steps * source slots), once the wavelets are written
WS_INLINE uint64_t ws_write_force(const ws_job *job, int64_t i) {
  const ws_slots *sources = &job->slots[WS_SOURCES];
  const ws_slot *slot = &sources->slots[i % sources->count];
  const double *values = job->wavelet_values + i / sources->count * job->source_count;
  const ws_taps *taps = &job->source_taps;
  double sum = 0;
  for (int64_t t = taps->first[slot->node]; t < taps->first[slot->node + 1]; t++) {
    sum = fma(taps->taps[t].weight, values[taps->taps[t].index], sum);
  }
  const real force = ws_narrow(slot->sign * sum);
  ((real *)job->forces)[i] = force;
  return ws_seal(ws_bits(force));
}

// [0, steps * frequency_count)
WS_INLINE uint64_t ws_write_phasor(const ws_job *job, int64_t i) {
  double pair[2];
  ws_phasor(job->frequency[i % job->frequency_count], job->dt,
            job->first_step + 1 + i / job->frequency_count, pair);
  job->phasors[2 * i] = pair[0];
  job->phasors[2 * i + 1] = pair[1];
  return ws_seal(ws_double_bits(pair[0])) + ws_seal(ws_double_bits(pair[1]));
}

// [0, samples * receivers)
WS_INLINE uint64_t ws_write_trace(const ws_job *job, int64_t i) {
  const ws_taps *taps = &job->receiver_taps;
  const int64_t receiver = i % taps->rows;
  const real *probes = (const real *)job->probes + i / taps->rows * job->slots[WS_PROBES].count;
  double sum = 0;
  for (int64_t t = taps->first[receiver]; t < taps->first[receiver + 1]; t++) {
    sum = fma(taps->taps[t].weight, (double)probes[taps->taps[t].index], sum);
  }
  const real sample = ws_narrow(sum);
  ((real *)job->traces)[i] = sample;
  return ws_seal(ws_bits(sample));
}

// The work done by entry `i` of the forces: the force, times v before the step plus v after it.
// The first loud step either starts the window, where `base` has v before it, or has no force.
WS_INLINE double ws_force_work(const ws_job *job, const char *base, int64_t i) {
  const ws_slots *sources = &job->slots[WS_SOURCES];
  const ws_slot *slot = &sources->slots[i % sources->count];
  if (!slot->owned) return 0;
  const int columns = job->axis[0].span_count;
  const int x = job->axis[0].spans[slot->tile % columns].load_begin + slot->x;
  const ws_span *row = &job->axis[1].spans[slot->tile / columns];
  const int y = row->load_begin + slot->y;
  const real *responses = (const real *)job->responses;
  const real *v = (const real *)(base + row->shot * job->shot_bytes + job->field[WS_V].offset);
  const double before =
      i < sources->count ? v[y * job->field[WS_V].pitch + x] : responses[i - sources->count];
  return ws_node_share(job, x, y) * ((const real *)job->forces)[i] * (before + responses[i]);
}
