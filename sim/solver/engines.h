// The engines that take every window in step with each other: one, or two with the twin.
#pragma once

#include "kernels/engine.h"
#include "sim/model/model.h"
#include "sim/solver/exchange.h"
#include "sim/solver/inject.h"
#include "sim/solver/options.h"

enum { WS_MAX_ENGINES = 2 };

// Host memory that the first engine copies a snapshot's nodes to.
typedef struct {
  char *memory;
  size_t bytes;
  bool is_pinned;
} ws_staging;

typedef struct {
  const ws_backend *backend;
  ws_engine_options options;
  int device_count;
  wavesim_error why_no_gpu;  // if the choice was automatic and this build has CUDA

  ws_comm *comm;
  ws_injector *injector;
  const ws_model *model;
  uint64_t points_hash, medium_hash;  // the two parts of its seal, when they were given it
  int count;
  ws_engine *engine[WS_MAX_ENGINES];
  bool are_new;  // they were opened for this model
  ws_staging staging;

  // From ws_engines_connect.
  int64_t max_segment;  // that every rank can take
  int gpu_ranks;        // how many ranks compute on a GPU
  ws_exchange exchange;
} ws_engines;

// Chooses the backend and the device. Ranks on one host take successive devices.
wavesim_status ws_engines_choose(ws_engines *engines, const ws_solver_options *options,
                                 wavesim_error *error);

// Gives `model` to the engines that are open, if its sizes are theirs. Otherwise closes them, and
// opens one. Only the parts that have changed are set again.
wavesim_status ws_engines_set_model(ws_engines *engines, const ws_model *model,
                                    wavesim_error *error);

// Opens another for the same model. Returns WAVESIM_BAD_INPUT if the device has no room for it.
wavesim_status ws_engines_add(ws_engines *engines, wavesim_error *error);

// Collective. Settles what all ranks can do, and links slabs to their neighbours.
wavesim_status ws_engines_connect(ws_engines *engines, wavesim_error *error);

// Gives `staging` at least `bytes`. It lasts until the engines are closed.
wavesim_status ws_engines_reserve_staging(ws_engines *engines, size_t bytes, bool pinned,
                                          wavesim_error *error);

void ws_engines_close(ws_engines *engines);  // the choice of backend stays

static inline const ws_engine_traits *ws_engines_traits(const ws_engines *engines) {
  return ws_engine_traits_of(engines->engine[0]);
}

// Copies a field of the first engine to the host, laid out as in a ws_state.
wavesim_status ws_engines_read(const ws_engines *engines, ws_state_id which, int field, void *to,
                               wavesim_error *error);
