#include "sim/solver/build_twice.h"

#include "kernels/bits.h"

static bool builds_twice(const ws_solver *solver) {
  return !(ws_solver_options_in_use(solver)->sentinels_off & WAVESIM_SEAL);
}

// WS_RELOAD if the work must start again.
static wavesim_status judge(ws_solver *solver, ws_reloads *reloads, bool differ,
                            wavesim_error *error) {
  ws_alarm damage = {0};
  if (differ) WS_RAISE(&damage, WAVESIM_SEAL, "two builds of the model differ");
  const wavesim_status status =
      ws_alarm_reload(ws_solver_options_in_use(solver)->comm, 0, &damage, error);
  return status == WS_RELOAD ? ws_solver_report_damage(solver, reloads, &damage, error) : status;
}

wavesim_status ws_build_twice(ws_solver *solver, ws_batch batch, ws_build *build, void *context,
                              wavesim_error *error) {
  ws_reloads reloads = {.batch = batch};
  wavesim_status status;
  do {
    uint64_t first, second;
    WS_TRY(build(context, &first, error));
    if (!builds_twice(solver)) return WAVESIM_OK;
    WS_TRY(build(context, &second, error));
    status = judge(solver, &reloads, first != second, error);
  } while (status == WS_RELOAD);
  return status;
}

// What the builds of a list have come to.
typedef struct {
  uint64_t difference;  // a hash of how the copies' hashes differ, and 0 if none do
  wavesim_status first_failure;
  int failed;
  wavesim_error *error;
} outcome;

// A check copy comes first, so that a single thread holds one copy at a time.
static void build_copy(const ws_build_list *list, int task, int copies, outcome *all) {
  const int item = task / copies;
  const ws_copy copy = task % copies == copies - 1 ? WS_KEPT_COPY : WS_CHECK_COPY;
  uint64_t hash = 0;
  wavesim_error cause;
  const wavesim_status status = list->build(list->context, item, copy, &hash, &cause);
#pragma omp critical(ws_build_all)
  {
    if (copies > 1)
      all->difference += copy == WS_KEPT_COPY ? ws_mix(hash + item) : -ws_mix(hash + item);
    if (status != WAVESIM_OK && (all->failed < 0 || item < all->failed)) {
      all->first_failure = status;
      all->failed = item;
      *all->error = cause;
    }
  }
}

// Inside a parallel region, even one with a single thread, each loop would start threads anew.
static outcome build_all(const ws_build_list *list, int copies, wavesim_error *error) {
  outcome all = {.failed = -1, .error = error};
  if (list->in_parallel) {
#pragma omp parallel for schedule(dynamic)
    for (int task = 0; task < list->count * copies; task++) build_copy(list, task, copies, &all);
  } else {
    for (int task = 0; task < list->count * copies; task++) build_copy(list, task, copies, &all);
  }
  return all;
}

wavesim_status ws_build_all_twice(ws_solver *solver, ws_batch batch, ws_build_list list,
                                  int *failed, wavesim_error *error) {
  for (ws_reloads reloads = {.batch = batch};;) {
    const outcome all = build_all(&list, builds_twice(solver) ? WS_COPIES : 1, error);
    *failed = all.failed;
    WS_TRY(all.first_failure);
    if (all.difference == 0) return WAVESIM_OK;
    for (int copy = 0; copy < WS_COPIES; copy++) ws_cache_clear(&list.caches[copy]);
    const wavesim_status status = judge(solver, &reloads, true, error);
    if (status != WS_RELOAD) return status;
  }
}

uint64_t ws_hash_new_model(ws_solver *solver, ws_model *model) {
#pragma omp critical(ws_inject)
  ws_inject_coefficient(ws_solver_injector(solver), model);
  return ws_model_fingerprint(model);
}

typedef struct {
  ws_solver *solver;
  const ws_model *survey;
  ws_batch shots;
  ws_model *batch;
} batch_job;

static wavesim_status build_batch(void *context, uint64_t *hash, wavesim_error *error) {
  const batch_job *job = context;
  ws_model_release(job->batch);
  WS_TRY(ws_model_build_batch(job->survey, job->shots, job->batch, error));
  *hash = ws_hash_new_model(job->solver, job->batch);
  return WAVESIM_OK;
}

wavesim_status ws_build_batch_twice(ws_solver *solver, const ws_model *survey, ws_batch shots,
                                    ws_model *batch, wavesim_error *error) {
  return ws_build_twice(solver, shots, build_batch, &(batch_job){solver, survey, shots, batch},
                        error);
}

typedef struct {
  ws_solver *solver;
  const ws_model *model;
  ws_state *state;
  uint64_t *checksum;
} state_job;

static wavesim_status build_state(void *context, uint64_t *hash, wavesim_error *error) {
  const state_job *job = context;
  ws_state_release(job->state);
  WS_TRY(ws_model_initial_state(job->model, job->state, error));
  ws_inject_initial_state(ws_solver_injector(job->solver), job->model, job->state);
  *job->checksum = *hash = ws_state_checksum(&job->model->problem, job->state);
  return WAVESIM_OK;
}

// A state of zeros is not computed, and the engine checks its checksum.
wavesim_status ws_build_state_twice(ws_solver *solver, const ws_model *model, ws_state *state,
                                    uint64_t *checksum, wavesim_error *error) {
  state_job job = {solver, model, state, checksum};
  if (!model->has_initial_field) return build_state(&job, checksum, error);
  return ws_build_twice(solver, model->batch, build_state, &job, error);
}
