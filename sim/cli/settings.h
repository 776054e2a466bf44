// For the commands that take a config without running it.
#pragma once

#include "config/config.h"
#include "sim/cli/command.h"

// Loads the config that the first operand names, with each --set applied.
wavesim_status ws_given_config(const ws_call *call, ws_config **config, wavesim_error *error);
