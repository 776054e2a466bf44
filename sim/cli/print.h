// Warnings, the JSON report, and amounts in readable units.
#pragma once

#include "sim/run/json.h"

// Prints "wavesim: warning: ..." and a newline on standard error.
void ws_print_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Adds `exit_code` and any `error`, then prints and releases the object. False on failure.
bool ws_print_json(json_t *object, int exit_code, const char *message);

// Null for an error that was not predicted, which is zero.
json_t *ws_json_unless_zero(double value);

// As in "1.5 GB", "2 h 05 min" and "0.35%". Use as `ws_bytes_text(n).text`.
typedef struct {
  char text[32];
} ws_amount;
ws_amount ws_bytes_text(double bytes);
ws_amount ws_duration_text(double seconds);
ws_amount ws_percent_text(double share);
