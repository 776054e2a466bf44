#include "io/compare.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "io/checkpoint_format.h"
#include "io/result_format.h"

typedef struct {
  ws_reader *reader[2];
  ws_comparison *found;
  wavesim_error *error;
} pair;

// The rows of a dataset that the two files share.
typedef struct {
  ws_dataset dataset[2];
  int64_t first_row[2], rows;
  int64_t step, step_stride;  // of the first shared sample, and between samples; 0 in a plane
  bool traces;
  const ws_dataset *amplitude;  // for phases: the second file's, by which they are weighted
} overlap;

// Long, so that no square of a float64 leaves their range.
typedef struct {
  long double difference, norm;
  double largest;
} sums;

#define MISMATCH(files, ...)                                            \
  do {                                                                  \
    ws_comparison *all = (files)->found;                                \
    if (all->mismatch_count < WS_MAX_MISMATCHES) {                      \
      ws_explain(&all->mismatches[all->mismatch_count++], __VA_ARGS__); \
    }                                                                   \
  } while (0)

// Equal but for the rounding of a product such as step * dt.
static bool agree(double a, double b) {
  return fabs(a - b) <= 1e-12 * fmax(fabs(a), fabs(b));
}

static ws_place place_of(const overlap *shared, int64_t index, double a, double b) {
  const ws_dataset *dataset = shared->dataset;
  const int64_t columns = ws_dataset_columns(dataset), row = index / columns;
  const int64_t height = shared->traces ? 1 : dataset->shape[dataset->rank - 2];
  return (ws_place){.step = shared->step + row / height * shared->step_stride,
                    .frequency = dataset->rank == 3 && shared->step_stride == 0 ? row / height : -1,
                    .receiver = shared->traces ? index % columns : -1,
                    .row = shared->traces ? -1 : row % height,
                    .column = shared->traces ? -1 : index % columns,
                    .value = {a, b}};
}

// `block` is the first file's values, the second's, and any amplitudes.
static void compare_block(const overlap *shared, double *const *block, int64_t count, sums *sum,
                          ws_part_comparison *part) {
  for (int64_t i = 0; i < count; i++) {
    const double a = block[0][i], b = block[1][i], size = shared->amplitude ? block[2][i] : b;
    if (isfinite(size)) sum->norm += (long double)size * size;
    if (a == b && !signbit(a) == !signbit(b)) continue;
    const double gap = fabs(shared->amplitude ? 2 * size * sin((a - b) / 2) : a - b);
    sum->difference += (long double)gap * gap;
    if (part->differing++ == 0) part->first = place_of(shared, part->values + i, a, b);
    if (gap <= sum->largest || isnan(sum->largest)) continue;
    sum->largest = gap;
    part->largest = place_of(shared, part->values + i, a, b);
  }
  part->values += count;
}

static wavesim_status compare_rows(const pair *files, const overlap *shared, double *const *block,
                                   ws_part_comparison *part) {
  const int64_t block_rows = ws_dataset_block_rows(shared->dataset);
  sums sum = {.largest = -1};
  for (int64_t row = 0; row < shared->rows; row += block_rows) {
    const int64_t count = WS_MIN(block_rows, shared->rows - row);
    for (int side = 0; side < 2; side++) {
      WS_TRY(ws_reader_rows(files->reader[side], &shared->dataset[side],
                            shared->first_row[side] + row, count, block[side], files->error));
    }
    if (shared->amplitude) {
      WS_TRY(
          ws_reader_rows(files->reader[1], shared->amplitude, row, count, block[2], files->error));
    }
    compare_block(shared, block, count * ws_dataset_columns(shared->dataset), &sum, part);
  }
  part->relative_l2 = sum.difference == 0 ? 0 : (double)sqrtl(sum.difference / sum.norm);
  return WAVESIM_OK;
}

