// An open backend, and the memory that is held in it.
#pragma once

#include "kernels/engine/backend.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  const ws_backend *backend;
  void *handle;
  size_t bytes;  // in all its buffers

  uint64_t *sums;  // from ws_device_open: WS_DEVICE_SUMS numbers, for kernels to add seals to
} ws_device;

enum { WS_DEVICE_SUMS = 8 };

// Opens a device for work on arrays, outside any engine. It keeps order with engines that
// have the same `options->stream`. Close it even after a failure.
wavesim_status ws_device_open(const ws_backend *backend, const ws_engine_options *options,
                              ws_device *device, wavesim_error *error);
void ws_device_close(ws_device *device);

// The ws_word_sum of an array in its memory, after all queued work. It uses `sums[0]`.
wavesim_status ws_device_word_sum(const ws_device *device, const void *memory, size_t bytes,
                                  uint64_t *sum, wavesim_error *error);

typedef struct {
  char *memory;
  size_t capacity;
} ws_buffer;

// Leaves a buffer that holds at least `bytes` as it is, and replaces any other with one of zeros.
wavesim_status ws_device_reserve(ws_device *device, ws_buffer *buffer, size_t bytes,
                                 wavesim_error *error);
void ws_device_release(ws_device *device, ws_buffer *buffer);

// Copies to or from the backend's memory after all queued work, and waits.
wavesim_status ws_device_copy(const ws_device *device, void *to, const void *from, size_t bytes,
                              wavesim_error *error);

#ifdef __cplusplus
}
#endif
