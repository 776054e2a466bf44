// Builds all that the loop works on: model, first state, engines, result. The disk is left alone
// until the last of these, so that a refusal changes nothing.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "sim/run.h"

// Whether the model has been accepted, and warned about, by an earlier rig, worker or run.
static bool was_judged_before(const ws_run *run) {
  return run->begun || run->options.take_over || run->simulation->from_checkpoint;
}

// A resumed run reads its files afresh, to learn whether they have changed.
static bool inputs_come_from_origin(const ws_run *run) {
  return run->rig.has_origin && was_judged_before(run);
}

static wavesim_status add_words(void *comm, uint64_t *words, int64_t count, wavesim_error *error) {
  return ws_comm_allreduce(comm, words, count * sizeof *words, ws_reduce_sum, error);
}

static wavesim_status gather_inputs(ws_run *run, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  if (inputs_come_from_origin(run)) {
    return ws_setup_restore(&rig->setup, rig->config, rig->origin_path.text, &rig->origin,
                            run->comm, error);
  }
  return ws_setup_read(&rig->setup, rig->config, run->simulation->maps, run->comm, error);
}

wavesim_status ws_rig_seal(ws_run *run, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  rig->inputs_hash = ws_inputs_hash(rig->config, &rig->setup.inputs);
  rig->problem_hash = ws_problem_hash(&rig->setup.model.problem);
  return ws_model_energy_scales(&rig->setup.model, &rig->scales, error);
}

wavesim_status ws_rig_build(ws_run *run, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  WS_TRY(ws_backend_choose(run, error));
  const bool judged_before = was_judged_before(run);
  const bool wants_twin = rig->config->sentinels.twin == WS_TWIN_ON;
  const ws_model_options options = {
      .skip_stability_check = run->options.no_stability_check || judged_before,
      .host_engines = ws_runs_on_host(run) ? 1 + wants_twin : 0,
      .host_ranks = run->comm->self.local_size,
      .threads = run->options.threads};
  WS_TRY(gather_inputs(run, error));
  const uint64_t as_read = ws_inputs_hash(rig->config, &rig->setup.inputs);
  WS_TRY(ws_setup_build(&rig->setup, options, error));
  WS_TRY(ws_rig_seal(run, error));
  rig->inputs_hash = as_read;
  for (int i = 0; i < rig->setup.model.warning_count && !judged_before; i++) {
    ws_warn(run, "%s", rig->setup.model.warnings[i].message);
  }
  return WAVESIM_OK;
}

// Of this rank's part of a state, and of all parts.
typedef struct {
  uint64_t own, whole;
} checksums;

static wavesim_status add_up(ws_run *run, const ws_state *state, checksums *sums,
                             wavesim_error *error) {
  sums->own = 0;
  for (int field = 0; field < WS_FIELDS; field++) {
    if (!state->field[field]) continue;
    sums->own += ws_field_checksum(&run->rig.setup.model.problem, field, state->field[field]);
  }
  sums->whole = sums->own;
  return add_words(run->comm, &sums->whole, 1, error);
}

static wavesim_status initial_state(ws_run *run, ws_state *state, checksums *sums,
                                    wavesim_error *error) {
  WS_TRY(ws_model_initial_state(&run->rig.setup.model, state, error));
  return add_up(run, state, sums, error);
}

static wavesim_status initial_checksum(ws_run *run, uint64_t *checksum, wavesim_error *error) {
  ws_state state = {0};
  checksums sums = {0};
  const wavesim_status status = initial_state(run, &state, &sums, error);
  ws_state_release(&state);
  *checksum = sums.whole;
  return status;
}

static wavesim_status check_origin_fits(ws_run *run, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  uint64_t initial = rig->initial_checksum;
  if (!inputs_come_from_origin(run)) WS_TRY(initial_checksum(run, &initial, error));
  if (rig->setup.model.hash != rig->origin.problem_hash || initial != rig->initial_checksum) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "cannot continue %s: its checkpoint is of another model; %s", run->output.text,
                   inputs_come_from_origin(run)
                       ? "use the wavesim that wrote it"
                       : "the config or a file that it names has changed. Continue the old model "
                         "with 'wavesim restart', or replace the result with --force");
  }
  if (rig->origin.progress.step <= rig->setup.model.steps) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "the run cannot end at step %" PRId64 ", before its checkpoint at step %" PRId64,
                 rig->setup.model.steps, rig->origin.progress.step);
}

