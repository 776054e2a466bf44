#include "sim/solver/ducts.h"

#include "kernels/superposition.h"

// Of the mean pressure to the push as superposition weighs it. Closed rooms have the same bound.
static const double most_gain = 0.25;

// The line of nodes at the far end of a layer.
typedef struct {
  double nodes;      // outside obstacles; counted in full only if no end is open
  double open_ends;  // at which it meets a free or an absorbing side
} cross_section;

static bool is_open(const ws_problem *problem, int shot, int a, int end, int along) {
  const int last = end ? problem->axis[a].size - 1 : 0;
  const ws_node node = {.x = a == 0 ? last : along, .y = a == 0 ? along : last, .shot = shot};
  return ws_stiffness_at(problem, node) > 0;
}

// This rank's part.
static cross_section cross_section_of(const ws_problem *problem, int shot, int a, int end) {
  const ws_axis *across = &problem->axis[1 - a];
  cross_section found = {0};
  if (problem->axis[a].pml[end] == 0) return found;
  for (int side = 0; side < 2; side++) {
    if (across->edge[side] != WS_EDGE_VOID && across->edge[side] != WS_EDGE_ODD) continue;
    // The nodes of a free side are held at zero, so this looks beside them.
    found.open_ends += is_open(problem, shot, a, end, side ? across->size - 2 : 1);
  }
  if (found.open_ends > 0) return found;
  for (int i = across->ghost[0]; i < across->size - across->ghost[1]; i++) {
    found.nodes += is_open(problem, shot, a, end, i);
  }
  return found;
}

// A push on a node that is stretched s times sends out a step of s / (2 courant width) times its
// size. Only the nodes count from which that has time to fill the width and leave the layer.
static double gain_of(const ws_axis *axis, int medium, int end, double width, int64_t steps) {
  const ws_damping *wall =
      &axis->damping[(int64_t)medium * axis->size + (end ? axis->size - 1 : 0)];
  const double courant = 1 / wall->term[WS_ADMITTANCE];
  double distance = width, longest = 0;
  for (int inset = axis->pml[end] - 1; inset >= 0; inset--) {
    const double stretch = ws_node_stretch(end ? wall - inset : wall + inset);
    distance += stretch;
    if (distance > courant * (double)steps) break;
    longest = WS_MAX(longest, stretch);
  }
  return longest / WS_MOST_PML_WEIGHT / (2 * courant * width);
}

static wavesim_status find_in_medium(const ws_model *model, int medium, ws_comm *comm, bool *drifts,
                                     wavesim_error *error) {
  const ws_problem *problem = &model->problem;
  const int shot = medium * (ws_shots(problem) / ws_media(problem));
  cross_section sections[4];
  for (int i = 0; i < 4; i++) sections[i] = cross_section_of(problem, shot, i / 2, i % 2);
  WS_TRY(ws_comm_allreduce(comm, sections, sizeof sections, ws_reduce_add, error));
  for (int i = 0; i < 4; i++) {
    const ws_axis *axis = &problem->axis[i / 2];
    if (axis->pml[i % 2] == 0 || sections[i].nodes == 0 || sections[i].open_ends > 0) continue;
    *drifts |= gain_of(axis, medium, i % 2, sections[i].nodes, model->steps) > most_gain;
  }
  return WAVESIM_OK;
}

wavesim_status ws_find_drift_in_ducts(const ws_model *model, ws_comm *comm, bool *drifts,
                                      wavesim_error *error) {
  for (int medium = 0; medium < ws_media(&model->problem); medium++) {
    WS_TRY(find_in_medium(model, medium, comm, drifts, error));
  }
  return ws_comm_any(comm, drifts, error);
}
