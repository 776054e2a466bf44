// Maps, wavelets and shots from SEG-Y files of revisions 0 to 2. The layout comes from the binary
// header, because trace headers are often wrong. segyio 1.8 is not used, as it knows only
// revision 1.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "io/read/traces.h"

enum { TEXT_HEADER = 3200, HEADERS = TEXT_HEADER + 400 };

// The standard's byte numbers, which count from 1.
enum {
  INTERVAL = 3217,
  SAMPLES = 3221,
  FORMAT = 3225,
  MEASUREMENT_SYSTEM = 3255,
  // From revision 1 on.
  REVISION = 3501,
  EXTENDED_TEXT_HEADERS = 3505,
  // From revision 2 on.
  EXTENDED_SAMPLES = 3269,
  EXTENDED_INTERVAL = 3273,
  EXTRA_TRACE_HEADERS = 3507,
  TRACE_COUNT = 3513,
  FIRST_TRACE = 3521,
  TRAILERS = 3529,
};

typedef struct {
  const char *name;
  int code;  // in the binary header
  ws_number_kind kind;
  int bytes;
} sample_format;

static const sample_format sample_formats[] = {
    {"ibm", 1, WS_IBM_FLOAT, 4},        {"ieee", 5, WS_IEEE_FLOAT, 4},
    {"ieee64", 6, WS_IEEE_FLOAT, 8},    {"int8", 8, WS_SIGNED_INT, 1},
    {"int16", 3, WS_SIGNED_INT, 2},     {"int24", 7, WS_SIGNED_INT, 3},
    {"int32", 2, WS_SIGNED_INT, 4},     {"int64", 9, WS_SIGNED_INT, 8},
    {"uint8", 16, WS_UNSIGNED_INT, 1},  {"uint16", 11, WS_UNSIGNED_INT, 2},
    {"uint24", 15, WS_UNSIGNED_INT, 3}, {"uint32", 10, WS_UNSIGNED_INT, 4},
    {"uint64", 12, WS_UNSIGNED_INT, 8},
};

typedef struct {
  unsigned char bytes[HEADERS];
  bool big_endian;
} file_header;

static double field(const file_header *header, int number, ws_number_kind kind, int bytes) {
  return ws_decode_one((ws_encoding){kind, bytes, header->big_endian}, header->bytes + number - 1);
}

static wavesim_status choose_samples(const ws_reading *reading, int code, ws_encoding *encoding) {
  const char *given = reading->input->sample_format;
  char names[128] = "";
  for (size_t i = 0; i < WS_COUNT(sample_formats); i++) {
    const sample_format *each = &sample_formats[i];
    if (given ? strcasecmp(given, each->name) == 0 : code == each->code) {
      encoding->kind = each->kind;
      encoding->bytes = each->bytes;
      return WAVESIM_OK;
    }
    ws_text_list(names, sizeof names, each->name);
  }
  if (given) {
    return WS_BAD_FILE(reading, "unknown sample_format \"%s\"; the choices are %s", given, names);
  }
  return WS_BAD_FILE(reading,
                     "its header has the unknown sample format %d; if it is SEG-Y, set "
                     "sample_format to one of %s",
                     code, names);
}

static wavesim_status read_header(const ws_reading *reading, file_header *header) {
  if (fread(header->bytes, HEADERS, 1, reading->file) != 1) {
    return WS_BAD_FILE(reading, "is truncated or not SEG-Y: it is shorter than the headers");
  }
  // Few files mark their byte order, but every sample format's code is below 256.
  header->big_endian = header->bytes[FORMAT - 1] == 0 || header->bytes[FORMAT] != 0;
  return ws_given_byte_order(reading, &header->big_endian);
}

// Ten times the revision. It is stored as two single bytes, which writers of little-endian files
// may swap. Revision 0 leaves those bytes unassigned, so an unknown value means revision 0.
static int revision_of(const file_header *header) {
  const unsigned char *bytes = header->bytes + REVISION - 1;
  const bool is_swapped = !header->big_endian && bytes[1] > bytes[0];
  const int revision = 10 * bytes[is_swapped] + bytes[!is_swapped];
  const bool is_known = revision == 10 || revision == 20 || revision == 21;
  return is_known && bytes[!is_swapped] < 10 ? revision : 0;
}

static bool are_whole(const ws_reading *reading, const ws_traces *traces, int64_t first) {
  return first >= HEADERS && first < reading->bytes &&
         (reading->bytes - first) % ws_record_bytes(traces) == 0;
}

static bool starts_trace(const ws_reading *reading, const ws_traces *traces, int64_t offset) {
  return ws_trace_field(reading, traces->encoding.big_endian, offset, WS_TRACE_SAMPLES) ==
         traces->samples;
}

