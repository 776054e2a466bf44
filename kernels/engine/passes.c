#include "kernels/engine/passes.h"

#include "kernels/engine/faults.h"
#include "kernels/engine/sum.h"

static int64_t end_of(const ws_engine *engine) {
  return engine->layout.first_step + engine->layout.steps;
}

void ws_plan_segment(ws_engine *engine, int64_t first_step, int64_t steps) {
  ws_layout *layout = &engine->layout;
  const int64_t end = first_step + steps;
  layout->first_step = first_step;
  layout->steps = steps;
  layout->first_sample = ws_divide_down(first_step, layout->sample_every) + 1;
  layout->samples = ws_divide_down(end, layout->sample_every) + 1 - layout->first_sample;

  // Summed wavelets include those of later stretches.
  const int64_t ahead = WS_MAX(layout->summed_stretches - 1, 0) * layout->stretch;
  int64_t active_from = end, active_to = first_step;
  for (int64_t s = 0; s < layout->source_count; s++) {
    const ws_wavelet *wavelet = &engine->problem->sources.wavelets[s];
    if (wavelet->first_step >= end + ahead || wavelet->end_step <= first_step) continue;
    // Starts one step before the wavelet, to record the driven field that the work of its first
    // force needs.
    active_from = WS_MIN(active_from, WS_MAX(wavelet->first_step - ahead, first_step + 1) - 1);
    active_to = WS_MAX(active_to, WS_MIN(wavelet->end_step, end));
  }
  layout->active_step = active_from;
  layout->active_steps = WS_MAX(active_to - active_from, 0);
}

static bool is_summing(const ws_engine *engine) {
  return engine->layout.stretch > 0 && engine->layout.summed_stretches == 0;
}

// Traces that superposition cannot add up are checked against the state, which it does cover.
// A slab without receivers must still stop where its neighbours do.
static bool compares_probes(const ws_engine *engine) {
  return is_summing(engine) && engine->sketches.stretch_samples == 0 &&
         (engine->layout.points[WS_PROBES].count > 0 || ws_is_slab(engine->problem));
}

// The frames that the backend records within its passes, or NULL.
static const ws_frames *frames_for_backend(const ws_engine *engine) {
  const ws_recording *recording = engine->recording;
  const bool can = recording && engine->traits.records_frames && recording->frames.count > 0 &&
                   recording->frames.fields == 1U << engine->layout.driven;
  return can ? &recording->frames : NULL;
}

static int64_t next_recording_stop(const ws_engine *engine, int64_t step) {
  if (!engine->recording) return INT64_MAX;
  const ws_forcing *forcing = &engine->recording->forcing;
  const int64_t forced = forcing->apply ? forcing->next_step(forcing->context, step) : INT64_MAX;
  if (frames_for_backend(engine)) return forced;
  return WS_MIN(forced, ws_next_frame_step(&engine->recording->frames, step));
}

// The first step from `step` on at which a pass must end, because the state is needed in memory.
static int64_t next_stop(const ws_engine *engine, int64_t step) {
  const ws_layout *layout = &engine->layout;
  int64_t stop = WS_MIN(end_of(engine), next_recording_stop(engine, step));
  if (is_summing(engine) && !engine->traits.adds_terms) {
    stop = WS_MIN(stop, engine->base_step + ws_round_up(step - engine->base_step, layout->stretch));
  }
  return compares_probes(engine) ? WS_MIN(stop, ws_round_up(step, layout->sample_every)) : stop;
}

// Where a slab's pass that produces `step` ends. Only the first pass after a stop may be short.
static int64_t slab_pass_end(const ws_engine *engine, int64_t step) {
  return step + (next_stop(engine, step) - step) % engine->traits.pass_steps;
}

// The step of the segment after which `fault` is injected.
static int64_t fault_step(const ws_engine *engine, const ws_injection *fault) {
  const int64_t first = engine->layout.first_step;
  int64_t step = WS_MIN(WS_MAX(fault->step, first + 1), end_of(engine));
  if (fault->kind == WS_FAULT_TABLE)
    step = WS_MAX(step - step % engine->layout.sample_every, first + 1);
  const bool after = fault->kind <= WS_FAULT_MISCOMPUTE || fault->kind == WS_FAULT_TABLE;
  if (!ws_is_slab(engine->problem)) return after ? step : step - 1;
  if (after) return slab_pass_end(engine, step);
  do {
    step--;
  } while (step > first && slab_pass_end(engine, step) != step);
  return step;
}

// The passes that move the head from `step` to `end`. Counts their tile steps as due, and updates
// which copy is the head.
static ws_passes plan_passes(ws_engine *engine, int64_t step, int64_t end) {
  const ws_layout *layout = &engine->layout;
  char **state = engine->state;
  const bool swaps = engine->written[0] == state[WS_HEAD];
  const ws_passes passes = {.first_step = step,
                            .steps = end - step,
                            .from = state[WS_HEAD],
                            .to = {engine->written[swaps], engine->written[!swaps]}};
  const int64_t count = ws_pass_count(layout, &passes);
  engine->tile_steps_due += (uint64_t)(ws_tile_count(layout) * passes.steps);
  engine->last_pass_step = ws_pass_step(layout, &passes, count, count - 1);
  state[WS_BEFORE_LAST_PASS] = count == 1 ? state[WS_HEAD] : passes.to[count & 1];
  state[WS_HEAD] = passes.to[(count - 1) & 1];
  return passes;
}

