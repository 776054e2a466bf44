// An open backend, and the memory that an engine holds in it.
#pragma once

#include "kernels/engine/backend.h"

typedef struct {
  const ws_backend *backend;
  void *handle;
  size_t bytes;  // in all its buffers
} ws_device;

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
