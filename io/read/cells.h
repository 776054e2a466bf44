// One line of a text table, split into cells.
#pragma once

#include "base/basics.h"
#include "base/error.h"

typedef struct {
  char **at;
  int64_t count, room;  // empty cells at the end do not count
  char separator;       // ' ' stands for any run of spaces and tabs
} ws_cells;

// Splits `line` in place, at `separator`, or if that is 0 at whichever the line seems to use.
// Cells lose their quotes and the spaces around them. A unit in brackets stays in the cell before
// it. Start from {0}, and free `at` in the end.
wavesim_status ws_split_cells(char *line, char separator, ws_cells *cells, wavesim_error *error);

// How a cell marks its decimals.
typedef enum {
  WS_NO_NUMBER,
  WS_NO_MARK,
  WS_DECIMAL_POINT,
  WS_DECIMAL_COMMA,
  WS_DOUBTFUL_COMMA,  // as in 1,500, which is read as 1.5
  WS_MARKS,
} ws_decimal_mark;

// The number may be NaN or infinite.
ws_decimal_mark ws_cell_number(const char *cell, double *number);

#define WS_WORDS(...)     \
  (const char *const[]) { \
    __VA_ARGS__, NULL     \
  }

// The first of `words`, which end with NULL, that is a whole word of `cell` in any case; or NULL.
const char *ws_cell_word(const char *cell, const char *const *words);
