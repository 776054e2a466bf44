#include "sim/core/arguments.h"

#include <inttypes.h>

const ws_setting ws_medium_name = {.type = WS_SETTING_GROUP, .name = "medium"};
const ws_setting ws_array_names[WS_KEPT_ARRAYS] = {
    [WS_SPEED] = {.name = "medium.speed"},
    [WS_DENSITY] = {.name = "medium.density"},
    [WS_Q] = {.name = "medium.q"},
    [WS_OBSTACLES] = {.name = "medium.obstacles"},
    [WS_SOURCE_POSITIONS] = {.name = "shots.source_positions"},
    [WS_RECEIVER_POSITIONS] = {.name = "shots.receiver_positions"},
    [WS_WAVELETS] = {.name = "shots.wavelets"},
    [WS_INITIAL_PRESSURE] = {.name = "shots.initial_pressure"},
    [WS_DELAYS] = {.name = "transducer.delays"},
    [WS_WEIGHTS] = {.name = "transducer.weights"},
    [WS_DIRECTION] = {.name = "transducer.direction"},
    [WS_FOCUS] = {.name = "transducer.focus"},
    [WS_VIRTUAL_SOURCE] = {.name = "transducer.virtual_source"},
    [WS_STEER] = {.name = "transducer.steer"},
    [WS_FACING] = {.name = "transducer.facing"},
};

wavesim_status ws_arguments_keep(ws_arguments *arguments, ws_kept_array *fresh, int first, int end,
                                 wavesim_status status) {
  for (int i = first; i < end; i++) {
    ws_kept_release(status == WAVESIM_OK ? &arguments->kept[i] : &fresh[i]);
    if (status == WAVESIM_OK) arguments->kept[i] = fresh[i];
  }
  return status;
}

int64_t ws_arguments_media(const ws_arguments *arguments) {
  return WS_MAX(arguments->medium.models, 1);
}

wavesim_status ws_check_initial_pressure(const ws_arguments *arguments, wavesim_error *error) {
  const int64_t given = arguments->shots.initial_pressure.count;
  const int64_t nodes = arguments->medium.nx * arguments->medium.ny;
  if (given == 0 || given == nodes ||
      (given % nodes == 0 && given / nodes == arguments->shots.count)) {
    return WAVESIM_OK;
  }
  return WS_REJECT(error, &ws_array_names[WS_INITIAL_PRESSURE], NULL,
                   "has %" PRId64 " numbers, but needs nx * ny, which is %" PRId64
                   ", for all shots or for each",
                   given, nodes);
}

int64_t ws_shots_in_spec(const ws_arguments *arguments) {
  const int64_t nodes = arguments->medium.nx * arguments->medium.ny;
  return arguments->shots.initial_pressure.count > nodes ? 1 : arguments->shots.count;
}

void ws_name_spec(const ws_arguments *arguments, int spec, wavesim_error *message) {
  const int specs_in_medium = (int)(arguments->shots.count / ws_shots_in_spec(arguments));
  const char *pressure = ws_array_names[WS_INITIAL_PRESSURE].name;
  if (specs_in_medium > 1 && strncmp(message->message, pressure, strlen(pressure)) == 0) {
    ws_explain_where(message, "shot %d", spec % specs_in_medium);
  }
  if (arguments->medium.models > 0) ws_explain_where(message, "model %d", spec / specs_in_medium);
}

ws_array ws_arguments_map(const ws_arguments *arguments, ws_property property, int64_t medium) {
  ws_array map = arguments->kept[property].values;
  if (map.rows <= arguments->medium.ny) return map;
  map.rows = arguments->medium.ny;
  map.data = (char *)map.data + (size_t)medium * ws_array_bytes(&map);
  return map;
}

bool ws_has_transducer(const ws_arguments *arguments) {
  const wavesim_transducer *given = &arguments->shots.transducer;
  bool has_array = false;
  for (int i = WS_DELAYS; i < WS_KEPT_ARRAYS; i++)
    has_array |= arguments->kept[i].values.data != NULL;
  return has_array || given->kind != WAVESIM_MONOPOLE || given->element_width > 0.0 ||
         given->reverse || given->hann;
}

// The parts of an array that the specs of a batch are made from.
static ws_parts parts_in_use(const ws_arguments *arguments, int array, ws_batch batch) {
  const int64_t shots = arguments->shots.count, rows = arguments->kept[array].values.rows;
  if (array < WS_PROPERTIES && rows > arguments->medium.ny) {
    return (ws_parts){batch.first / shots, ws_divide_up(batch.first + batch.count, shots),
                      ws_arguments_media(arguments)};
  }
  if (array < WS_SOURCE_POSITIONS || ws_shots_in_spec(arguments) == shots) return WS_ALL_PARTS;
  const int64_t rows_if_shared = array == WS_RECEIVER_POSITIONS ? arguments->shots.receivers : 1;
  if (array != WS_INITIAL_PRESSURE && rows == rows_if_shared) return WS_ALL_PARTS;
  return (ws_parts){batch.first % shots, batch.first % shots + batch.count, shots};
}

bool ws_arguments_are_intact(const ws_arguments *arguments, const ws_batch *batch) {
  for (int i = 0; i < WS_KEPT_ARRAYS; i++) {
    const ws_parts parts = batch ? parts_in_use(arguments, i, *batch) : WS_ALL_PARTS;
    if (!ws_kept_is_intact(&arguments->kept[i], parts)) return false;
  }
  return true;
}

wavesim_status ws_arguments_repair(ws_arguments *arguments, wavesim_error *error) {
  for (int i = 0; i < WS_KEPT_ARRAYS; i++) {
    if (ws_kept_repair(&arguments->kept[i])) continue;
    return WS_FAIL(error, WAVESIM_FAULT,
                   "%s: both of the solver's copies are damaged; set it again",
                   ws_array_names[i].name);
  }
  return WAVESIM_OK;
}

void ws_arguments_release(ws_arguments *arguments) {
  for (int i = 0; i < WS_KEPT_ARRAYS; i++) ws_kept_release(&arguments->kept[i]);
}
