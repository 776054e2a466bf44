// The medium and the shots that a caller has set, and the spec that they make.
#pragma once

#include "sim/core/arrays.h"
#include "sim/model/spec.h"

// The first WS_PROPERTIES arrays are those of the medium.
enum { WS_SOURCE_POSITIONS = WS_PROPERTIES, WS_RECEIVER_POSITIONS, WS_WAVELETS, WS_KEPT_ARRAYS };

// Starts zeroed, and must not be moved.
typedef struct {
  // As given, and all zero until then. Their pointers are not used.
  wavesim_medium medium;
  wavesim_shots shots;
  // Positions are float64 [point][2], and wavelets float64 [wavelet][sample].
  ws_kept_array kept[WS_KEPT_ARRAYS];

  ws_spec spec;  // from ws_arguments_describe
  // What the spec points to.
  ws_spec_array *arrays;
  ws_array *wavelets;
  ws_spec_shot *shot_list;
  ws_spec_source *sources;
  ws_spec_receiver *receivers;
} ws_arguments;

// Each checks and copies its argument. A failure changes nothing; success invalidates the spec.
wavesim_status ws_arguments_set_medium(ws_arguments *arguments, const ws_array_device *device,
                                       const wavesim_medium *medium, wavesim_error *error);
wavesim_status ws_arguments_set_shots(ws_arguments *arguments, const ws_array_device *device,
                                      const wavesim_shots *shots, wavesim_error *error);

// Makes `spec`, once both have been set. It is always a survey, with a list of shots.
wavesim_status ws_arguments_describe(ws_arguments *arguments, wavesim_error *error);

bool ws_arguments_are_intact(const ws_arguments *arguments);
wavesim_status ws_arguments_repair(ws_arguments *arguments, wavesim_error *error);

void ws_arguments_release(ws_arguments *arguments);
