#include "sim/comm/requests.h"

#include <assert.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

static int full_tag(const ws_comm *comm, int tag) {
  return comm->context * WS_TAGS + tag;
}

static void count(const ws_comm *comm, int tag, int messages) {
  if (tag != WS_TAG_AGREEMENT) comm->mpi->in_flight[comm->context] += messages;
}

static const ws_mpi_calls *lock(const ws_comm *comm) {
  pthread_mutex_lock(&comm->mpi->lock);
  return comm->mpi->calls;
}

static void unlock(const ws_comm *comm) {
  pthread_mutex_unlock(&comm->mpi->lock);
}

ws_request ws_request_send(const ws_comm *comm, int to, int tag, const void *data, size_t bytes) {
  assert(bytes <= INT_MAX);
  const ws_request request = lock(comm)->send(to, full_tag(comm, tag), data, (int)bytes);
  count(comm, tag, 1);
  unlock(comm);
  return request;
}

ws_request ws_request_receive(const ws_comm *comm, int from, int tag, void *data, size_t bytes) {
  assert(bytes <= INT_MAX);
  const ws_request request = lock(comm)->receive(from, full_tag(comm, tag), data, (int)bytes);
  count(comm, tag, -1);
  unlock(comm);
  return request;
}

bool ws_request_test(const ws_comm *comm, ws_request *request) {
  const bool done = lock(comm)->test(request);
  unlock(comm);
  return done;
}

// A neighbour that keeps pace answers while this still only yields. After that, sleeping adds at
// most a sixteenth to the wait.
void ws_request_back_off(const ws_comm *comm, double since) {
  static const double yield_seconds = 0.5e-3, longest_sleep = 2e-3;
  const double waited = ws_seconds() - since;
  comm->mpi->activity++;
  if (waited < yield_seconds) {
    sched_yield();
  } else {
    usleep((useconds_t)(1e6 * WS_MIN(waited / 16, longest_sleep)));
  }
}

void ws_request_wait(const ws_comm *comm, ws_request request) {
  const double since = ws_seconds();
  while (!ws_request_test(comm, &request)) ws_request_back_off(comm, since);
  if (request.was_cancelled) comm->mpi->in_flight[comm->context]++;
}

void ws_request_cancel(const ws_comm *comm, ws_request request) {
  lock(comm)->cancel(&request);
  unlock(comm);
  ws_request_wait(comm, request);
}

void ws_request_notify(const ws_comm *comm, int to, int tag) {
  ws_request request = ws_request_send(comm, to, tag, NULL, 0);
  lock(comm)->release(&request);
  unlock(comm);
}

int ws_request_probe(const ws_comm *comm, int tag, int *bytes) {
  const int from = lock(comm)->probe(full_tag(comm, tag), bytes);
  unlock(comm);
  return from;
}

void ws_request_abort(const ws_comm *comm, wavesim_status status) {
  lock(comm)->abort((int)status);
  abort();
}
