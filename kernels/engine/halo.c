#include "kernels/engine/halo.h"

#include <assert.h>
#include <stdlib.h>

#include "kernels/bits.h"

enum { HEADER_BYTES = 64 };  // the sum, padded so that the rows are aligned

static bool is_exchanged(const ws_field_layout *place) {
  return place->width > 0 && place->region[1] == WS_REGION_GRID;
}

static size_t row_bytes(const ws_field_layout *place) {
  return (size_t)place->width * place->size;
}

static bool is_cut(const ws_halo_exchange *halo, int end) {
  return halo->layout->axis[1].edge[end] == WS_EDGE_CUT;
}

static int first_sent(const ws_halo_exchange *halo, int end) {
  const ws_field_layout *primary = &halo->layout->field[WS_PRIMARY];
  return end == 0 ? primary->own_begin : primary->own_end - halo->rows;
}

static int first_received(const ws_halo_exchange *halo, int end) {
  const ws_field_layout *primary = &halo->layout->field[WS_PRIMARY];
  return end == 0 ? primary->own_begin - halo->rows : primary->own_end;
}

// A copy of one of the backend's tables, to be freed whether or not this succeeds.
static wavesim_status read_table(ws_halo_exchange *halo, const void *table, size_t bytes,
                                 void **copy, wavesim_error *error) {
  *copy = calloc(bytes + 1, 1);
  return *copy ? ws_device_copy(halo->device, *copy, table, bytes, error) : WS_OUT_OF_MEMORY(error);
}

static wavesim_status find_column_loads(ws_halo_exchange *halo, const ws_axis *x, ws_region region,
                                        wavesim_error *error) {
  const size_t columns = (size_t)ws_region_size(x, region);
  const size_t words = halo->layout->precision / sizeof(uint32_t);
  uint32_t *loads = halo->column_loads[region] = calloc(columns * words + 1, sizeof *loads);
  if (!loads) return WS_OUT_OF_MEMORY(error);
  WS_TRY(ws_device_copy(halo->device, loads, halo->layout->axis[0].index_map[region].readers,
                        columns * sizeof *loads, error));
  for (size_t word = columns * words; word-- > 0;) loads[word] = loads[word / words];
  return WAVESIM_OK;
}

// Counts the exchange as a reader of the rows that it sends. The ghost rows' counts move to
// `row_loads`, since the exchange writes those rows and no pass does.
static void add_exchange_readers(ws_halo_exchange *halo, int *readers, uint64_t *seal) {
  for (int end = 0; end < 2; end++) {
    for (int row = 0; is_cut(halo, end) && row < halo->rows; row++) {
      int *ghost = &readers[first_received(halo, end) + row];
      halo->row_loads[end][row] = *ghost;
      *seal += 1 - (uint64_t)*ghost;
      *ghost = 0;
      readers[first_sent(halo, end) + row]++;
    }
  }
}

static wavesim_status share_readers(ws_halo_exchange *halo, uint64_t *seal, wavesim_error *error) {
  const ws_tiled_axis *y = &halo->layout->axis[1];
  void *table = (void *)y->index_map[WS_REGION_GRID].readers, *readers;
  const size_t bytes = (size_t)y->size * sizeof(int);
  wavesim_status status = read_table(halo, table, bytes, &readers, error);
  if (status == WAVESIM_OK) {
    add_exchange_readers(halo, readers, seal);
    status = ws_device_copy(halo->device, table, readers, bytes, error);
  }
  free(readers);
  return status;
}

static wavesim_status find_boundary(ws_halo_exchange *halo, wavesim_error *error) {
  ws_layout *layout = halo->layout;
  const int count = layout->axis[1].span_count;
  void *copy;
  const wavesim_status status =
      read_table(halo, layout->axis[1].spans, (size_t)count * sizeof(ws_span), &copy, error);
  const ws_span *spans = copy;
  for (int s = 0; status == WAVESIM_OK && s < count; s++) {
    if (is_cut(halo, 0) && spans[s].begin < first_sent(halo, 0) + halo->rows) {
      layout->boundary[0]++;
    } else if (is_cut(halo, 1) && spans[s].end > first_sent(halo, 1)) {
      layout->boundary[1]++;
    }
  }
  free(copy);
  return status;
}

