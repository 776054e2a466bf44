#include "io/checkpoint_format.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "io/writer.h"

#define ATTRIBUTE(member, kind) WS_ATTRIBUTE(ws_checkpoint_header, member, kind)
static const ws_attribute attributes[] = {
    ATTRIBUTE(program_version, WS_STRING), ATTRIBUTE(numerics_version, WS_INTEGER),
    ATTRIBUTE(run_id, WS_STRING),          ATTRIBUTE(step, WS_INTEGER),
    ATTRIBUTE(first_shot, WS_INTEGER),     ATTRIBUTE(shot_count, WS_INTEGER),
    ATTRIBUTE(input_count, WS_INTEGER),    ATTRIBUTE(field_count, WS_INTEGER),
    ATTRIBUTE(problem_hash, WS_UNSIGNED),  ATTRIBUTE(state_checksum, WS_UNSIGNED),
    ATTRIBUTE(traces_hash, WS_UNSIGNED),   ATTRIBUTE(snapshots_hash, WS_UNSIGNED),
};

const ws_format ws_checkpoint_format = {"wavesim checkpoint", 1, attributes, WS_COUNT(attributes),
                                        NULL};

// The hashes of "/state/p" are "/hashes/state/p".
#define HASHES "/hashes"

static void name_array(char name[WS_MAX_NAME], const char *prefix, bool is_input,
                       const char *member) {
  snprintf(name, WS_MAX_NAME, "%s/%s/%s", prefix, is_input ? "inputs" : "state", member);
}

static void reserve_arrays(ws_writer *writer, bool inputs, const ws_named_array *arrays,
                           int count) {
  ws_writer_group(writer, inputs ? "/inputs" : "/state");
  ws_writer_group(writer, inputs ? HASHES "/inputs" : HASHES "/state");
  for (int i = 0; i < count; i++) {
    const ws_array *array = &arrays[i].array;
    ws_dataset values = {.kind = WS_REAL,
                         .size = array->type,
                         .rank = 2,
                         .shape = {ws_array_whole_rows(array), array->columns}};
    ws_dataset hashes = {.kind = WS_UNSIGNED, .size = 8, .rank = 1, .shape = {values.shape[0]}};
    name_array(values.name, "", inputs, arrays[i].name);
    name_array(hashes.name, HASHES, inputs, arrays[i].name);
    ws_writer_reserve(writer, &values);
    ws_writer_reserve(writer, &hashes);
    ws_writer_numbers(writer, values.name, "rate", WS_REAL, 0, &array->rate);
  }
}

wavesim_status ws_checkpoint_create(const char *path, const ws_checkpoint *checkpoint,
                                    wavesim_error *error) {
  ws_checkpoint_header header = {
      .program_version = WAVESIM_VERSION,
      .numerics_version = checkpoint->numerics_version,
      .step = checkpoint->progress.step,
      .first_shot = checkpoint->progress.batch.first,
      .shot_count = checkpoint->progress.batch.count,
      .input_count = checkpoint->input_count,
      .field_count = checkpoint->field_count,
      .problem_hash = checkpoint->problem_hash,
      .state_checksum = checkpoint->state_checksum,
      .traces_hash = checkpoint->progress.traces_hash,
      .snapshots_hash = checkpoint->progress.snapshots_hash,
  };
  memcpy(header.run_id, checkpoint->progress.run_id.text, sizeof header.run_id);
  ws_file file;
  ws_writer writer = ws_writer_begin(&file, path, &ws_checkpoint_format, &header, error);
  ws_writer_store_text(&writer, "/config", checkpoint->config);
  ws_writer_store_text(&writer, "/notes", checkpoint->notes ? checkpoint->notes : "{}");
  ws_writer_group(&writer, HASHES);
  reserve_arrays(&writer, true, checkpoint->inputs, checkpoint->input_count);
  reserve_arrays(&writer, false, checkpoint->fields, checkpoint->field_count);
  WS_TRY(ws_writer_finish(&writer));
  const wavesim_status status = ws_file_sync(&file, error);
  if (status != WAVESIM_OK) ws_file_discard(&file);
  ws_file_close(&file);
  return status;
}

