#include "io/result_format.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#define ATTRIBUTE(member, kind) WS_ATTRIBUTE(ws_result_header, member, kind)
static const ws_attribute attributes[] = {
    ATTRIBUTE(program_version, WS_STRING),
    ATTRIBUTE(numerics_version, WS_INTEGER),
    ATTRIBUTE(run_id, WS_STRING),
    ATTRIBUTE(precision, WS_STRING),
    ATTRIBUTE(nx, WS_INTEGER),
    ATTRIBUTE(ny, WS_INTEGER),
    ATTRIBUTE(dx, WS_REAL),
    ATTRIBUTE(dy, WS_REAL),
    ATTRIBUTE(dt, WS_REAL),
    ATTRIBUTE(first_step, WS_INTEGER),
    ATTRIBUTE(steps, WS_INTEGER),
    ATTRIBUTE(trace_every, WS_INTEGER),
    ATTRIBUTE(snapshot_every, WS_INTEGER),
    ATTRIBUTE(shots, WS_INTEGER),
    ATTRIBUTE(time_correction, WS_INTEGER),
    ATTRIBUTE(trace_error, WS_REAL),
    ATTRIBUTE(snapshot_error, WS_REAL),
};

static const ws_format version_1 = {"wavesim result", 1, attributes, 14, NULL};
const ws_format ws_result_format = {"wavesim result", 2, attributes, WS_COUNT(attributes),
                                    &version_1};

const ws_result_datasets ws_result_template = {
    .steps_done = {"/steps_done", WS_INTEGER, 8, .rank = 0},
    .commits = {"/run/commits", WS_UNSIGNED, 8, 2, .shape = {2}},
    .history = {"/run/energy", WS_REAL, 8, 2,
                .shape = {WS_HISTORY_SLOTS, sizeof(ws_history_entry) / 8}},
    .samples_corrected = {"/samples_corrected", WS_INTEGER, 8, .rank = 0},
    .corrected_checksum = {{"/run/corrected_checksum", WS_UNSIGNED, 8, .rank = 0},
                           {"/run/corrected_checksum_vx", WS_UNSIGNED, 8, .rank = 0},
                           {"/run/corrected_checksum_vy", WS_UNSIGNED, 8, .rank = 0}},
    .raw_traces = {{.name = "/raw_traces"}, {.name = "/raw_traces_vx"}, {.name = "/raw_traces_vy"}},
    .earlier_traces = {{.name = "/run/earlier_traces"},
                       {.name = "/run/earlier_traces_vx"},
                       {.name = "/run/earlier_traces_vy"}},
};

const ws_dataset ws_numerics_changed_at = {"/numerics_changed_at", WS_INTEGER, 8, .rank = 0};

double ws_history_checksum(const ws_history_entry *entry) {
  return (double)(XXH3_64bits(entry, offsetof(ws_history_entry, checksum)) >> 11);  // fits exactly
}

int64_t ws_series_every(const ws_result_header *header, int series) {
  return series < WS_COMPONENTS ? header->trace_every : header->snapshot_every;
}

int64_t ws_series_first(const ws_result_header *header, int series) {
  const int64_t every = ws_series_every(header, series);
  return every > 0 ? ws_divide_up(header->first_step, every) : 0;
}

int64_t ws_series_sample_rows(const ws_result_contents *contents, int series) {
  return series < WS_COMPONENTS ? 1 : contents->datasets.output[series].shape[1];
}

int64_t ws_series_rows(const ws_result_contents *contents, int series, int64_t step) {
  const int64_t every = ws_series_every(&contents->header, series);
  const ws_dataset *dataset = &contents->datasets.output[series];
  if (every <= 0 || step < 0 || dataset->rank == 0 || ws_dataset_columns(dataset) == 0) return 0;
  const int64_t samples = step / every + 1 - ws_series_first(&contents->header, series);
  return samples * ws_series_sample_rows(contents, series);
}

// Finds a dataset with the kind and shape that `wanted` has for one shot. In `wanted`, a length of
// -1 matches any length, and a size of 0 either precision.
static wavesim_status find_shaped(const ws_reader *reader, int64_t shots, ws_dataset wanted,
                                  ws_dataset *dataset, wavesim_error *error) {
  if (shots > 0) wanted = ws_dataset_stack(wanted, shots);
  WS_TRY(ws_reader_find(reader, wanted.name, dataset, error));
  bool fits = dataset->kind == wanted.kind && dataset->rank == wanted.rank &&
              (wanted.size == 0 || dataset->size == wanted.size);
  for (int axis = 0; axis < wanted.rank; axis++) {
    fits &= wanted.shape[axis] < 0 || dataset->shape[axis] == wanted.shape[axis];
  }
  return fits ? WAVESIM_OK
              : WS_DAMAGED(reader, error, "%s has the wrong type or shape", wanted.name);
}

