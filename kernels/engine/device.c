#include "kernels/engine/device.h"

wavesim_status ws_device_reserve(ws_device *device, ws_buffer *buffer, size_t bytes,
                                 wavesim_error *error) {
  bytes = WS_MAX(bytes, 1);
  if (bytes <= buffer->capacity) return WAVESIM_OK;
  ws_device_release(device, buffer);
  void *memory = NULL;
  const wavesim_status status = device->backend->allocate(device->handle, bytes, &memory, error);
  if (memory) *buffer = (ws_buffer){memory, bytes};
  device->bytes += buffer->capacity;
  return status;
}

void ws_device_release(ws_device *device, ws_buffer *buffer) {
  if (buffer->memory) device->backend->release(device->handle, buffer->memory);
  device->bytes -= buffer->capacity;
  *buffer = (ws_buffer){0};
}

wavesim_status ws_device_copy(const ws_device *device, void *to, const void *from, size_t bytes,
                              wavesim_error *error) {
  device->backend->copy(device->handle, to, bytes, from, bytes, bytes, 1);
  return device->backend->wait(device->handle, error);
}

wavesim_status ws_device_open(const ws_backend *backend, const ws_engine_options *options,
                              ws_device *device, wavesim_error *error) {
  *device = (ws_device){.backend = backend};
  WS_TRY(backend->open_bare(options, &device->handle, error));
  return backend->allocate(device->handle, WS_DEVICE_SUMS * sizeof *device->sums,
                           (void **)&device->sums, error);
}

void ws_device_close(ws_device *device) {
  if (device->sums) device->backend->release(device->handle, device->sums);
  if (device->handle) device->backend->close_bare(device->handle);
  *device = (ws_device){0};
}

wavesim_status ws_device_word_sum(const ws_device *device, const void *memory, size_t bytes,
                                  uint64_t *sum, wavesim_error *error) {
  device->backend->clear(device->handle, device->sums, sizeof *sum);
  const size_t head = WS_MIN(-(uintptr_t)memory % 16, bytes);  // `add_words` needs that alignment
  device->backend->add_rows(device->handle, memory, head, head, head > 0, device->sums);
  device->backend->add_words(device->handle, (const char *)memory + head, bytes - head,
                             device->sums);
  return ws_device_copy(device, sum, device->sums, sizeof *sum, error);
}
