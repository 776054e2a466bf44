// How a solver is to compute and check, and whom it tells. Zeroed members give the defaults.
#pragma once

#include "sim/comm/comm.h"

// The callbacks may be NULL. They are called on the thread that calls the solver.
typedef struct {
  void *context;
  // Before the first window, between segments and after each window. Return false to stop the run.
  bool (*on_progress)(void *context);
  // These three are as in wavesim_options. Only rank 0 gets events and warnings.
  void (*on_event)(void *context, const wavesim_event *event);
  void (*on_warning)(void *context, const char *message);
  void (*on_wait)(void *context, int64_t step, double seconds);
} ws_observer;

typedef struct {
  ws_comm *comm;  // the ranks that share the grid; NULL for this process alone
  int job_size;   // the ranks in the MPI job, which injected faults may name; 0 counts as 1
  ws_observer observer;

  // As in wavesim_options.
  const char *backend;
  int device, threads;
  unsigned sentinels_off;
  bool supervised;
  int64_t stop_after;
  wavesim_fault *faults;
  int fault_count;

  void *stream;  // the caller's cudaStream_t
  bool records;  // all its runs go through ws_solver_record

  // As in a config's `sentinels` group.
  int64_t check_every, reference_every;
  bool require_twin;  // otherwise it is used only where it is cheap

  double window_seconds;  // if not 0, about the most that a window may take
} ws_solver_options;

// Whether superposition will be in force, unless a twin turns out to be cheap.
static inline bool ws_may_superpose(const ws_solver_options *options) {
  const unsigned on = ~options->sentinels_off;
  return (on & WAVESIM_SUPERPOSITION) && !((on & WAVESIM_TWIN) && options->require_twin);
}

static inline void ws_announce_wait(const ws_solver_options *options, int64_t step,
                                    double seconds) {
  const ws_observer *observer = &options->observer;
  if (observer->on_wait) observer->on_wait(observer->context, WS_MAX(step, 0), seconds);
}
