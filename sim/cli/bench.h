// The benchmark's cases, and how they are timed. bench.c is the command around them.
#pragma once

#include "base/basics.h"
#include "base/error.h"

// ---- bench_cases.c

typedef struct {
  const char *name;
  int nx, ny;
  const char *survey;  // the part of its config with the sources, receivers and output
  int order;
  bool float64, density, q;
  double dt;      // 0 for automatic
  int64_t steps;  // if its length is part of the case; 0 to run for as long as the timing needs
  int shots;      // 0 unless it is a survey, which needs `steps`
} ws_bench_case;

extern const ws_bench_case ws_bench_cases[];  // ends with {0}

typedef struct {
  char text[2048];
} ws_bench_config;

ws_bench_config ws_bench_config_of(const ws_bench_case *which, int64_t steps);

// The bytes that a kernel of one step a pass has to read and write for each cell.
int ws_bench_step_bytes(const ws_bench_case *which);

// ---- bench_timing.c

enum { WS_MOST_SAMPLES = 1000 };

typedef struct {
  char backend[16];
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

// Settles the backend, as `run` would from `options`, and times a copy in its memory.
wavesim_status ws_bench_open(const wavesim_options *options, ws_bench *bench, wavesim_error *error);

// The most cells a second that the copy's rate allows a kernel of one step a pass.
double ws_bench_cap(const ws_bench *bench, const ws_bench_case *which);

// WAVESIM_BAD_INPUT if the case does not fit this machine, and WAVESIM_FAULT if a check fails.
wavesim_status ws_bench_time(const ws_bench *bench, const ws_bench_case *which, ws_timing *timing,
                             wavesim_error *error);
