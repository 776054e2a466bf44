#include "sim/solver/output.h"

#include <stdlib.h>

#include "kernels/range.h"
#include "sim/solver/state_copy.h"

static void hold(ws_output *output, ws_verified verified, uint64_t own_traces_seal,
                 const void *primary, const ws_state_stats *stats) {
  output->is_pending = true;
  output->verified = verified;
  output->own_traces_seal = own_traces_seal;
  output->primary = primary;
  output->primary_checksum = stats->field_checksum[WS_PRIMARY];
}

static bool is_snapshot_due(const ws_output *output, int64_t step) {
  return output->sink->snapshot_every > 0 && step % output->sink->snapshot_every == 0;
}

wavesim_status ws_output_hold(ws_output *output, ws_verified verified, uint64_t own_traces_seal,
                              const ws_state_stats *stats, wavesim_error *error) {
  const ws_problem *problem = &output->engines->model->problem;
  if (is_snapshot_due(output, verified.step)) {
    if (!output->snapshot) output->snapshot = malloc(ws_primary_bytes(problem));
    if (!output->snapshot) return WS_OUT_OF_MEMORY(error);
    WS_TRY(ws_engines_read(output->engines, WS_PRIMARY, output->snapshot, error));
    ws_inject_array(output->injector, WS_TARGET_SNAPSHOT, verified.step, output->snapshot,
                    ws_primary_bytes(problem));
    verified.snapshot = output->snapshot;
  }
  ws_inject_array(output->injector, WS_TARGET_TRACES, verified.step, (void *)verified.traces,
                  ws_trace_bytes(problem, verified.samples));
  hold(output, verified, own_traces_seal, verified.snapshot, stats);
  return WAVESIM_OK;
}

// Rank 0's sink sees the damage of any rank, but the event should name the rank that holds it. So
// these alarms come first.
static void check_seals(const ws_output *output, ws_alarm *damage) {
  const ws_problem *problem = &output->engines->model->problem;
  const ws_verified *verified = &output->verified;
  ws_alarm own = {.priority = -1};
  if (ws_word_sum(verified->traces, ws_trace_bytes(problem, verified->samples)) !=
      output->own_traces_seal) {
    WS_RAISE(&own, WAVESIM_SEAL, "the traces changed while they were being written");
  }
  ws_check_field(problem, WS_PRIMARY, output->primary, output->primary_checksum, &own);
  if (own.sentinel) *damage = own;
}

wavesim_status ws_output_flush(ws_output *output, ws_alarm *damage, wavesim_error *error) {
  const ws_sink *sink = output->sink;
  const ws_verified *verified = &output->verified;
  if (!output->is_pending || !sink->write) return WAVESIM_OK;
  output->is_pending = false;
  WS_TRY(WS_IN_RANGE("output", sink->write(sink->context, verified, damage, error)));
  if (verified->is_sealed) check_seals(output, damage);
  WS_TRY(ws_alarm_reload(output->engines->comm, verified->step, damage, error));
  return sink->commit ? sink->commit(sink->context, verified, error) : WAVESIM_OK;
}

wavesim_status ws_output_first(ws_output *output, ws_verified verified, ws_state *state,
                               const ws_state_stats *stats, ws_alarm *damage,
                               wavesim_error *error) {
  const ws_problem *problem = &output->engines->model->problem;
  void *primary = state->field[WS_PRIMARY];
  // A receiver beside a cut reads ghost rows, which only the engine has received.
  if (ws_is_slab(problem)) WS_TRY(ws_engines_read(output->engines, WS_PRIMARY, primary, error));
  void *sample = malloc(ws_trace_bytes(problem, 1) + 1);
  if (!sample) return WS_OUT_OF_MEMORY(error);
  const uint64_t seal = ws_state_sample(problem, state, sample);
  verified.traces = sample;
  verified.first_sample = ws_divide_up(state->step, problem->receivers.every);
  verified.samples = state->step % problem->receivers.every == 0;
  verified.traces_seal = verified.samples > 0 ? seal : 0;
  ws_inject_result(output->injector, WS_FAULT_TABLE, state->step, sample,
                   ws_trace_bytes(problem, verified.samples));
  verified.snapshot = is_snapshot_due(output, state->step) ? primary : NULL;
  hold(output, verified, verified.traces_seal, primary, stats);
  wavesim_status status = ws_comm_allreduce(output->engines->comm, &output->verified.traces_seal,
                                            sizeof(uint64_t), ws_reduce_sum, error);
  if (status == WAVESIM_OK) status = ws_output_flush(output, damage, error);
  free(sample);
  return status;
}

void ws_output_release(ws_output *output) {
  free(output->snapshot);
  output->snapshot = NULL;
  output->is_pending = false;
}
