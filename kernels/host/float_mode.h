// The calling thread's floating-point mode. Float32 runs flush denormals, as the GPU does;
// otherwise a damped field fills with them and steps a hundred times more slowly. Float64 runs keep
// denormals, since a GPU cannot flush those.
#pragma once

#include <xmmintrin.h>

#include "kernels/problem.h"

// Returns the mode to give back to ws_leave_float_mode.
static inline unsigned ws_enter_float_mode(ws_precision precision) {
  enum { NEAREST_WITHOUT_TRAPS = 0x1f80, FLUSH_RESULTS = 0x8000, FLUSH_INPUTS = 0x0040 };
  const unsigned before = _mm_getcsr();
  _mm_setcsr(NEAREST_WITHOUT_TRAPS | (precision == WS_FLOAT32 ? FLUSH_RESULTS | FLUSH_INPUTS : 0));
  return before;
}

static inline void ws_leave_float_mode(unsigned before) {
  _mm_setcsr(before);
}
