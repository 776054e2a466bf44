#include "kernels/state.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/machine.h"
#include "kernels/avx2.h"
#include "kernels/bits.h"

// Below this many numbers, waking threads costs more than it saves.
enum { WORTH_THREADS = 1 << 20 };

int ws_region_size(const ws_axis *axis, ws_region region) {
  const int pml = axis->pml[0] + axis->pml[1];
  if (region == WS_REGION_GRID) return axis->size;
  return region == WS_REGION_PML ? pml : axis->size - pml - axis->ghost[0] - axis->ghost[1];
}

int ws_region_index(const ws_axis *axis, ws_region region, int node) {
  if (region == WS_REGION_GRID) return node;
  if (region == WS_REGION_USER) {
    const int index = node - axis->pml[0] - axis->ghost[0];
    return index >= 0 && index < ws_region_size(axis, region) ? index : -1;
  }
  if (node < axis->pml[0]) return node;
  const int depth = node - (axis->size - axis->pml[1]);
  return depth >= 0 ? axis->pml[0] + depth : -1;
}

int ws_region_node(const ws_axis *axis, ws_region region, int index) {
  if (region == WS_REGION_USER) return index + axis->pml[0] + axis->ghost[0];
  if (region == WS_REGION_GRID || index < axis->pml[0]) return index;
  return index + axis->size - ws_region_size(axis, WS_REGION_PML);
}

static bool describe_map(const ws_problem *problem, int index, ws_field *field) {
  field->precision = WS_FLOAT64;
  field->region[0] = field->region[1] = WS_REGION_USER;
  if (index >= WS_LAG) {
    const uint8_t part = (uint8_t)(index - WS_LAG);
    snprintf(field->name, sizeof field->name, "%s_%d", part % 2 ? "lag_squares" : "follower",
             part / 2);
    return problem->maps.lags;
  }
  if (index == WS_PEAK_NEGATIVE) {
    strncpy(field->name, "peak_negative", sizeof field->name - 1);
    return problem->maps.peak_negative;
  }
  if (index < WS_PHASOR) {
    strncpy(field->name, index == WS_PEAK ? "peak" : "squares", sizeof field->name - 1);
    return index == WS_PEAK ? problem->maps.peak : problem->maps.squares;
  }
  const uint8_t part = (uint8_t)(index - WS_PHASOR);
  if (part / 2 >= problem->maps.frequency_count) return false;
  snprintf(field->name, sizeof field->name, "%s_%d", part % 2 ? "sine" : "cosine", part / 2);
  return true;
}

// Sets the field's name and regions. Returns whether the problem has it.
static bool describe(const ws_problem *problem, int index, ws_field *field) {
  if (index >= WS_EVOLVED_FIELDS) return describe_map(problem, index, field);
  const ws_field_info *info = &problem->physics->field[index];
  if (!info->name) return false;
  strncpy(field->name, info->name, sizeof field->name - 1);
  memcpy(field->region, info->region, sizeof field->region);
  return !info->optional || problem->medium.plane[info->plane];
}

static ws_axis whole_y_axis(const ws_problem *problem) {
  const ws_whole *whole = &problem->whole;
  if (!ws_is_slab(problem)) return problem->axis[1];
  return (ws_axis){.size = whole->size, .pml = {whole->pml[0], whole->pml[1]}};
}

ws_field ws_field_of(const ws_problem *problem, int field) {
  ws_field result = {.precision = problem->precision, .shots = ws_shots(problem)};
  if (!describe(problem, field, &result)) return result;
  const ws_axis *y = &problem->axis[1], whole = whole_y_axis(problem);
  const ws_region region = result.region[1];
  const int width = ws_region_size(&problem->axis[0], result.region[0]);
  if (width == 0 || ws_region_size(&whole, region) == 0) return result;
  result.whole_width = width;
  result.whole_height = ws_region_size(&whole, region);
  result.height = ws_region_size(y, region);
  if (result.height == 0) return result;
  result.width = width;
  result.own_first = region == WS_REGION_GRID ? y->ghost[0] : 0;
  result.own_rows = region == WS_REGION_GRID ? ws_own_grid(problem).height : result.height;
  const int first_node = ws_region_node(y, region, result.own_first);
  result.whole_first = ws_region_index(&whole, region, ws_whole_row(problem, first_node));
  return result;
}

