// Does to an engine what a faulty machine would.
#include "kernels/bits.h"
#include "kernels/engine_parts.h"

int64_t ws_damage_step(const ws_engine *engine, const ws_damage *damage) {
  const ws_job *job = &engine->job;
  const int64_t step =
      WS_MIN(WS_MAX(damage->step, job->first_step + 1), job->first_step + job->steps);
  const bool after = damage->kind <= WS_DAMAGE_MISCOMPUTE;
  if (!ws_is_slab(engine->problem)) return after ? step : step - 1;
  const int64_t end = ws_slab_pass_end(engine, step);
  return after ? end : WS_MAX(end - engine->traits.pass_steps, job->first_step);
}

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

static cell draw_cell(const ws_job *job, char *state, int field, uint64_t *seed) {
  const ws_placement *place = &job->field[field];
  const int x = (int)draw(seed, place->width), own_rows = place->own_end - place->own_begin;
  const int64_t row = draw(seed, (int64_t)job->shots * own_rows);
  const int y = place->own_begin + (int)(row % own_rows);
  state += row / own_rows * job->shot_bytes;
  return (cell){state + place->offset + (y * place->pitch + x) * place->size, place->size, x, y};
}

// One byte of any array: the head and the base by field, the constants by table, the window's
// tables. The head is picked half of the time, as it is what changes with every pass.
static char *draw_byte(const ws_engine *engine, uint64_t *seed) {
  const ws_job *job = &engine->job;
  const int64_t group = draw(seed, 6);
  for (int tries = 0; tries < 64; tries++) {
    if (group == 0) {
      const int64_t t = draw(seed, engine->constants.count);
      const int64_t bytes = (int64_t)engine->constants.table[t].bytes;
      if (bytes > 0) {
        return engine->constants.block + engine->constants.table[t].offset + draw(seed, bytes);
      }
    } else if (group == 1) {
      const ws_table t = (ws_table)draw(seed, WS_SEALED_TABLES);
      const int64_t bytes = (int64_t)ws_table_bytes(job, t);
      if (bytes > 0) return (char *)engine->table[t] + draw(seed, bytes);
    }
  }
  int field;
  do {
    field = (int)draw(seed, WS_FIELDS);
  } while (job->field[field].width == 0);
  const cell victim = draw_cell(job, engine->moment[group == 2 ? WS_BASE : WS_HEAD], field, seed);
  return victim.address + draw(seed, victim.size);
}

static wavesim_status flip(ws_engine *engine, uint64_t seed, wavesim_error *error) {
  char *address = draw_byte(engine, &seed);
  uint8_t byte;
  WS_TRY(ws_engine_move(engine, &byte, address, 1, error));
  byte ^= (uint8_t)(1 << draw(&seed, 8));
  return ws_engine_move(engine, address, &byte, 1, error);
}

// Changes one number of p or v in the head, and the ledger as the pass would have if it had
// computed that number itself.
static wavesim_status miscompute(ws_engine *engine, const ws_damage *damage, wavesim_error *error) {
  const ws_job *job = &engine->job;
  uint64_t seed = damage->seed;
  const bool nan = damage->kind == WS_DAMAGE_NAN;
  const int field = nan ? WS_P : (int)draw(&seed, 2);
  const cell victim = draw_cell(job, engine->moment[WS_HEAD], field, &seed);
  uint64_t right = 0, balance;
  int columns, rows;
  WS_TRY(ws_engine_move(engine, &right, victim.address, (size_t)victim.size, error));
  WS_TRY(ws_engine_move(engine, &balance, &job->ledger->balance, sizeof balance, error));
  WS_TRY(ws_engine_move(engine, &columns, ws_ruler_of(job, field, 0)->readers + victim.x,
                        sizeof columns, error));
  WS_TRY(ws_engine_move(engine, &rows, ws_ruler_of(job, field, 1)->readers + victim.y, sizeof rows,
                        error));
  const int bits = 8 * victim.size;
  const uint64_t wrong = nan ? UINT64_MAX >> (65 - bits) : right ^ (uint64_t)1 << draw(&seed, bits);
  balance += (ws_seal(wrong) - ws_seal(right)) * (uint64_t)columns * (uint64_t)rows;
  WS_TRY(ws_engine_move(engine, victim.address, &wrong, (size_t)victim.size, error));
  return ws_engine_move(engine, &job->ledger->balance, &balance, sizeof balance, error);
}

wavesim_status ws_engine_suffer(ws_engine *engine, const ws_damage *damage, bool *stalled,
                                wavesim_error *error) {
  switch (damage->kind) {
  case WS_DAMAGE_FLIP:
    return flip(engine, damage->seed, error);
  case WS_DAMAGE_NAN:
  case WS_DAMAGE_MISCOMPUTE:
    return miscompute(engine, damage, error);
  case WS_DAMAGE_STALL:
    *stalled = true;
    return WAVESIM_OK;
  case WS_DAMAGE_DEFECT:
    engine->job.stencil.aspect *= 1 - 0x1p-12;
    return WAVESIM_OK;
  case WS_DAMAGE_HANG:
  case WS_DAMAGE_CRASH:
    engine->backend->suffer(engine->device, damage->kind);
    return WAVESIM_OK;
  case WS_DAMAGE_HALO:
    engine->halo.spoil = true;
    engine->halo.seed = damage->seed;
    return WAVESIM_OK;
  default:
    return WS_FAIL(error, WS_DEVICE_FAILED, "the device has stopped responding");
  }
}
