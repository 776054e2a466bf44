// The derivatives of the planes and of the walls. Those of the taps are in tap_derivatives.c.
#include "sim/model/derivatives.h"

#include "sim/model/cut_cell.h"
#include "sim/model/lines.h"

bool ws_moduli_move_couplings(const ws_model *model) {
  const ws_interval density = model->builder->density;
  return ws_contrast_share(density.high / density.low) > 0.0;
}

wavesim_status ws_perturb_medium(const ws_model *model, const ws_property_values *maps,
                                 const ws_medium_values *changes, wavesim_error *error) {
  const ws_problem *problem = &model->problem;
  const size_t entries = ws_plane_bytes(problem) / problem->precision;
  for (int p = 0; p < WS_MAX_PLANES; p++) {
    if (changes->plane[p]) memset(changes->plane[p], 0, entries * sizeof(double));
  }
  if (changes->wall_loss) {
    memset(changes->wall_loss, 0, (size_t)problem->walls.nodes.count * sizeof(double));
  }
  const ws_medium_chain chain = {maps, changes, .transposed = false};
  return model->builder->physics->chain_medium(model->builder, &chain, error);
}

wavesim_status ws_add_medium_gradient(const ws_model *model, const ws_medium_values *gradient,
                                      const ws_property_values *maps, wavesim_error *error) {
  const ws_medium_chain chain = {maps, gradient, .transposed = true};
  return model->builder->physics->chain_medium(model->builder, &chain, error);
}
