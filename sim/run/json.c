#include "sim/run/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// The length of the character that `text` starts with, or 0 if that is not valid UTF-8.
static size_t character_length(const unsigned char *text) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  if (text[0] < 0x80) return 1;
  if (text[0] < 0xc0 || text[0] >= 0xf8) return 0;
  const size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
  uint32_t code = text[0] & (0x7fU >> length);
  for (size_t i = 1; i < length; i++) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3fU);
  }
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code < least[length] || code > 0x10ffff || surrogate ? 0 : length;
}

json_t *ws_json_text(const char *text) {
  static const char replacement[] = "\xef\xbf\xbd";
  if (!text) return json_null();
  char *valid = malloc(strlen(text) * strlen(replacement) + 1);
  if (!valid) return NULL;
  char *end = valid;
  while (*text) {
    const size_t length = character_length((const unsigned char *)text);
    end = length ? mempcpy(end, text, length) : stpcpy(end, replacement);
    text += WS_MAX(length, 1);
  }
  json_t *string = json_stringn(valid, (size_t)(end - valid));
  free(valid);
  return string;
}

json_t *ws_json_number(double value) {
  return isfinite(value) ? json_real(value) : json_null();
}

json_t *ws_json_hex(uint64_t value) {
  return json_sprintf("%016" PRIx64, value);
}
