#include "sim/cli/doctor_stress.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "kernels/engine.h"
#include "sim/cli/isolate.h"
#include "sim/cli/memory_run.h"

typedef struct {
  const char *scheme, *medium, *boundary;
} stress_model;

static const stress_model small_models[] = {
    {"order = 2;", "", "top = \"free\";"},
    {"order = 4; precision = \"float64\";", "q = 40;",
     "left = \"periodic\"; right = \"periodic\";"},
    {"order = 6; precision = \"float64\";",
     "density = { type = \"gradient\"; value = 1000; gradient = [0.2, 1]; };", "all = \"rigid\";"},
    {"order = 8;", "density = { type = \"gradient\"; value = 1000; gradient = [0.2, 1]; }; q = 40;",
     "left = { absorption = 0.4; };"},
};
static const stress_model large_model = {"order = 4;", "", ""};

typedef struct {
  wavesim_options options;
  double seconds;
  ws_stress stress;
} stress_test;

typedef struct {
  char text[1024];
} config_text;

static config_text config_of(const stress_model *model, int nx, int ny, const char *steps) {
  config_text config;
  snprintf(config.text, sizeof config.text,
           "grid = { nx = %d; ny = %d; dx = 10; }; time = { steps = %s; }; scheme = { %s };\n"
           "medium = { speed = { type = \"random\"; mean = 2000; deviation = 100; "
           "correlation_length = 100; }; %s };\n"
           "initial = { pressure = { type = \"random\"; mean = 0; deviation = 0.01; "
           "correlation_length = 100; seed = 1; }; };\n"
           "boundary = { width = 10; %s };\n"
           "sources = ( { x = 503; y = 307; wavelet = \"sine\"; frequency = 15; } );\n"
           "sentinels = { twin = \"on\"; check_every = 400; };\n",
           nx, ny, steps, model->scheme, model->medium, model->boundary);
  return config;
}

static bool is_passing(const stress_test *test) {
  return test->stress.outcome == WS_STRESS_PASSED;
}

static bool note_progress(void *context, WS_UNUSED const wavesim_summary *summary) {
  ws_isolated_heartbeat();
  return is_passing(context);
}

static bool continue_under_load(void *context, const wavesim_summary *summary) {
  const stress_test *test = context;
  return note_progress(context, summary) &&
         (summary->windows == 0 || summary->step_seconds < test->seconds);
}

static void note_event(void *context, const wavesim_event *event) {
  stress_test *test = context;
  if (!is_passing(test)) return;
  const bool transient = strcmp(event->verdict, "transient") == 0;
  test->stress.outcome = transient ? WS_STRESS_ERRATIC : WS_STRESS_WRONG;
  ws_explain(&test->stress.detail, "the %s sentinel fired by step %" PRId64 " and %s: %s",
             event->sentinel, event->step, transient ? "not on replay" : "again on replay",
             event->detail);
}

// Returns whether the test is still passing.
static bool run_model(stress_test *test, const config_text *config, wavesim_options options,
                      wavesim_summary *summary) {
  options.context = test;
  options.on_event = note_event;
  wavesim_error error;
  const wavesim_status status =
      ws_run_in_memory("stress test", config->text, &options, 0, summary, &error);
  if (status != WAVESIM_OK && is_passing(test)) {
    test->stress =
        (ws_stress){summary->device_failed ? WS_STRESS_FAILED : WS_STRESS_UNTESTED, error};
  }
  return is_passing(test);
}

static bool matches_reference(stress_test *test, const stress_model *model) {
  const config_text config = config_of(model, 141, 75, "50");
  const wavesim_options fast = {.backend = test->options.backend,
                                .device = test->options.device,
                                .on_progress = note_progress};
  const wavesim_options plain = {.backend = "reference",
                                 .threads = 1,
                                 .sentinels_off = WAVESIM_ALL_SENTINELS,
                                 .on_progress = note_progress};
  wavesim_summary found, expected;
  if (!run_model(test, &config, fast, &found)) return false;
  if (!run_model(test, &config, plain, &expected)) return false;
  if (found.checksum == expected.checksum) return true;
  test->stress.outcome = WS_STRESS_WRONG;
  ws_explain(&test->stress.detail, "the bits differ from the reference's with scheme = { %s }",
             model->scheme);
  return false;
}

static void put_under_load(stress_test *test) {
  const int side = ws_backend_is_host(ws_backend_named(test->options.backend)) ? 512 : 4096;
  const config_text config = config_of(&large_model, side, side, "1e12");
  wavesim_options options = test->options;
  options.on_progress = continue_under_load;
  wavesim_summary summary;
  if (!run_model(test, &config, options, &summary)) return;
  ws_explain(&test->stress.detail,
             "%zu small models gave the reference's bits, and no sentinel fired in %" PRId64
             " steps of %d x %d with a twin (%s)",
             WS_COUNT(small_models), summary.steps_done, side, side, summary.device_name);
}

static wavesim_status run_test(void *data, WS_UNUSED wavesim_error *error) {
  for (size_t i = 0; i < WS_COUNT(small_models); i++) {
    if (!matches_reference(data, &small_models[i])) return WAVESIM_OK;
  }
  put_under_load(data);
  return WAVESIM_OK;
}

wavesim_status ws_stress_test(const wavesim_options *options, double seconds, double timeout,
                              ws_stress *stress, wavesim_error *error) {
  stress_test test = {.options = *options, .seconds = seconds};
  const wavesim_status status = ws_isolate(run_test, &test, sizeof test, timeout, error);
  *stress = status == WAVESIM_OK ? test.stress : (ws_stress){WS_STRESS_FAILED, *error};
  return status == WAVESIM_FAULT ? WAVESIM_OK : status;
}
