#include "sim/solver/window.h"

#include <math.h>

#include "kernels/range.h"

// A window in progress.
typedef struct {
  ws_stepper *stepper;
  ws_attempt *attempt;
  int64_t step, measured_step;  // of the head; at which it was last measured
  double started_at;
  // The last window's output is written while a GPU computes this one. Where `start` takes all the
  // steps, it is written first: nothing would overlap, and faulty kernels could harm it.
  bool overlaps;
} window;

static ws_segment next_segment(const window *self) {
  const ws_stepper *stepper = self->stepper;
  const ws_attempt *attempt = self->attempt;
  const int64_t steps = ws_schedule_segment(&stepper->schedule, attempt, self->step);
  const int64_t end = self->step + steps;
  const bool has_snapshot = steps > 0 && ws_output_wants_snapshot(&stepper->output, end);
  const bool checked = stepper->sentinels.in_force != 0;
  return (ws_segment){
      .steps = steps,
      .continues = self->step > attempt->first_step,
      .more_follows = end < attempt->end_step,
      .checked = checked,
      .stretch = attempt->plan.stretch,
      .measures = checked && ws_schedule_wants_energy(&stepper->schedule, attempt,
                                                      end - self->measured_step, has_snapshot),
      .sealed_nodes = has_snapshot ? stepper->output.snapshot.cover : (ws_rect){0},
  };
}

static double seconds_for(const window *self, const ws_segment *segment) {
  return (double)WS_MAX(segment->steps, 1) * ws_schedule_seconds_per_step(&self->stepper->schedule);
}

static void announce_wait(const window *self, const ws_segment *segment, bool begins) {
  ws_announce_wait(&self->stepper->options, self->step + segment->steps,
                   begins ? seconds_for(self, segment) : 0);
}

static wavesim_status start(const window *self, ws_segment segment, wavesim_error *error) {
  ws_stepper *stepper = self->stepper;
  ws_engines *engines = &stepper->engines;
  ws_injections faults[WS_MAX_ENGINES] = {0};
  if (segment.steps > 0) {
    ws_inject_segment(&stepper->injector, self->step + segment.steps, engines->count, faults);
    ws_inject_model(&stepper->injector, self->step + segment.steps, engines->model);
  }
  announce_wait(self, &segment, true);
  for (int i = 0; i < engines->count; i++) {
    segment.faults = faults[i];
    segment.recording = i == 0 ? stepper->schedule.sink->recording : NULL;
    WS_TRY(ws_engine_start(engines->engine[i], &segment, error));
  }
  if (segment.sealed_nodes.height > 0) {
    WS_TRY(ws_snapshot_request(engines, &stepper->output.snapshot, error));
  }
  announce_wait(self, &segment, false);
  return WAVESIM_OK;
}

static wavesim_status wait_for(const window *self, void *traces, wavesim_error *error) {
  const ws_engines *engines = &self->stepper->engines;
  for (int i = 0; i < engines->count; i++) {
    WS_TRY(ws_engine_finish(engines->engine[i], i == 0 ? traces : NULL, &self->attempt->report[i],
                            error));
  }
  return WAVESIM_OK;
}

// Reports cover the window so far, so a segment's own seals are differences.
static wavesim_status receive(const window *self, ws_held *held, wavesim_error *error) {
  ws_output *output = &self->stepper->output;
  const ws_report *report = &self->attempt->report[0];
  const uint64_t traces = report->pair[WS_PAIR_TRACES].expected, snapshots = report->snapshots_seal;
  WS_TRY(wait_for(self, held->traces, error));
  held->traces_seal = report->pair[WS_PAIR_TRACES].expected - traces;
  held->snapshot_seal = report->snapshots_seal - snapshots;
  if (!held->snapshot) return WAVESIM_OK;
  return ws_snapshot_receive(output->engines, &output->snapshot, held->snapshot,
                             &held->snapshot_seal, error);
}

// `held` is NULL for a segment with no output for the host.
static wavesim_status finish(const window *self, const ws_segment *segment, ws_held *held,
                             wavesim_error *error) {
  ws_attempt *attempt = self->attempt;
  announce_wait(self, segment, true);
  WS_TRY(held ? receive(self, held, error) : wait_for(self, NULL, error));
  announce_wait(self, segment, false);
  const double now = ws_seconds();
  attempt->totals.seconds = now - self->started_at;
  attempt->totals.unsaved_seconds = now - self->stepper->schedule.saved_at;
  return ws_totals_reduce(&self->stepper->engines, &attempt->report[0], &attempt->totals, error);
}

static wavesim_status finish_and_hold(const window *self, const ws_segment *segment,
                                      wavesim_error *error) {
  ws_held *held;
  WS_TRY(
      ws_output_add(&self->stepper->output, self->step, self->step + segment->steps, &held, error));
  const ws_totals *totals = &self->attempt->totals;
  const uint64_t sealed_before = totals->traces_seal;
  WS_TRY(finish(self, segment, held, error));
  held->verified.traces_seal = totals->traces_seal - sealed_before;
  held->verified.has_energy = segment->measures;
  held->verified.energy = totals->energy;
  return WAVESIM_OK;
}

static wavesim_status take_segment(window *self, const ws_segment *segment, wavesim_error *error) {
  ws_stepper *stepper = self->stepper;
  WS_TRY(start(self, *segment, error));
  if (self->overlaps) {
    // Measured times include the writing. By those, the first segments would wait for all of it.
    const double busy =
        (double)segment->steps * ws_engines_traits(&stepper->engines)->seconds_per_step;
    const double seconds = segment->more_follows ? busy : INFINITY;
    WS_TRY(ws_output_flush(&stepper->output, seconds, &stepper->damage, error));
  }
  const bool holds = segment->steps > 0 && !stepper->schedule.sink->recording;
  WS_TRY(holds ? finish_and_hold(self, segment, error) : finish(self, segment, NULL, error));
  self->step += segment->steps;
  if (segment->measures) self->measured_step = self->step;
  return WAVESIM_OK;
}

static wavesim_status take_segments(ws_stepper *stepper, ws_attempt *attempt,
                                    wavesim_error *error) {
  ws_engines *engines = &stepper->engines;
  window self = {stepper,
                 attempt,
                 attempt->first_step,
                 attempt->first_step,
                 ws_seconds(),
                 .overlaps = !ws_backend_is_host(engines->backend) && engines->comm->size == 1};
  engines->exchange.log.count = 0;
  ws_output_drop_attempt(&stepper->output);
  if (!self.overlaps) WS_TRY(ws_stepper_flush(stepper, error));
  for (;;) {
    const ws_segment segment = next_segment(&self);
    WS_TRY(take_segment(&self, &segment, error));
    if (!segment.more_follows) return WAVESIM_OK;
    WS_TRY(ws_stepper_poll_sink(stepper, error));
    WS_TRY(ws_stepper_report_progress(stepper, self.step, error));
    const bool ends = ws_schedule_ends_early(&stepper->schedule, attempt) ||
                      (segment.measures && ws_schedule_has_faded(attempt, &stepper->totals));
    if (ends && !attempt->is_replay) attempt->end_step = self.step;
  }
}

wavesim_status ws_attempt_window(ws_stepper *stepper, ws_attempt *attempt, wavesim_error *error) {
  WS_TRY(WS_IN_RANGE("window", take_segments(stepper, attempt, error)));
  attempt->needs_reference = ws_schedule_wants_reference(&stepper->schedule, attempt);
  return ws_sentinels_check(&stepper->sentinels, attempt, error);
}
