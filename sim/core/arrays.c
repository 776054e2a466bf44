#include "sim/core/arrays.h"

#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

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

wavesim_status ws_copy_argument(const ws_array_device *device, wavesim_array array, ws_array *copy,
                                wavesim_error *error) {
  if (array.on_device) {
    return ws_backend_copy(device->backend, &device->options, copy->data, array.data,
                           ws_array_bytes(copy), error);
  }
  memcpy(copy->data, array.data, ws_array_bytes(copy));
  return WAVESIM_OK;
}

int64_t ws_first_invalid(const ws_array *array, bool positive) {
  for (int64_t i = 0; i < ws_array_count(array); i++) {
    const double value = ws_array_get(array, i);
    if (!isfinite(value) || (positive && value <= 0.0)) return i;
  }
  return -1;
}

wavesim_status ws_fetch_argument(const ws_array_device *device, const char *name,
                                 wavesim_array array, bool positive, ws_array *copy,
                                 wavesim_error *error) {
  WS_TRY(ws_array_allocate(copy, (ws_array_type)array.type, 1, array.count, error));
  WS_TRY(ws_copy_argument(device, array, copy, error));
  const int64_t bad = ws_first_invalid(copy, positive);
  if (bad < 0) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s: element %" PRId64 " is %g; it must be finite%s",
                 name, bad, ws_array_get(copy, bad), positive ? " and positive" : "");
}

static uint64_t hash_of(const ws_array *array) {
  return XXH3_64bits(array->data, ws_array_bytes(array));
}

wavesim_status ws_kept_back_up(ws_kept_array *kept, wavesim_error *error) {
  kept->hash = hash_of(&kept->values);
  return ws_array_copy(&kept->backup, &kept->values, error);
}

bool ws_kept_is_intact(const ws_kept_array *kept) {
  return !kept->values.data || hash_of(&kept->values) == kept->hash;
}

bool ws_kept_repair(ws_kept_array *kept) {
  if (ws_kept_is_intact(kept)) return true;
  memcpy(kept->values.data, kept->backup.data, ws_array_bytes(&kept->values));
  return ws_kept_is_intact(kept);
}

void ws_kept_release(ws_kept_array *kept) {
  ws_array_release(&kept->values);
  ws_array_release(&kept->backup);
}
