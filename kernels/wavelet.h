// What a source emits, as a pure function of the step, with the same bits on host and device.
#pragma once

#include "kernels/random.h"

// With t the time since `delay`, and a = (pi frequency t)^2:
typedef enum {
  WS_WAVE_RICKER,    // (1 - 2 a) exp(-a)
  WS_WAVE_GAUSSIAN,  // exp(-a)
  WS_WAVE_TONE,      // sin(2 pi (phase + frequency t + sweep t^2 / 2)), gated: sine, burst, chirp
  WS_WAVE_NOISE,     // Gaussian, of unit RMS, flat over `bandwidth` around `frequency`, gated
  WS_WAVE_SAMPLES,   // a table that starts at t = 0, resampled
} ws_wave;

// It has no pointers and no padding, so it can be hashed and copied to a device as it is.
typedef struct {
  int64_t wave;                  // a ws_wave
  int64_t first_step, end_step;  // the value is exactly zero outside [first_step, end_step)
  double amplitude, delay, frequency;
  double length, ramp;  // the gate: open from t = 0 to `length`, rising and falling over `ramp`
  double phase;         // in turns
  double sweep, bandwidth;
  uint64_t seed;
  int64_t first_sample, sample_count;
  double sample_rate;
  double smoothing;  // noise is the mean of its values this long before and after the time
  // The values of its first steps may be listed among the samples, in place of the formula.
  int64_t first_listed, listed_steps;
} ws_wavelet;

// Noise and tables are interpolated from this many knots on either side.
enum { WS_KNOT_REACH = 16 };

WS_INLINE double ws_knot_weight(double distance) {
  return ws_windowed_sinc(distance, WS_KNOT_REACH, 12.0);
}

WS_INLINE double ws_wavelet_gate(const ws_wavelet *wavelet, double time) {
  const double inside = WS_MIN(time, wavelet->length - time);
  if (inside < 0.0) return 0.0;
  if (inside >= wavelet->ramp) return 1.0;
  const double root = ws_sine_of_turns(0.25 * inside / wavelet->ramp);
  return root * root;
}

// A carrier whose complex amplitude is white noise on knots 1 / bandwidth apart. For time >= 0.
WS_INLINE double ws_wavelet_noise(const ws_wavelet *wavelet, double time) {
  const double position = time * wavelet->bandwidth + WS_KNOT_REACH;
  const int64_t before = (int64_t)position;
  double carrier[2], sum = 0.0;
  ws_turn(wavelet->frequency * time, &carrier[0], &carrier[1]);
  for (int64_t knot = before - WS_KNOT_REACH + 1; knot <= before + WS_KNOT_REACH; knot++) {
    double normal[2];
    ws_random_normals(wavelet->seed, 0, (uint64_t)knot, normal);
    const double drawn = normal[0] * carrier[0] + normal[1] * carrier[1];
    sum += ws_knot_weight(position - (double)knot) * drawn;
  }
  const double rms = 0.98026;  // of the interpolated noise, when that of the knots is 1
  return sum / rms;
}

WS_INLINE double ws_wavelet_smoothed_noise(const ws_wavelet *wavelet, double time) {
  const int count = wavelet->smoothing > 0.0 ? 2 : 1;
  double sum = 0.0;
  for (int i = 0; i < count; i++) {
    sum += ws_wavelet_noise(wavelet, time + (2 * i - 1) * wavelet->smoothing);
  }
  return sum / count;
}

// A table that is sampled more finely than dt is low-pass filtered, so that it does not alias.
WS_INLINE double ws_wavelet_resampled(const ws_wavelet *wavelet, const double *samples, double time,
                                      double dt) {
  const double position = time * wavelet->sample_rate;
  const double stretch = WS_MAX(1.0, dt * wavelet->sample_rate);
  const double first = WS_MAX(0.0, ceil(position - stretch * WS_KNOT_REACH));
  const double end = WS_MIN((double)wavelet->sample_count, position + stretch * WS_KNOT_REACH);
  double sum = 0.0;
  for (int64_t knot = (int64_t)first; (double)knot < end; knot++) {
    const double weight = ws_knot_weight((position - (double)knot) / stretch);
    sum += weight * samples[wavelet->first_sample + knot];
  }
  return sum / stretch;
}

WS_INLINE double ws_wavelet_shape(const ws_wavelet *wavelet, const double *samples, double time,
                                  double dt) {
  if (wavelet->wave == WS_WAVE_SAMPLES) return ws_wavelet_resampled(wavelet, samples, time, dt);
  if (wavelet->wave == WS_WAVE_RICKER || wavelet->wave == WS_WAVE_GAUSSIAN) {
    const double root = WS_PI * wavelet->frequency * time;
    const double bell = ws_exp(-root * root);
    return wavelet->wave == WS_WAVE_RICKER ? (1.0 - 2.0 * root * root) * bell : bell;
  }
  const double gate = ws_wavelet_gate(wavelet, time);
  if (gate == 0.0) return 0.0;
  if (wavelet->wave == WS_WAVE_NOISE) return gate * ws_wavelet_smoothed_noise(wavelet, time);
  const double turns = (wavelet->frequency + 0.5 * wavelet->sweep * time) * time;
  return gate * ws_sine_of_turns(wavelet->phase + turns);
}

// The value at time step * dt. `samples` is the table that `first_sample` and `first_listed` index.
WS_INLINE double ws_wavelet_value(const ws_wavelet *wavelet, const double *samples, int64_t step,
                                  double dt) {
  if (step < wavelet->first_step || step >= wavelet->end_step) return 0.0;
  const int64_t since = step - wavelet->first_step;
  if (since < wavelet->listed_steps) return samples[wavelet->first_listed + since];
  const double time = (double)step * dt - wavelet->delay;
  return wavelet->amplitude * ws_wavelet_shape(wavelet, samples, time, dt);
}
