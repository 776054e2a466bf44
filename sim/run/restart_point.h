// A checkpoint that a run or a batch can go on from. Rank 0 finds it, and all ranks that share the
// grid verify a part each. Nothing here changes a file.
#pragma once

#include "io/checkpoint.h"
#include "sim/model/model.h"
#include "sim/run/request.h"

typedef struct {
  bool exists;
  ws_checkpoint checkpoint;  // without its arrays' data
  ws_path path;
} ws_restart_point;

// What a run does with the result at its output.
typedef enum {
  WS_NEW_RESULT,       // writes one, perhaps from another run's checkpoint
  WS_CONTINUE_RESULT,  // goes on with the one that is there, from its checkpoint
  WS_REDO_RESULT,      // recomputes the one that is there, which has no checkpoint; on rank 0
} ws_result_mode;

// Where a run starts.
typedef struct {
  ws_config *config;
  ws_restart_point point;
  ws_result_mode mode;
  // Of a run that began under version 1 of the numerics; see upgrade.h.
  bool has_inherited;
  double old_dt;  // 0 if it is not known
} ws_restart;

void ws_restart_point_release(ws_restart_point *point);

// The path of the result that the checkpoint's folder belongs to.
wavesim_status ws_restart_point_result(const ws_restart_point *point, ws_path *result,
                                       wavesim_error *error);

// ---- Rank 0 calls these, while the others are in ws_help_verify.

// The checkpoint in one file. A damaged one is WAVESIM_BAD_INPUT.
wavesim_status ws_restart_point_read(const ws_run_request *request, const char *path,
                                     ws_restart_point *point, wavesim_error *error);

// The newest sound checkpoint in `folder`, if there is one. With `result`, it must be of that
// result and no further on than it.
wavesim_status ws_restart_point_find(const ws_run_request *request, const char *folder,
                                     const ws_result_progress *result, ws_restart_point *point,
                                     wavesim_error *error);

wavesim_status ws_end_verifying(ws_comm *comm, wavesim_error *error);
wavesim_status ws_help_verify(ws_comm *comm, wavesim_error *error);  // until rank 0 ends it

// ---- Collective

// Allocates and reads this rank's part of the state. `checksum` is what that part must have.
wavesim_status ws_restart_point_load(const ws_restart_point *point, const ws_problem *problem,
                                     ws_comm *comm, ws_state *state, uint64_t *checksum,
                                     wavesim_error *error);
