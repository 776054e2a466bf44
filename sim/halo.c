#include "sim/halo.h"

#include <stdlib.h>

#include "sim/run.h"

static wavesim_status note(ws_halo_log *log, uint64_t digest, wavesim_error *error) {
  if (log->count == log->capacity) {
    const int64_t capacity = 2 * log->capacity + 256;
    uint64_t *digests = reallocarray(log->digests, capacity, sizeof *digests);
    if (!digests) return WS_OUT_OF_MEMORY(error);
    log->digests = digests;
    log->capacity = capacity;
  }
  log->digests[log->count++] = digest;
  return WAVESIM_OK;
}

// A message's tag is the end at which it arrives, which tells the two apart in a ring of two.
static wavesim_status start(void *context, const ws_messages *messages, wavesim_error *error) {
  ws_halo *halo = context;
  ws_comm *comm = halo->comm;
  WS_TRY(note(&halo->log, messages->seal, error));
  for (int end = 0; end < 2; end++) {
    if (!messages->send[end]) continue;
    const int neighbour = (comm->rank + (end ? 1 : comm->size - 1)) % comm->size;
    ws_comm_start_receive(comm, neighbour, WS_TAG_HALO + end, messages->receive[end],
                          messages->bytes);
    ws_comm_start_send(comm, neighbour, WS_TAG_HALO + 1 - end, messages->send[end],
                       messages->bytes);
  }
  if (halo->host_is_busy) ws_comm_progress_in_background(comm);
  return WAVESIM_OK;
}

static wavesim_status finish(void *context, wavesim_error *error) {
  return ws_comm_wait(((ws_halo *)context)->comm, error);
}

ws_channel ws_halo_channel(ws_halo *halo) {
  return (ws_channel){halo, start, finish};
}

int64_t ws_halo_logs_agree(const ws_halo_log *first, const ws_halo_log *second) {
  const int64_t count = WS_MIN(first->count, second->count);
  int64_t same = 0;
  while (same < count && first->digests[same] == second->digests[same]) same++;
  return same;
}
