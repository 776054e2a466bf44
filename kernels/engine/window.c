// Runs the segments of a window from the base to the head, and reports on them.
#include <assert.h>

#include "kernels/engine/faults.h"
#include "kernels/engine/keys.h"
#include "kernels/engine/passes.h"
#include "kernels/engine/sum.h"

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
      .is_zero = sums->seal == 0,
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

static wavesim_status begin_window(ws_engine *engine, const ws_segment *segment,
                                   wavesim_error *error) {
  ws_layout *layout = &engine->layout;
  const wavesim_status status = segment->checked ? measure_base(engine, error) : WAVESIM_OK;
  layout->stencil = ws_stencil_of(engine->problem);
  layout->checked = segment->checked;
  layout->stretch = segment->stretch;
  engine->state[WS_HEAD] = engine->state[WS_BASE];
  engine->head_step = engine->base_step;
  for (int i = 0, count = 0; i < 3; i++) {
    char *copy = engine->copy[i].memory;
    if (copy != engine->state[WS_BASE]) engine->written[count++] = copy;
  }
  engine->tile_steps_due = engine->traces_found = 0;
  engine->is_stalled = false;
  clear_counters(engine);
  ws_halo_begin(&engine->halo, segment->checked);
  ws_sum_begin(engine);
  return status;
}

static void record_traces(const ws_engine *engine) {
  const ws_layout *layout = &engine->layout;
  const ws_recording *recording = engine->recording;
  if (!recording || !recording->traces) return;
  const size_t bytes = ws_table_bytes(layout, WS_TABLE_TRACES);
  char *to = recording->traces +
             ws_trace_bytes(engine->problem, layout->first_sample - recording->first_sample);
  engine->device.backend->copy(engine->device.handle, to, bytes, layout->traces, bytes, bytes, 1);
}

static wavesim_status take_steps(ws_engine *engine, const ws_segment *segment,
                                 wavesim_status so_far, wavesim_error *error) {
  const ws_backend *backend = engine->device.backend;
  const ws_layout *layout = &engine->layout;
  ws_choose_wrong_numbers(engine, &segment->faults);
  backend->fill_forces(engine->device.handle, layout, engine->state[WS_HEAD]);
  WS_TRY(ws_take_steps(engine, &segment->faults, so_far, error));
  engine->head_step += segment->steps;
  backend->fill_traces(engine->device.handle, layout);
  ws_sum_add_traces(engine);
  record_traces(engine);
  for (ws_table t = 0; layout->checked && t < WS_SEALED_TABLES; t++) {
    backend->add_words(engine->device.handle, engine->table[t], ws_table_bytes(layout, t),
                       &layout->counters->tables_found);
  }
  return WAVESIM_OK;
}

static void seal_snapshot(ws_engine *engine, ws_rect nodes) {
  const ws_layout *layout = &engine->layout;
  const ws_field_layout *place = &layout->field[WS_PRIMARY];
  const size_t pitch = (size_t)place->pitch * place->size;
  const char *first =
      engine->state[WS_HEAD] + place->offset + nodes.y * pitch + (size_t)nodes.x * place->size;
  for (int shot = 0; shot < layout->shots; shot++) {
    engine->device.backend->add_rows(engine->device.handle, first + shot * layout->shot_bytes,
                                     pitch, (size_t)nodes.width * place->size, (size_t)nodes.height,
                                     &layout->counters->snapshots);
  }
}

static void measure_head(ws_engine *engine) {
  const ws_device *device = &engine->device;
  ws_state_sums *sums = &engine->layout.counters->head;
  device->backend->clear(device->handle, sums, sizeof *sums);
  device->backend->measure(device->handle, &engine->layout, engine->state[WS_HEAD], true, sums);
}