static size_t buffer_pitch(const ws_halo_exchange *halo) {
  return (size_t)ws_round_up((int64_t)halo->bytes, HEADER_BYTES);
}

static wavesim_status make_buffers(ws_halo_exchange *halo, wavesim_error *error) {
  halo->bytes = HEADER_BYTES;
  for (const ws_field_layout *place = halo->layout->field; place < halo->layout->field + WS_FIELDS;
       place++) {
    if (is_exchanged(place)) halo->bytes += (size_t)halo->rows * row_bytes(place);
  }
  const size_t pitch = buffer_pitch(halo);
  halo->buffers = aligned_alloc(HEADER_BYTES, 4 * pitch);
  if (!halo->buffers) return WS_OUT_OF_MEMORY(error);
  memset(halo->buffers, 0, 4 * pitch);
  for (size_t end = 0; end < 2; end++) {
    if (!is_cut(halo, (int)end)) continue;
    halo->sent[end] = halo->buffers + 2 * end * pitch;
    halo->received[end] = halo->sent[end] + pitch;
  }
  if (halo->device->backend->pin) {
    halo->device->backend->pin(halo->device->handle, halo->buffers, 4 * pitch, true);
  }
  return WAVESIM_OK;
}

wavesim_status ws_halo_open(ws_halo_exchange *halo, const ws_axis *x, uint64_t *seal,
                            wavesim_error *error) {
  assert(halo->rows <= WS_GHOST_ROWS);
  for (ws_region region = 0; region < WS_REGION_USER; region++) {
    WS_TRY(find_column_loads(halo, x, region, error));
  }
  WS_TRY(share_readers(halo, seal, error));
  WS_TRY(find_boundary(halo, error));
  return make_buffers(halo, error);
}

void ws_halo_close(ws_halo_exchange *halo) {
  if (halo->buffers && halo->device->backend->pin) {
    halo->device->backend->pin(halo->device->handle, halo->buffers, 4 * buffer_pitch(halo), false);
  }
  free(halo->buffers);
  for (ws_region region = 0; region < WS_REGION_USER; region++) free(halo->column_loads[region]);
}

void ws_halo_begin(ws_halo_exchange *halo, bool sealed) {
  halo->sealed = sealed;
  halo->balance = halo->sent_sum = halo->received_sum = 0;
}

// Queues the copies between a message and the state's rows from `first`.
static void copy_rows(const ws_halo_exchange *halo, const char *state, int first, char *message,
                      bool outward) {
  const size_t rows = (size_t)halo->rows;
  message += HEADER_BYTES;
  for (int f = 0; f < WS_FIELDS; f++) {
    const ws_field_layout *place = &halo->layout->field[f];
    if (!is_exchanged(place)) continue;
    const size_t row = row_bytes(place), pitch = (size_t)place->pitch * place->size;
    char *stored = (char *)state + place->offset + (size_t)first * pitch;
    if (outward) {
      halo->device->backend->copy(halo->device->handle, message, row, stored, pitch, row, rows);
    } else {
      halo->device->backend->copy(halo->device->handle, stored, pitch, message, row, row, rows);
    }
    message += rows * row;
  }
}

typedef struct {
  uint64_t plain, loaded;  // of the words; of each word times its loads
} row_sums;

__attribute__((target_clones("avx2", "default"))) static row_sums sum_row(const char *row,
                                                                          const uint32_t *loads,
                                                                          size_t words) {
  uint64_t plain = 0, loaded = 0;
#pragma omp simd reduction(+ : plain, loaded)
  for (size_t i = 0; i < words; i++) {
    uint32_t word;
    memcpy(&word, row + i * sizeof word, sizeof word);
    plain += word;
    loaded += (uint64_t)word * loads[i];
  }
  return (row_sums){plain, loaded};
}

