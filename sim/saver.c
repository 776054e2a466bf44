// Checkpoints. The loop only copies the state to the host; a thread writes, checks and publishes it
// while the next windows run. In a team each rank's thread writes its rows of the one file, and
// rank 0's publishes that once all have them on the disk.
#include <omp.h>

#include "base/machine.h"
#include "kernels/range.h"
#include "sim/json.h"
#include "sim/run.h"

// Jansson can drop text silently where one of its own buffers fails to grow, so it is given ours.
bool ws_saver_write_notes(const ws_run *run, char text[WS_NOTES_BYTES]) {
  const ws_energy_books *books = &run->rig.saver.books;
  json_t *notes = json_pack("{s:i, s:o}", "version", 1, "initial_checksum",
                            ws_json_hex(run->rig.initial_checksum));
  bool complete = notes != NULL;
  if (complete && ws_in_force(run, WAVESIM_ENERGY)) {
    json_t *energy = json_pack("{s:f, s:f, s:f, s:f}", "balance", books->balance, "supplied",
                               books->supplied, "rounding", books->rounding, "reach", books->reach);
    complete = json_object_set_new(notes, "energy", energy) == 0;
  }
  const size_t length = complete ? json_dumpb(notes, text, WS_NOTES_BYTES, JSON_COMPACT) : 0;
  json_decref(notes);
  text[WS_MIN(length, WS_NOTES_BYTES - 1)] = '\0';
  return length > 0;
}

wavesim_status ws_saver_read_notes(ws_rig *rig, bool *has_books, wavesim_error *error) {
  ws_energy_books *books = &rig->books;
  json_t *notes = json_loads(rig->origin.notes, 0, NULL);
  const char *checksum = json_string_value(json_object_get(notes, "initial_checksum"));
  if (checksum) rig->initial_checksum = strtoull(checksum, NULL, 16);
  *has_books = json_unpack(notes, "{s:{s:F, s:F, s:F, s:F}}", "energy", "balance", &books->balance,
                           "supplied", &books->supplied, "rounding", &books->rounding, "reach",
                           &books->reach) == 0;
  json_decref(notes);
  if (checksum) return WAVESIM_OK;
  // They have passed their hash, and Jansson can report a failed allocation as bad syntax.
  return WS_FAIL(error, WAVESIM_FAULT,
                 "cannot read the checkpoint's notes: out of memory, or not written by wavesim");
}

ws_array ws_saver_shape_of(const ws_field *field) {
  return (ws_array){.type = (ws_array_type)field->precision,
                    .rows = (int64_t)field->shots * field->whole_height,
                    .columns = field->whole_width};
}

// Only a problem without ghost rows has several sheets, so the rows are consecutive.
ws_checkpoint_band ws_saver_band_of(const ws_field *field, void *data) {
  const size_t row_bytes = (size_t)field->width * field->precision;
  return (ws_checkpoint_band){.name = field->name,
                              .first = field->whole_first,
                              .count = (int64_t)field->shots * field->own_rows,
                              .rows = (char *)data + field->own_first * row_bytes};
}

static wavesim_status lay_out(const ws_run *run, ws_path *staged, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  char notes[WS_NOTES_BYTES];
  if (!ws_saver_write_notes(run, notes)) return WS_OUT_OF_MEMORY(error);
  ws_field shape[WS_FIELDS];
  ws_named_array fields[WS_FIELDS];
  ws_checkpoint checkpoint = {.progress = rig->saver.progress,
                              .numerics_version = WS_NUMERICS_VERSION,
                              .problem_hash = rig->setup.model.hash,
                              .state_checksum = rig->saver.copy.totals.checksum,
                              .config = rig->config->text,
                              .notes = notes,
                              .input_count = rig->setup.inputs.count,
                              .inputs = rig->setup.inputs.list,
                              .fields = fields};
  for (int i = 0; i < WS_FIELDS; i++) {
    shape[i] = ws_field_of(&rig->setup.model.problem, i);
    if (shape[i].whole_width == 0) continue;
    fields[checkpoint.field_count++] =
        (ws_named_array){shape[i].name, ws_saver_shape_of(&shape[i])};
  }
  return ws_checkpoint_lay_out(run->folder.text, &checkpoint, staged, error);
}

