// Rewrites a config into text that libconfig cannot misread.
//
// Left to itself, libconfig 1.5 wraps large integers, drops whatever follows an unclosed comment or
// quote, refuses arrays of mixed numbers and trailing commas, and exits when told to include a
// folder. So it is given no comments or includes, only closed strings and matched brackets, every
// number as a finite float, and every array as a list.
#pragma once

#include "config/setting.h"

typedef struct {
  char *text;  // to be freed, after a failure too
  const struct ws_stretch *stretches;
} ws_scanned;

wavesim_status ws_scan(ws_arena *arena, const char *text, ws_location location, ws_scanned *scanned,
                       wavesim_error *error);

// Where a line of the rewritten text came from.
ws_location ws_scanned_place(const ws_scanned *scanned, int line);

typedef enum { WS_NOT_A_NUMBER, WS_NUMBER_IN_RANGE, WS_NUMBER_OUT_OF_RANGE } ws_number_reading;

// Reads the `length` characters at `text` as one number.
ws_number_reading ws_scan_number(const char *text, size_t length, double *number);
