// The steps that a solver takes outside those of its model.
#include <stdio.h>
#include <string.h>

#include "sim/setup/setup.h"
#include "sim/solver/solver.h"
#include "tests/sim/scratch.h"

enum { END = 100, FURTHER = 137 };

static wavesim_error error;

typedef struct {
  ws_config *config;
  ws_array replacements[WS_REPLACEABLE_MAPS];
  ws_setup setup;
  ws_solver *solver;
  ws_reloads reloads;
  wavesim_fault fault;
  int events;
  float trace[FURTHER + 1];
  ws_sink sink;
} trial;

static wavesim_status keep_trace(void *context, const ws_verified *verified,
                                 WS_UNUSED ws_alarm *damage, WS_UNUSED wavesim_error *why) {
  trial *self = context;
  memcpy(self->trace + verified->first_sample, verified->traces, verified->samples * sizeof(float));
  return WAVESIM_OK;
}

static bool check_progress(void *context) {
  const wavesim_summary *summary = ws_solver_summary(((trial *)context)->solver);
  assert_in_range(summary->steps_done + summary->steps_ahead, 0, summary->steps);
  return true;
}

static void count_event(void *context, WS_UNUSED const wavesim_event *event) {
  ((trial *)context)->events++;
}

static void open_trial(trial *self, void **state, int steps, const char *fault) {
  const char *backend = options_for(state).backend;  // which may skip the test
  char text[512];
  snprintf(text, sizeof text,
           "grid = { nx = 40; ny = 30; dx = 10; }; time = { dt = 2e-3; steps = %d; };"
           "medium = { speed = 1500; }; receivers = ( { x = 200; y = 150; } );"
           "sources = ( { x = 100; y = 100; wavelet = \"sine\"; frequency = 15; } );",
           steps);
  *self = (trial){.sink = {.context = self, .write = keep_trace}};
  assert_int_equal(ws_config_parse(text, "a.cfg", (ws_overrides){0}, &self->config, &error), 0);
  assert_int_equal(ws_setup_read(&self->setup, self->config, self->replacements, NULL, &error), 0);
  assert_int_equal(ws_setup_build(&self->setup, (ws_model_options){0}, &error), 0);
  if (fault) assert_int_equal(wavesim_parse_fault(fault, &self->fault, &error), 0);
  const ws_solver_options options = {.observer = {self, check_progress, .on_event = count_event},
                                     .backend = backend,
                                     .stop_after = steps,
                                     .faults = &self->fault,
                                     .fault_count = fault != NULL};
  assert_int_equal(ws_solver_open(&options, &self->solver, &error), 0);
}

static void solve(trial *self) {
  assert_int_equal(
      ws_solver_solve(self->solver, &self->setup.model, &self->sink, &self->reloads, &error), 0);
}

static void load(trial *self, const ws_model *model, const ws_state *state, uint64_t checksum,
                 const ws_sentinel_notes *notes) {
  const ws_start start = {state, checksum, notes, &self->sink, &self->reloads};
  assert_int_equal(ws_solver_set_model(self->solver, model, &error), 0);
  assert_int_equal(ws_solver_load(self->solver, &start, &error), 0);
}

static void close_trial(trial *self) {
  ws_solver_close(self->solver);
  ws_setup_release(&self->setup);
  ws_config_free(self->config);
}

static void run_on(trial *self, const trial *longer, uint64_t checksum) {
  assert_int_equal(ws_solver_run_on(self->solver, &self->sink, FURTHER, &error), 0);
  assert_memory_equal(self->trace + END + 1, longer->trace + END + 1,
                      (FURTHER - END) * sizeof(float));
  assert_int_equal(ws_solver_summary(self->solver)->steps_done, END);
  assert_int_equal(ws_solver_summary(self->solver)->checksum, checksum);
}

static void steps_past_the_end_are_those_of_a_longer_run(void **state) {
  trial longer, hit, loaded;
  open_trial(&longer, state, FURTHER, NULL);
  solve(&longer);
  assert_true(longer.trace[FURTHER] != 0);

  ws_state_copy end;
  open_trial(&hit, state, END, "nan@120");
  solve(&hit);
  assert_int_equal(ws_solver_copy_state(hit.solver, &end, &error), 0);
  run_on(&hit, &longer, end.checksum);
  assert_int_equal(hit.events, 1);

  open_trial(&loaded, state, END, NULL);
  load(&loaded, &loaded.setup.model, &end.state, end.checksum, &end.notes);
  run_on(&loaded, &longer, end.checksum);

  ws_state_release(&end.state);
  close_trial(&longer);
  close_trial(&hit);
  close_trial(&loaded);
}

static void a_copy_of_step_0_has_no_second_lead_in(void **state) {
  trial first, second;
  open_trial(&first, state, END, NULL);
  ws_model *model = &first.setup.model;
  model->problem.sources.wavelets[0].first_step = -20;
  model->problem.sources.wavelets[0].delay = -20 * model->dt;
  model->seal = ws_problem_hash(&model->problem);
  ws_state initial;
  ws_state_copy copy;
  assert_int_equal(ws_model_initial_state(model, &initial, &error), 0);
  const uint64_t zeros = ws_state_checksum(&model->problem, &initial);
  load(&first, model, &initial, zeros, NULL);
  assert_int_equal(ws_solver_copy_state(first.solver, &copy, &error), 0);
  assert_int_not_equal(copy.checksum, zeros);

  open_trial(&second, state, END, NULL);
  load(&second, model, &copy.state, copy.checksum, &copy.notes);
  assert_int_equal(ws_solver_run(first.solver, &error), 0);
  assert_int_equal(ws_solver_run(second.solver, &error), 0);
  assert_memory_equal(first.trace, second.trace, sizeof first.trace);

  ws_state_release(&initial);
  ws_state_release(&copy.state);
  close_trial(&second);
  close_trial(&first);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WITH_BACKENDS(steps_past_the_end_are_those_of_a_longer_run),
      WITH_BACKENDS(a_copy_of_step_0_has_no_second_lead_in),
  };
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
