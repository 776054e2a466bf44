// Hashes of large arrays, which all threads compute together. They are never stored in a file.
#pragma once

#include "base/basics.h"

// Of `blocks` consecutive blocks of `bytes` each. It is the sum of the hash that each has alone,
// times its weight.
uint64_t ws_hash_blocks(const void *data, size_t bytes, int blocks, uint64_t seed);

static inline uint64_t ws_block_weight(int block) {
  return 2 * (uint64_t)block + 1;
}