static wavesim_status compare_part(const pair *files, overlap shared) {
  const ws_dataset *dataset = shared.dataset;
  if (!ws_dataset_same_shape(&dataset[0], &dataset[1], shared.step_stride > 0)) {
    MISMATCH(files, "%s has different shapes", dataset->name);
    return WAVESIM_OK;
  }
  if (shared.rows <= 0) return WAVESIM_OK;
  ws_comparison *found = files->found;
  if (found->part_count == WS_MAX_PARTS) {
    return WS_DAMAGED(files->reader[0], files->error, "it has too many datasets");
  }
  ws_part_comparison *part = &found->parts[found->part_count++];
  memcpy(part->name, dataset->name, sizeof part->name);
  found->same_precision &= dataset[0].size == dataset[1].size;
  shared.dataset[0].size = shared.dataset[1].size = sizeof(double);
  double *block[3];
  for (int i = 0; i < 3; i++) block[i] = ws_dataset_allocate_block(dataset);
  const wavesim_status status = block[0] && block[1] && block[2]
                                    ? compare_rows(files, &shared, block, part)
                                    : WS_OUT_OF_MEMORY(files->error);
  for (int i = 0; i < 3; i++) free(block[i]);
  return status;
}

// Whether both have something, noting it if only one does.
static bool both_have(const pair *files, const char *name, bool first, bool second) {
  if (first != second)
    MISMATCH(files, "only %s has %s", ws_reader_path(files->reader[second]), name);
  return first && second;
}

static wavesim_status compare_series(const pair *files, const ws_result_contents *run, int series) {
  const char *name = ws_output_names[series];
  const ws_dataset *dataset[] = {&run[0].datasets.output[series], &run[1].datasets.output[series]};
  if (!both_have(files, name, dataset[0]->shape[0] > 0, dataset[1]->shape[0] > 0))
    return WAVESIM_OK;
  double interval[2];
  int64_t first[2];
  for (int side = 0; side < 2; side++) {
    interval[side] = run[side].header.dt * (double)ws_series_every(&run[side].header, series);
    first[side] = ws_series_first(&run[side].header, series);
  }
  if (!agree(interval[0], interval[1])) {
    MISMATCH(files, "%s is sampled every %.12g s and every %.12g s", name, interval[0],
             interval[1]);
    return WAVESIM_OK;
  }
  const int64_t start = WS_MAX(first[0], first[1]), every = ws_series_every(&run->header, series);
  overlap shared = {.rows = INT64_MAX,
                    .step = start * every,
                    .step_stride = every,
                    .traces = series == WS_TRACES};
  for (int side = 0; side < 2; side++) {
    shared.dataset[side] = *dataset[side];
    shared.first_row[side] = (start - first[side]) * ws_series_sample_rows(&run[side], series);
    shared.rows = WS_MIN(shared.rows, run[side].commit.rows[series] - shared.first_row[side]);
  }
  return compare_part(files, shared);
}

static wavesim_status compare_plane(const pair *files, const ws_result_contents *run, int output) {
  const int64_t rows = run[0].commit.rows[output];
  if (!both_have(files, ws_output_names[output], rows > 0, run[1].commit.rows[output] > 0)) {
    return WAVESIM_OK;
  }
  const ws_dataset *second = run[1].datasets.output;
  const ws_dataset *amplitude = &second[WS_SERIES + WS_RESULT_AMPLITUDE];
  const bool phases = output == WS_SERIES + WS_RESULT_PHASE && amplitude->size == sizeof(double) &&
                      ws_dataset_same_shape(amplitude, &second[output], 0);
  return compare_part(files, (overlap){.dataset = {run[0].datasets.output[output], second[output]},
                                       .rows = rows,
                                       .step = run[0].commit.step,
                                       .amplitude = phases ? amplitude : NULL});
}

static wavesim_status compare_axis(const pair *files, const char *name) {
  if (!ws_reader_has(files->reader[0], name) || !ws_reader_has(files->reader[1], name)) {
    return WAVESIM_OK;
  }
  ws_array axis[2] = {0};
  wavesim_status status = ws_reader_axis(files->reader[0], name, &axis[0], files->error);
  if (status == WAVESIM_OK) status = ws_reader_axis(files->reader[1], name, &axis[1], files->error);
  for (int64_t i = 0; status == WAVESIM_OK && i < WS_MIN(axis[0].columns, axis[1].columns); i++) {
    const double a = ws_array_get(&axis[0], i), b = ws_array_get(&axis[1], i);
    if (agree(a, b)) continue;
    MISMATCH(files, "%s[%" PRId64 "] is %.12g and %.12g", name, i, a, b);
    break;
  }
  ws_array_release(&axis[0]);
  ws_array_release(&axis[1]);
  return status;
}

