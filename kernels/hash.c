#include "kernels/hash.h"

#include <xxhash.h>

#include "base/machine.h"
#include "kernels/bits.h"

enum { PIECE_BYTES = 1 << 16 };

uint64_t ws_hash_blocks(const void *data, size_t bytes, int blocks, uint64_t seed) {
  uint64_t sum = 0;
#pragma omp parallel for collapse(2) reduction(+ : sum) if (blocks * bytes >= WS_PARALLEL_BYTES)
  for (int block = 0; block < blocks; block++) {
    for (size_t start = 0; start < bytes; start += PIECE_BYTES) {
      const char *piece = (const char *)data + block * bytes + start;
      const size_t length = WS_MIN(bytes - start, PIECE_BYTES);
      sum += ws_block_weight(block) * XXH3_64bits_withSeed(piece, length, ws_mix(seed) + start);
    }
  }
  return sum;
}
