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

static double value_of(ws_encoding encoding, const unsigned char *from) {
  const int size = encoding.bytes;
  number read = {{0}};
  for (int i = 0; i < size; i++) read.bytes[i] = from[encoding.big_endian ? size - 1 - i : i];
  if (encoding.kind == WS_UNSIGNED) return (double)read.bits;
  if (encoding.kind == WS_IBM_FLOAT) return ibm_float(read.bits);
  if (encoding.kind == WS_SIGNED) {
    const uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return (double)(int64_t)((read.bits ^ sign) - sign);
  }
  if (size == 2) return half_float(read.bits);
  if (size == 4) return read.single;
  return size == 8 ? read.twice : (double)read.extended;
}

void ws_decode(ws_encoding encoding, const unsigned char *from, int64_t count, ws_array *array,
               int64_t first) {
  if (encoding.kind == WS_IEEE_FLOAT && encoding.bytes == (int)array->type &&
      !encoding.big_endian) {
    memcpy((char *)array->data + first * array->type, from, (size_t)count * array->type);
    return;
  }
  for (int64_t i = 0; i < count; i++) {
    ws_array_set(array, first + i, value_of(encoding, from + i * encoding.bytes));
  }
}

// Decodes `total` numbers from `offset` in the file into the array, from `index` on.
static wavesim_status decode_run(ws_reading *reading, ws_encoding encoding, int64_t offset,
                                 int64_t index, int64_t total) {
  if (fseeko(reading->file, offset, SEEK_SET) != 0) {
    return WS_BAD_FILE(reading, "%s", strerror(errno));
  }
  unsigned char block[1 << 16];
  const int64_t room = (int64_t)sizeof block / encoding.bytes;
  for (int64_t done = 0; done < total; done += room) {
    const int64_t count = WS_MIN(room, total - done);
    if (fread(block, (size_t)encoding.bytes, (size_t)count, reading->file) != (size_t)count) {
      return WS_BAD_FILE(reading, "%s", ferror(reading->file) ? strerror(errno) : "is truncated");
    }
    ws_decode(encoding, block, count, reading->array, index + done);
  }
  return WAVESIM_OK;
}

wavesim_status ws_decode_file(ws_reading *reading, ws_encoding encoding) {
  const int64_t start = ftello(reading->file);
  if (!reading->transposed || reading->rows == reading->ny) {
    const int64_t offset = start + reading->first_row * reading->nx * encoding.bytes;
    return decode_run(reading, encoding, offset, 0, ws_array_count(reading->array));
  }
  for (int64_t x = 0; x < reading->nx; x++) {
    const int64_t offset = start + (x * reading->ny + reading->first_row) * encoding.bytes;
    WS_TRY(decode_run(reading, encoding, offset, x * reading->rows, reading->rows));
  }
  return WAVESIM_OK;
}
