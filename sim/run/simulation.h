// What a caller has said about a simulation: enough to build it as often as need be.
#pragma once

#include "io/checkpoint.h"
#include "sim/setup/setup.h"

struct wavesim {
  char *path;  // of the config, or of the checkpoint or its folder
  char *text;  // the config, if it came as text
  bool from_checkpoint;
  int override_count;
  char **overrides;
  ws_array maps[WS_REPLACEABLE_MAPS];  // given from memory

  // Set once a run has put its result on the disk.
  char *config_text;
  ws_path output;
};

// The config from the caller's file or text, or else a checkpoint's `saved` one, with the caller's
// overrides and, unless it is NULL, `output` for its result.
wavesim_status ws_simulation_config(const wavesim *simulation, const char *saved,
                                    const char *output, ws_config **config, wavesim_error *error);
