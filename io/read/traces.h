// Files of equally long traces, each preceded by its own header: SEG-Y and SU.
#pragma once

#include "io/read/encoding.h"

enum { WS_TRACE_HEADER = 240 };

// Byte offsets in a trace's header.
enum { WS_TRACE_DELAY = 108, WS_TRACE_SAMPLES = 114, WS_TRACE_INTERVAL = 116 };

typedef struct ws_traces {
  ws_encoding encoding;
  int64_t first;    // where the first trace's header lies
  int64_t headers;  // the bytes in front of each trace's samples
  int64_t count, samples;
  double interval;  // in microseconds; 0 leaves it to the first trace's header
  bool in_feet, has_time_scalar;
} ws_traces;

static inline int64_t ws_record_bytes(const ws_traces *traces) {
  return traces->headers + traces->samples * traces->encoding.bytes;
}

// An unsigned 16-bit field of the header at `offset`; -1 past the file's end.
int ws_trace_field(const ws_reading *reading, bool big_endian, int64_t offset, int place);

// In microseconds; 0 if the headers give none.
double ws_trace_interval(const ws_reading *reading, const ws_traces *traces);

// Reads `count` samples of a trace, from sample `first` on, into `values` from `index` on.
wavesim_status ws_read_trace(const ws_reading *reading, const ws_traces *traces, int64_t trace,
                             int64_t first, int64_t count, ws_array *values, int64_t index);

wavesim_status ws_traces_as_map(ws_reading *reading, const ws_traces *traces);
wavesim_status ws_traces_as_wavelet(ws_reading *reading, const ws_traces *traces);

// trace_headers.c
wavesim_status ws_traces_as_headers(ws_reading *reading, const ws_traces *traces);

// segy_floats.c. Refuses traces whose header seems to mistake IBM floats for IEEE, or the reverse.
wavesim_status ws_check_float_kind(const ws_reading *reading, const ws_traces *traces);
