#include "sim/core/arguments.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <xxhash.h>

// What messages call the arguments.
static const ws_setting the_medium = {.type = WS_SETTING_GROUP, .name = "medium"},
                        the_shots = {.name = "shots"}, the_dt = {.name = "shots.dt"};
static const ws_setting the_array[WS_KEPT_ARRAYS] = {
    [WS_SPEED] = {.name = "medium.speed"},
    [WS_DENSITY] = {.name = "medium.density"},
    [WS_Q] = {.name = "medium.q"},
    [WS_SOURCE_POSITIONS] = {.name = "shots.source_positions"},
    [WS_RECEIVER_POSITIONS] = {.name = "shots.receiver_positions"},
    [WS_WAVELETS] = {.name = "shots.wavelets"},
};

static wavesim_status check_whole(const char *name, int64_t value, int64_t least, int64_t most,
                                  wavesim_error *error) {
  if (value >= least && value <= most) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s: must be from %" PRId64 " to %" PRId64 ", not %" PRId64, name, least, most,
                 value);
}

static wavesim_status check_positive(const char *name, double value, wavesim_error *error) {
  if (value > 0.0 && isfinite(value)) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s: must be finite and positive, not %g", name, value);
}

// Of a member whose default is 0.
static wavesim_status check_optional(const char *name, double value, wavesim_error *error) {
  return value == 0.0 ? WAVESIM_OK : check_positive(name, value, error);
}

// If `status` is success, moves fresh[first] to fresh[end - 1] into `arguments`. Frees the rest.
static wavesim_status keep(ws_arguments *arguments, ws_kept_array *fresh, int first, int end,
                           wavesim_status status) {
  for (int i = first; i < end; i++) {
    ws_kept_release(status == WAVESIM_OK ? &arguments->kept[i] : &fresh[i]);
    if (status == WAVESIM_OK) arguments->kept[i] = fresh[i];
  }
  return status;
}

// ---- The medium

static wavesim_status check_sides(const wavesim_medium *medium, wavesim_error *error) {
  static const char *const names[] = {"left", "right", "top", "bottom"};
  const wavesim_side sides[] = {medium->left, medium->right, medium->top, medium->bottom};
  for (int s = 0; s < 4; s++) {
    const double absorption = medium->absorption[s];
    if ((unsigned)sides[s] > WAVESIM_WALL) {
      return WS_REJECT(error, &the_medium, names[s], "%d is not a wavesim_side", (int)sides[s]);
    }
    if (sides[s] == WAVESIM_PERIODIC && sides[s ^ 1] != WAVESIM_PERIODIC) {
      return WS_REJECT(error, &the_medium, names[s], "is periodic, so %s must be too",
                       names[s ^ 1]);
    }
    const double most = medium->diffuse[s] ? WS_MAX_DIFFUSE_ABSORPTION : 1.0;
    if (!(absorption >= 0.0 && absorption <= most)) {
      return WS_REJECT(error, &the_medium, "absorption",
                       "must be from 0 to %g, not %g on the %s side", most, absorption, names[s]);
    }
    if (absorption != 0.0 && sides[s] != WAVESIM_WALL) {
      return WS_REJECT(error, &the_medium, "absorption", "is %g on the %s side, which is no wall",
                       absorption, names[s]);
    }
  }
  return check_whole("medium.pml_width", medium->pml_width, 0, WS_MAX_PML_WIDTH, error);
}

static wavesim_status check_q_band(const double band[2], wavesim_error *error) {
  if (band[0] == 0.0 && band[1] == 0.0) return WAVESIM_OK;
  for (int end = 0; end < 2; end++) WS_TRY(check_positive("medium.q_band", band[end], error));
  if (band[0] <= band[1]) return WAVESIM_OK;
  return WS_REJECT(error, &the_medium, "q_band", "must be [low, high], not [%g, %g]", band[0],
                   band[1]);
}

