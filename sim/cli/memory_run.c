#include "sim/cli/memory_run.h"

#include "base/machine.h"
#include "sim/setup/setup.h"
#include "sim/solver/solver.h"

typedef struct {
  const wavesim_options *options;
  double window_seconds;
  wavesim_summary *summary;
  ws_config *config;
  ws_solver *solver;
  ws_model model;
  ws_batch batch;     // being run; all zero unless it is a survey
  uint64_t checksum;  // summed over the finished batches
} memory_run;

static void summarize(const memory_run *self) {
  wavesim_summary *summary = self->summary;
  *summary = *ws_solver_summary(self->solver);
  summary->shots = self->model.shots;
  summary->work_done = self->batch.first * summary->steps + self->batch.count * summary->steps_done;
  summary->checksum = self->checksum;
}

static bool on_progress(void *context) {
  const memory_run *self = context;
  summarize(self);
  return !self->options->on_progress ||
         self->options->on_progress(self->options->context, self->summary);
}

static void on_event(void *context, const wavesim_event *event) {
  const wavesim_options *options = ((memory_run *)context)->options;
  if (options->on_event) options->on_event(options->context, event);
}

// The solver checks the output's seals only if the sink writes.
static wavesim_status drop_output(WS_UNUSED void *context, WS_UNUSED const ws_verified *verified,
                                  WS_UNUSED ws_alarm *damage, WS_UNUSED wavesim_error *error) {
  return WAVESIM_OK;
}

static wavesim_status solve(memory_run *self, const ws_model *model, wavesim_error *error) {
  const ws_sink sink = {.snapshot_every = self->config->output.snapshot_every,
                        .snapshot_nodes = {0, 0, model->nx, model->ny, 1},
                        .write = drop_output};
  ws_reloads reloads = {.batch = self->batch};
  const wavesim_status status = ws_solver_solve(self->solver, model, &sink, &reloads, error);
  if (status == WAVESIM_OK || status == WAVESIM_STOPPED) {
    self->checksum += ws_solver_summary(self->solver)->checksum;
  }
  return status;
}

static wavesim_status solve_batch(memory_run *self, wavesim_error *error) {
  ws_model model = {0};
  ws_state_copy last = {0};
  wavesim_status status = ws_model_build_batch(&self->model, self->batch, &model, error);
  if (status == WAVESIM_OK) status = solve(self, &model, error);
  if (status == WAVESIM_OK) status = ws_solver_copy_state(self->solver, &last, error);
  ws_state_release(&last.state);
  ws_model_release(&model);
  return status;
}

// As in `run`, batches are halved until they fit in memory.
static wavesim_status solve_survey(memory_run *self, wavesim_error *error) {
  int most = self->options->batch_shots;
  if (most == 0) most = ws_solver_batch_size(self->solver, &self->model);
  for (int first = 0; first < self->model.shots;) {
    const int alike = ws_model_batch_size(&self->model, first, self->model.shots - first);
    const int count = ws_even_batch_size(alike, most);
    self->batch = (ws_batch){first, count};
    const wavesim_status status = solve_batch(self, error);
    if (status == WAVESIM_BAD_INPUT && count > 1) {
      most = (int)ws_divide_up(count, 2);
    } else {
      WS_TRY(status);
      first += count;
    }
  }
  return WAVESIM_OK;
}

static wavesim_status run(memory_run *self, wavesim_error *error) {
  const wavesim_options *given = self->options;
  const ws_config *config = self->config;
  ws_solver_options options = ws_solver_options_of(config, given);
  options.window_seconds = self->window_seconds;
  options.observer =
      (ws_observer){.context = self, .on_progress = on_progress, .on_event = on_event};
  WS_TRY(ws_solver_open(&options, &self->solver, error));
  const bool on_host = ws_backend_is_host(ws_solver_backend(self->solver));
  const ws_model_options limits = {.threads = given->threads,
                                   .memory_limit = ws_machine_memory(),
                                   .host_engines = on_host ? 1 + options.require_twin : 0,
                                   .has_sum = ws_may_superpose(&options)};
  WS_TRY(ws_model_build(&config->spec, limits, &self->model, error));
  return self->model.shots > 0 ? solve_survey(self, error) : solve(self, &self->model, error);
}

wavesim_status ws_run_in_memory(const char *name, const char *text, const wavesim_options *options,
                                double window_seconds, wavesim_summary *summary,
                                wavesim_error *error) {
  memory_run self = {.options = options, .window_seconds = window_seconds, .summary = summary};
  *summary = (wavesim_summary){0};
  WS_TRY(ws_config_parse(text, name, (ws_overrides){0}, &self.config, error));
  const wavesim_status status = run(&self, error);
  if (self.solver) summarize(&self);
  ws_solver_close(self.solver);
  ws_model_release(&self.model);
  ws_config_free(self.config);
  summary->device_failed = status == WS_DEVICE_FAILED;
  if (status == WS_DEVICE_FAILED || status == WS_RELOAD) return WAVESIM_FAULT;
  return status == WAVESIM_STOPPED ? WAVESIM_OK : status;
}
