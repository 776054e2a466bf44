// The stages that are the same for every physics. Only build.c calls them.
#pragma once

#include "sim/model/builder.h"

ws_build_stage ws_convert_absorptions;    // walls.c
ws_build_stage ws_lay_out_grid;           // grid.c
ws_build_stage ws_move_shapes;            // origin.c
ws_build_stage ws_analyse_initial_field;  // initial_field.c
ws_build_stage ws_analyse_wavelets;       // spectrum.c
ws_build_stage ws_find_bands;             // bands.c
ws_build_stage ws_choose_time;            // time.c
ws_build_stage ws_count_points;           // points.c
ws_build_stage ws_place_points;           // points.c
ws_build_stage ws_sketch_medium;          // sketch.c
ws_build_stage ws_plan_maps;              // accumulate.c
ws_build_stage ws_predict_errors;         // prediction.c
ws_build_stage ws_advise;                 // advice.c
ws_build_stage ws_make_pml;               // pml.c
ws_build_stage ws_hash_model;             // hash.c