wavesim_status ws_checkpoint_find(const ws_reader *reader, const char *name, ws_stored_array *array,
                                  wavesim_error *error) {
  char other[sizeof HASHES + WS_MAX_NAME];
  snprintf(other, sizeof other, HASHES "%s", name);
  const ws_dataset *values = &array->values, *hashes = &array->hashes;
  WS_TRY(ws_reader_find(reader, name, &array->values, error));
  WS_TRY(ws_reader_find(reader, other, &array->hashes, error));
  if (values->kind == WS_REAL && values->rank == 2 && hashes->kind == WS_UNSIGNED &&
      hashes->rank == 1 && hashes->shape[0] == values->shape[0]) {
    return WAVESIM_OK;
  }
  return WS_DAMAGED(reader, error, "%s has the wrong type or shape", name);
}

static wavesim_status find_band(const ws_reader *reader, const ws_checkpoint_band *band,
                                ws_stored_array *array, wavesim_error *error) {
  char name[WS_MAX_NAME];
  name_array(name, "", band->is_input, band->name);
  WS_TRY(ws_checkpoint_find(reader, name, array, error));
  const int64_t rows = array->values.shape[0];
  if (band->first >= 0 && band->count >= 0 && band->count <= rows - band->first) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s has no rows %" PRId64 " to %" PRId64 " in %s",
                 ws_reader_path(reader), band->first, band->first + band->count - 1, name);
}

// Array number `index`, counting the inputs first.
static wavesim_status find_numbered(const ws_reader *reader, const ws_checkpoint_header *header,
                                    int64_t index, ws_stored_array *array, wavesim_error *error) {
  const bool is_input = index < header->input_count;
  ws_dataset member;
  WS_TRY(ws_reader_member(reader, is_input ? "/inputs" : "/state",
                          is_input ? index : index - header->input_count, &member, error));
  return ws_checkpoint_find(reader, member.name, array, error);
}

enum { HASHES_A_BLOCK = 4096 };

static int64_t block_rows(const ws_stored_array *array) {
  return WS_MIN(ws_dataset_block_rows(&array->values), HASHES_A_BLOCK);
}

static wavesim_status write_band(const ws_file *file, const ws_stored_array *array,
                                 const ws_checkpoint_band *band, wavesim_error *error) {
  const int64_t bytes = ws_dataset_row_bytes(&array->values), block = block_rows(array);
  for (int64_t done = 0; done < band->count; done += block) {
    const int64_t first = band->first + done, count = WS_MIN(block, band->count - done);
    const char *rows = (const char *)band->rows + done * bytes;
    uint64_t hashes[HASHES_A_BLOCK];
    for (int64_t i = 0; i < count; i++) {
      hashes[i] = ws_dataset_hash(&array->values, first + i, 1, rows + i * bytes);
    }
    const int64_t offset = array->values.offset + first * bytes, size = sizeof *hashes;
    WS_TRY(ws_file_write(file, offset, rows, count * bytes, error));
    WS_TRY(ws_file_write(file, array->hashes.offset + first * size, hashes, count * size, error));
    if (count == block) ws_file_start_sync(file, offset, count * bytes);
  }
  return WAVESIM_OK;
}

static wavesim_status write_bands(const ws_reader *reader, const ws_file *file,
                                  const ws_result_progress *progress,
                                  const ws_checkpoint_band *bands, int count,
                                  wavesim_error *error) {
  ws_checkpoint_header header;
  WS_TRY(ws_reader_header(reader, &ws_checkpoint_format, &header, error));
  if (header.step != progress->step || strcmp(header.run_id, progress->run_id.text) != 0) {
    return WS_FAIL(error, WAVESIM_FAULT,
                   "%s is not the checkpoint that was begun; all ranks must share its file system",
                   file->path.text);
  }
  for (int i = 0; i < count; i++) {
    ws_stored_array array;
    WS_TRY(find_band(reader, &bands[i], &array, error));
    WS_TRY(write_band(file, &array, &bands[i], error));
  }
  return ws_file_sync(file, error);
}

wavesim_status ws_checkpoint_fill(const char *path, const ws_result_progress *progress,
                                  const ws_checkpoint_band *bands, int count,
                                  wavesim_error *error) {
  ws_file file;
  ws_reader *reader = NULL;
  wavesim_status status = ws_file_share(&file, path, error);
  if (status == WAVESIM_OK) status = ws_reader_open(path, &reader, error);
  if (status == WAVESIM_OK) status = write_bands(reader, &file, progress, bands, count, error);
  ws_reader_close(reader);
  ws_file_close(&file);
  return status == WAVESIM_OK ? WAVESIM_OK : WAVESIM_FAULT;
}