static bool has_output(const ws_reader *reader, const ws_output_list *later, int output) {
  const char *name = ws_output_names[output];
  if (ws_is_later_output(output)) return strstr(later->text, name) != NULL;
  return output <= WS_SERIES + WS_RESULT_FINAL || ws_reader_has(reader, name);
}

static wavesim_status find_datasets(const ws_reader *reader, int64_t shots,
                                    ws_result_datasets *datasets, wavesim_error *error) {
  ws_dataset commits = ws_result_template.commits;
  ws_output_list later = {""};
  wavesim_error absent;
  ws_reader_text(reader, commits.name, "later_outputs", later.text, sizeof later.text, &absent);
  for (int i = 0; i < WS_OUTPUTS; i++) {
    const int rank = i == WS_SNAPSHOTS || ws_plane_has_frequencies(i - WS_SERIES) ? 3 : 2;
    ws_dataset wanted = {.kind = WS_REAL, .rank = rank, .shape = {-1, -1, -1}};
    snprintf(wanted.name, sizeof wanted.name, "%s", ws_output_names[i]);
    if (!has_output(reader, &later, i)) continue;
    for (int axis = 0; axis < 2 && i > WS_TRACES && i < WS_COMPONENTS; axis++) {
      wanted.shape[axis] = datasets->output[WS_TRACES].shape[(shots > 0) + axis];
    }
    WS_TRY(find_shaped(reader, shots, wanted, &datasets->output[i], error));
  }
  WS_TRY(find_shaped(reader, shots, ws_result_template.steps_done, &datasets->steps_done, error));
  commits.shape[1] = ws_commit_words(datasets->output);
  WS_TRY(find_shaped(reader, shots, commits, &datasets->commits, error));
  if (ws_reader_has(reader, ws_numerics_changed_at.name)) {
    WS_TRY(
        find_shaped(reader, shots, ws_numerics_changed_at, &datasets->numerics_changed_at, error));
  }
  if (shots > 0) return WAVESIM_OK;
  return find_shaped(reader, 0, ws_result_template.history, &datasets->history, error);
}

void ws_plan_raw_traces(ws_result_contents *contents) {
  ws_result_datasets *datasets = &contents->datasets;
  for (int c = 0; c < ws_component_count(contents); c++) {
    ws_dataset *raw = &datasets->raw_traces[c], *earlier = &datasets->earlier_traces[c];
    *raw = *earlier = datasets->output[c];
    memcpy(raw->name, ws_result_template.raw_traces[c].name, sizeof raw->name);
    memcpy(earlier->name, ws_result_template.earlier_traces[c].name, sizeof earlier->name);
    earlier->shape[0] = ws_series_first(&contents->header, WS_TRACES);
    if (earlier->shape[0] == 0) *earlier = (ws_dataset){0};
  }
}

static wavesim_status find_raw_traces(const ws_reader *reader, ws_result_contents *contents,
                                      wavesim_error *error) {
  ws_result_datasets *datasets = &contents->datasets;
  const ws_result_datasets *names = &ws_result_template;
  const int64_t shots = contents->header.shots;
  if (!contents->header.time_correction || !ws_reader_has(reader, names->raw_traces->name))
    return WAVESIM_OK;
  ws_plan_raw_traces(contents);
  for (int c = 0; c < ws_component_count(contents); c++) {
    ws_dataset *raw = &datasets->raw_traces[c], *earlier = &datasets->earlier_traces[c];
    WS_TRY(find_shaped(reader, 0, *raw, raw, error));
    WS_TRY(find_shaped(reader, shots, names->corrected_checksum[c],
                       &datasets->corrected_checksum[c], error));
    if (earlier->rank == 0) continue;
    WS_TRY(find_shaped(reader, 0, *earlier, earlier, error));
    WS_TRY(ws_reader_hash(reader, earlier->name, "checksum", &contents->earlier_traces_hash[c],
                          error));
  }
  return find_shaped(reader, shots, names->samples_corrected, &datasets->samples_corrected, error);
}

// Finds the latest intact of two slots, which must be of `step` unless that is NULL. Returns
// whether there is one.
static bool find_latest(const uint64_t *slots, int64_t words, const int64_t *step,
                        ws_commit *latest) {
  bool is_found = false;
  for (int64_t i = 0; i < 2; i++) {
    ws_commit slot;
    if (!ws_commit_unpack(slots + i * words, words, &slot) || (step && slot.step != *step))
      continue;
    if (!is_found || slot.number > latest->number) *latest = slot;
    is_found = true;
  }
  return is_found;
}

