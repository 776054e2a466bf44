// wavesim info: what a result or checkpoint holds, and whether it is intact.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "io/checkpoint_format.h"
#include "io/result_format.h"
#include "sim/cli/command.h"

// The description is built as JSON, and printed from that when text is wanted.
typedef struct {
  json_t *facts, *datasets;
  json_t *shots;  // the progress of each, in a whole survey
  int failed;     // non-zero once an allocation has failed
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

// `written` counts along its first axis.
static void add_dataset(description *file, const ws_dataset *dataset, int64_t written) {
  if (dataset->rank == 0 || ws_dataset_bytes(dataset) == 0) return;
  json_t *shape = json_array();
  for (int axis = 0; axis < dataset->rank; axis++) {
    file->failed |= json_array_append_new(shape, json_integer(dataset->shape[axis]));
  }
  file->failed |= json_object_set_new(
      file->datasets, dataset->name,
      json_pack("{s:o, s:s, s:I}", "shape", shape, "type",
                dataset->size == 4 ? "float32" : "float64", "written", (json_int_t)written));
}

static json_t *progress_as_json(const ws_result_contents *run) {
  json_t *checksum = ws_shot_has_planes(run) && run->header.shots > 0
                         ? ws_json_hex(run->commit.state_checksum)
                         : NULL;
  json_t *changed_at = ws_has_changed_numerics(run) ? json_integer(run->numerics_changed_at) : NULL;
  return json_pack("{s:I, s:I, s:b, s:o*, s:o*}", "steps_done", (json_int_t)run->commit.step,
                   "samples_corrected", (json_int_t)run->correction.samples, "finished",
                   ws_shot_is_finished(run), "state_checksum", checksum, "numerics_changed_at",
                   changed_at);
}

// A single run, or one shot of a survey.
static wavesim_status describe_run(const ws_reader *reader, const ws_result_contents *run,
                                   description *file, wavesim_error *error) {
  file->failed |= json_object_update_new(file->facts, progress_as_json(run));
  for (int i = 0; i < WS_OUTPUTS; i++) {
    const ws_dataset *dataset = &run->datasets.output[i];
    if (dataset->rank == 0 || ws_dataset_bytes(dataset) == 0) continue;
    add_dataset(file, dataset,
                run->commit.rows[i] / (ws_dataset_rows(dataset) / dataset->shape[0]));
  }
  WS_TRY(ws_shot_verify(reader, run, error));
  return ws_reader_verify_constants(reader, error);
}

static wavesim_status describe_survey(const ws_reader *reader, const ws_result_contents *whole,
                                      description *file, wavesim_error *error) {
  int64_t finished = 0, complete[WS_OUTPUTS] = {0};
  file->shots = json_array();
  if (!file->shots) return WS_OUT_OF_MEMORY(error);
  for (int shot = 0; shot < whole->header.shots; shot++) {
    ws_result_contents run;
    WS_TRY(ws_shot_read(reader, whole, shot, &run, error));
    file->failed |= json_array_append_new(file->shots, progress_as_json(&run));
    finished += ws_shot_is_finished(&run);
    for (int i = 0; i < WS_OUTPUTS; i++) {
      complete[i] += run.commit.rows[i] == ws_dataset_rows(&run.datasets.output[i]);
    }
  }
  add(file, "shots_finished", json_integer(finished));
  add(file, "finished", json_boolean(finished == whole->header.shots));
  for (int i = 0; i < WS_OUTPUTS; i++) add_dataset(file, &whole->datasets.output[i], complete[i]);
  return ws_result_verify(reader, whole, error);
}

static wavesim_status describe_result(const ws_reader *reader, int64_t shot, description *file,
                                      wavesim_error *error) {
  ws_result_contents whole, run;
  WS_TRY(ws_result_read(reader, &whole, error));
  if (shot >= 0) WS_TRY(ws_shot_check(reader, &whole.header, shot, error));
  add_header(file, ws_reader_version(reader, &ws_result_format), &whole.header);
  if (shot < 0 && whole.header.shots > 0) return describe_survey(reader, &whole, file, error);
  if (shot >= 0) add(file, "shot", json_integer(shot));
  WS_TRY(ws_shot_read(reader, &whole, (int)shot, &run, error));
  return describe_run(reader, &run, file, error);
}

static wavesim_status add_group(const ws_reader *reader, const char *group, int64_t count,
                                description *file, wavesim_error *error) {
  for (int64_t i = 0; i < count; i++) {
    ws_dataset dataset;
    WS_TRY(ws_reader_member(reader, group, i, &dataset, error));
    add_dataset(file, &dataset, dataset.shape[0]);
  }
  return WAVESIM_OK;
}

static wavesim_status describe_checkpoint(const ws_reader *reader, int64_t shot, description *file,
                                          wavesim_error *error) {
  if (shot >= 0)
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "--shot is for a survey, not a checkpoint");
  ws_checkpoint_header header;
  WS_TRY(ws_reader_header(reader, &ws_checkpoint_format, &header, error));
  add_header(file, &ws_checkpoint_format, &header);
  WS_TRY(add_group(reader, "/inputs", header.input_count, file, error));
  WS_TRY(add_group(reader, "/state", header.field_count, file, error));
  ws_checkpoint checkpoint;
  WS_TRY(ws_checkpoint_verify(reader, &checkpoint, error));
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

static void print_dataset(const char *name, const json_t *dataset, bool by_shots) {
  const json_t *shape = json_object_get(dataset, "shape");
  printf("%-20s %s", name, json_string_value(json_object_get(dataset, "type")));
  for (size_t axis = 0; axis < json_array_size(shape); axis++) {
    printf("[%" JSON_INTEGER_FORMAT "]", json_integer_value(json_array_get(shape, axis)));
  }
  const json_int_t written = json_integer_value(json_object_get(dataset, "written"));
  const bool partly = written < json_integer_value(json_array_get(shape, 0));
  if (partly && by_shots) {
    printf(", complete in %" JSON_INTEGER_FORMAT " of its shots", written);
  } else if (written == 0) {
    printf(", not written yet");
  } else if (partly) {
    printf(", the first %" JSON_INTEGER_FORMAT " written", written);
  }
  putchar('\n');
}

// A shot's step, or INT64_MAX if it is finished.
static json_int_t stage_of(const json_t *shots, size_t shot) {
  const json_t *progress = json_array_get(shots, shot);
  if (json_is_true(json_object_get(progress, "finished"))) return INT64_MAX;
  return json_integer_value(json_object_get(progress, "steps_done"));
}

// One line for each range of shots that are at the same stage.
static void print_shots(const json_t *shots) {
  for (size_t first = 0, end = 0; first < json_array_size(shots); first = end) {
    const json_int_t stage = stage_of(shots, first);
    while (end < json_array_size(shots) && stage_of(shots, end) == stage) end++;
    char label[64];
    snprintf(label, sizeof label, "shots %zu to %zu", first, end - 1);
    if (end - first == 1) snprintf(label, sizeof label, "shot %zu", first);
    if (stage < 0 || stage == INT64_MAX) {
      printf("%-20s %s\n", label, stage < 0 ? "not begun" : "finished");
    } else {
      printf("%-20s at step %" JSON_INTEGER_FORMAT "\n", label, stage);
    }
  }
}

static void print_description(const description *file, bool intact) {
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(file->facts, key, value) print_fact(key, value);
  print_shots(file->shots);
  json_object_foreach(file->datasets, key, value) print_dataset(key, value, file->shots != NULL);
  printf("%-20s %s\n", "checksums", intact ? "all verified" : "FAILED");
}

static wavesim_status describe(const ws_call *call, const ws_reader *reader, wavesim_error *error) {
  description file = {.facts = json_object(), .datasets = json_object()};
  const int64_t shot = ws_given_whole(call, "shot", -1);
  wavesim_status status = ws_reader_is(reader, &ws_checkpoint_format)
                              ? describe_checkpoint(reader, shot, &file, error)
                              : describe_result(reader, shot, &file, error);
  if (call->json) {
    file.failed |= json_object_update(call->json, file.facts);
    file.failed |= json_object_set(call->json, "datasets", file.datasets);
    if (file.shots) file.failed |= json_object_set(call->json, "shot_progress", file.shots);
  } else if (json_object_size(file.facts) > 0 && !file.failed) {
    print_description(&file, status == WAVESIM_OK);
  }
  json_decref(file.facts);
  json_decref(file.datasets);
  json_decref(file.shots);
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
        (const ws_option[]){{"config", WS_FLAG, NULL, "print only the config, as it was run"},
                            {"shot", WS_WHOLE, "N", "only this shot of a survey, counted from 0"},
                            WS_OPTION_JSON,
                            {0}},
    .run = info,
};
