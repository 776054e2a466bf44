// One attempt at one batch of shots, on files: it loads the solver, is its sink, and completes the
// result. A run that is no survey is one batch, which the ranks share. A survey's batches each run
// on one rank, and have a folder of checkpoints of their own.
//
// Call run, then finish if it says so, then end and close. All but close are collective.
#pragma once

#include "sim/run/checkpointer.h"
#include "sim/run/corrector.h"
#include "sim/run/plan.h"

// Its parts point to each other, so it must not be moved.
typedef struct {
  // The owner sets these, and zeroes the rest.
  ws_run_request *request;
  ws_case *shared;
  ws_solver *solver;
  ws_task *task;

  const ws_model *model;
  const ws_restart_point *point;
  ws_path folder;
  ws_model own_model;  // these two are used only in a survey
  ws_restart_point own_point;

  ws_result_writer writer;
  ws_corrector corrector;
  ws_checkpointer checkpointer;
  ws_sink sink, lead_in;

  bool needs_finishing;  // the solver has ended on a sound state, which `last` holds
  ws_state_copy last;
  ws_alarm damage;  // found here and not by the solver

  // How it has gone so far: as ws_solver_run returns, or WS_CANNOT_RESUME.
  wavesim_status status;
  wavesim_error error;
} ws_batch_run;

// Starts from the newest sound checkpoint, and steps until the solver returns.
void ws_batch_run_steps(ws_batch_run *batch);

// Writes the last checkpoint and the final output. It does not use the solver, so in a survey
// another thread may call it while the next batch runs.
void ws_batch_finish(ws_batch_run *batch);

// Reports damage, gives all ranks one status, and erases output that must not be kept.
void ws_batch_end(ws_batch_run *batch);

void ws_batch_close(ws_batch_run *batch);
