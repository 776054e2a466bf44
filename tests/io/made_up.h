// A small result and checkpoint whose every value follows from its step.
#pragma once

#include "io/checkpoint.h"
#include "io/result.h"
#include "tests/config/support.h"

enum { NX = 7, NY = 5, RECEIVERS = 3, TRACE_EVERY = 2, SNAPSHOT_EVERY = 5, SNAPSHOT_SIDE = 3 };

extern wavesim_error error;

#define assert_ok(call)                                      \
  do {                                                       \
    if ((call) != WAVESIM_OK) fail_msg("%s", error.message); \
  } while (0)

#define assert_fails(call, status, words)    \
  do {                                       \
    assert_int_equal((call), (status));      \
    assert_contains(error.message, (words)); \
  } while (0)

ws_result_description describe_run(int64_t steps);

// Appends what belongs to the steps from `first` to `last`, and commits nothing.
void append_steps(ws_result *result, int64_t first, int64_t last);

// A result of a run of `steps`, committed up to `done`.
ws_result *start_result(const char *path, int64_t steps, int64_t done);
void finish_result(ws_result *result, int64_t step);

// Reads a result back and verifies it. `progress` may be NULL.
wavesim_status verify_result(const char *path, ws_result_progress *progress);

// Its arrays are static, and hold until the next call.
ws_checkpoint make_checkpoint(int64_t step);
wavesim_status stage_checkpoint(const char *folder, const ws_checkpoint *checkpoint,
                                ws_path *staged, wavesim_error *failure);
void save_checkpoint(const char *folder, int64_t step);

// Reads a checkpoint with all its rows.
wavesim_status load_checkpoint(const char *path, ws_checkpoint *checkpoint);
void assert_same_checkpoint(const ws_checkpoint *a, const ws_checkpoint *b);

// From malloc.
uint8_t *read_bytes(const char *path, size_t *size);
