// Models that share the medium of a batch, which must outlive them, and have their own points.
#pragma once

#include "sim/model/builder.h"

// Starts zeroed, and must not be moved.
typedef struct {
  ws_model model;
  ws_builder builder;
  void *owned[7];
} ws_derived_model;

typedef struct {
  const double *values;  // [shot][receiver][step], from step 0; they must outlive the model
  int64_t steps;
} ws_adjoint_signals;

// The transposed problem, driven from the receivers for `signals.steps`. With `hears_sources` it
// records each of the batch's wavelets at every step, through the transpose of its force.
//
// Each shot's forces are scaled to a size that suits the precision. ws_adjoint_scale is the power
// of two that undoes that.
wavesim_status ws_derive_adjoint(const ws_model *batch, ws_adjoint_signals signals,
                                 bool hears_sources, ws_derived_model *adjoint,
                                 wavesim_error *error);
double ws_adjoint_scale(const ws_model *adjoint, int shot);

// The batch with other weights for its sources' taps, and a sample at every step.
wavesim_status ws_derive_scattered(const ws_model *batch, const double *weights,
                                   ws_derived_model *scattered, wavesim_error *error);

void ws_derived_model_release(ws_derived_model *derived);

// 1 for a magnitude that has none, such as 0.
double ws_power_of_two_near(double magnitude);
