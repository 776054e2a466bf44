// The precision that a source file is being compiled for. A file that includes this one is
// compiled twice, with WS_BITS 32 and 64, and names what it exports with WS_TYPED.
#pragma once

#include <math.h>
#include <string.h>

#include "base/basics.h"

#if WS_BITS == 32
typedef float real;
typedef uint32_t ws_word;
#define WS_TYPED(name) name##_f32
#define WS_REAL_FMA fmaf
#define WS_REAL_ABS fabsf
#elif WS_BITS == 64
typedef double real;
typedef uint64_t ws_word;
#define WS_TYPED(name) name##_f64
#define WS_REAL_FMA fma
#define WS_REAL_ABS fabs
#else
#error "WS_BITS must be 32 or 64"
#endif

WS_INLINE ws_word ws_bits(real value) {
  ws_word bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

// Rounds to `real`. Processors disagree on which conversions underflow, so that is decided first.
WS_INLINE real ws_narrow(double value) {
  return WS_BITS == 32 && fabs(value) < 0x1p-126 ? 0 : (real)value + 0;
}
