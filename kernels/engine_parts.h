// The inside of an engine, for the files that make it up: engine.c sets it up, window.c runs it,
// passes.c takes its steps, halo.c joins it to its neighbours, and damage.c harms it.
#pragma once

#include "kernels/constants.h"
#include "kernels/halo.h"

// The tables that a window writes.
typedef enum {
  WS_TABLE_WAVELETS,
  WS_TABLE_FORCES,
  WS_TABLE_PHASORS,
  WS_TABLE_PROBES,
  WS_SEALED_TABLES,  // the rest have seals of their own, or feed only the energy sentinel
  WS_TABLE_RESPONSES = WS_SEALED_TABLES,
  WS_TABLE_TRACES,
  WS_TABLES,
} ws_table;

struct ws_engine {
  const ws_backend *backend;
  void *device;
  const ws_problem *problem;
  ws_engine_traits traits;
  ws_job job;
  ws_constants constants;
  void *table[WS_TABLES];
  void *host_traces;
  ws_halo halo;

  // Three copies of the state. Passes alternate between the two that are not the base.
  char *copy[3];
  char *moment[3];  // by ws_moment
  int64_t base_step, last_pass_step;
  bool base_known;  // whether `base_findings` are those of the base
  ws_findings base_findings;

  uint64_t tile_steps_due;
  ws_ledger ledger;  // as last read from the backend
};

// The part of a table that the job's present window uses.
size_t ws_table_bytes(const ws_job *job, ws_table table);

// Copies between the host and the backend, and waits.
wavesim_status ws_engine_move(ws_engine *engine, void *to, const void *from, size_t bytes,
                              wavesim_error *error);

// Moves the head from the base to the end of the job's window. `so_far` is how the device has
// fared; if it has failed, with `error` set, a slab only makes its exchanges.
wavesim_status ws_engine_take_steps(ws_engine *engine, const ws_window *window,
                                    wavesim_status so_far, wavesim_error *error);

// Where a slab's pass that produces `step` ends. Only a window's first pass may be short.
int64_t ws_slab_pass_end(const ws_engine *engine, int64_t step);

// The step of the window after which `damage` is done.
int64_t ws_damage_step(const ws_engine *engine, const ws_damage *damage);

// Does the damage now. Sets `stalled` if the window's remaining passes are to do nothing.
wavesim_status ws_engine_suffer(ws_engine *engine, const ws_damage *damage, bool *stalled,
                                wavesim_error *error);
