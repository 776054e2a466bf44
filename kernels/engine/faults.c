#include "kernels/engine/faults.h"

#include "kernels/bits.h"

// A number below `limit`.
static int64_t draw(uint64_t *seed, int64_t limit) {
  return (int64_t)(ws_next_random(seed) % (uint64_t)limit);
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

// One of the fields in [first, end) that the layout has, or -1.
static int draw_field(const ws_layout *layout, int first, int end, uint64_t seed) {
  int present[WS_FIELDS], count = 0;
  for (int field = first; field < end; field++) {
    if (layout->field[field].width > 0) present[count++] = field;
  }
  return count > 0 ? present[draw(&seed, count)] : -1;
}

// Picks one byte of a constant table, of a segment's table, of the base or of the head. The head is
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
  const int field = draw_field(layout, 0, WS_FIELDS, ws_next_random(seed));
  const cell target = draw_cell(layout, engine->state[group == 2 ? WS_BASE : WS_HEAD], field, seed);
  return target.address + draw(seed, target.size);
}

static wavesim_status flip_bit(ws_engine *engine, char *address, uint64_t *seed,
                               wavesim_error *error) {
  uint8_t byte;
  WS_TRY(ws_device_copy(&engine->device, &byte, address, 1, error));
  byte ^= (uint8_t)(1 << draw(seed, 8));
  return ws_device_copy(&engine->device, address, &byte, 1, error);
}

static wavesim_status flip_work_list(ws_engine *engine, uint64_t seed, wavesim_error *error) {
  const ws_constants *lists = &engine->constants[WS_WORK_LISTS];
  if (lists->bytes == 0) return WAVESIM_OK;
  return flip_bit(engine, lists->buffer.memory + draw(&seed, (int64_t)lists->bytes), &seed, error);
}

static uint64_t draw_bit(uint64_t *seed, int size) {
  return (uint64_t)1 << draw(seed, 8L * size);
}

// Flips `bits` of a number, or without any makes it a NaN. Changes `seal`, which counts the number
// `times` times, as if a kernel had computed that.
static wavesim_status replace(ws_engine *engine, cell target, uint64_t bits, uint64_t *seal,
                              uint64_t times, wavesim_error *error) {
  const ws_device *device = &engine->device;
  uint64_t right = 0, sum;
  WS_TRY(ws_device_copy(device, &right, target.address, (size_t)target.size, error));
  WS_TRY(ws_device_copy(device, &sum, seal, sizeof sum, error));
  const uint64_t wrong = bits ? right ^ bits : UINT64_MAX >> (65 - 8 * target.size);
  sum += (ws_seal(wrong) - ws_seal(right)) * times;
  WS_TRY(ws_device_copy(device, target.address, &wrong, (size_t)target.size, error));
  return ws_device_copy(device, seal, &sum, sizeof sum, error);
}

// The primary and the driven field get at least half of the faults.
static int draw_evolved_field(const ws_layout *layout, uint64_t *seed) {
  const int usual = draw(seed, 2) == 0 ? WS_PRIMARY : layout->driven;
  uint64_t other = ~*seed;
  const int any = draw(&other, 2) ? usual : draw_field(layout, 0, WS_EVOLVED_FIELDS, other);
  return any == WS_PRIMARY || any == layout->driven ? usual : any;
}

// Changes one number of the head, as if the pass had computed it so.
static wavesim_status miscompute(ws_engine *engine, const ws_injection *fault,
                                 wavesim_error *error) {
  const ws_layout *layout = &engine->layout;
  uint64_t seed = fault->seed;
  const bool nan = fault->kind == WS_FAULT_NAN;
  const int field = nan ? WS_PRIMARY : draw_evolved_field(layout, &seed);
  const cell target = draw_cell(layout, engine->state[WS_HEAD], field, &seed);
  int columns, rows;
  WS_TRY(ws_device_copy(&engine->device, &columns,
                        ws_index_map_of(layout, field, 0)->readers + target.x, sizeof columns,
                        error));
  WS_TRY(ws_device_copy(&engine->device, &rows,
                        ws_index_map_of(layout, field, 1)->readers + target.y, sizeof rows, error));
  return replace(engine, target, nan ? 0 : draw_bit(&seed, target.size), &layout->counters->balance,
                 (uint64_t)columns * (uint64_t)rows, error);
}

// Strikes the sum half of the time, and otherwise one of the sketches, which lie side by side.
static wavesim_status flip_check(ws_engine *engine, uint64_t seed, wavesim_error *error) {
  if (engine->layout.stretch == 0) return WAVESIM_OK;
  const int field = draw_evolved_field(&engine->layout, &seed);
  const cell number = draw_cell(&engine->layout, engine->sum.memory, field, &seed);
  char *sketches = (char *)engine->sketches.state.sum;
  char *address = draw(&seed, 2)
                      ? number.address + draw(&seed, number.size)
                      : sketches + draw(&seed, (char *)engine->sketches.residuals - sketches);
  return flip_bit(engine, address, &seed, error);
}

static int64_t clamp(int64_t value, int64_t low, int64_t high) {
  return WS_MIN(WS_MAX(value, low), high);
}

static int64_t step_in_segment(const ws_layout *layout, int64_t step) {
  return clamp(step, layout->first_step + 1, layout->first_step + layout->steps);
}

typedef struct {
  ws_table table;  // WS_TABLES if the segment has no entry to strike
  cell place;
  uint64_t bits;
} wrong_entry;

