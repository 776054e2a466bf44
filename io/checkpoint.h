// Checkpoints: all that a run needs to go on, in one HDF5 file, every part of it hashed.
// Those of NAME.h5 are NAME.checkpoints/step-NNNNNNNNNNNN.h5; each batch of a survey has a folder
// of its own in there. docs/files.md has the layout.
//
// Reading, staging, publishing and the result's create, reopen and peek call HDF5, so they must
// not overlap in one process. Staging and publishing may overlap every other call on a result.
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
  const char *notes;  // JSON that only the caller reads: counters, events; NULL is stored as "{}"
  int input_count, field_count;
  ws_named_array *inputs;  // what was read from users' files
  ws_named_array *fields;  // the state. Names are distinct within each list, and have no '/'
} ws_checkpoint;

// Writing takes two calls, so that the caller can check its buffers and sync the result between
// them. Staging makes the folder if need be, removes temporary files that an earlier run left, and
// writes and syncs a new one, `staged`. If either call fails, no temporary file remains.
wavesim_status ws_checkpoint_stage(const char *folder, const ws_checkpoint *checkpoint,
                                   ws_path *staged, wavesim_error *error);
wavesim_status ws_checkpoint_publish(const char *folder, const char *staged, int64_t step,
                                     wavesim_error *error);
void ws_checkpoint_abandon(const char *folder);  // removes any temporary file

// Whole rows of one array. Each row has a hash of its own, so a band is written, read and verified
// without the others, and the file does not depend on how the rows were shared out.
typedef struct {
  bool is_input;  // otherwise a field
  const char *name;
  int64_t first, count;
  void *rows;  // dense, of the array's type
} ws_checkpoint_band;

// Staging by several processes. One lays out the temporary file, from the types and whole shapes of
// the arrays, whose data it does not look at. Then each fills in and syncs its bands there, given
// the same `progress`. When all have succeeded one publishes, which fails if a row is missing;
// otherwise it abandons the file.
wavesim_status ws_checkpoint_lay_out(const char *folder, const ws_checkpoint *checkpoint,
                                     ws_path *staged, wavesim_error *error);
wavesim_status ws_checkpoint_fill(const char *path, const ws_result_progress *progress,
                                  const ws_checkpoint_band *bands, int count, wavesim_error *error);

// Reads and verifies bands of the checkpoint at `path`; damage is WAVESIM_BAD_INPUT. The caller
// makes room for them by the shapes that ws_checkpoint_read lists.
wavesim_status ws_checkpoint_read_bands(const char *path, const ws_checkpoint_band *bands,
                                        int count, wavesim_error *error);

// Verifies one of `parts` equal shares of every array, so that a team reads the file once in all.
wavesim_status ws_checkpoint_verify_share(const char *path, int part, int parts,
                                          wavesim_error *error);

// Reads and verifies everything but the arrays' rows; damage is WAVESIM_BAD_INPUT. The arrays are
// listed in the order in which they were written, with NULL data.
wavesim_status ws_checkpoint_read(const char *path, ws_checkpoint *checkpoint,
                                  wavesim_error *error);
void ws_checkpoint_release(ws_checkpoint *checkpoint);  // only for one that was read

// The log of events and the folder of checkpoints lie beside a result. If that is a link, they lie
// beside its target, unless the link has them beside itself.
wavesim_status ws_event_log_path(const char *result, ws_path *log, wavesim_error *error);
wavesim_status ws_checkpoint_folder(const char *result, ws_path *folder, wavesim_error *error);

// The result beside such a folder, and the file of a step.
wavesim_status ws_checkpoint_result(const char *folder, ws_path *result, wavesim_error *error);
wavesim_status ws_checkpoint_path(const char *folder, int64_t step, ws_path *path,
                                  wavesim_error *error);

// The folder of a batch, within that of its survey: FOLDER/shots-FIRST-LAST. It is to every call
// here what FOLDER is for a plain run; ws_checkpoint_result finds the survey from it.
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
  void (*on_damaged)(void *context, const char *message);  // for each one passed over; may be NULL
  void *context;
} ws_checkpoint_search;

// Reads the newest sound checkpoint. With none, `*found` is false, which is no failure.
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

// A checkpoint that the next call would remove and that is not damaged; an empty path for none.
wavesim_status ws_checkpoint_find_after(const char *folder, int64_t step, ws_path *found,
                                        wavesim_error *error);

// Removes the checkpoints later than `step`, newest first, and any temporary file. With -1 that is
// all of them, those of any batches included, and then the folder goes too unless it holds other
// files.
wavesim_status ws_checkpoint_remove_after(const char *folder, int64_t step, wavesim_error *error);
