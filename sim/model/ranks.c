#include "sim/model/ranks.h"

void ws_reduce_first_message(void *value, const void *other, WS_UNUSED size_t bytes) {
  ws_rank_message *ours = value;
  const ws_rank_message *theirs = other;
  if (theirs->is_set && (!ours->is_set || theirs->order < ours->order)) *ours = *theirs;
}

static wavesim_status first_failure(const ws_ranks *ranks, wavesim_status status,
                                    wavesim_error *error) {
  if (status != WAVESIM_OK && status != WAVESIM_BAD_INPUT) {
    return ws_comm_agree(ranks->comm, status, error);
  }
  ws_rank_message first = {.is_set = status != WAVESIM_OK, .order = ranks->order};
  if (first.is_set) ws_explain(&first.text, "%s", error->message);
  WS_TRY(ws_comm_allreduce(ranks->comm, &first, sizeof first, ws_reduce_first_message, error));
  if (!first.is_set) return WAVESIM_OK;
  // A barrier, so that no caller's ws_comm_agree interrupts a rank that is still in the reduction.
  WS_TRY(ws_comm_agree(ranks->comm, WAVESIM_OK, error));
  *error = first.text;
  return WAVESIM_BAD_INPUT;
}

wavesim_status ws_ranks_agree(ws_ranks *ranks, wavesim_status status, wavesim_error *error) {
  if (ranks->size == 1 || ranks->failed) return status;
  status = first_failure(ranks, status, error);
  ranks->failed = status != WAVESIM_OK;
  return status;
}

wavesim_status ws_ranks_reduce(ws_ranks *ranks, void *value, size_t bytes, ws_reduction *merge,
                               wavesim_error *error) {
  if (ranks->size == 1) return WAVESIM_OK;
  WS_TRY(ws_ranks_agree(ranks, WAVESIM_OK, error));
  return ws_comm_allreduce(ranks->comm, value, bytes, merge, error);
}
