// Tables of numbers in text, as spreadsheets, scripts and people write them.
#pragma once

#include "io/read/header.h"

enum { WS_MAX_TABLE_BYTES = 256 << 20 };

// Fills `array`, which is to be released even on failure, with finite float64 numbers: the
// columns that a header names, or without one all. Titles above the table, blank rows and lines
// that start with # are skipped.
wavesim_status ws_read_table(const ws_reading *reading, const ws_table_columns *wanted,
                             ws_array *array, bool *has_header);

// Makes a float64 array one row longer, for line `line` of its file.
wavesim_status ws_add_row(const ws_reading *reading, int line, int64_t max_rows, ws_array *array,
                          double **row);
