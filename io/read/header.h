// The lines above a table's rows: titles, comments, and a header that names the columns. A line
// that may be a header is understood or refused, so neither the columns' order nor their unit is
// guessed.
#pragma once

#include "io/read/cells.h"
#include "io/read/format.h"

#define WS_BAD_LINE(reading, number, ...)     \
  (ws_explain((reading)->error, __VA_ARGS__), \
   ws_explain_where((reading)->error, "%s:%d", (reading)->input->path, number), WAVESIM_BAD_INPUT)

// The two columns that a header may name. Lists of words end with NULL.
typedef struct {
  // If the second is NULL, any one other column is taken. If both are, no header is allowed.
  const char *const *names[2];
  const char *const *qualifiers;   // words that may stand beside a name
  const char *const *units;        // the spellings of the one unit, its full name first
  const char *const *wrong_units;  // other units, which are refused even in a title
  const char *const *captions;     // words that say what the table is, and so mark a title
  const char *known;               // the text that tells a user which names are accepted
  int64_t max_rows;
  bool takes_all;  // every other named column is taken, not just one
} ws_table_columns;

// A line without numbers that was not taken as the header.
typedef struct {
  int line;  // 0 for none
  int64_t width;
  char separator;
  bool is_comment;
  bool names_a_column;
  bool is_caption;
  bool is_single_words;  // in each of its cells
} ws_title;

// Start from {0}, with `reading` and `wanted`.
typedef struct {
  const ws_reading *reading;
  const ws_table_columns *wanted;

  int line;  // of the header, or 0
  int64_t width;
  int64_t column[2];
  int64_t others;     // how many columns are taken beside the first; the second is the last of them
  bool may_be_title;  // only spaces separate its cells, or it is a comment
  wavesim_error flaw;  // the error to report if such a line turns out to be the header

  ws_title last, last_separated;  // the latest title, and the latest one with separators
  int wrong_unit_line;
  const char *wrong_unit;
} ws_header;

// Takes a line above the rows that holds no number.
wavesim_status ws_header_offer(ws_header *header, const ws_cells *cells, int line, bool is_comment);

// Takes the next line that is not a comment. If its width shows the header to be a title, the
// header is dropped.
wavesim_status ws_header_confirm(ws_header *header, const ws_cells *cells, bool is_row);

// Takes the first row. It fails if a line above may be a header that was not understood.
wavesim_status ws_header_finish(const ws_header *header, const ws_cells *row);
