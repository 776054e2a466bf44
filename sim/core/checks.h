// Checks of the numbers that a caller gives. A refusal starts with `name`.
#pragma once

#include "base/error.h"

wavesim_status ws_check_whole(const char *name, int64_t value, int64_t least, int64_t most,
                              wavesim_error *error);
wavesim_status ws_check_positive(const char *name, double value, wavesim_error *error);
wavesim_status ws_check_optional(const char *name, double value, wavesim_error *error);  // or is 0