wavesim_status ws_engine_start(ws_engine *engine, const ws_segment *segment, wavesim_error *error) {
  assert(segment->steps >= !segment->continues && segment->steps <= engine->traits.max_segment);
  const wavesim_status so_far =
      segment->continues ? WAVESIM_OK : begin_window(engine, segment, error);
  ws_plan_segment(engine, engine->head_step, segment->steps);
  engine->recording = segment->recording;
  engine->is_forced = segment->recording && segment->recording->forcing.apply;
  const wavesim_status status =
      segment->steps > 0 ? take_steps(engine, segment, so_far, error) : WAVESIM_OK;
  engine->recording = NULL;
  WS_TRY(status);
  engine->is_measured = engine->layout.checked && (segment->measures || !segment->more_follows);
  if (!engine->layout.checked) return WAVESIM_OK;
  if (segment->sealed_nodes.height > 0) seal_snapshot(engine, segment->sealed_nodes);
  if (engine->is_measured) measure_head(engine);
  if (!segment->more_follows) queue_audit(engine);
  return WAVESIM_OK;
}

static void fill_pairs(const ws_engine *engine, ws_check_pair pair[WS_PAIRS]) {
  const ws_counters *counters = &engine->counters;
  pair[WS_PAIR_PROGRESS] = (ws_check_pair){engine->tile_steps_due, counters->tile_steps};
  // Stores and loads cancel, all but the first pass's loads and the last pass's stores.
  const uint64_t balance = counters->balance + engine->halo.balance;
  pair[WS_PAIR_STATE] = (ws_check_pair){engine->base_sums.seal + balance, counters->head.seal};
  pair[WS_PAIR_HALO] = (ws_check_pair){engine->halo.sent_sum, engine->halo.received_sum};
  pair[WS_PAIR_TABLES] = (ws_check_pair){counters->tables_written, counters->tables_found};
  pair[WS_PAIR_TRACES] = (ws_check_pair){counters->traces, engine->traces_found};
  pair_audit(engine, counters, pair);
  if (engine->is_forced) pair[WS_PAIR_STATE] = pair[WS_PAIR_BASE] = (ws_check_pair){0};
}

wavesim_status ws_engine_finish(ws_engine *engine, void *traces, ws_report *report,
                                wavesim_error *error) {
  const ws_layout *layout = &engine->layout;
  const ws_counters *counters = &engine->counters;
  const size_t trace_bytes = traces ? ws_table_bytes(layout, WS_TABLE_TRACES) : 0;
  const uint64_t sealed_before = layout->first_step > engine->base_step ? counters->traces : 0;
  WS_TRY(read_counters(engine, &engine->counters, error));
  if (trace_bytes > 0) {
    WS_TRY(ws_device_copy(&engine->device, traces, layout->traces, trace_bytes, error));
  }
  *report = (ws_report){
      .first_step = engine->base_step,
      .end_step = engine->head_step,
      .last_pass_step = engine->last_pass_step,
      .head = {.bad_field = -1},
      .first_sample = layout->first_sample,
      .samples = layout->samples,
  };
  if (!layout->checked) return WAVESIM_OK;
  if (engine->is_measured) report->head = stats_of(engine, &counters->head);
  report->work = counters->work;
  report->gross_work = counters->gross_work;
  report->snapshots_seal = counters->snapshots;
  report->frames_seal = counters->frames;
  engine->traces_found +=
      traces ? ws_word_sum(traces, trace_bytes) : counters->traces - sealed_before;
  fill_pairs(engine, report->pair);
  return WAVESIM_OK;
}

void ws_engine_commit(ws_engine *engine) {
  engine->state[WS_BASE] = engine->state[WS_HEAD];
  engine->base_step = engine->head_step;
  engine->base_sums = engine->counters.head;
  engine->base_known = engine->layout.checked;
}

wavesim_status ws_engine_wavelets(ws_engine *engine, int64_t *first, int64_t *end, double *values,
                                  wavesim_error *error) {
  ws_engine view = *engine;
  ws_layout *layout = &view.layout;
  layout->counters++;  // the spare set
  layout->frequency_count = 0;
  layout->wrong = (ws_wrong_numbers){0};
  ws_plan_segment(&view, *first, *end - *first);
  *first = layout->active_step;
  *end = *first + layout->active_steps;
  if (layout->active_steps == 0) return WAVESIM_OK;
  engine->device.backend->fill_forces(engine->device.handle, layout, engine->state[WS_BASE]);
  return ws_device_copy(&engine->device, values, layout->wavelet_values,
                        ws_table_bytes(layout, WS_TABLE_WAVELETS), error);
}
