// A job's constant tables. They are gathered on the host, then moved together into one block of
// the backend's memory, which one sum can seal.
#pragma once

#include "kernels/backend.h"

enum { WS_MAX_CONSTANTS = 48 };

typedef struct {
  int count;
  struct {
    void *pointer;  // the job's pointer to the table, which moves with it
    const void *host;
    void *owned;
    size_t offset, bytes;
  } table[WS_MAX_CONSTANTS];
  size_t bytes;
  char *block;
  uint64_t seal;
} ws_constants;

// Each points `*pointer` at a table on the host. `make` gives a new one of zeros, or NULL;
// `borrow` takes one that lasts until the move, and ignores NULL.
void *ws_constants_make(ws_constants *constants, void *pointer, size_t count, size_t size);
void ws_constants_borrow(ws_constants *constants, void *pointer, const void *host, size_t bytes);

// Fills and seals `block`, which is `bytes` long, and points the job into it.
wavesim_status ws_constants_move(ws_constants *constants, const ws_backend *backend, void *device,
                                 wavesim_error *error);

// Frees what `make` made.
void ws_constants_release_host(ws_constants *constants);
