#include "kernels/halo.h"

#include <assert.h>
#include <stdlib.h>

#include "kernels/bits.h"
#include "kernels/engine_parts.h"

enum { HEADER_BYTES = 64 };  // the sum, padded so that the rows are aligned

static bool travels(const ws_placement *place) {
  return place->width > 0 && place->cover[1] == WS_COVER_GRID;
}

static size_t row_bytes(const ws_placement *place) {
  return (size_t)place->width * place->size;
}

static bool is_cut(const ws_engine *engine, int end) {
  return engine->job.axis[1].edge[end] == WS_EDGE_CUT;
}

static int first_sent(const ws_engine *engine, int end) {
  const ws_placement *p = &engine->job.field[WS_P];
  return end == 0 ? p->own_begin : p->own_end - engine->halo.rows;
}

static int first_received(const ws_engine *engine, int end) {
  const ws_placement *p = &engine->job.field[WS_P];
  return end == 0 ? p->own_begin - engine->halo.rows : p->own_end;
}

// A copy of one of the backend's tables, to be freed whether or not this succeeds.
static wavesim_status read_table(ws_engine *engine, const void *table, size_t bytes, void **copy,
                                 wavesim_error *error) {
  *copy = calloc(bytes + 1, 1);
  return *copy ? ws_engine_move(engine, *copy, table, bytes, error) : WS_OUT_OF_MEMORY(error);
}

static wavesim_status find_column_loads(ws_engine *engine, ws_cover cover, wavesim_error *error) {
  const size_t columns = (size_t)ws_cover_size(&engine->problem->axis[0], cover);
  const size_t words = engine->job.precision / sizeof(uint32_t);
  uint32_t *loads = engine->halo.column_loads[cover] = calloc(columns * words + 1, sizeof *loads);
  if (!loads) return WS_OUT_OF_MEMORY(error);
  WS_TRY(ws_engine_move(engine, loads, engine->job.axis[0].ruler[cover].readers,
                        columns * sizeof *loads, error));
  for (size_t word = columns * words; word-- > 0;) loads[word] = loads[word / words];
  return WAVESIM_OK;
}

// Makes the exchange a reader of the rows that it sends, and takes over those of the ghost rows.
static void enrol(ws_engine *engine, int *readers) {
  ws_halo *halo = &engine->halo;
  for (int end = 0; end < 2; end++) {
    for (int row = 0; is_cut(engine, end) && row < halo->rows; row++) {
      int *ghost = &readers[first_received(engine, end) + row];
      halo->row_loads[end][row] = *ghost;
      engine->constants.seal += 1 - (uint64_t)*ghost;
      *ghost = 0;
      readers[first_sent(engine, end) + row]++;
    }
  }
}

static wavesim_status share_readers(ws_engine *engine, wavesim_error *error) {
  const ws_tiled_axis *y = &engine->job.axis[1];
  void *table = (void *)y->ruler[WS_COVER_GRID].readers, *readers;
  const size_t bytes = (size_t)y->size * sizeof(int);
  wavesim_status status = read_table(engine, table, bytes, &readers, error);
  if (status == WAVESIM_OK) {
    enrol(engine, readers);
    status = ws_engine_move(engine, table, readers, bytes, error);
  }
  free(readers);
  return status;
}

static wavesim_status find_rim(ws_engine *engine, wavesim_error *error) {
  ws_job *job = &engine->job;
  const int count = job->axis[1].span_count;
  void *copy;
  const wavesim_status status =
      read_table(engine, job->axis[1].spans, (size_t)count * sizeof(ws_span), &copy, error);
  const ws_span *spans = copy;
  for (int s = 0; status == WAVESIM_OK && s < count; s++) {
    if (is_cut(engine, 0) && spans[s].begin < first_sent(engine, 0) + engine->halo.rows) {
      job->rim[0]++;
    } else if (is_cut(engine, 1) && spans[s].end > first_sent(engine, 1)) {
      job->rim[1]++;
    }
  }
  free(copy);
  return status;
}

