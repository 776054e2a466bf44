#include "kernels/engine/passes.h"

#include "kernels/engine/faults.h"

static int64_t end_of(const ws_engine *engine) {
  return engine->layout.first_step + engine->layout.steps;
}

// Where a slab's pass that produces `step` ends. Only a window's first pass may be short.
static int64_t slab_pass_end(const ws_engine *engine, int64_t step) {
  return step + (end_of(engine) - step) % engine->traits.pass_steps;
}

// The step of the window after which `fault` is injected.
static int64_t fault_step(const ws_engine *engine, const ws_injection *fault) {
  const ws_layout *layout = &engine->layout;
  const int64_t step =
      WS_MIN(WS_MAX(fault->step, layout->first_step + 1), layout->first_step + layout->steps);
  const bool after = fault->kind <= WS_FAULT_MISCOMPUTE || fault->kind == WS_FAULT_TABLE;
  if (!ws_is_slab(engine->problem)) return after ? step : step - 1;
  const int64_t end = slab_pass_end(engine, step);
  return after ? end : WS_MAX(end - engine->traits.pass_steps, layout->first_step);
}

// The passes that move the head from `step` to `end`. Counts their tile steps as due, and updates
// which copy is the head.
static ws_passes plan_passes(ws_engine *engine, int64_t step, int64_t end) {
  const ws_layout *layout = &engine->layout;
  char **state = engine->state;
  ws_passes passes = {.first_step = step, .steps = end - step, .from = state[WS_HEAD]};
  for (int i = 0, spare = 0; i < 3; i++) {
    if (engine->copy[i].memory != state[WS_BASE]) passes.to[spare++] = engine->copy[i].memory;
  }
  if (passes.to[0] == passes.from) {
    passes.to[0] = passes.to[1];
    passes.to[1] = state[WS_HEAD];
  }
  const int64_t count = ws_pass_count(layout, &passes);
  engine->tile_steps_due += (uint64_t)(ws_tile_count(layout) * passes.steps);
  engine->last_pass_step = ws_pass_step(layout, &passes, count, count - 1);
  state[WS_BEFORE_LAST_PASS] = count == 1 ? state[WS_HEAD] : passes.to[count & 1];
  state[WS_HEAD] = passes.to[(count - 1) & 1];
  return passes;
}

// A window in progress. After the device fails, passes are skipped and exchanges continue.
typedef struct {
  ws_engine *engine;
  const ws_injections *faults;
  bool stalled;
  wavesim_status failure;  // the device's first failure
  wavesim_error why;
} stepper;

static void record_status(stepper *self, wavesim_status status, const wavesim_error *error) {
  if (status == WAVESIM_OK || self->failure != WAVESIM_OK) return;
  self->failure = status;
  self->why = *error;
  self->stalled = true;
}

static void advance(stepper *self, ws_passes passes, ws_part part) {
  const ws_engine *engine = self->engine;
  passes.part = part;
  if (self->stalled || ws_part_tiles(&engine->layout, part) == 0) return;
  engine->device.backend->advance(engine->device.handle, &engine->layout, &passes);
}

static void inject_at(stepper *self, int64_t step) {
  for (int i = 0; i < self->faults->count && self->failure == WAVESIM_OK; i++) {
    const ws_injection *fault = &self->faults->list[i];
    if (fault_step(self->engine, fault) != step) continue;
    wavesim_error error;
    record_status(self, ws_apply_fault(self->engine, fault, &self->stalled, &error), &error);
  }
}

// The first step after `step` at which a fault is due, or INT64_MAX.
static int64_t next_fault(const stepper *self, int64_t step) {
  int64_t next = INT64_MAX;
  for (int i = 0; i < self->faults->count; i++) {
    const int64_t due = fault_step(self->engine, &self->faults->list[i]);
    if (due > step) next = WS_MIN(next, due);
  }
  return next;
}

static void step_alone(stepper *self) {
  const int64_t end = end_of(self->engine);
  int64_t step = self->engine->layout.first_step;
  for (inject_at(self, step); step < end; inject_at(self, step)) {
    const int64_t next = WS_MIN(next_fault(self, step), end);
    advance(self, plan_passes(self->engine, step, next), WS_PART_WHOLE);
    step = next;
  }
}

// Exchanges the ghost rows of the head, which is at `step`. Meanwhile runs the interior of `pass`,
// unless that is NULL. The window's last state needs its ghost rows only for the energy.
static wavesim_status exchange(stepper *self, int64_t step, const ws_passes *pass,
                               wavesim_error *error) {
  ws_engine *engine = self->engine;
  const bool will_be_loaded = step < end_of(engine), queues = engine->device.backend->queues;
  record_status(self, ws_halo_fetch(&engine->halo, engine->state[WS_HEAD], error), error);
  if (pass && queues) advance(self, *pass, WS_PART_INTERIOR);
  WS_TRY(ws_halo_send(&engine->halo, will_be_loaded, error));
  if (pass && !queues) advance(self, *pass, WS_PART_INTERIOR);
  return ws_halo_receive(&engine->halo, engine->state[WS_HEAD], will_be_loaded, error);
}

// The base's ghost rows are fetched afresh, so a rollback depends on own rows alone.
static wavesim_status step_with_neighbours(stepper *self, wavesim_error *error) {
  ws_engine *engine = self->engine;
  int64_t step = engine->layout.first_step;
  inject_at(self, step);
  WS_TRY(exchange(self, step, NULL, error));
  while (step < end_of(engine)) {
    const int64_t next = slab_pass_end(engine, step + 1);
    const ws_passes pass = plan_passes(engine, step, next);
    // A fault in a pass's output must reach the neighbours too, so it comes before the exchange.
    const bool is_faulty = next_fault(self, step) == next;
    advance(self, pass, is_faulty ? WS_PART_WHOLE : WS_PART_BOUNDARY);
    inject_at(self, next);
    WS_TRY(exchange(self, next, is_faulty ? NULL : &pass, error));
    step = next;
  }
  return WAVESIM_OK;
}

wavesim_status ws_take_steps(ws_engine *engine, const ws_window *window, wavesim_status so_far,
                             wavesim_error *error) {
  stepper self = {.engine = engine, .faults = &window->faults};
  record_status(&self, so_far, error);
  engine->state[WS_HEAD] = engine->state[WS_BASE];
  engine->tile_steps_due = 0;
  ws_halo_begin(&engine->halo, engine->layout.checked);
  if (ws_is_slab(engine->problem)) {
    WS_TRY(step_with_neighbours(&self, error));
  } else {
    step_alone(&self);
  }
  if (self.failure != WAVESIM_OK) *error = self.why;
  return self.failure;
}
