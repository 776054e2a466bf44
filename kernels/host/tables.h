// Fills a segment's tables on the host, with up to `threads` threads.
#pragma once

#include "kernels/engine/layout.h"
#include "kernels/host/typed.h"

WS_DECLARE_TYPED(void, ws_host_fill_forces, const ws_layout *layout, const char *start,
                 int threads);
WS_DECLARE_TYPED(void, ws_host_fill_traces, const ws_layout *layout, int threads);
WS_DECLARE_TYPED(void, ws_host_compare_probes, const ws_layout *layout, const char *state,
                 int64_t sample);
