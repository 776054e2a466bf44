// A checkpoint is one HDF5 file with everything that a run needs to continue, all of it hashed.
// Those of NAME.h5 are NAME.checkpoints/step-NNNNNNNNNNNN.h5, with a subfolder for each batch of a
// survey. docs/files.md has the layout.
//
// Reading, writing and publishing a checkpoint call HDF5, as do creating, reopening and peeking at
// a result. No two of those may overlap in one process. Other calls on a result may overlap them.
#pragma once

#include "base/array.h"
#include "io/disk.h"
#include "io/result.h"

typedef struct {
  ws_result_progress progress;  // its step and batch are the checkpoint's
  int numerics_version;
  uint64_t problem_hash;
  uint64_t state_checksum;
  const char *config;
  const char *notes;  // JSON that only the caller reads; NULL is stored as "{}"
  int input_count, field_count;
  ws_named_array *inputs;  // what was read from users' files
  ws_named_array *fields;  // the state. Names are distinct within each list, and have no '/'
} ws_checkpoint;

// Whole rows of one array. Each row has its own hash, so a band can be written, read and verified
// alone, and the file does not depend on how ranks divided the rows.
typedef struct {
  bool is_input;  // otherwise a field
  const char *name;
  int64_t first, count;
  void *rows;  // dense, of the array's type
} ws_checkpoint_band;

// A checkpoint is written in three steps:
// 1. One process lays out a temporary file, `staged`, from the types and whole shapes of the
//    arrays. This creates the folder, and removes any temporary file that an earlier run left.
// 2. Each process fills in and syncs its bands there, given the same `progress`.
// 3. If all have succeeded, one publishes the file, which fails and removes it if a row is missing.
//    Otherwise that process abandons it.
wavesim_status ws_checkpoint_lay_out(const char *folder, const ws_checkpoint *checkpoint,
                                     ws_path *staged, wavesim_error *error);
wavesim_status ws_checkpoint_fill(const char *path, const ws_result_progress *progress,
                                  const ws_checkpoint_band *bands, int count, wavesim_error *error);
wavesim_status ws_checkpoint_publish(const char *folder, const char *staged, int64_t step,
                                     wavesim_error *error);
void ws_checkpoint_abandon(const char *folder);  // removes any temporary file

// Reads and verifies bands of the checkpoint at `path`; damage is WAVESIM_BAD_INPUT. The caller
// makes room for them by the shapes that ws_checkpoint_read lists.
wavesim_status ws_checkpoint_read_bands(const char *path, const ws_checkpoint_band *bands,
                                        int count, wavesim_error *error);

// Verifies one of `parts` equal shares of every array, so that ranks can divide the work.
wavesim_status ws_checkpoint_verify_share(const char *path, int part, int parts,
                                          wavesim_error *error);

// Reads and verifies everything but the arrays' rows; damage is WAVESIM_BAD_INPUT. The arrays are
// listed in the order in which they were written, with NULL data.
wavesim_status ws_checkpoint_read(const char *path, ws_checkpoint *checkpoint,
                                  wavesim_error *error);
void ws_checkpoint_release(ws_checkpoint *checkpoint);  // only for one that was read

// The event log and the checkpoint folder are beside the result. If the result is a symbolic link
// they are beside its target, unless they already exist beside the link.
wavesim_status ws_event_log_path(const char *result, ws_path *log, wavesim_error *error);
wavesim_status ws_checkpoint_folder(const char *result, ws_path *folder, wavesim_error *error);

// The result that a checkpoint folder belongs to, and the path of a step's checkpoint.
wavesim_status ws_checkpoint_result(const char *folder, ws_path *result, wavesim_error *error);
wavesim_status ws_checkpoint_path(const char *folder, int64_t step, ws_path *path,
                                  wavesim_error *error);

// A batch's folder, FOLDER/shots-FIRST-LAST. Every call here accepts it in place of FOLDER, and
// ws_checkpoint_result returns the survey's result for it.
wavesim_status ws_checkpoint_batch_folder(const char *folder, ws_batch batch, ws_path *inner,
                                          wavesim_error *error);

// The batches that have a folder there, by rising first shot, from malloc.
wavesim_status ws_checkpoint_list_batches(const char *folder, ws_batch **batches, int *count,
                                          wavesim_error *error);

// The steps that have a checkpoint, in rising order, from malloc. A missing folder has none.
wavesim_status ws_checkpoint_list(const char *folder, int64_t **steps, int64_t *count,
                                  wavesim_error *error);

typedef struct {
  int64_t latest_step;  // later checkpoints are ignored; INT64_MAX for no limit
  void (*on_damaged)(void *context,
                     const char *message);  // called for each one skipped; may be NULL
  void *context;
} ws_checkpoint_search;

// Reads the newest checkpoint that ws_checkpoint_read accepts. If there is none, it succeeds with
// `*found` false.
wavesim_status ws_checkpoint_read_newest(const char *folder, const ws_checkpoint_search *search,
                                         ws_checkpoint *checkpoint, bool *found,
                                         wavesim_error *error);

typedef struct {
  int keep;                                      // this many of the newest stay; at least 1
  bool (*is_kept)(void *context, int64_t step);  // and so do those for which this is true
  void *context;
} ws_checkpoint_policy;

wavesim_status ws_checkpoint_prune(const char *folder, const ws_checkpoint_policy *policy,
                                   wavesim_error *error);

// Finds an undamaged checkpoint that the call below would remove, or gives an empty path.
wavesim_status ws_checkpoint_find_after(const char *folder, int64_t step, ws_path *found,
                                        wavesim_error *error);

// Removes the checkpoints after `step`, newest first, and any temporary file. With -1 it removes
// all, those of batches included, and then the folder unless that holds other files.
wavesim_status ws_checkpoint_remove_after(const char *folder, int64_t step, wavesim_error *error);
