// What the files that open a result share with the one that writes it.
#pragma once

#include "io/result_format.h"

// A plain run, or one shot of a batch.
typedef struct {
  ws_result_contents contents;
  ws_commit next;  // the rows written so far, and their hashes
} ws_result_shot;

struct ws_result {
  ws_file file;
  ws_path path;  // where the file belongs
  bool published;
  bool new_planes;  // written since the last commit
  ws_result_region snapshot_region;
  ws_history_entry history[WS_HISTORY_SLOTS];
  ws_batch batch;
  int sheets;
  ws_result_shot sheet[];
};

// A result without a file yet, to be closed even after a failure.
wavesim_status ws_result_allocate(const char *path, const ws_result_description *description,
                                  ws_result **result, wavesim_error *error);

// Gives `commit` its number and its seal, and makes it the one in force.
wavesim_status ws_commit_enforce(const ws_file *file, ws_result_contents *contents,
                                 ws_commit commit, wavesim_error *error);

// The commit, without planes, that a plain run had made at `progress`.
ws_commit ws_commit_at(const ws_result_contents *contents, const ws_result_progress *progress);

// As ws_result_rewind, but a batch whose data does not match `progress` is WAVESIM_DIFFERENT, and
// stays as it was. Step -1 empties it.
wavesim_status ws_result_go_back(ws_result *result, const ws_result_progress *progress,
                                 wavesim_error *error);

// Adds rows to a series of a plain run.
wavesim_status ws_result_append_rows(ws_result *result, int series, int64_t count, const void *rows,
                                     wavesim_error *error);

// Puts an entry in its slot of `history`, and returns the slot; and writes all slots to the file.
int64_t ws_result_remember(ws_result *result, ws_history_entry entry);
wavesim_status ws_result_write_history(const ws_result *result, wavesim_error *error);

// Lays out a file with a new run id, under the temporary name of `path`. Every failure to do so is
// WAVESIM_BAD_INPUT.
wavesim_status ws_result_start(const char *path, const ws_result_description *description,
                               ws_result_contents *contents, ws_file *file, wavesim_error *error);

// Opens the result's batch in the survey at its path, and goes back to `progress`, or with NULL
// empties it.
wavesim_status ws_result_open_batch(ws_result *result, const ws_result_description *description,
                                    const ws_result_progress *progress, wavesim_error *error);

// Whether `found` can be the file that `planned` is to continue from `progress`, data apart.
wavesim_status ws_result_check_lineage(const char *path, const ws_result_contents *found,
                                       const ws_result_contents *planned,
                                       const ws_result_progress *progress, wavesim_error *error);

// Whether the file is still raw and contiguous, which it is not after h5repack has compressed it.
bool ws_result_is_raw(const ws_result_datasets *datasets);

// Adds a sheet's commit to the progress of those before it, which starts as {.step = INT64_MAX}.
void ws_progress_add(ws_result_progress *progress, const ws_result_contents *contents);
