// Transfers between two ranks, and how they are waited for.
#include <assert.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim/team/world.h"

static int full_tag(const ws_team *team, int tag) {
  return team->channel * WS_TAGS + tag;
}

static void count(const ws_team *team, int tag, int messages) {
  if (tag != WS_TAG_AGREEMENT) team->world->surplus[team->channel] += messages;
}

static const ws_wire *take_wire(const ws_team *team) {
  pthread_mutex_lock(&team->world->lock);
  return team->world->wire;
}

static void return_wire(const ws_team *team) {
  pthread_mutex_unlock(&team->world->lock);
}

static ws_transfer start_send(const ws_team *team, int to, int tag, const void *data,
                              size_t bytes) {
  assert(bytes <= INT_MAX);
  const ws_transfer transfer = take_wire(team)->send(to, full_tag(team, tag), data, (int)bytes);
  count(team, tag, 1);
  return_wire(team);
  return transfer;
}

static ws_transfer start_receive(const ws_team *team, int from, int tag, void *data, size_t bytes) {
  assert(bytes <= INT_MAX);
  const ws_transfer transfer =
      take_wire(team)->receive(from, full_tag(team, tag), data, (int)bytes);
  count(team, tag, -1);
  return_wire(team);
  return transfer;
}

static bool is_done(const ws_team *team, ws_transfer *transfer) {
  const bool done = take_wire(team)->is_done(transfer);
  return_wire(team);
  return done;
}

static int probe(const ws_team *team, int tag, int *bytes) {
  const int from = take_wire(team)->probe(full_tag(team, tag), bytes);
  return_wire(team);
  return from;
}

static int sender_of(const ws_team *team, int tag) {
  return probe(team, tag, &(int){0});
}

static void send_signal(const ws_team *team, int to, int tag) {
  ws_transfer transfer = start_send(team, to, tag, NULL, 0);
  take_wire(team)->abandon(&transfer);
  return_wire(team);
}

// Between two looks of a wait that began at `since`. A neighbour that keeps step answers within the
// first moments; after them, sleeping adds at most a sixteenth to the wait.
static void rest(const ws_team *team, double since) {
  static const double eager_seconds = 0.5e-3, longest_nap = 2e-3;
  const double waited = ws_seconds() - since;
  team->world->beats++;
  if (waited < eager_seconds) {
    sched_yield();
  } else {
    usleep((useconds_t)(1e6 * WS_MIN(waited / 16, longest_nap)));
  }
}

static void complete(const ws_team *team, ws_transfer transfer) {
  for (const double since = ws_seconds(); !is_done(team, &transfer);) rest(team, since);
  if (transfer.was_cancelled) team->world->surplus[team->channel]++;
}

void ws_team_send_anyway(ws_team *team, int to, int tag, const void *data, size_t bytes) {
  complete(team, start_send(team, to, tag, data, bytes));
}

void ws_team_receive_anyway(ws_team *team, int from, int tag, void *data, size_t bytes) {
  complete(team, start_receive(team, from, tag, data, bytes));
}

void ws_team_raise_trouble(ws_team *team) {
  for (int rank = 0; rank < team->size; rank++) {
    if (rank != team->rank) send_signal(team, rank, WS_TAG_TROUBLE);
  }
}

void ws_team_stop_receiving(ws_team *team) {
  ws_courier_dismiss(team);
  int sends = 0;
  for (int i = 0; i < team->pending_count; i++) {
    ws_transfer transfer = team->pending[i];
    if (transfer.receives) {
      take_wire(team)->cancel(&transfer);
      return_wire(team);
      complete(team, transfer);
    } else {
      team->pending[sends++] = transfer;
    }
  }
  team->pending_count = sends;
}

int64_t ws_team_discard(ws_team *team) {
  for (int tag = 0, bytes, from; tag < WS_TAGS; tag++) {
    while (tag != WS_TAG_AGREEMENT && (from = probe(team, tag, &bytes)) >= 0) {
      char small[4096];
      void *room = bytes <= (int)sizeof small ? small : malloc(bytes);
      if (!room) ws_team_abort(team, WAVESIM_FAULT);  // its sender would wait for ever
      complete(team, start_receive(team, from, tag, room, bytes));
      if (room != small) free(room);
    }
  }
  return team->world->surplus[team->channel];
}

