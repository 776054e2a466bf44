// Where a solver hands its verified steps: to arrays, to a result file, or nowhere.
#pragma once

#include "base/lattice.h"
#include "sim/solver/alarm.h"

// The output of one segment of a verified window. Its arrays are valid only during the call that
// gets them.
typedef struct {
  int64_t step;               // at the segment's end
  bool is_reference_checked;  // the reference backend has checked this step
  bool is_sealed;             // the seal is in force, so the sink should check copies that it makes

  // Sample k is that of step k * problem.receivers.every.
  int64_t first_sample, samples;
  const void *traces;    // [sample][shot][receiver of this rank][component]
  uint64_t traces_seal;  // the ws_word_sum of the traces of all ranks

  const void *snapshot;  // [shot][row of this rank][column] if one is due; else NULL
  int first_snapshot_row, snapshot_rows, snapshot_columns;

  bool has_energy;
  double energy;  // over the whole grid, in the units of ws_state_stats
} ws_verified;

// When checkpoints are due. Each is 0 for never.
typedef struct {
  int64_t every_steps, keep_every_steps;
  double every_seconds;
} ws_checkpoint_times;

// A zeroed sink keeps nothing. All ranks make the same calls to their sinks, in the same order.
typedef struct ws_sink {
  void *context;
  int64_t snapshot_every;
  ws_lattice snapshot_nodes;  // of the user's whole grid
  // If not NULL, the output stays in the backend's memory, and the sink has nothing else.
  const struct ws_recording *recording;
  const struct ws_sink *lead_in;  // if not NULL, gets the steps of a lead-in, up to step 0

  // `write` gets each verified segment once, in order; on a GPU, while the next window runs. It may
  // raise `damage` about copies that it has made. The solver then checks that the arrays still
  // match their seals, and if all is sound calls `commit`. Output counts only once it is committed.
  wavesim_status (*write)(void *context, const ws_verified *verified, ws_alarm *damage,
                          wavesim_error *error);
  wavesim_status (*commit)(void *context, const ws_verified *verified, wavesim_error *error);

  // `checkpoint` is called when one is due, with all output up to the solver's step committed.
  // `poll` is called between segments, and says whether one is still being written. Either may
  // fill in `damage` and return WS_RELOAD.
  ws_checkpoint_times checkpoints;
  wavesim_status (*checkpoint)(void *context, ws_alarm *damage, wavesim_error *error);
  wavesim_status (*poll)(void *context, bool *is_writing, ws_alarm *damage, wavesim_error *error);
} ws_sink;
