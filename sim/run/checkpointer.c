#include "sim/run/checkpointer.h"

#include <omp.h>

#include "base/machine.h"
#include "kernels/range.h"
#include "sim/run/checkpoint_contents.h"

// ---- On the thread

static wavesim_status lay_out(const ws_checkpointer *self, ws_path *staged, wavesim_error *error) {
  const ws_setup *setup = &self->source->setup;
  char notes[WS_NOTES_BYTES];
  const ws_room_sums *sums = &self->copy.state.sums;
  WS_TRY(ws_notes_write(&(ws_notes){self->source->initial_checksum, self->copy.notes, *sums}, notes,
                        error));
  ws_field shape[WS_FIELDS];
  ws_named_array fields[WS_FIELDS + 2];
  ws_checkpoint checkpoint = {.progress = self->progress,
                              .numerics_version = WS_NUMERICS_VERSION,
                              .problem_hash = self->model->hash,
                              .state_checksum = self->copy.checksum,
                              .config = setup->as_run->text,
                              .notes = notes,
                              .input_count = setup->inputs.count,
                              .inputs = setup->inputs.list,
                              .fields = fields};
  for (int i = 0; self->copy.state.field[WS_PRIMARY] && i < WS_FIELDS; i++) {
    shape[i] = ws_field_of(&self->model->problem, i);
    if (shape[i].whole_width == 0) continue;
    fields[checkpoint.field_count++] = (ws_named_array){shape[i].name, ws_field_array(&shape[i])};
  }
  if (sums->count > 0) fields[checkpoint.field_count++] = ws_room_sums_array(sums);
  if (self->integrals.at) fields[checkpoint.field_count++] = ws_integrals_array(&self->integrals);
  return ws_checkpoint_lay_out(self->folder, &checkpoint, staged, error);
}

static wavesim_status fill(const ws_checkpointer *self, const ws_path *staged,
                           wavesim_error *error) {
  const ws_setup *setup = &self->source->setup;
  ws_checkpoint_band *bands = calloc(setup->inputs.count + WS_FIELDS + 2, sizeof *bands);
  if (!bands) return WS_OUT_OF_MEMORY(error);
  int count = 0;
  for (int i = 0; i < setup->inputs.count; i++) bands[count++] = ws_setup_input_band(setup, i);
  ws_field shape[WS_FIELDS];
  for (int i = 0; i < WS_FIELDS; i++) {
    void *data = self->copy.state.field[i];
    shape[i] = ws_field_of(&self->model->problem, i);
    if (data) bands[count++] = ws_field_band(&shape[i], data);
  }
  const ws_room_sums *sums = &self->copy.state.sums;
  if (sums->count > 0 && ws_comm_is_root(self->comm)) bands[count++] = ws_room_sums_band(sums);
  if (self->integrals.at) bands[count++] = ws_integrals_band(&self->integrals);
  const wavesim_status status =
      ws_checkpoint_fill(staged->text, &self->progress, bands, count, error);
  free(bands);
  return status;
}

static bool keeps_step(const ws_config *config, int64_t step) {
  return config->checkpoint.keep_every_steps > 0 && step % config->checkpoint.keep_every_steps == 0;
}

// Whether the config that wrote a checkpoint meant to keep it. One that cannot be read is kept too.
static bool was_meant_to_stay(const char *folder, int64_t step) {
  ws_path path;
  ws_checkpoint saved = {0};
  ws_config *config = NULL;
  wavesim_error ignored;
  const bool is_readable =
      ws_checkpoint_path(folder, step, &path, &ignored) == WAVESIM_OK &&
      ws_checkpoint_read(path.text, &saved, &ignored) == WAVESIM_OK &&
      ws_config_parse(saved.config, path.text, (ws_overrides){0}, &config, &ignored) == WAVESIM_OK;
  const bool stays = !is_readable || keeps_step(config, step);
  ws_config_free(config);
  ws_checkpoint_release(&saved);
  return stays;
}

static bool is_kept(void *context, int64_t step) {
  const ws_checkpointer *self = context;
  return keeps_step(self->source->setup.config, step) ||
         (step <= self->earlier_step && was_meant_to_stay(self->folder, step));
}

static wavesim_status publish(ws_checkpointer *self, const ws_path *staged, wavesim_error *error) {
  if (self->result) WS_TRY(ws_result_sync(self->result, error));
  WS_TRY(ws_checkpoint_publish(self->folder, staged->text, self->progress.step, error));
  const int keep = (int)self->source->setup.config->checkpoint.keep;
  return ws_checkpoint_prune(self->folder, &(ws_checkpoint_policy){keep, is_kept, self}, error);
}

