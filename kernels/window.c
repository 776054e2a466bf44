// Running an engine: one window from the base to the head, and the report on it.
#include <assert.h>

#include "kernels/engine_parts.h"
#include "kernels/keys.h"

static ws_node node_of(const ws_engine *engine, int field, int64_t index) {
  const ws_placement *place = &engine->job.field[field];
  const ws_axis *axis = engine->problem->axis;
  const int64_t row = index / place->width;
  return (ws_node){ws_cover_node(&axis[0], place->cover[0], (int)(index % place->width)),
                   ws_cover_node(&axis[1], place->cover[1], (int)(row % place->height)),
                   (int)(row / place->height)};
}

static uint64_t checksum_of(const ws_findings *findings) {
  uint64_t sum = 0;
  for (int f = 0; f < WS_FIELDS; f++) sum += findings->checksum[f];
  return sum;
}

static ws_state_stats survey_of(const ws_engine *engine, const ws_findings *findings) {
  ws_state_stats survey = {
      .checksum = checksum_of(findings),
      .bad_field = -1,
      .peak = ws_rank_magnitude(ws_key_rank(findings->peak_key)),
      .energy = findings->energy,
  };
  memcpy(survey.field_checksum, findings->checksum, sizeof survey.field_checksum);
  if (findings->peak_key)
    survey.peak_node = node_of(engine, WS_P, ws_key_index(findings->peak_key));
  if (findings->bad_key) {
    survey.bad_field = WS_FIELDS - (int)ws_key_rank(findings->bad_key);
    survey.bad_node = node_of(engine, survey.bad_field, ws_key_index(findings->bad_key));
  }
  return survey;
}

static void clear_ledger(ws_engine *engine) {
  engine->backend->clear(engine->device, engine->job.ledger, sizeof(ws_ledger));
}

static wavesim_status read_ledger(ws_engine *engine, ws_ledger *ledger, wavesim_error *error) {
  WS_TRY(engine->backend->wait(engine->device, error));
  return ws_engine_move(engine, ledger, engine->job.ledger, sizeof *ledger, error);
}

static wavesim_status know_base(ws_engine *engine, wavesim_error *error) {
  if (engine->base_known) return WAVESIM_OK;
  ws_ledger ledger;
  clear_ledger(engine);
  engine->backend->survey(engine->device, &engine->job, engine->moment[WS_BASE], true,
                          &engine->job.ledger->base);
  WS_TRY(read_ledger(engine, &ledger, error));
  engine->base_findings = ledger.base;
  engine->base_known = true;
  return WAVESIM_OK;
}

wavesim_status ws_engine_base(ws_engine *engine, ws_state_stats *survey, wavesim_error *error) {
  WS_TRY(know_base(engine, error));
  *survey = survey_of(engine, &engine->base_findings);
  return WAVESIM_OK;
}

static void queue_audit(ws_engine *engine) {
  ws_ledger *ledger = engine->job.ledger;
  engine->backend->survey(engine->device, &engine->job, engine->moment[WS_BASE], false,
                          &ledger->base);
  engine->backend->add_words(engine->device, engine->constants.block, engine->constants.bytes,
                             &ledger->constants);
}

static void tally_audit(const ws_engine *engine, const ws_ledger *ledger, ws_check_pair *pair) {
  pair[WS_PAIR_BASE] =
      (ws_check_pair){checksum_of(&engine->base_findings), checksum_of(&ledger->base)};
  pair[WS_PAIR_CONSTANTS] = (ws_check_pair){engine->constants.seal, ledger->constants};
}

wavesim_status ws_engine_audit(ws_engine *engine, ws_check_pair pair[WS_PAIRS],
                               wavesim_error *error) {
  ws_ledger ledger;
  WS_TRY(know_base(engine, error));
  clear_ledger(engine);
  queue_audit(engine);
  WS_TRY(read_ledger(engine, &ledger, error));
  tally_audit(engine, &ledger, pair);
  return WAVESIM_OK;
}

