// Uses a file's named axes and their coordinates to find which axis is x, which way each runs, and
// how far apart the nodes are.
#include <float.h>
#include <math.h>
#include <string.h>

#include "io/read/cells.h"
#include "io/read/variable.h"

// Of a map's two axes, the one listed first here becomes the grid's x, so (y, z) is valid.
typedef enum { UNKNOWN, ALONG_X, ALONG_Y, ALONG_Z } direction;

typedef struct {
  ws_label name, units, positive;
  direction along;
  ws_array coordinates;  // empty if there are none
  double rounding;       // relative, of their type
} axis;

static const char *const *const heights = WS_WORDS("elevation", "height", "altitude");

static direction direction_of(const char *name) {
  const bool is_x = ws_cell_word(name, WS_WORDS("x", "nx", "offset", "distance", "range", "easting",
                                                "lon", "longitude", "horizontal", "lateral"));
  const bool is_y = ws_cell_word(name, WS_WORDS("y", "ny", "northing", "lat", "latitude"));
  const bool is_z =
      ws_cell_word(name, WS_WORDS("z", "nz", "depth", "vertical")) || ws_cell_word(name, heights);
  if (is_x + is_y + is_z != 1) return UNKNOWN;
  return is_x ? ALONG_X : is_y ? ALONG_Y : ALONG_Z;
}

static wavesim_status read_coordinates(const ws_reading *reading, const ws_variable *variable,
                                       axis *found) {
  const ws_label standard = variable->calls->text(variable, "standard_name");
  const ws_label scale = variable->calls->text(variable, "NAME");
  const char *unit = ws_cell_word(found->name.text, WS_WORDS("km", "cm", "mm", "um", "ft"));
  if (!direction_of(found->name.text) && direction_of(scale.text)) found->name = scale;
  if (direction_of(standard.text)) found->name = standard;
  found->along = direction_of(found->name.text);
  found->units = variable->calls->text(variable, "units");
  if (!found->units.text[0] && unit) snprintf(found->units.text, WS_LABEL_BYTES, "%s", unit);
  found->positive = variable->calls->text(variable, "positive");
  const direction stated = direction_of(variable->calls->text(variable, "axis").text);
  if (stated || found->positive.text[0]) found->along = stated ? stated : ALONG_Z;
  found->rounding = variable->encoding.bytes <= 4 ? FLT_EPSILON : DBL_EPSILON;
  ws_reading of_coordinates = {.array = &found->coordinates, .error = reading->error};
  WS_TRY(ws_found_array(&of_coordinates, WS_ARRAY_FLOAT64, 1, variable->shape[0]));
  return ws_read_unpacked(reading, variable, (int64_t[]){0}, variable->shape, &found->coordinates);
}

// Coordinates need not have their axis's name: x(nx) and x(i) are common. Other arrays may lie
// along an axis too, such as the depth of the sea along x.
static bool open_other_coordinates(const ws_variable *map, int index, axis *found,
                                   ws_variable *coordinates) {
  static const char *const names[] = {"x", "X", "distance", "offset", "y", "Y", "z", "Z", "depth"};
  for (size_t i = 0; i < WS_COUNT(names); i++) {
    if (found->along && found->along != direction_of(names[i])) continue;
    if (!map->calls->open_along(map, index, names[i], coordinates)) continue;
    snprintf(found->name.text, WS_LABEL_BYTES, "%s", names[i]);
    return true;
  }
  return false;
}

static wavesim_status read_axis(const ws_reading *reading, const ws_variable *map, int index,
                                axis *found) {
  ws_variable variable;
  bool has_coordinates = map->calls->open_axis(map, index, &found->name, &variable);
  found->along = direction_of(found->name.text);
  if (!has_coordinates) has_coordinates = open_other_coordinates(map, index, found, &variable);
  if (!has_coordinates) return WAVESIM_OK;
  const bool fits = variable.rank == 1 && variable.shape[0] == map->shape[index];
  const wavesim_status status =
      fits && variable.shape[0] > 1 ? read_coordinates(reading, &variable, found) : WAVESIM_OK;
  variable.calls->close(&variable);
  return status;
}

static wavesim_status choose_fastest(ws_reading *reading, const axis *slow, const axis *fast) {
  if (reading->input->fastest || (!slow->along && !fast->along)) return WAVESIM_OK;
  if (slow->along == fast->along) {
    return WS_BAD_FILE(reading,
                       "its axes \"%s\" and \"%s\" have one direction; set fastest to that of the "
                       "second, \"x\" or \"y\"",
                       slow->name.text, fast->name.text);
  }
  const bool is_fast_x = !slow->along   ? fast->along == ALONG_X
                         : !fast->along ? slow->along != ALONG_X
                                        : fast->along < slow->along;
  reading->fastest = is_fast_x ? 'x' : 'y';
  return WAVESIM_OK;
}

static double first_of(const axis *own) {
  return ws_array_get(&own->coordinates, 0);
}

static double last_of(const axis *own) {
  return ws_array_get(&own->coordinates, own->coordinates.columns - 1);
}

static bool has_unit(const axis *own) {
  const char *const *counts = WS_WORDS("index", "indices", "pixel", "pixels", "sample", "samples");
  const char *unit = own->units.text;
  return unit[0] && strcmp(unit, "1") != 0 && !ws_cell_word(unit, counts);
}

typedef enum { DOWN, UP, EITHER } sense;

