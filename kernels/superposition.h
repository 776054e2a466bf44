// Checks a whole window by taking one more stretch of it.
//
// A step is linear and does not change with time. Cut a window into stretches of equal length, and
// give each a sign. Start from the signed sum of the states that they start from, and drive it with
// the signed sum of their wavelets. One stretch later it must be the signed sum of the states that
// they end in, and must have recorded the signed sum of their traces. The difference is the
// residual: rounding, plus any wrong number and all that has become of it by its stretch's end.
//
// The signs keep the sum from growing faster than the root of the number of its terms. The expected
// result is never stored: the engine keeps only a sketch of it, a sum with random signs over every
// few rows, which on average has the same norm.
//
// The fields are weighted so that each is a change of the primary field in one step, and then
// divided by the fourth root of the stiffness. Dividing by its square root would give the energy,
// but then a loud light medium would hide faults in a heavy one. Not dividing would do the reverse.
#pragma once

#include "kernels/engine.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  double courant;    // the most cells that a wave travels in a step
  double stiffness;  // the largest in the whole grid
  double least;      // every number counts as at least this large, since smaller ones underflow
} ws_field_scales;

// The backend memory that ws_engine_reserve_sum needs, in the manner of ws_engine_estimate_bytes.
size_t ws_engine_estimate_sum_bytes(const ws_problem *problem);

// Lets windows have a `stretch`. Call it again after the engine's setters. Returns
// WAVESIM_BAD_INPUT if the device has no room.
wavesim_status ws_engine_reserve_sum(ws_engine *engine, ws_field_scales scales,
                                     wavesim_error *error);

enum { WS_MOST_PML_WEIGHT = 4 };  // by which a stretched row or column outweighs another

typedef struct {
  // Sums of squares: of the residual, and of all the numbers that it was computed from.
  double residual, size;
} ws_residual;

// The engine owns the arrays, which are valid until its next call.
typedef struct {
  int64_t stretches;
  // Regions are squares of `side` nodes, from the first own row on. All slabs have the same side.
  int side, across, down;
  const ws_residual *regions;  // [shot][down][across], of the weighted fields
  // Each receiver's samples are dealt into a few buckets. This is the worst bucket, with at least
  // the mean size of all. NULL unless the stretch is a multiple of the sampling period.
  const ws_residual *receivers;  // [shot][receiver], not weighted
  int64_t bucket_samples;        // the most that one stretch adds to a bucket
  // Without those, the sampled nodes are compared with the state. This many differed.
  uint64_t wrong_samples;
} ws_residuals;

// Checks a window that has a `stretch`, and is finished but not committed. This overwrites
// WS_BEFORE_LAST_PASS. All slabs must call it together.
wavesim_status ws_engine_superpose(ws_engine *engine, ws_residuals *residuals,
                                   wavesim_error *error);

#ifdef __cplusplus
}
#endif
