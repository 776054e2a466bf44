// Runs one window from the base to the head, and reports on it.
#include <assert.h>

#include "kernels/engine/faults.h"
#include "kernels/engine/keys.h"
#include "kernels/engine/passes.h"

static ws_node node_of(const ws_engine *engine, int field, int64_t index) {
  const ws_field_layout *place = &engine->layout.field[field];
  const ws_axis *axis = engine->problem->axis;
  const int64_t row = index / place->width;
  return (ws_node){ws_region_node(&axis[0], place->region[0], (int)(index % place->width)),
                   ws_region_node(&axis[1], place->region[1], (int)(row % place->height)),
                   (int)(row / place->height)};
}

static uint64_t checksum_of(const ws_state_sums *sums) {
  uint64_t sum = 0;
  for (int f = 0; f < WS_FIELDS; f++) sum += sums->checksum[f];
  return sum;
}

static ws_state_stats stats_of(const ws_engine *engine, const ws_state_sums *sums) {
  ws_state_stats stats = {
      .checksum = checksum_of(sums),
      .bad_field = -1,
      .peak = ws_rank_magnitude(ws_key_rank(sums->peak_key)),
      .energy = sums->energy,
  };
  memcpy(stats.field_checksum, sums->checksum, sizeof stats.field_checksum);
  if (sums->peak_key) {
    stats.peak_node = node_of(engine, WS_PRIMARY, ws_key_index(sums->peak_key));
  }
  if (sums->bad_key) {
    stats.bad_field = WS_FIELDS - (int)ws_key_rank(sums->bad_key);
    stats.bad_node = node_of(engine, stats.bad_field, ws_key_index(sums->bad_key));
  }
  return stats;
}

static void clear_counters(ws_engine *engine) {
  engine->device.backend->clear(engine->device.handle, engine->layout.counters,
                                sizeof(ws_counters));
}

static wavesim_status read_counters(ws_engine *engine, ws_counters *counters,
                                    wavesim_error *error) {
  WS_TRY(engine->device.backend->wait(engine->device.handle, error));
  return ws_device_copy(&engine->device, counters, engine->layout.counters, sizeof *counters,
                        error);
}

static wavesim_status measure_base(ws_engine *engine, wavesim_error *error) {
  if (engine->base_known) return WAVESIM_OK;
  ws_counters counters;
  clear_counters(engine);
  engine->device.backend->measure(engine->device.handle, &engine->layout, engine->state[WS_BASE],
                                  true, &engine->layout.counters->base);
  WS_TRY(read_counters(engine, &counters, error));
  engine->base_sums = counters.base;
  engine->base_known = true;
  return WAVESIM_OK;
}

wavesim_status ws_engine_base(ws_engine *engine, ws_state_stats *stats, wavesim_error *error) {
  WS_TRY(measure_base(engine, error));
  *stats = stats_of(engine, &engine->base_sums);
  return WAVESIM_OK;
}

static void queue_audit(ws_engine *engine) {
  ws_counters *counters = engine->layout.counters;
  engine->device.backend->measure(engine->device.handle, &engine->layout, engine->state[WS_BASE],
                                  false, &counters->base);
  for (const ws_constants *set = engine->constants; set < engine->constants + WS_CONSTANT_SETS;
       set++) {
    engine->device.backend->add_words(engine->device.handle, set->buffer.memory, set->bytes,
                                      &counters->constants);
  }
}

static void pair_audit(const ws_engine *engine, const ws_counters *counters, ws_check_pair *pair) {
  pair[WS_PAIR_BASE] =
      (ws_check_pair){checksum_of(&engine->base_sums), checksum_of(&counters->base)};
  uint64_t seal = 0;
  for (int set = 0; set < WS_CONSTANT_SETS; set++) seal += engine->constants[set].seal;
  pair[WS_PAIR_CONSTANTS] = (ws_check_pair){seal, counters->constants};
}

wavesim_status ws_engine_audit(ws_engine *engine, ws_check_pair pair[WS_PAIRS],
                               wavesim_error *error) {
  ws_counters counters;
  WS_TRY(measure_base(engine, error));
  clear_counters(engine);
  queue_audit(engine);
  WS_TRY(read_counters(engine, &counters, error));
  pair_audit(engine, &counters, pair);
  return WAVESIM_OK;
}

