#include "sim/run/case.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "sim/run/checkpoint_contents.h"
#include "sim/run/upgrade.h"
#include "sim/solver/build_twice.h"

static uint64_t hash_inputs(const ws_setup *setup) {
  uint64_t hash = XXH3_64bits(setup->config->text, strlen(setup->config->text));
  for (int i = 0; i < setup->inputs.count; i++) {
    const ws_array *array = &setup->inputs.list[i].array;
    hash = XXH3_64bits_withSeed(array->data, ws_array_bytes(array), hash);
  }
  return hash;
}

static uint64_t hash_config_as_run(const ws_setup *setup) {
  return XXH3_64bits(setup->as_run->text, strlen(setup->as_run->text));
}

void ws_case_check_inputs(const ws_case *self, ws_alarm *damage) {
  if (hash_inputs(&self->setup) + hash_config_as_run(&self->setup) == self->inputs_seal) return;
  WS_RAISE(damage, WAVESIM_SEAL, "the host's copy of the config or of an input file changed");
}

// --resume reads the files again, to learn whether they have changed.
static bool restores_inputs(const ws_case *self, const ws_run_request *request) {
  return self->restart.point.exists && ws_model_was_accepted(request);
}

static wavesim_status read_inputs(ws_case *self, const ws_run_request *request,
                                  wavesim_error *error) {
  const ws_restart *restart = &self->restart;
  if (restores_inputs(self, request)) {
    return ws_setup_restore(&self->setup, restart->config, restart->point.path.text,
                            &restart->point.checkpoint, request->comm, error);
  }
  return ws_setup_read(&self->setup, restart->config, request->simulation->maps, request->comm,
                       error);
}

typedef struct {
  ws_case *self;
  const ws_run_request *request;
  ws_solver *solver;
} setup_job;

// A ws_build. It reads the inputs too, since decoding them is arithmetic.
static wavesim_status build_setup(void *context, uint64_t *hash, wavesim_error *error) {
  const setup_job *job = context;
  const ws_run_request *request = job->request;
  ws_case *self = job->self;
  ws_setup_release(&self->setup);
  WS_TRY(read_inputs(self, request, error));
  self->inputs_seal = hash_inputs(&self->setup);
  const int engines = self->restart.config->sentinels.twin == WS_TWIN_ON ? 2 : 1;
  const ws_model_options options = {
      .skip_stability_check = request->options.no_stability_check || ws_model_was_accepted(request),
      .host_engines = ws_backend_is_host(ws_solver_backend(job->solver)) ? engines : 0,
      .has_sum = ws_may_superpose(ws_solver_options_in_use(job->solver)),
      .host_ranks = request->comm->self.local_size,
      .threads = request->options.threads};
  self->setup.keeps_old_loss = ws_has_old_numerics(&self->restart.point);
  WS_TRY(ws_setup_build(&self->setup, options, error));
  self->inputs_seal += hash_config_as_run(&self->setup);
  *hash = self->inputs_seal + self->setup.described.hash +
          ws_hash_new_model(job->solver, &self->setup.model);
  return WAVESIM_OK;
}

// Every rank of a survey builds the model, and finds the same warnings. A restart has had them,
// unless it changes the run's length.
static void pass_warnings(const ws_model *model, const ws_run_request *request) {
  const bool is_changed =
      request->simulation->override_count > 0 && !request->has_begun && !request->options.take_over;
  if ((ws_model_was_accepted(request) && !is_changed) || request->comm->self.rank != 0) return;
  for (int i = 0; i < model->warning_count; i++) ws_warn(request, "%s", model->warnings[i].message);
}

static wavesim_status make_initial_state(ws_case *self, ws_solver *solver, ws_comm *comm,
                                         wavesim_error *error) {
  const ws_model *model = &self->setup.model;
  WS_TRY(ws_build_state_twice(solver, model, &self->initial, &self->own_initial_checksum, error));
  self->initial_checksum = self->own_initial_checksum;
  if (self->restart.point.exists || model->shots > 0) ws_state_release(&self->initial);
  return ws_comm_allreduce(comm, &self->initial_checksum, sizeof(uint64_t), ws_reduce_sum, error);
}

