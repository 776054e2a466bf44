// The planes of coefficients that the kernels read.
#include <float.h>

#include "kernels/acoustic/acoustic.h"
#include "sim/model/acoustic/coefficients.h"
#include "sim/model/acoustic/stages.h"
#include "sim/model/acoustic/walls.h"

// Stores the tile's part of `values`, which are not negative. It rounds as ws_put does, but in
// loops that vectorize.
static void store(const ws_problem *problem, const ws_acoustic_patch *patch, ws_rect tile,
                  const double *values, void *plane) {
  const int64_t pitch = ws_plane_pitch(problem->axis[0].size);
  for (int j = 0; j < tile.height; j++, values += patch->sampled.line[0].count) {
    const int64_t start = ws_plane_index(pitch, tile.x, tile.y + j);
    if (problem->precision == WS_FLOAT64) {
      memcpy((double *)plane + start, values, (size_t)tile.width * sizeof *values);
      continue;
    }
    float *row = (float *)plane + start;
    for (int i = 0; i < tile.width; i++) row[i] = (float)values[i];
    for (int i = 0; i < tile.width; i++) row[i] = row[i] < FLT_MIN ? 0.0F : row[i];
  }
}

static void fill_tile(const ws_builder *builder, ws_medium_patch *memory, ws_rect tile,
                      void *walls) {
  ws_acoustic_patch *patch = (ws_acoustic_patch *)memory;
  const ws_problem *problem = &builder->model->problem;
  const double excess = ws_material_of(builder)->excess;
  const int more = ws_material_of(builder)->coupled ? problem->radius : 0;
  const ws_rect area = {tile.x, tile.y, tile.width + more, tile.height + more};
  ws_compute_material_and_walls(builder, patch, ws_in_whole(builder, area));
  if (builder->attenuates) {
    for (int cell = 0; cell < ws_patch_cells(&patch->sampled); cell++) {
      const double factor = 1.0 + excess * patch->strength[cell];
      patch->modulus[cell] *= factor;
      patch->strength[cell] /= factor;
    }
    store(problem, patch, tile, patch->strength, problem->medium.plane[WS_RELAXATION]);
  }
  ws_scale_moduli(builder, patch, tile);
  if (ws_has_walls(builder)) ws_damp_tile(builder, patch, tile, walls);
  store(problem, patch, tile, patch->modulus, problem->medium.plane[WS_STIFFNESS]);
  if (!ws_material_of(builder)->coupled) return;
  for (int axis = 0; axis < 2; axis++) {
    for (int k = 0; k < problem->radius; k++) {
      store(problem, patch, tile, patch->coupling[axis][k],
            problem->medium.plane[ws_coupling(axis, k)]);
    }
  }
}

wavesim_status ws_acoustic_fill_planes(ws_builder *builder, wavesim_error *error) {
  ws_problem *problem = &builder->model->problem;
  ws_acoustic_material *material = ws_material_of(builder);
  if (builder->attenuates) material->excess = ws_loss_discretize(&material->loss, problem);
  const ws_axis *down = &problem->axis[1];
  const int above = down->ghost[0] ? 0 : WS_MARGIN, below = down->ghost[1] ? 0 : WS_MARGIN;
  const ws_rect area = {-WS_MARGIN, -above, problem->axis[0].size + 2 * WS_MARGIN,
                        above + down->size + below};
  ws_wall_list walls = {0};
  wavesim_status status = ws_each_tile(builder, area, fill_tile, &walls, error);
  if (status == WAVESIM_OK && ws_has_walls(builder)) status = ws_set_walls(builder, &walls, error);
  free(walls.at);
  return status;
}
