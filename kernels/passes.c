// The passes of a window: which copies of the state they go through, where they stop for damage,
// and in a slab how they interleave with the exchanges.
#include "kernels/engine_parts.h"

static int64_t end_of(const ws_engine *engine) {
  return engine->job.first_step + engine->job.steps;
}

// The passes that move the head from `step` to `end`. Books them as due, and moves the moments on.
static ws_passes plan_passes(ws_engine *engine, int64_t step, int64_t end) {
  const ws_job *job = &engine->job;
  char **moment = engine->moment;
  ws_passes passes = {.first_step = step, .steps = end - step, .from = moment[WS_HEAD]};
  for (int i = 0, spare = 0; i < 3; i++) {
    if (engine->copy[i] != moment[WS_BASE]) passes.to[spare++] = engine->copy[i];
  }
  if (passes.to[0] == passes.from) {
    passes.to[0] = passes.to[1];
    passes.to[1] = moment[WS_HEAD];
  }
  const int64_t count = ws_pass_count(job, &passes);
  engine->tile_steps_due += (uint64_t)(ws_tile_count(job) * passes.steps);
  engine->last_pass_step = ws_pass_step(job, &passes, count, count - 1);
  moment[WS_BEFORE_LAST_PASS] = count == 1 ? moment[WS_HEAD] : passes.to[count & 1];
  moment[WS_HEAD] = passes.to[(count - 1) & 1];
  return passes;
}

// A window on its way. A device that fails counts as stalled, and the steps go on without it.
typedef struct {
  ws_engine *engine;
  const ws_damages *damages;
  bool stalled;
  wavesim_status failure;  // the device's first
  wavesim_error why;
} march;

static void note(march *self, wavesim_status status, const wavesim_error *error) {
  if (status == WAVESIM_OK || self->failure != WAVESIM_OK) return;
  self->failure = status;
  self->why = *error;
  self->stalled = true;
}

static void advance(march *self, ws_passes passes, ws_part part) {
  const ws_engine *engine = self->engine;
  passes.part = part;
  if (self->stalled || ws_part_tiles(&engine->job, part) == 0) return;
  engine->backend->advance(engine->device, &engine->job, &passes);
}

static void suffer_at(march *self, int64_t step) {
  for (int i = 0; i < self->damages->count && self->failure == WAVESIM_OK; i++) {
    const ws_damage *damage = &self->damages->list[i];
    if (ws_damage_step(self->engine, damage) != step) continue;
    wavesim_error error;
    note(self, ws_engine_suffer(self->engine, damage, &self->stalled, &error), &error);
  }
}

// The first step after `step` at which damage is due, or INT64_MAX.
static int64_t next_damage(const march *self, int64_t step) {
  int64_t next = INT64_MAX;
  for (int i = 0; i < self->damages->count; i++) {
    const int64_t due = ws_damage_step(self->engine, &self->damages->list[i]);
    if (due > step) next = WS_MIN(next, due);
  }
  return next;
}

static void march_alone(march *self) {
  const int64_t end = end_of(self->engine);
  int64_t step = self->engine->job.first_step;
  for (suffer_at(self, step); step < end; suffer_at(self, step)) {
    const int64_t next = WS_MIN(next_damage(self, step), end);
    advance(self, plan_passes(self->engine, step, next), WS_PART_WHOLE);
    step = next;
  }
}

// Exchanges the ghost rows of the head, which is of `step`. Meanwhile takes the core of `pass`, if
// there is one. The window's last state needs its ghost rows only for the energy.
static wavesim_status exchange(march *self, int64_t step, const ws_passes *pass,
                               wavesim_error *error) {
  ws_engine *engine = self->engine;
  const bool booked = step < end_of(engine), queues = engine->backend->queues;
  note(self, ws_halo_fetch(engine, engine->moment[WS_HEAD], error), error);
  if (pass && queues) advance(self, *pass, WS_PART_CORE);
  WS_TRY(ws_halo_send(engine, booked, error));
  if (pass && !queues) advance(self, *pass, WS_PART_CORE);
  return ws_halo_receive(engine, engine->moment[WS_HEAD], booked, error);
}

// The base's ghost rows are fetched afresh, so a rollback depends on own rows alone.
static wavesim_status march_with_neighbours(march *self, wavesim_error *error) {
  ws_engine *engine = self->engine;
  int64_t step = engine->job.first_step;
  suffer_at(self, step);
  WS_TRY(exchange(self, step, NULL, error));
  while (step < end_of(engine)) {
    const int64_t next = ws_slab_pass_end(engine, step + 1);
    const ws_passes pass = plan_passes(engine, step, next);
    // Damage to a pass's output must reach the neighbours too, so it comes before the exchange.
    const bool damaged = next_damage(self, step) == next;
    advance(self, pass, damaged ? WS_PART_WHOLE : WS_PART_RIM);
    suffer_at(self, next);
    WS_TRY(exchange(self, next, damaged ? NULL : &pass, error));
    step = next;
  }
  return WAVESIM_OK;
}

int64_t ws_slab_pass_end(const ws_engine *engine, int64_t step) {
  return step + (end_of(engine) - step) % engine->traits.pass_steps;
}

wavesim_status ws_engine_take_steps(ws_engine *engine, const ws_window *window,
                                    wavesim_status so_far, wavesim_error *error) {
  march self = {.engine = engine, .damages = &window->damage};
  note(&self, so_far, error);
  engine->moment[WS_HEAD] = engine->moment[WS_BASE];
  engine->tile_steps_due = 0;
  ws_halo_begin(&engine->halo, engine->job.checked);
  if (ws_is_slab(engine->problem)) {
    WS_TRY(march_with_neighbours(&self, error));
  } else {
    march_alone(&self);
  }
  if (self.failure != WAVESIM_OK) *error = self.why;
  return self.failure;
}
