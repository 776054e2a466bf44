#include "sim/solver/output.h"

#include <math.h>
#include <stdlib.h>

#include "base/machine.h"
#include "kernels/range.h"
#include "sim/solver/state_copy.h"

enum { ALIGNMENT = 64, PAGE_BYTES = 4096 };

// ---- Memory

static ws_held *take_first(ws_held_list *list) {
  ws_held *held = STAILQ_FIRST(list);
  if (held) STAILQ_REMOVE_HEAD(list, link);
  return held;
}

void ws_held_release(ws_held_list *list) {
  while (!STAILQ_EMPTY(list)) free(take_first(list));
}

void ws_output_open(ws_output *output, const ws_engines *engines, ws_injector *injector) {
  *output = (ws_output){.engines = engines, .injector = injector};
  STAILQ_INIT(&output->attempted);
  STAILQ_INIT(&output->verified);
  STAILQ_INIT(&output->spare);
}

void ws_output_drop_attempt(ws_output *output) {
  STAILQ_CONCAT(&output->spare, &output->attempted);
}

void ws_output_drop(ws_output *output) {
  STAILQ_CONCAT(&output->spare, &output->verified);
  ws_output_drop_attempt(output);
}

void ws_output_close(ws_output *output) {
  ws_output_drop(output);
  ws_held_release(&output->spare);
}

void ws_output_set_sink(ws_output *output, const ws_sink *sink) {
  output->sink = sink;
  output->snapshot = sink->snapshot_every > 0
                         ? ws_snapshot_part_of(output->engines, sink->snapshot_nodes)
                         : (ws_snapshot_part){0};
}

// New memory is touched at once, which on a GPU is while the segment runs.
static ws_held *allocate(ws_output *output, size_t bytes) {
  ws_held *held = take_first(&output->spare);
  if (held && held->bytes >= bytes && held->bytes <= 2 * bytes) return held;
  free(held);
  held = ws_allocate_huge(bytes);
  if (!held) return NULL;
#pragma omp parallel for if (bytes >= WS_PARALLEL_BYTES)
  for (size_t at = 0; at < bytes; at += PAGE_BYTES) ((volatile char *)held)[at] = 0;
  held->bytes = bytes;
  return held;
}

// A window holds no more than its engine needs, unless that is little, or so few snapshots that
// checking the window would cost more than they do. On a GPU two windows are held at a time.
static double budget_of(const ws_output *output, double snapshot_bytes) {
  static const double always_allowed = 0x1p26, enough_snapshots = 64, most_for_those = 0x1p28;
  const ws_model *model = output->engines->model;
  const double pinned = output->snapshot.is_pinned ? (double)output->snapshot.cover_bytes : 0;
  const double for_snapshots = fmin(enough_snapshots * snapshot_bytes, most_for_those);
  return fmin(fmax(fmax(model->engine_bytes, always_allowed), for_snapshots),
              (model->spare_bytes / 2 - pinned) / 2);
}

// Rank 0 plans for all, so this is the most that a rank of its size could hold of one snapshot.
static double most_snapshot_bytes(const ws_model *model, ws_lattice nodes) {
  const int64_t rows = WS_MIN(nodes.height, ws_divide_up(model->rows, nodes.stride));
  return (double)rows * nodes.width * ws_shots(&model->problem) * model->problem.precision;
}

// One snapshot is always allowed.
int64_t ws_output_max_steps(const ws_output *output) {
  static const double longest = 0x1p30;
  if (output->sink->recording) return (int64_t)longest;
  const ws_model *model = output->engines->model;
  const ws_problem *problem = &model->problem;
  const double every = (double)output->sink->snapshot_every;
  double step_bytes = (double)model->receivers * model->components * ws_shots(problem) *
                      problem->precision / (double)problem->receivers.every;
  double snapshot_bytes = 0, least = (double)output->engines->max_segment;
  if (every > 0) {
    snapshot_bytes = most_snapshot_bytes(model, output->sink->snapshot_nodes);
    step_bytes += (snapshot_bytes + sizeof(ws_held)) / every;
    least = fmin(least, every);
  }
  return (int64_t)fmin(fmax(budget_of(output, snapshot_bytes) / step_bytes, least), longest);
}

// ---- Holding

bool ws_output_wants_snapshot(const ws_output *output, int64_t step) {
  return output->sink->snapshot_every > 0 && step % output->sink->snapshot_every == 0;
}

static wavesim_status hold(ws_output *output, int64_t end_step, int64_t first_sample,
                           int64_t samples, ws_held **held, wavesim_error *error) {
  const ws_problem *problem = &output->engines->model->problem;
  const bool has_snapshot = ws_output_wants_snapshot(output, end_step);
  const size_t traces_at = (size_t)ws_round_up(sizeof(ws_held), ALIGNMENT);
  const size_t snapshot_at =
      traces_at + (size_t)ws_round_up((int64_t)ws_trace_bytes(problem, samples), ALIGNMENT);
  ws_held *made = *held =
      allocate(output, snapshot_at + (has_snapshot ? output->snapshot.bytes : 0));
  if (!made) return WS_OUT_OF_MEMORY(error);
  made->traces = (char *)made + traces_at;
  made->snapshot = has_snapshot ? (char *)made + snapshot_at : NULL;
  made->verified = (ws_verified){.step = end_step,
                                 .first_sample = first_sample,
                                 .samples = samples,
                                 .traces = made->traces,
                                 .snapshot = made->snapshot,
                                 .first_snapshot_row = output->snapshot.first_row,
                                 .snapshot_rows = output->snapshot.nodes.height,
                                 .snapshot_columns = output->snapshot.nodes.width};
  STAILQ_INSERT_TAIL(&output->attempted, made, link);
  return WAVESIM_OK;
}

