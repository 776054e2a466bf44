// Finds the field's sinusoid at one of the maps' frequencies from the sums in a state.
#pragma once

#include "sim/model/builder.h"

enum { WS_MOST_TERMS = 2 * WS_MAX_FREQUENCIES };

// a cos + b sin.
typedef struct {
  double a, b;
} ws_sinusoid;

// How that follows from the sums.
typedef struct {
  int count;
  int term[WS_MOST_TERMS];  // 2 * frequency for its cosine sum, and one more for its sine sum
  double weight[2][WS_MOST_TERMS];  // of each in a, and in b
} ws_phasor_fit;

// How many steps a state's sums have; at least 1.
static inline double ws_summed_steps(const ws_model *model, const ws_state *state) {
  return (double)WS_MAX(1, state->step - model->problem.maps.first_step + 1);
}

// Steady waves are fitted by least squares, so neither a part of a period nor another of the maps'
// frequencies leaks in. A pulse gets its Fourier transform. `frequency` is an index.
ws_phasor_fit ws_fit_phasor(const ws_model *model, bool is_steady, double steps, int frequency);
ws_sinusoid ws_sinusoid_at(const ws_phasor_fit *fit, const ws_state *state, int64_t cell);

// Leapfrog spreads a pulse's spectrum over a wider range of frequencies, and so multiplies it by
// this. The modes of a lossless box keep their amplitude.
double ws_pulse_lowering(const ws_model *model, double stepped_frequency);
