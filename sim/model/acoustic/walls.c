#include "sim/model/acoustic/walls.h"

static void append(ws_wall_list *list, const ws_wall_node *nodes, int count) {
  if (list->count + count > list->capacity) {
    const int64_t capacity = 2 * list->capacity + WS_TILE_SIDE;
    ws_wall_node *larger = reallocarray(list->at, (size_t)capacity, sizeof *larger);
    list->is_out_of_memory |= !larger;
    if (!larger) return;
    list->at = larger;
    list->capacity = capacity;
  }
  memcpy(list->at + list->count, nodes, (size_t)count * sizeof *nodes);
  list->count += count;
}

static bool is_outside_margins(const ws_problem *problem, ws_node node) {
  return node.x >= 0 && node.x < problem->axis[0].size && node.y >= 0 &&
         node.y < problem->axis[1].size;
}

void ws_damp_tile(const ws_builder *builder, ws_acoustic_patch *patch, ws_rect tile,
                  ws_wall_list *list) {
  const double *speed = patch->sampled.property[WS_SPEED];
  for (int j = 0; j < tile.height; j++) {
    ws_wall_node row[WS_TILE_SIDE];
    int count = 0;
    for (int i = 0, cell = j * patch->sampled.line[0].count; i < tile.width; i++, cell++) {
      if (patch->admittance[cell] == 0.0 || patch->modulus[cell] == 0.0) continue;
      const ws_wall_node wall = {{.x = tile.x + i, .y = tile.y + j},
                                 patch->admittance[cell] * speed[cell] * builder->model->dt};
      patch->modulus[cell] /= 1.0 + wall.g;
      if (is_outside_margins(&builder->model->problem, wall.node)) row[count++] = wall;
    }
    if (count == 0) continue;
#pragma omp critical(ws_walls)
    append(list, row, count);
  }
}

static int compare_nodes(const void *left, const void *right) {
  const ws_node a = ((const ws_wall_node *)left)->node, b = ((const ws_wall_node *)right)->node;
  return a.y != b.y ? a.y - b.y : a.x - b.x;
}

wavesim_status ws_set_walls(ws_builder *builder, ws_wall_list *list, wavesim_error *error) {
  ws_problem *problem = &builder->model->problem;
  const size_t count = (size_t)list->count;
  ws_node *nodes = problem->walls.nodes.at = calloc(count + 1, sizeof *nodes);
  double *loss = problem->walls.loss = calloc(count + 1, sizeof *loss);
  if (!nodes || !loss || list->is_out_of_memory) return WS_OUT_OF_MEMORY(error);
  if (count > 0) qsort(list->at, count, sizeof *list->at, compare_nodes);
  double *strongest = &ws_material_of(builder)->strongest_wall;
  for (size_t n = 0; n < count; n++) {
    const double g = list->at[n].g;
    nodes[n] = list->at[n].node;
    loss[n] = 2.0 * g / (1.0 + g);
    *strongest = WS_MAX(*strongest, g);
  }
  problem->walls.nodes.count = list->count;
  return ws_ranks_reduce(&builder->ranks, strongest, sizeof(double), ws_reduce_max, error);
}
