// The models that a solver's arguments make, built as its calls need them and kept between calls.
//
// Shots are numbered through all media: shot s of medium m is m * shots.count + s.
#pragma once

#include "sim/core/arguments.h"
#include "sim/solver/solver.h"

// Starts zeroed, and must not be moved.
typedef struct {
  double memory_limit;  // read once
  int medium;           // that the rest is of
  ws_description description;
  ws_model survey, batch;
} ws_models;

typedef struct {
  int first;        // shot
  int most;         // shots; 0 for the backend's choice
  bool one_medium;  // otherwise a batch may hold all the shots of each of several media
} ws_batch_request;

typedef struct {
  const ws_model *model;   // valid until the next call
  const ws_model *survey;  // of the first medium in it; this has the warnings
  ws_batch shots;
} ws_built_batch;

// Chooses the batch that starts at a shot, and builds it. Each of its shots gets the bits that it
// would have alone. `built->shots` is set even after a failure.
wavesim_status ws_models_build(ws_models *models, ws_solver *solver, ws_arguments *arguments,
                               ws_batch_request request, ws_built_batch *built,
                               wavesim_error *error);

// Call it when the medium has been set. Models may keep what depends on the shots alone.
void ws_models_forget_medium(ws_models *models);

void ws_models_release(ws_models *models);
