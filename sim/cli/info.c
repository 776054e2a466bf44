// wavesim info: what a result or checkpoint holds, and whether it is sound.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "io/checkpoint_format.h"
#include "io/result_format.h"
#include "sim/cli/cli.h"

// The description is built as JSON, and printed from that when text is wanted.
typedef struct {
  json_t *facts, *datasets;
  int failed;  // to allocate
} description;

static void add(description *file, const char *key, json_t *value) {
  file->failed |= json_object_set_new(file->facts, key, value);
}

static json_t *attribute_as_json(const ws_attribute *attribute, const void *header) {
  const void *value = (const char *)header + attribute->offset;
  if (attribute->kind == WS_STRING) return ws_json_text(value);
  if (attribute->kind == WS_REAL) return ws_json_number(*(const double *)value);
  if (attribute->kind == WS_UNSIGNED) return ws_json_hex(*(const uint64_t *)value);
  return json_integer(*(const int64_t *)value);
}

static void add_header(description *file, const ws_format *format, const void *header) {
  add(file, "format", json_string(format->name));
  add(file, "format_version", json_integer(format->version));
  for (size_t i = 0; i < format->attribute_count; i++) {
    add(file, format->attributes[i].name, attribute_as_json(&format->attributes[i], header));
  }
}

// `rows` of it have been written.
static void add_dataset(description *file, const ws_dataset *dataset, int64_t rows) {
  if (dataset->rank == 0 || ws_dataset_bytes(dataset) == 0) return;
  json_t *shape = json_array();
  for (int axis = 0; axis < dataset->rank; axis++) {
    file->failed |= json_array_append_new(shape, json_integer(dataset->shape[axis]));
  }
  const int64_t written = rows / (ws_dataset_rows(dataset) / dataset->shape[0]);
  file->failed |= json_object_set_new(
      file->datasets, dataset->name,
      json_pack("{s:o, s:s, s:I}", "shape", shape, "type",
                dataset->size == 4 ? "float32" : "float64", "written", (json_int_t)written));
}

static wavesim_status describe_result(const ws_reader *reader, description *file,
                                      wavesim_error *error) {
  ws_result_contents run;
  WS_TRY(ws_result_read(reader, &run, error));
  add_header(file, &ws_result_format, &run.header);
  add(file, "steps_done", json_integer(run.commit.step));
  const bool has_final = run.commit.rows[WS_SERIES + WS_RESULT_FINAL] > 0;
  add(file, "finished", json_boolean(run.commit.step == run.header.steps && has_final));
  for (int i = 0; i < WS_OUTPUTS; i++)
    add_dataset(file, &run.datasets.output[i], run.commit.rows[i]);
  return ws_result_verify(reader, &run, error);
}

static wavesim_status add_group(const ws_reader *reader, const char *group, int64_t count,
                                description *file, wavesim_error *error) {
  for (int64_t i = 0; i < count; i++) {
    ws_dataset dataset;
    WS_TRY(ws_reader_member(reader, group, i, &dataset, error));
    add_dataset(file, &dataset, ws_dataset_rows(&dataset));
  }
  return WAVESIM_OK;
}

static wavesim_status describe_checkpoint(const ws_reader *reader, description *file,
                                          wavesim_error *error) {
  ws_checkpoint_header header;
  WS_TRY(ws_reader_header(reader, &ws_checkpoint_format, &header, error));
  add_header(file, &ws_checkpoint_format, &header);
  WS_TRY(add_group(reader, "/inputs", header.input_count, file, error));
  WS_TRY(add_group(reader, "/state", header.field_count, file, error));
  ws_checkpoint checkpoint;
  WS_TRY(ws_checkpoint_load(reader, 0, &checkpoint, error));
  ws_checkpoint_release(&checkpoint);
  return WAVESIM_OK;
}

static void print_fact(const char *key, const json_t *value) {
  printf("%-20s ", key);
  if (json_is_string(value)) {
    puts(json_string_value(value));
  } else if (json_is_integer(value)) {
    printf("%" JSON_INTEGER_FORMAT "\n", json_integer_value(value));
  } else if (json_is_real(value)) {
    puts(ws_number_to_text(json_real_value(value)).text);
  } else {
    puts(json_is_true(value) ? "yes" : "no");
  }
}

static void print_dataset(const char *name, const json_t *dataset) {
  const json_t *shape = json_object_get(dataset, "shape");
  printf("%-20s %s", name, json_string_value(json_object_get(dataset, "type")));
  for (size_t axis = 0; axis < json_array_size(shape); axis++) {
    printf("[%" JSON_INTEGER_FORMAT "]", json_integer_value(json_array_get(shape, axis)));
  }
  const json_int_t written = json_integer_value(json_object_get(dataset, "written"));
  if (written == 0) {
    printf(", not written yet");
  } else if (written < json_integer_value(json_array_get(shape, 0))) {
    printf(", the first %" JSON_INTEGER_FORMAT " written", written);
  }
  putchar('\n');
}

static void print_description(const description *file, bool sound) {
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(file->facts, key, value) print_fact(key, value);
  json_object_foreach(file->datasets, key, value) print_dataset(key, value);
  printf("%-20s %s\n", "checksums", sound ? "all verified" : "FAILED");
}

static wavesim_status describe(const ws_call *call, const ws_reader *reader, wavesim_error *error) {
  description file = {json_object(), json_object(), 0};
  wavesim_status status = ws_reader_is(reader, &ws_checkpoint_format)
                              ? describe_checkpoint(reader, &file, error)
                              : describe_result(reader, &file, error);
  if (call->json) {
    file.failed |= json_object_update(call->json, file.facts);
    file.failed |= json_object_set(call->json, "datasets", file.datasets);
  } else if (json_object_size(file.facts) > 0 && !file.failed) {
    print_description(&file, status == WAVESIM_OK);
  }
  json_decref(file.facts);
  json_decref(file.datasets);
  return file.failed ? WS_OUT_OF_MEMORY(error) : status;
}

static wavesim_status show_config(const ws_call *call, const ws_reader *reader,
                                  wavesim_error *error) {
  char *config = NULL;
  if (!ws_reader_has(reader, "/config")) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s holds no config", ws_reader_path(reader));
  }
  WS_TRY(ws_reader_load_text(reader, "/config", &config, error));
  if (!call->json) fputs(config, stdout);
  const bool failed = call->json && json_object_set_new(call->json, "config", ws_json_text(config));
  free(config);
  return failed ? WS_OUT_OF_MEMORY(error) : WAVESIM_OK;
}

static wavesim_status info(const ws_call *call, wavesim_error *error) {
  ws_reader *reader = NULL;
  WS_TRY(ws_reader_open(call->operands[0], &reader, error));
  const wavesim_status status =
      ws_given(call, "config") ? show_config(call, reader, error) : describe(call, reader, error);
  ws_reader_close(reader);
  return status;
}

const ws_command ws_info_command = {
    .name = "info",
    .usage = "FILE",
    .summary = "Describe a result or checkpoint and verify its checksums",
    .details = "A damaged file gives exit code 1. A result may still be being written.",
    .operand_count = 1,
    .options =
        (const ws_option[]){
            {"config", WS_FLAG, NULL, "print only the config, as it was run"}, WS_OPTION_JSON, {0}},
    .run = info,
};
