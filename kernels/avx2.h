// Compiles a host function for AVX2 as well. No operations are fused, so the bits are the same.
#pragma once

#define WS_ALSO_AVX2 __attribute__((target_clones("avx2", "default")))