static wavesim_status fill(const ws_run *run, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  ws_checkpoint_band *bands = calloc(rig->setup.inputs.count + WS_FIELDS, sizeof *bands);
  if (!bands) return WS_OUT_OF_MEMORY(error);
  int count = 0;
  for (int i = 0; i < rig->setup.inputs.count; i++)
    bands[count++] = ws_setup_input_band(&rig->setup, i);
  ws_field shape[WS_FIELDS];
  for (int i = 0; i < WS_FIELDS; i++) {
    void *data = rig->saver.copy.state.field[i];
    shape[i] = ws_field_of(&rig->setup.model.problem, i);
    if (data) bands[count++] = ws_saver_band_of(&shape[i], data);
  }
  const wavesim_status status =
      ws_checkpoint_fill(rig->saver.staged.text, &rig->saver.progress, bands, count, error);
  free(bands);
  return status;
}

static bool keeps_step(const ws_config *config, int64_t step) {
  return config->checkpoint.keep_every_steps > 0 && step % config->checkpoint.keep_every_steps == 0;
}

// One that cannot be read now is kept too.
static bool was_saved_for_good(const char *folder, int64_t step) {
  ws_path path;
  ws_checkpoint saved = {0};
  ws_config *config = NULL;
  wavesim_error ignored;
  wavesim_status status = ws_checkpoint_path(folder, step, &path, &ignored);
  if (status == WAVESIM_OK) status = ws_checkpoint_read(path.text, &saved, &ignored);
  if (status == WAVESIM_OK) {
    status = ws_config_parse(saved.config, path.text, (ws_overrides){0}, &config, &ignored);
  }
  const bool is_kept = status != WAVESIM_OK || keeps_step(config, step);
  ws_config_free(config);
  ws_checkpoint_release(&saved);
  return is_kept;
}

// The command that wrote an earlier checkpoint may have had other settings than this one.
static bool is_kept_for_good(void *context, int64_t step) {
  const ws_run *run = context;
  const bool is_earlier = run->rig.has_origin && step <= run->rig.origin.progress.step;
  return keeps_step(run->rig.config, step) ||
         (is_earlier && was_saved_for_good(run->folder.text, step));
}

static wavesim_status publish(ws_run *run, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  const ws_saver *saver = &rig->saver;
  WS_TRY(ws_result_sync(rig->result, error));
  WS_TRY(ws_checkpoint_publish(run->folder.text, saver->staged.text, saver->progress.step, error));
  const ws_checkpoint_policy policy = {(int)rig->config->checkpoint.keep, is_kept_for_good, run};
  return ws_checkpoint_prune(run->folder.text, &policy, error);
}

static wavesim_status save(ws_run *run, ws_comm *comm, ws_alarm *alarm, wavesim_error *error) {
  const bool leads = ws_comm_is_root(comm);
  ws_path *staged = &run->rig.saver.staged;
  WS_TRY(ws_comm_agree(comm, leads ? lay_out(run, staged, error) : WAVESIM_OK, error));
  WS_TRY(ws_comm_broadcast(comm, staged, sizeof *staged, error));
  WS_TRY(ws_comm_agree(comm, fill(run, error), error));
  ws_seal_host(run, &run->rig.saver.copy, alarm);
  WS_TRY(ws_alarm_agree(comm, alarm, error));
  return leads && !alarm->sentinel ? publish(run, error) : WAVESIM_OK;
}

static bool has_saved(const ws_saver *saver) {
  return saver->status == WAVESIM_OK && !saver->alarm.sentinel;
}

