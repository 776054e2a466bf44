#include "sim/run/run.h"

#include <omp.h>

#include "base/machine.h"
#include "sim/run/batches.h"

// Returns a public status, or WS_CANNOT_RESUME if the options allow the result to be replaced.
static wavesim_status run(ws_run_request *request, ws_comm *comm, wavesim_error *error) {
  const wavesim_status status = ws_run_batches(request, comm, error);
  ws_comm_reset(comm);
  request->summary->device_failed = status == WS_DEVICE_FAILED;
  if (status == WS_DEVICE_FAILED) return WAVESIM_FAULT;
  if (status != WAVESIM_BAD_INPUT && status != WS_CANNOT_RESUME) return status;
  bool replaces = status == WS_CANNOT_RESUME && request->options.resume && request->options.force;
  WS_TRY(ws_comm_any(comm, &replaces, error));
  WS_TRY(ws_comm_any(comm, &request->has_begun, error));
  WS_TRY(ws_comm_agree(comm, WAVESIM_OK, error));  // so that all leave with one message
  if (request->has_begun) return WAVESIM_FAULT;    // bad input would mean that nothing was changed
  return replaces ? WS_CANNOT_RESUME : WAVESIM_BAD_INPUT;
}

static wavesim_status resume_or_replace(ws_run_request *request, ws_comm *comm,
                                        wavesim_error *error) {
  const wavesim_status status = run(request, comm, error);
  if (status != WS_CANNOT_RESUME) return status;
  wavesim_options *options = &request->options;
  if (options->on_warning && ws_comm_is_root(comm)) {
    ws_explain_where(error, "starting afresh, as --force allows, in place of this refusal");
    options->on_warning(options->context, error->message);
  }
  options->resume = false;
  return run(request, comm, error);
}

wavesim_status ws_run_on_ranks(ws_comm *comm, wavesim *simulation, const wavesim_options *options,
                               wavesim_summary *summary, wavesim_error *error) {
  *summary = (wavesim_summary){.ranks = comm->size, .checkpoint_step = -1};
  ws_run_request request = {.simulation = simulation, .summary = summary, .comm = comm};
  if (options) request.options = *options;
  WS_TRY(ws_comm_agree(comm, ws_check_threads(request.options.threads, error), error));
  if (request.options.threads == 0) {
    const bool divides_cores = comm->size > 1 && !getenv("OMP_NUM_THREADS");
    request.options.threads = divides_cores ? comm->self.cores : ws_default_threads();
  }
  const int callers_threads = omp_get_max_threads();
  omp_set_num_threads(request.options.threads);
  if (comm->self.shares_cores) {  // OMP_PROC_BIND would put all those ranks on the same first cores
#pragma omp parallel
    ws_unbind_thread();
  }
  const wavesim_status status = resume_or_replace(&request, comm, error);
  omp_set_num_threads(callers_threads);
  ws_lock_release(request.lock);
  return status;
}

wavesim_status wavesim_run(wavesim *simulation, const wavesim_options *options,
                           wavesim_summary *summary, wavesim_error *error) {
  ws_comm comm = ws_comm_single();
  return ws_run_on_ranks(&comm, simulation, options, summary, error);
}
