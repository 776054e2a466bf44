// What all ranks do together. Values go up and down a binomial tree of plain messages, because
// MPI's own collective calls cannot be broken off when a rank fails.
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "sim/comm/world.h"

wavesim_status ws_comm_send_sealed(ws_comm *comm, int to, int tag, const void *data, size_t bytes,
                                   wavesim_error *error) {
  const uint64_t seal = XXH3_64bits(data, bytes);
  ws_comm_start_send(comm, to, tag, &seal, sizeof seal);
  return ws_comm_send(comm, to, tag, data, bytes, error);
}

wavesim_status ws_comm_receive_sealed(ws_comm *comm, int from, int tag, void *data, size_t bytes,
                                      wavesim_error *error) {
  uint64_t seal = 0;
  ws_comm_start_receive(comm, from, tag, &seal, sizeof seal);
  WS_TRY(ws_comm_receive(comm, from, tag, data, bytes, error));
  if (XXH3_64bits(data, bytes) == seal) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_FAULT, "a message from rank %d changed on its way", from);
}

// A rank's children are `rank + distance`, for each power of two below this; its parent is this far
// before it.
static int reach_of(const ws_comm *comm) {
  int reach = 1;
  while (reach < comm->size && !(comm->rank & reach)) reach *= 2;
  return reach;
}

static wavesim_status send(ws_comm *comm, int to, int tag, const void *data, size_t bytes,
                           wavesim_error *error) {
  if (tag != WS_TAG_AGREEMENT) return ws_comm_send_sealed(comm, to, tag, data, bytes, error);
  ws_comm_send_anyway(comm, to, tag, data, bytes);
  return WAVESIM_OK;
}

static wavesim_status receive(ws_comm *comm, int from, int tag, void *data, size_t bytes,
                              wavesim_error *error) {
  if (tag != WS_TAG_AGREEMENT) return ws_comm_receive_sealed(comm, from, tag, data, bytes, error);
  ws_comm_receive_anyway(comm, from, tag, data, bytes);
  return WAVESIM_OK;
}

static wavesim_status pass_down(ws_comm *comm, int tag, void *value, size_t bytes,
                                wavesim_error *error) {
  const int reach = reach_of(comm);
  if (comm->rank > 0) WS_TRY(receive(comm, comm->rank - reach, tag, value, bytes, error));
  for (int distance = reach / 2; distance > 0; distance /= 2) {
    const int child = comm->rank + distance;
    if (child < comm->size) WS_TRY(send(comm, child, tag, value, bytes, error));
  }
  return WAVESIM_OK;
}

static wavesim_status pass_up_and_down(ws_comm *comm, int tag, void *value, void *other,
                                       size_t bytes, ws_reduction *merge, wavesim_error *error) {
  const int reach = reach_of(comm);
  for (int distance = 1; distance < reach && comm->rank + distance < comm->size; distance *= 2) {
    WS_TRY(receive(comm, comm->rank + distance, tag, other, bytes, error));
    merge(value, other, bytes);
  }
  if (comm->rank > 0) WS_TRY(send(comm, comm->rank - reach, tag, value, bytes, error));
  return pass_down(comm, tag, value, bytes, error);
}

wavesim_status ws_comm_broadcast(ws_comm *comm, void *value, size_t bytes, wavesim_error *error) {
  return pass_down(comm, WS_TAG_TREE, value, bytes, error);
}

wavesim_status ws_comm_allreduce(ws_comm *comm, void *value, size_t bytes, ws_reduction *merge,
                                 wavesim_error *error) {
  if (comm->size == 1 || bytes == 0) return WAVESIM_OK;
  max_align_t small[64];
  void *other = bytes <= sizeof small ? small : malloc(bytes);
  if (!other) return WS_OUT_OF_MEMORY(error);
  const wavesim_status status =
      pass_up_and_down(comm, WS_TAG_TREE, value, other, bytes, merge, error);
  if (other != small) free(other);
  return status;
}

void ws_reduce_sum(void *value, const void *other, size_t bytes) {
  for (size_t i = 0; i < bytes / sizeof(uint64_t); i++) {
    ((uint64_t *)value)[i] += ((const uint64_t *)other)[i];
  }
}

void ws_reduce_max(void *value, const void *other, size_t bytes) {
  double *ours = value;
  const double *theirs = other;
  for (size_t i = 0; i < bytes / sizeof(double); i++) ours[i] = WS_MAX(ours[i], theirs[i]);
}

void ws_reduce_or(void *value, const void *other, size_t bytes) {
  for (size_t i = 0; i < bytes; i++) ((uint8_t *)value)[i] |= ((const uint8_t *)other)[i];
}

typedef struct {
  wavesim_status status;
  int rank;
  int alike;         // ranks that bring this very failure
  bool had_pending;  // some rank has given up transfers
  wavesim_error why;
} outcome;

static void merge_outcomes(void *value, const void *other, WS_UNUSED size_t bytes) {
  outcome *ours = value;
  const outcome *theirs = other;
  const bool had_pending = ours->had_pending || theirs->had_pending;
  if (ours->status == WAVESIM_OK) {
    *ours = *theirs;
  } else if (strcmp(ours->why.message, theirs->why.message) == 0) {
    ours->alike += theirs->alike;
  }
  ours->had_pending = had_pending;
}

static void note_failure(ws_comm *comm, const outcome *agreed) {
  comm->failure = agreed->status;
  comm->why = agreed->why;
  // Rank 0 looks at the output for all, so its refusals are the job's.
  const bool speaks_for_all = agreed->rank == 0 && agreed->status == WAVESIM_BAD_INPUT;
  if (agreed->alike == comm->size || speaks_for_all || !comm->world->members) return;
  ws_explain_where(&comm->why, "rank %d on %s", agreed->rank,
                   ws_comm_member(comm, agreed->rank)->host);
}

void ws_comm_drain(ws_comm *comm) {
  for (int64_t on_their_way = 1, theirs; on_their_way != 0;) {
    on_their_way = ws_comm_discard(comm);
    pass_up_and_down(comm, WS_TAG_AGREEMENT, &on_their_way, &theirs, sizeof theirs, ws_reduce_sum,
                     NULL);
  }
  ws_comm_finish_sending(comm);
}

wavesim_status ws_comm_agree(ws_comm *comm, wavesim_status status, wavesim_error *error) {
  if (comm->size == 1) return status;
  if (!comm->failure) {
    outcome ours = {.status = status, .rank = comm->rank, .alike = 1}, theirs;
    ours.had_pending = comm->pending_count > 0;
    if (status != WAVESIM_OK) {
      ours.why = *error;
      ws_comm_raise_trouble(comm);
    }
    ws_comm_stop_receiving(comm);
    pass_up_and_down(comm, WS_TAG_AGREEMENT, &ours, &theirs, sizeof ours, merge_outcomes, error);
    if (ours.status != WAVESIM_OK || ours.had_pending) ws_comm_drain(comm);
    if (ours.status == WAVESIM_OK) return WAVESIM_OK;
    note_failure(comm, &ours);
  }
  *error = comm->why;
  return comm->failure;
}

void ws_comm_reset(ws_comm *comm) {
  comm->failure = WAVESIM_OK;
  if (comm->size > 1) ws_comm_drain(comm);
}