static void plan_window(ws_engine *engine, const ws_window *window) {
  ws_job *job = &engine->job;
  const int64_t first = engine->base_step, end = first + window->steps;
  job->stencil = ws_stencil_of(engine->problem);
  job->checked = window->checked;
  job->first_step = first;
  job->steps = window->steps;
  job->first_sample = first / job->sample_every + 1;
  job->samples = end / job->sample_every + 1 - job->first_sample;

  int64_t loud_from = end, loud_to = first;
  for (int64_t s = 0; s < job->source_count; s++) {
    const ws_wavelet *wavelet = &engine->problem->sources.wavelets[s];
    if (wavelet->first_step >= end || wavelet->end_step <= first) continue;
    // One silent step ahead of a wavelet records the v that its first force works against.
    loud_from = WS_MIN(loud_from, WS_MAX(wavelet->first_step, first + 1) - 1);
    loud_to = WS_MAX(loud_to, WS_MIN(wavelet->end_step, end));
  }
  job->loud_step = loud_from;
  job->loud_steps = WS_MAX(loud_to - loud_from, 0);
}

wavesim_status ws_engine_start(ws_engine *engine, const ws_window *window, wavesim_error *error) {
  assert(window->steps >= 1 && window->steps <= engine->traits.max_window);
  const ws_backend *backend = engine->backend;
  const ws_job *job = &engine->job;
  const wavesim_status so_far = window->checked ? know_base(engine, error) : WAVESIM_OK;
  plan_window(engine, window);
  clear_ledger(engine);
  backend->drive(engine->device, job);
  WS_TRY(ws_engine_take_steps(engine, window, so_far, error));
  backend->collect(engine->device, job, engine->moment[WS_BASE]);
  if (!window->checked) return WAVESIM_OK;
  backend->survey(engine->device, job, engine->moment[WS_HEAD], true, &job->ledger->head);
  for (ws_table t = 0; t < WS_SEALED_TABLES; t++) {
    backend->add_words(engine->device, engine->table[t], ws_table_bytes(job, t),
                       &job->ledger->tables_found);
  }
  queue_audit(engine);
  return WAVESIM_OK;
}

wavesim_status ws_engine_finish(ws_engine *engine, ws_report *report, wavesim_error *error) {
  const ws_job *job = &engine->job;
  const ws_ledger *ledger = &engine->ledger;
  const size_t trace_bytes = ws_table_bytes(job, WS_TABLE_TRACES);
  WS_TRY(read_ledger(engine, &engine->ledger, error));
  WS_TRY(ws_engine_move(engine, engine->host_traces, job->traces, trace_bytes, error));
  *report = (ws_report){
      .first_step = job->first_step,
      .end_step = job->first_step + job->steps,
      .last_pass_step = engine->last_pass_step,
      .first_sample = job->first_sample,
      .samples = job->samples,
      .traces = engine->host_traces,
  };
  if (!job->checked) return WAVESIM_OK;
  report->head = survey_of(engine, &ledger->head);
  report->work = ledger->work;
  ws_check_pair *pair = report->pair;
  pair[WS_PAIR_PROGRESS] = (ws_check_pair){engine->tile_steps_due, ledger->tile_steps};
  // Stores and loads cancel, all but the first pass's loads and the last pass's stores.
  const uint64_t balance = ledger->balance + engine->halo.balance;
  pair[WS_PAIR_STATE] = (ws_check_pair){engine->base_findings.seal + balance, ledger->head.seal};
  pair[WS_PAIR_HALO] = (ws_check_pair){engine->halo.promised, engine->halo.arrived};
  pair[WS_PAIR_TABLES] = (ws_check_pair){ledger->tables_written, ledger->tables_found};
  pair[WS_PAIR_TRACES] = (ws_check_pair){ledger->traces, ws_word_sum(report->traces, trace_bytes)};
  tally_audit(engine, ledger, pair);
  return WAVESIM_OK;
}

void ws_engine_commit(ws_engine *engine) {
  engine->moment[WS_BASE] = engine->moment[WS_HEAD];
  engine->base_step = engine->job.first_step + engine->job.steps;
  engine->base_findings = engine->ledger.head;
  engine->base_known = engine->job.checked;
}
