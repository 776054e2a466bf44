// From a config to a model and the description of its result. This is the part of building a model
// that needs files or the machine's limits.
//
// Start from a zeroed ws_setup, call ws_setup_read or ws_setup_restore, and then ws_setup_build.
// All three are collective. Release the setup even after a failure, and do not move it.
#pragma once

#include "sim/setup/description.h"
#include "sim/setup/inputs.h"
#include "sim/solver/options.h"

typedef struct {
  const ws_config *config;  // borrowed
  ws_comm *comm;            // borrowed; NULL for one rank
  ws_inputs inputs;         // these and the text of `as_run` are all that a checkpoint needs
  bool keeps_old_loss;  // set it before building, to fit the loss as version 1 of the numerics did
  ws_model model;
  ws_config
      *as_run;  // the config with all that the model has worked out, which gives the same bits
  // The result of a run of all shots from step 0. With `plan_only` it has no pictures.
  ws_result_description description;
  ws_described_arrays described;
} ws_setup;

// Reads the files that `config` names. Each rank reads only the rows of a map that it needs.
// `replacements` is NULL or has WS_REPLACEABLE_MAPS entries; those with data are copied, and take
// the place of the config's maps.
wavesim_status ws_setup_read(ws_setup *setup, const ws_config *config, const ws_array *replacements,
                             ws_comm *comm, wavesim_error *error);

// Reads the inputs from the checkpoint at `path` instead, however many ranks wrote it. `listed` is
// that checkpoint without its arrays' data.
wavesim_status ws_setup_restore(ws_setup *setup, const ws_config *config, const char *path,
                                const ws_checkpoint *listed, ws_comm *comm, wavesim_error *error);

// Builds the model and the description. It sets `options.comm` and `options.memory_limit`.
wavesim_status ws_setup_build(ws_setup *setup, ws_model_options options, wavesim_error *error);

void ws_setup_release(ws_setup *setup);

// The rows of input `index` that this rank writes to a checkpoint, perhaps none. Together the ranks
// write each row once.
ws_checkpoint_band ws_setup_input_band(const ws_setup *setup, int index);

// Refuses an output that is a file which the config names or includes.
wavesim_status ws_check_output_path(const ws_config *config, const char *output,
                                    wavesim_error *error);

// The solver's options from a config and a caller's. The ranks and the observer are left zero.
ws_solver_options ws_solver_options_of(const ws_config *config, const wavesim_options *given);
