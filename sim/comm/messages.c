// Transfers between two ranks, and how they are waited for.
#include <assert.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim/comm/world.h"

static int full_tag(const ws_comm *comm, int tag) {
  return comm->channel * WS_TAGS + tag;
}

static void count(const ws_comm *comm, int tag, int messages) {
  if (tag != WS_TAG_AGREEMENT) comm->world->surplus[comm->channel] += messages;
}

static const ws_wire *take_wire(const ws_comm *comm) {
  pthread_mutex_lock(&comm->world->lock);
  return comm->world->wire;
}

static void return_wire(const ws_comm *comm) {
  pthread_mutex_unlock(&comm->world->lock);
}

static ws_transfer start_send(const ws_comm *comm, int to, int tag, const void *data,
                              size_t bytes) {
  assert(bytes <= INT_MAX);
  const ws_transfer transfer = take_wire(comm)->send(to, full_tag(comm, tag), data, (int)bytes);
  count(comm, tag, 1);
  return_wire(comm);
  return transfer;
}

static ws_transfer start_receive(const ws_comm *comm, int from, int tag, void *data, size_t bytes) {
  assert(bytes <= INT_MAX);
  const ws_transfer transfer =
      take_wire(comm)->receive(from, full_tag(comm, tag), data, (int)bytes);
  count(comm, tag, -1);
  return_wire(comm);
  return transfer;
}

static bool is_done(const ws_comm *comm, ws_transfer *transfer) {
  const bool done = take_wire(comm)->is_done(transfer);
  return_wire(comm);
  return done;
}

static int probe(const ws_comm *comm, int tag, int *bytes) {
  const int from = take_wire(comm)->probe(full_tag(comm, tag), bytes);
  return_wire(comm);
  return from;
}

static int sender_of(const ws_comm *comm, int tag) {
  return probe(comm, tag, &(int){0});
}

static void send_signal(const ws_comm *comm, int to, int tag) {
  ws_transfer transfer = start_send(comm, to, tag, NULL, 0);
  take_wire(comm)->abandon(&transfer);
  return_wire(comm);
}

// Between two looks of a wait that began at `since`. A neighbour that keeps step answers within the
// first moments; after them, sleeping adds at most a sixteenth to the wait.
static void rest(const ws_comm *comm, double since) {
  static const double eager_seconds = 0.5e-3, longest_nap = 2e-3;
  const double waited = ws_seconds() - since;
  comm->world->beats++;
  if (waited < eager_seconds) {
    sched_yield();
  } else {
    usleep((useconds_t)(1e6 * WS_MIN(waited / 16, longest_nap)));
  }
}

static void complete(const ws_comm *comm, ws_transfer transfer) {
  for (const double since = ws_seconds(); !is_done(comm, &transfer);) rest(comm, since);
  if (transfer.was_cancelled) comm->world->surplus[comm->channel]++;
}

void ws_comm_send_anyway(ws_comm *comm, int to, int tag, const void *data, size_t bytes) {
  complete(comm, start_send(comm, to, tag, data, bytes));
}

void ws_comm_receive_anyway(ws_comm *comm, int from, int tag, void *data, size_t bytes) {
  complete(comm, start_receive(comm, from, tag, data, bytes));
}

void ws_comm_raise_trouble(ws_comm *comm) {
  for (int rank = 0; rank < comm->size; rank++) {
    if (rank != comm->rank) send_signal(comm, rank, WS_TAG_TROUBLE);
  }
}

void ws_comm_stop_receiving(ws_comm *comm) {
  ws_courier_dismiss(comm);
  int sends = 0;
  for (int i = 0; i < comm->pending_count; i++) {
    ws_transfer transfer = comm->pending[i];
    if (transfer.receives) {
      take_wire(comm)->cancel(&transfer);
      return_wire(comm);
      complete(comm, transfer);
    } else {
      comm->pending[sends++] = transfer;
    }
  }
  comm->pending_count = sends;
}

int64_t ws_comm_discard(ws_comm *comm) {
  for (int tag = 0, bytes, from; tag < WS_TAGS; tag++) {
    while (tag != WS_TAG_AGREEMENT && (from = probe(comm, tag, &bytes)) >= 0) {
      char small[4096];
      void *room = bytes <= (int)sizeof small ? small : malloc(bytes);
      if (!room) ws_comm_abort(comm, WAVESIM_FAULT);  // its sender would wait for ever
      complete(comm, start_receive(comm, from, tag, room, bytes));
      if (room != small) free(room);
    }
  }
  return comm->world->surplus[comm->channel];
}