static size_t buffer_pitch(const ws_halo *halo) {
  return (size_t)ws_round_up((int64_t)halo->bytes, HEADER_BYTES);
}

static wavesim_status make_buffers(ws_engine *engine, wavesim_error *error) {
  ws_halo *halo = &engine->halo;
  halo->bytes = HEADER_BYTES;
  for (const ws_placement *place = engine->job.field; place < engine->job.field + WS_FIELDS;
       place++) {
    if (travels(place)) halo->bytes += (size_t)halo->rows * row_bytes(place);
  }
  const size_t pitch = buffer_pitch(halo);
  halo->buffers = aligned_alloc(HEADER_BYTES, 4 * pitch);
  if (!halo->buffers) return WS_OUT_OF_MEMORY(error);
  memset(halo->buffers, 0, 4 * pitch);
  for (size_t end = 0; end < 2; end++) {
    if (!is_cut(engine, (int)end)) continue;
    halo->sent[end] = halo->buffers + 2 * end * pitch;
    halo->received[end] = halo->sent[end] + pitch;
  }
  if (engine->backend->pin) engine->backend->pin(engine->device, halo->buffers, 4 * pitch, true);
  return WAVESIM_OK;
}

wavesim_status ws_engine_connect(ws_engine *engine, const ws_channel *channel, int pass_steps,
                                 int halo_rows, wavesim_error *error) {
  if (!ws_is_slab(engine->problem)) return WAVESIM_OK;
  ws_engine_traits *traits = &engine->traits;
  const int *ghost = engine->problem->axis[1].ghost;
  assert(engine->halo.rows == 0 && pass_steps >= 1 && pass_steps <= traits->pass_steps);
  assert(halo_rows >= traits->halo_rows && halo_rows <= WS_MAX(ghost[0], ghost[1]));
  (void)ghost;
  traits->pass_steps = pass_steps;
  traits->halo_rows = engine->halo.rows = halo_rows;
  engine->halo.channel = *channel;
  for (ws_cover cover = 0; cover < WS_COVER_USER; cover++) {
    WS_TRY(find_column_loads(engine, cover, error));
  }
  WS_TRY(share_readers(engine, error));
  WS_TRY(find_rim(engine, error));
  return make_buffers(engine, error);
}

void ws_halo_release(ws_engine *engine) {
  ws_halo *halo = &engine->halo;
  if (halo->buffers && engine->backend->pin) {
    engine->backend->pin(engine->device, halo->buffers, 4 * buffer_pitch(halo), false);
  }
  free(halo->buffers);
  for (ws_cover cover = 0; cover < WS_COVER_USER; cover++) free(halo->column_loads[cover]);
}

void ws_halo_begin(ws_halo *halo, bool sealed) {
  halo->sealed = sealed;
  halo->balance = halo->promised = halo->arrived = 0;
}

// Queues the copies between a message and the state's rows from `first`.
static void copy_rows(const ws_engine *engine, const char *state, int first, char *message,
                      bool outward) {
  const size_t rows = (size_t)engine->halo.rows;
  message += HEADER_BYTES;
  for (int f = 0; f < WS_FIELDS; f++) {
    const ws_placement *place = &engine->job.field[f];
    if (!travels(place)) continue;
    const size_t row = row_bytes(place), pitch = (size_t)place->pitch * place->size;
    char *stored = (char *)state + place->offset + (size_t)first * pitch;
    if (outward) {
      engine->backend->copy(engine->device, message, row, stored, pitch, row, rows);
    } else {
      engine->backend->copy(engine->device, stored, pitch, message, row, row, rows);
    }
    message += rows * row;
  }
}

typedef struct {
  uint64_t plain, loaded;  // of the words; of each word times its loads
} sums;

__attribute__((target_clones("avx2", "default"))) static sums sum_row(const char *row,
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
  return (sums){plain, loaded};
}

