#include "sim/cli/supervisor.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/machine.h"
#include "kernels/engine.h"
#include "sim/cli/print.h"
#include "sim/cli/run_options.h"
#include "sim/cli/run_report.h"
#include "sim/cli/work.h"
#include "sim/cli/worker_process.h"

// A device is abandoned after this many failures. A lost worker counts as one, and a verdict
// against the device as two. The count is cleared only when a worker gets past the point of
// failure, so the run always advances, either in steps or to the next device.
enum { MAX_FAILURES = 3 };

typedef struct {
  ws_worker_process worker;
  ws_run_report report;
  wavesim_summary total;  // of all workers so far
  bool started;           // some worker has reached its first step
  bool stepping;          // the current worker has reached its first step
  int64_t rollbacks, earlier_windows;

  int failures, gpus_abandoned;
  int64_t failed_work;
  bool must_verify;  // a sentinel found that failure, so computing past it is not enough

  // The event with which the current worker is giving up, if a sentinel caused that.
  bool has_verdict;
  wavesim_event verdict;

  // The event of a lost worker. Its verdict depends on whether the next worker gets further.
  bool has_pending_loss;
  wavesim_event pending_loss;
  ws_device_choice pending_choice;
} supervisor;

static bool is_gpu(const ws_device_choice *choice) {
  const ws_backend *backend = ws_backend_named(choice->backend);
  return backend && !ws_backend_is_host(backend);
}

static void record(supervisor *self, const wavesim_event *event, const ws_device_choice *choice) {
  self->rollbacks++;
  ws_run_report_event(&self->report, event, choice->backend);
}

static void resolve_loss(supervisor *self, const char *verdict) {
  if (!self->has_pending_loss) return;
  snprintf(self->pending_loss.verdict, sizeof self->pending_loss.verdict, "%s", verdict);
  record(self, &self->pending_loss, &self->pending_choice);
  self->has_pending_loss = false;
}

// Updates the total from the current worker's summary.
static void update_total(supervisor *self) {
  const ws_shared_status *shared = self->worker.shared;
  if (!self->stepping) return;
  const wavesim_summary before = self->total;
  self->total = shared->summary;
  self->total.first_step = before.first_step;
  self->total.work_first = WS_MIN(before.work_first, self->total.work_first);
  self->total.windows += self->earlier_windows;
  self->total.step_seconds = shared->stepped_at - shared->started_at;
  if (ws_work_done(&self->total) >= self->failed_work ||
      (!self->must_verify && ws_work_computed(&self->total) > self->failed_work)) {
    self->must_verify = false;
    resolve_loss(self, "transient");
    self->failures = 0;
  }
}

static void on_tick(void *context) {
  supervisor *self = context;
  update_total(self);
  if (self->stepping) ws_run_report_progress(&self->report, &self->total);
}

// Where the worker runs. Until it has reported that, "auto" is taken as the first backend that it
// would try.
static ws_device_choice current_choice(const supervisor *self) {
  const ws_shared_status *shared = self->worker.shared;
  ws_device_choice choice = shared->choice;
  const char *name = shared->summary.backend[0] ? shared->summary.backend : choice.backend;
  if (!ws_backend_named(name)) name = ws_backend_named("cuda") ? "cuda" : "cpu";
  if (name != choice.backend) snprintf(choice.backend, sizeof choice.backend, "%s", name);
  return choice;
}

static void on_message(void *context, const ws_worker_message *message) {
  supervisor *self = context;
  const wavesim_summary *summary = &self->worker.shared->summary;
  if (message->kind == WS_WORKER_WARNING) {
    ws_run_report_warning(&self->report, message->warning.message);
  } else if (message->kind == WS_WORKER_STARTED) {
    if (!self->started) {
      self->total.first_step = summary->first_step;
      self->total.work_first = summary->work_first;
    }
    self->started = self->stepping = true;
    ws_run_report_start(&self->report, summary);
  } else if (strcmp(message->event.action, "stop") == 0 &&
             strcmp(message->event.verdict, "model") != 0) {
    self->verdict = message->event;  // its action is still to be decided
    self->has_verdict = true;
  } else {
    const ws_device_choice choice = current_choice(self);
    update_total(self);
    record(self, &message->event, &choice);
  }
}

// Moves `choice` to the next device, and names that in the event. False if none is left.
static bool choose_next_device(supervisor *self, ws_device_choice *choice, wavesim_event *event) {
  const int devices = WS_MAX(self->worker.shared->summary.device_count, self->total.device_count);
  const bool on_gpu = is_gpu(choice);
  if (on_gpu && ++self->gpus_abandoned < devices) {
    choice->device = (choice->device + 1) % devices;
    snprintf(event->action, sizeof event->action, "switch to GPU %d", choice->device);
  } else if (strcmp(choice->backend, "reference") != 0) {
    *choice = on_gpu ? (ws_device_choice){"cpu", 0} : (ws_device_choice){"reference", 0};
    snprintf(event->action, sizeof event->action, "switch to %s", choice->backend);
  } else {
    snprintf(event->action, sizeof event->action, "stop");
    return false;
  }
  self->failures = 0;
  return true;
}

