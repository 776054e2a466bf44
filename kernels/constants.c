#include "kernels/constants.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

void ws_constants_borrow(ws_constants *constants, void *pointer, const void *host, size_t bytes) {
  if (!host) return;
  assert(constants->count < WS_MAX_CONSTANTS);
  const int i = constants->count++;
  constants->table[i].pointer = pointer;
  constants->table[i].host = host;
  constants->table[i].offset = constants->bytes;
  constants->table[i].bytes = bytes;
  constants->bytes += (size_t)ws_round_up((int64_t)bytes, 256);
  memcpy(pointer, (const void *)&host, sizeof host);
}

void *ws_constants_make(ws_constants *constants, void *pointer, size_t count, size_t size) {
  void *table = calloc(WS_MAX(count, 1), size);
  if (!table) return NULL;
  ws_constants_borrow(constants, pointer, table, count * size);
  constants->table[constants->count - 1].owned = table;
  return table;
}

wavesim_status ws_constants_move(ws_constants *constants, const ws_backend *backend, void *device,
                                 wavesim_error *error) {
  for (int i = 0; i < constants->count; i++) {
    char *place = constants->block + constants->table[i].offset;
    const size_t bytes = constants->table[i].bytes;
    constants->seal += ws_word_sum(constants->table[i].host, bytes);
    backend->copy(device, place, bytes, constants->table[i].host, bytes, bytes, 1);
    memcpy(constants->table[i].pointer, (void *)&place, sizeof place);
  }
  return backend->wait(device, error);
}

void ws_constants_release_host(ws_constants *constants) {
  for (int i = 0; i < constants->count; i++) {
    free(constants->table[i].owned);
    constants->table[i].owned = NULL;
    constants->table[i].host = NULL;
  }
}
