// Text as people save it, and numbers that mean the same in every locale.
#pragma once

#include "base/basics.h"
#include "base/error.h"

// Drops a byte-order mark and turns every kind of line end into '\n', in place.
void ws_text_clean(char *text);

// The cleaned text of a file or pipe of at most `limit` bytes, to be freed. The message of a
// failure starts with the path.
wavesim_status ws_text_read(const char *path, size_t limit, char **text, wavesim_error *error);

// strtod in the C locale.
double ws_text_to_number(const char *text, char **end);

typedef struct {
  char text[32];
} ws_digits;

// Few digits that read back as exactly `number`.
ws_digits ws_number_to_text(double number);

// Appends `word` to a list of words separated by commas, cutting it off at `size` bytes.
void ws_text_list(char *list, size_t size, const char *word);
