// Numbers as binary files store them.
#pragma once

#include "io/read/format.h"

typedef enum { WS_SIGNED_INT, WS_UNSIGNED_INT, WS_IEEE_FLOAT, WS_IBM_FLOAT } ws_number_kind;

typedef struct {
  ws_number_kind kind;
  int bytes;  // 1 to 8; an IEEE float has 2, 4 or 8, or is this machine's long double
  bool big_endian;
} ws_encoding;

// The narrowest type that holds such numbers.
ws_array_type ws_type_holding(ws_encoding encoding);

double ws_decode_one(ws_encoding encoding, const unsigned char *from);

// Moves on in the file.
wavesim_status ws_skip(const ws_reading *reading, int64_t bytes);

// Decodes the file's next `count` numbers into `array`, from `index` on.
wavesim_status ws_decode_next(const ws_reading *reading, ws_encoding encoding, int64_t count,
                              ws_array *array, int64_t index);

// Fills the reading's array from the values that start where the file stands, or from a whole map
// in memory, passing over unwanted rows.
wavesim_status ws_decode_file(const ws_reading *reading, ws_encoding encoding);
wavesim_status ws_decode_memory(const ws_reading *reading, ws_encoding encoding, void *values,
                                size_t bytes);
