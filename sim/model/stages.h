// The stages that are the same for every physics. build.c and batch.c call them.
#pragma once

#include "sim/model/builder.h"

ws_build_stage ws_convert_absorptions;    // walls.c
ws_build_stage ws_lay_out_grid;           // grid.c
ws_build_stage ws_analyse_initial_field;  // initial_field.c
ws_build_stage ws_analyse_wavelets;       // spectrum.c
ws_build_stage ws_find_bands;             // bands.c
ws_build_stage ws_choose_time;            // time.c
ws_build_stage ws_count_points;           // points.c
ws_build_stage ws_place_points;           // points.c
ws_build_stage ws_sketch_medium;          // sketch.c
ws_build_stage ws_trace_reverberation;    // reverberation.c
ws_build_stage ws_plan_maps;              // accumulate.c
ws_build_stage ws_predict_errors;         // prediction.c
ws_build_stage ws_advise;                 // advice.c
ws_build_stage ws_make_planes;            // build.c
ws_build_stage ws_make_pml;               // pml.c
ws_build_stage ws_hash_model;             // hash.c

// In origin.c. `first_node` is where node (0, 0) lies in the coordinates that the shapes have now.
wavesim_status ws_move_shapes(ws_builder *builder, ws_point first_node, wavesim_error *error);

// Releases each model of an array from malloc, and frees that. Accepts NULL.
void ws_models_free(ws_model *models, int count);