static wavesim_status read_commit(const ws_reader *reader, ws_result_contents *contents,
                                  wavesim_error *error) {
  const ws_result_datasets *datasets = &contents->datasets;
  const int64_t words = ws_dataset_columns(&datasets->commits);
  // A live run may commit twice between the two reads.
  for (int attempt = 0; attempt < 100; attempt++) {
    int64_t steps_done = 0;
    uint64_t slots[2 * WS_MAX_COMMIT_WORDS] = {0};
    WS_TRY(ws_reader_rows(reader, &datasets->steps_done, 0, 1, &steps_done, error));
    WS_TRY(ws_reader_rows(reader, &datasets->commits, 0, 2, slots, error));
    if (find_latest(slots, words, &steps_done, &contents->commit)) return WAVESIM_OK;
    find_latest(slots, words, NULL, &contents->commit);
  }
  return WS_DAMAGED(reader, error, "/steps_done does not agree with /run/commits");
}

// After damage, a writer is left to make /traces a copy again.
static wavesim_status read_correction(const ws_reader *reader, ws_result_contents *contents,
                                      wavesim_error *error) {
  const ws_result_datasets *datasets = &contents->datasets;
  if (!ws_has_raw_traces(contents)) return WAVESIM_OK;
  ws_correction found = {0};
  contents->correction.samples = WS_BEING_REWRITTEN;
  WS_TRY(ws_reader_rows(reader, &datasets->samples_corrected, 0, 1, &found.samples, error));
  for (int c = 0; c < ws_component_count(contents); c++) {
    WS_TRY(ws_reader_rows(reader, &datasets->corrected_checksum[c], 0, 1, &found.hash[c], error));
  }
  if (found.samples != 0 && found.samples != WS_BEING_REWRITTEN &&
      found.samples != datasets->raw_traces[WS_TRACES].shape[0]) {
    return WS_DAMAGED(reader, error, "%s is wrong", datasets->samples_corrected.name);
  }
  contents->correction = found;
  return WAVESIM_OK;
}

static wavesim_status read_progress(const ws_reader *reader, ws_result_contents *contents,
                                    wavesim_error *error) {
  if (ws_has_changed_numerics(contents)) {
    WS_TRY(ws_reader_rows(reader, &contents->datasets.numerics_changed_at, 0, 1,
                          &contents->numerics_changed_at, error));
  }
  const wavesim_status committed = read_commit(reader, contents, error);
  const wavesim_status corrected = read_correction(reader, contents, error);
  for (int i = 0; i < WS_OUTPUTS; i++) {
    const ws_dataset *output = &contents->datasets.output[i];
    const int64_t rows = ws_dataset_bytes(output) > 0 ? ws_dataset_rows(output) : 0;
    if (contents->commit.rows[i] <= rows) continue;
    contents->commit = (ws_commit){.number = contents->commit.number, .step = -1};
    return WS_DAMAGED(reader, error, "%s is missing or too short", ws_output_names[i]);
  }
  return committed == WAVESIM_OK ? corrected : committed;
}

wavesim_status ws_result_read(const ws_reader *reader, ws_result_contents *contents,
                              wavesim_error *error) {
  *contents = (ws_result_contents){0};
  WS_TRY(ws_reader_header(reader, &ws_result_format, &contents->header, error));
  WS_TRY(find_datasets(reader, contents->header.shots, &contents->datasets, error));
  WS_TRY(find_raw_traces(reader, contents, error));
  return contents->header.shots > 0 ? WAVESIM_OK : read_progress(reader, contents, error);
}

wavesim_status ws_result_read_file(const char *path, ws_result_contents *contents,
                                   wavesim_error *error) {
  ws_reader *reader = NULL;
  wavesim_status status = ws_reader_open(path, &reader, error);
  if (status == WAVESIM_OK) status = ws_result_read(reader, contents, error);
  ws_reader_close(reader);
  return ws_damage_is_bad_input(status);
}

wavesim_status ws_shot_check(const ws_reader *reader, const ws_result_header *header, int64_t shot,
                             wavesim_error *error) {
  if (shot < header->shots) return WAVESIM_OK;
  const char *path = ws_reader_path(reader);
  if (header->shots == 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "--shot is for a survey, and %s is not one", path);
  }
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s has only shots 0 to %" PRId64, path,
                 header->shots - 1);
}

wavesim_status ws_result_positions(const ws_reader *reader, const ws_result_header *header,
                                   const char *name, ws_array *positions, wavesim_error *error) {
  WS_TRY(ws_reader_axis(reader, name, positions, error));
  if (positions->rows == ws_shot_count(header)) return WAVESIM_OK;
  return WS_DAMAGED(reader, error, "%s has the wrong size", name);
}

