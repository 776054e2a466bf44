#include "sim/model/aperture.h"

#include "sim/model/outline.h"
#include "sim/model/spread.h"
#include "sim/model/stages.h"

// More than any point's footprint and its vicinity reach, so those do not feel the aperture's ends.
enum { LEAST_MARGIN = 16 };

static void include(ws_interval *range, double position, ws_spec_face face) {
  ws_widen(range, (ws_interval){position - 0.5 * face.width, position + 0.5 * face.width});
}

// The first and the last column that a shot needs.
static ws_interval columns_of(const ws_builder *survey, int index) {
  const ws_spec_shot shot = ws_spec_shot_at(survey->spec, index);
  ws_interval x = {INFINITY, -INFINITY};
  for (const ws_spec_source *source = shot.sources; source < shot.sources + shot.source_count;
       source++) {
    const ws_points points = ws_source_points(survey->spec, source);
    for (int64_t p = 0; p < points.count; p++) {
      include(&x, ws_point_moved(points, p, shot.source_shift).x, source->face);
    }
  }
  for (ws_spread receiver = ws_spread_of(survey, &shot); ws_next_receiver(&receiver);) {
    if (receiver.is_live) include(&x, receiver.at.x, receiver.entry->face);
  }
  const double dx = survey->spacing[0];
  const double margin = WS_MAX(survey->spec->grid.aperture / dx, LEAST_MARGIN);
  return (ws_interval){WS_MAX(floor(x.low / dx - margin + WS_SNAP), 0.0),
                       WS_MIN(ceil(x.high / dx + margin - WS_SNAP), survey->size[0] - 1.0)};
}

wavesim_status ws_choose_aperture(ws_builder *builder, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  if (spec->grid.aperture == 0.0) return WAVESIM_OK;
  if (builder->model->shots == 0) {
    return WS_REJECT(error, spec->grid.origin, "aperture",
                     "is for a survey; for one shot, add shots = { count = 1; }");
  }
  if (builder->axis[0].pml[0] == 0 || builder->axis[0].pml[1] == 0) {
    return WS_REJECT(error, spec->grid.origin, "aperture",
                     "needs the left and right sides to be absorbing");
  }
  if (builder->model->has_initial_field) {
    return WS_REJECT(error, spec->grid.origin, "aperture",
                     "does not go with an initial field, which it would cut off");
  }
  double widest = 0.0;
  for (int shot = 0; shot < builder->model->shots; shot++) {
    const ws_interval columns = columns_of(builder, shot);
    widest = WS_MAX(widest, columns.high - columns.low + 1.0);
  }
  if (widest < builder->size[0]) builder->model->aperture_columns = (int)widest;
  return WAVESIM_OK;
}

// A shot that needs fewer columns gets the rest on both sides, as far as the grid goes.
static int first_column_of(const ws_builder *survey, int shot) {
  const ws_interval needed = columns_of(survey, shot);
  const int width = survey->model->aperture_columns;
  const int centred = (int)floor(0.5 * (needed.low + needed.high + 1.0 - width));
  return WS_MIN(WS_MAX(centred, 0), survey->size[0] - width);
}

static wavesim_status crop(const ws_array *map, int first_column, int width, ws_array *cropped,
                           wavesim_error *error) {
  WS_TRY(ws_array_allocate(cropped, map->type, map->rows, width, error));
  const size_t row_bytes = (size_t)width * map->type;
  for (int64_t row = 0; row < map->rows; row++) {
    memcpy((char *)cropped->data + row * row_bytes,
           (const char *)map->data + (row * map->columns + first_column) * map->type, row_bytes);
  }
  return WAVESIM_OK;
}

static wavesim_status crop_maps(ws_builder *builder, wavesim_error *error) {
  ws_spec *spec = &builder->own_spec;
  ws_spec_array *arrays = builder->cropped.arrays =
      calloc((size_t)spec->array_count + 1, sizeof *arrays);
  ws_array *maps = builder->cropped.maps = calloc((size_t)spec->array_count + 1, sizeof *maps);
  if (!arrays || !maps) return WS_OUT_OF_MEMORY(error);
  for (int64_t a = 0; a < spec->array_count; a++) {
    arrays[a] = spec->arrays[a];
    if (!ws_role_covers_grid(arrays[a].role)) continue;
    WS_TRY(crop(arrays[a].values, builder->first_column, builder->size[0], &maps[a], error));
    arrays[a].values = &maps[a];
  }
  spec->arrays = arrays;
  return WAVESIM_OK;
}

wavesim_status ws_narrow_to_aperture(ws_builder *builder, wavesim_error *error) {
  ws_model *model = builder->model;
  const ws_builder *survey = builder->survey->builder;
  const int width = model->aperture_columns;
  model->problem.medium = (ws_medium){0};
  model->problem.walls = (__typeof__(model->problem.walls)){0};
  builder->is_aperture = true;
  builder->outlines = builder->moved_shapes = NULL;
  builder->material = malloc(builder->physics->material_bytes);
  if (!builder->material) return WS_OUT_OF_MEMORY(error);
  memcpy(builder->material, survey->material, builder->physics->material_bytes);

  builder->first_column = first_column_of(survey, builder->first_shot);
  builder->axis[0].size += width - builder->size[0];
  model->problem.axis[0] = builder->axis[0];
  builder->own_spec.grid.nx = model->nx = builder->size[0] = width;
  const ws_point first_node = {builder->first_column * builder->spacing[0], 0.0};
  builder->own_spec.grid.first_node.x += first_node.x;
  builder->spec = &builder->own_spec;
  WS_TRY(crop_maps(builder, error));
  WS_TRY(ws_move_shapes(builder, first_node, error));
  const ws_spec *spec = builder->spec;
  return ws_index_outlines(builder, spec->medium.shapes, (size_t)spec->medium.shape_count,
                           spec->medium.subcell, &builder->outlines, error);
}

void ws_release_aperture(ws_builder *builder) {
  for (int64_t a = 0; builder->cropped.maps && a < builder->spec->array_count; a++) {
    ws_array_release(&builder->cropped.maps[a]);
  }
  free(builder->cropped.maps);
  free(builder->cropped.arrays);
  free(builder->moved_shapes);
  free(builder->outlines);
  free(builder->material);
}

int ws_model_first_column(const ws_model *model, int shot) {
  return model->aperture_columns > 0 ? ws_builder_of_shot(model, shot)->first_column : 0;
}

ws_problem ws_stepped_sizes(const ws_model *model) {
  ws_problem sized = model->problem;
  if (model->aperture_columns > 0) sized.axis[0].size += model->aperture_columns - model->nx;
  return sized;
}