// Records why the worker failed, and chooses the next one's device. False if none is left.
static bool handle_failure(supervisor *self, const wavesim_error *loss, int failures) {
  const ws_device_choice failed = current_choice(self);
  ws_device_choice next = failed;
  wavesim_event event =
      self->has_verdict ? self->verdict : ws_loss_event(self->worker.shared, loss);
  resolve_loss(self, "device");
  // The next worker must get past the last verified step before the failure counts as overcome.
  const int64_t failed_step = WS_MAX(event.step, event.verified_step + 1);
  self->failed_work =
      WS_MAX(self->failed_work, ws_work_at(&self->worker.shared->summary, failed_step));
  self->must_verify |= self->has_verdict;
  self->failures += failures;
  const bool stays = self->failures < MAX_FAILURES;
  snprintf(event.action, sizeof event.action, "fresh process");
  const bool has_device = stays || choose_next_device(self, &next, &event);
  if (stays && !self->has_verdict) {
    wavesim_error warning;
    ws_explain(&warning, "%s; starting a fresh one", event.detail);
    ws_run_report_warning(&self->report, warning.message);
    self->pending_loss = event;
    self->pending_choice = failed;
    self->has_pending_loss = true;
  } else {
    record(self, &event, &failed);
  }
  if (!stays || self->started) self->worker.shared->choice = next;
  return has_device;
}

static void reset_shared_status(supervisor *self) {
  ws_shared_status *shared = self->worker.shared;
  shared->replace |= shared->summary.output[0] != '\0';
  shared->summary = (wavesim_summary){0};
  shared->wait_seconds = 0;
  shared->wait_step = 0;
  shared->finished = false;
  self->earlier_windows = self->total.windows;
  self->stepping = self->has_verdict = false;
}

// Failures to count against this device; 0 if the run is over.
static int count_failures(const supervisor *self, bool is_first) {
  const ws_shared_status *shared = self->worker.shared;
  if (self->has_verdict) return strcmp(self->verdict.verdict, "device") == 0 ? 2 : 1;
  if (!shared->finished) return 1;
  if (shared->status == WAVESIM_FAULT && shared->summary.device_failed) return 1;
  // A GPU that is missing or too small makes the worker return WAVESIM_BAD_INPUT.
  const bool refused = shared->status == WAVESIM_BAD_INPUT && !is_first;
  return refused && is_gpu(&shared->choice) ? MAX_FAILURES : 0;
}

// Another program may have taken the memory for a while, so one more worker is tried. No other
// device would help.
static wavesim_status retry_once_after_oom(const supervisor *self, wavesim_error *loss,
                                           wavesim_error *error) {
  ws_explain(loss, "the worker was killed for lack of memory, of which this machine or job has %s",
             ws_bytes_text(ws_machine_memory()).text);
  if (!self->has_pending_loss) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_FAULT, "%s; resume with more", loss->message);
}

static wavesim_status run_workers(supervisor *self, wavesim_error *error) {
  const ws_shared_status *shared = self->worker.shared;
  for (bool is_first = true;; is_first = false) {
    bool hung;
    wavesim_error loss;
    reset_shared_status(self);
    const int64_t oom_kills = ws_own_cgroup().oom_kills;
    WS_TRY(ws_worker_process_run(&self->worker, &hung, &loss, error));
    update_total(self);
    if (!shared->finished && !hung && ws_own_cgroup().oom_kills > oom_kills) {
      WS_TRY(retry_once_after_oom(self, &loss, error));
    }
    if (shared->finished) loss = *error = shared->error;
    if (hung) self->worker.timeout_factor *= 2;  // in case it was only slow
    const int failures = count_failures(self, is_first);
    if (failures == 0) {
      return shared->status == WAVESIM_BAD_INPUT && self->started ? WAVESIM_FAULT : shared->status;
    }
    if (!handle_failure(self, &loss, failures)) {
      return WS_FAIL(error, WAVESIM_FAULT, "%s, and no backend is left to try", loss.message);
    }
  }
}

// The mapping lasts as long as the process, since signal handlers write to it.
static wavesim_status create_shared_status(ws_worker_process *worker, wavesim_error *error) {
  signal(SIGXFSZ, SIG_IGN);
  worker->memory = memfd_create("wavesim", MFD_CLOEXEC);
  if (worker->memory >= 0 && ftruncate(worker->memory, sizeof(ws_shared_status)) == 0) {
    worker->shared =
        mmap(NULL, sizeof(ws_shared_status), PROT_READ | PROT_WRITE, MAP_SHARED, worker->memory, 0);
    if (worker->shared != MAP_FAILED) return WAVESIM_OK;
  }
  return WS_FAIL(error, WAVESIM_FAULT, "cannot share memory with a worker: %s", strerror(errno));
}

wavesim_status ws_supervise(const ws_call *call, wavesim_error *error) {
  supervisor self = {.total.checkpoint_step = -1};
  self.worker = (ws_worker_process){.argv = call->argv,
                                    .timeout_factor = 1,
                                    .context = &self,
                                    .on_message = on_message,
                                    .on_tick = on_tick};
  WS_TRY(create_shared_status(&self.worker, error));
  WS_TRY(ws_share_run_options(call, self.worker.shared, error));
  self.report = ws_run_report_open(call);
  const wavesim_status status = run_workers(&self, error);
  resolve_loss(&self, status == WAVESIM_OK ? "transient" : "undecided");
  self.total.rollbacks = self.rollbacks;
  const bool complete = ws_run_report_close(&self.report, &self.total, status, call->json);
  return complete || status != WAVESIM_OK ? status : WS_OUT_OF_MEMORY(error);
}
