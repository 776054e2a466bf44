// The weights of ws_wavelet_resampled depend only on the distance from a step to the first sample
// that it reads. Where the step divides the samples' interval, few distances occur, so the weights
// are cached by its bits.
#include "sim/model/resampler.h"

#include <stdlib.h>

#include "kernels/bits.h"

enum { MOST_SLOTS = 256, CACHED_WEIGHTS = 1 << 14 };

typedef struct {
  const ws_wavelet *wavelet;
  double dt, stretch;
  int64_t slots, width;
  double *weights;  // [slot][width]
  struct {
    double distance;
    int64_t count;
  } cached[MOST_SLOTS];
} resampler;

// The samples that one step reads.
typedef struct {
  int64_t first, count;
  const double *weights;
} knots;

static bool is_resampled(const ws_wavelet *wavelet) {
  return wavelet->wave == WS_WAVE_SAMPLES && wavelet->listed_steps == 0;
}

static double stretch_of(const ws_wavelet *wavelet, double dt) {
  return WS_MAX(1.0, dt * wavelet->sample_rate);
}

static wavesim_status open_resampler(const ws_wavelet *wavelet, double dt, resampler *self,
                                     wavesim_error *error) {
  *self = (resampler){wavelet, dt, .stretch = stretch_of(wavelet, dt)};
  const double widest = 2.0 * WS_KNOT_REACH * self->stretch + 2.0;
  self->width = (int64_t)WS_MIN((double)wavelet->sample_count + 1.0, widest);
  self->slots = WS_MAX(1, WS_MIN(CACHED_WEIGHTS / self->width, MOST_SLOTS));
  self->weights = malloc((size_t)(self->slots * self->width) * sizeof *self->weights);
  return self->weights ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}

static knots knots_at(resampler *self, int64_t step) {
  const ws_wavelet *wavelet = self->wavelet;
  if (step < wavelet->first_step || step >= wavelet->end_step) return (knots){0};
  const double position = ((double)step * self->dt - wavelet->delay) * wavelet->sample_rate;
  const double reach = self->stretch * WS_KNOT_REACH;
  const double first = WS_MAX(0.0, ceil(position - reach));
  const double end = ceil(WS_MIN((double)wavelet->sample_count, position + reach));
  if (end <= first) return (knots){0};
  const double distance = position - first;  // exact
  const int64_t slot = (int64_t)(ws_mix(ws_double_bits(distance)) % (uint64_t)self->slots);
  const int64_t count = (int64_t)(end - first);
  double *weights = self->weights + slot * self->width;
  if (self->cached[slot].distance != distance || self->cached[slot].count < count) {
    for (int64_t k = 0; k < count; k++) {
      weights[k] = ws_knot_weight((distance - (double)k) / self->stretch);
    }
    self->cached[slot].distance = distance;
    self->cached[slot].count = count;
  }
  return (knots){(int64_t)first, count, weights};
}

wavesim_status ws_wavelet_values(const ws_wavelet *wavelet, const double *samples, double dt,
                                 ws_sample_span steps, double *values, wavesim_error *error) {
  if (!is_resampled(wavelet)) {
#pragma omp parallel for if (steps.end - steps.first > 1024)
    for (int64_t step = steps.first; step < steps.end; step++) {
      values[step - steps.first] = ws_wavelet_value(wavelet, samples, step, dt);
    }
    return WAVESIM_OK;
  }
  resampler self;
  WS_TRY(open_resampler(wavelet, dt, &self, error));
  for (int64_t step = steps.first; step < steps.end; step++) {
    const knots read = knots_at(&self, step);
    const double *from = samples + wavelet->first_sample + read.first;
    double sum = 0.0;
    for (int64_t k = 0; k < read.count; k++) sum += read.weights[k] * from[k];
    values[step - steps.first] = wavelet->amplitude * (sum / self.stretch);
  }
  free(self.weights);
  return WAVESIM_OK;
}

// The step of a position among the samples, rounded down and kept within the wavelet's own steps.
static int64_t step_of(const ws_wavelet *wavelet, double dt, double position) {
  const double step = floor((wavelet->delay + position / wavelet->sample_rate) / dt);
  return (int64_t)WS_MAX((double)wavelet->first_step, WS_MIN(step, (double)wavelet->end_step));
}

ws_sample_span ws_sounding_steps(const ws_wavelet *wavelet, const double *samples, double dt,
                                 double least) {
  if (!is_resampled(wavelet)) {
    return (ws_sample_span){wavelet->first_step, wavelet->end_step};
  }
  samples += wavelet->first_sample;
  int64_t first = 0, end = wavelet->sample_count;
  while (first < end && fabs(samples[first]) <= least) first++;
  while (first < end && fabs(samples[end - 1]) <= least) end--;
  if (first == end) return (ws_sample_span){wavelet->first_step, wavelet->first_step};
  const double reach = stretch_of(wavelet, dt) * WS_KNOT_REACH;
  return (ws_sample_span){step_of(wavelet, dt, (double)first - reach),
                          WS_MIN(step_of(wavelet, dt, (double)end + reach) + 2, wavelet->end_step)};
}

wavesim_status ws_transpose_resampling(const ws_wavelet *wavelet, double dt, ws_sample_span steps,
                                       int64_t count, const double *by_value, double *by_sample,
                                       wavesim_error *error) {
  resampler self;
  WS_TRY(open_resampler(wavelet, dt, &self, error));
  memset(by_sample, 0, (size_t)(count * wavelet->sample_count) * sizeof *by_sample);
  for (int64_t step = steps.first; step < steps.end; step++) {
    const knots read = knots_at(&self, step);
    for (int64_t w = 0; w < count; w++) {
      const double share = wavelet->amplitude * *by_value++ / self.stretch;
      double *to = by_sample + w * wavelet->sample_count + read.first;
      for (int64_t k = 0; k < read.count; k++) to[k] += read.weights[k] * share;
    }
  }
  free(self.weights);
  return WAVESIM_OK;
}