void ws_comm_finish_sending(ws_comm *comm) {
  while (comm->pending_count > 0) complete(comm, comm->pending[--comm->pending_count]);
  while (comm->channel == WS_CHANNEL_MAIN && comm->world->outbox) {
    ws_parcel *parcel = comm->world->outbox;
    comm->world->outbox = parcel->next;
    complete(comm, parcel->transfer);
    free(parcel);
  }
}

// The team's failure, if it has one or another rank is calling for one.
static wavesim_status heed_trouble(ws_comm *comm, wavesim_error *error) {
  const bool trouble = comm->failure || sender_of(comm, WS_TAG_TROUBLE) >= 0;
  return trouble ? ws_comm_agree(comm, WAVESIM_OK, error) : WAVESIM_OK;
}

static void add_pending(ws_comm *comm, ws_transfer transfer) {
  assert(comm->pending_count < WS_COMM_PENDING);
  comm->pending[comm->pending_count++] = transfer;
}

void ws_comm_start_send(ws_comm *comm, int to, int tag, const void *data, size_t bytes) {
  if (!comm->failure) add_pending(comm, start_send(comm, to, tag, data, bytes));
}

void ws_comm_start_receive(ws_comm *comm, int from, int tag, void *data, size_t bytes) {
  if (comm->failure) return;
  add_pending(comm, start_receive(comm, from, tag, data, bytes));
}

wavesim_status ws_comm_wait(ws_comm *comm, wavesim_error *error) {
  if (comm->failure) return heed_trouble(comm, error);
  ws_courier_dismiss(comm);
  for (const double since = ws_seconds(); comm->pending_count > 0;) {
    if (is_done(comm, &comm->pending[comm->pending_count - 1])) {
      comm->pending_count--;
      comm->world->beats++;
    } else {
      WS_TRY(heed_trouble(comm, error));
      rest(comm, since);
    }
  }
  return WAVESIM_OK;
}

wavesim_status ws_comm_send(ws_comm *comm, int to, int tag, const void *data, size_t bytes,
                            wavesim_error *error) {
  ws_comm_start_send(comm, to, tag, data, bytes);
  return ws_comm_wait(comm, error);
}

wavesim_status ws_comm_receive(ws_comm *comm, int from, int tag, void *data, size_t bytes,
                               wavesim_error *error) {
  ws_comm_start_receive(comm, from, tag, data, bytes);
  return ws_comm_wait(comm, error);
}

// Keeps `parcel`, and frees those before it that have gone.
static void keep(const ws_comm *comm, ws_parcel *parcel) {
  const ws_wire *wire = take_wire(comm);
  ws_parcel **link = &comm->world->outbox;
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
  return_wire(comm);
}

wavesim_status ws_comm_send_buffered(ws_comm *comm, int to, int tag, const void *data, size_t bytes,
                                     wavesim_error *error) {
  WS_TRY(heed_trouble(comm, error));
  ws_parcel *parcel = calloc(1, sizeof *parcel + bytes);
  if (!parcel) return WS_OUT_OF_MEMORY(error);
  memcpy(parcel->data, data, bytes);
  parcel->transfer = start_send(comm, to, tag, parcel->data, bytes);
  keep(comm, parcel);
  return WAVESIM_OK;
}

wavesim_status ws_comm_probe(ws_comm *comm, int tag, bool patient, int *from,
                             wavesim_error *error) {
  *from = -1;
  for (const double since = ws_seconds(); comm->size > 1; rest(comm, since)) {
    WS_TRY(heed_trouble(comm, error));
    *from = sender_of(comm, tag);
    if (*from >= 0 || !patient) break;
  }
  return WAVESIM_OK;
}

bool ws_comm_heartbeat(const ws_comm *comm) {
  const ws_comm pulses = {.world = comm->world, .channel = WS_CHANNEL_PULSE};
  send_signal(&pulses, (comm->rank + 1) % comm->size, 0);
  bool heard = false;
  for (int from; (from = sender_of(&pulses, 0)) >= 0; heard = true) {
    ws_transfer pulse = start_receive(&pulses, from, 0, NULL, 0);
    while (!is_done(comm, &pulse)) sched_yield();
  }
  return heard;
}

unsigned ws_comm_activity(const ws_comm *comm) {
  return comm->world->beats;
}

void ws_comm_abort(const ws_comm *comm, wavesim_status status) {
  take_wire(comm)->abort((int)status);
  abort();
}