static wavesim_status check_medium(const wavesim_medium *medium, wavesim_error *error) {
  WS_TRY(check_whole("medium.nx", medium->nx, 1, WS_MAX_NODES, error));
  WS_TRY(check_whole("medium.ny", medium->ny, 1, WS_MAX_NODES, error));
  const int64_t most_models = WS_MIN(INT32_MAX, INT64_MAX / (medium->nx * medium->ny));
  WS_TRY(check_whole("medium.models", medium->models, 0, most_models, error));
  WS_TRY(check_positive("medium.dx", medium->dx, error));
  WS_TRY(check_optional("medium.dy", medium->dy, error));
  WS_TRY(check_optional("medium.max_speed", medium->max_speed, error));
  WS_TRY(check_optional("medium.q_frequency", medium->q_frequency, error));
  WS_TRY(check_q_band(medium->q_band, error));
  WS_TRY(check_optional("medium.aperture", medium->aperture, error));
  if (!isfinite(medium->origin[0]) || !isfinite(medium->origin[1])) {
    return WS_REJECT(error, &the_medium, "origin", "must be finite, not (%g, %g)",
                     medium->origin[0], medium->origin[1]);
  }
  if (medium->order < 0 || medium->order > 2 * WS_MAX_RADIUS || medium->order % 2 != 0) {
    return WS_REJECT(error, &the_medium, "order", "must be 2, 4, 6 or 8, not %d", medium->order);
  }
  return check_sides(medium, error);
}

static wavesim_status check_map(const char *name, const ws_array *map, int64_t ny, bool is_batch,
                                wavesim_error *error) {
  const int64_t bad = ws_first_invalid(map, true), row = bad / map->columns;
  if (bad < 0) return WAVESIM_OK;
  char model[24] = "";
  if (is_batch) snprintf(model, sizeof model, "%" PRId64 ", ", row / ny);
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s: element [%s%" PRId64 ", %" PRId64 "] is %g; it must be finite and positive",
                 name, model, row % ny, bad % map->columns, ws_array_get(map, bad));
}

static wavesim_status copy_medium(const ws_array_device *device, const wavesim_medium *medium,
                                  ws_kept_array *fresh, wavesim_error *error) {
  const wavesim_array given[WS_PROPERTIES] = {
      [WS_SPEED] = medium->speed, [WS_DENSITY] = medium->density, [WS_Q] = medium->q};
  const int64_t nodes = medium->nx * medium->ny;
  for (int p = 0; p < WS_PROPERTIES; p++) {
    if (p != WS_SPEED && !given[p].data && given[p].count == 0) continue;
    const char *name = the_array[p].name;
    const bool is_batch = medium->models > 0 && given[p].count != nodes;
    const int64_t maps = is_batch ? medium->models : 1;
    const char *shape = is_batch ? "models * nx * ny; or give nx * ny for all models" : "nx * ny";
    ws_array *values = &fresh[p].values;
    WS_TRY(ws_check_argument(device, name, given[p], maps * nodes, shape, error));
    WS_TRY(ws_copy_argument(device, given[p], medium->nx, values, error));
    WS_TRY(check_map(name, values, medium->ny, is_batch, error));
    WS_TRY(ws_kept_back_up(&fresh[p], error));
  }
  return WAVESIM_OK;
}

wavesim_status ws_arguments_set_medium(ws_arguments *arguments, const ws_array_device *device,
                                       const wavesim_medium *medium, wavesim_error *error) {
  WS_TRY(check_medium(medium, error));
  ws_kept_array fresh[WS_KEPT_ARRAYS] = {0};
  WS_TRY(keep(arguments, fresh, 0, WS_PROPERTIES, copy_medium(device, medium, fresh, error)));
  arguments->medium = *medium;
  arguments->version++;
  return WAVESIM_OK;
}

int64_t ws_arguments_media(const ws_arguments *arguments) {
  return WS_MAX(arguments->medium.models, 1);
}

void ws_name_medium(const ws_arguments *arguments, int medium, wavesim_error *message) {
  if (arguments->medium.models > 0) ws_explain_where(message, "model %d", medium);
}

ws_array ws_arguments_map(const ws_arguments *arguments, ws_property property, int64_t medium) {
  ws_array map = arguments->kept[property].values;
  if (map.rows <= arguments->medium.ny) return map;
  map.rows = arguments->medium.ny;
  map.data = (char *)map.data + (size_t)medium * ws_array_bytes(&map);
  return map;
}

// ---- The shots

