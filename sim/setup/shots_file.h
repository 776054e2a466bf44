// The shots of a config that takes them from the trace headers of a file.
#pragma once

#include "config/config.h"
#include "io/read/geometry.h"

typedef struct {
  ws_geometry geometry;  // has no shots if the config names no such file

  // Private.
  ws_spec_shot *list;
  ws_spec_receiver *spreads;
} ws_shots_file;

// Gives `spec` a list of shots, which lives in `self`. It needs the headers, and any positions of
// the sources, among the spec's arrays. Release `self` even after a failure.
wavesim_status ws_shots_file_apply(ws_shots_file *self, const ws_config *config, ws_spec *spec,
                                   wavesim_error *error);
void ws_shots_file_release(ws_shots_file *self);