// Picks a table, and an entry in its row for the fault's step or else in the nearest row.
static wrong_entry draw_entry(const ws_engine *engine, const ws_injection *fault) {
  const ws_layout *layout = &engine->layout;
  const int64_t step = step_in_segment(layout, fault->step);
  const int64_t forced = step - 1 - layout->active_step;
  const int64_t sample = step / layout->sample_every - layout->first_sample;
  const struct {
    int64_t row, rows;
    int size;
  } tables[WS_TABLES] = {
      [WS_TABLE_WAVELETS] = {forced, layout->active_steps, WS_FLOAT64},
      [WS_TABLE_FORCES] = {forced, layout->active_steps, (int)layout->precision},
      [WS_TABLE_PHASORS] = {step - 1 - layout->first_step, layout->steps, WS_FLOAT64},
      [WS_TABLE_PROBES] = {sample, sample < 0 ? 0 : layout->samples, (int)layout->precision},
      [WS_TABLE_TRACES] = {sample, layout->samples, (int)layout->precision},
  };
  uint64_t seed = fault->seed;
  for (int tries = 0; tries < 64; tries++) {
    const ws_table t = (ws_table)draw(&seed, WS_TABLES);
    const int64_t bytes = (int64_t)ws_table_bytes(layout, t), rows = tables[t].rows;
    if (bytes == 0 || rows == 0) continue;
    const int size = tables[t].size;
    char *row = engine->table[t] + clamp(tables[t].row, 0, rows - 1) * (bytes / rows);
    const cell place = {.address = row + draw(&seed, bytes / rows / size) * size, .size = size};
    return (wrong_entry){t, place, draw_bit(&seed, size)};
  }
  return (wrong_entry){.table = WS_TABLES};
}

// The passes write the probes, so those are struck afterwards. See tables.h for the other tables.
static wavesim_status miscompute_probe(ws_engine *engine, const ws_injection *fault,
                                       wavesim_error *error) {
  const wrong_entry entry = draw_entry(engine, fault);
  if (entry.table != WS_TABLE_PROBES) return WAVESIM_OK;
  return replace(engine, entry.place, entry.bits, &engine->layout.counters->tables_written, 1,
                 error);
}

static void choose_wrong_sum(ws_engine *engine, const ws_injection *fault) {
  ws_layout *layout = &engine->layout;
  uint64_t seed = fault->seed;
  const int field = draw_field(layout, WS_PEAK, WS_FIELDS, ~seed);
  if (field < 0) return;
  char *state = engine->state[WS_BASE];
  layout->wrong.map_step = WS_MAX(step_in_segment(layout, fault->step),
                                  WS_MAX(layout->map_from[0], layout->map_from[1]));
  layout->wrong.map_offset = draw_cell(layout, state, field, &seed).address - state;
  layout->wrong.map_bits = draw_bit(&seed, WS_FLOAT64);
}

void ws_choose_wrong_numbers(ws_engine *engine, const ws_injections *faults) {
  ws_wrong_numbers *wrong = &engine->layout.wrong;
  *wrong = (ws_wrong_numbers){0};
  for (const ws_injection *fault = faults->list; fault < faults->list + faults->count; fault++) {
    if (fault->kind == WS_FAULT_MAP) choose_wrong_sum(engine, fault);
    if (fault->kind == WS_FAULT_RESIDENT) {
      wrong->strikes_chip = true;
      wrong->chip_step = step_in_segment(&engine->layout, fault->step);
      wrong->chip_seed = fault->seed;
    }
    if (fault->kind != WS_FAULT_TABLE) continue;
    const wrong_entry entry = draw_entry(engine, fault);
    wrong->entry = entry.place.address;
    wrong->entry_bits = entry.bits;
  }
}

void ws_miscompute_constant(ws_engine *engine, int set) {
  const ws_constants *constants = &engine->constants[set];
  uint64_t seed = engine->options.seed;
  if (!engine->options.miscomputes || draw(&seed, WS_WORK_LISTS) != set) return;
  engine->options.miscomputes = false;
  int64_t t;
  do {
    t = draw(&seed, constants->count);
  } while (!constants->table[t].owned || constants->table[t].bytes == 0);
  const int64_t bit = draw(&seed, 8 * (int64_t)constants->table[t].bytes);
  ((uint8_t *)constants->table[t].owned)[bit / 8] ^= (uint8_t)(1 << bit % 8);
}

wavesim_status ws_apply_fault(ws_engine *engine, const ws_injection *fault, wavesim_error *error) {
  uint64_t seed = fault->seed;
  switch (fault->kind) {
  case WS_FAULT_FLIP:
    return flip_bit(engine, draw_byte(engine, &seed), &seed, error);
  case WS_FAULT_WORKLIST:
    return flip_work_list(engine, seed, error);
  case WS_FAULT_CHECK:
    return flip_check(engine, seed, error);
  case WS_FAULT_TABLE:
    return miscompute_probe(engine, fault, error);
  case WS_FAULT_MAP:  // ws_choose_wrong_numbers has set these up
  case WS_FAULT_RESIDENT:
    return WAVESIM_OK;
  case WS_FAULT_NAN:
  case WS_FAULT_MISCOMPUTE:
    return miscompute(engine, fault, error);
  case WS_FAULT_STALL:
    engine->is_stalled = true;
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