static wavesim_status check_shots(const wavesim_shots *shots, wavesim_error *error) {
  WS_TRY(check_whole("shots.count", shots->count, 1, WS_MAX_SHOTS, error));
  WS_TRY(check_whole("shots.sources", shots->sources, 1, WS_MAX_SOURCES, error));
  WS_TRY(check_whole("shots.receivers", shots->receivers, 1, WS_MAX_RECEIVERS, error));
  WS_TRY(check_whole("shots.count * (sources + receivers)",
                     shots->count * (shots->sources + shots->receivers), 2, WS_MAX_SURVEY_POINTS,
                     error));
  WS_TRY(check_whole("shots.samples", shots->samples, 2, INT32_MAX, error));
  return check_positive("shots.dt", shots->dt, error);
}

// A position is finite, or is padding.
static wavesim_status fetch_receivers(const ws_array_device *device, wavesim_array given,
                                      ws_array *copy, wavesim_error *error) {
  WS_TRY(ws_copy_argument(device, given, given.count, copy, error));
  for (int64_t i = 0; i < given.count; i++) {
    const double value = ws_array_get(copy, i);
    if (isfinite(value) || (isnan(value) && isnan(ws_array_get(copy, i ^ 1)))) continue;
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "%s: element %" PRId64 " is %g; it must be finite, unless both x and y are NaN",
                   the_array[WS_RECEIVER_POSITIONS].name, i, value);
  }
  return WAVESIM_OK;
}

// Keeps `given`, which is [blocks][length][lanes], as float64 [blocks * lanes][length].
static wavesim_status keep_as_rows(const ws_array_device *device, int index, wavesim_array given,
                                   int64_t length, int64_t lanes, ws_kept_array *kept,
                                   wavesim_error *error) {
  WS_TRY(ws_array_allocate(&kept->values, WS_ARRAY_FLOAT64, given.count / length, length, error));
  ws_array copy;
  const wavesim_status status =
      index == WS_RECEIVER_POSITIONS
          ? fetch_receivers(device, given, &copy, error)
          : ws_fetch_argument(device, the_array[index].name, given, false, &copy, error);
  double *to = kept->values.data;
  for (int64_t row = 0; status == WAVESIM_OK && row < kept->values.rows; row++) {
    const int64_t first = row / lanes * length * lanes + row % lanes;
    for (int64_t i = 0; i < length; i++) *to++ = ws_array_get(&copy, first + i * lanes);
  }
  ws_array_release(&copy);
  return status == WAVESIM_OK ? ws_kept_back_up(kept, error) : status;
}

static wavesim_status copy_shots(const ws_array_device *device, const wavesim_shots *shots,
                                 ws_kept_array *fresh, wavesim_error *error) {
  const bool shares_receivers = shots->receiver_positions.count == 2 * shots->receivers;
  const bool shares_wavelet = shots->wavelets.count == shots->samples;
  const struct {
    int index;
    wavesim_array given;
    int64_t blocks, length, lanes;
    const char *shape;
  } arrays[] = {
      {WS_SOURCE_POSITIONS, shots->source_positions, shots->count * shots->sources, 2, 1,
       "count * sources * 2"},
      {WS_RECEIVER_POSITIONS, shots->receiver_positions,
       (shares_receivers ? 1 : shots->count) * shots->receivers, 2, 1,
       "count * receivers * 2; or give receivers * 2 for all shots"},
      {WS_WAVELETS, shots->wavelets, shares_wavelet ? 1 : shots->count, shots->samples,
       shares_wavelet ? 1 : shots->sources,
       "count * samples * sources; or give one wavelet for all sources"},
  };
  for (size_t a = 0; a < WS_COUNT(arrays); a++) {
    const char *name = the_array[arrays[a].index].name;
    const int64_t count = arrays[a].blocks * arrays[a].length * arrays[a].lanes;
    WS_TRY(ws_check_argument(device, name, arrays[a].given, count, arrays[a].shape, error));
    WS_TRY(keep_as_rows(device, arrays[a].index, arrays[a].given, arrays[a].length, arrays[a].lanes,
                        &fresh[arrays[a].index], error));
  }
  return WAVESIM_OK;
}

