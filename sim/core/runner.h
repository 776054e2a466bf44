// What the in-memory calls share: the solvers, the device, the batch in hand, and what happens
// after damage.
//
// Whatever no sentinel covers is computed in two lanes, which share only sealed inputs, and whose
// results are compared at the end.
#pragma once

#include "sim/core/models.h"
#include "sim/core/signals.h"

// Each has its own solver, so that an inversion opens its engines only once.
typedef enum { WS_FORWARD_RUN, WS_ADJOINT_RUN, WS_SCATTERED_RUN, WS_RUN_KINDS } ws_run_kind;

enum { WS_LANES = 2 };
enum { WS_ARRAY_ALIGNMENT = 256 };  // of arrays within a buffer

// Starts zeroed, and must not be moved.
typedef struct {
  wavesim_solver_options options;
  ws_solver *solver[WS_RUN_KINDS];
  ws_device device, host;  // for work on arrays
  ws_array_device arrays;
  ws_signal_maps *maps;
  ws_buffer raw, staged;  // on the device: a run's traces, and a caller's array on its way
  ws_sink first_sink, lead_in_sink;  // of start.c; a solver points to them after it is loaded
  ws_arguments arguments;
  ws_models models;

  struct {
    ws_run_kind kind;  // of the latest run
    ws_batch batch;
    const ws_model *model;  // of that batch
    ws_reloads reloads;
    int furthest_shot;  // that the present job has reached
    bool is_stopping;
    double trace_error;  // the worst so far
    uint64_t checksum;   // summed over the batches that are done
  } call;
} ws_runner;

// Close it even after a failure.
wavesim_status ws_runner_open(ws_runner *runner, const wavesim_solver_options *given,
                              wavesim_error *error);
void ws_runner_close(ws_runner *runner);

void ws_runner_begin_call(ws_runner *runner);
wavesim_summary ws_runner_summary(const ws_runner *runner);

int ws_runner_shots(const ws_runner *runner);  // of all media

// Whether the batch in hand is the first, or the last, of those that have the same planes.
bool ws_runner_starts_planes(const ws_runner *runner);
bool ws_runner_ends_planes(const ws_runner *runner);

// The nodes that the batch is stepped on, in an array of one map or of a map for each medium.
typedef struct {
  int64_t first, pitch;
  int columns, rows;
} ws_map_part;

// For an array of `count` numbers, and a batch that has one set of planes.
ws_map_part ws_runner_map_part(const ws_runner *runner, int64_t count);

static inline bool ws_runner_checks(const ws_runner *runner) {
  return !(runner->options.sentinels_off & WAVESIM_SEAL);
}

static inline int ws_runner_lanes(const ws_runner *runner) {
  return ws_runner_checks(runner) ? WS_LANES : 1;
}

// Runs a job, and after damage runs it again from the arguments.
typedef wavesim_status ws_job(ws_runner *runner, void *context, wavesim_error *error);
wavesim_status ws_runner_try(ws_runner *runner, ws_job *job, void *context, wavesim_error *error);

// Takes a batch in hand.
wavesim_status ws_runner_build(ws_runner *runner, ws_batch_request request, wavesim_error *error);

// Makes a solver the one whose progress is reported.
ws_solver *ws_runner_solver(ws_runner *runner, ws_run_kind kind);

// Each reports damage unless all is well, and then returns what ws_solver_report_damage does.
// Without the seal they do nothing. `what` completes "... changed".
wavesim_status ws_runner_report(ws_runner *runner, ws_alarm damage, wavesim_error *error);
wavesim_status ws_runner_require(ws_runner *runner, bool is_sound, const char *what,
                                 wavesim_error *error);
wavesim_status ws_runner_require_seal(ws_runner *runner, const ws_device *device,
                                      const void *memory, size_t bytes, uint64_t seal,
                                      const char *what, wavesim_error *error);
wavesim_status ws_runner_require_model(ws_runner *runner, const ws_model *model,
                                       wavesim_error *error);
// The batch's model and its part of the arguments, after they have been used.
wavesim_status ws_runner_require_inputs(ws_runner *runner, wavesim_error *error);

// Lets a flip that is due strike an array in a device's memory.
wavesim_status ws_runner_inject(ws_runner *runner, const ws_device *device, ws_target target,
                                char *memory, size_t bytes, wavesim_error *error);

// The device in whose memory a caller's array lies.
const ws_device *ws_runner_home_of(const ws_runner *runner, bool on_device);

// As ws_device_reserve and ws_device_release on the host, for memory that the device copies often.
wavesim_status ws_runner_reserve_pinned(ws_runner *runner, ws_buffer *buffer, size_t bytes,
                                        wavesim_error *error);
void ws_runner_release_pinned(ws_runner *runner, ws_buffer *buffer);
