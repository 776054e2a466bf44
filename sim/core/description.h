// The spec that a caller's medium and shots make.
#pragma once

#include "sim/core/arguments.h"

// One of the arguments' specs, and what that points to. It is always a survey, with a list of
// shots.
typedef struct {
  ws_spec spec;
  ws_spec_array *arrays;
  ws_array *values;  // views of the kept arrays
  ws_spec_shot *shots;
  ws_spec_source *sources;
  ws_spec_receiver *receivers;
  ws_spec_shape obstacles;
} ws_description;

// Needs both the medium and the shots. The description must not be moved. Release it even after a
// failure.
wavesim_status ws_arguments_describe(const ws_arguments *arguments, int64_t index,
                                     ws_description *description, wavesim_error *error);
void ws_description_release(ws_description *description);
