// The kernels of superposition on the host, with up to `threads` threads; see ws_backend.
#pragma once

#include "kernels/engine/sketch.h"
#include "kernels/host/typed.h"

WS_DECLARE_TYPED(void, ws_host_add_term, const ws_layout *layout, const ws_sketches *sketches,
                 ws_term term, int threads);
WS_DECLARE_TYPED(void, ws_host_sketch_traces, const ws_layout *layout, const ws_sketches *sketches,
                 int threads);
WS_DECLARE_TYPED(void, ws_host_fill_residuals, const ws_layout *layout, const ws_sketches *sketches,
                 int threads);