static wavesim_status save(ws_checkpointer *self, wavesim_error *error) {
  ws_comm *comm = &self->thread_comm;
  const bool is_root = ws_comm_is_root(comm);
  ws_path staged;
  WS_TRY(ws_comm_agree(comm, is_root ? lay_out(self, &staged, error) : WAVESIM_OK, error));
  WS_TRY(ws_comm_broadcast(comm, &staged, sizeof staged, error));
  WS_TRY(ws_comm_agree(comm, fill(self, &staged, error), error));
  ws_check_state_copy(&self->model->problem, &self->copy, &self->damage);
  if (self->copy.is_sealed) {
    ws_case_check_inputs(self->source, &self->damage);
    ws_integrals_check(&self->integrals, &self->damage);
  }
  WS_TRY(ws_alarm_reload(comm, self->progress.step, &self->damage, error));
  return is_root ? publish(self, &staged, error) : WAVESIM_OK;
}

static void *save_in_background(void *argument) {
  ws_checkpointer *self = argument;
  ws_unbind_thread();
  omp_set_num_threads(1);  // the cores are the solver's
  const wavesim_status status = WS_IN_RANGE("checkpoint", save(self, &self->error));
  self->status =
      ws_comm_agree(&self->thread_comm, status == WS_RELOAD ? WAVESIM_OK : status, &self->error);
  if (self->status == WAVESIM_OK) self->status = status;
  if (self->status != WAVESIM_OK && ws_comm_is_root(&self->thread_comm)) {
    ws_checkpoint_abandon(self->folder);
  }
  if (self->owns_copy) ws_state_release(&self->copy.state);
  self->is_done = true;
  return NULL;
}

// ---- On the caller's thread

static wavesim_status start(ws_checkpointer *self, ws_result_progress progress,
                            const ws_state_copy *copy, bool owns_copy, wavesim_error *error) {
  WS_TRY(ws_comm_broadcast(self->comm, &progress, sizeof progress, error));
  // If a rank has failed, the others must not start threads that would wait for its thread.
  WS_TRY(ws_comm_agree(self->comm, WAVESIM_OK, error));
  self->is_done = false;
  self->thread_comm = ws_comm_duplicate(self->comm);
  self->progress = progress;
  self->copy = *copy;
  self->owns_copy = owns_copy;
  self->damage = (ws_alarm){0};
  self->is_busy = pthread_create(&self->thread, NULL, save_in_background, self) == 0;
  if (self->is_busy) return WAVESIM_OK;
  ws_comm_agree(&self->thread_comm, WAVESIM_FAULT, &(wavesim_error){"another rank has no thread"});
  return WS_FAIL(error, WAVESIM_FAULT, "cannot start a thread to write a checkpoint");
}

wavesim_status ws_checkpointer_start(ws_checkpointer *self, ws_result_progress progress,
                                     ws_state_copy *copy, wavesim_error *error) {
  WS_TRY(start(self, progress, copy, true, error));
  copy->state = (ws_state){0};
  return WAVESIM_OK;
}

void ws_checkpointer_join(ws_checkpointer *self) {
  if (!self->is_busy) return;
  pthread_join(self->thread, NULL);
  self->is_busy = false;
  if (self->status == WAVESIM_OK) self->step = self->progress.step;
}

wavesim_status ws_checkpointer_wait(ws_checkpointer *self, ws_alarm *damage, wavesim_error *error) {
  if (!self->is_busy) return WAVESIM_OK;
  ws_checkpointer_join(self);
  if (self->status == WAVESIM_OK) return WAVESIM_OK;
  // All ranks then return this failure, rather than hear of it from the first to do so.
  WS_TRY(ws_comm_agree(self->comm, WAVESIM_OK, error));
  *error = self->error;
  if (self->status != WS_RELOAD) return WAVESIM_FAULT;
  *damage = self->damage;
  return WS_RELOAD;
}

wavesim_status ws_checkpointer_poll(ws_checkpointer *self, ws_alarm *damage, wavesim_error *error) {
  if (!self->is_busy) return WAVESIM_OK;
  bool is_writing = !self->is_done;
  WS_TRY(ws_comm_any(self->comm, &is_writing, error));
  return is_writing ? WAVESIM_OK : ws_checkpointer_wait(self, damage, error);
}

wavesim_status ws_checkpointer_write(ws_checkpointer *self, ws_result_progress progress,
                                     const ws_state_copy *copy, ws_alarm *damage,
                                     wavesim_error *error) {
  WS_TRY(start(self, progress, copy, false, error));
  return ws_checkpointer_wait(self, damage, error);
}
