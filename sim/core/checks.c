#include "sim/core/checks.h"

#include <inttypes.h>
#include <math.h>

wavesim_status ws_check_whole(const char *name, int64_t value, int64_t least, int64_t most,
                              wavesim_error *error) {
  if (value >= least && value <= most) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s: must be from %" PRId64 " to %" PRId64 ", not %" PRId64, name, least, most,
                 value);
}

wavesim_status ws_check_positive(const char *name, double value, wavesim_error *error) {
  if (value > 0.0 && isfinite(value)) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s: must be finite and positive, not %g", name, value);
}

wavesim_status ws_check_optional(const char *name, double value, wavesim_error *error) {
  return value == 0.0 ? WAVESIM_OK : ws_check_positive(name, value, error);
}
