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
