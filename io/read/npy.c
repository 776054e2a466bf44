// Arrays from NumPy's .npy files, of format versions 1 to 3.
#include "io/read/npy.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_HEADER = 10000 };  // NumPy's own limit

static const char *past_spaces(const char *text) {
  return text + strspn(text, " ");
}

// What follows `key` in the text of a Python dictionary; "" if it is not there.
static const char *value_for(const char *dictionary, const char *key) {
  const char *at = strstr(dictionary, key);
  if (!at) return "";
  at += strlen(key);
  return at + strspn(at + 1, ": ") + (*at != '\0');
}

// Such as '<f4'.
static bool parse_type(const char *text, ws_encoding *encoding) {
  if (strspn(text, "'\"") != 1 || strspn(text + 1, "<>|=") != 1 || !text[2]) return false;
  char *end = NULL;
  const long bytes = strtol(text + 3, &end, 10);
  const bool is_word = bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
  const bool is_float = text[2] == 'f';
  if (*end != text[0] || !strchr("fiub", text[2])) return false;
  if (is_float ? bytes == 1 || !(is_word || bytes == sizeof(long double)) : !is_word) return false;
  const ws_number_kind kind = is_float         ? WS_IEEE_FLOAT
                              : text[2] == 'i' ? WS_SIGNED_INT
                                               : WS_UNSIGNED_INT;
  *encoding = (ws_encoding){kind, (int)bytes, text[1] == '>'};
  return true;
}

// Such as (3, 4), (5,) or, from Python 2, (3L, 4L).
static bool parse_shape(const char *text, ws_npy_header *header) {
  if (*text != '(') return false;
  header->count = 1;
  for (text = past_spaces(text + 1); *text != ')';) {
    if (header->rank == WS_NPY_MAX_RANK || *text < '0' || *text > '9') return false;
    char *end = NULL;
    const int64_t length = header->shape[header->rank++] = strtoll(text, &end, 10);
    if (__builtin_mul_overflow(header->count, length, &header->count)) return false;
    text = past_spaces(end + (*end == 'L'));
    if (*text != ',' && *text != ')') return false;
    text = past_spaces(text + (*text == ','));
  }
  return true;
}

static wavesim_status read_dictionary(ws_reading *reading, char dictionary[MAX_HEADER + 1],
                                      int64_t *bytes) {
  unsigned char start[8];
  if (fread(start, sizeof start, 1, reading->file) != 1 || memcmp(start, "\x93NUMPY", 6) != 0) {
    return WS_BAD_FILE(reading, "is not a .npy file as numpy.save writes them");
  }
  if (start[6] < 1 || start[6] > 3) {
    return WS_BAD_FILE(reading, "has .npy version %d, and only 1 to 3 are known", start[6]);
  }
  uint32_t length = 0;
  const size_t length_bytes = start[6] == 1 ? 2 : 4;
  if (fread(&length, length_bytes, 1, reading->file) != 1 || length > MAX_HEADER ||
      fread(dictionary, 1, length, reading->file) != length) {
    return WS_BAD_FILE(reading, "its .npy header is truncated or corrupt");
  }
  dictionary[length] = '\0';
  *bytes = (int64_t)(sizeof start + length_bytes + length);
  return WAVESIM_OK;
}

wavesim_status ws_read_npy_shape(ws_reading *reading, ws_npy_header *header) {
  char dictionary[MAX_HEADER + 1];
  *header = (ws_npy_header){0};
  WS_TRY(read_dictionary(reading, dictionary, &header->bytes));
  const char *type = value_for(dictionary, "descr");
  const char *order = value_for(dictionary, "fortran_order");
  snprintf(header->type, sizeof header->type, "%.*s", (int)strcspn(type, ",\n"), type);
  header->column_major = strncmp(order, "True", 4) == 0;
  if (!*type || !(header->column_major || strncmp(order, "False", 5) == 0) ||
      !parse_shape(value_for(dictionary, "shape"), header)) {
    return WS_BAD_FILE(reading, "its .npy header is corrupt");
  }
  return WAVESIM_OK;
}

// Leaves the file at its first value.
static wavesim_status read_header(ws_reading *reading, ws_npy_header *header) {
  WS_TRY(ws_read_npy_shape(reading, header));
  if (!parse_type(header->type, &header->encoding)) {
    return WS_BAD_FILE(reading, "holds the type %s, not real numbers", header->type);
  }
  const int64_t present = reading->bytes - header->bytes;
  const double needed = (double)header->count * header->encoding.bytes;
  if ((double)present == needed) return WAVESIM_OK;
  return WS_BAD_FILE(reading, "is %s: its header promises %.0f bytes of values, not %" PRId64,
                     (double)present < needed ? "truncated" : "corrupt", needed, present);
}

wavesim_status ws_read_npy_map(ws_reading *reading) {
  ws_npy_header header;
  WS_TRY(read_header(reading, &header));
  reading->column_major = header.column_major;
  WS_TRY(ws_found_map(reading, header.rank, header.shape, ws_type_holding(header.encoding)));
  return reading->array ? ws_decode_file(reading, header.encoding) : WAVESIM_OK;
}
