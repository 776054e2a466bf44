// How a problem's coefficients depend on the maps of its medium, to first order.
//
// The model is a batch over one medium, with `subcell` and without slabs or shapes, whose speed,
// density and Q are arrays of the grid's size. Its step, its PML, the mechanisms of its loss and
// the unit of density count as fixed. No result depends on the number of threads, or on how the
// shots are batched.
#pragma once

#include "sim/model/model.h"

// A number for each node of the user's grid, as [ny][nx]. Those that are NULL are skipped.
typedef struct {
  double *property[WS_PROPERTIES];
} ws_property_values;

// A number for each entry of the planes, margins included, and for each wall's loss. A medium with
// a map of density has couplings here even if it is uniform; they then stand for planes of ones.
// Those that are NULL count as zeros.
typedef struct {
  double *plane[WS_MAX_PLANES];
  double *wall_loss;
} ws_medium_values;

// A number for the weight of each tap, in the order of the problem's taps.
typedef struct {
  double *sources, *receivers;
} ws_tap_values;

static inline int64_t ws_tap_count(const ws_taps *taps) {
  return taps->rows > 0 ? taps->first[taps->rows] : 0;
}

// Whether the couplings depend on more than the density, as they do at high contrasts.
bool ws_moduli_move_couplings(const ws_model *model);

// Sets each of `changes` that is not NULL to what a change of the maps makes of it.
wavesim_status ws_perturb_medium(const ws_model *model, const ws_property_values *maps,
                                 const ws_medium_values *changes, wavesim_error *error);
wavesim_status ws_perturb_taps(const ws_model *model, const ws_property_values *maps,
                               const ws_tap_values *changes, wavesim_error *error);

// The transposes of those. They add to `maps`; the second does so a shot at a time, in order.
wavesim_status ws_add_medium_gradient(const ws_model *model, const ws_medium_values *gradient,
                                      const ws_property_values *maps, wavesim_error *error);
wavesim_status ws_add_tap_gradient(const ws_model *model, const ws_tap_values *gradient,
                                   const ws_property_values *maps, wavesim_error *error);
