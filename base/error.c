#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void ws_explain(wavesim_error *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
}

void ws_explain_where(wavesim_error *error, const char *format, ...) {
  const wavesim_error cause = *error;
  wavesim_error where;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(where.message, sizeof where.message, format, arguments);
  va_end(arguments);
  ws_explain(error, "%s: %s", where.message, cause.message);
}
