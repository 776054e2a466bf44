// Named spans of time for profilers such as Nsight Systems, through NVTX. They cost almost nothing
// with no profiler attached, and never start CUDA. Ranges nest within each thread.
#pragma once

#include "base/error.h"

#ifdef __cplusplus
extern "C" {
#endif

void ws_range_begin(const char *name);
void ws_range_end(void);

#ifdef __cplusplus
}
#endif

static inline wavesim_status ws_range_end_with(wavesim_status status) {
  ws_range_end();
  return status;
}

// Makes `call` inside a range, and yields its status.
#define WS_IN_RANGE(name, call) (ws_range_begin(name), ws_range_end_with(call))
