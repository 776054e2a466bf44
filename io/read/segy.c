// Maps from SEG-Y files. Only the binary header is believed: those of traces are often wrong.
#include <inttypes.h>
#include <segyio/segy.h>
#include <string.h>

#include "base/text.h"
#include "io/read/encoding.h"

typedef struct {
  const char *name;
  int code;  // in the binary header
  ws_number_kind kind;
  int bytes;
} sample_format;

static const sample_format sample_formats[] = {
    {"ibm", 1, WS_IBM_FLOAT, 4},    {"ieee", 5, WS_IEEE_FLOAT, 4},  {"ieee64", 6, WS_IEEE_FLOAT, 8},
    {"int8", 8, WS_SIGNED, 1},      {"int16", 3, WS_SIGNED, 2},     {"int24", 7, WS_SIGNED, 3},
    {"int32", 2, WS_SIGNED, 4},     {"int64", 9, WS_SIGNED, 8},     {"uint8", 16, WS_UNSIGNED, 1},
    {"uint16", 11, WS_UNSIGNED, 2}, {"uint24", 15, WS_UNSIGNED, 3}, {"uint32", 10, WS_UNSIGNED, 4},
    {"uint64", 12, WS_UNSIGNED, 8},
};

typedef struct {
  ws_encoding encoding;
  int samples, traces, trace_bytes;
  long first_trace;
} layout;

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

// Leaves segyio handing over samples as the bytes that they are, since it knows only some formats.
static wavesim_status read_header(ws_reading *reading, segy_file *file, char *header, bool *big) {
  if (segy_binheader(file, header) != SEGY_OK) {
    return WS_BAD_FILE(reading, "is truncated or not SEG-Y: it is shorter than the headers");
  }
  // Few files mark their byte order, but every sample format's code is below 256.
  const int code = segy_format(header) & 0xffff;
  *big = code < 256 || code % 256 != 0;
  WS_TRY(ws_given_byte_order(reading, big));
  if (segy_set_format(file, SEGY_SIGNED_CHAR_1_BYTE | (*big ? SEGY_MSB : SEGY_LSB)) != SEGY_OK ||
      segy_binheader(file, header) != SEGY_OK) {
    return WS_BAD_FILE(reading, "its SEG-Y header cannot be read");
  }
  return WAVESIM_OK;
}

static wavesim_status read_layout(ws_reading *reading, segy_file *file, layout *found) {
  char header[SEGY_BINARY_HEADER_SIZE];
  WS_TRY(read_header(reading, file, header, &found->encoding.big_endian));
  WS_TRY(choose_samples(reading, segy_format(header) & 0xffff, &found->encoding));
  found->samples = segy_samples(header) & 0xffff;
  found->trace_bytes = found->samples * found->encoding.bytes;
  found->first_trace = segy_trace0(header);
  if (found->samples == 0) return WS_BAD_FILE(reading, "its header gives 0 samples for a trace");
  if (found->first_trace < SEGY_TEXT_HEADER_SIZE + SEGY_BINARY_HEADER_SIZE) {
    return WS_BAD_FILE(reading, "its header does not say how many extended headers follow");
  }
  if (segy_traces(file, &found->traces, found->first_trace, found->trace_bytes) != SEGY_OK ||
      found->traces < 1) {
    return WS_BAD_FILE(reading,
                       "is truncated or corrupt: %" PRId64
                       " bytes are not %ld of headers and whole traces of %d %d-byte samples",
                       reading->bytes, found->first_trace, found->samples, found->encoding.bytes);
  }
  return WAVESIM_OK;
}

// Each row of the array is a trace, or the wanted part of one. `bytes` has room for a whole one.
static wavesim_status decode_traces(ws_reading *reading, segy_file *file, const layout *found,
                                    unsigned char *bytes) {
  ws_array *array = reading->array;
  const int first_trace = reading->transposed ? 0 : (int)reading->first_row;
  const int start = reading->transposed ? (int)reading->first_row * found->encoding.bytes : 0;
  const int stop = start + (int)array->columns * found->encoding.bytes;
  for (int row = 0; row < array->rows; row++) {
    if (segy_readsubtr(file, first_trace + row, start, stop, 1, bytes, NULL, found->first_trace,
                       found->trace_bytes) != SEGY_OK) {
      return WS_BAD_FILE(reading, "cannot read trace %d", first_trace + row);
    }
    ws_decode(found->encoding, bytes, array->columns, array, row * array->columns);
  }
  return WAVESIM_OK;
}

static wavesim_status read_traces(ws_reading *reading, segy_file *file) {
  layout found = {0};
  WS_TRY(read_layout(reading, file, &found));
  const int64_t shape[2] = {found.traces, found.samples};
  WS_TRY(ws_found_map(reading, 2, shape, ws_type_holding(found.encoding)));
  if (!reading->array) return WAVESIM_OK;
  unsigned char *bytes = malloc((size_t)found.trace_bytes);
  if (!bytes) return WS_OUT_OF_MEMORY(reading->error);
  const wavesim_status status = decode_traces(reading, file, &found, bytes);
  free(bytes);
  return status;
}

wavesim_status ws_read_segy_map(ws_reading *reading) {
  segy_file *file = segy_open(reading->input->path, "rb");
  if (!file) return WS_BAD_FILE(reading, "cannot be opened as SEG-Y");
  const wavesim_status status = read_traces(reading, file);
  segy_close(file);
  return status;
}
