#include "sim/gather.h"

#include <string.h>

#include "sim/run.h"

wavesim_status ws_trace_gatherer_open(ws_comm *comm, const ws_model *model,
                                      ws_trace_gatherer *gatherer, wavesim_error *error) {
  const int64_t receivers = model->receivers;
  *gatherer = (ws_trace_gatherer){.receivers = receivers, .number_size = model->problem.precision};
  if (comm->size == 1 || receivers == 0) return WAVESIM_OK;
  int64_t *owner = gatherer->owner = calloc(receivers, sizeof *owner);
  if (!owner) return WS_OUT_OF_MEMORY(error);
  for (int64_t i = 0; i < model->problem.receivers.taps.rows; i++) {
    owner[model->own_receivers[i]] = comm->rank;
  }
  return ws_comm_allreduce(comm, owner, receivers * sizeof *owner, ws_reduce_sum, error);
}

void ws_trace_gatherer_release(ws_trace_gatherer *gatherer) {
  free(gatherer->owner);
  free(gatherer->whole);
  free(gatherer->part);
}

static int64_t receivers_of(const ws_trace_gatherer *gatherer, int rank) {
  int64_t count = 0;
  for (int64_t i = 0; i < gatherer->receivers; i++) count += gatherer->owner[i] == rank;
  return count;
}

static wavesim_status make_room(ws_trace_gatherer *gatherer, int64_t samples,
                                wavesim_error *error) {
  if (samples <= gatherer->capacity) return WAVESIM_OK;
  free(gatherer->whole);
  free(gatherer->part);
  gatherer->whole = calloc(samples * gatherer->receivers, gatherer->number_size);
  gatherer->part = calloc(samples * gatherer->receivers, gatherer->number_size);
  if (!gatherer->whole || !gatherer->part) return WS_OUT_OF_MEMORY(error);
  gatherer->capacity = samples;
  return WAVESIM_OK;
}

// Copies the columns of `rank` to their places, a run of neighbours at a time.
static void spread(const ws_trace_gatherer *gatherer, int rank, int64_t samples, const char *part) {
  const size_t size = gatherer->number_size;
  const int64_t all = gatherer->receivers, own = receivers_of(gatherer, rank);
  for (int64_t first = 0, end; first < all; first = end) {
    end = first + 1;
    if (gatherer->owner[first] != rank) continue;
    while (end < all && gatherer->owner[end] == rank) end++;
    for (int64_t sample = 0; sample < samples; sample++) {
      memcpy(gatherer->whole + (sample * all + first) * size, part + sample * own * size,
             (end - first) * size);
    }
    part += (end - first) * size;
  }
}

wavesim_status ws_gather_traces(ws_comm *comm, ws_trace_gatherer *gatherer, int64_t samples,
                                const void *own, const void **whole, wavesim_error *error) {
  *whole = own;
  if (!gatherer->owner) return WAVESIM_OK;
  const size_t column = samples * gatherer->number_size;
  if (!ws_comm_is_root(comm)) {
    const size_t bytes = column * receivers_of(gatherer, comm->rank);
    return bytes ? ws_comm_send(comm, 0, WS_TAG_OUTPUT, own, bytes, error) : WAVESIM_OK;
  }
  WS_TRY(make_room(gatherer, samples, error));
  spread(gatherer, 0, samples, own);
  for (int rank = 1; rank < comm->size; rank++) {
    const size_t bytes = column * receivers_of(gatherer, rank);
    if (bytes == 0) continue;
    WS_TRY(ws_comm_receive(comm, rank, WS_TAG_OUTPUT, gatherer->part, bytes, error));
    spread(gatherer, rank, samples, gatherer->part);
  }
  *whole = gatherer->whole;
  return WAVESIM_OK;
}

// Goes ahead of some rows. One without rows ends a rank's band.
typedef struct {
  int y, height;
  uint64_t seal;
} label;

static int rows_in_parcel(const ws_result_band *band, const ws_band_sink *sink) {
  enum { PARCEL_BYTES = 1 << 22 };
  return (int)WS_MAX(PARCEL_BYTES / (band->pitch * sink->number_size), 1);
}

static size_t parcel_bytes(const ws_result_band *band, const ws_band_sink *sink, int rows) {
  return ((rows - 1) * band->pitch + sink->width) * sink->number_size;
}

static wavesim_status send_band(ws_comm *comm, const ws_result_band *band, const ws_band_sink *sink,
                                wavesim_error *error) {
  const int most = rows_in_parcel(band, sink);
  for (int row = 0; row < band->height; row += most) {
    const int rows = WS_MIN(most, band->height - row);
    const char *data = (const char *)band->corner + row * band->pitch * sink->number_size;
    const size_t bytes = parcel_bytes(band, sink, rows);
    const label ahead = {band->y + row, rows, ws_word_sum(data, bytes)};
    WS_TRY(ws_comm_send_sealed(comm, 0, WS_TAG_OUTPUT, &ahead, sizeof ahead, error));
    WS_TRY(ws_comm_send(comm, 0, WS_TAG_OUTPUT, data, bytes, error));
  }
  return ws_comm_send_sealed(comm, 0, WS_TAG_OUTPUT, &(label){0}, sizeof(label), error);
}

// Every rank's band has the pitch of this one's `own`.
static wavesim_status receive_bands(ws_comm *comm, const ws_result_band *own,
                                    const ws_band_sink *sink, void *room, int *spoilt_from,
                                    wavesim_error *error) {
  for (int rank = 1; rank < comm->size;) {
    label ahead;
    WS_TRY(ws_comm_receive_sealed(comm, rank, WS_TAG_OUTPUT, &ahead, sizeof ahead, error));
    if (ahead.height == 0) {
      rank++;
      continue;
    }
    const ws_result_band band = {ahead.y, ahead.height, room, own->pitch, 0};
    const size_t bytes = parcel_bytes(own, sink, ahead.height);
    WS_TRY(ws_comm_receive(comm, rank, WS_TAG_OUTPUT, room, bytes, error));
    WS_TRY(sink->write(sink->context, &band, error));
    if (ws_word_sum(room, bytes) != ahead.seal) *spoilt_from = rank;
  }
  return WAVESIM_OK;
}

wavesim_status ws_gather_bands(ws_comm *comm, const ws_result_band *own, const ws_band_sink *sink,
                               int *spoilt_from, wavesim_error *error) {
  *spoilt_from = -1;
  if (!ws_comm_is_root(comm)) return send_band(comm, own, sink, error);
  if (own->height > 0) WS_TRY(sink->write(sink->context, own, error));
  if (comm->size == 1) return WAVESIM_OK;
  void *room = malloc(parcel_bytes(own, sink, rows_in_parcel(own, sink)));
  if (!room) return WS_OUT_OF_MEMORY(error);
  const wavesim_status status = receive_bands(comm, own, sink, room, spoilt_from, error);
  free(room);
  return status;
}
