// The transforms that remove the dispersion of leapfrog's time steps.
//
// In radians a step, a field that leapfrog steps at frequency w has the shape of the true one at
// W = 2 sin(w / 2). So a wavelet is prepared by replacing each cos(W n + phase) in it by
// cos(w n + phase), and a trace is corrected by the reverse. What truly happens at step n then
// happens at step n cos(w / 2).
#pragma once

#include "sim/signal/plan.h"
#include "sim/signal/workspace.h"

// Wavelets lose their frequencies between these two, which no grid at its automatic dt can carry.
#define WS_FULL_FREQUENCY 1.5
#define WS_LAST_FREQUENCY 1.9

// w from W, which must be at most 2.
static inline double ws_to_leapfrog(double frequency) {
  return 2.0 * ws_angle(0.5 * frequency, sqrt(1.0 - 0.25 * frequency * frequency));
}

// Rises from 0 to 1 as `x` does, like an error function.
double ws_smooth_step(double x);

// The share of a wavelet's true frequency W that preparing keeps.
double ws_prepared_gain(double frequency);

// How many steps the transforms blur step `step` toward later times, if it is a wavelet's, or draw
// on later times, if it is a trace's. Past those, less than about 1e-8 is left.
int64_t ws_blur_steps(int64_t step);

// Samples `first` to `end` - 1.
typedef struct {
  int64_t first, end;
} ws_sample_span;

static inline int64_t ws_span_length(ws_sample_span span) {
  return span.end - span.first;
}

// The steps in which the part of a wavelet that lies in `span` is felt once it is prepared.
ws_sample_span ws_prepared_span(ws_sample_span span);

// The step from which on a wavelet has no effect, once prepared, on the steps before `step`.
int64_t ws_first_step_unfelt(int64_t step);

// The most samples that are read or written at a time.
enum { WS_LONGEST_SPAN = 4096 };

// Each sample is `lanes` numbers, one for each signal.
typedef struct {
  int64_t lanes;
  void *context;
  wavesim_status (*read)(void *context, ws_sample_span span, double *samples, wavesim_error *error);
  wavesim_status (*write)(void *context, ws_sample_span span, const double *samples,
                          wavesim_error *error);
  const ws_scratch *scratch;  // may be NULL
} ws_signals;

// Reads `span` of wavelets that are zero elsewhere, and writes its ws_prepared_span.
wavesim_status ws_prepare_wavelets(const ws_signals *wavelets, ws_sample_span span,
                                   wavesim_error *error);

// Reads the first `raw` samples of traces, which are `every` steps apart, and writes the first
// `corrected`. Before step 0 the traces are taken to be their own mirror image, as those of a field
// that starts at rest are.
wavesim_status ws_unwarp_traces(const ws_signals *traces, int64_t every, int64_t raw,
                                int64_t corrected, wavesim_error *error);

// The same for traces that were integrated over every step by the trapezoidal rule, and are zero at
// step 0. Their mirror image has the opposite sign. It also undoes that rule's error, which is a
// factor of cos(w / 2).
wavesim_status ws_unwarp_integrals(const ws_signals *traces, int64_t every, int64_t raw,
                                   int64_t corrected, wavesim_error *error);

// Each adds the same transform to a plan, with the same bits.
void ws_plan_preparing(ws_plan *plan, ws_sample_span span);
void ws_plan_unwarping(ws_plan *plan, int64_t every, int64_t raw, int64_t corrected);
