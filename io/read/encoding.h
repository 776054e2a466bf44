// Numbers as binary files store them.
#pragma once

#include "io/read/format.h"

typedef enum { WS_SIGNED, WS_UNSIGNED, WS_IEEE_FLOAT, WS_IBM_FLOAT } ws_number_kind;

typedef struct {
  ws_number_kind kind;
  int bytes;  // 1 to 8; an IEEE float has 2, 4 or 8, or is this machine's long double
  bool big_endian;
} ws_encoding;

// The narrowest type that holds such numbers.
ws_array_type ws_type_holding(ws_encoding encoding);

// Decodes `count` numbers into the array, from index `first` on.
void ws_decode(ws_encoding encoding, const unsigned char *from, int64_t count, ws_array *array,
               int64_t first);

// Fills the array from the values that start where the file stands, passing over unwanted rows.
wavesim_status ws_decode_file(ws_reading *reading, ws_encoding encoding);
