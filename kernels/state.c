#include "kernels/state.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/bits.h"

// Below this many numbers, waking threads costs more than it saves.
enum { WORTH_THREADS = 1 << 20 };

int ws_cover_size(const ws_axis *axis, ws_cover cover) {
  const int layers = axis->layer[0] + axis->layer[1];
  if (cover == WS_COVER_GRID) return axis->size;
  return cover == WS_COVER_LAYERS ? layers : axis->size - layers;
}

int ws_cover_index(const ws_axis *axis, ws_cover cover, int node) {
  if (cover == WS_COVER_GRID) return node;
  const int user = ws_cover_size(axis, WS_COVER_USER), past_low = node - axis->layer[0];
  if (past_low >= 0 && past_low < user) return cover == WS_COVER_USER ? past_low : -1;
  if (cover == WS_COVER_USER) return -1;
  return past_low < 0 ? node : node - user;
}

int ws_cover_node(const ws_axis *axis, ws_cover cover, int index) {
  if (cover == WS_COVER_USER) return index + axis->layer[0];
  if (cover == WS_COVER_GRID || index < axis->layer[0]) return index;
  return index + ws_cover_size(axis, WS_COVER_USER);
}

static bool describe_map(const ws_problem *problem, int index, ws_field *field) {
  field->precision = WS_FLOAT64;
  field->cover[0] = field->cover[1] = WS_COVER_USER;
  if (index < WS_PHASOR) {
    snprintf(field->name, sizeof field->name, "%s", index == WS_PEAK ? "peak" : "squares");
    return index == WS_PEAK ? problem->maps.peak : problem->maps.squares;
  }
  const uint8_t part = (uint8_t)(index - WS_PHASOR);
  snprintf(field->name, sizeof field->name, "%s_%d", part % 2 ? "sine" : "cosine", part / 2);
  return part / 2 < problem->maps.frequency_count;
}

// Names the field and says what it covers. Returns whether the problem has it.
static bool describe(const ws_problem *problem, int index, ws_field *field) {
  static const char *const names[WS_PEAK] = {"p",      "v",        "psi_x",    "psi_y",   "zeta_x",
                                             "zeta_y", "memory_0", "memory_1", "memory_2"};
  if (index >= WS_PEAK) return describe_map(problem, index, field);
  snprintf(field->name, sizeof field->name, "%s", names[index]);
  if (index >= WS_MEMORY) return problem->medium.relaxation != NULL;
  if (index < WS_PSI) return true;
  const int axis = (index - WS_PSI) % 2;
  field->cover[axis] = WS_COVER_LAYERS;
  return ws_cover_size(&problem->axis[axis], WS_COVER_LAYERS) > 0;
}

ws_field ws_field_of(const ws_problem *problem, int field) {
  ws_field result = {.precision = problem->precision};
  if (describe(problem, field, &result)) {
    result.width = ws_cover_size(&problem->axis[0], result.cover[0]);
    result.height = ws_cover_size(&problem->axis[1], result.cover[1]);
  }
  return result;
}

size_t ws_field_bytes(const ws_field *field) {
  return (size_t)field->width * (size_t)field->height * field->precision;
}

wavesim_status ws_state_allocate(const ws_problem *problem, ws_state *state, wavesim_error *error) {
  *state = (ws_state){0};
  for (int f = 0; f < WS_FIELDS; f++) {
    const ws_field field = ws_field_of(problem, f);
    if (field.width == 0) continue;
    state->field[f] = calloc(1, ws_field_bytes(&field));
    if (!state->field[f]) {
      ws_state_release(state);
      return WS_OUT_OF_MEMORY(error);
    }
  }
  return WAVESIM_OK;
}

void ws_state_release(ws_state *state) {
  for (int f = 0; f < WS_FIELDS; f++) free(state->field[f]);
  *state = (ws_state){0};
}

uint64_t ws_field_checksum(const ws_problem *problem, int field, const void *data) {
  const ws_field shape = ws_field_of(problem, field);
  const int64_t cells = (int64_t)shape.width * shape.height;
  uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) if (cells > WORTH_THREADS)
  for (int64_t i = 0; i < cells; i++) {
    sum += ws_cell_checksum(field, i, ws_bits_at(data, (int)shape.precision, i));
  }
  return sum;
}

uint64_t ws_word_sum(const void *data, size_t bytes) {
  uint64_t sum = 0;
#pragma omp parallel for simd reduction(+ : sum) if (parallel : bytes / 4 > WORTH_THREADS)
  for (size_t i = 0; i < bytes / 4; i++) {
    uint32_t word;
    memcpy(&word, (const char *)data + 4 * i, sizeof word);
    sum += word;
  }
  return sum;
}

void ws_state_sample(const ws_problem *problem, const ws_state *state, void *samples) {
  const ws_taps *taps = &problem->receivers.taps;
  for (int64_t receiver = 0; receiver < taps->rows; receiver++) {
    double sum = 0;
    for (int64_t t = taps->first[receiver]; t < taps->first[receiver + 1]; t++) {
      const ws_node node = problem->receivers.nodes.at[taps->taps[t].index];
      const int64_t at = (int64_t)node.y * problem->axis[0].size + node.x;
      sum = fma(taps->taps[t].weight, ws_get(problem->precision, state->field[WS_P], at), sum);
    }
    ws_put(problem->precision, samples, receiver, sum);
  }
}
