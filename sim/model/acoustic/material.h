// What is known of an acoustic medium: over the whole grid, and on a patch.
#pragma once

#include "sim/model/acoustic/loss.h"
#include "sim/model/subcell.h"

// What builder->material points to.
typedef struct {
  ws_interval loss_amount;  // as in loss.h, over the nodes that have loss
  bool coupled;             // the problem has planes of couplings
  double strongest_wall;    // the largest g of an absorbing wall
  ws_loss loss;
  double excess;  // from ws_loss_discretize
} ws_acoustic_material;

typedef struct {
  ws_medium_patch sampled;
  // Density is in units of the largest.
  double modulus[WS_PATCH_CELLS];   // density * unrelaxed speed^2 / volume; zero in obstacles
  double strength[WS_PATCH_CELLS];  // of the relaxation, if the medium attenuates
  // If the material is coupled: as in ws_coupling, wherever the pair's far node is in the patch.
  double coupling[2][WS_MAX_RADIUS][WS_PATCH_CELLS];
  double load[WS_PATCH_CELLS];  // see load.h
  // If the model has walls that absorb: their admittance times their length, over twice the area
  // that the node stands for. In 1 / m.
  double admittance[WS_PATCH_CELLS];
  double work[WS_PATCH_CELLS];  // more scratch space
} ws_acoustic_patch;

static inline ws_acoustic_material *ws_material_of(const ws_builder *builder) {
  return builder->material;
}

static inline ws_loss *ws_loss_of(const ws_builder *builder) {
  return &ws_material_of(builder)->loss;
}

// In units of the largest.
static inline double ws_relative_density(const ws_builder *builder, const ws_medium_patch *patch,
                                         int cell) {
  if (!builder->model->has_property[WS_DENSITY]) return 1.0;
  return patch->property[WS_DENSITY][cell] / builder->density.high;
}

static inline double ws_inverse_q(double q) {
  return q < ws_properties[WS_Q].infinity ? 1.0 / q : 0.0;
}

// The amount of loss, as in loss.h. The medium must have Q or attenuation.
static inline double ws_loss_amount(const ws_builder *builder, const ws_medium_patch *patch,
                                    int cell) {
  if (patch->obstacle[cell]) return 0.0;
  if (!builder->model->has_property[WS_Q]) {
    return patch->property[WS_ATTENUATION][cell] * patch->property[WS_SPEED][cell];
  }
  return ws_inverse_q(patch->property[WS_Q][cell]);
}
