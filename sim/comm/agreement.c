#include "sim/comm/agreement.h"

#include <stdlib.h>
#include <string.h>

#include "sim/comm/progress_thread.h"
#include "sim/comm/requests.h"
#include "sim/comm/tree.h"

static wavesim_status send(ws_comm *comm, int to, int tag, const void *data, size_t bytes,
                           WS_UNUSED wavesim_error *error) {
  ws_request_wait(comm, ws_request_send(comm, to, tag, data, bytes));
  return WAVESIM_OK;
}

static wavesim_status receive(ws_comm *comm, int from, int tag, void *data, size_t bytes,
                              WS_UNUSED wavesim_error *error) {
  ws_request_wait(comm, ws_request_receive(comm, from, tag, data, bytes));
  return WAVESIM_OK;
}

static const ws_transport uninterruptible = {WS_TAG_AGREEMENT, send, receive};

static void discard_arrived(const ws_comm *comm) {
  for (int tag = 0, bytes, from; tag < WS_TAGS; tag++) {
    while (tag != WS_TAG_AGREEMENT && (from = ws_request_probe(comm, tag, &bytes)) >= 0) {
      char small[4096];
      void *buffer = bytes <= (int)sizeof small ? small : malloc(bytes);
      if (!buffer) ws_request_abort(comm, WAVESIM_FAULT);  // or the sender would wait for ever
      ws_request_wait(comm, ws_request_receive(comm, from, tag, buffer, bytes));
      if (buffer != small) free(buffer);
    }
  }
}

void ws_comm_drain(ws_comm *comm) {
  ws_mpi_state *mpi = comm->mpi;
  for (int64_t in_flight = 1, scratch; in_flight != 0;) {
    discard_arrived(comm);
    in_flight = mpi->in_flight[comm->context];
    ws_tree_allreduce(comm, &uninterruptible, &in_flight, &scratch, sizeof scratch, ws_reduce_sum,
                      NULL);
  }
  while (comm->pending_count > 0) ws_request_wait(comm, comm->pending[--comm->pending_count]);
  while (comm->context == WS_CONTEXT_MAIN && mpi->buffers) {
    ws_send_buffer *buffer = mpi->buffers;
    mpi->buffers = buffer->next;
    ws_request_wait(comm, buffer->request);
    free(buffer);
  }
}

static void cancel_receives(ws_comm *comm) {
  ws_progress_thread_detach(comm);
  int sends = 0;
  for (int i = 0; i < comm->pending_count; i++) {
    if (comm->pending[i].is_receive) {
      ws_request_cancel(comm, comm->pending[i]);
    } else {
      comm->pending[sends++] = comm->pending[i];
    }
  }
  comm->pending_count = sends;
}

typedef struct {
  wavesim_status status;
  int rank;
  int alike;         // how many ranks have this same message
  bool had_pending;  // some rank has left requests incomplete
  wavesim_error why;
} rank_status;

static void keep_first_failure(void *value, const void *other, WS_UNUSED size_t bytes) {
  rank_status *ours = value;
  const rank_status *theirs = other;
  const bool had_pending = ours->had_pending || theirs->had_pending;
  if (ours->status == WAVESIM_OK) {
    *ours = *theirs;
  } else if (strcmp(ours->why.message, theirs->why.message) == 0) {
    ours->alike += theirs->alike;
  }
  ours->had_pending = had_pending;
}

static void record_failure(ws_comm *comm, const rank_status *agreed) {
  comm->failure = agreed->status;
  comm->why = agreed->why;
  // Rank 0 checks the output on behalf of all ranks, so its bad input concerns the whole job.
  const bool concerns_all = agreed->rank == 0 && agreed->status == WAVESIM_BAD_INPUT;
  const ws_member *members = comm->mpi->members;
  if (agreed->alike == comm->size || concerns_all || !members) return;
  ws_explain_where(&comm->why, "rank %d on %s", agreed->rank, members[agreed->rank].host);
}

wavesim_status ws_comm_agree(ws_comm *comm, wavesim_status status, wavesim_error *error) {
  if (comm->size == 1) return status;
  if (!comm->failure) {
    rank_status ours = {.status = status, .rank = comm->rank, .alike = 1}, scratch;
    ours.had_pending = comm->pending_count > 0;
    if (status != WAVESIM_OK) {
      ours.why = *error;
      for (int rank = 0; rank < comm->size; rank++) {
        if (rank != comm->rank) ws_request_notify(comm, rank, WS_TAG_FAILURE);
      }
    }
    cancel_receives(comm);
    ws_tree_allreduce(comm, &uninterruptible, &ours, &scratch, sizeof ours, keep_first_failure,
                      error);
    if (ours.status != WAVESIM_OK || ours.had_pending) ws_comm_drain(comm);
    if (ours.status == WAVESIM_OK) return WAVESIM_OK;
    record_failure(comm, &ours);
  }
  *error = comm->why;
  return comm->failure;
}

wavesim_status ws_comm_poll_failure(ws_comm *comm, wavesim_error *error) {
  const bool failed = comm->failure || ws_request_probe(comm, WS_TAG_FAILURE, &(int){0}) >= 0;
  return failed ? ws_comm_agree(comm, WAVESIM_OK, error) : WAVESIM_OK;
}

void ws_comm_reset(ws_comm *comm) {
  comm->failure = WAVESIM_OK;
  if (comm->size > 1) ws_comm_drain(comm);
}
