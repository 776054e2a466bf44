#include "sim/cli/doctor_stress.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "kernels/engine.h"
#include "sim/cli/isolate.h"
#include "sim/cli/throwaway.h"

typedef struct {
  const char *scheme, *medium, *boundary;
} variant;

static const variant small_models[] = {
    {"order = 2;", "", "top = \"free\";"},
    {"order = 4; precision = \"float64\";", "q = 40;",
     "left = \"periodic\"; right = \"periodic\";"},
    {"order = 6; precision = \"float64\";",
     "density = { type = \"gradient\"; value = 1000; gradient = [0.2, 1]; };", "all = \"rigid\";"},
    {"order = 8;", "density = { type = \"gradient\"; value = 1000; gradient = [0.2, 1]; }; q = 40;",
     "left = { absorption = 0.4; };"},
};
static const variant large_model = {"order = 4;", "", ""};

typedef struct {
  wavesim_options options;
  double seconds;
  ws_path folder;
  ws_stress stress;
} examination;

typedef struct {
  char text[1024];
} config_text;

static config_text config_of(const variant *model, int nx, int ny, const char *steps) {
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

static bool is_sound(const examination *exam) {
  return exam->stress.outcome == WS_STRESS_PASSED;
}

static bool note_progress(void *context, const wavesim_summary *summary) {
  (void)summary;
  ws_isolated_heartbeat();
  return is_sound(context);
}

static bool keep_loading(void *context, const wavesim_summary *summary) {
  const examination *exam = context;
  return note_progress(context, summary) &&
         (summary->windows == 0 || summary->step_seconds < exam->seconds);
}

static void note_event(void *context, const wavesim_event *event) {
  examination *exam = context;
  if (!is_sound(exam)) return;
  const bool transient = strcmp(event->verdict, "transient") == 0;
  exam->stress.outcome = transient ? WS_STRESS_ERRATIC : WS_STRESS_WRONG;
  ws_explain(&exam->stress.detail, "the %s sentinel fired by step %" PRId64 " and %s: %s",
             event->sentinel, event->step, transient ? "not on replay" : "again on replay",
             event->detail);
}

// Returns whether all is still well.
static bool run_model(examination *exam, const ws_path *folder, const config_text *config,
                      wavesim_options options, wavesim_summary *summary) {
  options.context = exam;
  options.on_event = note_event;
  *summary = (wavesim_summary){0};
  wavesim_error error;
  const wavesim_status status =
      ws_throwaway_run(folder, "stress test", config->text, options, summary, &error);
  if (status != WAVESIM_OK && is_sound(exam)) {
    exam->stress =
        (ws_stress){summary->device_failed ? WS_STRESS_FAILED : WS_STRESS_UNTESTED, error};
  }
  return is_sound(exam);
}

static bool matches_reference(examination *exam, const ws_path *folder, const variant *model) {
  const config_text config = config_of(model, 141, 75, "50");
  const wavesim_options fast = {.backend = exam->options.backend,
                                .device = exam->options.device,
                                .on_progress = note_progress};
  const wavesim_options plain = {.backend = "reference",
                                 .threads = 1,
                                 .sentinels_off = WAVESIM_ALL_SENTINELS,
                                 .on_progress = note_progress};
  wavesim_summary found, expected;
  if (!run_model(exam, folder, &config, fast, &found)) return false;
  if (!run_model(exam, folder, &config, plain, &expected)) return false;
  if (found.checksum == expected.checksum) return true;
  exam->stress.outcome = WS_STRESS_WRONG;
  ws_explain(&exam->stress.detail, "the bits differ from the reference's with scheme = { %s }",
             model->scheme);
  return false;
}

static void put_under_load(examination *exam, const ws_path *folder) {
  const int side = ws_backend_is_host(ws_backend_named(exam->options.backend)) ? 512 : 4096;
  const config_text config = config_of(&large_model, side, side, "1e12");
  wavesim_options options = exam->options;
  options.on_progress = keep_loading;
  wavesim_summary summary;
  if (!run_model(exam, folder, &config, options, &summary)) return;
  ws_explain(&exam->stress.detail,
             "%zu small models gave the reference's bits, and no sentinel fired in %" PRId64
             " steps of %d x %d with a twin (%s)",
             WS_COUNT(small_models), summary.steps_done, side, side, summary.device_name);
}

static wavesim_status examine(void *data, wavesim_error *error) {
  (void)error;
  const ws_path *folder = &((examination *)data)->folder;
  for (size_t i = 0; i < WS_COUNT(small_models); i++) {
    if (!matches_reference(data, folder, &small_models[i])) return WAVESIM_OK;
  }
  put_under_load(data, folder);
  return WAVESIM_OK;
}

wavesim_status ws_stress_test(const wavesim_options *options, double seconds, double timeout,
                              ws_stress *stress, wavesim_error *error) {
  examination exam = {.options = *options, .seconds = seconds};
  WS_TRY(ws_throwaway_open(&exam.folder, error));
  wavesim_status status = ws_isolate(examine, &exam, sizeof exam, timeout, error);
  status = ws_throwaway_close(&exam.folder, status, error);
  *stress = status == WAVESIM_OK ? exam.stress : (ws_stress){WS_STRESS_FAILED, *error};
  return status == WAVESIM_FAULT ? WAVESIM_OK : status;
}
