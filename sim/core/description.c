#include "sim/core/description.h"

#include <xxhash.h>

static const ws_setting the_shots = {.name = "shots"}, the_dt = {.name = "shots.dt"},
                        the_smoothing = {.name = "shots.smoothing_width"},
                        the_transducer = {.type = WS_SETTING_GROUP, .name = "transducer"};

// The shots of one spec.
typedef struct {
  int64_t first, count;
} shot_range;

static int64_t add_array(ws_description *description, ws_array_role role, ws_array values) {
  const int64_t index = description->spec.array_count++;
  description->values[index] = values;
  description->arrays[index] = (ws_spec_array){role, NULL, &description->values[index]};
  return index;
}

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
  const int64_t index = add_array(description, WS_ROLE_WAVELET, wavelet);
  slots[slot] = index + 1;
  return index;
}

// The points in each entry of a shot's sources.
static int64_t points_in_entry(const ws_arguments *arguments) {
  return ws_has_transducer(arguments) ? WS_MAX(arguments->shots.sources, 1) : 1;
}

// Entries with equal wavelets share an array, so that it is analysed and prepared once.
static wavesim_status describe_wavelets(const ws_arguments *arguments, shot_range own,
                                        ws_description *description, wavesim_error *error) {
  const ws_array *all = &arguments->kept[WS_WAVELETS].values;
  if (!all->data) return WAVESIM_OK;
  const int64_t sources = arguments->shots.sources;
  const int64_t first = own.first * sources % all->rows,
                count = WS_MIN(own.count * sources, all->rows);
  const int64_t rows = WS_MIN(points_in_entry(arguments), count);
  int64_t *slots = calloc(2 * count, sizeof *slots);
  if (!slots) return WS_OUT_OF_MEMORY(error);
  for (int64_t w = 0; w < count / rows; w++) {
    const ws_array wavelet = {WS_ARRAY_FLOAT64, .rows = rows, .columns = all->columns,
                              .data = (double *)all->data + (first + w * rows) * all->columns};
    description->sources[w].array = index_of_wavelet(description, wavelet, slots, 2 * count);
  }
  free(slots);
  return WAVESIM_OK;
}

// A shot's numbers in an array of the transducer, or NULL if that was not given.
static const double *row_of(const ws_arguments *arguments, int array, int64_t shot) {
  const ws_array *values = &arguments->kept[array].values;
  return values->data ? (const double *)values->data + shot % values->rows * values->columns : NULL;
}

static ws_spec_list list_of(const ws_arguments *arguments, int array, int64_t shot) {
  return (ws_spec_list){.count = arguments->kept[array].values.columns,
                        .at = row_of(arguments, array, shot)};
}

static ws_point point_at(const double *numbers) {
  return numbers ? (ws_point){numbers[0], numbers[1]} : (ws_point){0};
}

static void describe_transducer(const ws_arguments *arguments, int64_t shot,
                                ws_spec_source *source) {
  static const ws_source_kind kind_of[] = {[WAVESIM_MONOPOLE] = WS_SOURCE_MONOPOLE,
                                           [WAVESIM_PRESSURE] = WS_SOURCE_PRESSURE,
                                           [WAVESIM_FORCE] = WS_SOURCE_FORCE};
  const wavesim_transducer *given = &arguments->shots.transducer;
  const double *steer = row_of(arguments, WS_STEER, shot),
               *facing = row_of(arguments, WS_FACING, shot);
  const double *behind = row_of(arguments, WS_VIRTUAL_SOURCE, shot);
  const double *focus = behind ? behind : row_of(arguments, WS_FOCUS, shot);
  source->origin = &the_transducer;
  source->kind = kind_of[given->kind];
  source->direction = point_at(row_of(arguments, WS_DIRECTION, shot));
  source->reverse = given->reverse;
  source->face = (ws_spec_face){given->element_width, facing != NULL, facing ? *facing : 0.0};
  source->delays = list_of(arguments, WS_DELAYS, shot);
  source->weights = list_of(arguments, WS_WEIGHTS, shot);
  source->steered = steer != NULL;
  source->steer = steer ? *steer : 0.0;
  source->focused = focus != NULL;
  source->focus = point_at(focus);
  source->diverges = behind != NULL;
  source->speed = given->focusing_speed;
  source->apodization = given->hann ? WS_APODIZATION_HANN : WS_APODIZATION_NONE;
}

