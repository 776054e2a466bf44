// What a physics supplies to turn a spec into a problem. Each has a folder that defines one of
// these tables, and a row in build.c. The members are listed in the order in which they are first
// called.
#pragma once

#include "sim/model/model.h"

typedef struct ws_builder ws_builder;
typedef struct ws_medium_patch ws_medium_patch;
typedef struct ws_medium_chain ws_medium_chain;

// One step of building a model. It may use what earlier steps have left in the builder.
typedef wavesim_status ws_build_stage(ws_builder *builder, wavesim_error *error);

// How many cells of its normal the waves in an absorbing side's medium travel in a step.
typedef struct {
  double fastest;
  double long_waves;  // plane ones, much longer than the side
} ws_side_courants;

// Of a wave of one frequency, over the mean square of its primary field.
typedef struct {
  double intensity;  // in W/m^2, if it is a plane wave
  double heating;    // in W/m^3
} ws_wave_power;

typedef struct {
  const ws_physics *kernels;
  size_t patch_bytes;     // of its struct that starts with a ws_medium_patch and adds scratch space
  size_t material_bytes;  // of builder->material, which holds no pointer

  // Allocates builder->material, and lists the planes that every medium needs.
  ws_build_stage *begin;
  // Checks the medium's values, and sets the members of the builder that describe the medium.
  ws_build_stage *scan_medium;

  // The longest stable step in a uniform medium of the fastest speed. No medium allows a longer
  // one.
  double (*uniform_limit)(const ws_builder *builder);
  // Fits the attenuation to the model's `q_band` and steps of `dt`, and finds the longest stable
  // step. Collective.
  wavesim_status (*fit_medium)(ws_builder *builder, double dt, double *limit, wavesim_error *error);
  // After the last fit: sets model->loss_misfit, and warns if it is large.
  void (*report_fit)(ws_builder *builder);

  // What the strength of a source at a node of a sampled patch is divided by.
  double (*source_divisor)(const ws_builder *builder, const ws_medium_patch *patch, int cell);

  // They have been allocated. Also sets the problem's mechanisms and walls. Collective.
  ws_build_stage *fill_planes;
  // Measures an absorbing side from the planes; zeros if nothing moves there. Collective along x.
  wavesim_status (*measure_side)(ws_builder *builder, int axis, int end, ws_side_courants *courants,
                                 wavesim_error *error);

  // A hash of `seed` and of what `fill_planes` reads from builder->material.
  uint64_t (*hash_material)(const ws_builder *builder, uint64_t seed);

  // Fills a zeroed state from the spec's initial field, which is not absent.
  wavesim_status (*initial_state)(const ws_builder *builder, ws_state *state, wavesim_error *error);
  // Sets `stiffness`, `operator_norm`, and the `headroom` that the medium and walls need. Lowers
  // `fading_steps` for the medium's loss. Collective.
  wavesim_status (*find_scales)(ws_builder *builder, ws_model_scales *scales, wavesim_error *error);

  // At a node of a sampled patch that is in no obstacle.
  ws_wave_power (*wave_power)(const ws_builder *builder, const ws_medium_patch *patch, int cell,
                              double frequency);

  // Applies the derivative of the planes and the walls' losses, or its transpose; see lines.h.
  wavesim_status (*chain_medium)(const ws_builder *builder, const ws_medium_chain *chain,
                                 wavesim_error *error);

  const struct ws_room_physics *rooms;  // see room_physics.h
} ws_model_physics;
