#include "sim/model/initial_contact.h"

#include "sim/model/initial_mirrors.h"
#include "sim/model/initial_values.h"
#include "sim/model/outline.h"
#include "sim/model/subcell.h"

enum {
  NORMAL_REACH = 2,  // the nodes around one, whose walls give an outline's direction
  HALO = WS_WALL_HALO + NORMAL_REACH,
};

typedef struct {
  double squares;
  ws_contact contact;
} contact_sums;

// Points into the rigid obstacle beside a cell. It is zero if the walls around the cell cancel, as
// the two faces of a thin one do.
static ws_point rigid_normal(const ws_builder *builder, const ws_medium_patch *patch, int cell) {
  double sum[2] = {0.0, 0.0};
  for (int j = -NORMAL_REACH; j <= NORMAL_REACH; j++) {
    for (int i = -NORMAL_REACH; i <= NORMAL_REACH; i++) {
      const int near = cell + j * patch->line[0].count + i;
      const int weight = (NORMAL_REACH + 1 - abs(i)) * (NORMAL_REACH + 1 - abs(j));
      for (int h = 0; h < 4 && !patch->obstacle[near]; h++) {
        if (ws_wall_beside(builder, patch, h / 2, h % 2, near).obstacle != WS_OBSTACLE_RIGID)
          continue;
        sum[h / 2] += h % 2 ? weight : -weight;
      }
    }
  }
  const double length = sqrt(sum[0] * sum[0] + sum[1] * sum[1]);
  const bool is_clear = length >= (NORMAL_REACH + 1) * (NORMAL_REACH + 1);
  return is_clear ? (ws_point){sum[0] / length, sum[1] / length} : (ws_point){0};
}

// From the neighbours that no wall parts from the cell, since a map may hold anything behind one.
static double slope_at(const ws_medium_patch *patch, const ws_wall walls[2], int axis, int cell) {
  const double *p = patch->scratch[0] + cell;
  const int before = !walls[0].obstacle, after = !walls[1].obstacle;
  const ptrdiff_t stride = ws_stride_of(patch, axis, 1);
  return (p[after * stride] - p[-before * stride]) / WS_MAX(before + after, 1);
}

static void add_obstacles(const ws_builder *builder, const ws_medium_patch *patch, int cell,
                          ws_contact *sums) {
  ws_wall walls[2][2];
  bool has[WS_OBSTACLE_KINDS] = {false};
  for (int h = 0; h < 4; h++) {
    walls[h / 2][h % 2] = ws_wall_beside(builder, patch, h / 2, h % 2, cell);
    has[walls[h / 2][h % 2].obstacle] = true;
  }
  if (!has[WS_OBSTACLE_RIGID] && !has[WS_OBSTACLE_FREE]) return;
  const ws_point slope = {slope_at(patch, walls[0], 0, cell), slope_at(patch, walls[1], 1, cell)};
  sums->slope += ws_dot(slope, slope);
  for (int h = 0; h < 4; h++) {
    const ws_wall wall = walls[h / 2][h % 2];
    if (wall.obstacle != WS_OBSTACLE_FREE) continue;
    const double way = (h % 2 ? 1.0 : -1.0) * wall.way / WS_WALL_STEPS;
    const double on_outline = patch->scratch[0][cell] + way * ws_coordinate(slope, h / 2);
    sums->at_free += on_outline * on_outline;
  }
  if (!has[WS_OBSTACLE_RIGID]) return;
  const ws_point normal = rigid_normal(builder, patch, cell);
  const bool is_known = ws_dot(normal, normal) > 0.0;
  const double inward = ws_dot(slope, normal), slant = 2.0 * normal.x * normal.y;
  sums->normal_slope += is_known ? inward * inward : ws_dot(slope, slope);
  sums->slanted_slope += (is_known ? slant * slant : 0.5) * ws_dot(slope, slope);
}

static int absorbing_sides_at(const ws_builder *builder, int a, int node) {
  const ws_edge *edge = builder->axis[a].edge;
  return (node == 0 && edge[0] == WS_EDGE_VOID) +
         (node == builder->size[a] - 1 && edge[1] == WS_EDGE_VOID);
}

// Each tile has sums of its own, so that their total depends on neither threads nor ranks.
static void measure_tile(const ws_builder *builder, ws_medium_patch *patch, ws_rect tile,
                         void *context) {
  const bool has_obstacles = builder->model->has_obstacles;
  if (has_obstacles) {
    ws_sample_cells(builder, patch, tile, HALO, true);
  } else {
    ws_patch_place(builder, patch, tile, HALO);
  }
  ws_sample_initial(builder, patch);
  const int x = tile.x - builder->axis[0].pml[0], y = tile.y - builder->axis[1].pml[0];
  contact_sums sums = {0};
  for (int j = 0; j < tile.height; j++) {
    for (int i = 0, cell = (HALO + j) * patch->line[0].count + HALO; i < tile.width; i++, cell++) {
      if (has_obstacles && patch->obstacle[cell]) continue;
      const double square = patch->scratch[0][cell] * patch->scratch[0][cell];
      sums.squares += square;
      sums.contact.at_sides +=
          square * (absorbing_sides_at(builder, 0, x + i) + absorbing_sides_at(builder, 1, y + j));
      if (has_obstacles) add_obstacles(builder, patch, cell, &sums.contact);
    }
  }
  const int64_t across = ws_divide_up(builder->size[0], WS_TILE_SIDE);
  ((contact_sums *)context)[y / WS_TILE_SIDE * across + x / WS_TILE_SIDE] = sums;
}

static ws_contact shares_of(const contact_sums *tiles, int64_t count) {
  double squares = 0.0;
  for (int64_t t = 0; t < count; t++) squares += tiles[t].squares;
  ws_contact all = {0};
  for (int64_t t = 0; t < count && squares > 0.0; t++) {
    all.at_sides += tiles[t].contact.at_sides / squares;
    all.at_free += tiles[t].contact.at_free / squares;
    all.slope += tiles[t].contact.slope / squares;
    all.normal_slope += tiles[t].contact.normal_slope / squares;
    all.slanted_slope += tiles[t].contact.slanted_slope / squares;
  }
  return all;
}

wavesim_status ws_measure_contact(ws_builder *builder, ws_contact *found, wavesim_error *error) {
  const ws_rect grid = {builder->axis[0].pml[0], builder->axis[1].pml[0], builder->size[0],
                        builder->size[1]};
  const int64_t count =
      ws_divide_up(grid.width, WS_TILE_SIDE) * ws_divide_up(grid.height, WS_TILE_SIDE);
  contact_sums *tiles = calloc((size_t)count, sizeof *tiles);
  if (!tiles) return WS_OUT_OF_MEMORY(error);
  wavesim_status status =
      ws_each_tile(builder, ws_own_tiles(builder, grid), measure_tile, tiles, error);
  if (status == WAVESIM_OK) {
    status = ws_ranks_reduce(&builder->ranks, tiles, count * sizeof *tiles, ws_reduce_or, error);
  }
  *found = shares_of(tiles, count);
  free(tiles);
  return status;
}
