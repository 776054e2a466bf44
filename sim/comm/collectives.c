// Messages that carry a hash, and the collectives that are made of them.
#include <stdlib.h>
#include <xxhash.h>

#include "sim/comm/state.h"
#include "sim/comm/tree.h"

wavesim_status ws_comm_send_sealed(ws_comm *comm, int to, int tag, const void *data, size_t bytes,
                                   wavesim_error *error) {
  const uint64_t hash = XXH3_64bits(data, bytes);
  ws_comm_start_send(comm, to, tag, &hash, sizeof hash);
  return ws_comm_send(comm, to, tag, data, bytes, error);
}

wavesim_status ws_comm_receive_sealed(ws_comm *comm, int from, int tag, void *data, size_t bytes,
                                      wavesim_error *error) {
  uint64_t hash = 0;
  ws_comm_start_receive(comm, from, tag, &hash, sizeof hash);
  WS_TRY(ws_comm_receive(comm, from, tag, data, bytes, error));
  if (XXH3_64bits(data, bytes) == hash) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_FAULT, "a message from rank %d was corrupted in transit", from);
}

static const ws_transport sealed = {WS_TAG_COLLECTIVE, ws_comm_send_sealed, ws_comm_receive_sealed};

wavesim_status ws_comm_broadcast(ws_comm *comm, void *value, size_t bytes, wavesim_error *error) {
  return ws_tree_broadcast(comm, &sealed, value, bytes, error);
}

wavesim_status ws_comm_allreduce(ws_comm *comm, void *value, size_t bytes, ws_reduction *merge,
                                 wavesim_error *error) {
  if (comm->size == 1 || bytes == 0) return WAVESIM_OK;
  max_align_t small[64];
  void *scratch = bytes <= sizeof small ? small : malloc(bytes);
  if (!scratch) return WS_OUT_OF_MEMORY(error);
  const wavesim_status status =
      ws_tree_allreduce(comm, &sealed, value, scratch, bytes, merge, error);
  if (scratch != small) free(scratch);
  return status;
}
