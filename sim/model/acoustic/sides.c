// What the sides do to the coefficients: nodes that are held at zero, and absorbing walls.
#include "kernels/acoustic/acoustic.h"
#include "sim/model/acoustic/stages.h"

// A wall obeys dp/dn = -(admittance / speed) dp/dt. Returns admittance / spacing for a node on a
// wall of this axis, and 0 for other nodes.
static double wall_admittance(const ws_builder *builder, int axis, int node) {
  const int last = builder->axis[axis].size - 1;
  const ws_spec_side *side = &builder->spec->boundary.side[axis][node != 0];
  if ((node != 0 && node != last) || side->kind != WS_SIDE_WALL) return 0.0;
  const double reflection = sqrt(1.0 - side->absorption);
  return (1.0 - reflection) / (1.0 + reflection) / builder->spacing[axis];
}

// How the sides affect the nodes of a tile along one axis.
typedef struct {
  double moves[WS_TILE_SIDE];  // 0 where p is held at zero, and otherwise 1
  double admittance[WS_TILE_SIDE];
} side_effects;

static side_effects effects_on(const ws_builder *builder, int axis, int first, int count) {
  const ws_axis *whole = &builder->axis[axis];
  side_effects effects = {0};
  for (int i = 0; i < count; i++) {
    int sign;
    const int node = ws_fold(whole, first + i, &sign);
    effects.moves[i] = sign != 0 && !ws_is_on_edge(whole, node, WS_EDGE_ODD);
    effects.admittance[i] = wall_admittance(builder, axis, node);
  }
  return effects;
}

void ws_scale_moduli(const ws_builder *builder, ws_acoustic_patch *patch, ws_rect tile) {
  const double dt = builder->model->dt, ratio = dt / builder->spacing[0];
  const side_effects across = effects_on(builder, 0, tile.x, tile.width);
  const side_effects down = effects_on(builder, 1, ws_in_whole(builder, tile).y, tile.height);
  for (int j = 0; j < tile.height; j++) {
    const int start = j * patch->sampled.line[0].count;
    const double scale = down.moves[j] * ratio * ratio;
    for (int i = 0, cell = start; i < tile.width; i++, cell++) {
      patch->modulus[cell] *= scale * across.moves[i];
      const double admittance = across.admittance[i] + down.admittance[j];
      if (admittance == 0.0 || patch->sampled.obstacle[cell]) continue;
      patch->modulus[cell] /= 1.0 + admittance * patch->sampled.property[WS_SPEED][cell] * dt;
    }
  }
}

// Adds the node if it is on a wall, and returns its g = admittance * speed * dt / spacing. `row` is
// its row in the whole grid.
static double add_wall_node(ws_builder *builder, ws_medium_patch *patch, ws_node node, int row) {
  ws_problem *problem = &builder->model->problem;
  const double admittance = wall_admittance(builder, 0, node.x) + wall_admittance(builder, 1, row);
  if (admittance == 0.0) return 0.0;
  ws_sample_node(builder, patch, node.x, row);
  if (patch->obstacle[0]) return 0.0;
  const double g = admittance * patch->property[WS_SPEED][0] * problem->dt;
  problem->walls.loss[problem->walls.nodes.count] = 2.0 * g / (1.0 + g);
  problem->walls.nodes.at[problem->walls.nodes.count++] = node;
  return g;
}

wavesim_status ws_acoustic_list_walls(ws_builder *builder, wavesim_error *error) {
  ws_problem *problem = &builder->model->problem;
  if (!ws_has_side(builder, WS_SIDE_WALL)) return WAVESIM_OK;
  const int width = problem->axis[0].size, height = problem->axis[1].size;
  const size_t perimeter = 2 * ((size_t)width + (size_t)height);
  problem->walls.nodes.at = malloc(perimeter * sizeof(ws_node));
  problem->walls.loss = malloc(perimeter * sizeof(double));
  if (!problem->walls.nodes.at || !problem->walls.loss) return WS_OUT_OF_MEMORY(error);
  ws_medium_patch *patch = malloc(sizeof *patch);
  if (!patch) return WS_OUT_OF_MEMORY(error);
  double *strongest = &ws_material_of(builder)->strongest_wall;
  for (int y = 0; y < height; y++) {
    const int row = ws_whole_row(problem, y);
    const int stride = row == 0 || row == builder->axis[1].size - 1 ? 1 : WS_MAX(1, width - 1);
    for (int x = 0; x < width; x += stride) {
      const double g = add_wall_node(builder, patch, (ws_node){.x = x, .y = y}, row);
      *strongest = WS_MAX(*strongest, g);
    }
  }
  free(patch);
  return ws_ranks_reduce(&builder->ranks, strongest, sizeof(double), ws_reduce_max, error);
}
