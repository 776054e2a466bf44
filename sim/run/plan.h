// Which shots a rank runs, and in which batches.
#pragma once

#include "sim/solver/reloads.h"

// How far a shot has got when a survey is begun or continued. All zero if it has not begun.
typedef struct {
  bool finished;
  int64_t step;       // that it will go on from
  uint64_t checksum;  // of its last state, if it is finished
  int begun_batch;    // the size of the batch that starts with this shot and has a checkpoint
} ws_shot_status;

// One batch to run.
typedef struct {
  ws_batch shots;     // all zero in a run that is no survey
  int64_t step;       // the last verified
  bool is_due;        // it is neither running nor over
  bool has_begun;     // in this call
  bool may_continue;  // from a checkpoint in the batch's folder
  ws_reloads reloads;
} ws_task;

typedef struct {
  int count;
  ws_task *tasks;  // from malloc
} ws_plan;

// The plan of a run that is no survey.
wavesim_status ws_plan_single(ws_plan *plan, wavesim_error *error);

typedef struct {
  int rank, ranks;
  int max_shots;  // in a new batch of this rank
} ws_plan_options;

// Ranks that are given the same `status` plan each unfinished shot once, and get about equal work.
// A batch that has a checkpoint keeps its shots and comes first; new ones are of even size.
wavesim_status ws_plan_make(const ws_model *survey, const ws_shot_status *status,
                            ws_plan_options options, ws_plan *plan, wavesim_error *error);
