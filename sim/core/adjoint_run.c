#include "sim/core/adjoint_run.h"

#include "sim/core/traces.h"
#include "sim/solver/build_twice.h"

typedef struct {
  ws_derived_model *derived;
  const ws_model *batch;
  ws_adjoint_signals signals;
  bool hears_sources;
} derivation;

static wavesim_status derive(void *context, uint64_t *hash, wavesim_error *error) {
  const derivation *job = context;
  WS_TRY(ws_derive_adjoint(job->batch, job->signals, job->hears_sources, job->derived, error));
  *hash = job->derived->model.seal;
  return WAVESIM_OK;
}

wavesim_status ws_start_adjoint(ws_adjoint_run *run, ws_runner *runner, ws_adjoint_drive drive,
                                wavesim_error *error) {
  const ws_model *batch = runner->call.model;
  const int64_t steps = drive.steps.end - drive.steps.first;
  const size_t bytes = (size_t)(batch->problem.receivers.taps.rows * steps) * sizeof(double);
  WS_TRY(ws_runner_reserve_pinned(runner, &run->signals, bytes, error));
  double *signals = (double *)run->signals.memory;
  WS_TRY(ws_signals_of_residual(runner, drive.residual, drive.limit, drive.steps, signals, error));
  derivation job = {&run->derived, batch, {signals, steps}, drive.hears_sources};
  WS_TRY(ws_build_twice(runner->solver[WS_FORWARD_RUN], runner->call.batch, derive, &job, error));
  // From here on the model's own seal covers them.
  WS_TRY(ws_runner_require_seal(runner, &runner->host, signals, bytes,
                                ws_signal_maps_seal(runner->maps),
                                "the signals that drive the adjoint field", error));
  return ws_solver_start_at_rest(ws_runner_solver(runner, WS_ADJOINT_RUN), &run->derived.model, 0,
                                 &runner->call.reloads, error);
}

void ws_adjoint_run_release(ws_adjoint_run *run, ws_runner *runner) {
  ws_derived_model_release(&run->derived);
  ws_runner_release_pinned(runner, &run->signals);
}
