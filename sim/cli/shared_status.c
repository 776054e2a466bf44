#include "sim/cli/shared_status.h"

#include <stdio.h>

#include "sim/comm/comm.h"

bool ws_should_stop(const ws_shared_status *shared, const wavesim_summary *summary) {
  // A run always takes some steps, so that a chain of short jobs makes progress.
  const bool has_stepped = summary->windows > 0 || summary->steps_ahead > 0;
  const bool late = shared->deadline > 0 && ws_seconds() >= shared->deadline && has_stepped;
  return shared->stop || late;
}

void ws_note_wait(ws_shared_status *shared, int64_t step, double seconds) {
  shared->wait_step = step;
  shared->wait_seconds = seconds;
  shared->heartbeats++;
}

wavesim_event ws_loss_event(const ws_shared_status *shared, const wavesim_error *loss) {
  const int64_t verified = shared->summary.steps_done;
  wavesim_event event = {
      .sentinel = "supervisor",
      .verdict = "device",
      .verified_step = verified,
      .step = WS_MAX(shared->wait_step, verified),
      .first_shot = shared->summary.batch_first,
      .shots = shared->summary.batch_shots,
      .shot = shared->summary.batch_shots == 1 ? shared->summary.batch_first : -1};
  snprintf(event.host, sizeof event.host, "%s", ws_comm_single().self.host);
  snprintf(event.detail, sizeof event.detail, "%.255s", loss->message);
  return event;
}
