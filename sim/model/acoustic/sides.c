// What the sides do to the coefficients: nodes that are held at zero, and absorbing walls. Also
// the speeds that a PML is tuned to.
#include "kernels/acoustic/acoustic.h"
#include "sim/model/absorption.h"
#include "sim/model/acoustic/stages.h"

double ws_wall_admittance(const ws_builder *builder, int axis, int node) {
  const int last = builder->axis[axis].size - 1;
  const ws_spec_side *side = &builder->spec->boundary.side[axis][node != 0];
  if ((node != 0 && node != last) || side->kind != WS_SIDE_WALL) return 0.0;
  return ws_admittance_of(side->absorption) / builder->spacing[axis];
}

// How the sides affect the nodes of a tile along one axis.
typedef struct {
  double moves[WS_TILE_SIDE];  // 0 where p is held at zero, and otherwise 1
  double admittance[WS_TILE_SIDE];
  bool ends_pml[WS_TILE_SIDE];
} side_effects;

static side_effects effects_on(const ws_builder *builder, int axis, int first, int count) {
  const ws_axis *whole = &builder->axis[axis];
  side_effects effects = {0};
  for (int i = 0; i < count; i++) {
    int sign;
    const int node = ws_fold(whole, first + i, &sign);
    effects.moves[i] = sign != 0 && !ws_is_on_edge(whole, node, WS_EDGE_ODD);
    effects.ends_pml[i] = ws_is_on_edge(whole, node, WS_EDGE_VOID);
    effects.admittance[i] = ws_wall_admittance(builder, axis, node);
  }
  return effects;
}

void ws_scale_moduli(const ws_builder *builder, ws_acoustic_patch *patch, ws_rect tile) {
  const double dt = builder->model->dt, ratio = dt / builder->spacing[0];
  const side_effects across = effects_on(builder, 0, tile.x, tile.width);
  const side_effects down = effects_on(builder, 1, ws_in_whole(builder, tile).y, tile.height);
  const bool has_walls = ws_has_side(builder, WS_SIDE_WALL);
  for (int j = 0; j < tile.height; j++) {
    const int start = j * patch->sampled.line[0].count;
    const double scale = down.moves[j] * ratio * ratio;
    for (int i = 0; i < tile.width; i++) patch->modulus[start + i] *= scale * across.moves[i];
    if (scale == 0.0 || (!has_walls && !down.ends_pml[j])) continue;
    for (int i = 0, cell = start; i < tile.width; i++, cell++) {
      // The walls behind the PMLs would let a mean pressure stay for ever. In open space it fades.
      if (across.ends_pml[i] && down.ends_pml[j]) patch->modulus[cell] = 0.0;
      if (has_walls) patch->admittance[cell] += across.admittance[i] + down.admittance[j];
    }
  }
}

// Zeros where the node is held. Density and modulus are in the units of the planes.
typedef struct {
  double buoyancy, compliance;  // at zero frequency, and times the share of the node that is inside
  double courant_squared;       // along x
} side_node;

static side_node side_node_at(const ws_problem *problem, int axis, ws_node node, double share) {
  const double stiffness = ws_stiffness_at(problem, node);
  if (stiffness == 0.0) return (side_node){0};
  const int64_t at = ws_plane_index(ws_plane_pitch(problem->axis[0].size), node.x, node.y);
  const void *coupling = problem->medium.plane[ws_coupling(axis, 0)];
  const void *relaxation = problem->medium.plane[WS_RELAXATION];
  const double buoyancy = coupling ? ws_get(problem->precision, coupling, at) : 1.0;
  double relaxed = 1.0;
  for (int m = 0; relaxation && m < WS_MECHANISMS; m++) {
    relaxed -= problem->mechanism[m].weight * ws_get(problem->precision, relaxation, at);
  }
  return (side_node){share * buoyancy, share / (relaxed * stiffness), stiffness * buoyancy};
}

// Fills in those of the side's nodes that the slab owns, by their index in the user's grid.
static void read_side(const ws_builder *builder, int axis, int end, side_node *nodes) {
  const ws_problem *problem = &builder->model->problem;
  const ws_rect own = ws_user_grid(problem);
  const ws_axis *along = &builder->axis[!axis];
  const int last = end ? problem->axis[axis].size - 1 : 0;
  for (int i = 0; i < (axis == 0 ? own.height : own.width); i++) {
    const ws_node node = {axis == 0 ? last : own.x + i, axis == 0 ? own.y + i : last, 0};
    const int place = axis == 0 ? ws_whole_row(problem, node.y) : node.x;
    const double share = ws_is_on_edge(along, place, WS_EDGE_EVEN) ? 0.5 : 1.0;
    nodes[place - along->pml[0]] = side_node_at(problem, axis, node, share);
  }
}

static ws_side_courants courants_of(const side_node *nodes, int count, double aspect) {
  side_node all = {0};
  for (const side_node *node = nodes; node < nodes + count; node++) {
    all = (side_node){all.buoyancy + node->buoyancy, all.compliance + node->compliance,
                      WS_MAX(all.courant_squared, node->courant_squared)};
  }
  if (all.courant_squared == 0.0) return (ws_side_courants){0};
  return (ws_side_courants){sqrt(aspect * all.courant_squared),
                            sqrt(aspect * all.buoyancy / all.compliance)};
}

// Every rank gathers all the nodes, so that the order of the sums does not depend on the slabs.
wavesim_status ws_acoustic_measure_side(ws_builder *builder, int axis, int end,
                                        ws_side_courants *courants, wavesim_error *error) {
  const int count = builder->size[!axis];
  side_node *nodes = calloc((size_t)count, sizeof *nodes);
  if (!nodes) return WS_OUT_OF_MEMORY(error);
  read_side(builder, axis, end, nodes);
  const wavesim_status status =
      axis == 0
          ? ws_ranks_reduce(&builder->ranks, nodes, count * sizeof *nodes, ws_reduce_or, error)
          : WAVESIM_OK;
  *courants = courants_of(nodes, count, axis == 0 ? 1.0 : builder->model->problem.aspect);
  free(nodes);
  return status;
}