// What a checkpoint knows its model by.
typedef struct {
  uint64_t model_hash, initial_checksum;
} model_identity;

// The hashes in a checkpoint of version 1 are of numbers that are no longer computed, so its model
// is built again from its own config and inputs.
static wavesim_status identify_old_model(const ws_restart *restart, const ws_run_request *request,
                                         ws_solver *solver, model_identity *theirs,
                                         wavesim_error *error) {
  ws_case old = {.restart.point = restart->point};
  ws_run_request restoring = *request;
  restoring.options.take_over = true;
  setup_job job = {&old, &restoring, solver};
  WS_TRY(ws_upgraded_config(&restart->point, restart->old_dt, &old.restart.config, error));
  wavesim_status status = ws_build_twice(solver, (ws_batch){0}, build_setup, &job, error);
  if (status == WAVESIM_OK) status = make_initial_state(&old, solver, request->comm, error);
  *theirs = (model_identity){old.setup.model.hash, old.initial_checksum};
  old.restart.point = (ws_restart_point){0};  // it was borrowed
  ws_case_release(&old);
  return status;
}

static wavesim_status check_restart_point(ws_case *self, const ws_run_request *request,
                                          ws_solver *solver, wavesim_error *error) {
  const ws_checkpoint *checkpoint = &self->restart.point.checkpoint;
  const ws_model *model = &self->setup.model;
  const bool is_restored = restores_inputs(self, request);
  ws_notes notes;
  WS_TRY(ws_notes_read(checkpoint->notes, &notes, error));
  model_identity theirs = {checkpoint->problem_hash, notes.initial_checksum};
  if (ws_has_old_numerics(&self->restart.point) && is_restored) {
    WS_TRY(make_initial_state(self, solver, request->comm, error));
    theirs = (model_identity){model->hash, self->initial_checksum};
  } else if (ws_has_old_numerics(&self->restart.point)) {
    WS_TRY(identify_old_model(&self->restart, request, solver, &theirs, error));
  }
  if (is_restored) self->initial_checksum = theirs.initial_checksum;
  if (model->hash != theirs.model_hash || self->initial_checksum != theirs.initial_checksum) {
    return WS_FAIL(
        error, WS_CANNOT_RESUME, "cannot continue %s: its checkpoint is of another model; %s",
        request->result.text,
        is_restored ? "use the wavesim that wrote it"
                    : "the config or a file that it names has changed. Continue the old model "
                      "with 'wavesim restart', or replace the result with --force");
  }
  if (checkpoint->progress.step <= model->steps) return WAVESIM_OK;
  return WS_FAIL(error, WS_CANNOT_RESUME,
                 "the run cannot end at step %" PRId64 ", before its checkpoint at step %" PRId64,
                 model->steps, checkpoint->progress.step);
}

wavesim_status ws_case_build(ws_case *self, ws_run_request *request, ws_solver *solver,
                             wavesim_error *error) {
  setup_job job = {self, request, solver};
  WS_TRY(ws_build_twice(solver, (ws_batch){0}, build_setup, &job, error));
  pass_warnings(&self->setup.model, request);
  if (!restores_inputs(self, request))
    WS_TRY(make_initial_state(self, solver, request->comm, error));
  if (self->restart.point.exists) WS_TRY(check_restart_point(self, request, solver, error));

  const uint64_t identity = self->setup.model.hash + self->initial_checksum;
  if (request->has_begun && identity != request->identity) {
    return WS_FAIL(error, WAVESIM_FAULT, "cannot start again: the model's files have changed");
  }
  request->identity = self->setup.description.model_hash = identity;
  self->setup.description.keeps_additions = self->restart.mode == WS_REDO_RESULT;
  return WAVESIM_OK;
}

void ws_case_release(ws_case *self) {
  ws_state_release(&self->initial);
  ws_setup_release(&self->setup);
  ws_restart_release(&self->restart);
  *self = (ws_case){0};
}
