// Checkpoints. The loop only copies the state to the host; a thread writes, checks and publishes it
// while the next windows run.
#include <omp.h>

#include "kernels/range.h"
#include "sim/json.h"
#include "sim/run.h"

enum { NOTES_BYTES = 512 };

// What a checkpoint carries for the run beside the state, as JSON. Jansson can drop text silently
// where one of its own buffers fails to grow, so it is given ours.
static bool write_notes(const ws_run *run, char text[NOTES_BYTES]) {
  const ws_energy_books *books = &run->rig.saver.books;
  json_t *notes = json_pack("{s:i, s:o}", "version", 1, "initial_checksum",
                            ws_json_hex(run->rig.initial_checksum));
  bool complete = notes != NULL;
  if (complete && ws_in_force(run, WAVESIM_ENERGY)) {
    json_t *energy = json_pack("{s:f, s:f, s:f, s:f}", "balance", books->balance, "supplied",
                               books->supplied, "rounding", books->rounding, "reach", books->reach);
    complete = json_object_set_new(notes, "energy", energy) == 0;
  }
  const size_t length = complete ? json_dumpb(notes, text, NOTES_BYTES, JSON_COMPACT) : 0;
  json_decref(notes);
  text[WS_MIN(length, NOTES_BYTES - 1)] = '\0';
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

static wavesim_status stage(const ws_run *run, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  const ws_copy *copy = &rig->saver.copy;
  char notes[NOTES_BYTES];
  if (!write_notes(run, notes)) return WS_OUT_OF_MEMORY(error);
  ws_field shape[WS_FIELDS];
  ws_named_array fields[WS_FIELDS];
  ws_checkpoint checkpoint = {.progress = rig->saver.progress,
                              .numerics_version = WS_NUMERICS_VERSION,
                              .problem_hash = rig->problem_hash,
                              .state_checksum = copy->survey.checksum,
                              .config = rig->config->text,
                              .notes = notes,
                              .input_count = rig->inputs.count,
                              .inputs = rig->inputs.list,
                              .fields = fields};
  for (int i = 0; i < WS_FIELDS; i++) {
    if (!copy->state.field[i]) continue;
    shape[i] = ws_field_of(&rig->model.problem, i);
    const ws_array array = {.type = (ws_array_type)shape[i].precision,
                            .rows = shape[i].height,
                            .columns = shape[i].width,
                            .data = copy->state.field[i]};
    fields[checkpoint.field_count++] = (ws_named_array){shape[i].name, array};
  }
  return ws_checkpoint_stage(run->folder.text, &checkpoint, error);
}

static wavesim_status save(const ws_run *run, ws_alarm *alarm, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  WS_TRY(stage(run, error));
  ws_seal_host(run, &rig->saver.copy, alarm);
  if (alarm->sentinel) return WAVESIM_FAULT;
  WS_TRY(ws_result_sync(rig->result, error));
  WS_TRY(ws_checkpoint_publish(run->folder.text, rig->saver.progress.step, error));
  const ws_checkpoint_policy policy = {.keep = (int)WS_MIN(rig->config->checkpoint.keep, INT_MAX),
                                       .keep_every_steps = rig->config->checkpoint.keep_every_steps,
                                       .spared_step = -1};
  return ws_checkpoint_prune(run->folder.text, &policy, error);
}

static void *save_in_background(void *argument) {
  ws_run *run = argument;
  ws_saver *saver = &run->rig.saver;
  omp_set_num_threads(1);  // the cores are the solver's
  saver->status = WS_IN_RANGE("checkpoint", save(run, &saver->alarm, &saver->error));
  if (saver->status != WAVESIM_OK) ws_checkpoint_abandon(run->folder.text);
  ws_state_release(&saver->copy.state);
  saver->done = true;
  return NULL;
}

wavesim_status ws_saver_start(ws_run *run, ws_copy *copy, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  rig->saver = (ws_saver){
      .copy = *copy, .progress = ws_result_progress_of(rig->result), .books = rig->books};
  if (pthread_create(&rig->saver.thread, NULL, save_in_background, run) != 0) {
    return WS_FAIL(error, WAVESIM_FAULT, "cannot start a thread to write a checkpoint");
  }
  copy->state = (ws_state){0};
  rig->saver.busy = true;
  rig->saved_at = ws_seconds();
  return WAVESIM_OK;
}

void ws_saver_join(ws_run *run) {
  ws_saver *saver = &run->rig.saver;
  if (!saver->busy) return;
  pthread_join(saver->thread, NULL);
  saver->busy = false;
  if (saver->status == WAVESIM_OK) run->summary->checkpoint_step = saver->progress.step;
}

wavesim_status ws_saver_wait(ws_run *run, wavesim_error *error) {
  const ws_saver *saver = &run->rig.saver;
  if (!saver->busy) return WAVESIM_OK;
  ws_saver_join(run);
  if (saver->alarm.sentinel) return ws_rebuild(run, saver->progress.step, &saver->alarm, error);
  if (saver->status == WAVESIM_OK) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_FAULT, "%s", saver->error.message);
}

wavesim_status ws_saver_save(ws_run *run, wavesim_error *error) {
  WS_TRY(ws_output_flush(run, error));
  WS_TRY(ws_saver_wait(run, error));
  ws_copy copy = {0};
  wavesim_status status = WS_IN_RANGE("checkpoint copy", ws_copy_base(run, &copy, error));
  if (status == WAVESIM_OK) status = ws_saver_start(run, &copy, error);
  ws_state_release(&copy.state);
  return status;
}

wavesim_status ws_saver_tend(ws_run *run, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  if (rig->saver.done) WS_TRY(ws_saver_wait(run, error));
  const bool is_new = rig->step > run->summary->checkpoint_step;
  const bool due = is_new && rig->is_vouched && ws_pace_wants_checkpoint(run, rig->step);
  return due ? ws_saver_save(run, error) : WAVESIM_OK;
}
