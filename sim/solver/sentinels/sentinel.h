// What a sentinel provides. Each is one file in this folder, with a row in ../sentinels.c.
//
// A sentinel only says that a window looks wrong. ../recovery.c finds out whose fault that is.
#pragma once

#include "sim/solver/schedule.h"

enum { WS_MAX_NOTES = 4 };

typedef enum {
  WS_AUDIT_MODEL,  // before a state is kept: the model on the host, which no window checks
  WS_AUDIT_ALL,    // before a replay: also the engines' base and constants
} ws_audit_scope;

// What the checks have seen since the solver was opened or reset.
typedef struct {
  int64_t false_alarms;
  double largest_residual;  // of superposition on this rank, in units of the expected rounding
} ws_tally;

// What every hook is given.
typedef struct {
  void *state;  // the sentinel's own `state_bytes`, zeroed when the solver is opened
  const ws_solver_options *options;
  ws_engines *engines;            // with the model and the ranks
  const ws_model_scales *scales;  // of that model, for a sentinel that `needs_scales`
  const ws_totals *base;          // of the last verified state
  const ws_schedule *schedule;    // with the sink and the speed of the run
  ws_tally *tally;
} ws_sentinel_context;

// Only `check` is required. All ranks call `open` and `start` together. The other hooks must not
// communicate, but for the `check` of a collective sentinel.
typedef struct {
  wavesim_sentinel id;
  const char *name;
  const char *catches;        // what goes unseen without it
  const char *misses;         // what goes unseen even with it and all the others; or NULL
  wavesim_sentinel stand_in;  // another that catches all that this one does; or 0
  bool model_can_trip;        // an unstable model can make it fire, and not only a faulty machine
  bool is_approximate;  // it may fire on a long window that is right, but not on a single step
  bool only_screens;    // its alarm is false if a replay has the same bits and the reference agrees
  bool is_collective;
  bool needs_scales;  // they take a scan of the medium, so they are found once for all
  size_t state_bytes;
  const char *notes[WS_MAX_NOTES];  // names of the numbers that a checkpoint keeps for it

  // The engines have a new model. Clear `in_force` to be off for this model.
  wavesim_status (*open)(const ws_sentinel_context *context, bool *in_force, wavesim_error *error);
  // They have a new base. `notes` is what `save` gave for it, or NULL. May raise `damage`.
  wavesim_status (*start)(const ws_sentinel_context *context, const double *notes, ws_alarm *damage,
                          wavesim_error *error);
  // Completes the plan of the window from `step`, and may shorten it.
  void (*plan)(const ws_sentinel_context *context, int64_t step, ws_window_plan *window);
  // Judges an attempt that is still in the engines. It may be called again for the same steps.
  wavesim_status (*check)(const ws_sentinel_context *context, const ws_attempt *attempt,
                          ws_alarm *alarm, wavesim_error *error);
  // An attempt has passed all checks, and is about to become the base.
  void (*commit)(const ws_sentinel_context *context, const ws_attempt *attempt);
  void (*save)(const ws_sentinel_context *context, double *notes);
  // Checks stored data, and raises `damage` if it has changed.
  wavesim_status (*audit)(const ws_sentinel_context *context, ws_audit_scope scope,
                          ws_alarm *damage, wavesim_error *error);
  // How long the window from `step` must take for this sentinel to cost little.
  double (*min_window_seconds)(const ws_sentinel_context *context, int64_t step);
} ws_sentinel;