wavesim_status ws_output_add(ws_output *output, int64_t first_step, int64_t end_step,
                             ws_held **held, wavesim_error *error) {
  const int64_t every = output->engines->model->problem.receivers.every;
  const int64_t before = ws_divide_down(first_step, every);
  return hold(output, end_step, before + 1, ws_divide_down(end_step, every) - before, held, error);
}

static void describe_end(ws_verified *verified, ws_verified last) {
  verified->is_sealed = last.is_sealed;
  verified->is_reference_checked = last.is_reference_checked;
  verified->has_energy = last.has_energy;
  verified->energy = last.energy;
}

void ws_output_verify(ws_output *output, ws_verified last) {
  const ws_problem *problem = &output->engines->model->problem;
  for (ws_held *held = STAILQ_FIRST(&output->attempted); held; held = STAILQ_NEXT(held, link)) {
    ws_verified *verified = &held->verified;
    verified->is_sealed = last.is_sealed;
    if (verified->step == last.step) describe_end(verified, last);
    ws_inject_array(output->injector, WS_TARGET_SNAPSHOT, verified->step, held->snapshot,
                    held->snapshot ? output->snapshot.bytes : 0);
    ws_inject_array(output->injector, WS_TARGET_TRACES, verified->step, held->traces,
                    ws_trace_bytes(problem, verified->samples));
  }
  STAILQ_CONCAT(&output->verified, &output->attempted);
}

// ---- Writing

// Rank 0's sink sees the damage of any rank, but the event should name the rank that holds it. So
// these alarms come first.
static void check_seals(const ws_output *output, const ws_held *held, ws_alarm *damage) {
  const ws_problem *problem = &output->engines->model->problem;
  ws_alarm own = {.priority = -1};
  if (ws_word_sum(held->traces, ws_trace_bytes(problem, held->verified.samples)) !=
      held->traces_seal) {
    WS_RAISE(&own, WAVESIM_SEAL, "the traces changed while they were being written");
  }
  if (held->snapshot &&
      ws_snapshot_sum(held->snapshot, output->snapshot.bytes) != held->snapshot_seal) {
    WS_RAISE(&own, WAVESIM_SEAL, "a snapshot changed while it was being written");
  }
  if (own.sentinel) *damage = own;
}

static wavesim_status deliver(const ws_output *output, const ws_held *held, ws_alarm *damage,
                              wavesim_error *error) {
  const ws_sink *sink = output->sink;
  const ws_verified *verified = &held->verified;
  if (!sink->write) return WAVESIM_OK;
  WS_TRY(WS_IN_RANGE("output", sink->write(sink->context, verified, damage, error)));
  if (verified->is_sealed) check_seals(output, held, damage);
  WS_TRY(ws_alarm_reload(output->engines->comm, verified->step, damage, error));
  return sink->commit ? sink->commit(sink->context, verified, error) : WAVESIM_OK;
}

wavesim_status ws_output_flush(ws_output *output, double seconds, ws_alarm *damage,
                               wavesim_error *error) {
  const double deadline = ws_seconds() + seconds;
  while (!STAILQ_EMPTY(&output->verified)) {
    ws_held *held = take_first(&output->verified);
    STAILQ_INSERT_TAIL(&output->spare, held, link);
    WS_TRY(deliver(output, held, damage, error));
    if (ws_seconds() >= deadline) break;
  }
  return WAVESIM_OK;
}

// The state is checked once its output has been sealed, so that the seals are of sound data.
static wavesim_status deliver_first(ws_output *output, ws_held *held, const ws_state *state,
                                    const ws_state_stats *stats, ws_alarm *damage,
                                    wavesim_error *error) {
  const ws_problem *problem = &output->engines->model->problem;
  ws_comm *comm = output->engines->comm;
  ws_verified *verified = &held->verified;
  const void *primary = state->field[WS_PRIMARY];
  const uint64_t seal = ws_state_sample(problem, state, held->traces);
  verified->samples = state->step % problem->receivers.every == 0;
  verified->traces_seal = held->traces_seal = verified->samples > 0 ? seal : 0;
  ws_inject_result(output->injector, WS_FAULT_TABLE, state->step, held->traces,
                   ws_trace_bytes(problem, verified->samples));
  if (held->snapshot) {
    held->snapshot_seal = ws_snapshot_copy(problem, &output->snapshot, primary, held->snapshot);
  }
  if (verified->is_sealed) {
    ws_check_field(problem, WS_PRIMARY, primary, stats->field_checksum[WS_PRIMARY], damage);
  }
  WS_TRY(ws_alarm_reload(comm, state->step, damage, error));
  WS_TRY(ws_comm_allreduce(comm, &verified->traces_seal, sizeof(uint64_t), ws_reduce_sum, error));
  return deliver(output, held, damage, error);
}

wavesim_status ws_output_first(ws_output *output, ws_verified verified, const ws_state *state,
                               const ws_state_stats *stats, ws_alarm *damage,
                               wavesim_error *error) {
  const ws_problem *problem = &output->engines->model->problem;
  ws_held *held;
  WS_TRY(hold(output, state->step, ws_divide_up(state->step, problem->receivers.every), 1, &held,
              error));
  describe_end(&held->verified, verified);
  const wavesim_status status = deliver_first(output, held, state, stats, damage, error);
  ws_output_drop_attempt(output);
  return status;
}
