// The first stage: the files that a config names, as arrays.
#include <string.h>

#include "io/read/read.h"
#include "sim/model/draft.h"

// Where the entry of this name is, or belongs. A config names its files in nearly this order.
static int place_of(const ws_inputs *inputs, const char *name) {
  int low = 0;
  for (int high = inputs->count; low < high;) {
    const int middle = low + (high - low) / 2;
    if (strverscmp(inputs->list[middle].name, name) < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static bool is_named(const ws_inputs *inputs, int place, const char *name) {
  return place < inputs->count && strcmp(inputs->list[place].name, name) == 0;
}

const ws_array *ws_inputs_find(const ws_inputs *inputs, const char *name) {
  const int place = place_of(inputs, name);
  return is_named(inputs, place, name) ? &inputs->list[place].array : NULL;
}

// The room doubles whenever the count reaches a power of two.
static bool insert_at(ws_inputs *inputs, int place) {
  const size_t count = (size_t)inputs->count;
  ws_named_array *list = inputs->list;
  if ((count & (count - 1)) == 0) list = reallocarray(list, WS_MAX(2 * count, 1), sizeof *list);
  if (!list) return false;
  memmove(list + place + 1, list + place, (count - (size_t)place) * sizeof *list);
  inputs->list = list;
  inputs->count++;
  return true;
}

wavesim_status ws_inputs_put(ws_inputs *inputs, const char *name, ws_array array,
                             wavesim_error *error) {
  const int place = place_of(inputs, name);
  if (is_named(inputs, place, name)) {
    ws_array_release(&inputs->list[place].array);
  } else if (!insert_at(inputs, place)) {
    ws_array_release(&array);
    return WS_OUT_OF_MEMORY(error);
  }
  inputs->list[place] = (ws_named_array){name, array};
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

// Over rock, water and tissue, speed in m/s and density in kg/m^3 both peak between 900 and 9000.
static ws_input input_of(const ws_config *config, const ws_config_file *file) {
  ws_input input = {.path = file->path,
                    .format = file->format,
                    .dataset = file->dataset,
                    .fastest = file->fastest,
                    .sample_format = file->sample_format,
                    .byte_order = file->byte_order};
  if (file->check_spacing) input.spacing[0] = config->grid.dx, input.spacing[1] = config->grid.dy;
  const char *property = strrchr(file->key, '.');
  if (property && (strcmp(property, ".speed") == 0 || strcmp(property, ".density") == 0)) {
    input.usual_peak[0] = 900 / fabs(file->scale);
    input.usual_peak[1] = 9000 / fabs(file->scale);
  }
  return input;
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
    const ws_input input = input_of(config, file);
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

typedef struct {
  const ws_config *config;
  ws_inputs *inputs;
  ws_pool pool;
  int64_t size[2];
  ws_rows band;
} loader;

static wavesim_status read_file(const loader *work, const ws_config_file *file, ws_array *array,
                                wavesim_error *error) {
  const ws_input input = input_of(work->config, file);
  if (file->role == WS_FILE_WAVELET) return ws_read_wavelet(&input, array, error);
  if (file->role == WS_FILE_POSITIONS) return ws_read_positions(&input, array, error);
  return ws_read_map_band(&input, work->size[0], work->size[1], work->band.first, work->band.count,
                          array, error);
}

static wavesim_status load(void *context, const ws_config_file *file, wavesim_error *error) {
  loader *work = context;
  if (ws_inputs_find(work->inputs, file->key)) return WAVESIM_OK;
  WS_TRY(ws_pool_agree(&work->pool, WAVESIM_OK, error));
  ws_array array;
  WS_TRY(blame(file, read_file(work, file, &array, error), error));
  WS_TRY(ws_inputs_put(work->inputs, file->key, array, error));
  if (file->role != WS_FILE_MASK) return WAVESIM_OK;
  return blame(file, check_mask(file, &array, &work->pool, error), error);
}

// Positions are counted as they are read, so that too many are refused before all are in memory.
static wavesim_status load_all(loader *work, wavesim_error *error) {
  const ws_config *config = work->config;
  ws_point_counts counts;
  WS_TRY(ws_count_points(config, work->inputs, (ws_file_loader){load, work}, &counts, error));
  WS_TRY(find_size(config, work->inputs, work->size, &work->band, error));
  for (int64_t f = 0; f < config->file_count; f++) WS_TRY(load(work, config->files[f], error));
  return WAVESIM_OK;
}

wavesim_status ws_inputs_read(const ws_config *config, ws_inputs *inputs, wavesim_error *error) {
  loader work = {.config = config, .inputs = inputs, .pool.share = inputs->share};
  return ws_pool_agree(&work.pool, load_all(&work, error), error);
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