int64_t ws_points_in_shot(const ws_array *positions, int shot) {
  int64_t count = positions->columns;
  while (count > 0 && isnan(ws_array_get(positions, shot * positions->columns + count - 1)))
    count--;
  return count;
}

ws_result_contents ws_shot_contents(const ws_result_contents *whole, int shot) {
  ws_result_contents contents = *whole;
  if (whole->header.shots == 0) return contents;
  ws_result_datasets *datasets = &contents.datasets;
  for (ws_dataset *output = datasets->output; output < datasets->output + WS_OUTPUTS; output++) {
    if (output->rank > 0) *output = ws_dataset_slice(*output, shot);
  }
  datasets->steps_done = ws_dataset_slice(datasets->steps_done, shot);
  datasets->commits = ws_dataset_slice(datasets->commits, shot);
  if (ws_has_raw_traces(whole)) {
    datasets->samples_corrected = ws_dataset_slice(datasets->samples_corrected, shot);
    for (int c = 0; c < ws_component_count(whole); c++) {
      datasets->raw_traces[c] = ws_dataset_slice(datasets->raw_traces[c], shot);
      datasets->corrected_checksum[c] = ws_dataset_slice(datasets->corrected_checksum[c], shot);
    }
  }
  if (ws_has_changed_numerics(whole)) {
    datasets->numerics_changed_at = ws_dataset_slice(datasets->numerics_changed_at, shot);
  }
  contents.commit = (ws_commit){.step = -1};
  return contents;
}

static wavesim_status name_shot(const ws_result_contents *contents, wavesim_status status,
                                wavesim_error *error) {
  if (status != WAVESIM_DIFFERENT || contents->header.shots == 0) return status;
  const wavesim_error cause = *error;
  return WS_FAIL(error, status, "%s in shot %" PRId64, cause.message,
                 contents->datasets.commits.slice);
}

wavesim_status ws_shot_read(const ws_reader *reader, const ws_result_contents *whole, int shot,
                            ws_result_contents *contents, wavesim_error *error) {
  *contents = ws_shot_contents(whole, shot);
  if (whole->header.shots == 0) return WAVESIM_OK;
  return name_shot(contents, read_progress(reader, contents, error), error);
}

static wavesim_status verify_history(const ws_reader *reader, const ws_result_contents *contents,
                                     wavesim_error *error) {
  const ws_dataset *history = &contents->datasets.history;
  if (history->rank == 0) return WAVESIM_OK;
  ws_history_entry entries[WS_HISTORY_SLOTS];
  WS_TRY(ws_reader_rows(reader, history, 0, ws_dataset_rows(history), entries, error));
  for (const ws_history_entry *entry = entries; entry < entries + WS_HISTORY_SLOTS; entry++) {
    if (entry->step <= (double)contents->commit.step &&
        entry->checksum != ws_history_checksum(entry)) {
      return WS_DAMAGED(reader, error, "%s does not match its checksum", history->name);
    }
  }
  return WAVESIM_OK;
}

wavesim_status ws_shot_verify_output(const ws_reader *reader, const ws_result_contents *contents,
                                     int output, wavesim_error *error) {
  const ws_correction *correction = &contents->correction;
  const int64_t rows = contents->commit.rows[output];
  const uint64_t hash = contents->commit.hash[output];
  wavesim_status status =
      ws_reader_verify_rows(reader, ws_committed_dataset(contents, output), rows, hash, error);
  if (status == WAVESIM_OK && output < ws_component_count(contents) &&
      ws_has_raw_traces(contents) && correction->samples != WS_BEING_REWRITTEN) {
    status =
        ws_reader_verify_rows(reader, &contents->datasets.output[output], rows,
                              correction->samples > 0 ? correction->hash[output] : hash, error);
  }
  return name_shot(contents, status, error);
}

wavesim_status ws_shot_verify(const ws_reader *reader, const ws_result_contents *contents,
                              wavesim_error *error) {
  for (int i = 0; i < WS_OUTPUTS; i++) WS_TRY(ws_shot_verify_output(reader, contents, i, error));
  return verify_history(reader, contents, error);
}

wavesim_status ws_result_verify(const ws_reader *reader, const ws_result_contents *whole,
                                wavesim_error *error) {
  for (int shot = 0; shot < ws_shot_count(&whole->header); shot++) {
    ws_result_contents contents;
    WS_TRY(ws_shot_read(reader, whole, shot, &contents, error));
    WS_TRY(ws_shot_verify(reader, &contents, error));
  }
  return ws_reader_verify_constants(reader, error);
}
