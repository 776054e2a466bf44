// The spectra of wavelets and of the initial field, each reduced to a few components.
#pragma once

#include "sim/model/builder.h"

enum { WS_MAX_COMPONENTS = 136 };

typedef struct {
  double frequency;
  double power;   // its part of the mean square
  double across;  // in an initial field, the squared cosine of its waves' angle to the x axis
} ws_component;

typedef struct {
  ws_interval time;  // during which it is emitted, if that were at a constant power
  int count;
  ws_component component[WS_MAX_COMPONENTS];
} ws_spectrum;

// Of one point of a source that is not silent.
wavesim_status ws_source_spectrum(const ws_builder *builder, const ws_spec_source *source,
                                  ws_spectrum *spectrum, wavesim_error *error);

// What builder->initial points to.
typedef struct ws_initial_field {
  ws_band band;
  ws_spectrum spectrum;
  double center[2];  // of its detail, in metres
  bool spans[2];     // the detail is spread along the whole of this axis
} ws_initial_field;

enum { WS_WINDOW_SIDE = 64 };

typedef struct {
  double at[WS_WINDOW_SIDE][WS_WINDOW_SIDE];
} ws_window_values;

// Replaces the values by the squared magnitudes of their Fourier transform, scaled so that they add
// up to the sum of the values' squares.
void ws_window_power(ws_window_values *values);
