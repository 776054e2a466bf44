// Copies parts of an engine's states to the host.
#include <string.h>

#include "kernels/engine/parts.h"

void ws_engine_queue_read(ws_engine *engine, ws_state_id which, int field, ws_rect cells, void *to,
                          int64_t pitch) {
  const ws_field_layout *place = &engine->layout.field[field];
  const size_t size = place->size;
  for (int done = 0; done < cells.height;) {
    const int shot = (cells.y + done) / place->height, y = (cells.y + done) % place->height;
    const int rows = WS_MIN(cells.height - done, place->height - y);
    const char *from = engine->state[which] + shot * engine->layout.shot_bytes + place->offset +
                       (y * place->pitch + cells.x) * place->size;
    engine->device.backend->copy(engine->device.handle, (char *)to + done * pitch * place->size,
                                 (size_t)pitch * size, from, (size_t)place->pitch * size,
                                 (size_t)cells.width * size, (size_t)rows);
    done += rows;
  }
}

wavesim_status ws_engine_read(ws_engine *engine, ws_state_id which, int field, ws_rect cells,
                              void *to, int64_t pitch, wavesim_error *error) {
  ws_engine_queue_read(engine, which, field, cells, to, pitch);
  return engine->device.backend->wait(engine->device.handle, error);
}

void ws_engine_pin(ws_engine *engine, void *memory, size_t bytes, bool pinned) {
  const ws_device *device = &engine->device;
  if (!device->backend->pin) return;
  wavesim_error ignored;  // a failed device has no work left either
  if (!pinned) device->backend->wait(device->handle, &ignored);
  device->backend->pin(device->handle, memory, bytes, pinned);
}

static size_t row_bytes_of(const ws_engine *engine, const ws_read *read) {
  return (size_t)read->cells.width * engine->layout.field[read->field].size;
}

// A GPU finishes each copy to ordinary memory before it accepts the next, but queues those to
// pinned memory.
static wavesim_status read_through_pinned(ws_engine *engine, const ws_read *reads, int count,
                                          wavesim_error *error) {
  char *next = engine->pinned;
  for (const ws_read *read = reads; read < reads + count; read++) {
    ws_engine_queue_read(engine, read->which, read->field, read->cells, next, read->cells.width);
    next += read->cells.height * row_bytes_of(engine, read);
  }
  WS_TRY(engine->device.backend->wait(engine->device.handle, error));
  next = engine->pinned;
  for (const ws_read *read = reads; read < reads + count; read++) {
    const size_t row_bytes = row_bytes_of(engine, read);
    const int64_t pitch = read->pitch * engine->layout.field[read->field].size;
    for (int y = 0; y < read->cells.height; y++, next += row_bytes) {
      memcpy((char *)read->to + y * pitch, next, row_bytes);
    }
  }
  return WAVESIM_OK;
}

wavesim_status ws_engine_read_all(ws_engine *engine, const ws_read *reads, int count,
                                  wavesim_error *error) {
  size_t bytes = 0;
  for (int i = 0; i < count; i++) bytes += reads[i].cells.height * row_bytes_of(engine, &reads[i]);
  if (engine->pinned && bytes <= WS_PINNED_BYTES) {
    return read_through_pinned(engine, reads, count, error);
  }
  for (const ws_read *read = reads; read < reads + count; read++) {
    ws_engine_queue_read(engine, read->which, read->field, read->cells, read->to, read->pitch);
  }
  return engine->device.backend->wait(engine->device.handle, error);
}
