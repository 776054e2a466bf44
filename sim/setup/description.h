// Describes the result of a built model: its shapes, positions, wavelet and pictures.
#pragma once

#include "io/result.h"
#include "sim/model/model.h"
#include "sim/model/ranks.h"

// What a description points to. Starts zeroed.
typedef struct {
  double *coordinates, *wavelet;
  int64_t *receiver_live;
  float *pictures;
  uint64_t hash;  // of all those
} ws_described_arrays;

// Fills in `result`, all but the snapshots and the config. Release the arrays even after a failure.
// Collective.
wavesim_status ws_describe_result(const ws_model *model, bool with_pictures, ws_ranks *ranks,
                                  ws_result_description *result, ws_described_arrays *arrays,
                                  wavesim_error *error);
void ws_described_arrays_release(ws_described_arrays *arrays);