// `row_loads` is NULL for one load of each row.
static row_sums sum_message(const ws_halo_exchange *halo, const char *message,
                            const int *row_loads) {
  row_sums total = {0};
  message += HEADER_BYTES;
  for (int f = 0; f < WS_FIELDS; f++) {
    const ws_field_layout *place = &halo->layout->field[f];
    for (int row = 0; is_exchanged(place) && row < halo->rows; row++, message += row_bytes(place)) {
      const row_sums part =
          sum_row(message, halo->column_loads[place->region[0]], row_bytes(place) / 4);
      total.plain += part.plain;
      total.loaded += part.loaded * (uint64_t)(row_loads ? row_loads[row] : 1);
    }
  }
  return total;
}

wavesim_status ws_halo_fetch(ws_halo_exchange *halo, const char *state, wavesim_error *error) {
  for (int end = 0; end < 2; end++) {
    char *message = halo->sent[end];
    if (message) copy_rows(halo, state, first_sent(halo, end), message, true);
  }
  return halo->device->backend->wait(halo->device->handle, error);
}

wavesim_status ws_halo_send(ws_halo_exchange *halo, bool will_be_loaded, wavesim_error *error) {
  ws_messages messages = {.send = {halo->sent[0], halo->sent[1]},
                          .receive = {halo->received[0], halo->received[1]},
                          .bytes = halo->bytes};
  halo->exchanges++;
  for (int end = 0; halo->sealed && end < 2; end++) {
    if (!halo->sent[end]) continue;
    const row_sums sent = sum_message(halo, halo->sent[end], NULL);
    const uint64_t sent_sum = sent.plain + ws_mix(halo->exchanges);
    memcpy(halo->sent[end], &sent_sum, sizeof sent_sum);
    messages.seal = ws_mix(messages.seal) + sent.plain;
    if (will_be_loaded) halo->balance -= sent.loaded;
  }
  return halo->channel.start(halo->channel.context, &messages, error);
}

// Flips a bit of the primary field in the ghost row next to a cut, which the next step reads.
static void corrupt(ws_halo_exchange *halo) {
  const uint64_t chance = ws_mix(halo->seed + 1);
  const int end = halo->received[chance & 1] ? (int)(chance & 1) : !(chance & 1);
  const size_t bytes = row_bytes(&halo->layout->field[WS_PRIMARY]),
               bit = (chance >> 1) % (8 * bytes);
  char *row = halo->received[end] + HEADER_BYTES + (size_t)(end == 0 ? halo->rows - 1 : 0) * bytes;
  ((uint8_t *)row)[bit / 8] ^= (uint8_t)(1 << bit % 8);
  halo->corrupt = false;
}

wavesim_status ws_halo_receive(ws_halo_exchange *halo, char *state, bool will_be_loaded,
                               wavesim_error *error) {
  WS_TRY(halo->channel.finish(halo->channel.context, error));
  if (halo->corrupt) corrupt(halo);
  for (int end = 0; end < 2; end++) {
    char *message = halo->received[end];
    if (!message) continue;
    copy_rows(halo, state, first_received(halo, end), message, false);
    if (!halo->sealed) continue;
    const row_sums received = sum_message(halo, message, halo->row_loads[end]);
    uint64_t sent_sum;
    memcpy(&sent_sum, message, sizeof sent_sum);
    halo->sent_sum += sent_sum;
    halo->received_sum += received.plain + ws_mix(halo->exchanges);
    if (will_be_loaded) halo->balance += received.loaded;
  }
  return WAVESIM_OK;
}

wavesim_status ws_halo_fill(ws_halo_exchange *halo, char *state, wavesim_error *error) {
  assert(halo->rows > 0);
  ws_halo_begin(halo, true);
  const wavesim_status fetched = ws_halo_fetch(halo, state, error);
  WS_TRY(ws_halo_send(halo, false, error));
  WS_TRY(ws_halo_receive(halo, state, false, error));
  if (fetched != WAVESIM_OK || halo->sent_sum == halo->received_sum) return fetched;
  return WS_FAIL(error, WS_DEVICE_FAILED,
                 "rows of the state changed on their way between two ranks");
}
