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

wavesim_status ws_inputs_check_output(const ws_config *config, const char *output,
                                      wavesim_error *error) {
  bool is_input = false;
  for (int64_t f = 0; f < config->file_count; f++) {
    is_input |= ws_same_file(output, config->files[f]->path);
  }
  for (const ws_included *file = config->included; file; file = file->next) {
    is_input |= ws_same_file(output, file->path);
  }
  if (!is_input) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s is an input of this config; choose another output",
                 output);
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
    if (size[1] == 0) size[1] = ws_array_whole_rows(&inputs->list[i].array);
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

static wavesim_status find_band(const ws_config *config, const ws_inputs *inputs, int64_t ny,
                                ws_rows *band, wavesim_error *error) {
  ws_slab slab;
  WS_TRY(ws_slab_cut(config, (int)WS_MIN(ny, 1 << 30), inputs->share, &slab, error));
  *band = ws_slab_band(&slab);
  return WAVESIM_OK;
}

// From the headers alone, so that maps which cannot fit are never loaded.
static wavesim_status find_size(const ws_config *config, const ws_inputs *inputs, int64_t size[2],
                                ws_rows *band, wavesim_error *error) {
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
  WS_TRY(find_band(config, inputs, size[1], band, error));
  return ws_require_memory(config, (double)size[0] * band->count * maps * sizeof(float), error);
}

// Of ranks that find a NaN, the one with the first speaks.
static wavesim_status check_mask(const ws_config_file *file, const ws_array *mask, ws_pool *pool,
                                 wavesim_error *error) {
  const int64_t cells = ws_array_whole_rows(mask) * mask->columns;
  int64_t first = cells;
  for (int64_t index = 0; index < ws_array_count(mask); index++) {
    if (!isnan(ws_array_get(mask, index))) continue;
    first = WS_MIN(first, (mask->first_row * mask->columns + index) % cells);
  }
  if (first == cells) return WAVESIM_OK;
  pool->order = first;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s: the mask is NaN at node (%lld, %lld)", file->path,
                 (long long)(first % mask->columns), (long long)(first / mask->columns));
}

static wavesim_status read_file(const ws_config_file *file, const int64_t size[2], ws_rows band,
                                ws_array *array, wavesim_error *error) {
  const ws_input input = input_of(file);
  if (file->role == WS_FILE_WAVELET) return ws_read_wavelet(&input, array, error);
  if (file->role == WS_FILE_POSITIONS) return ws_read_positions(&input, array, error);
  return ws_read_map_band(&input, size[0], size[1], band.first, band.count, array, error);
}

static wavesim_status read_files(const ws_config *config, ws_inputs *inputs, ws_pool *pool,
                                 wavesim_error *error) {
  int64_t size[2];
  ws_rows band;
  WS_TRY(find_size(config, inputs, size, &band, error));
  for (int64_t f = 0; f < config->file_count; f++) {
    const ws_config_file *file = config->files[f];
    if (ws_inputs_find(inputs, file->key)) continue;
    WS_TRY(ws_pool_agree(pool, WAVESIM_OK, error));
    ws_array array;
    WS_TRY(blame(file, read_file(file, size, band, &array, error), error));
    WS_TRY(ws_inputs_put(inputs, file->key, array, error));
    if (file->role != WS_FILE_MASK) continue;
    WS_TRY(blame(file, check_mask(file, ws_inputs_find(inputs, file->key), pool, error), error));
  }
  return WAVESIM_OK;
}

wavesim_status ws_inputs_read(const ws_config *config, ws_inputs *inputs, wavesim_error *error) {
  ws_pool pool = {.share = inputs->share};
  return ws_pool_agree(&pool, read_files(config, inputs, &pool, error), error);
}

// In a ring the band may go on at the top, which makes a second piece.
static wavesim_status restore_input(const char *path, const ws_named_array *listed, ws_rows band,
                                    ws_inputs *inputs, wavesim_error *error) {
  const ws_array *whole = &listed->array;
  ws_array array;
  WS_TRY(ws_array_allocate(&array, whole->type, band.count, whole->columns, error));
  array.rate = whole->rate;
  array.first_row = band.first;
  array.whole_rows = band.count < whole->rows ? whole->rows : 0;
  const int64_t to_bottom = WS_MIN(band.count, whole->rows - band.first);
  const ws_checkpoint_band pieces[2] = {
      {true, listed->name, band.first, to_bottom, array.data},
      {true, listed->name, 0, band.count - to_bottom,
       (char *)array.data + to_bottom * array.columns * array.type},
  };
  WS_TRY(ws_inputs_put(inputs, listed->name, array, error));
  return ws_checkpoint_read_bands(path, pieces, 1 + (to_bottom < band.count), error);
}

static wavesim_status restore_inputs(const ws_config *config, const char *path,
                                     const ws_checkpoint *listed, ws_inputs *inputs,
                                     wavesim_error *error) {
  int64_t size[2];
  ws_rows band;
  ws_grid_size(config, &(ws_inputs){.count = listed->input_count, .list = listed->inputs}, size);
  WS_TRY(find_band(config, inputs, size[1], &band, error));
  for (int i = 0; i < listed->input_count; i++) {
    const ws_named_array *input = &listed->inputs[i];
    const bool is_cut = ws_input_is_map(input->name) && input->array.rows == size[1];
    const ws_rows rows = is_cut ? band : (ws_rows){0, (int)input->array.rows};
    WS_TRY(restore_input(path, input, rows, inputs, error));
  }
  return WAVESIM_OK;
}

wavesim_status ws_inputs_restore(const ws_config *config, const char *path,
                                 const ws_checkpoint *listed, ws_inputs *inputs,
                                 wavesim_error *error) {
  ws_pool pool = {.share = inputs->share};
  return ws_pool_agree(&pool, restore_inputs(config, path, listed, inputs, error), error);
}

ws_checkpoint_band ws_model_input_band(const ws_model *model, int index) {
  const ws_draft *draft = model->draft;
  const ws_named_array *input = &draft->inputs->list[index];
  const ws_array *array = &input->array;
  if (!ws_input_is_map(input->name)) {
    const int64_t rows = draft->pool.share.rank == 0 ? array->rows : 0;
    return (ws_checkpoint_band){true, input->name, 0, rows, array->data};
  }
  const ws_rows own = ws_slab_user_rows(&draft->slab);
  char *rows = (char *)array->data + ws_array_row_start(array, own.first) * array->type;
  return (ws_checkpoint_band){true, input->name, own.first, own.count, rows};
}
