// The medium at a stride, for the pictures in a result.
#include "sim/model/initial_values.h"
#include "sim/model/patch.h"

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
  if (!pictures.initial_pressure) return WAVESIM_OK;
  const ws_lattice nodes = {0, top * pictures.stride, width, bottom - top, pictures.stride};
  return ws_each_initial_tile(model->builder, nodes, draw_initial_tile, &pictures, error);
}
