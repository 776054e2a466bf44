// The derivatives of the planes and of the walls' losses. All changes are relative, as in lines.h,
// so the factors are slopes on logarithmic scales, and constant factors drop out.
#include "kernels/acoustic/fields.h"
#include "sim/model/acoustic/differences.h"
#include "sim/model/acoustic/stages.h"

static void chain_all(const ws_line_chain *line, double *effect, double factor, double *cause) {
  const bool transposed = line->transposed;
  for (int t = 0; t < line->count; t++) ws_chain(transposed, &effect[t], factor, &cause[t]);
}

// Of density times speed squared.
static void chain_modulus(const ws_line_chain *line, double *change) {
  chain_all(line, change, 2.0, line->property_change[WS_SPEED]);
  if (line->property[WS_DENSITY]) chain_all(line, change, 1.0, line->property_change[WS_DENSITY]);
}

// The stiffness is divided by 1 + g.
static void chain_walls(const ws_builder *builder, const ws_line_chain *row) {
  const double down = ws_wall_admittance(builder, 1, row->across);
  for (int t = 0; t < row->count; t++) {
    const double across = ws_wall_admittance(builder, 0, builder->axis[0].pml[0] + row->node[t]);
    const double g = (across + down) * row->property[WS_SPEED][t] * builder->model->dt;
    ws_chain(row->transposed, &row->plane_change[WS_STIFFNESS][t], -g / (1.0 + g),
             &row->property_change[WS_SPEED][t]);
  }
}

// The amount of loss is 1 / Q, which turns the signs.
static void chain_loss(const ws_builder *builder, const ws_line_chain *row) {
  const ws_acoustic_material *material = ws_material_of(builder);
  for (int t = 0; t < row->count; t++) {
    const double amount = ws_inverse_q(row->property[WS_Q][t]);
    const ws_relaxation slope = ws_loss_slopes(&material->loss, amount);
    const double excess = material->excess * ws_loss_strength(&material->loss, amount);
    const double of_factor = slope.strength * excess / (1.0 + excess);
    double *q = &row->property_change[WS_Q][t];
    ws_chain(row->transposed, &row->plane_change[WS_STIFFNESS][t], -slope.stiffening - of_factor,
             q);
    ws_chain(row->transposed, &row->plane_change[WS_RELAXATION][t], of_factor - slope.strength, q);
  }
}

static void chain_nodes(const ws_builder *builder, const ws_line_chain *row) {
  chain_modulus(row, row->plane_change[WS_STIFFNESS]);
  if (ws_has_side(builder, WS_SIDE_WALL)) chain_walls(builder, row);
  if (builder->attenuates) chain_loss(builder, row);
}

// A coupling is k over the sum of k faces, in which the nodes at the ends count half.
static void chain_means(const ws_builder *builder, const ws_line_chain *line) {
  const bool transposed = line->transposed;
  const double *density = line->property[WS_DENSITY];
  double *density_change = line->property_change[WS_DENSITY];
  double *sum = line->work[0], *inverse = line->work[1];
  const int count = line->count - WS_MAX_RADIUS;
  memset(sum, 0, (size_t)count * sizeof *sum);
  for (int k = 1; k <= builder->model->problem.radius; k++) {
    double *change = line->plane_change[ws_coupling(line->axis, k - 1)];
    for (int t = 0; t < count; t++) sum[t] += 0.5 * (density[t + k - 1] + density[t + k]);
    for (int t = 0; t < count; t++) inverse[t] = 1.0 / sum[t];
    for (int n = 0; n <= k; n++) {
      const double weight = n == 0 || n == k ? -0.5 : -1.0;
      for (int t = 0; t < count; t++) {
        ws_chain(transposed, &change[t], weight * density[t + n] * inverse[t],
                 &density_change[t + n]);
      }
    }
  }
}

static void chain_unrelaxed_modulus(const ws_builder *builder, const ws_line_chain *line,
                                    double *change) {
  chain_modulus(line, change);
  for (int t = 0; builder->attenuates && t < line->count; t++) {
    const double amount = ws_inverse_q(line->property[WS_Q][t]);
    ws_chain(line->transposed, &change[t], -ws_loss_slopes(ws_loss_of(builder), amount).stiffening,
             &line->property_change[WS_Q][t]);
  }
}

static void chain_soft_nodes(const ws_builder *builder, const ws_line_chain *line) {
  double *modulus = line->work[0], *change = line->work[1];
  for (int t = 0; t < line->count; t++) {
    const double speed = line->property[WS_SPEED][t];
    modulus[t] = speed * speed * (line->property[WS_DENSITY][t] / builder->density.high);
    change[t] = 0.0;
    if (!builder->attenuates) continue;
    const double amount = ws_inverse_q(line->property[WS_Q][t]);
    modulus[t] *= ws_loss_relaxation(ws_loss_of(builder), amount).stiffening;
  }
  if (!line->transposed) chain_unrelaxed_modulus(builder, line, change);
  ws_chain_differences(builder, line, modulus, change, line->work + 2);
  if (line->transposed) chain_unrelaxed_modulus(builder, line, change);
}

static void chain_couplings(const ws_builder *builder, const ws_line_chain *line) {
  chain_means(builder, line);
  if (ws_may_have_soft_nodes(builder)) chain_soft_nodes(builder, line);
}

// A loss is 2 g / (1 + g), and g is proportional to the speed.
static void chain_wall_losses(const ws_builder *builder, const ws_medium_chain *chain) {
  const ws_problem *problem = &builder->model->problem;
  double *speeds = chain->maps->property[WS_SPEED], *losses = chain->medium->wall_loss;
  for (int64_t w = 0; speeds && losses && w < problem->walls.nodes.count; w++) {
    const ws_node node = problem->walls.nodes.at[w];
    const int64_t index = (int64_t)ws_user_node(builder, 1, node.y) * builder->size[0] +
                          ws_user_node(builder, 0, node.x);
    const double loss = problem->walls.loss[w], speed = ws_property_at(builder, WS_SPEED, index);
    ws_chain(chain->transposed, &losses[w], loss * (1.0 - 0.5 * loss) / speed, &speeds[index]);
  }
}

wavesim_status ws_acoustic_chain_medium(const ws_builder *builder, const ws_medium_chain *chain,
                                        wavesim_error *error) {
  const int at_nodes = builder->attenuates ? 2 : 1, radius = builder->model->problem.radius;
  WS_TRY(ws_chain_lines(builder, chain, 0, WS_STIFFNESS, at_nodes, chain_nodes, error));
  chain_wall_losses(builder, chain);
  if (!builder->model->has_property[WS_DENSITY]) return WAVESIM_OK;
  if (!chain->maps->property[WS_DENSITY] && !ws_may_have_soft_nodes(builder)) return WAVESIM_OK;
  for (int axis = 0; axis < 2; axis++) {
    WS_TRY(
        ws_chain_lines(builder, chain, axis, ws_coupling(axis, 0), radius, chain_couplings, error));
  }
  return WAVESIM_OK;
}
