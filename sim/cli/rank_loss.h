// Reports a rank that dies or hangs. The launcher then ends the job at once, so the other ranks
// cannot: each rank is two processes, and whichever outlives the other makes the report.
#pragma once

#include <sys/types.h>

#include "sim/cli/worker.h"

// In memory that both share.
typedef struct {
  ws_board board;
  pid_t parent;  // the process that the launcher started
  int rank;
  bool wants_json;
  ws_path log;        // of events; empty until the run has started
  int64_t log_start;  // where this job's events begin in it
} ws_rank;

// Call before MPI starts. It returns only in the child, which does the work; the parent exits as
// the child does.
wavesim_status ws_rank_fork(bool wants_json, wavesim_error *error);
ws_rank *ws_own_rank(void);

// Call at the first step. `replaces` is whether --force was given.
void ws_rank_note_start(bool replaces);

// Logs the event, and prints a message and the job's report, unless another rank has already done
// so.
void ws_rank_report_loss(const ws_member *lost, const char *symptom, int exit_code);
