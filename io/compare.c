#include "io/compare.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "io/checkpoint_format.h"
#include "io/result_format.h"

typedef struct {
  ws_reader *reader[2];
  int64_t shot;  // being compared; -1 outside surveys
  ws_comparison *found;
  wavesim_error *error;
} pair;

// The rows of a dataset that the two files share.
typedef struct {
  ws_dataset dataset[2];
  int64_t first_row[2], rows;
  int64_t step, step_stride;  // of the first shared sample, and between samples; 0 in a plane
  int64_t shot;
  bool traces;
  const ws_dataset *amplitude;  // for phases: the second file's, by which they are weighted
} overlap;

// Sums over one shot.
typedef struct {
  int64_t values, differing;
  long double difference, norm;  // long, so that the square of any float64 fits
} error_norms;

static void note_mismatch(const pair *files, const wavesim_error *what) {
  ws_comparison *found = files->found;
  if (found->mismatch_count == WS_MAX_MISMATCHES) return;
  wavesim_error *noted = &found->mismatches[found->mismatch_count++];
  *noted = *what;
  if (files->shot >= 0) ws_explain_where(noted, "shot %" PRId64, files->shot);
}

#define MISMATCH(files, ...)        \
  do {                              \
    wavesim_error what;             \
    ws_explain(&what, __VA_ARGS__); \
    note_mismatch((files), &what);  \
  } while (0)

// Equal but for the rounding of a product such as step * dt.
static bool agree(double a, double b) {
  return fabs(a - b) <= 1e-12 * fmax(fabs(a), fabs(b));
}

static ws_output_difference difference_at(const overlap *shared, int64_t index, double a,
                                          double b) {
  const ws_dataset *dataset = shared->dataset;
  const int64_t columns = ws_dataset_columns(dataset), row = index / columns;
  const int64_t height = shared->traces ? 1 : dataset->shape[dataset->rank - 2];
  return (ws_output_difference){
      .shot = shared->shot,
      .step = shared->step + row / height * shared->step_stride,
      .frequency = dataset->rank == 3 && shared->step_stride == 0 ? row / height : -1,
      .receiver = shared->traces ? index % columns : -1,
      .row = shared->traces ? -1 : row % height,
      .column = shared->traces ? -1 : index % columns,
      .value = {a, b}};
}

// `block` is the first file's values, the second's, and any amplitudes.
static void compare_block(const overlap *shared, double *const *block, int64_t count,
                          error_norms *sum, ws_part_comparison *part) {
  for (int64_t i = 0; i < count; i++) {
    const double a = block[0][i], b = block[1][i], size = shared->amplitude ? block[2][i] : b;
    if (isfinite(size)) sum->norm += (long double)size * size;
    if (a == b && !signbit(a) == !signbit(b)) continue;
    const double gap = fabs(shared->amplitude ? 2 * size * sin((a - b) / 2) : a - b);
    sum->difference += (long double)gap * gap;
    if (sum->differing++ == 0) {
      const ws_output_difference first = difference_at(shared, sum->values + i, a, b);
      if (part->differing == 0 || first.step < part->first.step) part->first = first;
    }
    if (gap <= part->largest_gap || isnan(part->largest_gap)) continue;
    part->largest_gap = gap;
    part->largest = difference_at(shared, sum->values + i, a, b);
  }
  sum->values += count;
}

static wavesim_status compare_rows(const pair *files, const overlap *shared, double *const *block,
                                   ws_part_comparison *part) {
  const int64_t block_rows = ws_dataset_block_rows(shared->dataset);
  error_norms sum = {0};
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
  const double misfit = sum.difference == 0 ? 0 : (double)sqrtl(sum.difference / sum.norm);
  if (misfit > part->relative_l2 || isnan(misfit)) part->relative_l2 = misfit;
  part->values += sum.values;
  part->differing += sum.differing;
  return WAVESIM_OK;
}

// A dataset's entry, which covers all shots; NULL if there is no room for another.
static ws_part_comparison *part_named(ws_comparison *found, const char name[WS_MAX_NAME]) {
  ws_part_comparison *part = found->parts;
  for (; part < found->parts + found->part_count; part++) {
    if (strcmp(part->name, name) == 0) return part;
  }
  if (found->part_count == WS_MAX_PARTS) return NULL;
  found->part_count++;
  memcpy(part->name, name, sizeof part->name);
  part->largest_gap = -1;
  return part;
}

