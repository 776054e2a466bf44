// The header of a .npy file.
#pragma once

#include "io/read/encoding.h"

enum { WS_NPY_MAX_RANK = 32 };  // NumPy's own limit

typedef struct {
  int64_t bytes;  // of the header itself
  char type[64];  // as written, such as '<f4'
  ws_encoding encoding;
  bool column_major;
  int rank;
  int64_t shape[WS_NPY_MAX_RANK];
  int64_t count;
} ws_npy_header;

// Reads all but the encoding, so it takes an array of any type.
wavesim_status ws_read_npy_shape(ws_reading *reading, ws_npy_header *header);