// Damage is noted; any other failure is passed on.
static wavesim_status note_damage(const pair *files, int side, wavesim_status status) {
  if (status != WAVESIM_DIFFERENT) return status;
  files->found->damage[side] = *files->error;
  return WAVESIM_OK;
}

static wavesim_status compare_results(const pair *files) {
  static const char *const axes[] = {"/receiver_x", "/receiver_y", "/x",        "/y",
                                     "/snapshot_x", "/snapshot_y", "/frequency"};
  ws_result_contents run[2];
  for (int side = 0; side < 2; side++) {
    const ws_reader *reader = files->reader[side];
    WS_TRY(ws_result_read(reader, &run[side], files->error));
    WS_TRY(note_damage(files, side, ws_result_verify(reader, &run[side], files->error)));
  }
  files->found->first_step = WS_MAX(run[0].header.first_step, run[1].header.first_step);
  const double end[] = {run[0].header.dt * (double)run[0].commit.step,
                        run[1].header.dt * (double)run[1].commit.step};
  if (!agree(end[0], end[1])) {
    MISMATCH(files, "they end at step %" PRId64 " (%.12g s) and at step %" PRId64 " (%.12g s)",
             run[0].commit.step, end[0], run[1].commit.step, end[1]);
  }
  for (size_t i = 0; i < WS_COUNT(axes); i++) WS_TRY(compare_axis(files, axes[i]));
  for (int series = 0; series < WS_SERIES; series++) WS_TRY(compare_series(files, run, series));
  for (int output = WS_SERIES; output < WS_OUTPUTS && agree(end[0], end[1]); output++) {
    WS_TRY(compare_plane(files, run, output));
  }
  return WAVESIM_OK;
}

static wavesim_status compare_field(const pair *files, int64_t index, int64_t step) {
  overlap shared = {.step = step};
  ws_dataset *field = shared.dataset;
  WS_TRY(ws_reader_member(files->reader[0], "/state", index, &field[0], files->error));
  if (!both_have(files, field->name, true, ws_reader_has(files->reader[1], field->name))) {
    return WAVESIM_OK;
  }
  for (int side = 0; side < 2; side++) {
    ws_stored_array array;
    WS_TRY(ws_checkpoint_find(files->reader[side], field->name, &array, files->error));
    field[side] = array.values;
  }
  shared.rows = ws_dataset_rows(field);
  return compare_part(files, shared);
}

static wavesim_status compare_checkpoints(const pair *files) {
  ws_checkpoint_header header[2];
  for (int side = 0; side < 2; side++) {
    const ws_reader *reader = files->reader[side];
    WS_TRY(ws_reader_header(reader, &ws_checkpoint_format, &header[side], files->error));
    ws_checkpoint checkpoint;
    WS_TRY(note_damage(files, side, ws_checkpoint_load(reader, 0, &checkpoint, files->error)));
    ws_checkpoint_release(&checkpoint);
  }
  if (header[0].step != header[1].step) {
    MISMATCH(files, "they hold steps %" PRId64 " and %" PRId64, header[0].step, header[1].step);
    return WAVESIM_OK;
  }
  if (header[0].field_count != header[1].field_count) {
    MISMATCH(files, "their states have %" PRId64 " and %" PRId64 " fields", header[0].field_count,
             header[1].field_count);
  }
  for (int64_t i = 0; i < header->field_count; i++) WS_TRY(compare_field(files, i, header->step));
  return WAVESIM_OK;
}

wavesim_status ws_compare(const char *first, const char *second, ws_comparison *comparison,
                          wavesim_error *error) {
  memset(comparison, 0, sizeof *comparison);
  comparison->same_precision = true;
  pair files = {.found = comparison, .error = error};
  wavesim_status status = ws_reader_open(first, &files.reader[0], error);
  if (status == WAVESIM_OK) status = ws_reader_open(second, &files.reader[1], error);
  if (status == WAVESIM_OK) {
    status = ws_reader_is(files.reader[0], &ws_checkpoint_format) ? compare_checkpoints(&files)
                                                                  : compare_results(&files);
  }
  ws_reader_close(files.reader[0]);
  ws_reader_close(files.reader[1]);
  return ws_damage_is_bad_input(status);
}
