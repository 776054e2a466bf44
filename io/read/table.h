// Tables of numbers in text, as spreadsheets, scripts and people write them.
#pragma once

#include "io/read/format.h"

// The two columns that a header may name. Lists of words end with NULL.
typedef struct {
  const char *const *names[2];  // if the second is NULL, it is the only other column with a name
  const char *unit;             // of the named columns
  const char *const *wrong_units;
  int64_t max_rows;
} ws_table_columns;

// Fills the array with finite float64 numbers: those two columns if a header names them, and
// otherwise all. Titles above the table, blank rows and lines that start with # are skipped.
wavesim_status ws_read_table(ws_reading *reading, const ws_table_columns *wanted, bool *has_header);
