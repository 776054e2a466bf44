// Messages between two ranks. Their waits end early when another rank fails.
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "sim/comm/agreement.h"
#include "sim/comm/progress_thread.h"
#include "sim/comm/requests.h"

static void add_pending(ws_comm *comm, ws_request request) {
  assert(comm->pending_count < WS_COMM_PENDING);
  comm->pending[comm->pending_count++] = request;
}

void ws_comm_start_send(ws_comm *comm, int to, int tag, const void *data, size_t bytes) {
  if (!comm->failure) add_pending(comm, ws_request_send(comm, to, tag, data, bytes));
}

void ws_comm_start_receive(ws_comm *comm, int from, int tag, void *data, size_t bytes) {
  if (comm->failure) return;
  add_pending(comm, ws_request_receive(comm, from, tag, data, bytes));
}

wavesim_status ws_comm_wait(ws_comm *comm, wavesim_error *error) {
  if (comm->failure) return ws_comm_poll_failure(comm, error);
  ws_progress_thread_detach(comm);
  for (const double since = ws_seconds(); comm->pending_count > 0;) {
    if (ws_request_test(comm, &comm->pending[comm->pending_count - 1])) {
      comm->pending_count--;
      comm->mpi->activity++;
    } else {
      WS_TRY(ws_comm_poll_failure(comm, error));
      ws_request_back_off(comm, since);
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

// Appends `buffer` to the list, and frees those whose sends are complete.
static void add_buffer(const ws_comm *comm, ws_send_buffer *buffer) {
  ws_send_buffer **link = &comm->mpi->buffers;
  while (*link) {
    ws_send_buffer *old = *link;
    if (!ws_request_test(comm, &old->request)) {
      link = &old->next;
      continue;
    }
    *link = old->next;
    free(old);
  }
  *link = buffer;
}

wavesim_status ws_comm_send_buffered(ws_comm *comm, int to, int tag, const void *data, size_t bytes,
                                     wavesim_error *error) {
  WS_TRY(ws_comm_poll_failure(comm, error));
  ws_send_buffer *buffer = calloc(1, sizeof *buffer + bytes);
  if (!buffer) return WS_OUT_OF_MEMORY(error);
  memcpy(buffer->data, data, bytes);
  buffer->request = ws_request_send(comm, to, tag, buffer->data, bytes);
  add_buffer(comm, buffer);
  return WAVESIM_OK;
}

wavesim_status ws_comm_probe(ws_comm *comm, int tag, bool blocking, int *from,
                             wavesim_error *error) {
  *from = -1;
  for (const double since = ws_seconds(); comm->size > 1; ws_request_back_off(comm, since)) {
    WS_TRY(ws_comm_poll_failure(comm, error));
    *from = ws_request_probe(comm, tag, &(int){0});
    if (*from >= 0 || !blocking) break;
  }
  return WAVESIM_OK;
}