// The grid's y points down, and a file's vertical axis may point up.
static sense sense_of(const axis *own) {
  const char *name = own->name.text;
  const double first = first_of(own), last = last_of(own);
  if (own->positive.text[0]) return strcasecmp(own->positive.text, "up") == 0 ? UP : DOWN;
  if (ws_cell_word(name, WS_WORDS("depth"))) return DOWN;
  if (ws_cell_word(name, heights)) {
    const double rows = (double)own->coordinates.columns;
    const bool may_count_rows = !has_unit(own) && last - first == rows - 1;  // as a picture's do
    return may_count_rows ? EITHER : UP;
  }
  if (fmax(first, last) <= 0) return last < first ? UP : EITHER;
  return first > 0 && last < 0 && ws_cell_word(name, WS_WORDS("z")) ? EITHER : DOWN;
}

// 0 for anything but a length.
static double metres_in(const char *unit) {
  static const struct {
    const char *names[6];
    double metres;
  } lengths[] = {
      {{"m", "meter", "meters", "metre", "metres"}, 1},
      {{"km", "kilometer", "kilometers", "kilometre", "kilometres"}, 1e3},
      {{"cm", "centimeter", "centimeters", "centimetre", "centimetres"}, 1e-2},
      {{"mm", "millimeter", "millimeters", "millimetre", "millimetres"}, 1e-3},
      {{"um", "µm", "μm", "micron", "microns"}, 1e-6},
      {{"ft", "foot", "feet"}, 0.3048},
  };
  for (size_t i = 0; i < WS_COUNT(lengths); i++) {
    for (const char *const *name = lengths[i].names; *name; name++) {
      if (strcasecmp(unit, *name) == 0) return lengths[i].metres;
    }
  }
  return 0;
}

// Whether every coordinate lies within a quarter of a step of its place.
static bool has_step(const axis *own, double step) {
  const double first = first_of(own), signed_step = last_of(own) < first ? -step : step;
  for (int64_t i = 0; i < own->coordinates.columns; i++) {
    const double found = ws_array_get(&own->coordinates, i);
    const double slack = step / 4 + own->rounding * fabs(found);
    if (!(fabs(found - first - (double)i * signed_step) <= slack)) return false;
  }
  return true;
}

static wavesim_status check_spacing(const ws_reading *reading, const axis *own, int along) {
  static const char remedy[] = "or take the values as they are with check_spacing = false";
  const double spacing = reading->input->spacing[along], unit = metres_in(own->units.text);
  const double step = fabs(last_of(own) - first_of(own)) / (double)(own->coordinates.columns - 1);
  const bool is_measured = has_unit(own);
  if (spacing == 0) return WAVESIM_OK;
  if (is_measured && unit == 0) {
    return WS_BAD_FILE(reading, "its axis \"%s\" is in %s; give it in m, km, cm, mm, um or ft, %s",
                       own->name.text, own->units.text, remedy);
  }
  // Without a unit they may be metres, kilometres or indices.
  if (is_measured ? has_step(own, spacing / unit)
                  : has_step(own, spacing) || has_step(own, spacing / 1e3) || has_step(own, 1)) {
    return WAVESIM_OK;
  }
  if (!has_step(own, step)) {
    return WS_BAD_FILE(reading, "its axis \"%s\" is not evenly spaced; resample it, %s",
                       own->name.text, remedy);
  }
  return WS_BAD_FILE(reading,
                     "its axis \"%s\" has a spacing of %.9g%s%s, and the grid has d%c = %.9g m; "
                     "make them agree, %s",
                     own->name.text, step, is_measured ? " " : "",
                     is_measured ? own->units.text : "", "xy"[along], spacing, remedy);
}

// `axes` are the slow one and the fast one.
static wavesim_status orient(ws_reading *reading, const axis axes[2]) {
  WS_TRY(choose_fastest(reading, &axes[0], &axes[1]));
  for (int along = 0; along < 2; along++) {
    const axis *own = &axes[(reading->fastest == 'x') == (along == 0)];
    if (!own->coordinates.data) continue;
    WS_TRY(check_spacing(reading, own, along));
    const sense points = along == 1 ? sense_of(own) : DOWN;
    if (points == EITHER) {
      return WS_BAD_FILE(reading,
                         "its axis \"%s\" runs from %g to %g, which could be heights or depths; "
                         "give it the attribute positive = \"up\" or \"down\"",
                         own->name.text, first_of(own), last_of(own));
    }
    reading->reversed[along] = (last_of(own) < first_of(own)) != (points == UP);
  }
  return WAVESIM_OK;
}

static wavesim_status follow_axes(ws_reading *reading, const ws_variable *variable) {
  int index[2];
  if (!ws_map_axes(variable->rank, variable->shape, index)) return WAVESIM_OK;  // refused later
  axis axes[2] = {0};
  wavesim_status status = read_axis(reading, variable, index[0], &axes[0]);
  if (status == WAVESIM_OK) status = read_axis(reading, variable, index[1], &axes[1]);
  if (status == WAVESIM_OK) status = orient(reading, axes);
  ws_array_release(&axes[0].coordinates);
  ws_array_release(&axes[1].coordinates);
  return status;
}

wavesim_status ws_read_variable(ws_reading *reading, const ws_variable *variable) {
  ws_array_type type;
  WS_TRY(ws_unpacked_type(reading, variable, &type));
  const bool is_map = reading->purpose == WS_FOR_MAP;
  if (is_map) WS_TRY(follow_axes(reading, variable));
  WS_TRY(ws_found_map(reading, variable->rank, variable->shape, type));
  if (!reading->array) return WAVESIM_OK;
  int64_t start[WS_MAX_AXES] = {0}, count[WS_MAX_AXES];
  memcpy(count, variable->shape, sizeof count);
  if (is_map) {
    start[reading->y_axis] = reading->first_row;
    count[reading->y_axis] = reading->rows;
  }
  return ws_read_unpacked(reading, variable, start, count, reading->array);
}
