// The layout of a checkpoint, for the code that inspects one without loading it.
#pragma once

#include "io/checkpoint.h"
#include "io/reader.h"

typedef struct {
  char program_version[32], run_id[sizeof(ws_run_id)];
  int64_t numerics_version, step, first_shot, shot_count, input_count, field_count;
  uint64_t problem_hash, state_checksum, traces_hash, snapshots_hash;
} ws_checkpoint_header;

extern const ws_format ws_checkpoint_format;

// The first creates and syncs a checkpoint without the rows of its arrays. The second checks that
// every row has since been written.
wavesim_status ws_checkpoint_create(const char *path, const ws_checkpoint *checkpoint,
                                    wavesim_error *error);
wavesim_status ws_checkpoint_check_filled(const char *path, wavesim_error *error);

// As ws_checkpoint_read, but it verifies the rows too, and damage is WAVESIM_DIFFERENT.
wavesim_status ws_checkpoint_verify(const ws_reader *reader, ws_checkpoint *checkpoint,
                                    wavesim_error *error);

// One of the inputs or fields, and the list of its rows' hashes.
typedef struct {
  ws_dataset values, hashes;
} ws_stored_array;

// `name` is its whole path, as in "/state/p".
wavesim_status ws_checkpoint_find(const ws_reader *reader, const char *name, ws_stored_array *array,
                                  wavesim_error *error);
