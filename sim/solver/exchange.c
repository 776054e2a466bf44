#include "sim/solver/exchange.h"

#include <stdlib.h>

static wavesim_status append(ws_exchange_log *log, uint64_t checksum, wavesim_error *error) {
  if (log->count == log->capacity) {
    const int64_t capacity = 2 * log->capacity + 256;
    uint64_t *checksums = reallocarray(log->checksums, capacity, sizeof *checksums);
    if (!checksums) return WS_OUT_OF_MEMORY(error);
    log->checksums = checksums;
    log->capacity = capacity;
  }
  log->checksums[log->count++] = checksum;
  return WAVESIM_OK;
}

// A message's tag is the end of the slab at which it arrives. With two ranks and periodic sides,
// only that tells the two messages apart.
static wavesim_status start(void *context, const ws_messages *messages, wavesim_error *error) {
  ws_exchange *exchange = context;
  ws_comm *comm = exchange->comm;
  WS_TRY(append(&exchange->log, messages->seal, error));
  for (int end = 0; end < 2; end++) {
    if (!messages->send[end]) continue;
    const int neighbour = (comm->rank + (end ? 1 : comm->size - 1)) % comm->size;
    ws_comm_start_receive(comm, neighbour, end, messages->receive[end], messages->bytes);
    ws_comm_start_send(comm, neighbour, 1 - end, messages->send[end], messages->bytes);
  }
  if (exchange->host_is_busy) ws_comm_progress_in_background(comm);
  return WAVESIM_OK;
}

static wavesim_status finish(void *context, wavesim_error *error) {
  return ws_comm_wait(((ws_exchange *)context)->comm, error);
}

ws_channel ws_exchange_channel(ws_exchange *exchange) {
  return (ws_channel){exchange, start, finish};
}

int64_t ws_exchange_common_prefix(const ws_exchange_log *first, const ws_exchange_log *second) {
  const int64_t count = WS_MIN(first->count, second->count);
  int64_t same = 0;
  while (same < count && first->checksums[same] == second->checksums[same]) same++;
  return same;
}
