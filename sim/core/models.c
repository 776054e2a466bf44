// A batch is built in up to three rounds: the surveys of its media, a batch of each survey, and the
// stack of those. Each round builds everything twice, and only from what earlier ones have checked.
#include "sim/core/models.h"

#include <omp.h>

#include "base/machine.h"
#include "sim/core/description.h"
#include "sim/model/stack.h"

// From here on, one build of a grid keeps several threads busy.
enum { MANY_NODES = 1 << 18 };

// Must not be moved.
typedef struct ws_medium_models {
  ws_description description;
  ws_model survey, batch;
} medium_models;

typedef struct {
  ws_models *models;
  ws_solver *solver;
  const ws_arguments *arguments;
  ws_batch *shots;  // that are being built, numbered through all media
  int first_item;   // the index in models->media of a round's item 0
  ws_batch own;     // the shots of each medium's batch, in its survey
  int parts;        // the media in the batch
} job;

// ---- Keeping media

static void release_medium(medium_models *medium) {
  ws_model_release(&medium->batch);
  ws_model_release(&medium->survey);
  ws_description_release(&medium->description);
}

// Releases the first `count` media, and moves the others up.
static void drop_media(ws_models *models, int count) {
  if (count == 0) return;
  ws_model_release(&models->stack);
  for (int m = 0; m < count; m++) {
    release_medium(models->media[m]);
    free(models->media[m]);
  }
  models->first_medium += count;
  models->medium_count -= count;
  for (int m = 0; m < models->medium_count; m++) models->media[m] = models->media[count + m];
}

static void start_at_medium(ws_models *models, int medium) {
  const int before = medium - models->first_medium;
  drop_media(models, before < 0 ? models->medium_count : WS_MIN(before, models->medium_count));
  models->first_medium = medium;
}

static wavesim_status add_empty_media(ws_models *models, int count, wavesim_error *error) {
  void *grown = reallocarray((void *)models->media, (size_t)count, sizeof(medium_models *));
  if (!grown) return WS_OUT_OF_MEMORY(error);
  models->media = (medium_models **)grown;
  for (; models->medium_count < count; models->medium_count++) {
    models->media[models->medium_count] = calloc(1, sizeof(medium_models));
    if (!models->media[models->medium_count]) return WS_OUT_OF_MEMORY(error);
  }
  return WAVESIM_OK;
}

// ---- The three rounds

// Builds the items for the media from `first` up to `end`.
static wavesim_status build_round(job *self, ws_build_item *build, int first, int end,
                                  wavesim_error *error) {
  const wavesim_medium *medium = &self->arguments->medium;
  const bool in_parallel =
      medium->nx * medium->ny < MANY_NODES || end - first >= omp_get_max_threads();
  const ws_build_list list = {build, self, end - first, in_parallel, self->models->caches};
  self->first_item = first;
  int failed;
  const wavesim_status status =
      ws_build_all_twice(self->solver, *self->shots, list, &failed, error);
  if (status == WAVESIM_BAD_INPUT) {
    ws_name_spec(self->arguments, self->models->first_medium + first + failed, error);
  }
  return status;
}

static wavesim_status make_survey(const job *self, int index, ws_copy copy, medium_models *medium,
                                  uint64_t *hash, wavesim_error *error) {
  release_medium(medium);
  WS_TRY(ws_arguments_describe(self->arguments, index, &medium->description, error));
  const ws_model_options options = {
      .threads = ws_solver_options_in_use(self->solver)->threads,
      .memory_limit = self->models->memory_limit,
      .host_engines = ws_backend_is_host(ws_solver_backend(self->solver)),
      .shots_before = index * (int)ws_shots_in_spec(self->arguments),
      .batches_only = true,
      .cache = &self->models->caches[copy]};
  WS_TRY(ws_model_build(&medium->description.spec, options, &medium->survey, error));
  *hash = ws_hash_new_model(self->solver, &medium->survey);
  return copy == WS_KEPT_COPY ? ws_model_predict_traces(&medium->survey, error) : WAVESIM_OK;
}

static wavesim_status build_survey(void *context, int item, ws_copy copy, uint64_t *hash,
                                   wavesim_error *error) {
  const job *self = context;
  const int m = self->first_item + item;
  medium_models check = {0}, *medium = copy == WS_KEPT_COPY ? self->models->media[m] : &check;
  const wavesim_status status =
      make_survey(self, self->models->first_medium + m, copy, medium, hash, error);
  release_medium(&check);
  return status;
}

static wavesim_status build_batch(void *context, int item, ws_copy copy, uint64_t *hash,
                                  wavesim_error *error) {
  const job *self = context;
  medium_models *medium = self->models->media[self->first_item + item];
  ws_model check = {0}, *batch = copy == WS_KEPT_COPY ? &medium->batch : &check;
  ws_model_release(batch);
  const wavesim_status status = ws_model_build_batch_with(
      &medium->survey, self->own, &self->models->caches[copy], batch, error);
  if (status == WAVESIM_OK) *hash = ws_hash_new_model(self->solver, batch);
  ws_model_release(&check);
  return status;
}

static wavesim_status build_stack(void *context, WS_UNUSED int item, ws_copy copy, uint64_t *hash,
                                  wavesim_error *error) {
  const job *self = context;
  const ws_model **parts = (const ws_model **)malloc((size_t)self->parts * sizeof(ws_model *));
  if (!parts) return WS_OUT_OF_MEMORY(error);
  for (int m = 0; m < self->parts; m++) parts[m] = &self->models->media[m]->batch;
  ws_model check = {0}, *stack = copy == WS_KEPT_COPY ? &self->models->stack : &check;
  ws_model_release(stack);
  const wavesim_status status =
      ws_model_stack(parts, self->parts, copy == WS_KEPT_COPY, stack, error);
  if (status == WAVESIM_OK) *hash = ws_hash_new_model(self->solver, stack);
  ws_model_release(&check);
  free((void *)parts);
  return status;
}