void ws_team_finish_sending(ws_team *team) {
  while (team->pending_count > 0) complete(team, team->pending[--team->pending_count]);
  while (team->channel == WS_CHANNEL_MAIN && team->world->outbox) {
    ws_parcel *parcel = team->world->outbox;
    team->world->outbox = parcel->next;
    complete(team, parcel->transfer);
    free(parcel);
  }
}

// The team's failure, if it has one or another rank is calling for one.
static wavesim_status heed_trouble(ws_team *team, wavesim_error *error) {
  const bool trouble = team->failure || sender_of(team, WS_TAG_TROUBLE) >= 0;
  return trouble ? ws_team_agree(team, WAVESIM_OK, error) : WAVESIM_OK;
}

static void add_pending(ws_team *team, ws_transfer transfer) {
  assert(team->pending_count < WS_TEAM_PENDING);
  team->pending[team->pending_count++] = transfer;
}

void ws_team_post(ws_team *team, int to, int tag, const void *data, size_t bytes) {
  if (!team->failure) add_pending(team, start_send(team, to, tag, data, bytes));
}

void ws_team_expect(ws_team *team, int from, int tag, void *data, size_t bytes) {
  if (team->failure) return;
  add_pending(team, start_receive(team, from, tag, data, bytes));
}

wavesim_status ws_team_wait(ws_team *team, wavesim_error *error) {
  if (team->failure) return heed_trouble(team, error);
  ws_courier_dismiss(team);
  for (const double since = ws_seconds(); team->pending_count > 0;) {
    if (is_done(team, &team->pending[team->pending_count - 1])) {
      team->pending_count--;
      team->world->beats++;
    } else {
      WS_TRY(heed_trouble(team, error));
      rest(team, since);
    }
  }
  return WAVESIM_OK;
}

wavesim_status ws_team_send(ws_team *team, int to, int tag, const void *data, size_t bytes,
                            wavesim_error *error) {
  ws_team_post(team, to, tag, data, bytes);
  return ws_team_wait(team, error);
}

wavesim_status ws_team_receive(ws_team *team, int from, int tag, void *data, size_t bytes,
                               wavesim_error *error) {
  ws_team_expect(team, from, tag, data, bytes);
  return ws_team_wait(team, error);
}

// Keeps `parcel`, and frees those before it that have gone.
static void keep(const ws_team *team, ws_parcel *parcel) {
  const ws_wire *wire = take_wire(team);
  ws_parcel **link = &team->world->outbox;
  while (*link) {
    ws_parcel *old = *link;
    if (!wire->is_done(&old->transfer)) {
      link = &old->next;
      continue;
    }
    *link = old->next;
    free(old);
  }
  *link = parcel;
  return_wire(team);
}

wavesim_status ws_team_mail(ws_team *team, int to, int tag, const void *data, size_t bytes,
                            wavesim_error *error) {
  WS_TRY(heed_trouble(team, error));
  ws_parcel *parcel = calloc(1, sizeof *parcel + bytes);
  if (!parcel) return WS_OUT_OF_MEMORY(error);
  memcpy(parcel->data, data, bytes);
  parcel->transfer = start_send(team, to, tag, parcel->data, bytes);
  keep(team, parcel);
  return WAVESIM_OK;
}

wavesim_status ws_team_probe(ws_team *team, int tag, bool patient, int *from,
                             wavesim_error *error) {
  *from = -1;
  for (const double since = ws_seconds(); team->size > 1; rest(team, since)) {
    WS_TRY(heed_trouble(team, error));
    *from = sender_of(team, tag);
    if (*from >= 0 || !patient) break;
  }
  return WAVESIM_OK;
}

bool ws_team_pulse(const ws_team *team) {
  const ws_team pulses = {.world = team->world, .channel = WS_CHANNEL_PULSE};
  send_signal(&pulses, (team->rank + 1) % team->size, 0);
  bool heard = false;
  for (int from; (from = sender_of(&pulses, 0)) >= 0; heard = true) {
    ws_transfer pulse = start_receive(&pulses, from, 0, NULL, 0);
    while (!is_done(team, &pulse)) sched_yield();
  }
  return heard;
}

unsigned ws_team_beats(const ws_team *team) {
  return team->world->beats;
}

void ws_team_abort(const ws_team *team, wavesim_status status) {
  take_wire(team)->abort((int)status);
  abort();
}
