// The instruction set that a source file is being compiled for. A file that includes this one is
// compiled for each WS_SET and precision, and names what it exports with WS_SIMD.
#pragma once

#include "kernels/cpu/cpu.h"
#include "kernels/real.h"

#define WS_PASTE(name, set, bits) name##_##set##_f##bits
#define WS_JOIN(name, set, bits) WS_PASTE(name, set, bits)
#define WS_SIMD(name) WS_JOIN(name, WS_SET, WS_BITS)

// Calls `function(..., radius)` with the radius as a constant.
#define WS_BY_RADIUS(radius, function, ...)   \
  ((radius) == 1   ? function(__VA_ARGS__, 1) \
   : (radius) == 2 ? function(__VA_ARGS__, 2) \
   : (radius) == 3 ? function(__VA_ARGS__, 3) \
                   : function(__VA_ARGS__, 4))

// For a function whose registers and stack frame should stay apart from its caller's.
#define WS_NO_INLINE __attribute__((noinline)) static

// Unrolls the next loop fully, and early enough that its small arrays become registers.
#ifdef __SANITIZE_ADDRESS__  // which would take five times as long to compile
#define WS_UNROLL
#else
#define WS_UNROLL _Pragma("GCC unroll 16")
#endif
