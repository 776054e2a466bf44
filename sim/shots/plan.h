// Which shots of a survey a rank runs, and in which batches.
#pragma once

#include "sim/model/model.h"

// Where a shot stands when a survey is started or taken up. All zero if it has not begun.
typedef struct {
  bool finished;
  int64_t step;       // that it will go on from
  uint64_t checksum;  // of its last state, if it is finished
  int begun_batch;    // the size of the batch that starts with this shot and has a checkpoint
} ws_standing;

// One batch to run.
typedef struct {
  ws_batch shots;
  int64_t step;       // the last verified
  bool is_due;        // neither being run, nor at its end
  bool has_begun;     // in this call
  bool may_continue;  // from a checkpoint
  int rebuilds;       // these two are those of a ws_run, kept from one try to the next
  int64_t rebuilt_at;
} ws_task;

typedef struct {
  int count;
  ws_task *tasks;  // from malloc
} ws_plan;

typedef struct {
  int rank, ranks;
  int most_shots;  // in a new batch of this rank
} ws_plan_options;

// Ranks that are given the same `standing` plan each unfinished shot once, and get about equal
// work. A batch that has a checkpoint keeps its shots and comes first; new ones are of even size.
wavesim_status ws_plan_make(const ws_model *survey, const ws_standing *standing,
                            ws_plan_options options, ws_plan *plan, wavesim_error *error);