static void *save_in_background(void *argument) {
  ws_run *run = argument;
  ws_saver *saver = &run->rig.saver;
  ws_comm *comm = &saver->comm;
  ws_unbind_thread();
  omp_set_num_threads(1);  // the cores are the solver's
  saver->status = WS_IN_RANGE("checkpoint", save(run, comm, &saver->alarm, &saver->error));
  saver->status = ws_comm_agree(comm, saver->status, &saver->error);
  if (!has_saved(saver) && ws_comm_is_root(comm)) ws_checkpoint_abandon(run->folder.text);
  if (!saver->borrows_copy) ws_state_release(&saver->copy.state);
  saver->done = true;
  return NULL;
}

// Takes the copy's state, unless it only borrows it.
static wavesim_status start(ws_run *run, ws_copy *copy, bool borrows, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  ws_saver *saver = &rig->saver;
  ws_result_progress progress = ws_output_progress(rig);
  WS_TRY(ws_comm_broadcast(run->comm, &progress, sizeof progress, error));
  WS_TRY(ws_comm_agree(run->comm, WAVESIM_OK, error));  // or some threads would wait in vain
  *saver = (ws_saver){.comm = ws_comm_duplicate(run->comm),
                      .copy = *copy,
                      .borrows_copy = borrows,
                      .progress = progress,
                      .books = rig->books};
  if (pthread_create(&saver->thread, NULL, save_in_background, run) != 0) {
    ws_explain(error, "cannot start a thread to write a checkpoint");
    ws_comm_agree(&saver->comm, WAVESIM_FAULT, &(wavesim_error){"another rank has no thread"});
    return WAVESIM_FAULT;
  }
  if (!borrows) copy->state = (ws_state){0};
  saver->busy = true;
  rig->saved_at = ws_seconds();
  rig->totals.unsaved_seconds = 0;
  return WAVESIM_OK;
}

void ws_saver_join(ws_run *run) {
  ws_saver *saver = &run->rig.saver;
  if (!saver->busy) return;
  pthread_join(saver->thread, NULL);
  saver->busy = false;
  if (has_saved(saver)) run->summary->checkpoint_step = saver->progress.step;
}

wavesim_status ws_saver_wait(ws_run *run, wavesim_error *error) {
  const ws_saver *saver = &run->rig.saver;
  if (!saver->busy) return WAVESIM_OK;
  ws_saver_join(run);
  if (has_saved(saver)) return WAVESIM_OK;
  if (saver->status == WAVESIM_OK)
    return ws_rebuild(run, saver->progress.step, &saver->alarm, error);
  WS_TRY(ws_comm_agree(run->comm, WAVESIM_OK, error));  // so that all bring the one message
  return WS_FAIL(error, WAVESIM_FAULT, "%s", saver->error.message);
}

wavesim_status ws_saver_write(ws_run *run, ws_copy *copy, wavesim_error *error) {
  WS_TRY(start(run, copy, true, error));
  return ws_saver_wait(run, error);
}

wavesim_status ws_saver_save(ws_run *run, wavesim_error *error) {
  WS_TRY(ws_output_flush(run, error));
  WS_TRY(ws_saver_wait(run, error));
  ws_copy copy = {0};
  wavesim_status status = WS_IN_RANGE("checkpoint copy", ws_copy_base(run, &copy, error));
  if (status == WAVESIM_OK) status = start(run, &copy, false, error);
  ws_state_release(&copy.state);
  return status;
}

wavesim_status ws_saver_tend(ws_run *run, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  bool is_writing = !rig->saver.done;
  if (rig->saver.busy) WS_TRY(ws_comm_any(run->comm, &is_writing, error));
  if (!is_writing) WS_TRY(ws_saver_wait(run, error));
  const bool is_new = rig->step > run->summary->checkpoint_step;
  const bool due =
      is_new && rig->is_vouched && ws_pace_wants_checkpoint(run, rig->step, &rig->totals);
  return due ? ws_saver_save(run, error) : WAVESIM_OK;
}