wavesim_status ws_arguments_set_shots(ws_arguments *arguments, const ws_array_device *device,
                                      const wavesim_shots *shots, wavesim_error *error) {
  WS_TRY(check_shots(shots, error));
  ws_kept_array fresh[WS_KEPT_ARRAYS] = {0};
  WS_TRY(keep(arguments, fresh, WS_PROPERTIES, WS_KEPT_ARRAYS,
              copy_shots(device, shots, fresh, error)));
  arguments->shots = *shots;
  arguments->version++;
  return WAVESIM_OK;
}

// ---- The spec

// The index of a wavelet among the spec's arrays, to which it is added unless they have an equal
// one. `slots` is a hash table of those indices plus 1, with room to spare.
static int64_t index_of_wavelet(ws_description *description, ws_array wavelet, int64_t *slots,
                                int64_t slot_count) {
  const size_t bytes = ws_array_bytes(&wavelet);
  uint64_t slot = XXH3_64bits(wavelet.data, bytes) % slot_count;
  for (; slots[slot]; slot = (slot + 1) % slot_count) {
    const int64_t index = slots[slot] - 1;
    if (memcmp(description->values[index].data, wavelet.data, bytes) == 0) return index;
  }
  const int64_t index = description->spec.array_count++;
  description->values[index] = wavelet;
  description->arrays[index] = (ws_spec_array){WS_ROLE_WAVELET, NULL, &description->values[index]};
  slots[slot] = index + 1;
  return index;
}

// Sources with equal wavelets share an array, so that it is analysed and prepared once.
static wavesim_status describe_wavelets(const ws_arguments *arguments, ws_description *description,
                                        wavesim_error *error) {
  const ws_array *all = &arguments->kept[WS_WAVELETS].values;
  int64_t *slots = calloc(2 * all->rows, sizeof *slots);
  if (!slots) return WS_OUT_OF_MEMORY(error);
  for (int64_t w = 0; w < all->rows; w++) {
    const ws_array wavelet = {WS_ARRAY_FLOAT64, .rows = 1, .columns = all->columns,
                              .data = (double *)all->data + w * all->columns};
    description->sources[w].array = index_of_wavelet(description, wavelet, slots, 2 * all->rows);
  }
  free(slots);
  return WAVESIM_OK;
}

// Every source starts with the first array as its wavelet.
static void describe_shots(const ws_arguments *arguments, ws_description *description) {
  const wavesim_shots *shots = &arguments->shots;
  const ws_point *sources = arguments->kept[WS_SOURCE_POSITIONS].values.data;
  for (int64_t s = 0; s < shots->count * shots->sources; s++) {
    description->sources[s] = (ws_spec_source){.origin = &the_array[WS_SOURCE_POSITIONS],
                                               .points = {.count = 1, .at = &sources[s]},
                                               .wavelet = WS_SIGNAL_SAMPLES,
                                               .wavelet_origin = &the_array[WS_WAVELETS],
                                               .amplitude = 1.0,
                                               .rate = 1.0 / shots->dt};
  }
  const ws_array *receivers = &arguments->kept[WS_RECEIVER_POSITIONS].values;
  for (int64_t shot = 0; shot < shots->count; shot++) {
    const int64_t first = shot * shots->receivers % receivers->rows;
    ws_spec_receiver *entry = &description->receivers[first / shots->receivers];
    entry->origin = &the_array[WS_RECEIVER_POSITIONS];
    entry->points =
        (ws_points){.count = shots->receivers, .at = (ws_point *)receivers->data + first};
    description->shots[shot] =
        (ws_spec_shot){.source_count = shots->sources,
                       .sources = &description->sources[shot * shots->sources],
                       .receiver_count = 1,
                       .receivers = entry};
  }
}