// A segment in progress. After the device fails, passes are skipped and exchanges continue.
typedef struct {
  ws_engine *engine;
  const ws_injections *faults;
  wavesim_status failure;  // the device's first failure
  wavesim_error why;
} stepper;

static void record_status(stepper *self, wavesim_status status, const wavesim_error *error) {
  if (status == WAVESIM_OK || self->failure != WAVESIM_OK) return;
  self->failure = status;
  self->why = *error;
  self->engine->is_stalled = true;
}

static void advance(stepper *self, ws_passes passes, ws_part part) {
  const ws_engine *engine = self->engine;
  const ws_window_sum sum = {&engine->sketches, engine->sum.memory, engine->base_step};
  passes.part = part;
  passes.sum = is_summing(engine) && engine->traits.adds_terms ? &sum : NULL;
  passes.frames = frames_for_backend(engine);
  if (engine->is_stalled || ws_part_tiles(&engine->layout, part) == 0) return;
  engine->device.backend->advance(engine->device.handle, &engine->layout, &passes);
}

static void inject_at(stepper *self, int64_t step) {
  for (int i = 0; i < self->faults->count && self->failure == WAVESIM_OK; i++) {
    const ws_injection *fault = &self->faults->list[i];
    if (fault_step(self->engine, fault) != step) continue;
    wavesim_error error;
    record_status(self, ws_apply_fault(self->engine, fault, &error), &error);
  }
}

// The first step after `step` at which a fault is due, or INT64_MAX.
static int64_t next_fault(const stepper *self, int64_t step) {
  int64_t next = INT64_MAX;
  for (int i = 0; i < self->faults->count; i++) {
    const ws_injection *fault = &self->faults->list[i];
    // This kind strikes in the middle of a launch, so the passes must not stop for it.
    if (fault->kind == WS_FAULT_RESIDENT) continue;
    const int64_t due = fault_step(self->engine, fault);
    if (due > step) next = WS_MIN(next, due);
  }
  return next;
}

static void before_pass(ws_engine *engine, int64_t step) {
  if (is_summing(engine)) ws_sum_add_head(engine, step);
  const ws_forcing *forcing = engine->recording ? &engine->recording->forcing : NULL;
  if (forcing && forcing->apply && forcing->next_step(forcing->context, step) == step) {
    forcing->apply(forcing->context, &engine->layout, engine->state[WS_HEAD], step);
  }
}

static void record_frame_if_due(const ws_engine *engine, int64_t step) {
  const ws_frames *frames = engine->recording ? &engine->recording->frames : NULL;
  if (!frames || ws_next_frame_step(frames, step) != step) return;
  for (int f = 0; f < WS_EVOLVED_FIELDS; f++) {
    if (!(frames->fields >> f & 1)) continue;
    engine->device.backend->record(engine->device.handle, &engine->layout, engine->state[WS_HEAD],
                                   f, ws_frame_at(frames, step) + frames->offset[f]);
  }
}

static void after_pass(const ws_engine *engine, int64_t step) {
  const ws_layout *layout = &engine->layout;
  record_frame_if_due(engine, step);
  if (!compares_probes(engine) || step % layout->sample_every != 0) return;
  engine->device.backend->compare_probes(engine->device.handle, layout, engine->state[WS_HEAD],
                                         step / layout->sample_every);
}

static void step_alone(stepper *self) {
  ws_engine *engine = self->engine;
  int64_t step = engine->layout.first_step;
  inject_at(self, step);
  while (step < end_of(engine)) {
    const int64_t next = WS_MIN(next_fault(self, step), next_stop(engine, step + 1));
    before_pass(engine, step);
    advance(self, plan_passes(engine, step, next), WS_PART_WHOLE);
    inject_at(self, next);
    after_pass(engine, next);
    step = next;
  }
}

// Exchanges the ghost rows of the head, which is at `step`. Meanwhile runs the interior of `pass`,
// unless that is NULL. The segment's last state needs its ghost rows only for the energy.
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

// The first state's ghost rows are fetched afresh, so a rollback depends on own rows alone.
static wavesim_status step_with_neighbours(stepper *self, wavesim_error *error) {
  ws_engine *engine = self->engine;
  int64_t step = engine->layout.first_step;
  inject_at(self, step);
  WS_TRY(exchange(self, step, NULL, error));
  while (step < end_of(engine)) {
    const int64_t next = slab_pass_end(engine, step + 1);
    before_pass(engine, step);
    const ws_passes pass = plan_passes(engine, step, next);
    // A fault in a pass's output must reach the neighbours too, so it comes before the exchange.
    const bool is_faulty = next_fault(self, step) == next;
    advance(self, pass, is_faulty ? WS_PART_WHOLE : WS_PART_BOUNDARY);
    inject_at(self, next);
    WS_TRY(exchange(self, next, is_faulty ? NULL : &pass, error));
    after_pass(engine, next);
    step = next;
  }
  return WAVESIM_OK;
}

wavesim_status ws_take_steps(ws_engine *engine, const ws_injections *faults, wavesim_status so_far,
                             wavesim_error *error) {
  stepper self = {.engine = engine, .faults = faults};
  record_status(&self, so_far, error);
  if (ws_is_slab(engine->problem)) {
    WS_TRY(step_with_neighbours(&self, error));
  } else {
    step_alone(&self);
  }
  if (self.failure != WAVESIM_OK) *error = self.why;
  return self.failure;
}