static void plan_window(ws_engine *engine, const ws_window *window) {
  ws_layout *layout = &engine->layout;
  const int64_t first = engine->base_step, end = first + window->steps;
  layout->stencil = ws_stencil_of(engine->problem);
  layout->checked = window->checked;
  layout->first_step = first;
  layout->steps = window->steps;
  layout->first_sample = first / layout->sample_every + 1;
  layout->samples = end / layout->sample_every + 1 - layout->first_sample;

  int64_t active_from = end, active_to = first;
  for (int64_t s = 0; s < layout->source_count; s++) {
    const ws_wavelet *wavelet = &engine->problem->sources.wavelets[s];
    if (wavelet->first_step >= end || wavelet->end_step <= first) continue;
    // Starts one step before the wavelet, to record the driven field that the work of its first
    // force needs.
    active_from = WS_MIN(active_from, WS_MAX(wavelet->first_step, first + 1) - 1);
    active_to = WS_MAX(active_to, WS_MIN(wavelet->end_step, end));
  }
  layout->active_step = active_from;
  layout->active_steps = WS_MAX(active_to - active_from, 0);
}

wavesim_status ws_engine_start(ws_engine *engine, const ws_window *window, wavesim_error *error) {
  assert(window->steps >= 1 && window->steps <= engine->traits.max_window);
  const ws_backend *backend = engine->device.backend;
  const ws_layout *layout = &engine->layout;
  const wavesim_status so_far = window->checked ? measure_base(engine, error) : WAVESIM_OK;
  plan_window(engine, window);
  ws_choose_wrong_numbers(engine, &window->faults);
  clear_counters(engine);
  backend->fill_forces(engine->device.handle, layout);
  WS_TRY(ws_take_steps(engine, window, so_far, error));
  backend->fill_traces(engine->device.handle, layout, engine->state[WS_BASE]);
  if (!window->checked) return WAVESIM_OK;
  backend->measure(engine->device.handle, layout, engine->state[WS_HEAD], true,
                   &layout->counters->head);
  for (ws_table t = 0; t < WS_SEALED_TABLES; t++) {
    backend->add_words(engine->device.handle, engine->table[t], ws_table_bytes(layout, t),
                       &layout->counters->tables_found);
  }
  queue_audit(engine);
  return WAVESIM_OK;
}

wavesim_status ws_engine_finish(ws_engine *engine, ws_report *report, wavesim_error *error) {
  const ws_layout *layout = &engine->layout;
  const ws_counters *counters = &engine->counters;
  const size_t trace_bytes = ws_table_bytes(layout, WS_TABLE_TRACES);
  WS_TRY(read_counters(engine, &engine->counters, error));
  WS_TRY(ws_device_copy(&engine->device, engine->host_traces, layout->traces, trace_bytes, error));
  *report = (ws_report){
      .first_step = layout->first_step,
      .end_step = layout->first_step + layout->steps,
      .last_pass_step = engine->last_pass_step,
      .first_sample = layout->first_sample,
      .samples = layout->samples,
      .traces = engine->host_traces,
  };
  if (!layout->checked) return WAVESIM_OK;
  report->head = stats_of(engine, &counters->head);
  report->work = counters->work;
  ws_check_pair *pair = report->pair;
  pair[WS_PAIR_PROGRESS] = (ws_check_pair){engine->tile_steps_due, counters->tile_steps};
  // Stores and loads cancel, all but the first pass's loads and the last pass's stores.
  const uint64_t balance = counters->balance + engine->halo.balance;
  pair[WS_PAIR_STATE] = (ws_check_pair){engine->base_sums.seal + balance, counters->head.seal};
  pair[WS_PAIR_HALO] = (ws_check_pair){engine->halo.sent_sum, engine->halo.received_sum};
  pair[WS_PAIR_TABLES] = (ws_check_pair){counters->tables_written, counters->tables_found};
  pair[WS_PAIR_TRACES] =
      (ws_check_pair){counters->traces, ws_word_sum(report->traces, trace_bytes)};
  pair_audit(engine, counters, pair);
  return WAVESIM_OK;
}

void ws_engine_commit(ws_engine *engine) {
  engine->state[WS_BASE] = engine->state[WS_HEAD];
  engine->base_step = engine->layout.first_step + engine->layout.steps;
  engine->base_sums = engine->counters.head;
  engine->base_known = engine->layout.checked;
}