static void describe_medium(const ws_arguments *arguments, int64_t index,
                            ws_description *description) {
  static const ws_side_kind kind_of[] = {[WAVESIM_ABSORBING] = WS_SIDE_ABSORBING,
                                         [WAVESIM_FREE] = WS_SIDE_FREE,
                                         [WAVESIM_RIGID] = WS_SIDE_RIGID,
                                         [WAVESIM_PERIODIC] = WS_SIDE_PERIODIC,
                                         [WAVESIM_WALL] = WS_SIDE_WALL};
  const wavesim_medium *medium = &arguments->medium;
  ws_spec *spec = &description->spec;
  const wavesim_side sides[] = {medium->left, medium->right, medium->top, medium->bottom};
  for (int s = 0; s < 4; s++) {
    spec->boundary.side[s / 2][s % 2] =
        (ws_spec_side){kind_of[sides[s]], medium->absorption[s], &the_medium, medium->diffuse[s]};
  }
  for (int p = 0; p < WS_PROPERTIES; p++) {
    if (!arguments->kept[p].values.data) continue;
    const int64_t array = spec->array_count++;
    spec->medium.property[p] = (ws_spec_map){WS_MAP_ARRAY, .array = array, .scale = 1};
    description->values[array] = ws_arguments_map(arguments, p, index);
    description->arrays[array] = (ws_spec_array){WS_ROLE_MAP, NULL, &description->values[array]};
  }
}

wavesim_status ws_arguments_describe(const ws_arguments *arguments, int64_t index,
                                     ws_description *description, wavesim_error *error) {
  const wavesim_medium *medium = &arguments->medium;
  const wavesim_shots *shots = &arguments->shots;
  const int64_t wavelets = arguments->kept[WS_WAVELETS].values.rows;
  *description = (ws_description){
      .arrays = calloc(wavelets + WS_PROPERTIES, sizeof *description->arrays),
      .values = calloc(wavelets + WS_PROPERTIES, sizeof *description->values),
      .shots = calloc(shots->count, sizeof *description->shots),
      .sources = calloc(shots->count * shots->sources, sizeof *description->sources),
      .receivers = calloc(shots->count, sizeof *description->receivers),
  };
  if (!description->arrays || !description->values || !description->shots ||
      !description->sources || !description->receivers) {
    return WS_OUT_OF_MEMORY(error);
  }
  description->spec = (ws_spec){
      .physics = WS_ACOUSTIC,
      .from_arrays = true,
      .grid = {&the_medium,
               medium->nx,
               medium->ny,
               medium->dx,
               medium->dy != 0.0 ? medium->dy : medium->dx,
               {medium->origin[0], medium->origin[1]},
               medium->aperture},
      .time = {&the_dt, .duration = (double)(shots->samples - 1) * shots->dt},
      .scheme = {&the_array[WS_WAVELETS], medium->order,
                 medium->no_time_correction ? WS_CORRECTION_OFF : WS_CORRECTION_AUTO,
                 medium->optimized_weights ? WS_WEIGHTS_OPTIMIZED : WS_WEIGHTS_TAYLOR,
                 (int)medium->speed.type},
      .medium = {&the_medium, .q_frequency = medium->q_frequency,
                 .q_band = {medium->q_band[0], medium->q_band[1]}, .max_speed = medium->max_speed,
                 .subcell = true},
      .boundary = {&the_medium, .width = medium->pml_width ? medium->pml_width : 32},
      .shots = {&the_shots, shots->count, .list = description->shots},
      .traces = {&the_dt, .interval = shots->dt},
      .arrays = description->arrays,
  };
  describe_shots(arguments, description);
  WS_TRY(describe_wavelets(arguments, description, error));
  describe_medium(arguments, index, description);
  return WAVESIM_OK;
}

void ws_description_release(ws_description *description) {
  free(description->arrays);
  free(description->values);
  free(description->shots);
  free(description->sources);
  free(description->receivers);
  *description = (ws_description){0};
}

bool ws_arguments_are_intact(const ws_arguments *arguments) {
  for (int i = 0; i < WS_KEPT_ARRAYS; i++) {
    if (!ws_kept_is_intact(&arguments->kept[i])) return false;
  }
  return true;
}

wavesim_status ws_arguments_repair(ws_arguments *arguments, wavesim_error *error) {
  for (int i = 0; i < WS_KEPT_ARRAYS; i++) {
    if (ws_kept_repair(&arguments->kept[i])) continue;
    return WS_FAIL(error, WAVESIM_FAULT,
                   "%s: both of the solver's copies are damaged; set it again", the_array[i].name);
  }
  return WAVESIM_OK;
}

void ws_arguments_release(ws_arguments *arguments) {
  for (int i = 0; i < WS_KEPT_ARRAYS; i++) ws_kept_release(&arguments->kept[i]);
}
