#include "sim/run/gather.h"

#include <string.h>

#include "sim/run/tags.h"

wavesim_status ws_trace_gatherer_open(ws_comm *comm, const ws_model *model,
                                      ws_trace_gatherer *gatherer, wavesim_error *error) {
  const int64_t receivers = model->receivers;
  *gatherer = (ws_trace_gatherer){
      .receivers = receivers, .sample_bytes = (size_t)model->components * model->problem.precision};
  if (comm->size == 1 || receivers == 0) return WAVESIM_OK;
  int64_t *owner = gatherer->owner = calloc(receivers, sizeof *owner);
  if (!owner) return WS_OUT_OF_MEMORY(error);
  for (int64_t i = 0; i < model->problem.receivers.taps.rows / model->components; i++) {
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

static wavesim_status reserve(ws_trace_gatherer *gatherer, int64_t samples, wavesim_error *error) {
  if (samples <= gatherer->capacity) return WAVESIM_OK;
  free(gatherer->whole);
  free(gatherer->part);
  gatherer->whole = calloc(samples * gatherer->receivers, gatherer->sample_bytes);
  gatherer->part = calloc(samples * gatherer->receivers, gatherer->sample_bytes);
  if (!gatherer->whole || !gatherer->part) return WS_OUT_OF_MEMORY(error);
  gatherer->capacity = samples;
  return WAVESIM_OK;
}

// Copies the columns of `rank` to their places, one group of adjacent columns at a time.
static void scatter_columns(const ws_trace_gatherer *gatherer, int rank, int64_t samples,
                            const char *part) {
  const size_t size = gatherer->sample_bytes;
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
  const size_t column = samples * gatherer->sample_bytes;
  if (!ws_comm_is_root(comm)) {
    const size_t bytes = column * receivers_of(gatherer, comm->rank);
    return bytes ? ws_comm_send(comm, 0, WS_TAG_OUTPUT, own, bytes, error) : WAVESIM_OK;
  }
  WS_TRY(reserve(gatherer, samples, error));
  scatter_columns(gatherer, 0, samples, own);
  for (int rank = 1; rank < comm->size; rank++) {
    const size_t bytes = column * receivers_of(gatherer, rank);
    if (bytes == 0) continue;
    WS_TRY(ws_comm_receive(comm, rank, WS_TAG_OUTPUT, gatherer->part, bytes, error));
    scatter_columns(gatherer, rank, samples, gatherer->part);
  }
  *whole = gatherer->whole;
  return WAVESIM_OK;
}

// Precedes some rows. One with no rows ends a rank's band.
typedef struct {
  int y, height;
  uint64_t seal;
} band_header;

static int rows_in_message(const ws_result_band *band, const ws_band_sink *sink) {
  enum { MESSAGE_BYTES = 1 << 22 };
  return (int)WS_MAX(MESSAGE_BYTES / (band->pitch * sink->number_size), 1);
}

static size_t message_bytes(const ws_result_band *band, const ws_band_sink *sink, int rows) {
  return ((rows - 1) * band->pitch + sink->width) * sink->number_size;
}

static wavesim_status send_band(ws_comm *comm, const ws_result_band *band, const ws_band_sink *sink,
                                wavesim_error *error) {
  const int most = rows_in_message(band, sink);
  for (int row = 0; row < band->height; row += most) {
    const int rows = WS_MIN(most, band->height - row);
    const char *data = (const char *)band->corner + row * band->pitch * sink->number_size;
    const size_t bytes = message_bytes(band, sink, rows);
    const band_header header = {band->y + row, rows, ws_word_sum(data, bytes)};
    WS_TRY(ws_comm_send_sealed(comm, 0, WS_TAG_OUTPUT, &header, sizeof header, error));
    WS_TRY(ws_comm_send(comm, 0, WS_TAG_OUTPUT, data, bytes, error));
  }
  return ws_comm_send_sealed(comm, 0, WS_TAG_OUTPUT, &(band_header){0}, sizeof(band_header), error);
}

// Every rank's band has the same pitch as `own`.
static wavesim_status receive_bands(ws_comm *comm, const ws_result_band *own,
                                    const ws_band_sink *sink, void *buffer, int *damaged_from,
                                    wavesim_error *error) {
  for (int rank = 1; rank < comm->size;) {
    band_header header;
    WS_TRY(ws_comm_receive_sealed(comm, rank, WS_TAG_OUTPUT, &header, sizeof header, error));
    if (header.height == 0) {
      rank++;
      continue;
    }
    const ws_result_band band = {header.y, header.height, buffer, own->pitch, 0};
    const size_t bytes = message_bytes(own, sink, header.height);
    WS_TRY(ws_comm_receive(comm, rank, WS_TAG_OUTPUT, buffer, bytes, error));
    WS_TRY(sink->write(sink->context, &band, error));
    if (ws_word_sum(buffer, bytes) != header.seal) *damaged_from = rank;
  }
  return WAVESIM_OK;
}

wavesim_status ws_gather_bands(ws_comm *comm, const ws_result_band *own, const ws_band_sink *sink,
                               int *damaged_from, wavesim_error *error) {
  *damaged_from = -1;
  if (!ws_comm_is_root(comm)) return send_band(comm, own, sink, error);
  if (own->height > 0) WS_TRY(sink->write(sink->context, own, error));
  if (comm->size == 1) return WAVESIM_OK;
  void *buffer = malloc(message_bytes(own, sink, rows_in_message(own, sink)));
  if (!buffer) return WS_OUT_OF_MEMORY(error);
  const wavesim_status status = receive_bands(comm, own, sink, buffer, damaged_from, error);
  free(buffer);
  return status;
}
