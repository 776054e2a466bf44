// Maps, wavelets and shots from Seismic Unix files: traces of float32, with no header for the file.
#include "io/read/traces.h"

// Whether the file is whole traces in this byte order, the first two of which are equally long.
static bool find_traces(const ws_reading *reading, bool big, ws_traces *traces) {
  *traces = (ws_traces){.encoding = {WS_IEEE_FLOAT, 4, big},
                        .headers = WS_TRACE_HEADER,
                        .samples = ws_trace_field(reading, big, 0, WS_TRACE_SAMPLES)};
  const int64_t bytes = ws_record_bytes(traces);
  if (traces->samples < 1 || reading->bytes % bytes != 0) return false;
  traces->count = reading->bytes / bytes;
  return traces->count == 1 ||
         ws_trace_field(reading, big, bytes, WS_TRACE_SAMPLES) == traces->samples;
}

static wavesim_status read_layout(const ws_reading *reading, ws_traces *traces) {
  ws_traces found[2];
  const bool fits[2] = {find_traces(reading, false, &found[0]),
                        find_traces(reading, true, &found[1])};
  bool big = fits[1];
  WS_TRY(ws_given_byte_order(reading, &big));
  if (fits[0] && fits[1] && !reading->input->byte_order) {
    return WS_BAD_FILE(
        reading, "its headers suit either byte order; set byte_order = \"little\" or \"big\"");
  }
  *traces = found[big];
  if (fits[big]) return WAVESIM_OK;
  return WS_BAD_FILE(reading, "is truncated or not SU: it is not whole traces of one length");
}

wavesim_status ws_read_su_map(ws_reading *reading) {
  ws_traces traces;
  WS_TRY(read_layout(reading, &traces));
  return ws_traces_as_map(reading, &traces);
}

wavesim_status ws_read_su_wavelet(ws_reading *reading) {
  ws_traces traces;
  WS_TRY(read_layout(reading, &traces));
  return ws_traces_as_wavelet(reading, &traces);
}

wavesim_status ws_read_su_shots(ws_reading *reading) {
  ws_traces traces;
  WS_TRY(read_layout(reading, &traces));
  return ws_traces_as_headers(reading, &traces);
}