// In revision 0 the count of extended headers may be junk. But some programs write such headers and
// no revision, so the count is used if the file's size and trace headers confirm it.
static int64_t first_trace_of_revision_0(const ws_reading *reading, const ws_traces *traces,
                                         int64_t by_count) {
  if (!are_whole(reading, traces, by_count)) return HEADERS;
  if (!are_whole(reading, traces, HEADERS)) return by_count;
  const bool is_confirmed =
      !starts_trace(reading, traces, HEADERS) && starts_trace(reading, traces, by_count);
  return is_confirmed ? by_count : HEADERS;
}

// Returns how many bytes follow the last trace. Huge values are capped, and then fit no file.
static int64_t apply_revision_2(const ws_reading *reading, const file_header *header,
                                ws_traces *traces) {
  const double samples = field(header, EXTENDED_SAMPLES, WS_UNSIGNED_INT, 4);
  const double interval = field(header, EXTENDED_INTERVAL, WS_IEEE_FLOAT, 8);
  const double first = field(header, FIRST_TRACE, WS_UNSIGNED_INT, 8);
  if (samples > 0) traces->samples = (int64_t)samples;
  if (isnormal(interval) && interval > 0) traces->interval = interval;
  if (first > 0) traces->first = (int64_t)fmin(first, (double)reading->bytes);
  // Revision 2.1 has cut this count from four bytes to two, and some files of 2.0 do likewise.
  const double wide = field(header, EXTRA_TRACE_HEADERS, WS_UNSIGNED_INT, 4);
  const bool is_wide = revision_of(header) == 20 && wide <= UINT16_MAX;
  const double extra = is_wide ? wide : field(header, EXTRA_TRACE_HEADERS, WS_UNSIGNED_INT, 2);
  traces->headers += (int64_t)extra * WS_TRACE_HEADER;
  const double trailers = field(header, TRAILERS, WS_SIGNED_INT, 4);
  if (trailers >= 0) return (int64_t)trailers * TEXT_HEADER;
  const double stated =
      field(header, TRACE_COUNT, WS_UNSIGNED_INT, 8) * (double)ws_record_bytes(traces);
  return stated > 0 ? (int64_t)fmax((double)(reading->bytes - traces->first) - stated, 0) : 0;
}

static wavesim_status read_layout(const ws_reading *reading, ws_traces *traces) {
  file_header header;
  WS_TRY(read_header(reading, &header));
  const double extended = field(&header, EXTENDED_TEXT_HEADERS, WS_SIGNED_INT, 2);
  *traces = (ws_traces){.encoding.big_endian = header.big_endian,
                        .first = HEADERS + (int64_t)extended * TEXT_HEADER,
                        .headers = WS_TRACE_HEADER,
                        .samples = (int64_t)field(&header, SAMPLES, WS_UNSIGNED_INT, 2),
                        .interval = field(&header, INTERVAL, WS_UNSIGNED_INT, 2),
                        .in_feet = field(&header, MEASUREMENT_SYSTEM, WS_UNSIGNED_INT, 2) == 2};
  WS_TRY(
      choose_samples(reading, (int)field(&header, FORMAT, WS_UNSIGNED_INT, 2), &traces->encoding));
  const int revision = revision_of(&header);
  traces->has_time_scalar = revision > 0;
  if (revision == 0) traces->first = first_trace_of_revision_0(reading, traces, traces->first);
  const int64_t trailing = revision >= 20 ? apply_revision_2(reading, &header, traces) : 0;
  if (traces->samples == 0) return WS_BAD_FILE(reading, "its header gives 0 samples for a trace");
  if (traces->first < HEADERS) {
    return WS_BAD_FILE(reading, "its header does not say how many extended headers follow");
  }
  if (!are_whole(reading, traces, traces->first + trailing)) {
    return WS_BAD_FILE(reading,
                       "is truncated or corrupt: %" PRId64 " bytes are not %" PRId64
                       " of headers and whole traces of %" PRId64 " %d-byte samples",
                       reading->bytes, traces->first + trailing, traces->samples,
                       traces->encoding.bytes);
  }
  traces->count = (reading->bytes - traces->first - trailing) / ws_record_bytes(traces);
  return reading->purpose == WS_FOR_SHOTS ? WAVESIM_OK : ws_check_float_kind(reading, traces);
}

wavesim_status ws_read_segy_map(ws_reading *reading) {
  ws_traces traces;
  WS_TRY(read_layout(reading, &traces));
  return ws_traces_as_map(reading, &traces);
}

wavesim_status ws_read_segy_wavelet(ws_reading *reading) {
  ws_traces traces;
  WS_TRY(read_layout(reading, &traces));
  return ws_traces_as_wavelet(reading, &traces);
}

wavesim_status ws_read_segy_shots(ws_reading *reading) {
  ws_traces traces;
  WS_TRY(read_layout(reading, &traces));
  return ws_traces_as_headers(reading, &traces);
}
