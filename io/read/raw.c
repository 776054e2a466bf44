// Maps from files of bare float32 numbers.
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "io/read/encoding.h"

// A text file may by chance have the size that the grid needs.
static bool starts_with_numerals(const ws_reading *reading) {
  char head[257] = "";
  const ssize_t length = pread(fileno(reading->file), head, sizeof head - 1, 0);
  return length > 0 && strspn(head, "0123456789+-.e,; \t\r\n") == (size_t)length;
}

wavesim_status ws_read_raw_map(ws_reading *reading) {
  if (!reading->input->format && starts_with_numerals(reading)) {
    return WS_BAD_FILE(reading, "is text");
  }
  ws_encoding encoding = {WS_IEEE_FLOAT, 4, false};
  WS_TRY(ws_given_byte_order(reading, &encoding.big_endian));
  if (!reading->fastest) {
    return WS_BAD_FILE(reading,
                       "raw float32 needs fastest = \"x\" (stored row after row) or \"y\" (depth "
                       "first); if the file is not raw, give its format");
  }
  int64_t nx = reading->nx;
  int64_t ny = reading->ny;
  if (nx == 0 && ny == 0) return WAVESIM_OK;  // the shape stays unknown
  const int64_t values = reading->bytes / 4;
  if (nx == 0) nx = ws_divide_up(values, ny);
  if (ny == 0) ny = ws_divide_up(values, nx);
  const int64_t needed = 4 * nx * ny;
  if (reading->bytes != needed) {
    const char *hint = reading->bytes / 2 == needed ? "; if it holds float64, save it as .npy"
                       : reading->bytes < needed    ? "; is it truncated?"
                                                    : "";
    return WS_BAD_FILE(reading,
                       "has the wrong size: %" PRId64 " bytes, where nx = %" PRId64
                       " by ny = %" PRId64 " float32 values take %" PRId64 "%s",
                       reading->bytes, nx, ny, needed, hint);
  }
  const bool by_rows = reading->fastest == 'x';
  const int64_t shape[2] = {by_rows ? ny : nx, by_rows ? nx : ny};
  WS_TRY(ws_found_map(reading, 2, shape, WS_ARRAY_FLOAT32));
  return reading->array ? ws_decode_file(reading, encoding) : WAVESIM_OK;
}
