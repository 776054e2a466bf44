// Decodes numbers as binary files store them. H5Tconvert could do this, but it is several times
// slower on float16 and on big-endian or 24-bit integers.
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

// Skips bytes of the file.
wavesim_status ws_skip(const ws_reading *reading, int64_t bytes);

// Decodes the file's next `count` numbers into `array`, from `index` on.
wavesim_status ws_decode_next(const ws_reading *reading, ws_encoding encoding, int64_t count,
                              ws_array *array, int64_t index);

// Fills the reading's array from a whole map, skipping unwanted rows. The map starts at the file's
// current position, or is in memory.
wavesim_status ws_decode_file(const ws_reading *reading, ws_encoding encoding);
wavesim_status ws_decode_memory(const ws_reading *reading, ws_encoding encoding, void *values,
                                size_t bytes);
