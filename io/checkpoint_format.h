// The layout of a checkpoint, for the code that inspects one without loading it.
#pragma once

#include "io/checkpoint.h"
#include "io/reader.h"

typedef struct {
  char program_version[32], run_id[sizeof(ws_run_id)];
  int64_t numerics_version, step, input_count, field_count;
  uint64_t problem_hash, state_checksum, traces_hash, snapshots_hash;
} ws_checkpoint_header;

extern const ws_format ws_checkpoint_format;

// Creates a checkpoint at `path` and syncs it.
wavesim_status ws_checkpoint_write(const char *path, const ws_checkpoint *checkpoint,
                                   wavesim_error *error);

// As ws_checkpoint_read, but it tells damage from other bad input.
wavesim_status ws_checkpoint_load(const ws_reader *reader, int load, ws_checkpoint *checkpoint,
                                  wavesim_error *error);

// Whether a dataset can be one of the inputs or fields.
wavesim_status ws_checkpoint_check_array(const ws_reader *reader, const ws_dataset *dataset,
                                         wavesim_error *error);
