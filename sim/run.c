// wavesim_run: builds a rig and runs the loop on it, and does so again if the rig gets damaged.
#include "sim/run.h"

#include <omp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void ws_warn(const ws_run *run, const char *format, ...) {
  if (!run->options.on_warning) return;
  wavesim_error warning;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(warning.message, sizeof warning.message, format, arguments);
  va_end(arguments);
  run->options.on_warning(run->options.context, warning.message);
}

static wavesim_status check_options(const wavesim_options *options, wavesim_error *error) {
  enum { MAX_THREADS = 4096 };
  if (options->threads < 0 || options->threads > MAX_THREADS) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "the number of threads must be at most %d",
                   MAX_THREADS);
  }
  if (options->fault_count > WS_MAX_DAMAGES) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "at most %d faults can be injected", WS_MAX_DAMAGES);
  }
  for (int i = 0; i < options->fault_count; i++) {
    if (options->faults[i].kind >= 0 && options->faults[i].kind < WS_DAMAGE_KINDS) continue;
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "fault %d is not from wavesim_parse_fault", i);
  }
  return WAVESIM_OK;
}

// An engine can also fail because the host's memory ran out, which no other device would mend.
static bool is_out_of_memory(const wavesim_error *error) {
  wavesim_error example;
  (void)WS_OUT_OF_MEMORY(&example);
  return strcmp(error->message, example.message) == 0;
}

static wavesim_status run_rigs(ws_run *run, wavesim_error *error) {
  for (;;) {
    run->rebuild = false;
    wavesim_status status = ws_rig_open(run, error);
    if (status == WAVESIM_OK) status = ws_loop(run, error);
    ws_rig_close(run);
    if (run->rebuild) continue;
    if (status != WAVESIM_BAD_INPUT) return status;
    if (run->begun) return WAVESIM_FAULT;  // too late to say that nothing was changed
    if (!run->options.resume || !run->options.force || !run->misfit) return status;
    run->options.resume = false;  // what cannot be continued is replaced
  }
}

wavesim_status ws_run_in_team(ws_team *team, wavesim *simulation, const wavesim_options *options,
                              wavesim_summary *summary, wavesim_error *error) {
  *summary = (wavesim_summary){.ranks = team->size, .checkpoint_step = -1};
  if (options) WS_TRY(check_options(options, error));
  ws_run *run = calloc(1, sizeof *run);
  if (!run) return WS_OUT_OF_MEMORY(error);
  run->team = team;
  run->simulation = simulation;
  run->summary = summary;
  if (options) run->options = *options;

  const int callers_threads = omp_get_max_threads();
  if (run->options.threads > 0) omp_set_num_threads(run->options.threads);
  const wavesim_status status = run_rigs(run, error);
  omp_set_num_threads(callers_threads);
  if (summary->device_failed && is_out_of_memory(error)) summary->device_failed = false;

  ws_lock_release(run->lock);
  free(run);
  return status;
}

wavesim_status wavesim_run(wavesim *simulation, const wavesim_options *options,
                           wavesim_summary *summary, wavesim_error *error) {
  ws_team team = ws_team_of_one();
  return ws_run_in_team(&team, simulation, options, summary, error);
}
