// From maps and shapes to the coefficients of a patch, and the walk over a grid's tiles.
#include "sim/model/patch.h"

#include <omp.h>
#include <string.h>

static void place_line(const ws_builder *builder, int axis, int first, int count, ws_line *line) {
  const ws_axis *whole = &builder->axis[axis];
  line->count = count;
  for (int i = 0; i < count; i++) {
    int sign;
    const int node = ws_fold(whole, first + i, &sign) - whole->pml[0];
    line->node[i] = WS_MIN(WS_MAX(node, 0), builder->size[axis] - 1);
  }
}

void ws_patch_place(const ws_builder *builder, ws_medium_patch *patch, ws_rect area, int rim) {
  place_line(builder, 0, area.x - rim, area.width + 2 * rim, &patch->line[0]);
  place_line(builder, 1, area.y - rim, area.height + 2 * rim, &patch->line[1]);
}

// A shape that sets a property also clears any obstacle under it, which is how a slit is cut.
static void paint(const ws_builder *builder, const ws_spec_shape *shape, ws_medium_patch *patch) {
  const int cells = ws_patch_cells(patch);
  const bool covers_all = !memchr(patch->covered, 0, (size_t)cells);
  const uint8_t obstacle = (uint8_t)shape->obstacle;
  for (int cell = 0; cell < cells; cell++) {
    patch->obstacle[cell] = patch->covered[cell] ? obstacle : patch->obstacle[cell];
  }
  for (int property = 0; property < WS_PROPERTIES; property++) {
    if (shape->property[property].kind == WS_MAP_ABSENT) continue;
    double *values = covers_all ? patch->property[property] : patch->scratch[0];
    ws_map_fill(builder, &shape->property[property], patch->line, values);
    for (int cell = 0; cell < cells && !covers_all; cell++) {
      if (patch->covered[cell]) patch->property[property][cell] = values[cell];
    }
  }
}

void ws_patch_sample(const ws_builder *builder, ws_medium_patch *patch, uint64_t *shape_is_seen) {
  for (int property = 0; property < WS_PROPERTIES; property++) {
    if (!builder->model->has_property[property]) continue;
    ws_spec_map map = builder->spec->medium.property[property];
    if (map.kind == WS_MAP_ABSENT) {
      map = (ws_spec_map){WS_MAP_CONSTANT, .value = property == WS_Q ? WS_LOSSLESS_Q : 0.0};
    }
    ws_map_fill(builder, &map, patch->line, patch->property[property]);
  }
  memset(patch->obstacle, WS_OBSTACLE_NONE, (size_t)ws_patch_cells(patch));
  for (int64_t s = 0; s < builder->spec->medium.shape_count; s++) {
    const ws_spec_shape *shape = &builder->spec->medium.shapes[s];
    if (!ws_shape_cover(builder, shape, patch)) continue;
    paint(builder, shape, patch);
    if (!shape_is_seen) continue;
#pragma omp atomic write
    shape_is_seen[s] = 1;
  }
}

// Neighbours mostly share their loss, so the last answer is kept.
static void relax(const ws_builder *builder, ws_medium_patch *patch) {
  double amount = 0.0;
  ws_relaxation relaxation = ws_loss_relaxation(&builder->tuning->loss, amount);
  for (int cell = 0; cell < ws_patch_cells(patch); cell++) {
    const double here = patch->obstacle[cell] ? 0.0 : ws_patch_loss(builder, patch, cell);
    if (here != amount) relaxation = ws_loss_relaxation(&builder->tuning->loss, amount = here);
    patch->modulus[cell] *= relaxation.stiffening;
    patch->strength[cell] = relaxation.strength;
  }
}

void ws_patch_stiffen(const ws_builder *builder, ws_medium_patch *patch) {
  const int cells = ws_patch_cells(patch);
  const double *speed = patch->property[WS_SPEED];
  for (int cell = 0; cell < cells; cell++) patch->modulus[cell] = speed[cell] * speed[cell];
  if (builder->coupled) {
    for (int cell = 0; cell < cells; cell++) {
      patch->modulus[cell] *= ws_patch_density(builder, patch, cell);
    }
  }
  if (builder->lossy) relax(builder, patch);
  if (!builder->model->has_obstacles) return;
  for (int cell = 0; cell < cells; cell++) {
    if (patch->obstacle[cell]) patch->modulus[cell] = 0.0;
  }
}