size_t ws_field_bytes(const ws_field *field) {
  return (size_t)field->shots * (size_t)field->width * (size_t)field->height * field->precision;
}

size_t ws_primary_bytes(const ws_problem *problem) {
  const ws_field primary = ws_field_of(problem, WS_PRIMARY);
  return ws_field_bytes(&primary);
}

size_t ws_trace_bytes(const ws_problem *problem, int64_t samples) {
  return (size_t)(samples * problem->receivers.taps.rows) * problem->precision;
}

int64_t ws_field_row_index(const ws_problem *problem, const ws_field *field, int shot, int row) {
  const int whole_row = field->whole_first + row - field->own_first;
  return ((problem->first_shot + shot) * field->whole_height + whole_row) * field->width;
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
  free(state->sums.row);
  *state = (ws_state){0};
}

__attribute__((target_clones("avx2", "default"))) static uint64_t row_checksum(
    int field, int64_t index, const void *row, ws_precision precision, int64_t width) {
  uint64_t sum = 0;
  for (int64_t x = 0; x < width; x++) {
    sum += ws_cell_checksum(field, index + x, ws_bits_at(row, (int)precision, x));
  }
  return sum;
}

uint64_t ws_field_checksum(const ws_problem *problem, int field, const void *data) {
  const ws_field shape = ws_field_of(problem, field);
  const int64_t rows = (int64_t)shape.shots * shape.own_rows;
  uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) if (rows * shape.width > WORTH_THREADS)
  for (int64_t r = 0; r < rows; r++) {
    const int shot = (int)(r / shape.own_rows), y = shape.own_first + (int)(r % shape.own_rows);
    const int64_t index = ws_field_row_index(problem, &shape, shot, y);
    const int64_t at = ((int64_t)shot * shape.height + y) * shape.width;
    sum += row_checksum(field, index, (const char *)data + at * shape.precision, shape.precision,
                        shape.width);
  }
  return sum;
}

WS_ALSO_AVX2 static uint64_t sum_words(const char *data, size_t bytes) {
  uint64_t sum = 0;
  for (size_t i = 0; i < bytes / 4; i++) {
    uint32_t word;
    memcpy(&word, data + 4 * i, sizeof word);
    sum += word;
  }
  return sum;
}

uint64_t ws_word_sum(const void *data, size_t bytes) {
  enum { PIECE_BYTES = 1 << 16 };
  if (bytes <= WS_HUGE_PAGE) return sum_words(data, bytes);
  uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (size_t at = 0; at < bytes; at += PIECE_BYTES) {
    sum += sum_words((const char *)data + at, WS_MIN(bytes - at, PIECE_BYTES));
  }
  return sum;
}

static void sample_receivers(const ws_problem *problem, const ws_state *state, void *samples) {
  const ws_taps *taps = &problem->receivers.taps;
  for (int64_t receiver = 0; receiver < taps->rows; receiver++) {
    double sum = 0;
    for (int64_t t = taps->first[receiver]; t < taps->first[receiver + 1]; t++) {
      const ws_node node = problem->receivers.nodes.at[taps->taps[t].index];
      const int64_t row = (int64_t)node.shot * problem->axis[1].size + node.y;
      const int64_t at = row * problem->axis[0].size + node.x;
      sum =
          fma(taps->taps[t].weight, ws_get(problem->precision, state->field[WS_PRIMARY], at), sum);
    }
    ws_put(problem->precision, samples, receiver, sum);
  }
}

uint64_t ws_state_sample(const ws_problem *problem, const ws_state *state, void *samples) {
  sample_receivers(problem, state, samples);
  const uint64_t seal = ws_word_sum(samples, ws_trace_bytes(problem, 1));
  sample_receivers(problem, state, samples);
  return seal;
}
