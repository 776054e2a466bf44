// Times the benchmark's cases. Setting up a large grid takes longer than a sample does, so the
// samples are successive parts of one long run, which is stopped once there are enough. It is then
// run again to the same step with the sentinels off.
#pragma once

#include "base/error.h"
#include "sim/cli/bench_cases.h"

enum { WS_MOST_SAMPLES = 1000 };

typedef struct {
  char backend[16];
  bool on_gpu;
  int device, threads, batch_shots;
  char device_name[128];
  double copy_rate;  // bytes read and written in a second
  int samples;       // to take of each case
  double seconds;    // of one sample
} ws_bench;

// In cells a second, over the samples.
typedef struct {
  double median, lowest, highest;
  int samples;
} ws_rates;

typedef struct {
  ws_rates checked, unchecked;  // with the default sentinels, and with none
  wavesim_summary summary;      // of a checked run
  ws_bench_config config;
} ws_timing;

// Chooses the backend as `run` would from `options`, and times a copy in its memory.
wavesim_status ws_bench_open(const wavesim_options *options, ws_bench *bench, wavesim_error *error);

// The bandwidth limit, in cells a second, of a kernel that takes one step a pass.
double ws_bench_cap(const ws_bench *bench, const ws_bench_case *which);

// WAVESIM_BAD_INPUT if the case does not fit this machine, and WAVESIM_FAULT if a check fails.
wavesim_status ws_bench_time(const ws_bench *bench, const ws_bench_case *which, ws_timing *timing,
                             wavesim_error *error);
