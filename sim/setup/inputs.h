// The arrays that a config refers to, from its files, a checkpoint or the caller's memory.
#pragma once

#include "config/config.h"
#include "io/checkpoint.h"
#include "sim/model/ranks.h"
#include "sim/setup/shots_file.h"

// The settings that a caller can replace with an array: the medium's properties, in the order of
// ws_property, and then the initial pressure.
enum { WS_REPLACEABLE_MAPS = WS_PROPERTIES + 1 };
extern const char *const ws_replaceable_maps[WS_REPLACEABLE_MAPS];

typedef struct {
  int count;
  // Each is named by the path of its setting. Entry f is that of config->files[f]; replacements for
  // maps that have no file follow.
  ws_named_array *list;
  ws_spec spec;  // the config's, with the grid's size, the arrays and any replacements
  ws_shots_file shots_file;
  ws_spec_array *arrays;  // private
} ws_inputs;

// See ws_setup_read and ws_setup_restore. The caller ends each with ws_ranks_agree.
wavesim_status ws_inputs_read(ws_inputs *inputs, const ws_config *config,
                              const ws_array *replacements, ws_ranks *ranks, wavesim_error *error);
wavesim_status ws_inputs_restore(ws_inputs *inputs, const ws_config *config, const char *path,
                                 const ws_checkpoint *listed, const ws_ranks *ranks,
                                 wavesim_error *error);
void ws_inputs_release(ws_inputs *inputs);
