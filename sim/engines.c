// Which backend runs, and the opening of its engine and the twin.
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "sim/run.h"

static wavesim_status use_backend(ws_run *run, const char *name, wavesim_error *error) {
  wavesim_summary *summary = run->summary;
  const ws_backend *backend = ws_backend_named(name);
  if (!backend && strcmp(name, "cuda") == 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "this build of wavesim has no CUDA backend");
  }
  if (!backend) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "unknown backend '%s'; choose auto, cuda, cpu or reference", name);
  }
  summary->device_count = ws_backend_devices(backend, error);
  if (summary->device_count == 0) return WAVESIM_BAD_INPUT;
  snprintf(summary->backend, sizeof summary->backend, "%s", name);
  return WAVESIM_OK;
}

wavesim_status ws_backend_choose(ws_run *run, wavesim_error *error) {
  wavesim_summary *summary = run->summary;
  char name[sizeof summary->backend];
  snprintf(name, sizeof name, "%s", run->options.backend ? run->options.backend : "auto");
  for (char *letter = name; *letter; letter++) *letter = (char)tolower((unsigned char)*letter);
  if (strcmp(name, "auto") != 0) {
    WS_TRY(use_backend(run, name, error));
  } else if (use_backend(run, "cuda", error) != WAVESIM_OK) {
    const char *why = ws_backend_named("cuda") ? error->message : "";
    snprintf(summary->why_no_gpu, sizeof summary->why_no_gpu, "%.255s", why);
    WS_TRY(use_backend(run, "cpu", error));
  }
  summary->device = run->options.device;
  if (summary->device < 0 || summary->device >= summary->device_count) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "there is no device %d: the %s backend has %d here, numbered from 0",
                   summary->device, summary->backend, summary->device_count);
  }
  const ws_member *self = &run->comm->self;
  summary->device = (summary->device + self->local_rank) % summary->device_count;
  run->injector = (ws_injector){run->options.faults, run->options.fault_count, summary->backend,
                                summary->device, self->rank};
  return WAVESIM_OK;
}

static wavesim_status add_engine(ws_run *run, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  const ws_engine_options options = {.device = run->summary->device,
                                     .threads = run->options.threads};
  WS_TRY(ws_engine_open(ws_backend_named(run->summary->backend), &rig->setup.model.problem,
                        &options, &rig->engine[rig->engines], error));
  rig->engines++;
  return WAVESIM_OK;
}

wavesim_status ws_engines_add(ws_run *run, wavesim_error *error) {
  const ws_config *config = run->rig.config;
  const ws_twin_mode twin = config->sentinels.twin;
  WS_TRY(add_engine(run, error));
  if (twin == WS_TWIN_OFF || (run->options.sentinels_off & WAVESIM_TWIN)) return WAVESIM_OK;
  // A slab and its twin take turns, which is never cheap.
  const bool is_cheap =
      run->comm->size == 1 && ws_engine_traits_of(run->rig.engine[0])->twin_is_cheap;
  if (twin == WS_TWIN_AUTO && !is_cheap) return WAVESIM_OK;
  const wavesim_status status = add_engine(run, error);
  if (status != WAVESIM_BAD_INPUT) return status;
  if (twin == WS_TWIN_AUTO) return WAVESIM_OK;  // no room for it
  return WS_REJECT(error, config->sentinels.origin, "twin", "%s", error->message);
}

// What every rank can go along with.
typedef struct {
  int pass_steps, halo_rows;
  int64_t max_window;
  int gpus;
} terms;

static void reconcile(void *value, const void *other, WS_UNUSED size_t bytes) {
  terms *ours = value;
  const terms *theirs = other;
  ours->pass_steps = WS_MIN(ours->pass_steps, theirs->pass_steps);
  ours->halo_rows = WS_MAX(ours->halo_rows, theirs->halo_rows);
  ours->max_window = WS_MIN(ours->max_window, theirs->max_window);
  ours->gpus += theirs->gpus;
}

// The longest window whose traces, from all ranks, rank 0 should hold.
static int64_t longest_gathered(const ws_result_description *result) {
  enum { TRACE_BYTES = 1 << 26 };
  const int64_t sample_bytes = WS_MAX(result->receivers.count, 1) * result->number_size;
  return WS_MAX(TRACE_BYTES / sample_bytes, 1) * WS_MIN(result->trace_every, INT32_MAX);
}

static wavesim_status connect_engines(ws_run *run, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  const ws_engine_traits *traits = ws_engine_traits_of(rig->engine[0]);
  terms agreed = {traits->pass_steps, traits->halo_rows, traits->max_window, !ws_runs_on_host(run)};
  WS_TRY(ws_comm_allreduce(run->comm, &agreed, sizeof agreed, reconcile, error));
  rig->max_window = agreed.max_window;
  if (run->comm->size == 1) return WAVESIM_OK;

  rig->max_window = WS_MIN(rig->max_window, longest_gathered(&rig->setup.description));
  if (agreed.gpus % run->comm->size != 0 && !run->begun) {
    ws_warn(run, "only %d of the %d ranks have a GPU, and the slowest sets the pace", agreed.gpus,
            run->comm->size);
  }
  rig->halo.comm = run->comm;
  rig->halo.host_is_busy = ws_runs_on_host(run);
  const ws_channel channel = ws_halo_channel(&rig->halo);
  for (int i = 0; i < rig->engines; i++) {
    WS_TRY(ws_engine_connect(rig->engine[i], &channel, agreed.pass_steps, agreed.halo_rows, error));
  }
  return WAVESIM_OK;
}

void ws_engines_describe(ws_run *run) {
  wavesim_summary *summary = run->summary;
  const ws_engine_traits *traits = ws_engine_traits_of(run->rig.engine[0]);
  snprintf(summary->device_name, sizeof summary->device_name, "%s", traits->device);
  snprintf(summary->kernel_shape, sizeof summary->kernel_shape, "%s", traits->shape);
  summary->device_bytes = traits->bytes * run->rig.engines;
  summary->sentinels = WAVESIM_ALL_SENTINELS & ~run->options.sentinels_off;
  if (run->rig.engines == 1) summary->sentinels &= ~(unsigned)WAVESIM_TWIN;
  if (run->pace.is_timed) return;
  run->pace.seconds = traits->seconds_per_step;
  run->pace.steps = 1;
}

wavesim_status ws_engines_open(ws_run *run, const ws_state *state, uint64_t checksum,
                               wavesim_error *error) {
  ws_rig *rig = &run->rig;
  WS_TRY(ws_on_device(run, ws_engines_add(run, error)));
  WS_TRY(ws_on_device(run, connect_engines(run, error)));
  ws_engines_describe(run);
  ws_alarm alarm = {0};
  for (int i = 0; i < rig->engines; i++) {
    WS_TRY(ws_on_device(run, ws_engine_load(rig->engine[i], state, error)));
    WS_TRY(ws_on_device(run, ws_engine_base(rig->engine[i], &rig->survey, error)));
    if (rig->survey.checksum != checksum) {
      WS_RAISE(&alarm, WAVESIM_SEAL, "the first state changed on its way to the backend");
    }
  }
  const double start = ws_seconds();
  WS_TRY(ws_seal_audit(run, &alarm, error));
  run->pace.audit_seconds = (ws_seconds() - start) / rig->engines;
  WS_TRY(ws_totals_add(run, &(ws_report){.head = rig->survey}, 0, &rig->totals, error));
  WS_TRY(ws_alarm_agree(run->comm, &alarm, error));
  return alarm.sentinel ? ws_rebuild(run, state->step, &alarm, error) : WAVESIM_OK;
}
