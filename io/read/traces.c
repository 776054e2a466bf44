#include "io/read/traces.h"

#include <inttypes.h>
#include <string.h>

int ws_trace_field(const ws_reading *reading, bool big_endian, int64_t offset, int place) {
  unsigned char bytes[2];
  if (fseeko(reading->file, offset + place, SEEK_SET) != 0) return -1;
  if (fread(bytes, sizeof bytes, 1, reading->file) != 1) return -1;
  return (int)ws_decode_one((ws_encoding){WS_UNSIGNED_INT, 2, big_endian}, bytes);
}

double ws_trace_interval(const ws_reading *reading, const ws_traces *traces) {
  if (traces->interval > 0) return traces->interval;
  return WS_MAX(
      0, ws_trace_field(reading, traces->encoding.big_endian, traces->first, WS_TRACE_INTERVAL));
}

wavesim_status ws_read_trace(const ws_reading *reading, const ws_traces *traces, int64_t trace,
                             int64_t first, int64_t count, ws_array *values, int64_t index) {
  const int64_t start = traces->first + trace * ws_record_bytes(traces) + traces->headers;
  rewind(reading->file);
  WS_TRY(ws_skip(reading, start + first * traces->encoding.bytes));
  return ws_decode_next(reading, traces->encoding, count, values, index);
}

// Each row of the array is a trace, or the wanted part of one.
wavesim_status ws_traces_as_map(ws_reading *reading, const ws_traces *traces) {
  const int64_t shape[2] = {traces->count, traces->samples};
  WS_TRY(ws_found_map(reading, 2, shape, ws_type_holding(traces->encoding)));
  ws_array *array = reading->array;
  const int64_t first_trace = reading->transposed ? 0 : reading->first_row;
  const int64_t first_sample = reading->transposed ? reading->first_row : 0;
  for (int64_t row = 0; array && row < array->rows; row++) {
    WS_TRY(ws_read_trace(reading, traces, first_trace + row, first_sample, array->columns, array,
                         row * array->columns));
  }
  return WAVESIM_OK;
}

wavesim_status ws_traces_as_wavelet(ws_reading *reading, const ws_traces *traces) {
  if (traces->count > 1 && !reading->input->for_array) {
    return WS_BAD_FILE(reading, "has %" PRId64 " traces, and a wavelet is one", traces->count);
  }
  WS_TRY(ws_traces_as_map(reading, traces));
  const bool big = traces->encoding.big_endian;
  const double interval = ws_trace_interval(reading, traces);
  reading->array->rate = interval > 0 ? 1e6 / interval : 0;
  reading->array->start =
      (int16_t)ws_trace_field(reading, big, traces->first, WS_TRACE_DELAY) / 1e3;
  return WAVESIM_OK;
}
