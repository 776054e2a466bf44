#include "base/text.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void ws_text_clean(char *text) {
  const char *from = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
  for (; *from; from++) {
    if (*from != '\r') {
      *text++ = *from;
    } else if (from[1] != '\n') {
      *text++ = '\n';
    }
  }
  *text = '\0';
}

static wavesim_status read_all(FILE *file, size_t limit, char **text, wavesim_error *error) {
  size_t length = 0;
  for (size_t room = 4096;; room = WS_MIN(4 * room, limit + 1)) {
    char *larger = realloc(*text, room + 1);
    if (!larger) return WS_OUT_OF_MEMORY(error);
    *text = larger;
    length += fread(larger + length, 1, room - length, file);
    larger[length] = '\0';
    if (ferror(file)) return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s", strerror(errno));
    if (strlen(larger) < length) {
      return WS_FAIL(error, WAVESIM_BAD_INPUT,
                     "holds zero bytes, as binary and UTF-16 files do; save it as UTF-8 text");
    }
    if (length > limit) {
      return WS_FAIL(error, WAVESIM_BAD_INPUT, "is larger than the limit of %zu MiB", limit >> 20);
    }
    if (length < room) return WAVESIM_OK;
  }
}

wavesim_status ws_text_read(const char *path, size_t limit, char **text, wavesim_error *error) {
  *text = NULL;
  FILE *file = fopen(path, "rbe");
  if (!file) return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s: %s", path, strerror(errno));
  const wavesim_status status = read_all(file, limit, text, error);
  fclose(file);
  if (status == WAVESIM_OK) {
    ws_text_clean(*text);
  } else {
    ws_explain_where(error, "%s", path);
    free(*text);
    *text = NULL;
  }
  return status;
}

// The C library keeps this one ready: asking for it neither allocates nor fails.
static locale_t c_locale(void) {
  return newlocale(LC_ALL_MASK, "C", NULL);
}

double ws_text_to_number(const char *text, char **end) {
  return strtod_l(text, end, c_locale());
}

ws_digits ws_number_to_text(double number) {
  const locale_t callers = uselocale(c_locale());
  ws_digits digits;
  for (int count = 15; count <= 17; count++) {
    snprintf(digits.text, sizeof digits.text, "%.*g", count, number);
    if (strtod(digits.text, NULL) == number) break;
  }
  uselocale(callers);
  return digits;
}

void ws_text_list(char *list, size_t size, const char *word) {
  const size_t used = strlen(list);
  snprintf(list + used, size - used, "%s%s", used ? ", " : "", word);
}
