// The caller's arrays, on the host or on a device, and the copies that a solver keeps of them.
#pragma once

#include "base/array.h"
#include "kernels/engine.h"

typedef struct {
  const ws_backend *backend;
  ws_engine_options options;  // the device and the caller's stream
} ws_array_device;

// An optional array that is all zeros is not.
static inline bool ws_is_given(wavesim_array array) {
  return array.data || array.count != 0;
}

static inline wavesim_array ws_as_array(wavesim_output output) {
  return (wavesim_array){output.data, output.count, output.type, output.on_device};
}

// Refuses an array that is missing, is of no known type, does not have `count` numbers, or is on a
// device that the backend lacks. `shape` is that count in words, such as "nx * ny".
wavesim_status ws_check_argument(const ws_array_device *device, const char *name,
                                 wavesim_array array, int64_t count, const char *shape,
                                 wavesim_error *error);

// Copies an array that has passed that check to the host, as rows of `columns` numbers. Release the
// copy even after a failure.
wavesim_status ws_copy_argument(const ws_array_device *device, wavesim_array array, int64_t columns,
                                ws_array *copy, wavesim_error *error);

// The index of the first number that is not finite, or with `positive` not above 0; or else -1.
int64_t ws_first_invalid(const ws_array *array, bool positive);

// Refuses the argument `name`, whose size has made a computation overflow.
wavesim_status ws_refuse_overflow(const char *name, wavesim_type type, wavesim_error *error);

// Makes such a copy, of one row, and refuses invalid numbers.
wavesim_status ws_fetch_argument(const ws_array_device *device, const char *name,
                                 wavesim_array array, bool positive, ws_array *copy,
                                 wavesim_error *error);

// An array with hashes and a second copy. There is no file to read it from again, so the second
// copy is what repairs it if the machine damages it. A zeroed one is empty and intact.
typedef struct {
  ws_array values, backup;
  uint64_t *hashes;  // one for each block, so that a part can be checked alone
} ws_kept_array;

// Of an array that has `count` equal parts, those from `first` up to `end`.
typedef struct {
  int64_t first, end, count;
} ws_parts;

#define WS_ALL_PARTS ((ws_parts){0, 1, 1})

wavesim_status ws_kept_back_up(ws_kept_array *kept, wavesim_error *error);  // once `values` is set
bool ws_kept_is_intact(const ws_kept_array *kept, ws_parts parts);
bool ws_kept_repair(ws_kept_array *kept);  // false if both copies are damaged
void ws_kept_release(ws_kept_array *kept);
