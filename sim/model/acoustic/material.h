// From the properties of an acoustic medium to its coefficients.
#pragma once

#include "sim/model/acoustic/loss.h"
#include "sim/model/patch.h"

// What builder->material points to.
typedef struct {
  ws_interval density;      // outside obstacles
  ws_interval loss_amount;  // as in loss.h, over the nodes that have loss
  bool coupled;             // the problem has planes of couplings
  double strongest_wall;    // the largest g of an absorbing wall
  ws_loss loss;
} ws_acoustic_material;

typedef struct {
  ws_medium_patch sampled;
  // From ws_compute_moduli. Density is in units of the largest.
  double modulus[WS_PATCH_CELLS];   // density * unrelaxed speed^2; zero in obstacles
  double strength[WS_PATCH_CELLS];  // of the relaxation, if the medium attenuates
  // From ws_compute_couplings: as in ws_coupling, wherever the pair's far node is in the patch.
  double coupling[2][WS_MAX_RADIUS][WS_PATCH_CELLS];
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
  return patch->property[WS_DENSITY][cell] / ws_material_of(builder)->density.high;
}

// The amount of loss, as in loss.h. The medium must have Q or attenuation.
static inline double ws_loss_amount(const ws_builder *builder, const ws_medium_patch *patch,
                                    int cell) {
  if (patch->obstacle[cell]) return 0.0;
  if (!builder->model->has_property[WS_Q]) {
    return patch->property[WS_ATTENUATION][cell] * patch->property[WS_SPEED][cell];
  }
  const double q = patch->property[WS_Q][cell];
  return q < ws_properties[WS_Q].infinity ? 1.0 / q : 0.0;
}

// Both need a patch that has been sampled. The second overwrites its scratch space.
void ws_compute_moduli(const ws_builder *builder, ws_acoustic_patch *patch);
void ws_compute_couplings(const ws_builder *builder, ws_acoustic_patch *patch);
