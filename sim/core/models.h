// The models that a solver's arguments make, built as its calls need them and kept between calls.
//
// Shots are numbered through all media: shot s of medium m is m * shots.count + s. Here a
// shot with an initial pressure of its own counts as a medium; see ws_shots_in_spec.
#pragma once

#include "sim/core/arguments.h"
#include "sim/core/warnings.h"
#include "sim/solver/build_twice.h"

// Starts zeroed, and must not be moved.
typedef struct {
  // Consecutive media, each with its survey and perhaps a batch.
  int first_medium, medium_count;
  struct ws_medium_models **media;
  ws_model stack;  // of the batches of the first few; all zero if there is none
  ws_cache caches[WS_COPIES];

  double memory_limit;  // read once
  struct {
    double engine_bytes;  // of a survey,
    int shots;            // and how many of its shots the backend takes
  } choice;
  ws_warned warned;
} ws_models;

typedef struct {
  int first;              // shot
  int most;               // shots; 0 for the backend's choice
  bool same_planes;       // otherwise a batch may be a stack of media, or of apertures
  ws_result_kind result;  // whose predicted error is warned of
} ws_batch_request;

typedef struct {
  const ws_model *model;  // valid until the next call
  ws_batch shots;
} ws_built_batch;

// Chooses the batch that starts at a shot, and builds it. Each of its shots gets the bits that it
// would have alone. `built->shots` is set even after a failure. Warnings go to the solver's
// observer, each kind once until the arguments are set again.
wavesim_status ws_models_build(ws_models *models, ws_solver *solver, ws_arguments *arguments,
                               ws_batch_request request, ws_built_batch *built,
                               wavesim_error *error);

// Call it when the medium or the shots have been set. It keeps what has been computed from
// wavelets, which serves again if those are the same.
void ws_models_forget_medium(ws_models *models);

// Keeps nothing that was computed, so call it after damage. The models can be used again.
void ws_models_release(ws_models *models);