static wavesim_status compare_part(const pair *files, overlap shared) {
  const ws_dataset *dataset = shared.dataset;
  if (!ws_dataset_same_shape(&dataset[0], &dataset[1], shared.step_stride > 0)) {
    MISMATCH(files, "%s has different shapes", dataset->name);
    return WAVESIM_OK;
  }
  if (shared.rows <= 0) return WAVESIM_OK;
  ws_comparison *found = files->found;
  ws_part_comparison *part = part_named(found, dataset->name);
  if (!part) return WS_DAMAGED(files->reader[0], files->error, "it has too many datasets");
  shared.shot = files->shot;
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

// Whether both files have `name`. It records a mismatch if only one does.
static bool both_have(const pair *files, const char *name, bool first, bool second) {
  if (first != second)
    MISMATCH(files, "only %s has %s", ws_reader_path(files->reader[second]), name);
  return first && second;
}

static wavesim_status compare_series(const pair *files, const ws_result_contents *run, int series) {
  const char *name = ws_output_names[series];
  const ws_dataset *dataset[] = {&run[0].datasets.output[series], &run[1].datasets.output[series]};
  // Traces that are not corrected yet are compared with the other run's raw ones.
  if (ws_awaits_correction(&run[0]) || ws_awaits_correction(&run[1])) {
    for (int side = 0; side < 2; side++) dataset[side] = ws_committed_dataset(&run[side], series);
  }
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
                    .traces = series < WS_COMPONENTS};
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

// Compares two arrays that each have a row for every shot, or one row for all.
static void compare_list(const pair *files, const char *name, const ws_array list[2]) {
  const double *values[2];
  for (int side = 0; side < 2; side++) {
    const int64_t row = list[side].rows > 1 ? WS_MAX(files->shot, 0) : 0;
    values[side] = (const double *)list[side].data + row * list[side].columns;
  }
  for (int64_t i = 0; i < WS_MIN(list[0].columns, list[1].columns); i++) {
    if (agree(values[0][i], values[1][i]) || (isnan(values[0][i]) && isnan(values[1][i]))) continue;
    MISMATCH(files, "%s[%" PRId64 "] is %.12g and %.12g", name, i, values[0][i], values[1][i]);
    break;
  }
}

static wavesim_status compare_axis(const pair *files, const char *name) {
  if (!ws_reader_has(files->reader[0], name) || !ws_reader_has(files->reader[1], name)) {
    return WAVESIM_OK;
  }
  ws_array axis[2] = {0};
  wavesim_status status = ws_reader_axis(files->reader[0], name, &axis[0], files->error);
  if (status == WAVESIM_OK) status = ws_reader_axis(files->reader[1], name, &axis[1], files->error);
  if (status == WAVESIM_OK) compare_list(files, name, axis);
  ws_array_release(&axis[0]);
  ws_array_release(&axis[1]);
  return status;
}

// Damage is noted; any other failure is passed on.
static wavesim_status note_damage(const pair *files, int side, wavesim_status status) {
  if (status != WAVESIM_DIFFERENT) return status;
  if (!files->found->damage[side].message[0]) files->found->damage[side] = *files->error;
  return WAVESIM_OK;
}

static wavesim_status compare_shot(const pair *files, const ws_result_contents *whole) {
  ws_result_contents run[2];
  for (int side = 0; side < 2; side++) {
    const ws_reader *reader = files->reader[side];
    WS_TRY(ws_shot_read(reader, &whole[side], (int)files->shot, &run[side], files->error));
    WS_TRY(note_damage(files, side, ws_shot_verify(reader, &run[side], files->error)));
  }
  if (!both_have(files, "begun", run[0].commit.step >= 0, run[1].commit.step >= 0))
    return WAVESIM_OK;
  const double end[] = {run[0].header.dt * (double)run[0].commit.step,
                        run[1].header.dt * (double)run[1].commit.step};
  if (!agree(end[0], end[1])) {
    MISMATCH(files, "they end at step %" PRId64 " (%.12g s) and at step %" PRId64 " (%.12g s)",
             run[0].commit.step, end[0], run[1].commit.step, end[1]);
  }
  for (int series = 0; series < WS_SERIES; series++) WS_TRY(compare_series(files, run, series));
  for (int output = WS_SERIES; output < WS_OUTPUTS && agree(end[0], end[1]); output++) {
    WS_TRY(compare_plane(files, run, output));
  }
  return WAVESIM_OK;
}

// The shots from `first` to `last`, which are both -1 for two single runs.
static wavesim_status compare_shots(pair files, const ws_result_contents *whole, int64_t first,
                                    int64_t last) {
  static const char *const names[] = {"/receiver_x", "/receiver_y"};
  ws_array receivers[2][2] = {0};  // by axis and side
  wavesim_status status = WAVESIM_OK;
  for (int i = 0; i < 4 && status == WAVESIM_OK; i++) {
    status = ws_result_positions(files.reader[i % 2], &whole[i % 2].header, names[i / 2],
                                 &receivers[i / 2][i % 2], files.error);
  }
  for (files.shot = first; files.shot <= last && status == WAVESIM_OK; files.shot++) {
    status = compare_shot(&files, whole);
    for (int axis = 0; axis < 2; axis++) compare_list(&files, names[axis], receivers[axis]);
  }
  for (int i = 0; i < 4; i++) ws_array_release(&receivers[i / 2][i % 2]);
  return status;
}

static wavesim_status check_choice(const pair *files, const ws_result_contents *whole,
                                   int64_t shot) {
  const bool is_survey[] = {whole[0].header.shots > 0, whole[1].header.shots > 0};
  if (shot < 0 && is_survey[0] != is_survey[1]) {
    return WS_FAIL(files->error, WAVESIM_BAD_INPUT,
                   "%s is a survey and %s is a single run; choose a shot with --shot",
                   ws_reader_path(files->reader[is_survey[1]]),
                   ws_reader_path(files->reader[is_survey[0]]));
  }
  for (int side = 0; side < 2 && shot >= 0; side++) {
    if (!is_survey[side] && is_survey[!side]) continue;
    WS_TRY(ws_shot_check(files->reader[side], &whole[side].header, shot, files->error));
  }
  return WAVESIM_OK;
}

static wavesim_status compare_results(const pair *files, int64_t shot) {
  static const char *const axes[] = {"/x", "/y", "/snapshot_x", "/snapshot_y", "/frequency"};
  ws_result_contents whole[2];
  for (int side = 0; side < 2; side++) {
    const ws_reader *reader = files->reader[side];
    WS_TRY(ws_result_read(reader, &whole[side], files->error));
    WS_TRY(note_damage(files, side, ws_reader_verify_constants(reader, files->error)));
  }
  WS_TRY(check_choice(files, whole, shot));
  files->found->first_step = WS_MAX(whole[0].header.first_step, whole[1].header.first_step);
  for (size_t i = 0; i < WS_COUNT(axes); i++) WS_TRY(compare_axis(files, axes[i]));
  const int64_t shots[] = {whole[0].header.shots, whole[1].header.shots};
  if (shot >= 0 || shots[0] == 0) return compare_shots(*files, whole, shot, shot);
  if (shots[0] != shots[1]) {
    MISMATCH(files, "they have %" PRId64 " and %" PRId64 " shots", shots[0], shots[1]);
  }
  return compare_shots(*files, whole, 0, WS_MIN(shots[0], shots[1]) - 1);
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

static wavesim_status compare_checkpoints(const pair *files, int64_t shot) {
  if (shot >= 0) {
    return WS_FAIL(files->error, WAVESIM_BAD_INPUT, "--shot is for a survey, not a checkpoint");
  }
  ws_checkpoint_header header[2];
  for (int side = 0; side < 2; side++) {
    const ws_reader *reader = files->reader[side];
    WS_TRY(ws_reader_header(reader, &ws_checkpoint_format, &header[side], files->error));
    ws_checkpoint checkpoint;
    WS_TRY(note_damage(files, side, ws_checkpoint_verify(reader, &checkpoint, files->error)));
    ws_checkpoint_release(&checkpoint);
  }
  if (header[0].first_shot != header[1].first_shot ||
      header[0].shot_count != header[1].shot_count) {
    MISMATCH(files, "they hold different shots");
    return WAVESIM_OK;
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

wavesim_status ws_compare(const char *first, const char *second, int64_t shot,
                          ws_comparison *comparison, wavesim_error *error) {
  memset(comparison, 0, sizeof *comparison);
  comparison->same_precision = true;
  pair files = {.shot = -1, .found = comparison, .error = error};
  wavesim_status status = ws_reader_open(first, &files.reader[0], error);
  if (status == WAVESIM_OK) status = ws_reader_open(second, &files.reader[1], error);
  if (status == WAVESIM_OK) {
    status = ws_reader_is(files.reader[0], &ws_checkpoint_format)
                 ? compare_checkpoints(&files, shot)
                 : compare_results(&files, shot);
  }
  ws_reader_close(files.reader[0]);
  ws_reader_close(files.reader[1]);
  return ws_damage_is_bad_input(status);
}
