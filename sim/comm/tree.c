#include "sim/comm/tree.h"

// A rank's parent is `rank - span`. Its children are `rank + distance`, for each power of two below
// the span.
static int span_of(const ws_comm *comm) {
  int span = 1;
  while (span < comm->size && !(comm->rank & span)) span *= 2;
  return span;
}

wavesim_status ws_tree_broadcast(ws_comm *comm, const ws_transport *transport, void *value,
                                 size_t bytes, wavesim_error *error) {
  const int span = span_of(comm), tag = transport->tag;
  if (comm->rank > 0) WS_TRY(transport->receive(comm, comm->rank - span, tag, value, bytes, error));
  for (int distance = span / 2; distance > 0; distance /= 2) {
    const int child = comm->rank + distance;
    if (child < comm->size) WS_TRY(transport->send(comm, child, tag, value, bytes, error));
  }
  return WAVESIM_OK;
}

wavesim_status ws_tree_allreduce(ws_comm *comm, const ws_transport *transport, void *value,
                                 void *scratch, size_t bytes, ws_reduction *merge,
                                 wavesim_error *error) {
  const int span = span_of(comm), tag = transport->tag;
  for (int distance = 1; distance < span && comm->rank + distance < comm->size; distance *= 2) {
    WS_TRY(transport->receive(comm, comm->rank + distance, tag, scratch, bytes, error));
    merge(value, scratch, bytes);
  }
  if (comm->rank > 0) WS_TRY(transport->send(comm, comm->rank - span, tag, value, bytes, error));
  return ws_tree_broadcast(comm, transport, value, bytes, error);
}

void ws_reduce_sum(void *value, const void *other, size_t bytes) {
  for (size_t i = 0; i < bytes / sizeof(uint64_t); i++) {
    ((uint64_t *)value)[i] += ((const uint64_t *)other)[i];
  }
}

void ws_reduce_add(void *value, const void *other, size_t bytes) {
  double *ours = value;
  const double *theirs = other;
  for (size_t i = 0; i < bytes / sizeof(double); i++) ours[i] += theirs[i];
}

void ws_reduce_max(void *value, const void *other, size_t bytes) {
  double *ours = value;
  const double *theirs = other;
  for (size_t i = 0; i < bytes / sizeof(double); i++) ours[i] = WS_MAX(ours[i], theirs[i]);
}

void ws_reduce_or(void *value, const void *other, size_t bytes) {
  for (size_t i = 0; i < bytes; i++) ((uint8_t *)value)[i] |= ((const uint8_t *)other)[i];
}
