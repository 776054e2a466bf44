#include "sim/run/reporter.h"

#include <stdlib.h>

#include "sim/run/tags.h"

static const double seconds_between_counts = 0.2;

typedef struct {
  enum { COUNTS, LAST_COUNTS, EVENT, WARNING } kind;
  bool stopping;
  union {
    ws_counts counts;
    wavesim_event event;
    wavesim_error warning;
  };
} report;

wavesim_status ws_reporter_join(ws_reporter *reporter, ws_comm *comm, wavesim_error *error) {
  reporter->comm = comm;
  reporter->counts = calloc((size_t)comm->size, sizeof *reporter->counts);
  return reporter->counts ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}

void ws_reporter_release(ws_reporter *reporter) {
  free(reporter->counts);
}

static void note_status(ws_reporter *self, wavesim_status status) {
  self->status = status;
  if (status != WAVESIM_OK) self->stopping = true;
}

static void send(ws_reporter *self, int to, int tag, const void *data, size_t bytes) {
  if (self->status != WAVESIM_OK) return;
  note_status(self, ws_comm_send_buffered(self->comm, to, tag, data, bytes, &self->error));
}

// Returns the sender, or -1 if no message has come.
static int try_receive(ws_reporter *self, int tag, void *data, size_t bytes) {
  int from = -1;
  if (self->status != WAVESIM_OK || self->comm->size == 1) return from;
  note_status(self, ws_comm_probe(self->comm, tag, false, &from, &self->error));
  if (self->status != WAVESIM_OK || from < 0) return -1;
  note_status(self, ws_comm_receive(self->comm, from, tag, data, bytes, &self->error));
  return self->status == WAVESIM_OK ? from : -1;
}

static void handle(ws_reporter *self, int from, const report *message) {
  const wavesim_options *options = self->options;
  self->stopping |= message->stopping;
  if (message->kind == EVENT) {
    if (options->on_event) options->on_event(options->context, &message->event);
  } else if (message->kind == WARNING) {
    if (options->on_warning) options->on_warning(options->context, message->warning.message);
  } else {
    if (from > 0) self->counts[from] = message->counts;
    self->ranks_done += message->kind == LAST_COUNTS;
  }
}

static void send_to_root(ws_reporter *self, report message) {
  self->stop_was_sent = message.stopping = self->stopping;
  if (ws_comm_is_root(self->comm)) {
    handle(self, 0, &message);
  } else {
    send(self, 0, WS_TAG_REPORT, &message, sizeof message);
  }
}

void ws_report_event(ws_reporter *reporter, const wavesim_event *event) {
  send_to_root(reporter, (report){.kind = EVENT, .event = *event});
}

void ws_report_warning(ws_reporter *reporter, const char *message) {
  report warning = {.kind = WARNING};
  ws_explain(&warning.warning, "%s", message);
  send_to_root(reporter, warning);
}

static void poll_as_root(ws_reporter *self) {
  report message;
  for (int from; (from = try_receive(self, WS_TAG_REPORT, &message, sizeof message)) >= 0;) {
    handle(self, from, &message);
  }
  if (self->finish_was_sent || !(self->stopping || self->ranks_done == self->comm->size)) return;
  for (int rank = 1; rank < self->comm->size; rank++) {
    send(self, rank, WS_TAG_FINISH, &self->stopping, sizeof self->stopping);
  }
  self->finish_was_sent = true;
}

// A rank sends nothing after its last counts, so that no message is left unread.
static void poll_as_other(ws_reporter *self, const ws_counts *own) {
  const bool is_due = ws_seconds() - self->counts_sent_at >= seconds_between_counts;
  if (!self->ranks_done && (is_due || self->stopping != self->stop_was_sent)) {
    send_to_root(self, (report){.kind = COUNTS, .counts = *own});
    self->counts_sent_at = ws_seconds();
  }
  bool stopping;
  if (self->finish_was_sent || try_receive(self, WS_TAG_FINISH, &stopping, sizeof stopping) < 0) {
    return;
  }
  self->finish_was_sent = true;
  self->stopping |= stopping;
}

void ws_reporter_poll(ws_reporter *reporter, const ws_counts *own) {
  if (ws_comm_is_root(reporter->comm)) {
    poll_as_root(reporter);
  } else {
    poll_as_other(reporter, own);
  }
}

void ws_reporter_send_last(ws_reporter *reporter, const ws_counts *own) {
  send_to_root(reporter, (report){.kind = LAST_COUNTS, .counts = *own});
  if (!ws_comm_is_root(reporter->comm)) reporter->ranks_done = 1;
}

bool ws_reporter_is_done(const ws_reporter *reporter) {
  if (reporter->status != WAVESIM_OK) return true;
  const int awaited = ws_comm_is_root(reporter->comm) ? reporter->comm->size : 1;
  return reporter->finish_was_sent && reporter->ranks_done == awaited;
}

ws_counts ws_reporter_total(const ws_reporter *reporter, const ws_counts *own) {
  ws_counts total = *own;
  for (int rank = 1; rank < reporter->comm->size && ws_comm_is_root(reporter->comm); rank++) {
    const ws_counts *other = &reporter->counts[rank];
    total.work += other->work;
    total.lost += other->lost;
    total.shots_done += other->shots_done;
    total.windows += other->windows;
    total.rollbacks += other->rollbacks;
    total.checksum += other->checksum;
    total.least_step = WS_MIN(total.least_step, other->least_step);
    total.seconds = WS_MAX(total.seconds, other->seconds);
  }
  return total;
}

wavesim_status ws_reporter_conclude(ws_reporter *reporter, ws_counts *own, wavesim_error *error) {
  *own = ws_reporter_total(reporter, own);
  if (reporter->status == WAVESIM_OK) {
    return ws_comm_broadcast(reporter->comm, own, sizeof *own, error);
  }
  *error = reporter->error;
  return reporter->status;
}
