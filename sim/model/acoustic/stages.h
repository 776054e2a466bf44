// The members of ws_acoustic_model that have files of their own. See sim/model/physics.h.
#pragma once

#include "sim/model/acoustic/material.h"

// limit.c
double ws_acoustic_uniform_limit(const ws_builder *builder);
wavesim_status ws_acoustic_limit(ws_builder *builder, double *limit, wavesim_error *error);

// planes.c
ws_build_stage ws_acoustic_fill_planes;

// sides.c
// A wall obeys dp/dn = -(admittance / speed) dp/dt. Returns admittance / spacing for a node on a
// wall of this axis, and 0 for other nodes.
double ws_wall_admittance(const ws_builder *builder, int axis, int node);
// Turns the moduli of a patch that starts at `tile` into stiffnesses, and adds the sides' walls to
// its admittances.
void ws_scale_moduli(const ws_builder *builder, ws_acoustic_patch *patch, ws_rect tile);
wavesim_status ws_acoustic_measure_side(ws_builder *builder, int axis, int end,
                                        ws_side_courants *courants, wavesim_error *error);

// chain.c
wavesim_status ws_acoustic_chain_medium(const ws_builder *builder, const ws_medium_chain *chain,
                                        wavesim_error *error);

// initial.c
wavesim_status ws_acoustic_initial_state(const ws_builder *builder, ws_state *state,
                                         wavesim_error *error);

// rooms.c
extern const struct ws_room_physics ws_acoustic_rooms;

// scales.c
wavesim_status ws_acoustic_find_scales(ws_builder *builder, ws_model_scales *scales,
                                       wavesim_error *error);
