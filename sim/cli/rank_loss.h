// Reports a rank that dies or hangs. The other ranks cannot, because the launcher then ends the job
// at once. So each rank is a parent and a child process, and the survivor makes the report.
#pragma once

#include <sys/types.h>

#include "io/disk.h"
#include "sim/cli/shared_status.h"
#include "sim/comm/comm.h"

// In memory that the parent and the child share.
typedef struct {
  ws_shared_status shared;
  pid_t parent;  // the process that the launcher started
  int rank;
  bool wants_json;
  ws_path log;        // of events; empty until the run has started
  int64_t log_start;  // the offset in it of this job's first event
} ws_rank_status;

// Call before MPI starts. It returns only in the child, which does the work; the parent exits as
// the child does.
wavesim_status ws_rank_fork(bool wants_json, wavesim_error *error);
ws_rank_status *ws_own_rank(void);

// Call at the first step. `replaces` is whether --force was given.
void ws_rank_note_start(bool replaces);

// Logs the event, and prints a message and the job's report, unless another rank already has.
void ws_rank_report_loss(const ws_member *lost, const char *symptom, int exit_code);
