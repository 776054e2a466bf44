// wavesim_run: builds a rig and runs the loop on it, and does so again if the rig gets damaged.
#include "sim/run.h"

#include <omp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/machine.h"
#include "sim/shots/shots.h"

void ws_warn(const ws_run *run, const char *format, ...) {
  if (!run->options.on_warning || !ws_comm_is_root(run->comm)) return;
  wavesim_error warning;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(warning.message, sizeof warning.message, format, arguments);
  va_end(arguments);
  run->options.on_warning(run->options.context, warning.message);
}

static wavesim_status check_fault(const wavesim_fault *fault, int ranks, wavesim_error *error) {
  if (fault->kind < 0 || fault->kind >= WS_DAMAGE_KINDS) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "a fault is not from wavesim_parse_fault");
  }
  if (fault->rank >= ranks) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "cannot inject a fault on rank %d: the run has %d, numbered from 0", fault->rank,
                   ranks);
  }
  if (fault->kind != WS_DAMAGE_HALO || ranks > 1) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "cannot inject 'halo' without two ranks or more");
}

static wavesim_status check_options(const wavesim_options *options, int ranks,
                                    wavesim_error *error) {
  enum { MAX_THREADS = 4096 };
  if (options->threads < 0 || options->threads > MAX_THREADS) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "the number of threads must be at most %d",
                   MAX_THREADS);
  }
  if (options->fault_count > WS_MAX_DAMAGES) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "at most %d faults can be injected", WS_MAX_DAMAGES);
  }
  for (int i = 0; i < options->fault_count; i++) {
    WS_TRY(check_fault(&options->faults[i], ranks, error));
  }
  return WAVESIM_OK;
}

// An engine can also fail because the host's memory ran out, which no other device would mend.
bool ws_is_out_of_memory(const wavesim_error *error) {
  wavesim_error example;
  (void)WS_OUT_OF_MEMORY(&example);
  return strcmp(error->message, example.message) == 0;
}

// The ranks come to a rebuild, a stop or an unstable model together. Any other ending may be news
// to some, and they must hear of it before the rig's memory goes.
static wavesim_status agree_on_ending(ws_run *run, wavesim_status status, wavesim_error *error) {
  const bool is_known = run->rebuild || status == WAVESIM_STOPPED || status == WAVESIM_UNSTABLE;
  const wavesim_status failure = ws_comm_agree(run->comm, is_known ? WAVESIM_OK : status, error);
  ws_comm_reset(run->comm);
  if (failure == WAVESIM_OK) return status;
  run->rebuild = false;
  return failure;
}

static wavesim_status run_rig(ws_run *run, wavesim_error *error) {
  WS_TRY(ws_origin_find(run, error));
  if (run->rig.config->spec.shots.count > 0) return ws_shots_run(run, error);
  WS_TRY(ws_rig_build(run, error));
  WS_TRY(ws_rig_start(run, error));
  return ws_loop_end(run, ws_loop_windows(run, error), error);
}

static wavesim_status run_rigs(ws_run *run, wavesim_error *error) {
  for (;;) {
    run->rebuild = false;
    const wavesim_status status = agree_on_ending(run, run_rig(run, error), error);
    ws_rig_close(run);
    if (run->rebuild) continue;
    if (status != WAVESIM_BAD_INPUT) return status;
    WS_TRY(ws_comm_any(run->comm, &run->begun, error));
    WS_TRY(ws_comm_any(run->comm, &run->misfit, error));
    WS_TRY(ws_comm_agree(run->comm, WAVESIM_OK, error));  // so that all leave with one message
    if (run->begun) return WAVESIM_FAULT;  // too late to say that nothing was changed
    if (!run->options.resume || !run->options.force || !run->misfit) return status;
    ws_warn(run, "starting afresh, as --force allows, in place of this refusal: %s",
            error->message);
    run->options.resume = false;
  }
}

wavesim_status ws_run_on_ranks(ws_comm *comm, wavesim *simulation, const wavesim_options *options,
                               wavesim_summary *summary, wavesim_error *error) {
  *summary = (wavesim_summary){.ranks = comm->size, .checkpoint_step = -1};
  ws_run *run = calloc(1, sizeof *run);
  wavesim_status status = run ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  if (run && options) status = check_options(options, comm->size, error);
  status = ws_comm_agree(comm, status, error);
  if (status != WAVESIM_OK || !run) {
    free(run);
    return status;
  }
  run->comm = comm;
  run->simulation = simulation;
  run->summary = summary;
  if (options) run->options = *options;
  if (run->options.threads == 0) {
    const bool divides_cores = comm->size > 1 && !getenv("OMP_NUM_THREADS");
    run->options.threads = divides_cores ? comm->self.cores : ws_default_threads();
  }

  const int callers_threads = omp_get_max_threads();
  omp_set_num_threads(run->options.threads);
  if (comm->self.shares_cores) {  // OMP_PROC_BIND would put all those ranks on the same first cores
#pragma omp parallel
    ws_unbind_thread();
  }
  status = run_rigs(run, error);
  omp_set_num_threads(callers_threads);
  if (summary->device_failed && ws_is_out_of_memory(error)) summary->device_failed = false;

  ws_lock_release(run->lock);
  free(run);
  return status;
}

wavesim_status wavesim_run(wavesim *simulation, const wavesim_options *options,
                           wavesim_summary *summary, wavesim_error *error) {
  ws_comm comm = ws_comm_single();
  return ws_run_on_ranks(&comm, simulation, options, summary, error);
}
