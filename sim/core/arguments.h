// The medium and the shots that a caller has set.
#pragma once

#include "base/batch.h"
#include "sim/core/arrays.h"
#include "sim/model/spec.h"

// The first WS_PROPERTIES arrays are the medium's maps.
enum {
  WS_OBSTACLES = WS_PROPERTIES,
  WS_SOURCE_POSITIONS,  // from here on, those of the shots
  WS_RECEIVER_POSITIONS,
  WS_WAVELETS,
  WS_INITIAL_PRESSURE,
  WS_DELAYS,  // from here on, those of the transducer
  WS_WEIGHTS,
  WS_DIRECTION,
  WS_FOCUS,
  WS_VIRTUAL_SOURCE,
  WS_STEER,
  WS_FACING,
  WS_KEPT_ARRAYS
};

// What messages call the arguments.
extern const ws_setting ws_medium_name, ws_array_names[WS_KEPT_ARRAYS];

typedef __typeof__(((ws_spec *)0)->maps) ws_map_settings;

// Starts zeroed.
typedef struct {
  // As given, and all zero until then. Their pointers are not used.
  wavesim_medium medium;
  wavesim_shots shots;
  // Maps are [models * ny][nx], or [ny][nx] if all media share them. Positions are float64
  // [point][2], and wavelets float64 [wavelet][sample]. Those of the transducer are float64, with a
  // row for each shot or one for all. The mask and the initial pressure are one row, of the type
  // that they had.
  ws_kept_array kept[WS_KEPT_ARRAYS];
  ws_map_settings maps;  // all zero, except during a call that gives maps
  int64_t version;       // rises with each setting
} ws_arguments;

// Each checks and copies its argument. A failure changes nothing; success invalidates all specs.
wavesim_status ws_arguments_set_medium(ws_arguments *arguments, const ws_array_device *device,
                                       const wavesim_medium *medium, wavesim_error *error);
wavesim_status ws_arguments_set_shots(ws_arguments *arguments, const ws_array_device *device,
                                      const wavesim_shots *shots, wavesim_error *error);

// For those two. If `status` is success, moves fresh[first] to fresh[end - 1] into `arguments`;
// otherwise frees them. Returns `status`.
wavesim_status ws_arguments_keep(ws_arguments *arguments, ws_kept_array *fresh, int first, int end,
                                 wavesim_status status);

// Whether each shot's sources act as an array, and not as separate monopoles.
bool ws_has_transducer(const ws_arguments *arguments);

int64_t ws_arguments_media(const ws_arguments *arguments);  // at least 1

// Whether the initial pressure suits the medium's grid, if there is one.
wavesim_status ws_check_initial_pressure(const ws_arguments *arguments, wavesim_error *error);

// A spec has one medium and one initial pressure. So each medium makes a spec of all shots, or if
// they have their own initial pressures, a spec of each. Specs are numbered through all media.
int64_t ws_shots_in_spec(const ws_arguments *arguments);

// Puts in front of a message about a spec the number of its medium, if there is a batch of those,
// and of its shot, if the message is about that shot's own initial pressure.
void ws_name_spec(const ws_arguments *arguments, int spec, wavesim_error *message);

// One medium's [ny][nx] view of a kept map. Its data is NULL if that was not given.
ws_array ws_arguments_map(const ws_arguments *arguments, ws_property property, int64_t medium);

// Checks what the shots of a batch are made from, or everything if that is NULL.
bool ws_arguments_are_intact(const ws_arguments *arguments, const ws_batch *batch);
wavesim_status ws_arguments_repair(ws_arguments *arguments, wavesim_error *error);

void ws_arguments_release(ws_arguments *arguments);
