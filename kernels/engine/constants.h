// A set of a layout's constant tables. They are built on the host, and then uploaded together into
// one buffer, which one sum seals. A set can be built again, and then reuses its buffer.
#pragma once

#include "kernels/engine/device.h"

enum { WS_MAX_CONSTANTS = 24 + WS_MAX_PLANES };

typedef struct {
  int count;
  struct {
    void *pointer;  // the address of the layout's pointer to the table
    const void *host;
    void *owned;  // `host`, if ws_constants_make allocated it
    size_t offset, bytes;
  } table[WS_MAX_CONSTANTS];
  size_t bytes;  // of `buffer` that are in use
  ws_buffer buffer;
  uint64_t seal;
} ws_constants;

// Empties the set.
void ws_constants_begin(ws_constants *constants);

// Each adds a table on the host and points `*pointer` at it. `make` returns a new table of zeros,
// or NULL. `borrow` takes one that stays valid until the upload; if that is NULL it adds nothing.
void *ws_constants_make(ws_constants *constants, void *pointer, size_t count, size_t size);
void ws_constants_borrow(ws_constants *constants, void *pointer, const void *host, size_t bytes);

// A hash of `seed` and of the tables from `make`, before the upload.
uint64_t ws_constants_hash(const ws_constants *constants, uint64_t seed);

// Copies the tables to the device, seals them, and redirects each pointer to the copy.
wavesim_status ws_constants_upload(ws_constants *constants, ws_device *device,
                                   wavesim_error *error);

// Frees what `make` allocated. Call it whether or not the upload happened.
void ws_constants_end(ws_constants *constants);
