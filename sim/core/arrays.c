#include "sim/core/arrays.h"

#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

#include "base/machine.h"

wavesim_status ws_check_argument(const ws_array_device *device, const char *name,
                                 wavesim_array array, int64_t count, const char *shape,
                                 wavesim_error *error) {
  if (!array.data) return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s: data is NULL", name);
  if (array.type != WAVESIM_FLOAT32 && array.type != WAVESIM_FLOAT64) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s: type must be WAVESIM_FLOAT32 or WAVESIM_FLOAT64",
                   name);
  }
  if (array.count != count) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "%s: has %" PRId64 " numbers, but needs %" PRId64 ", which is %s", name,
                   array.count, count, shape);
  }
  if (!array.on_device || !ws_backend_is_host(device->backend)) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s: is on a device, but the solver's backend is %s",
                 name, ws_backend_name(device->backend));
}

// Allocates `copy` with the shape that it has, and leaves its numbers unset.
static wavesim_status allocate(ws_array *copy, wavesim_error *error) {
  copy->data = reallocarray(NULL, (size_t)ws_array_count(copy), copy->type);
  return copy->data ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}

static void fill(const ws_array *copy, const void *from) {
  enum { PIECE = 1 << 16 };
  const size_t bytes = ws_array_bytes(copy);
#pragma omp parallel for if (bytes >= WS_PARALLEL_BYTES)
  for (size_t start = 0; start < bytes; start += PIECE) {
    memcpy((char *)copy->data + start, (const char *)from + start, WS_MIN(bytes - start, PIECE));
  }
}

wavesim_status ws_copy_argument(const ws_array_device *device, wavesim_array array, int64_t columns,
                                ws_array *copy, wavesim_error *error) {
  *copy = (ws_array){(ws_array_type)array.type, .rows = array.count / columns, .columns = columns};
  WS_TRY(allocate(copy, error));
  if (array.on_device) {
    return ws_backend_copy(device->backend, &device->options, copy->data, array.data,
                           ws_array_bytes(copy), error);
  }
  fill(copy, array.data);
  return WAVESIM_OK;
}

int64_t ws_first_invalid(const ws_array *array, bool positive) {
  const int64_t count = ws_array_count(array);
  const double below = positive ? 0.0 : -INFINITY;
  int64_t first = count;
#pragma omp parallel for reduction(min : first) if (ws_array_bytes(array) >= WS_PARALLEL_BYTES)
  for (int64_t i = 0; i < count; i++) {
    const double value = ws_array_get(array, i);
    if (!(value > below && value < INFINITY)) first = WS_MIN(first, i);
  }
  return first < count ? first : -1;
}

wavesim_status ws_refuse_overflow(const char *name, wavesim_type type, wavesim_error *error) {
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s: is too large, so that computing the result overflows float%d; scale it down",
                 name, 8 * (int)type);
}

wavesim_status ws_fetch_argument(const ws_array_device *device, const char *name,
                                 wavesim_array array, bool positive, ws_array *copy,
                                 wavesim_error *error) {
  WS_TRY(ws_copy_argument(device, array, array.count, copy, error));
  const int64_t bad = ws_first_invalid(copy, positive);
  if (bad < 0) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s: element %" PRId64 " is %g; it must be finite%s",
                 name, bad, ws_array_get(copy, bad), positive ? " and positive" : "");
}

enum { BLOCK_BYTES = 1 << 16 };

static uint64_t hash_of_block(const ws_array *array, int64_t block) {
  const size_t start = (size_t)block * BLOCK_BYTES;
  return XXH3_64bits((const char *)array->data + start,
                     WS_MIN(ws_array_bytes(array) - start, BLOCK_BYTES));
}

wavesim_status ws_kept_back_up(ws_kept_array *kept, wavesim_error *error) {
  const size_t bytes = ws_array_bytes(&kept->values);
  const int64_t blocks = ws_divide_up((int64_t)bytes, BLOCK_BYTES);
  kept->hashes = malloc((size_t)blocks * sizeof *kept->hashes);
  if (!kept->hashes) return WS_OUT_OF_MEMORY(error);
#pragma omp parallel for if (bytes >= WS_PARALLEL_BYTES)
  for (int64_t b = 0; b < blocks; b++) kept->hashes[b] = hash_of_block(&kept->values, b);
  kept->backup = kept->values;
  WS_TRY(allocate(&kept->backup, error));
  fill(&kept->backup, kept->values.data);
  return WAVESIM_OK;
}

bool ws_kept_is_intact(const ws_kept_array *kept, ws_parts parts) {
  if (!kept->values.data) return true;
  const int64_t part_bytes = (int64_t)ws_array_bytes(&kept->values) / parts.count;
  const int64_t first = parts.first * part_bytes / BLOCK_BYTES,
                end = ws_divide_up(parts.end * part_bytes, BLOCK_BYTES);
  const int64_t bytes = (end - first) * BLOCK_BYTES;
  int64_t damaged = 0;
#pragma omp parallel for reduction(+ : damaged) if (bytes >= WS_PARALLEL_BYTES)
  for (int64_t b = first; b < end; b++) {
    damaged += hash_of_block(&kept->values, b) != kept->hashes[b];
  }
  return damaged == 0;
}

bool ws_kept_repair(ws_kept_array *kept) {
  if (ws_kept_is_intact(kept, WS_ALL_PARTS)) return true;
  fill(&kept->values, kept->backup.data);
  return ws_kept_is_intact(kept, WS_ALL_PARTS);
}

void ws_kept_release(ws_kept_array *kept) {
  ws_array_release(&kept->values);
  ws_array_release(&kept->backup);
  free(kept->hashes);
  kept->hashes = NULL;
}
