// The first stage: the files that a config names, as arrays.
#include <string.h>

#include "io/read/read.h"
#include "sim/model/draft.h"

static ws_named_array *entry_named(const ws_inputs *inputs, const char *name) {
  for (int i = 0; i < inputs->count; i++) {
    if (strcmp(inputs->list[i].name, name) == 0) return &inputs->list[i];
  }
  return NULL;
}

const ws_array *ws_inputs_find(const ws_inputs *inputs, const char *name) {
  const ws_named_array *entry = entry_named(inputs, name);
  return entry ? &entry->array : NULL;
}

wavesim_status ws_inputs_put(ws_inputs *inputs, const char *name, ws_array array,
                             wavesim_error *error) {
  ws_named_array *entry = entry_named(inputs, name);
  if (entry) {
    ws_array_release(&entry->array);
  } else {
    ws_named_array *grown = realloc(inputs->list, ((size_t)inputs->count + 1) * sizeof *grown);
    if (!grown) {
      ws_array_release(&array);
      return WS_OUT_OF_MEMORY(error);
    }
    inputs->list = grown;
    entry = &grown[inputs->count++];
  }
  *entry = (ws_named_array){name, array};
  return WAVESIM_OK;
}

void ws_inputs_release(ws_inputs *inputs) {
  for (int i = 0; i < inputs->count; i++) ws_array_release(&inputs->list[i].array);
  free(inputs->list);
  *inputs = (ws_inputs){0};
}

bool ws_input_is_map(const char *name) {
  return strncmp(name, "medium.", 7) == 0 || strncmp(name, "initial.", 8) == 0;
}

void ws_grid_size(const ws_config *config, const ws_inputs *inputs, int64_t size[2]) {
  size[0] = config->grid.nx;
  size[1] = config->grid.ny;
  for (int i = 0; i < inputs->count; i++) {
    if (!ws_input_is_map(inputs->list[i].name)) continue;
    if (size[0] == 0) size[0] = inputs->list[i].array.columns;
    if (size[1] == 0) size[1] = inputs->list[i].array.rows;
  }
}

static ws_input input_of(const ws_config_file *file) {
  return (ws_input){file->path,    file->format,        file->dataset,
                    file->fastest, file->sample_format, file->byte_order};
}

static wavesim_status blame(const ws_config_file *file, wavesim_status status,
                            wavesim_error *error) {
  if (status != WAVESIM_BAD_INPUT) return status;
  return WS_REJECT(error, file->origin, "file", "%s", error->message);
}

// From the headers alone, so that maps which cannot fit are never loaded.
static wavesim_status find_size(const ws_config *config, const ws_inputs *inputs, int64_t size[2],
                                wavesim_error *error) {
  ws_grid_size(config, inputs, size);
  int maps = 0;
  for (int64_t f = 0; f < config->file_count; f++) {
    const ws_config_file *file = config->files[f];
    if (!ws_input_is_map(file->key) || ws_inputs_find(inputs, file->key)) continue;
    const ws_input input = input_of(file);
    WS_TRY(blame(file, ws_read_map_shape(&input, &size[0], &size[1], error), error));
    maps++;
  }
  if (maps > 0 && (size[0] == 0 || size[1] == 0)) {
    return WS_REJECT(error, config->grid.origin, "nx",
                     "is needed, or else ny: a raw file does not know its shape");
  }
  return ws_require_memory(config, (double)size[0] * (double)size[1] * maps * sizeof(float), error);
}

static wavesim_status read_file(const ws_config_file *file, const int64_t size[2], ws_array *array,
                                wavesim_error *error) {
  const ws_input input = input_of(file);
  if (file->role == WS_FILE_WAVELET) return ws_read_wavelet(&input, array, error);
  if (file->role == WS_FILE_POSITIONS) return ws_read_positions(&input, array, error);
  WS_TRY(ws_read_map(&input, size[0], size[1], array, error));
  for (int64_t cell = 0; file->role == WS_FILE_MASK && cell < ws_array_count(array); cell++) {
    if (!isnan(ws_array_get(array, cell))) continue;
    ws_array_release(array);
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s: the mask is NaN at node (%lld, %lld)", file->path,
                   (long long)(cell % size[0]), (long long)(cell / size[0]));
  }
  return WAVESIM_OK;
}

wavesim_status ws_inputs_read(const ws_config *config, ws_inputs *inputs, wavesim_error *error) {
  int64_t size[2];
  WS_TRY(find_size(config, inputs, size, error));
  for (int64_t f = 0; f < config->file_count; f++) {
    const ws_config_file *file = config->files[f];
    if (ws_inputs_find(inputs, file->key)) continue;
    ws_array array;
    WS_TRY(blame(file, read_file(file, size, &array, error), error));
    WS_TRY(ws_inputs_put(inputs, file->key, array, error));
  }
  return WAVESIM_OK;
}