// `row_loads` is NULL for one load of each row.
static sums sum_message(const ws_engine *engine, const char *message, const int *row_loads) {
  const ws_halo *halo = &engine->halo;
  sums total = {0};
  message += HEADER_BYTES;
  for (int f = 0; f < WS_FIELDS; f++) {
    const ws_placement *place = &engine->job.field[f];
    for (int row = 0; travels(place) && row < halo->rows; row++, message += row_bytes(place)) {
      const sums part = sum_row(message, halo->column_loads[place->cover[0]], row_bytes(place) / 4);
      total.plain += part.plain;
      total.loaded += part.loaded * (uint64_t)(row_loads ? row_loads[row] : 1);
    }
  }
  return total;
}

wavesim_status ws_halo_fetch(ws_engine *engine, const char *state, wavesim_error *error) {
  for (int end = 0; end < 2; end++) {
    char *message = engine->halo.sent[end];
    if (message) copy_rows(engine, state, first_sent(engine, end), message, true);
  }
  return engine->backend->wait(engine->device, error);
}

wavesim_status ws_halo_send(ws_engine *engine, bool booked, wavesim_error *error) {
  ws_halo *halo = &engine->halo;
  ws_messages messages = {.send = {halo->sent[0], halo->sent[1]},
                          .receive = {halo->received[0], halo->received[1]},
                          .bytes = halo->bytes};
  halo->exchanges++;
  for (int end = 0; halo->sealed && end < 2; end++) {
    if (!halo->sent[end]) continue;
    const sums sent = sum_message(engine, halo->sent[end], NULL);
    const uint64_t promised = sent.plain + ws_mix(halo->exchanges);
    memcpy(halo->sent[end], &promised, sizeof promised);
    messages.seal = ws_mix(messages.seal) + sent.plain;
    if (booked) halo->balance -= sent.loaded;
  }
  return halo->channel.start(halo->channel.context, &messages, error);
}

// Flips a bit of p in the ghost row next to a cut, which the very next step reads.
static void spoil(ws_engine *engine) {
  ws_halo *halo = &engine->halo;
  const uint64_t chance = ws_mix(halo->seed + 1);
  const int end = halo->received[chance & 1] ? (int)(chance & 1) : !(chance & 1);
  const size_t bytes = row_bytes(&engine->job.field[WS_P]), bit = (chance >> 1) % (8 * bytes);
  char *row = halo->received[end] + HEADER_BYTES + (size_t)(end == 0 ? halo->rows - 1 : 0) * bytes;
  ((uint8_t *)row)[bit / 8] ^= (uint8_t)(1 << bit % 8);
  halo->spoil = false;
}

wavesim_status ws_halo_receive(ws_engine *engine, char *state, bool booked, wavesim_error *error) {
  ws_halo *halo = &engine->halo;
  WS_TRY(halo->channel.finish(halo->channel.context, error));
  if (halo->spoil) spoil(engine);
  for (int end = 0; end < 2; end++) {
    char *message = halo->received[end];
    if (!message) continue;
    copy_rows(engine, state, first_received(engine, end), message, false);
    if (!halo->sealed) continue;
    const sums received = sum_message(engine, message, halo->row_loads[end]);
    uint64_t promised;
    memcpy(&promised, message, sizeof promised);
    halo->promised += promised;
    halo->arrived += received.plain + ws_mix(halo->exchanges);
    if (booked) halo->balance += received.loaded;
  }
  return WAVESIM_OK;
}

wavesim_status ws_halo_fill_base(ws_engine *engine, wavesim_error *error) {
  ws_halo *halo = &engine->halo;
  assert(halo->rows > 0);
  ws_halo_begin(halo, true);
  const wavesim_status fetched = ws_halo_fetch(engine, engine->moment[WS_BASE], error);
  WS_TRY(ws_halo_send(engine, false, error));
  WS_TRY(ws_halo_receive(engine, engine->moment[WS_BASE], false, error));
  if (fetched != WAVESIM_OK || halo->promised == halo->arrived) return fetched;
  return WS_FAIL(error, WS_DEVICE_FAILED,
                 "rows of the state changed on their way between two ranks");
}
