#include "sim/run/checkpoint_contents.h"

#include <string.h>

#include "sim/model/room_sums.h"
#include "sim/run/json.h"

ws_array ws_field_array(const ws_field *field) {
  return (ws_array){.type = (ws_array_type)field->precision,
                    .rows = (int64_t)field->shots * field->whole_height,
                    .columns = field->whole_width};
}

// Only a problem without ghost rows has several shots, so the rows are consecutive.
ws_checkpoint_band ws_field_band(const ws_field *field, void *data) {
  const size_t row_bytes = (size_t)field->width * field->precision;
  return (ws_checkpoint_band){.name = field->name,
                              .first = field->whole_first,
                              .count = (int64_t)field->shots * field->own_rows,
                              .rows = (char *)data + field->own_first * row_bytes};
}

static const char room_sums[] = "room_sums";  // the name of their array and of their notes

ws_named_array ws_room_sums_array(const ws_room_sums *sums) {
  return (ws_named_array){room_sums,
                          {.type = (ws_array_type)WS_FLOAT64, .rows = sums->count, .columns = 2}};
}

ws_checkpoint_band ws_room_sums_band(const ws_room_sums *sums) {
  return (ws_checkpoint_band){.name = room_sums, .count = sums->count, .rows = sums->row};
}

wavesim_status ws_room_sums_read(const char *path, const ws_checkpoint *checkpoint,
                                 ws_room_sums *sums, wavesim_error *error) {
  ws_notes notes;
  WS_TRY(ws_notes_read(checkpoint->notes, &notes, error));
  int64_t count = 0;
  for (int i = 0; i < checkpoint->field_count; i++) {
    const ws_array *array = &checkpoint->fields[i].array;
    if (strcmp(checkpoint->fields[i].name, room_sums) != 0) continue;
    if (array->type != (ws_array_type)WS_FLOAT64 || array->columns != 2) {
      return WS_FAIL(error, WAVESIM_BAD_INPUT, "the checkpoint's %s has the wrong shape",
                     room_sums);
    }
    count = array->rows;
  }
  WS_TRY(ws_room_sums_copy(&notes.sums, count, sums, error));
  const ws_checkpoint_band band = ws_room_sums_band(sums);
  return count > 0 ? ws_checkpoint_read_bands(path, &band, 1, error) : WAVESIM_OK;
}

static const char velocities[] = "receiver_velocities";

ws_named_array ws_integrals_array(const ws_integrals *integrals) {
  return (ws_named_array){velocities,
                          {.type = WS_ARRAY_FLOAT64,
                           .rows = integrals->count,
                           .columns = sizeof(ws_integral) / sizeof(double)}};
}

ws_checkpoint_band ws_integrals_band(const ws_integrals *integrals) {
  return (ws_checkpoint_band){.name = velocities, .count = integrals->count, .rows = integrals->at};
}

// They are read twice, so that the seal is of numbers that have matched the file's hashes.
wavesim_status ws_integrals_read(const char *path, const ws_checkpoint *checkpoint,
                                 ws_integrals *integrals, wavesim_error *error) {
  if (!integrals->at) return WAVESIM_OK;
  const ws_array wanted = ws_integrals_array(integrals).array;
  const ws_checkpoint_band band = ws_integrals_band(integrals);
  for (int i = 0; i < checkpoint->field_count; i++) {
    const ws_array *array = &checkpoint->fields[i].array;
    if (strcmp(checkpoint->fields[i].name, velocities) != 0 || array->type != wanted.type ||
        array->rows != wanted.rows || array->columns != wanted.columns) {
      continue;
    }
    WS_TRY(ws_checkpoint_read_bands(path, &band, 1, error));
    ws_integrals_seal(integrals);
    return ws_checkpoint_read_bands(path, &band, 1, error);
  }
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "the checkpoint lacks the receivers' velocities");
}

static bool add_room_sums(json_t *root, const ws_room_sums *sums) {
  json_t *group =
      json_pack("{s:I, s:o}", "step", (json_int_t)sums->step, "seal", ws_json_hex(sums->seal));
  return json_object_set_new(root, room_sums, group) == 0;
}

static ws_room_sums read_room_sums(const json_t *root) {
  const json_t *group = json_object_get(root, room_sums);
  const char *seal = json_string_value(json_object_get(group, "seal"));
  if (!seal) return (ws_room_sums){0};
  return (ws_room_sums){.are_known = true,
                        .step = json_integer_value(json_object_get(group, "step")),
                        .seal = strtoull(seal, NULL, 16)};
}

static bool add_sentinel(json_t *root, const ws_sentinel *sentinel, const double *values) {
  json_t *group = json_object();
  bool is_complete = json_object_set_new(root, sentinel->name, group) == 0;
  for (int i = 0; is_complete && i < WS_MAX_NOTES && sentinel->notes[i]; i++) {
    is_complete = json_object_set_new(group, sentinel->notes[i], json_real(values[i])) == 0;
  }
  return is_complete;
}

// Jansson can drop text silently if one of its own buffers fails to grow, so it is given ours.
wavesim_status ws_notes_write(const ws_notes *notes, char text[WS_NOTES_BYTES],
                              wavesim_error *error) {
  json_t *root = json_pack("{s:i, s:o}", "version", 1, "initial_checksum",
                           ws_json_hex(notes->initial_checksum));
  bool is_complete = root && (!notes->sums.are_known || add_room_sums(root, &notes->sums));
  for (int s = 0; is_complete && s < WS_SENTINELS; s++) {
    if (!notes->sentinels.is_present[s]) continue;
    is_complete = add_sentinel(root, ws_sentinel_table[s], notes->sentinels.value[s]);
  }
  const size_t length = is_complete ? json_dumpb(root, text, WS_NOTES_BYTES, JSON_COMPACT) : 0;
  json_decref(root);
  if (length == 0 || length >= WS_NOTES_BYTES) return WS_OUT_OF_MEMORY(error);
  text[length] = '\0';
  return WAVESIM_OK;
}

static bool read_sentinel(const json_t *root, const ws_sentinel *sentinel, double *values) {
  const json_t *group = json_object_get(root, sentinel->name);
  for (int i = 0; i < WS_MAX_NOTES && sentinel->notes[i]; i++) {
    const json_t *value = json_object_get(group, sentinel->notes[i]);
    if (!json_is_number(value)) return false;
    values[i] = json_number_value(value);
  }
  return group != NULL;
}

wavesim_status ws_notes_read(const char *text, ws_notes *notes, wavesim_error *error) {
  json_t *root = json_loads(text, 0, NULL);
  const char *checksum = json_string_value(json_object_get(root, "initial_checksum"));
  if (checksum) notes->initial_checksum = strtoull(checksum, NULL, 16);
  for (int s = 0; s < WS_SENTINELS; s++) {
    notes->sentinels.is_present[s] =
        read_sentinel(root, ws_sentinel_table[s], notes->sentinels.value[s]);
  }
  notes->sums = read_room_sums(root);
  json_decref(root);
  if (checksum) return WAVESIM_OK;
  // The text has passed its hash, and Jansson can report a failed allocation as bad syntax.
  return WS_FAIL(error, WAVESIM_FAULT,
                 "cannot read the checkpoint's notes: out of memory, or not written by wavesim");
}
