// Runs random models in memory with the twin off, and prints a line of JSON for each.
// validation/faults_in_memory.py starts it and judges those lines.
//
//   wavesim_campaign BACKEND FIRST_SEED MODELS FAULTS
//
// Each model is run clean, and then FAULTS times with one wrong number. With 0 faults the models
// are drawn from a wider range. The backend `show` prints their configs instead.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jansson.h>

#include "kernels/bits.h"
#include "validation/campaign/models.h"
#include "validation/campaign/trial.h"

enum { USUAL_STEPS = 2000 };  // a longer model gets fewer faults

static const char *const output_names[OUTPUTS] = {"traces", "snapshots", "peak",
                                                  "rms",    "phasor",    "final"};

typedef struct {
  ws_solver *solver;
  wavesim_fault fault;  // which the solver injects unless it has struck
  char sentinel[16];    // the first that has fired in the present run
  int faults;           // for each model
} campaign;

static void note_event(void *context, const wavesim_event *event) {
  campaign *self = context;
  if (!self->sentinel[0]) memcpy(self->sentinel, event->sentinel, sizeof self->sentinel);
}

// JSON has no infinity.
static json_t *json_figure(double value) {
  return json_real(isfinite(value) ? value : 1e300);
}

// Those that are not zero, by the name of their output.
static json_t *errors_of(const answer *found, const answer *expected, double gain) {
  json_t *errors = json_object();
  for (output which = 0; which < OUTPUTS; which++) {
    const double error = answer_error(found, expected, gain, which);
    if (error != 0) json_object_set_new(errors, output_names[which], json_figure(error));
  }
  return errors;
}

// The same model three times as loud rounds differently. The two differ by both runs' errors.
static wavesim_status measure_rounding(campaign *self, uint64_t seed, const answer *clean,
                                       json_t *line, wavesim_error *error) {
  char *text = random_model(seed, FOR_FAULTS, 3);
  trial louder;
  answer found = {0};
  wavesim_status status = trial_open(&louder, self->solver, text, error);
  if (status == WAVESIM_OK) status = trial_run(&louder, &found, error);
  if (status == WAVESIM_OK) json_object_set_new(line, "disagreement", errors_of(&found, clean, 3));
  answer_release(&found);
  trial_release(&louder);
  free(text);
  return status;
}

static wavesim_status try_fault(campaign *self, trial *model, const answer *clean, uint64_t *state,
                                json_t *results, wavesim_error *error) {
  static const char *const rarer[] = {"table", "table", "map", "check"};
  const uint64_t draw = ws_next_random(state) % 20;
  const uint64_t step = 1 + ws_next_random(state) % (uint64_t)model->model->steps;
  const bool is_resident = strstr(ws_solver_summary(self->solver)->kernel_shape, "resident");
  const char *usual = is_resident && draw % 2 ? "resident" : "miscompute";
  char text[64];
  snprintf(text, sizeof text, "%s@%" PRIu64 ":%" PRIu64,
           draw < WS_COUNT(rarer) ? rarer[draw] : usual, step, ws_next_random(state) >> 32);
  WS_TRY(wavesim_parse_fault(text, &self->fault, error));
  self->sentinel[0] = '\0';
  answer found;
  const wavesim_status status = trial_run(model, &found, error);
  if (status == WAVESIM_OK) {
    json_array_append_new(
        results, json_pack("[s, s, o]", text, self->sentinel, errors_of(&found, clean, 1)));
  } else {
    ws_explain_where(error, "%s", text);
  }
  answer_release(&found);
  return status;
}

static wavesim_status try_faults(campaign *self, trial *model, uint64_t seed, const answer *clean,
                                 json_t *line, wavesim_error *error) {
  WS_TRY(measure_rounding(self, seed, clean, line, error));
  json_t *results = json_array();
  json_object_set_new(line, "faults", results);
  const int64_t count =
      WS_MIN(self->faults, 1 + (int64_t)self->faults * USUAL_STEPS / model->model->steps);
  for (int i = 0; i < count; i++) WS_TRY(try_fault(self, model, clean, &seed, results, error));
  return WAVESIM_OK;
}

static wavesim_status try_model(campaign *self, trial *model, uint64_t seed, json_t *line,
                                wavesim_error *error) {
  answer clean;
  wavesim_status status = trial_run(model, &clean, error);
  const ws_tally *tally = ws_solver_tally(self->solver);
  json_object_update_new(
      line, json_pack("{s:I, s:i, s:I, s:o}", "steps", (json_int_t)model->model->steps, "bits",
                      8 * (int)model->model->problem.precision, "alarms",
                      (json_int_t)tally->false_alarms + ws_solver_summary(self->solver)->rollbacks,
                      "residual", json_figure(tally->largest_residual)));
  if (status == WAVESIM_OK && self->faults > 0) {
    status = try_faults(self, model, seed, &clean, line, error);
  }
  answer_release(&clean);
  return status;
}

static void report_model(campaign *self, uint64_t seed, const char *text) {
  json_t *line = json_pack("{s:I}", "seed", (json_int_t)seed);
  trial model;
  wavesim_error error;
  self->fault = (wavesim_fault){.struck = true};
  wavesim_status status = trial_open(&model, self->solver, text, &error);
  if (status == WAVESIM_OK) status = try_model(self, &model, seed, line, &error);
  if (status != WAVESIM_OK) json_object_set_new(line, "failure", json_string(error.message));
  trial_release(&model);
  json_dumpf(line, stdout, JSON_REAL_PRECISION(3));
  putchar('\n');
  json_decref(line);
}

int main(int argc, char **argv) {
  if (argc != 5) {
    fputs("usage: wavesim_campaign BACKEND FIRST_SEED MODELS FAULTS\n", stderr);
    return WAVESIM_BAD_INPUT;
  }
  const bool shows = strcmp(argv[1], "show") == 0;
  campaign self = {.faults = (int)strtol(argv[4], NULL, 10)};
  const ws_solver_options options = {.observer = {&self, .on_event = note_event},
                                     .backend = shows ? "cpu" : argv[1],
                                     .threads = 1,
                                     .sentinels_off = WAVESIM_TWIN,
                                     .faults = &self.fault,
                                     .fault_count = 1};
  wavesim_error error;
  if (ws_solver_open(&options, &self.solver, &error) != WAVESIM_OK) {
    fprintf(stderr, "%s\n", error.message);
    return WAVESIM_BAD_INPUT;
  }
  const uint64_t first = strtoull(argv[2], NULL, 10), end = first + strtoull(argv[3], NULL, 10);
  for (uint64_t seed = first; seed < end; seed++) {
    char *text = random_model(seed, self.faults > 0 ? FOR_FAULTS : FOR_ALARMS, 1);
    if (shows) {
      puts(text ? text : "");
    } else {
      report_model(&self, seed, text);
    }
    free(text);
  }
  ws_solver_close(self.solver);
  return WAVESIM_OK;
}