static wavesim_status check_has_field(const ws_checkpoint *origin, const ws_field *field,
                                      wavesim_error *error) {
  const ws_array wanted = ws_saver_shape_of(field);
  for (int i = 0; i < origin->field_count; i++) {
    const ws_array *array = &origin->fields[i].array;
    if (strcmp(origin->fields[i].name, field->name) == 0 && array->type == wanted.type &&
        array->rows == wanted.rows && array->columns == wanted.columns) {
      return WAVESIM_OK;
    }
  }
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "the checkpoint lacks a field %s of %d by %d",
                 field->name, field->whole_width, field->whole_height);
}

static wavesim_status origin_state(ws_run *run, ws_state *state, checksums *sums,
                                   wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  ws_field fields[WS_FIELDS];
  ws_checkpoint_band bands[WS_FIELDS];
  int count = 0;
  WS_TRY(ws_state_allocate(&rig->setup.model.problem, state, error));
  state->step = rig->origin.progress.step;
  for (int i = 0; i < WS_FIELDS; i++) {
    fields[i] = ws_field_of(&rig->setup.model.problem, i);
    if (fields[i].whole_width > 0) WS_TRY(check_has_field(&rig->origin, &fields[i], error));
    if (state->field[i]) bands[count++] = ws_saver_band_of(&fields[i], state->field[i]);
  }
  WS_TRY(ws_checkpoint_read_bands(rig->origin_path.text, bands, count, error));
  WS_TRY(add_up(run, state, sums, error));
  // If the parts fall short of the checkpoint's own sum, so will the engines.
  sums->own += rig->origin.state_checksum - sums->whole;
  return WAVESIM_OK;
}

static wavesim_status check_identity(ws_run *run, wavesim_error *error) {
  const uint64_t identity = run->rig.setup.model.hash + run->rig.initial_checksum;
  if (run->begun && identity != run->identity) {
    return WS_FAIL(error, WAVESIM_FAULT, "cannot start again: the model's files have changed");
  }
  run->identity = identity;
  return WAVESIM_OK;
}

wavesim_status ws_rig_identify(ws_run *run, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  if (rig->has_origin) {
    bool has_books;
    WS_TRY(ws_saver_read_notes(rig, &has_books, error));
    WS_TRY(ws_on_old_run(run, check_origin_fits(run, error)));
  } else {
    WS_TRY(initial_checksum(run, &rig->initial_checksum, error));
  }
  return check_identity(run, error);
}

static wavesim_status load_first_state(ws_run *run, ws_state *state, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  bool has_books = false;
  checksums sums;
  if (rig->has_origin) {
    WS_TRY(ws_saver_read_notes(rig, &has_books, error));
    WS_TRY(ws_on_old_run(run, check_origin_fits(run, error)));
    WS_TRY(ws_on_old_run(run, origin_state(run, state, &sums, error)));
  } else {
    WS_TRY(initial_state(run, state, &sums, error));
    rig->initial_checksum = sums.whole;
  }
  WS_TRY(check_identity(run, error));
  rig->step = state->step;
  WS_TRY(ws_engines_open(run, state, sums.own, error));
  if (!has_books) rig->books = ws_energy_open_books(rig->totals.energy, rig->totals.peak);
  return WAVESIM_OK;
}

static void name_output(const ws_run *run) {
  snprintf(run->summary->output, sizeof run->summary->output, "%s", run->rig.config->output.file);
}

ws_result_description ws_rig_describe(const ws_run *run) {
  ws_result_description description = run->rig.setup.description;
  description.first_step = run->rig.step;
  description.model_hash = run->identity;
  description.keeps_additions = run->rig.begins_again;
  return description;
}

