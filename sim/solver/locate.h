// Locates a transient fault. It cannot be bisected, and by the end of a long window it has spread
// everywhere. So the failed attempt's traces and exchanges are compared with those of a clean
// replay, and the first difference gives a rank, a step and a cell.
#pragma once

#include "sim/solver/output.h"

// What the replay would overwrite. It must not be moved.
typedef struct {
  ws_held_list output;
  ws_exchange_log exchanges;
} ws_failed_output;

void ws_failed_output_keep(ws_engines *engines, ws_output *output, ws_failed_output *kept);
void ws_failed_output_release(ws_failed_output *kept);

// Collective. Narrows the alarm of `failed`. `output` holds that of `clean`.
wavesim_status ws_locate_fault(const ws_engines *engines, const ws_failed_output *kept,
                               const ws_output *output, const ws_attempt *clean, ws_attempt *failed,
                               wavesim_error *error);
