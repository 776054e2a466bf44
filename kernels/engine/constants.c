#include "kernels/engine/constants.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

void ws_constants_begin(ws_constants *constants) {
  *constants = (ws_constants){.buffer = constants->buffer};
}

void ws_constants_borrow(ws_constants *constants, void *pointer, const void *host, size_t bytes) {
  memcpy(pointer, (const void *)&host, sizeof host);
  if (!host) return;
  assert(constants->count < WS_MAX_CONSTANTS);
  const int i = constants->count++;
  constants->table[i].pointer = pointer;
  constants->table[i].host = host;
  constants->table[i].offset = constants->bytes;
  constants->table[i].bytes = bytes;
  constants->bytes += (size_t)ws_round_up((int64_t)bytes, 256);
}

void *ws_constants_make(ws_constants *constants, void *pointer, size_t count, size_t size) {
  void *table = calloc(WS_MAX(count, 1), size);
  if (!table) return NULL;
  ws_constants_borrow(constants, pointer, table, count * size);
  constants->table[constants->count - 1].owned = table;
  return table;
}

uint64_t ws_constants_hash(const ws_constants *constants, uint64_t seed) {
  for (int i = 0; i < constants->count; i++) {
    const void *table = constants->table[i].owned;
    if (table) seed = XXH3_64bits_withSeed(table, constants->table[i].bytes, seed);
  }
  return seed;
}

// Each copy to a GPU has a fixed cost, so a small set is assembled on the host and copied at once.
wavesim_status ws_constants_upload(ws_constants *constants, ws_device *device,
                                   wavesim_error *error) {
  enum { SMALL_BYTES = 2 << 20 };
  const ws_backend *backend = device->backend;
  ws_buffer *buffer = &constants->buffer;
  const size_t total = constants->bytes;
  WS_TRY(ws_device_reserve(device, buffer, total, error));
  // The seal is checked over the gaps between the tables too, so they must be zero.
  char *staged = backend->queues && total <= SMALL_BYTES ? calloc(total + 1, 1) : NULL;
  if (!staged) backend->clear(device->handle, buffer->memory, total);
  for (int i = 0; i < constants->count; i++) {
    const size_t offset = constants->table[i].offset, bytes = constants->table[i].bytes;
    const void *host = constants->table[i].host;
    char *place = buffer->memory + offset;
    constants->seal += ws_word_sum(host, bytes);
    if (staged) {
      memcpy(staged + offset, host, bytes);
    } else {
      backend->copy(device->handle, place, bytes, host, bytes, bytes, 1);
    }
    memcpy(constants->table[i].pointer, (void *)&place, sizeof place);
  }
  const wavesim_status status = staged
                                    ? ws_device_copy(device, buffer->memory, staged, total, error)
                                    : backend->wait(device->handle, error);
  free(staged);
  return status;
}

void ws_constants_end(ws_constants *constants) {
  for (int i = 0; i < constants->count; i++) {
    free(constants->table[i].owned);
    constants->table[i].owned = NULL;
    constants->table[i].host = NULL;
  }
}
