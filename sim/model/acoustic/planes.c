// The planes of coefficients that the kernels read, and the nodes of absorbing walls.
#include <float.h>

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

// Turns the patch's moduli into stiffnesses.
static void scale_moduli(const ws_builder *builder, ws_acoustic_patch *patch, ws_rect tile) {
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

static void fill_tile(const ws_builder *builder, ws_medium_patch *memory, ws_rect tile,
                      void *context) {
  ws_acoustic_patch *patch = (ws_acoustic_patch *)memory;
  const ws_problem *problem = &builder->model->problem;
  const double excess = *(const double *)context;
  const int more = ws_material_of(builder)->coupled ? problem->radius : 0;
  const ws_rect area = {tile.x, tile.y, tile.width + more, tile.height + more};
  ws_patch_place(builder, &patch->sampled, ws_in_whole(builder, area), 0);
  ws_patch_sample(builder, &patch->sampled, NULL);
  ws_compute_moduli(builder, patch);
  if (builder->attenuates) {
    for (int cell = 0; cell < ws_patch_cells(&patch->sampled); cell++) {
      const double factor = 1.0 + excess * patch->strength[cell];
      patch->modulus[cell] *= factor;
      patch->strength[cell] /= factor;
    }
    store(problem, patch, tile, patch->strength, problem->medium.plane[WS_RELAXATION]);
  }
  scale_moduli(builder, patch, tile);
  store(problem, patch, tile, patch->modulus, problem->medium.plane[WS_STIFFNESS]);
  if (!ws_material_of(builder)->coupled) return;
  ws_compute_couplings(builder, patch);
  for (int axis = 0; axis < 2; axis++) {
    for (int k = 0; k < problem->radius; k++) {
      store(problem, patch, tile, patch->coupling[axis][k],
            problem->medium.plane[ws_coupling(axis, k)]);
    }
  }
}

wavesim_status ws_acoustic_fill_planes(ws_builder *builder, wavesim_error *error) {
  ws_problem *problem = &builder->model->problem;
  double excess = builder->attenuates ? ws_loss_discretize(ws_loss_of(builder), problem) : 0.0;
  const ws_axis *down = &problem->axis[1];
  const int above = down->ghost[0] ? 0 : WS_MARGIN, below = down->ghost[1] ? 0 : WS_MARGIN;
  const ws_rect area = {-WS_MARGIN, -above, problem->axis[0].size + 2 * WS_MARGIN,
                        above + down->size + below};
  return ws_each_tile(builder, area, fill_tile, &excess, error);
}

// Adds the node if it is on a wall, and returns its g = admittance * speed * dt / spacing. `row` is
// its row in the whole grid.
static double add_wall_node(ws_builder *builder, ws_medium_patch *patch, ws_node node, int row) {
  ws_problem *problem = &builder->model->problem;
  const double admittance = wall_admittance(builder, 0, node.x) + wall_admittance(builder, 1, row);
  if (admittance == 0.0) return 0.0;
  ws_patch_place(builder, patch, (ws_rect){node.x, row, 1, 1}, 0);
  ws_patch_sample(builder, patch, NULL);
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
