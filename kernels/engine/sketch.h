// What the kernels of superposition are given; see kernels/superposition.h. The pointers are to the
// backend's memory.
#pragma once

#include "kernels/engine/layout.h"
#include "kernels/superposition.h"

enum {
  WS_BAND_ROWS = 16,  // that a sketch of the state adds up; also the side of the smallest regions
  WS_BUCKETS = 32,    // for each receiver
};

// Signed sums of numbers, and the sums of their squares.
typedef struct {
  double *sum, *size;
} ws_sketch;

// Nodes [begin, end) of an axis, which a field stores from index `begin - shift` on.
typedef struct {
  int begin, end, shift;
} ws_node_run;

// A field's weight is `factor` over the fourth root of the stiffness, or `held` where that is zero.
typedef struct {
  float factor, held;
  bool is_force;  // so it is first multiplied by the stiffness
} ws_field_weight;

typedef struct {
  ws_node_run runs[2][WS_REGION_USER][2];  // [axis][region]: the own nodes; a run may be empty
  unsigned fields, pml_fields[2];          // a bit for each that exists; that lies in an axis's PML
  int stiffness;                           // as in the physics
  ws_field_weight weight[WS_EVOLVED_FIELDS];
  double least;  // as in ws_field_scales
  int bands;
  ws_sketch state;  // [shot][band][x]

  int64_t first_sample, stretch_samples;  // of the window; no samples if the traces are left out
  ws_sketch traces;                       // [bucket][shot][receiver]

  int side, across, down;  // as in ws_residuals
  ws_residual *residuals;  // of the regions, then of the receivers
} ws_sketches;

// Adds multiples of `state` to `sum` and to the sketch. Each factor is 1, -1 or 0.
typedef struct {
  const char *state;
  char *sum;
  int to_sum, to_sketch;
} ws_term;

// The sum of a window that is in progress.
typedef struct ws_window_sum {
  const ws_sketches *sketches;
  char *memory;
  int64_t first_step;
} ws_window_sum;

// The state that starts stretch j, and so also ends stretch j - 1.
WS_INLINE ws_term ws_term_of_stretch(const char *state, char *sum, int64_t j) {
  const ws_term term = {state, sum, ws_stretch_sign(j), j > 0 ? -ws_stretch_sign(j - 1) : 0};
  return term;
}

WS_INLINE int64_t ws_region_count(const ws_layout *layout, const ws_sketches *sketches) {
  return (int64_t)layout->shots * sketches->down * sketches->across;
}

// The receivers, of all shots, whose traces are sketched.
WS_INLINE int64_t ws_sketched_receivers(const ws_layout *layout, const ws_sketches *sketches) {
  return sketches->stretch_samples > 0 ? layout->receiver_taps.rows : 0;
}
