// Fills a window's tables on the host, with up to `threads` threads.
#pragma once

#include "kernels/engine/layout.h"
#include "kernels/host/typed.h"

WS_DECLARE_TYPED(void, ws_host_fill_forces, const ws_layout *layout, int threads);
WS_DECLARE_TYPED(void, ws_host_fill_traces, const ws_layout *layout, const char *base, int threads);