static wavesim_status have_surveys(job *self, int count, wavesim_error *error) {
  const int built = self->models->medium_count;
  if (count <= built) return WAVESIM_OK;
  WS_TRY(add_empty_media(self->models, count, error));
  return build_round(self, build_survey, built, count, error);
}

static bool holds(const ws_model *model, ws_batch shots) {
  return model->batch.first == shots.first && model->batch.count == shots.count;
}

static wavesim_status have_batch(job *self, const ws_model *wanted, wavesim_error *error) {
  if (holds(wanted, *self->shots)) return WAVESIM_OK;
  ws_model_release(&self->models->stack);
  WS_TRY(build_round(self, build_batch, 0, self->parts, error));
  if (self->parts == 1) return WAVESIM_OK;
  const ws_build_list list = {build_stack, self, 1, false, self->models->caches};
  return ws_build_all_twice(self->solver, *self->shots, list, &(int){0}, error);
}

// ---- Choosing a batch

// Asking a GPU is slow, so its last answer is kept.
static int backends_choice(const job *self, const ws_model *survey) {
  ws_models *models = self->models;
  if (models->choice.engine_bytes != survey->engine_bytes) {
    models->choice.engine_bytes = survey->engine_bytes;
    models->choice.shots = ws_solver_batch_size(self->solver, survey);
  }
  return models->choice.shots;
}

// How many media from the first on are worth building for a batch of up to `most` shots.
static int media_to_try(const job *self, int most) {
  const ws_model *survey = &self->models->media[0]->survey;
  if (self->own.count < survey->shots || !ws_models_can_stack(survey, survey)) return 1;
  const int left = (int)ws_arguments_media(self->arguments) - self->models->first_medium;
  const double bytes = 2 * (survey->host_bytes + survey->shots * survey->shot_bytes);
  const int whole = most / survey->shots;
  return ws_even_batch_size(left, (int)WS_MIN(whole, 1 + survey->spare_bytes / bytes));
}

static wavesim_status choose(job *self, ws_batch_request request, wavesim_error *error) {
  const ws_models *models = self->models;
  WS_TRY(have_surveys(self, 1, error));
  const ws_model *survey = &models->media[0]->survey;
  int most = request.most ? request.most : backends_choice(self, survey);
  if (request.same_planes && survey->aperture_columns > 0) most = 1;
  const int first = request.first % survey->shots;
  const int even = ws_even_batch_size(survey->shots - first, most);
  self->own = (ws_batch){first, ws_model_batch_size(survey, first, even)};

  const int tried = request.same_planes ? 1 : media_to_try(self, most);
  WS_TRY(have_surveys(self, tried, error));
  self->parts = 1;
  while (self->parts < tried && ws_models_can_stack(survey, &models->media[self->parts]->survey)) {
    self->parts++;
  }
  self->shots->count = self->parts * self->own.count;
  return WAVESIM_OK;
}

static wavesim_status warn(const job *self, ws_result_kind result, wavesim_error *error) {
  ws_models *models = self->models;
  const ws_warner warner = {&models->warned, self->arguments,
                            &ws_solver_options_in_use(self->solver)->observer};
  int worst = 0;
  for (int m = 0; m < self->parts; m++) {
    ws_model *survey = &models->media[m]->survey;
    ws_pass_warnings(warner, models->first_medium + m, survey);
    if (survey->trace_error > models->media[worst]->survey.trace_error) worst = m;
  }
  return ws_warn_of_error(warner, result, models->first_medium + worst,
                          &models->media[worst]->survey, error);
}

static wavesim_status build(job *self, ws_batch_request request, ws_built_batch *built,
                            wavesim_error *error) {
  ws_models *models = self->models;
  if (ws_arguments_media(self->arguments) * self->arguments->shots.count > INT32_MAX) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "medium.models * shots.count: must be at most %d",
                   INT32_MAX);
  }
  if (models->memory_limit == 0.0) models->memory_limit = ws_machine_memory();
  start_at_medium(models, (int)(request.first / ws_shots_in_spec(self->arguments)));
  WS_TRY(choose(self, request, error));
  built->model = self->parts > 1 ? &models->stack : &models->media[0]->batch;
  WS_TRY(have_batch(self, built->model, error));
  return warn(self, request.result, error);
}

wavesim_status ws_models_build(ws_models *models, ws_solver *solver, ws_arguments *arguments,
                               ws_batch_request request, ws_built_batch *built,
                               wavesim_error *error) {
  *built = (ws_built_batch){.shots = {request.first, 0}};
  job self = {models, solver, arguments, .shots = &built->shots};
  const wavesim_status status = build(&self, request, built, error);
  if (status != WAVESIM_OK) ws_models_release(models);
  return status;
}

void ws_models_forget_medium(ws_models *models) {
  drop_media(models, models->medium_count);
  for (ws_cache *cache = models->caches; cache < models->caches + WS_COPIES; cache++) {
    if (ws_cache_is_full(cache)) ws_cache_clear(cache);
  }
}

void ws_models_release(ws_models *models) {
  drop_media(models, models->medium_count);
  free((void *)models->media);
  models->media = NULL;
  for (int copy = 0; copy < WS_COPIES; copy++) ws_cache_clear(&models->caches[copy]);
}