static wavesim_status continue_result(ws_run *run, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  if (!ws_comm_is_root(run->comm)) return WAVESIM_OK;
  const ws_result_description description = ws_rig_describe(run);
  WS_TRY(
      ws_result_reopen(run->output.text, &description, &rig->origin.progress, &rig->result, error));
  name_output(run);
  WS_TRY(ws_checkpoint_remove_after(run->folder.text, rig->step, error));
  ws_path path;
  WS_TRY(ws_checkpoint_path(run->folder.text, rig->step, &path, error));
  run->summary->checkpoint_step = ws_exists(path.text) ? rig->step : -1;
  return WAVESIM_OK;
}

static wavesim_status begin_result(ws_run *run, ws_state *state, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  if (!ws_comm_is_root(run->comm)) return ws_output_first(run, state, error);
  const ws_result_description description = ws_rig_describe(run);
  name_output(run);
  WS_TRY(ws_result_create(run->output.text, &description, &rig->result, error));
  // Before the old result goes, so that a kill cannot leave the new one with another's checkpoints.
  WS_TRY(ws_checkpoint_remove_after(run->folder.text, -1, error));
  run->summary->checkpoint_step = -1;
  return ws_output_first(run, state, error);
}

wavesim_status ws_rig_note_beginning(ws_run *run, wavesim_error *error) {
  name_output(run);
  const ws_model *model = &run->rig.setup.model;
  wavesim_summary *summary = run->summary;
  summary->continued = run->rig.continues;
  summary->nx = model->nx;
  summary->ny = model->ny;
  summary->receivers = model->receivers;
  summary->dt = model->dt;
  summary->trace_every = model->spec->traces.every;
  summary->first_step = run->rig.step;
  summary->steps = model->steps;

  wavesim *simulation = run->simulation;
  free(simulation->config_text);
  simulation->config_text = strdup(run->rig.config->text);
  if (!simulation->config_text) return WS_OUT_OF_MEMORY(error);
  run->begun = true;
  return ws_path_print(&simulation->output, error, "%s", summary->output);
}

static wavesim_status open_result(ws_run *run, ws_state *state, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  WS_TRY(ws_trace_gatherer_open(run->comm, &rig->setup.model, &rig->gatherer, error));
  if (ws_comm_is_root(run->comm)) WS_TRY(ws_on_old_run(run, ws_check_keeps_steps(run, error)));
  WS_TRY(ws_comm_agree(run->comm, WAVESIM_OK, error));  // that nobody has refused the run
  WS_TRY(rig->continues ? ws_on_old_run(run, continue_result(run, error))
                        : begin_result(run, state, error));
  WS_TRY(ws_comm_broadcast(run->comm, &run->summary->checkpoint_step, sizeof(int64_t), error));
  if (!run->begun) WS_TRY(ws_rig_note_beginning(run, error));
  run->summary->steps_done = rig->step;
  rig->vouched = ws_output_progress(rig);
  rig->is_open = rig->is_vouched = true;
  rig->saved_at = ws_seconds();
  rig->totals.unsaved_seconds = 0;
  return WAVESIM_OK;
}

wavesim_status ws_rig_start(ws_run *run, wavesim_error *error) {
  ws_state state = {0};
  wavesim_status status = load_first_state(run, &state, error);
  if (status == WAVESIM_OK) status = open_result(run, &state, error);
  ws_state_release(&state);
  WS_TRY(status);

  // A result that takes up another run needs a checkpoint of its own to go back to.
  if (!run->rig.has_origin || run->summary->checkpoint_step >= 0) return WAVESIM_OK;
  WS_TRY(ws_saver_save(run, error));
  return ws_saver_wait(run, error);
}

void ws_rig_close(ws_run *run) {
  ws_rig *rig = &run->rig;
  ws_saver_join(run);
  if (rig->is_open && rig->result) run->summary->steps_done = ws_output_progress(rig).step;
  ws_result_close(rig->result);
  free(rig->snapshot);
  free(rig->halo.log.digests);
  ws_trace_gatherer_release(&rig->gatherer);
  for (int i = 0; i < rig->engines; i++) ws_engine_close(rig->engine[i]);
  ws_setup_release(&rig->setup);
  ws_config_free(rig->config);
  if (rig->has_origin) ws_checkpoint_release(&rig->origin);
  *rig = (ws_rig){0};
}
