// The cases of the benchmark. Every medium varies and every field starts out random, because a
// processor that multiplies zeros draws less power and runs faster than it would for a user.
#pragma once

#include "base/basics.h"

typedef struct {
  const char *name;
  int nx, ny;
  const char *acquisition;  // the part of its config with the sources, receivers and output
  int order;
  bool float64, density, q;
  double dt;      // 0 for automatic
  int64_t steps;  // 0 to run for as long as the timing needs
  int shots;      // 0 unless it is a survey, which needs `steps`
} ws_bench_case;

extern const ws_bench_case ws_bench_cases[];  // ends with {0}

typedef struct {
  char text[2048];
} ws_bench_config;

ws_bench_config ws_bench_config_of(const ws_bench_case *which, int64_t steps);

// The bytes that a kernel of one step a pass has to read and write for each cell.
int ws_bench_step_bytes(const ws_bench_case *which);
