#include "validation/campaign/trial.h"

#include <math.h>
#include <stdlib.h>

wavesim_status trial_open(trial *self, ws_solver *solver, const char *text, wavesim_error *error) {
  *self = (trial){.solver = solver, .model = &self->survey};
  if (!text) return WS_OUT_OF_MEMORY(error);
  WS_TRY(ws_config_parse(text, "model", (ws_overrides){0}, &self->config, error));
  WS_TRY(
      ws_model_build(&self->config->spec, (ws_model_options){.threads = 1}, &self->survey, error));
  if (self->survey.shots == 0) return WAVESIM_OK;
  self->model = &self->batch;
  const ws_batch all = {0, ws_model_batch_size(&self->survey, 0, self->survey.shots)};
  return ws_model_build_batch(&self->survey, all, &self->batch, error);
}

void trial_release(trial *self) {
  ws_model_release(&self->batch);
  ws_model_release(&self->survey);
  ws_config_free(self->config);
}

typedef struct {
  const ws_model *model;
  answer *found;
} recorder;

// Room for `count` more numbers, or NULL.
static double *extend(answer *found, output which, int64_t count) {
  double *all = reallocarray(found->numbers[which], found->count[which] + count + 1, sizeof *all);
  if (!all) return NULL;
  found->numbers[which] = all;
  found->count[which] += count;
  return all + found->count[which] - count;
}

static wavesim_status add_numbers(const recorder *self, output which, const void *numbers,
                                  int64_t count, wavesim_error *error) {
  double *to = extend(self->found, which, count);
  if (!to) return WS_OUT_OF_MEMORY(error);
  for (int64_t i = 0; i < count; i++) to[i] = ws_get(self->model->problem.precision, numbers, i);
  return WAVESIM_OK;
}

static wavesim_status add_final(const recorder *self, const char *primary, wavesim_error *error) {
  const ws_problem *problem = &self->model->problem;
  const ws_rect user = ws_user_grid(problem);
  for (int64_t shot = 0; shot < ws_shots(problem); shot++) {
    for (int y = user.y; y < user.y + user.height; y++) {
      const int64_t row = (shot * problem->axis[1].size + y) * problem->axis[0].size + user.x;
      WS_TRY(add_numbers(self, FINAL, primary + row * problem->precision, user.width, error));
    }
  }
  return WAVESIM_OK;
}

static wavesim_status record(void *context, const ws_verified *verified, WS_UNUSED ws_alarm *damage,
                             wavesim_error *error) {
  const recorder *self = context;
  const ws_problem *problem = &self->model->problem;
  const int64_t count = verified->samples * problem->receivers.taps.rows;
  WS_TRY(add_numbers(self, TRACES, verified->traces, count, error));
  if (!verified->snapshot) return WAVESIM_OK;
  const int64_t nodes = (int64_t)ws_shots(problem) * self->model->nx * self->model->ny;
  return add_numbers(self, SNAPSHOTS, verified->snapshot, nodes, error);
}

static wavesim_status record_last(const recorder *self, const ws_state *state,
                                  wavesim_error *error) {
  const ws_model *model = self->model;
  WS_TRY(add_final(self, state->field[WS_PRIMARY], error));
  if (!ws_has_maps(&model->problem)) return WAVESIM_OK;
  const int64_t cells = (int64_t)ws_shots(&model->problem) * model->nx * model->ny;
  double *peak = extend(self->found, PEAK, cells), *rms = extend(self->found, RMS, cells);
  double *phasor = extend(self->found, PHASOR, 2 * cells);
  if (!peak || !rms || !phasor) return WS_OUT_OF_MEMORY(error);
  WS_TRY(ws_model_map(model, state, WS_PEAK_MAP, 0, peak, error));
  WS_TRY(ws_model_map(model, state, WS_RMS_MAP, 0, rms, error));
  for (int64_t i = 0; i < 2 * cells; i++) {
    phasor[i] = ((const double *)state->field[WS_PHASOR + i / cells])[i % cells];
  }
  return WAVESIM_OK;
}

wavesim_status trial_run(trial *self, answer *found, wavesim_error *error) {
  *found = (answer){0};
  recorder keeper = {self->model, found};
  const ws_sink sink = {&keeper,
                        self->config->output.snapshot_every,
                        {0, 0, self->model->nx, self->model->ny, 1},
                        .write = record};
  ws_reloads reloads = {.batch = self->model->batch};
  ws_solver_reset(self->solver);
  WS_TRY(ws_solver_solve(self->solver, self->model, &sink, &reloads, error));
  ws_state_copy last;
  wavesim_status status = ws_solver_copy_state(self->solver, &last, error);
  if (status == WAVESIM_OK) status = record_last(&keeper, &last.state, error);
  ws_state_release(&last.state);
  return status;
}

void answer_release(answer *found) {
  for (output which = 0; which < OUTPUTS; which++) free(found->numbers[which]);
}

double answer_error(const answer *found, const answer *expected, double gain, output which) {
  double difference = 0, size = 0;
  for (int64_t i = 0; i < expected->count[which]; i++) {
    const double right = gain * expected->numbers[which][i];
    difference += (found->numbers[which][i] - right) * (found->numbers[which][i] - right);
    size += right * right;
  }
  return difference == 0 ? 0 : sqrt(difference / size);
}
