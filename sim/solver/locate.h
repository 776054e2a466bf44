// Locates a transient fault. It cannot be bisected, and by the end of a long window it has spread
// everywhere. So the failed attempt's traces and exchanges are compared with those of a clean
// replay, and the first difference gives a rank, a step and a cell.
#pragma once

#include "sim/solver/attempt.h"

// What the replay would overwrite.
typedef struct {
  char *traces;
  ws_exchange_log exchanges;
} ws_failed_output;

wavesim_status ws_failed_output_keep(ws_engines *engines, const ws_attempt *failed,
                                     ws_failed_output *kept, wavesim_error *error);
void ws_failed_output_release(ws_failed_output *kept);

// Collective. Narrows the alarm of `failed`.
wavesim_status ws_locate_fault(const ws_engines *engines, const ws_failed_output *kept,
                               const ws_attempt *clean, ws_attempt *failed, wavesim_error *error);
