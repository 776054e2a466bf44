#include "io/read/encoding.h"

#include <errno.h>
#include <math.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bytes are put in little-endian order");

typedef union {
  unsigned char bytes[sizeof(long double)];
  uint64_t bits;
  float single;
  double twice;
  long double extended;
} number;

ws_array_type ws_type_holding(ws_encoding encoding) {
  const bool is_float = encoding.kind == WS_IEEE_FLOAT || encoding.kind == WS_IBM_FLOAT;
  return encoding.bytes <= (is_float ? 4 : 3) ? WS_ARRAY_FLOAT32 : WS_ARRAY_FLOAT64;
}

static double half_float(uint64_t bits) {
  const int exponent = (int)(bits >> 10 & 31);
  const double fraction = (double)(bits & 1023);
  const double size = exponent == 31 ? (fraction != 0 ? NAN : INFINITY)
                      : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                     : ldexp(fraction, -24);
  return bits >> 15 ? -size : size;
}

// Exact for fractions that are not normalised too.
static double ibm_float(uint64_t bits) {
  const double size = ldexp((double)(bits & 0xffffff), 4 * ((int)(bits >> 24 & 127) - 64) - 24);
  return bits >> 31 ? -size : size;
}

double ws_decode_one(ws_encoding encoding, const unsigned char *from) {
  const int size = encoding.bytes;
  number read = {{0}};
  for (int i = 0; i < size; i++) read.bytes[i] = from[encoding.big_endian ? size - 1 - i : i];
  if (encoding.kind == WS_UNSIGNED_INT) return (double)read.bits;
  if (encoding.kind == WS_IBM_FLOAT) return ibm_float(read.bits);
  if (encoding.kind == WS_SIGNED_INT) {
    const uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return (double)(int64_t)((read.bits ^ sign) - sign);
  }
  if (size == 2) return half_float(read.bits);
  if (size == 4) return read.single;
  return size == 8 ? read.twice : (double)read.extended;
}

static void decode(ws_encoding encoding, const unsigned char *from, int64_t count, ws_array *array,
                   int64_t first) {
  if (encoding.kind == WS_IEEE_FLOAT && encoding.bytes == (int)array->type &&
      !encoding.big_endian) {
    memcpy((char *)array->data + first * array->type, from, (size_t)count * array->type);
    return;
  }
  for (int64_t i = 0; i < count; i++) {
    ws_array_set(array, first + i, ws_decode_one(encoding, from + i * encoding.bytes));
  }
}

static wavesim_status take(const ws_reading *reading, void *block, int64_t bytes) {
  if (fread(block, 1, (size_t)bytes, reading->file) == (size_t)bytes) return WAVESIM_OK;
  if (!ferror(reading->file)) return WS_BAD_FILE(reading, "is truncated");
  return WS_BAD_FILE(reading, "%s", reading->is_stream ? "is corrupt" : strerror(errno));
}

enum { BLOCK_BYTES = 1 << 16 };

wavesim_status ws_skip(const ws_reading *reading, int64_t bytes) {
  if (!reading->is_stream) {
    if (bytes == 0 || fseeko(reading->file, bytes, SEEK_CUR) == 0) return WAVESIM_OK;
    return WS_BAD_FILE(reading, "%s", strerror(errno));
  }
  for (char block[BLOCK_BYTES]; bytes > 0; bytes -= BLOCK_BYTES) {
    WS_TRY(take(reading, block, WS_MIN(bytes, BLOCK_BYTES)));
  }
  return WAVESIM_OK;
}

wavesim_status ws_decode_next(const ws_reading *reading, ws_encoding encoding, int64_t count,
                              ws_array *array, int64_t index) {
  unsigned char block[BLOCK_BYTES];
  const int64_t room = BLOCK_BYTES / encoding.bytes;
  for (int64_t done = 0; done < count; done += room) {
    const int64_t part = WS_MIN(room, count - done);
    WS_TRY(take(reading, block, part * encoding.bytes));
    decode(encoding, block, part, array, index + done);
  }
  return WAVESIM_OK;
}

wavesim_status ws_decode_file(const ws_reading *reading, ws_encoding encoding) {
  ws_array *array = reading->array;
  if (!reading->transposed || reading->rows == reading->ny) {
    WS_TRY(ws_skip(reading, reading->first_row * reading->nx * encoding.bytes));
    return ws_decode_next(reading, encoding, ws_array_count(array), array, 0);
  }
  for (int64_t x = 0; x < reading->nx; x++) {
    const int64_t unwanted = x == 0 ? reading->first_row : reading->ny - reading->rows;
    WS_TRY(ws_skip(reading, unwanted * encoding.bytes));
    WS_TRY(ws_decode_next(reading, encoding, reading->rows, array, x * reading->rows));
  }
  return WAVESIM_OK;
}

wavesim_status ws_decode_memory(const ws_reading *reading, ws_encoding encoding, void *values,
                                size_t bytes) {
  ws_reading in_memory = *reading;
  in_memory.file = fmemopen(values, bytes, "r");
  if (!in_memory.file) return WS_OUT_OF_MEMORY(reading->error);
  const wavesim_status status = ws_decode_file(&in_memory, encoding);
  fclose(in_memory.file);
  return status;
}