// Nothing crosses a face of a rigid node. A free node mirrors its neighbour's density.
static double obstacle_face(const ws_medium_patch *patch, const double *density, int near,
                            int far) {
  const int one = patch->obstacle[near], other = patch->obstacle[far];
  if (one == WS_OBSTACLE_RIGID || other == WS_OBSTACLE_RIGID) return INFINITY;
  return one && other ? 1.0 : density[one ? far : near];
}

// The density of the face between each node and the one `stride` further on.
static void find_faces(const ws_builder *builder, const ws_medium_patch *patch,
                       const double *restrict density, int stride, double *restrict face) {
  const int count = ws_patch_cells(patch) - stride;
  for (int cell = 0; cell < count; cell++) {
    face[cell] = 0.5 * (density[cell] + density[cell + stride]);
  }
  if (!builder->model->has_obstacles) return;
  for (int cell = 0; cell < count; cell++) {
    if (!patch->obstacle[cell] && !patch->obstacle[cell + stride]) continue;
    face[cell] = obstacle_face(patch, density, cell, cell + stride);
  }
}

// One over the mean of k faces, summed from both ends inward so that a mirror image has the same
// bits.
static void invert_means(const double *restrict face, int count, int k, ptrdiff_t stride,
                         double *restrict coupling) {
  const double *middle = face + k / 2 * stride;
  for (int cell = 0; cell < count; cell++) coupling[cell] = k % 2 ? middle[cell] : 0.0;
  for (int inset = 0; inset < k / 2; inset++) {
    const double *near = face + inset * stride, *far = face + (k - 1 - inset) * stride;
    for (int cell = 0; cell < count; cell++) coupling[cell] += near[cell] + far[cell];
  }
  for (int cell = 0; cell < count; cell++) coupling[cell] = k / coupling[cell];
}

// No pair may jump over a free node, or waves would leak through thin obstacles. The pair that ends
// on it takes over the longer pairs' share of a field that rises linearly from there.
static void stop_at_free_nodes(const ws_medium_patch *patch, int radius, int k, int stride,
                               double *coupling) {
  double moments = 0.0;
  for (int far = k; far <= radius; far++) moments += far * ws_second_derivative_weight(radius, far);
  const double takeover = moments / (k * ws_second_derivative_weight(radius, k));
  for (int cell = 0; cell + k * stride < ws_patch_cells(patch); cell++) {
    for (int along = 0; along <= k; along++) {
      if (patch->obstacle[cell + along * stride] != WS_OBSTACLE_FREE) continue;
      coupling[cell] *= along == 0 || along == k ? takeover : 0.0;
    }
  }
}

// The loops run on across the ends of rows, where they make numbers that nobody reads.
void ws_patch_couple(const ws_builder *builder, ws_medium_patch *patch) {
  const int cells = ws_patch_cells(patch), radius = builder->model->problem.radius;
  double *face = patch->scratch[0], *density = patch->scratch[1];
  for (int cell = 0; cell < cells; cell++) density[cell] = ws_patch_density(builder, patch, cell);
  for (int axis = 0; axis < 2; axis++) {
    const int stride = axis == 0 ? 1 : patch->line[0].count;
    find_faces(builder, patch, density, stride, face);
    for (int k = 1; k <= radius; k++) {
      double *coupling = patch->coupling[axis][k - 1];
      invert_means(face, cells - k * stride, k, stride, coupling);
      if (builder->holds[WS_OBSTACLE_FREE]) stop_at_free_nodes(patch, radius, k, stride, coupling);
    }
  }
}

wavesim_status ws_each_tile(const ws_builder *builder, ws_rect area, ws_tile_visitor *visit,
                            void *context, wavesim_error *error) {
  const int64_t across = ws_divide_up(area.width, WS_TILE_SIDE);
  const int64_t tiles = across * ws_divide_up(area.height, WS_TILE_SIDE);
  const int allowed =
      builder->options.threads > 0 ? builder->options.threads : omp_get_max_threads();
  const int threads = (int)WS_MIN(allowed, 1 + tiles / 16);
  ws_medium_patch *patches = malloc((size_t)threads * sizeof *patches);
  if (!patches) return WS_OUT_OF_MEMORY(error);
#pragma omp parallel for num_threads(threads) schedule(dynamic, 8)
  for (int64_t index = 0; index < tiles; index++) {
    const int x = (int)(index % across) * WS_TILE_SIDE, y = (int)(index / across) * WS_TILE_SIDE;
    const ws_rect tile = {area.x + x, area.y + y, WS_MIN(WS_TILE_SIDE, area.width - x),
                          WS_MIN(WS_TILE_SIDE, area.height - y)};
    visit(builder, &patches[omp_get_thread_num()], tile, context);
  }
  free(patches);
  return WAVESIM_OK;
}
