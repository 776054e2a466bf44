// The medium at a stride, for the pictures in a result.
#include "sim/model/initial_values.h"
#include "sim/model/inside.h"
#include "sim/model/patch.h"
#include "sim/model/paths.h"
#include "sim/model/polygon.h"
#include "sim/model/shapes.h"

enum { RIGID = 1, FREE, ABSORBS, ABSORBS_DIFFUSE };  // the values of `material`

static void draw_material(const ws_medium_pictures *pictures, const ws_spec_shape *shape,
                          int64_t pixel) {
  pictures->material[pixel] = shape->obstacle == WS_OBSTACLE_FREE ? FREE
                              : shape->absorption == 0.0          ? RIGID
                              : shape->is_diffuse                 ? ABSORBS_DIFFUSE
                                                                  : ABSORBS;
  if (pictures->absorption) pictures->absorption[pixel] = (float)shape->absorption;
}

static void draw_tile(const ws_builder *builder, ws_medium_patch *patch, ws_rect tile,
                      void *context) {
  const ws_medium_pictures *pictures = context;
  const int stride = pictures->stride;
  const int64_t width = ws_divide_up(builder->size[0], stride);
  patch->line[0].count = tile.width;
  patch->line[1].count = tile.height;
  for (int i = 0; i < tile.width; i++) patch->line[0].node[i] = (tile.x + i) * stride;
  for (int j = 0; j < tile.height; j++) patch->line[1].node[j] = (tile.y + j) * stride;
  ws_patch_sample(builder, patch, NULL);
  for (int j = 0; j < tile.height; j++) {
    const int64_t start = (tile.y + j) * width + tile.x;
    const int first = j * tile.width;
    for (int p = 0; p < WS_PROPERTIES; p++) {
      for (int i = 0; pictures->property[p] && i < tile.width; i++) {
        const double value = patch->property[p][first + i];
        const bool is_infinite =
            ws_properties[p].infinity > 0.0 && value >= ws_properties[p].infinity;
        pictures->property[p][start + i] = is_infinite ? INFINITY : (float)value;
      }
    }
    for (int i = 0; pictures->obstacle && i < tile.width; i++) {
      pictures->obstacle[start + i] = patch->obstacle[first + i] ? 1.0F : 0.0F;
    }
    for (int i = 0; pictures->material && i < tile.width; i++) {
      if (!patch->obstacle[first + i]) continue;
      draw_material(pictures, &builder->spec->medium.shapes[patch->top_shape[first + i]],
                    start + i);
    }
  }
}

// Whether a shape covers a point, and no later one does. A mask is taken at the given node.
static bool is_on_top(const ws_builder *builder, int shape, ws_point point, int x, int y) {
  for (int s = shape; s < builder->spec->medium.shape_count; s++) {
    const ws_outline *outline = &builder->outlines->at[s];
    const bool covers = outline->kind == WS_SHAPE_MASK
                            ? ws_mask_covers(builder, outline->shape, x, y)
                            : ws_outline_holds(builder, outline, point);
    if (covers != (s == shape)) return false;
  }
  return true;
}

// Marks the pixels of `area` along one edge of a shape, where no later shape hides it.
static void draw_edge(const ws_builder *builder, const ws_medium_pictures *pictures, ws_rect area,
                      int shape, const ws_point ends[2], double inward) {
  const double size[2] = {pictures->stride * builder->spacing[0],
                          pictures->stride * builder->spacing[1]};
  const ws_box grid = {{{0.0, ws_extent(builder, 0)}, {0.0, ws_extent(builder, 1)}}};
  const ws_interval part = ws_part_within(&grid, ends[0], ends[1]);
  const ws_point way = ws_point_difference(ends[1], ends[0]);
  if (!(part.low < part.high) || ws_dot(way, way) == 0.0) return;
  const double pixels = WS_MAX(fabs(way.x) / size[0], fabs(way.y) / size[1]);
  const int steps = WS_MAX((int)(2.0 * pixels * (part.high - part.low)), 1);
  const ws_point along = ws_direction(ends[0], ends[1]);
  const ws_point inside = ws_point_along(ends[0], (ws_point){-along.y, along.x}, inward);
  for (int step = 0; step < steps; step++) {
    const ws_point at =
        ws_point_along(inside, way, part.low + (part.high - part.low) * (step + 0.5) / steps);
    const int64_t x = llrint(at.x / size[0]), y = llrint(at.y / size[1]);
    if (x < 0 || x >= area.width || y < area.y || y >= area.y + area.height) continue;
    if (!is_on_top(builder, shape, at, (int)x * pictures->stride, (int)y * pictures->stride))
      continue;
    draw_material(pictures, &builder->spec->medium.shapes[shape], y * area.width + x);
  }
}

// A lining or a wall that is thinner than a pixel is drawn along its middle.
static void draw_thin_obstacles(const ws_builder *builder, const ws_medium_pictures *pictures,
                                ws_rect area) {
  const double pixel = pictures->stride * WS_MAX(builder->spacing[0], builder->spacing[1]);
  for (int s = 0; s < builder->spec->medium.shape_count; s++) {
    const ws_outline *outline = &builder->outlines->at[s];
    if (!outline->shape->obstacle || outline->kind == WS_SHAPE_MASK) continue;
    const double thickness = ws_thickness_of(outline);
    if (thickness >= pixel) continue;
    ws_polygon shape;
    ws_make_polygon(builder, outline, &shape);
    for (int64_t c = 0; c < shape.corners.count; c++) {
      const ws_point ends[2] = {shape.corners.at[c],
                                shape.corners.at[(c + 1) % shape.corners.count]};
      draw_edge(builder, pictures, area, s, ends, 0.5 * thickness * shape.turning);
    }
  }
}

static void draw_initial_tile(const ws_builder *builder, ws_lattice tile, const double *values,
                              void *context) {
  const ws_medium_pictures *pictures = context;
  const int64_t width = ws_divide_up(builder->size[0], tile.stride);
  for (int j = 0; j < tile.height; j++) {
    int64_t pixel = (tile.y / tile.stride + j) * width + tile.x / tile.stride;
    for (int i = 0; i < tile.width; i++, pixel++, values++) {
      const bool is_obstacle = pictures->obstacle && pictures->obstacle[pixel] != 0.0F;
      pictures->initial_pressure[pixel] = is_obstacle ? 0.0F : (float)*values;
    }
  }
}

wavesim_status ws_model_draw(const ws_model *model, ws_medium_pictures pictures,
                             wavesim_error *error) {
  const int width = (int)ws_divide_up(model->nx, pictures.stride);
  const int top = (int)ws_divide_up(model->first_row, pictures.stride);
  const int bottom = (int)ws_divide_up(model->first_row + model->rows, pictures.stride);
  const ws_rect area = {0, top, width, bottom - top};
  WS_TRY(ws_each_tile(model->builder, area, draw_tile, &pictures, error));
  if (pictures.material && ws_cuts_cells(model->builder))
    draw_thin_obstacles(model->builder, &pictures, area);
  if (!pictures.initial_pressure) return WAVESIM_OK;
  const ws_lattice nodes = {0, top * pictures.stride, width, bottom - top, pictures.stride};
  return ws_each_initial_tile(model->builder, nodes, draw_initial_tile, &pictures, error);
}