// Every entry starts with the first array as its wavelet.
static void describe_shots(const ws_arguments *arguments, shot_range own,
                           ws_description *description) {
  const wavesim_shots *shots = &arguments->shots;
  const ws_point *sources = arguments->kept[WS_SOURCE_POSITIONS].values.data;
  const bool has_transducer = ws_has_transducer(arguments);
  const int64_t points = points_in_entry(arguments), entries = shots->sources / points;
  for (int64_t s = 0; s < own.count * entries; s++) {
    description->sources[s] = (ws_spec_source){
        .origin = &ws_array_names[WS_SOURCE_POSITIONS],
        .points = {.count = points, .at = &sources[own.first * shots->sources + s * points]},
        .wavelet = WS_SIGNAL_SAMPLES,
        .wavelet_origin = &ws_array_names[WS_WAVELETS],
        .amplitude = 1.0,
        .rate = 1.0 / shots->dt};
    if (has_transducer) describe_transducer(arguments, own.first + s, &description->sources[s]);
  }
  const ws_array *receivers = &arguments->kept[WS_RECEIVER_POSITIONS].values;
  const bool are_shared = receivers->rows == shots->receivers;
  for (int64_t shot = 0; shot < own.count; shot++) {
    ws_spec_receiver *entry = &description->receivers[are_shared ? 0 : shot];
    entry->origin = &ws_array_names[WS_RECEIVER_POSITIONS];
    entry->face.width = shots->receiver_width;
    entry->points = (ws_points){.count = shots->receivers, .at = receivers->data};
    if (!are_shared) entry->points.at += (own.first + shot) * shots->receivers;
    description->shots[shot] = (ws_spec_shot){.source_count = entries,
                                              .sources = &description->sources[shot * entries],
                                              .receiver_count = shots->receivers > 0,
                                              .receivers = entry};
  }
}

static ws_spec_map add_map(ws_description *description, ws_array values) {
  return (ws_spec_map){WS_MAP_ARRAY, .array = add_array(description, WS_ROLE_MAP, values),
                       .scale = 1};
}

// One [ny][nx] part of an array that is kept as a row.
static ws_array part_of(const ws_arguments *arguments, int array, int64_t index) {
  ws_array part = arguments->kept[array].values;
  part.rows = arguments->medium.ny;
  part.columns = arguments->medium.nx;
  part.data = (char *)part.data + (size_t)index * ws_array_bytes(&part);
  return part;
}

static void describe_obstacles(const ws_arguments *arguments, ws_description *description) {
  const wavesim_obstacles *given = &arguments->medium.obstacles;
  if (!ws_is_given(given->mask)) return;
  description->obstacles = (ws_spec_shape){
      .kind = WS_SHAPE_MASK,
      .origin = &ws_array_names[WS_OBSTACLES],
      .array = add_array(description, WS_ROLE_MASK, part_of(arguments, WS_OBSTACLES, 0)),
      .obstacle = given->kind == WAVESIM_FREE ? WS_OBSTACLE_FREE : WS_OBSTACLE_RIGID,
      .absorption = given->absorption,
      .is_diffuse = given->diffuse};
  description->spec.medium.shapes = &description->obstacles;
  description->spec.medium.shape_count = 1;
}

