// The raw traces of a result whose traces are corrected for time dispersion.
//
// While such a run goes on, /traces and /raw_traces get the same samples. At its end /traces is
// overwritten with the corrected ones, and a rewind makes it a copy again. /samples_corrected says
// which it holds. Commits and checkpoints always carry the checksum of the raw samples.
// The components of the velocity go the same way, all at once with the pressure.
#pragma once

#include "io/disk.h"
#include "io/result.h"

// These calls are for when the last step is committed. `shot` counts within the result's batch.

bool ws_result_has_raw_traces(const ws_result *result);
int64_t ws_result_first_sample(const ws_result *result);  // of /traces

// Samples count from step 0, whatever the result's first step. The numbers are [sample][receiver].
typedef struct {
  int64_t first_sample, samples;
  int64_t first_receiver, receivers;
  int component;  // as in ws_result_append_component
} ws_result_block;

wavesim_status ws_result_read_raw(const ws_result *result, int shot, ws_result_block block,
                                  void *numbers, wavesim_error *error);

// Write every sample that each component has room for.
wavesim_status ws_result_write_corrected(ws_result *result, int shot, ws_result_block block,
                                         void *numbers, wavesim_error *error);

// A sum over the corrected samples that can be taken in parts, and what it should come to.
typedef struct {
  uint64_t (*of)(const void *numbers, size_t bytes);  // NULL for no check
  uint64_t expected;
} ws_result_seal;

// Reads the corrected samples back, and makes them count if they match `seal` and the raw ones
// match their checksum. Otherwise returns WAVESIM_DIFFERENT.
wavesim_status ws_result_commit_corrected(ws_result *result, int shot, ws_result_seal seal,
                                          wavesim_error *error);

// Creates a file without a name in the result's folder.
wavesim_status ws_result_open_scratch(const ws_result *result, ws_file *file, wavesim_error *error);
