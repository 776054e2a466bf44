#include "sim/signal/plan.h"

#include <stdlib.h>

#include "sim/signal/workspace.h"

// Inserts a stage at `position`, and returns zeroed room for its table, or NULL.
static void *add_stage(ws_plan *plan, int position, ws_stage stage, size_t bytes) {
  bytes = (size_t)ws_round_up((int64_t)bytes, 128);
  char *tables = plan->has_failed ? NULL : realloc(plan->tables, plan->bytes + bytes);
  plan->has_failed = !tables;
  if (!tables) return NULL;
  stage.table = (int64_t)plan->bytes;
  plan->tables = tables;
  plan->bytes += bytes;
  ws_stage *at = &plan->stages.stage[position];
  memmove(at + 1, at, (size_t)(plan->stages.count++ - position) * sizeof *at);
  *at = stage;
  return memset(tables + stage.table, 0, bytes);
}

static int next_position(const ws_plan *plan) {
  return plan->is_transposed ? 0 : plan->stages.count;
}

void ws_plan_release(ws_plan *plan) {
  free(plan->tables);
  free(plan->entries);
}

// ---- Matrices

void ws_plan_entry(ws_plan *plan, int64_t row, int64_t column, double weight) {
  if (plan->has_failed) return;
  if (plan->entry_count == plan->entry_room) {
    plan->entry_room = WS_MAX(2 * plan->entry_room, 4096);
    ws_entry *entries = reallocarray(plan->entries, (size_t)plan->entry_room, sizeof *entries);
    plan->has_failed = !entries;
    if (!entries) return;
    plan->entries = entries;
  }
  plan->entries[plan->entry_count++] = plan->is_transposed
                                           ? (ws_entry){(int32_t)column, (int32_t)row, weight}
                                           : (ws_entry){(int32_t)row, (int32_t)column, weight};
}

void ws_plan_product(ws_plan *plan, int64_t size, int64_t row, int64_t column, ws_complex factor) {
  ws_plan_entry(plan, row, column, factor.re);
  ws_plan_entry(plan, row, size + column, -factor.im);
  ws_plan_entry(plan, size + row, column, factor.im);
  ws_plan_entry(plan, size + row, size + column, factor.re);
}

// `first` is [slices + 1] and `counts` [rows], both zeroed.
static void lay_out_matrix(ws_plan *plan, int64_t rows, int64_t *first, int64_t *counts) {
  const ws_entry *end = plan->entries + plan->entry_count;
  const int64_t slices = ws_divide_up(rows, WS_SLICE_ROWS);
  for (const ws_entry *entry = plan->entries; entry < end; entry++) counts[entry->row]++;
  for (int64_t row = 0; row < rows; row++) {
    int64_t *slice = first + row / WS_SLICE_ROWS;
    slice[1] = WS_MAX(slice[1], slice[0] + counts[row] * WS_SLICE_ROWS);
    counts[row] = 0;
  }
  const ws_stage stage = {.entries = first[slices], .items = (int32_t)rows};
  const size_t first_bytes = (size_t)(slices + 1) * sizeof *first;
  double *weight =
      add_stage(plan, next_position(plan), stage,
                (size_t)stage.entries * (sizeof(double) + sizeof(int32_t)) + first_bytes);
  if (!weight) return;
  int32_t *column = (int32_t *)(weight + stage.entries);
  memcpy(column + stage.entries, first, first_bytes);
  for (const ws_entry *entry = plan->entries; entry < end; entry++) {
    const int64_t at = first[entry->row / WS_SLICE_ROWS] + entry->row % WS_SLICE_ROWS +
                       counts[entry->row]++ * WS_SLICE_ROWS;
    weight[at] = entry->weight;
    column[at] = entry->column;
  }
}

void ws_plan_matrix(ws_plan *plan, int64_t rows, int64_t columns) {
  plan->stages.longest = (int32_t)WS_MAX(plan->stages.longest, WS_MAX(rows, columns));
  if (plan->is_transposed) rows = columns;
  int64_t *room = plan->has_failed ? NULL : calloc(2 * (size_t)rows + 1, sizeof *room);
  plan->has_failed = !room;
  if (room) lay_out_matrix(plan, rows, room + rows, room);
  free(room);
  plan->entry_count = 0;
}

// ---- Fourier transforms

// The passes of ws_fourier. Its transpose is the same with the real and imaginary parts exchanged.
static void add_passes(ws_plan *plan, int64_t size, int64_t width) {
  const int32_t count = (int32_t)(size * width), re = plan->is_transposed ? count : 0;
  for (int position = next_position(plan); size > 1; position++) {
    const int32_t radix = (int32_t)ws_fourier_radix(size), shared = radix == 4 ? 4 : 1;
    const ws_stage stage = {.items = count / shared,
                            .radix = radix,
                            .size = (int32_t)size,
                            .width = (int32_t)width,
                            .re = re,
                            .im = count - re};
    ws_complex *twiddles =
        add_stage(plan, position, stage, (size_t)(size / shared) * sizeof *twiddles);
    if (!twiddles) return;
    for (int64_t j = 0; j < size / shared; j++) twiddles[j] = ws_twiddle(j, size);
    size /= radix;
    width *= radix;
  }
}

void ws_plan_fourier(ws_plan *plan, int64_t size) {
  const int64_t height = ws_column_height(size), columns = size / height;
  plan->stages.longest = (int32_t)WS_MAX(plan->stages.longest, 2 * size);
  add_passes(plan, height, columns);
  if (columns == 1) return;
  for (int64_t column = 0; column < columns; column++) {
    for (int64_t row = 0; row < height; row++) {
      ws_plan_product(plan, size, column * height + row, row * columns + column,
                      ws_twiddle(row * column, size));
    }
  }
  ws_plan_matrix(plan, 2 * size, 2 * size);
  add_passes(plan, columns, height);
}
