#include "sim/shots/relay.h"

#include <stdlib.h>

#include "sim/run.h"

enum { TAG_NOTE = WS_TAG_SURVEY, TAG_ORDER };

static const double seconds_between_scores = 0.2;

typedef struct {
  enum { NOTE_SCORE, NOTE_LAST_SCORE, NOTE_EVENT, NOTE_WARNING } kind;
  bool stopping;
  union {
    ws_score score;
    wavesim_event event;
    wavesim_error warning;
  };
} note;

wavesim_status ws_relay_open(ws_relay *relay, ws_comm *comm, const wavesim_options *options,
                             wavesim_error *error) {
  *relay = (ws_relay){.comm = comm, .options = options};
  relay->scores = calloc((size_t)comm->size, sizeof *relay->scores);
  return relay->scores ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}

void ws_relay_close(ws_relay *relay) {
  free(relay->scores);
}

static void note_status(ws_relay *relay, wavesim_status status) {
  relay->status = status;
  if (status != WAVESIM_OK) relay->stopping = true;
}

static void mail(ws_relay *relay, int to, int tag, const void *data, size_t bytes) {
  if (relay->status != WAVESIM_OK) return;
  note_status(relay, ws_comm_send_buffered(relay->comm, to, tag, data, bytes, &relay->error));
}

// Returns the rank whose message has been taken, or -1 if none has come.
static int collect(ws_relay *relay, int tag, void *data, size_t bytes) {
  int from = -1;
  if (relay->status != WAVESIM_OK || relay->comm->size == 1) return from;
  note_status(relay, ws_comm_probe(relay->comm, tag, false, &from, &relay->error));
  if (relay->status != WAVESIM_OK || from < 0) return -1;
  note_status(relay, ws_comm_receive(relay->comm, from, tag, data, bytes, &relay->error));
  return relay->status == WAVESIM_OK ? from : -1;
}

static void take_in(ws_relay *relay, int from, const note *news) {
  const wavesim_options *options = relay->options;
  relay->stopping |= news->stopping;
  if (news->kind == NOTE_EVENT) {
    if (options->on_event) options->on_event(options->context, &news->event);
  } else if (news->kind == NOTE_WARNING) {
    if (options->on_warning) options->on_warning(options->context, news->warning.message);
  } else {
    relay->scores[from] = news->score;
    relay->signed_off += news->kind == NOTE_LAST_SCORE;
  }
}

static void tell(ws_relay *relay, note news) {
  relay->asked = news.stopping = relay->stopping;
  if (ws_comm_is_root(relay->comm)) {
    take_in(relay, 0, &news);
  } else {
    mail(relay, 0, TAG_NOTE, &news, sizeof news);
  }
}

void ws_relay_event(ws_relay *relay, const wavesim_event *event) {
  tell(relay, (note){.kind = NOTE_EVENT, .event = *event});
}

void ws_relay_warning(ws_relay *relay, const char *message) {
  note news = {.kind = NOTE_WARNING};
  ws_explain(&news.warning, "%s", message);
  tell(relay, news);
}

static void lead(ws_relay *relay) {
  note news;
  for (int from; (from = collect(relay, TAG_NOTE, &news, sizeof news)) >= 0;) {
    take_in(relay, from, &news);
  }
  if (relay->ordered || !(relay->stopping || relay->signed_off == relay->comm->size)) return;
  for (int rank = 1; rank < relay->comm->size; rank++) {
    mail(relay, rank, TAG_ORDER, &relay->stopping, sizeof relay->stopping);
  }
  relay->ordered = true;
}

// The last score is the last note, so that none is left unread.
static void follow(ws_relay *relay, const ws_score *own) {
  const bool is_due = ws_seconds() - relay->sent_at >= seconds_between_scores;
  if (!relay->signed_off && (is_due || relay->stopping != relay->asked)) {
    tell(relay, (note){.kind = NOTE_SCORE, .score = *own});
    relay->sent_at = ws_seconds();
  }
  bool stopping;
  if (relay->ordered || collect(relay, TAG_ORDER, &stopping, sizeof stopping) < 0) return;
  relay->ordered = true;
  relay->stopping |= stopping;
}

void ws_relay_tend(ws_relay *relay, const ws_score *own) {
  if (ws_comm_is_root(relay->comm)) {
    lead(relay);
  } else {
    follow(relay, own);
  }
}

void ws_relay_sign_off(ws_relay *relay, const ws_score *own) {
  tell(relay, (note){.kind = NOTE_LAST_SCORE, .score = *own});
  if (!ws_comm_is_root(relay->comm)) relay->signed_off = 1;
}

bool ws_relay_is_over(const ws_relay *relay) {
  if (relay->status != WAVESIM_OK) return true;
  const int awaited = ws_comm_is_root(relay->comm) ? relay->comm->size : 1;
  return relay->ordered && relay->signed_off == awaited;
}

ws_score ws_relay_total(const ws_relay *relay, const ws_score *own) {
  ws_score total = *own;
  for (int rank = 1; rank < relay->comm->size && ws_comm_is_root(relay->comm); rank++) {
    const ws_score *other = &relay->scores[rank];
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

wavesim_status ws_relay_conclude(ws_relay *relay, ws_score *own, wavesim_error *error) {
  *own = ws_relay_total(relay, own);
  if (relay->status == WAVESIM_OK) return ws_comm_broadcast(relay->comm, own, sizeof *own, error);
  *error = relay->error;
  return relay->status;
}
