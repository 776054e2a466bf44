#include "kernels/engine/faults.h"

#include "kernels/bits.h"

// A number below `limit`, from SplitMix64.
static int64_t draw(uint64_t *seed, int64_t limit) {
  *seed += 0x9e3779b97f4a7c15U;
  return (int64_t)(ws_mix(*seed) % (uint64_t)limit);
}

typedef struct {
  char *address;
  int size;
  int x, y;
} cell;

static cell draw_cell(const ws_layout *layout, char *state, int field, uint64_t *seed) {
  const ws_field_layout *place = &layout->field[field];
  const int x = (int)draw(seed, place->width), own_rows = place->own_end - place->own_begin;
  const int64_t row = draw(seed, (int64_t)layout->shots * own_rows);
  const int y = place->own_begin + (int)(row % own_rows);
  state += row / own_rows * layout->shot_bytes;
  return (cell){state + place->offset + (y * place->pitch + x) * place->size, place->size, x, y};
}

// Picks one byte of a constant table, of a window's table, of the base or of the head. The head is
// picked half of the time, since it is what every pass writes.
static char *draw_byte(const ws_engine *engine, uint64_t *seed) {
  const ws_layout *layout = &engine->layout;
  const int64_t group = draw(seed, 6);
  for (int tries = 0; tries < 64; tries++) {
    if (group == 0) {
      const ws_constants *set = engine->constants;
      int64_t t = draw(seed, set[WS_MEDIUM_CONSTANTS].count + set[WS_SHOT_CONSTANTS].count);
      if (t >= set->count) t -= set++->count;
      const int64_t bytes = (int64_t)set->table[t].bytes;
      if (bytes > 0) return set->buffer.memory + set->table[t].offset + draw(seed, bytes);
    } else if (group == 1) {
      const ws_table t = (ws_table)draw(seed, WS_SEALED_TABLES);
      const int64_t bytes = (int64_t)ws_table_bytes(layout, t);
      if (bytes > 0) return engine->table[t] + draw(seed, bytes);
    }
  }
  int field;
  do {
    field = (int)draw(seed, WS_FIELDS);
  } while (layout->field[field].width == 0);
  const cell target = draw_cell(layout, engine->state[group == 2 ? WS_BASE : WS_HEAD], field, seed);
  return target.address + draw(seed, target.size);
}

static wavesim_status flip(ws_engine *engine, uint64_t seed, wavesim_error *error) {
  char *address = draw_byte(engine, &seed);
  uint8_t byte;
  WS_TRY(ws_device_copy(&engine->device, &byte, address, 1, error));
  byte ^= (uint8_t)(1 << draw(&seed, 8));
  return ws_device_copy(&engine->device, address, &byte, 1, error);
}

// Changes one number of the head's primary or driven field, and changes the balance as if the pass
// had computed that number.
static wavesim_status miscompute(ws_engine *engine, const ws_injection *fault,
                                 wavesim_error *error) {
  const ws_layout *layout = &engine->layout;
  uint64_t seed = fault->seed;
  const bool nan = fault->kind == WS_FAULT_NAN;
  const int field = nan || draw(&seed, 2) == 0 ? WS_PRIMARY : layout->driven;
  const cell target = draw_cell(layout, engine->state[WS_HEAD], field, &seed);
  uint64_t right = 0, balance;
  int columns, rows;
  WS_TRY(ws_device_copy(&engine->device, &right, target.address, (size_t)target.size, error));
  WS_TRY(
      ws_device_copy(&engine->device, &balance, &layout->counters->balance, sizeof balance, error));
  WS_TRY(ws_device_copy(&engine->device, &columns,
                        ws_index_map_of(layout, field, 0)->readers + target.x, sizeof columns,
                        error));
  WS_TRY(ws_device_copy(&engine->device, &rows,
                        ws_index_map_of(layout, field, 1)->readers + target.y, sizeof rows, error));
  const int bits = 8 * target.size;
  const uint64_t wrong = nan ? UINT64_MAX >> (65 - bits) : right ^ (uint64_t)1 << draw(&seed, bits);
  balance += (ws_seal(wrong) - ws_seal(right)) * (uint64_t)columns * (uint64_t)rows;
  WS_TRY(ws_device_copy(&engine->device, target.address, &wrong, (size_t)target.size, error));
  return ws_device_copy(&engine->device, &layout->counters->balance, &balance, sizeof balance,
                        error);
}

wavesim_status ws_apply_fault(ws_engine *engine, const ws_injection *fault, bool *stalled,
                              wavesim_error *error) {
  switch (fault->kind) {
  case WS_FAULT_FLIP:
    return flip(engine, fault->seed, error);
  case WS_FAULT_NAN:
  case WS_FAULT_MISCOMPUTE:
    return miscompute(engine, fault, error);
  case WS_FAULT_STALL:
    *stalled = true;
    return WAVESIM_OK;
  case WS_FAULT_DEFECT:
    engine->layout.stencil.aspect *= 1 - 0x1p-12;
    return WAVESIM_OK;
  case WS_FAULT_HANG:
  case WS_FAULT_CRASH:
    engine->device.backend->hang_or_crash(engine->device.handle, fault->kind);
    return WAVESIM_OK;
  case WS_FAULT_HALO:
    engine->halo.corrupt = true;
    engine->halo.seed = fault->seed;
    return WAVESIM_OK;
  default:
    return WS_FAIL(error, WS_DEVICE_FAILED, "the device has stopped responding");
  }
}
