// Writes one batch's output to the result file. Every call is collective over the ranks that share
// the grid, and rank 0 writes for all. A buffer is checked against its seal after it has been
// written, and before the commit that makes it count.
#pragma once

#include "sim/run/trace_stream.h"
#include "sim/solver/state_copy.h"

typedef struct {
  ws_comm *comm;
  const ws_model *model;
  ws_injector *injector;
  ws_result_description description;
  ws_trace_stream traces;
  ws_result *result;           // on rank 0
  bool is_open;                // the result is at its path: it was reopened or has had a commit
  ws_result_progress checked;  // the last commit that the reference has checked
} ws_result_writer;

// Creates the result at `path`, or with `progress` reopens it and rewinds it to there. A new one
// replaces the old file at its first commit. Close the writer even after a failure.
wavesim_status ws_result_writer_open(ws_result_writer *writer, const char *path,
                                     const ws_result_progress *progress, wavesim_error *error);
void ws_result_writer_close(ws_result_writer *writer);

// As in a ws_sink.
wavesim_status ws_result_writer_write(ws_result_writer *writer, const ws_verified *verified,
                                      ws_alarm *damage, wavesim_error *error);
wavesim_status ws_result_writer_commit(ws_result_writer *writer, const ws_verified *verified,
                                       wavesim_error *error);

// Writes the final field, the maps and the checksums of `last`, and commits and syncs them unless a
// rank has `damage`, from before the call or found in it. Then it returns WS_RELOAD.
wavesim_status ws_result_writer_finish(ws_result_writer *writer, const ws_state_copy *last,
                                       ws_alarm *damage, wavesim_error *error);

// These two concern rank 0 alone. Discarding erases what is not committed, and with `unchecked`
// also what the reference has not checked.
ws_result_progress ws_result_writer_progress(const ws_result_writer *writer);
wavesim_status ws_result_writer_discard(ws_result_writer *writer, bool unchecked,
                                        wavesim_error *error);