static void describe_initial_pressure(const ws_arguments *arguments, int64_t shot,
                                      ws_description *description) {
  if (!ws_is_given(arguments->shots.initial_pressure)) return;
  ws_spec *spec = &description->spec;
  spec->initial.origin = &ws_array_names[WS_INITIAL_PRESSURE];
  spec->initial.pressure = add_map(description, part_of(arguments, WS_INITIAL_PRESSURE, shot));
  const ws_point width = {arguments->shots.smoothing_width[0], arguments->shots.smoothing_width[1]};
  const bool has_width = width.x > 0.0 || width.y > 0.0;
  if (arguments->shots.smoothing) {
    spec->initial.smoothing = (ws_spec_smoothing){has_width ? WS_SMOOTHING_GIVEN : WS_SMOOTHING_ON,
                                                  width, &the_smoothing};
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
    spec->boundary.side[s / 2][s % 2] = (ws_spec_side){kind_of[sides[s]], medium->absorption[s],
                                                       &ws_medium_name, medium->diffuse[s]};
  }
  for (int p = 0; p < WS_PROPERTIES; p++) {
    if (!arguments->kept[p].values.data) continue;
    spec->medium.property[p] = add_map(description, ws_arguments_map(arguments, p, index));
  }
}

wavesim_status ws_arguments_describe(const ws_arguments *arguments, int64_t index,
                                     ws_description *description, wavesim_error *error) {
  const wavesim_medium *medium = &arguments->medium;
  const wavesim_shots *shots = &arguments->shots;
  const int64_t count = ws_shots_in_spec(arguments), sources = count * shots->sources;
  const shot_range own = {index * count % shots->count, count};
  const bool has_velocity = shots->record_velocity && shots->receivers > 0;
  const int64_t arrays = WS_MIN(arguments->kept[WS_WAVELETS].values.rows, sources) + WS_KEPT_ARRAYS;
  *description = (ws_description){
      .arrays = calloc(arrays, sizeof *description->arrays),
      .values = calloc(arrays, sizeof *description->values),
      .shots = calloc(count, sizeof *description->shots),
      .sources = calloc(sources + 1, sizeof *description->sources),
      .receivers = calloc(count, sizeof *description->receivers),
  };
  if (!description->arrays || !description->values || !description->shots ||
      !description->sources || !description->receivers) {
    return WS_OUT_OF_MEMORY(error);
  }
  description->spec = (ws_spec){
      .physics = WS_ACOUSTIC,
      .from_arrays = true,
      .grid = {&ws_medium_name,
               medium->nx,
               medium->ny,
               medium->dx,
               medium->dy != 0.0 ? medium->dy : medium->dx,
               {medium->origin[0], medium->origin[1]},
               medium->aperture},
      .time = {&the_dt, .duration = (double)(shots->samples - 1) * shots->dt},
      .scheme = {&ws_array_names[WS_WAVELETS], medium->order,
                 medium->no_time_correction ? WS_CORRECTION_OFF : WS_CORRECTION_AUTO,
                 medium->optimized_weights ? WS_WEIGHTS_OPTIMIZED : WS_WEIGHTS_TAYLOR,
                 (int)medium->speed.type},
      .medium = {&ws_medium_name, .q_frequency = medium->q_frequency,
                 .q_band = {medium->q_band[0], medium->q_band[1]}, .max_speed = medium->max_speed,
                 .subcell = true},
      .boundary = {&ws_medium_name, .width = medium->pml_width ? medium->pml_width : 32},
      .shots = {&the_shots, count, .list = description->shots, .first_number = (int)own.first},
      .traces = {&the_dt, .interval = shots->dt, .velocity = has_velocity},
      .maps = arguments->maps,
      .arrays = description->arrays,
  };
  if (has_velocity && !arguments->kept[WS_DENSITY].values.data) {
    return WS_FAIL(
        error, WAVESIM_BAD_INPUT,
        "shots.record_velocity: needs the medium's density, on which the velocity depends");
  }
  describe_shots(arguments, own, description);
  WS_TRY(describe_wavelets(arguments, own, description, error));
  describe_medium(arguments, index * count / shots->count, description);
  describe_obstacles(arguments, description);
  describe_initial_pressure(arguments, own.first, description);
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
