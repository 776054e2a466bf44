// The table of sentinels, and those of one solver. Each call below runs the hook of the same name
// (see sentinels/sentinel.h) for every sentinel in force.
#pragma once

#include "sim/solver/sentinels/sentinel.h"

enum { WS_SENTINELS = __builtin_popcount(WAVESIM_ALL_SENTINELS) };

extern const ws_sentinel *const ws_sentinel_table[WS_SENTINELS];  // in the order of their checks

const ws_sentinel *ws_sentinel_of(wavesim_sentinel id);

// The numbers that a checkpoint keeps for the sentinels, in the table's order.
typedef struct {
  bool is_present[WS_SENTINELS];
  double value[WS_SENTINELS][WS_MAX_NOTES];
} ws_sentinel_notes;

typedef struct {
  unsigned in_force;  // wavesim_sentinel values
  ws_model_scales scales;
  ws_sentinel_context context[WS_SENTINELS];
} ws_sentinels;

// Gives each sentinel `shared` and a state of its own. Release them even after a failure.
wavesim_status ws_sentinels_allocate(ws_sentinels *sentinels, ws_sentinel_context shared,
                                     wavesim_error *error);
void ws_sentinels_release(ws_sentinels *sentinels);

wavesim_status ws_sentinels_open(ws_sentinels *sentinels, wavesim_error *error);
wavesim_status ws_sentinels_start(ws_sentinels *sentinels, const ws_sentinel_notes *notes,
                                  ws_alarm *damage, wavesim_error *error);
void ws_sentinels_plan(const ws_sentinels *sentinels, int64_t step, ws_window_plan *window);
// Collective. Stops at the first that fires, and leaves every rank's attempt with the same alarm.
wavesim_status ws_sentinels_check(ws_sentinels *sentinels, ws_attempt *attempt,
                                  wavesim_error *error);
void ws_sentinels_commit(ws_sentinels *sentinels, const ws_attempt *attempt);
ws_sentinel_notes ws_sentinels_save(const ws_sentinels *sentinels);
wavesim_status ws_sentinels_audit(ws_sentinels *sentinels, ws_audit_scope scope, ws_alarm *damage,
                                  wavesim_error *error);
double ws_sentinels_min_window_seconds(const ws_sentinels *sentinels, int64_t step);
