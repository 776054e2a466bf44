#include "sim/model/maps.h"

#include <float.h>

#include "sim/model/random_field.h"

ws_spec_map ws_map_of(const ws_builder *builder, int shape, ws_property property) {
  if (shape != WS_BACKGROUND) return builder->spec->medium.shapes[shape].property[property];
  const ws_spec_map map = builder->spec->medium.property[property];
  if (map.kind != WS_MAP_ABSENT) return map;
  return (ws_spec_map){WS_MAP_CONSTANT, .value = ws_properties[property].infinity};
}

bool ws_is_valid(ws_property property, double value) {
  return (value > 0.0 || (ws_properties[property].may_be_zero && value == 0.0)) && value <= DBL_MAX;
}

static void fill_constant(const ws_builder *builder, const ws_spec_map *map, const ws_line line[2],
                          double *values) {
  (void)builder;
  const double value = map->value;
  for (int cell = 0; cell < line[0].count * line[1].count; cell++) values[cell] = value;
}

static void fill_from_array(const ws_builder *builder, const ws_spec_map *map,
                            const ws_line line[2], double *values) {
  const ws_array array = *builder->spec->arrays[map->array].values;
  const double scale = map->scale;
  const int width = line[0].count, *column = line[0].node;
  bool is_consecutive = true;  // then the loop can use vectors
  for (int i = 1; i < width; i++) is_consecutive &= column[i] == column[0] + i;
  for (int j = 0; j < line[1].count; j++, values += width) {
    const int64_t row = ws_array_row_start(&array, line[1].node[j]);
    if (j > 0 && line[1].node[j] == line[1].node[j - 1]) {
      memcpy(values, values - width, (size_t)width * sizeof *values);
    } else if (is_consecutive) {
      const int64_t first = row + column[0];
      for (int i = 0; i < width; i++) values[i] = scale * ws_array_get(&array, first + i);
    } else {
      for (int i = 0; i < width; i++) values[i] = scale * ws_array_get(&array, row + column[i]);
    }
  }
}

static void fill_gaussian(const ws_builder *builder, const ws_spec_map *map, const ws_line line[2],
                          double *values) {
  const ws_point moved = ws_point_difference(map->center, builder->spec->grid.first_node);
  const double center[2] = {moved.x, moved.y};
  double bell[2][WS_PATCH_SIDE];
  for (int axis = 0; axis < 2; axis++) {
    for (int i = 0; i < line[axis].count; i++) {
      const double away = (line[axis].node[i] * builder->spacing[axis] - center[axis]) / map->width;
      bell[axis][i] = ws_exp(-0.5 * away * away);
    }
  }
  for (int j = 0; j < line[1].count; j++) {
    for (int i = 0; i < line[0].count; i++) {
      *values++ = map->background + map->amplitude * (bell[0][i] * bell[1][j]);
    }
  }
}

static void fill_gradient(const ws_builder *builder, const ws_spec_map *map, const ws_line line[2],
                          double *values) {
  const ws_point first = builder->spec->grid.first_node;
  const double corner = map->value + map->gradient.x * first.x + map->gradient.y * first.y;
  const double rise = map->gradient.x * builder->spacing[0];
  for (int j = 0; j < line[1].count; j++) {
    const double start = corner + map->gradient.y * (line[1].node[j] * builder->spacing[1]);
    for (int i = 0; i < line[0].count; i++) *values++ = start + rise * line[0].node[i];
  }
}

void ws_map_fill(const ws_builder *builder, const ws_spec_map *map, const ws_line *line,
                 double *values) {
  static void (*const fill[])(const ws_builder *, const ws_spec_map *, const ws_line[2],
                              double *) = {
      [WS_MAP_CONSTANT] = fill_constant, [WS_MAP_ARRAY] = fill_from_array,
      [WS_MAP_GAUSSIAN] = fill_gaussian, [WS_MAP_GRADIENT] = fill_gradient,
      [WS_MAP_RANDOM] = ws_random_field,
  };
  fill[map->kind](builder, map, line, values);
}
