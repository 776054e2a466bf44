#include "io/checkpoint_format.h"

#include <stdio.h>
#include <string.h>

#include "io/writer.h"

#define ATTRIBUTE(member, kind) WS_ATTRIBUTE(ws_checkpoint_header, member, kind)
static const ws_attribute attributes[] = {
    ATTRIBUTE(program_version, WS_STRING), ATTRIBUTE(numerics_version, WS_INTEGER),
    ATTRIBUTE(run_id, WS_STRING),          ATTRIBUTE(step, WS_INTEGER),
    ATTRIBUTE(input_count, WS_INTEGER),    ATTRIBUTE(field_count, WS_INTEGER),
    ATTRIBUTE(problem_hash, WS_UNSIGNED),  ATTRIBUTE(state_checksum, WS_UNSIGNED),
    ATTRIBUTE(traces_hash, WS_UNSIGNED),   ATTRIBUTE(snapshots_hash, WS_UNSIGNED),
};

const ws_format ws_checkpoint_format = {"wavesim checkpoint", 1, attributes, WS_COUNT(attributes)};

static void store_arrays(ws_writer *writer, const char *group, const ws_named_array *arrays,
                         int count) {
  ws_writer_group(writer, group);
  for (int i = 0; i < count; i++) {
    const ws_array *array = &arrays[i].array;
    ws_dataset dataset = {
        .kind = WS_REAL, .size = array->type, .rank = 2, .shape = {array->rows, array->columns}};
    snprintf(dataset.name, sizeof dataset.name, "%s/%s", group, arrays[i].name);
    ws_writer_store(writer, &dataset, array->data);
    ws_writer_numbers(writer, dataset.name, "rate", WS_REAL, 0, &array->rate);
  }
}

wavesim_status ws_checkpoint_write(const char *path, const ws_checkpoint *checkpoint,
                                   wavesim_error *error) {
  ws_checkpoint_header header = {
      .program_version = WAVESIM_VERSION,
      .numerics_version = checkpoint->numerics_version,
      .step = checkpoint->progress.step,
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
  store_arrays(&writer, "/inputs", checkpoint->inputs, checkpoint->input_count);
  store_arrays(&writer, "/state", checkpoint->fields, checkpoint->field_count);
  WS_TRY(ws_writer_finish(&writer));
  const wavesim_status status = ws_file_sync(&file, error);
  if (status != WAVESIM_OK) ws_file_discard(&file);
  ws_file_close(&file);
  return status;
}

wavesim_status ws_checkpoint_check_array(const ws_reader *reader, const ws_dataset *dataset,
                                         wavesim_error *error) {
  if (dataset->kind == WS_REAL && dataset->rank == 2) return WAVESIM_OK;
  return WS_DAMAGED(reader, error, "%s has the wrong type or shape", dataset->name);
}

static wavesim_status load_array(const ws_reader *reader, const ws_dataset *dataset, bool keep,
                                 ws_named_array *named, wavesim_error *error) {
  WS_TRY(ws_checkpoint_check_array(reader, dataset, error));
  named->name = strdup(strrchr(dataset->name, '/') + 1);
  if (!named->name) return WS_OUT_OF_MEMORY(error);
  ws_array *array = &named->array;
  array->type = (ws_array_type)dataset->size;
  array->rows = dataset->shape[0];
  array->columns = dataset->shape[1];
  WS_TRY(ws_reader_number(reader, dataset->name, "rate", &array->rate, error));
  return ws_reader_load(reader, dataset, keep ? &array->data : NULL, error);
}

// `*count` is at all times the number of arrays to release.
static wavesim_status load_arrays(const ws_reader *reader, const char *group, int64_t stored,
                                  bool keep, ws_named_array **arrays, int *count,
                                  wavesim_error *error) {
  *arrays = calloc((size_t)stored + 1, sizeof **arrays);
  if (!*arrays) return WS_OUT_OF_MEMORY(error);
  while (*count < stored) {
    ws_dataset dataset;
    WS_TRY(ws_reader_member(reader, group, *count, &dataset, error));
    WS_TRY(load_array(reader, &dataset, keep, &(*arrays)[(*count)++], error));
  }
  return WAVESIM_OK;
}

static wavesim_status load_parts(const ws_reader *reader, int load, ws_checkpoint *checkpoint,
                                 wavesim_error *error) {
  ws_checkpoint_header header;
  WS_TRY(ws_reader_header(reader, &ws_checkpoint_format, &header, error));
  checkpoint->progress = (ws_result_progress){.step = header.step,
                                              .traces_hash = header.traces_hash,
                                              .snapshots_hash = header.snapshots_hash};
  memcpy(checkpoint->progress.run_id.text, header.run_id, sizeof header.run_id);
  checkpoint->numerics_version = (int)header.numerics_version;
  checkpoint->problem_hash = header.problem_hash;
  checkpoint->state_checksum = header.state_checksum;
  WS_TRY(ws_reader_load_text(reader, "/config", (char **)&checkpoint->config, error));
  WS_TRY(ws_reader_load_text(reader, "/notes", (char **)&checkpoint->notes, error));
  WS_TRY(load_arrays(reader, "/inputs", header.input_count, load & WS_LOAD_INPUTS,
                     &checkpoint->inputs, &checkpoint->input_count, error));
  return load_arrays(reader, "/state", header.field_count, load & WS_LOAD_FIELDS,
                     &checkpoint->fields, &checkpoint->field_count, error);
}

wavesim_status ws_checkpoint_load(const ws_reader *reader, int load, ws_checkpoint *checkpoint,
                                  wavesim_error *error) {
  *checkpoint = (ws_checkpoint){0};
  const wavesim_status status = load_parts(reader, load, checkpoint, error);
  if (status != WAVESIM_OK) ws_checkpoint_release(checkpoint);
  return status;
}

wavesim_status ws_checkpoint_read(const char *path, int load, ws_checkpoint *checkpoint,
                                  wavesim_error *error) {
  *checkpoint = (ws_checkpoint){0};
  ws_reader *reader = NULL;
  wavesim_status status = ws_reader_open(path, &reader, error);
  if (status == WAVESIM_OK) status = ws_checkpoint_load(reader, load, checkpoint, error);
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
