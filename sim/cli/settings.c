#include "sim/cli/settings.h"

#include <stdlib.h>

wavesim_status ws_given_config(const ws_call *call, ws_config **config, wavesim_error *error) {
  const char **settings = calloc((size_t)call->given_count + 1, sizeof *settings);
  if (!settings) return WS_OUT_OF_MEMORY(error);
  int count = 0;
  while ((settings[count] = ws_given_each(call, "set", count))) count++;
  const wavesim_status status =
      ws_config_load(call->operands[0], (ws_overrides){count, settings}, config, error);
  free(settings);
  return status;
}