static wavesim_status read_block(const ws_reader *reader, const ws_stored_array *array,
                                 int64_t first, int64_t count, char *rows, wavesim_error *error) {
  const ws_dataset *values = &array->values;
  uint64_t hashes[HASHES_A_BLOCK];
  WS_TRY(ws_reader_rows(reader, values, first, count, rows, error));
  WS_TRY(ws_reader_rows(reader, &array->hashes, first, count, hashes, error));
  for (int64_t i = 0; i < count; i++) {
    const char *row = rows + i * ws_dataset_row_bytes(values);
    if (hashes[i] == ws_dataset_hash(values, first + i, 1, row)) continue;
    return WS_DAMAGED(reader, error, "%s does not match its checksum in row %" PRId64, values->name,
                      first + i);
  }
  return WAVESIM_OK;
}

// Verifies `count` rows from row `first`, and keeps them unless `rows` is NULL.
static wavesim_status read_rows(const ws_reader *reader, const ws_stored_array *array,
                                int64_t first, int64_t count, char *rows, wavesim_error *error) {
  const int64_t bytes = ws_dataset_row_bytes(&array->values), block = block_rows(array);
  char *scratch = rows ? NULL : ws_dataset_allocate_block(&array->values);
  wavesim_status status = rows || scratch ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  for (int64_t done = 0; done < count && status == WAVESIM_OK; done += block) {
    status = read_block(reader, array, first + done, WS_MIN(block, count - done),
                        rows ? rows + done * bytes : scratch, error);
  }
  free(scratch);
  return status;
}

wavesim_status ws_checkpoint_read_bands(const char *path, const ws_checkpoint_band *bands,
                                        int count, wavesim_error *error) {
  ws_reader *reader = NULL;
  wavesim_status status = ws_reader_open(path, &reader, error);
  for (const ws_checkpoint_band *band = bands; band < bands + count && status == WAVESIM_OK;
       band++) {
    ws_stored_array array;
    status = find_band(reader, band, &array, error);
    if (status != WAVESIM_OK) break;
    status = read_rows(reader, &array, band->first, band->count, band->rows, error);
  }
  ws_reader_close(reader);
  return ws_damage_is_bad_input(status);
}

typedef wavesim_status row_check(const ws_reader *reader, const ws_stored_array *array,
                                 int64_t first, int64_t count, wavesim_error *error);

// Calls `check` on one of `parts` shares of the rows of every array.
static wavesim_status check_share(const char *path, int part, int parts, row_check *check,
                                  wavesim_error *error) {
  ws_reader *reader = NULL;
  ws_checkpoint_header header = {0};
  WS_TRY(ws_reader_open(path, &reader, error));
  wavesim_status status = ws_reader_header(reader, &ws_checkpoint_format, &header, error);
  for (int64_t i = 0; status == WAVESIM_OK && i < header.input_count + header.field_count; i++) {
    ws_stored_array array;
    status = find_numbered(reader, &header, i, &array, error);
    if (status != WAVESIM_OK) break;
    const int64_t rows = array.values.shape[0], share = ws_divide_up(rows, parts);
    const int64_t first = WS_MIN(part * share, rows);
    status = check(reader, &array, first, WS_MIN(share, rows - first), error);
  }
  ws_reader_close(reader);
  return status;
}

static wavesim_status check_intact(const ws_reader *reader, const ws_stored_array *array,
                                   int64_t first, int64_t count, wavesim_error *error) {
  return read_rows(reader, array, first, count, NULL, error);
}

wavesim_status ws_checkpoint_verify_share(const char *path, int part, int parts,
                                          wavesim_error *error) {
  return ws_damage_is_bad_input(check_share(path, part, parts, check_intact, error));
}

// A hash is zero until its row is written.
static wavesim_status check_written(const ws_reader *reader, const ws_stored_array *array,
                                    int64_t first, int64_t count, wavesim_error *error) {
  for (int64_t done = 0; done < count; done += HASHES_A_BLOCK) {
    const int64_t part = WS_MIN(HASHES_A_BLOCK, count - done);
    uint64_t hashes[HASHES_A_BLOCK];
    WS_TRY(ws_reader_rows(reader, &array->hashes, first + done, part, hashes, error));
    for (int64_t i = 0; i < part; i++) {
      if (hashes[i] != 0) continue;
      return WS_FAIL(error, WAVESIM_FAULT, "%s lacks row %" PRId64 " of %s", ws_reader_path(reader),
                     first + done + i, array->values.name);
    }
  }
  return WAVESIM_OK;
}

