#include "sim/cli/print.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"

void ws_print_warning(const char *format, ...) {
  wavesim_error line;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line.message, sizeof line.message, format, arguments);
  va_end(arguments);
  fprintf(stderr, "wavesim: warning: %s\n", line.message);
}

ws_amount ws_bytes_text(double bytes) {
  static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB", "EB"};
  size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < WS_COUNT(units); unit++) bytes /= 1000;
  ws_amount amount;
  snprintf(amount.text, sizeof amount.text, "%.3g %s", bytes, units[unit]);
  return amount;
}

ws_amount ws_duration_text(double seconds) {
  const long long whole = (long long)(WS_MIN(seconds, 1e15) + 0.5);
  ws_amount amount;
  if (whole < 60) {
    snprintf(amount.text, sizeof amount.text, "%.3g s", seconds);
  } else if (whole < 3600) {
    snprintf(amount.text, sizeof amount.text, "%lld min %02lld s", whole / 60, whole % 60);
  } else {
    snprintf(amount.text, sizeof amount.text, "%lld h %02lld min", whole / 3600, whole / 60 % 60);
  }
  return amount;
}

bool ws_print_json(json_t *object, int exit_code, const char *message) {
  int failed = json_object_set_new(object, "exit_code", json_integer(exit_code));
  if (exit_code != 0 && *message)
    failed |= json_object_set_new(object, "error", ws_json_text(message));
  failed |= json_dumpf(object, stdout, JSON_INDENT(2));
  putchar('\n');
  json_decref(object);
  return !failed;
}

// Two digits, but three rather than an exponent from 100% on.
ws_amount ws_percent_text(double share) {
  ws_amount amount;
  snprintf(amount.text, sizeof amount.text, "%.*g%%", share < 0.995 ? 2 : 3, 100.0 * share);
  return amount;
}

json_t *ws_json_unless_zero(double value) {
  return value == 0.0 ? json_null() : ws_json_number(value);
}
