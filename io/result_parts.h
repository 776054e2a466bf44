// The inside of a ws_result, shared by the files that open and write one.
#pragma once

#include "io/mapping.h"
#include "io/result_format.h"

// A single run, or one shot of a batch.
typedef struct {
  ws_result_contents contents;
  ws_commit next;  // the rows written so far, and their hashes
  ws_mapping snapshots;
} ws_result_shot;

struct ws_result {
  ws_file file;
  ws_path path;  // where the file belongs
  bool published;
  bool new_planes;  // written since the last commit
  ws_history_entry history[WS_HISTORY_SLOTS];
  ws_batch batch;
  int shot_count;
  ws_result_shot shot[];
};

// A result without a file yet, to be closed even after a failure.
wavesim_status ws_result_allocate(const char *path, const ws_result_description *description,
                                  ws_result **result, wavesim_error *error);

// Sets the number and checksum of `commit`, and makes it the current one.
wavesim_status ws_commit_write(const ws_file *file, ws_result_contents *contents, ws_commit commit,
                               wavesim_error *error);

// Makes `commit` current, and then erases the written rows that it does not count.
wavesim_status ws_commit_and_erase(const ws_file *file, ws_result_shot *shot, ws_commit commit,
                                   wavesim_error *error);

// The commit, without planes, that a single run had made at `progress`. The checksum of the
// pressure is that of all components together.
ws_commit ws_commit_at(const ws_result_contents *contents, const ws_result_progress *progress);

// The same with a checksum for each component, once the stored traces have matched them.
wavesim_status ws_verify_traces_at(const ws_reader *reader, const ws_result_contents *contents,
                                   const ws_result_progress *progress, ws_commit *commit,
                                   wavesim_error *error);

// As ws_result_rewind, but data that is found not to match `progress` is WAVESIM_DIFFERENT, and
// is left unchanged. Step -1 empties a batch.
wavesim_status ws_result_go_back(ws_result *result, const ws_result_progress *progress,
                                 wavesim_error *error);

// Adds rows to a series of a single run.
wavesim_status ws_result_append_rows(ws_result *result, int series, int64_t count, const void *rows,
                                     wavesim_error *error);

// The first stores an entry in `history` and returns its slot. The second writes all slots.
int64_t ws_result_set_history(ws_result *result, ws_history_entry entry);
wavesim_status ws_result_write_history(const ws_result *result, wavesim_error *error);

// Drops the entries after `step`.
wavesim_status ws_result_truncate_history(ws_result *result, int64_t step, wavesim_error *error);

// Lays out the planned contents under the temporary name of `path`. Every failure to do so is
// WAVESIM_BAD_INPUT.
wavesim_status ws_result_stage(const char *path, const ws_result_description *description,
                               ws_result_contents *contents, ws_file *file, wavesim_error *error);

// The same with a new run id.
wavesim_status ws_result_start(const char *path, const ws_result_description *description,
                               ws_result_contents *contents, ws_file *file, wavesim_error *error);

// Opens a result for reading. It must hold `batch`, or be a single run if the batch's count is 0.
// Close the reader even after a failure.
wavesim_status ws_result_open_reader(const char *path, ws_batch batch, ws_reader **reader,
                                     ws_result_contents *whole, wavesim_error *error);

// Adds a shot's commit to the progress of those before it, which starts as {.step = INT64_MAX}.
void ws_progress_add(ws_result_progress *progress, const ws_result_contents *contents);

// The checksum of a dataset's first rows. It does not call HDF5, which another thread may be using
// for a checkpoint.
wavesim_status ws_hash_stored(const ws_file *file, const ws_dataset *dataset, int64_t rows,
                              uint64_t *hash, wavesim_error *error);

// Records what the traces hold.
wavesim_status ws_correction_write(const ws_file *file, ws_result_contents *contents,
                                   ws_correction correction, wavesim_error *error);