wavesim_status ws_checkpoint_check_filled(const char *path, wavesim_error *error) {
  return check_share(path, 0, 1, check_written, error) == WAVESIM_OK ? WAVESIM_OK : WAVESIM_FAULT;
}

static wavesim_status list_array(const ws_reader *reader, const ws_stored_array *stored,
                                 ws_named_array *named, wavesim_error *error) {
  const ws_dataset *values = &stored->values;
  named->name = strdup(strrchr(values->name, '/') + 1);
  if (!named->name) return WS_OUT_OF_MEMORY(error);
  ws_array *array = &named->array;
  array->type = (ws_array_type)values->size;
  array->rows = values->shape[0];
  array->columns = values->shape[1];
  return ws_reader_number(reader, values->name, "rate", &array->rate, error);
}

// `*count` is at all times the number of arrays to release.
static wavesim_status list_arrays(const ws_reader *reader, const ws_checkpoint_header *header,
                                  bool inputs, bool verify, ws_named_array **arrays, int *count,
                                  wavesim_error *error) {
  const int64_t first = inputs ? 0 : header->input_count;
  const int64_t stored = inputs ? header->input_count : header->field_count;
  *arrays = calloc((size_t)stored + 1, sizeof **arrays);
  if (!*arrays) return WS_OUT_OF_MEMORY(error);
  while (*count < stored) {
    ws_stored_array array;
    WS_TRY(find_numbered(reader, header, first + *count, &array, error));
    WS_TRY(list_array(reader, &array, &(*arrays)[(*count)++], error));
    if (verify) WS_TRY(check_intact(reader, &array, 0, array.values.shape[0], error));
  }
  return WAVESIM_OK;
}

static wavesim_status read_parts(const ws_reader *reader, bool verify, ws_checkpoint *checkpoint,
                                 wavesim_error *error) {
  ws_checkpoint_header header;
  WS_TRY(ws_reader_header(reader, &ws_checkpoint_format, &header, error));
  checkpoint->progress =
      (ws_result_progress){.batch = {(int)header.first_shot, (int)header.shot_count},
                           .step = header.step,
                           .traces_hash = header.traces_hash,
                           .snapshots_hash = header.snapshots_hash};
  memcpy(checkpoint->progress.run_id.text, header.run_id, sizeof header.run_id);
  checkpoint->numerics_version = (int)header.numerics_version;
  checkpoint->problem_hash = header.problem_hash;
  checkpoint->state_checksum = header.state_checksum;
  WS_TRY(ws_reader_load_text(reader, "/config", (char **)&checkpoint->config, error));
  WS_TRY(ws_reader_load_text(reader, "/notes", (char **)&checkpoint->notes, error));
  WS_TRY(list_arrays(reader, &header, true, verify, &checkpoint->inputs, &checkpoint->input_count,
                     error));
  return list_arrays(reader, &header, false, verify, &checkpoint->fields, &checkpoint->field_count,
                     error);
}

wavesim_status ws_checkpoint_verify(const ws_reader *reader, ws_checkpoint *checkpoint,
                                    wavesim_error *error) {
  *checkpoint = (ws_checkpoint){0};
  const wavesim_status status = read_parts(reader, true, checkpoint, error);
  if (status != WAVESIM_OK) ws_checkpoint_release(checkpoint);
  return status;
}

wavesim_status ws_checkpoint_read(const char *path, ws_checkpoint *checkpoint,
                                  wavesim_error *error) {
  *checkpoint = (ws_checkpoint){0};
  ws_reader *reader = NULL;
  wavesim_status status = ws_reader_open(path, &reader, error);
  if (status == WAVESIM_OK) status = read_parts(reader, false, checkpoint, error);
  if (status != WAVESIM_OK) ws_checkpoint_release(checkpoint);
  ws_reader_close(reader);
  return ws_damage_is_bad_input(status);
}

static void release_arrays(ws_named_array *arrays, int count) {
  for (int i = 0; i < count; i++) {
    free((char *)arrays[i].name);
    ws_array_release(&arrays[i].array);
  }
  free(arrays);
}

void ws_checkpoint_release(ws_checkpoint *checkpoint) {
  free((char *)checkpoint->config);
  free((char *)checkpoint->notes);
  release_arrays(checkpoint->inputs, checkpoint->input_count);
  release_arrays(checkpoint->fields, checkpoint->field_count);
  *checkpoint = (ws_checkpoint){0};
}
