#include "sim/setup/inputs.h"

#include <math.h>
#include <string.h>

#include "base/machine.h"
#include "io/read/read.h"
#include "sim/model/memory.h"

const char *const ws_replaceable_maps[WS_REPLACEABLE_MAPS] = {
    [WS_SPEED] = "medium.speed",
    [WS_DENSITY] = "medium.density",
    [WS_Q] = "medium.q",
    [WS_ATTENUATION] = "medium.attenuation",
    [WS_PROPERTIES] = "initial.pressure",
};

static int add_entry(ws_inputs *inputs, const char *name, ws_array_role role, const char *path) {
  const int index = inputs->count++;
  inputs->list[index].name = name;
  inputs->arrays[index] = (ws_spec_array){role, path, &inputs->list[index].array};
  inputs->spec.array_count = inputs->count;
  return index;
}

// Makes an empty entry for each of the config's files.
static wavesim_status list_files(ws_inputs *inputs, const ws_config *config, wavesim_error *error) {
  const size_t room = (size_t)config->file_count + WS_REPLACEABLE_MAPS;
  inputs->list = calloc(room, sizeof *inputs->list);
  inputs->arrays = calloc(room, sizeof *inputs->arrays);
  if (!inputs->list || !inputs->arrays) return WS_OUT_OF_MEMORY(error);
  inputs->spec = config->spec;
  inputs->spec.arrays = inputs->arrays;
  for (int64_t f = 0; f < config->file_count; f++) {
    const ws_config_file *file = config->files[f];
    add_entry(inputs, file->key, file->role, file->path);
  }
  return WAVESIM_OK;
}

// Makes a replaceable map refer to an array, and returns that array.
static ws_array *replace_map(ws_inputs *inputs, int which) {
  ws_spec *spec = &inputs->spec;
  ws_spec_map *map =
      which < WS_PROPERTIES ? &spec->medium.property[which] : &spec->initial.pressure;
  if (map->kind != WS_MAP_ARRAY) {
    const int index = add_entry(inputs, ws_replaceable_maps[which], WS_ROLE_MAP, NULL);
    *map = (ws_spec_map){.kind = WS_MAP_ARRAY, .array = index, .scale = 1.0};
  }
  return &inputs->list[map->array].array;
}

// The first map whose shape is known supplies a size that the config leaves out.
static void take_grid_size(ws_inputs *inputs) {
  for (int i = 0; i < inputs->count; i++) {
    if (!ws_role_covers_grid(inputs->arrays[i].role)) continue;
    const ws_array *array = &inputs->list[i].array;
    if (inputs->spec.grid.nx == 0) inputs->spec.grid.nx = array->columns;
    if (inputs->spec.grid.ny == 0) inputs->spec.grid.ny = ws_array_whole_rows(array);
  }
}

// Arrays from a checkpoint or a caller have not been through a reader's checks.
static wavesim_status check_shapes(const ws_inputs *inputs, const ws_config *config,
                                   wavesim_error *error) {
  const ws_spec *spec = &inputs->spec;
  for (int64_t f = 0; f < config->file_count; f++) {
    const ws_config_file *file = config->files[f];
    const ws_array *array = &inputs->list[f].array;
    if (ws_array_count(array) < 1 ||
        (!ws_role_covers_grid(file->role) && array->type != WS_ARRAY_FLOAT64) ||
        (file->role == WS_ROLE_POSITIONS && array->columns != 2) ||
        (file->role == WS_ROLE_TRACE_HEADERS && array->columns != WS_HEADER_COLUMNS)) {
      return WS_REJECT(error, file->origin, "file", "the contents of %s are missing", file->path);
    }
  }
  for (int i = 0; i < inputs->count; i++) {
    if (!ws_role_covers_grid(inputs->arrays[i].role)) continue;
    const int64_t rows = ws_array_whole_rows(&inputs->list[i].array);
    const int64_t columns = inputs->list[i].array.columns;
    if (columns == spec->grid.nx && rows == spec->grid.ny) continue;
    return WS_REJECT(error, spec->grid.origin, NULL,
                     "has nx = %lld and ny = %lld, but %s has %lld columns and %lld rows",
                     (long long)spec->grid.nx, (long long)spec->grid.ny, inputs->list[i].name,
                     (long long)columns, (long long)rows);
  }
  return WAVESIM_OK;
}

// ---- From files

typedef struct {
  const ws_config *config;
  ws_inputs *inputs;
  ws_ranks *ranks;
  ws_rows band;
} file_loader;

static ws_input reader_options(const ws_spec *spec, const ws_config_file *file) {
  ws_input input = {.path = file->path,
                    .format = file->format,
                    .dataset = file->dataset,
                    .fastest = file->fastest,
                    .sample_format = file->sample_format,
                    .byte_order = file->byte_order,
                    .has_shot = file->has_shot,
                    .shot = file->shot,
                    .for_array = file->for_array,
                    .transpose = file->transpose,
                    .usual_peak = {file->usual_peak[0], file->usual_peak[1]}};
  if (file->check_spacing) input.spacing[0] = spec->grid.dx, input.spacing[1] = spec->grid.dy;
  return input;
}

// Puts the setting that names the file in front of a reader's refusal.
static wavesim_status cite(const ws_config_file *file, wavesim_status status,
                           wavesim_error *error) {
  if (status != WAVESIM_BAD_INPUT) return status;
  return WS_REJECT(error, file->origin, "file", "%s", error->message);
}

// Reads only headers, so that maps which cannot fit are never loaded.
static wavesim_status size_maps(file_loader *loader, wavesim_error *error) {
  ws_spec *spec = &loader->inputs->spec;
  int maps = 0;
  for (int64_t f = 0; f < loader->config->file_count; f++) {
    const ws_config_file *file = loader->config->files[f];
    if (!ws_role_covers_grid(file->role) || loader->inputs->list[f].array.data) continue;
    const ws_input input = reader_options(spec, file);
    WS_TRY(cite(file, ws_read_map_shape(&input, &spec->grid.nx, &spec->grid.ny, error), error));
    maps++;
  }
  if (maps > 0 && (spec->grid.nx == 0 || spec->grid.ny == 0)) {
    return WS_REJECT(error, spec->grid.origin, "nx",
                     "is needed, or else ny: a raw file does not know its shape");
  }
  WS_TRY(ws_model_rows_needed(spec, loader->ranks->comm, &loader->band, error));
  const double bytes = (double)spec->grid.nx * loader->band.count * maps * sizeof(float);
  return ws_require_memory(spec, bytes, ws_machine_memory(), error);
}

static wavesim_status check_mask(const ws_config_file *file, const ws_array *mask, ws_ranks *ranks,
                                 wavesim_error *error) {
  const int64_t cells = ws_array_whole_rows(mask) * mask->columns;
  int64_t first = cells;
  for (int64_t index = 0; index < ws_array_count(mask); index++) {
    if (!isnan(ws_array_get(mask, index))) continue;
    first = WS_MIN(first, (mask->first_row * mask->columns + index) % cells);
  }
  if (first == cells) return WAVESIM_OK;
  ranks->order = first;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s: the mask is NaN at node (%lld, %lld)", file->path,
                 (long long)(first % mask->columns), (long long)(first / mask->columns));
}

static wavesim_status read_file(const file_loader *loader, const ws_config_file *file,
                                ws_array *array, wavesim_error *error) {
  const ws_spec *spec = &loader->inputs->spec;
  const ws_input input = reader_options(spec, file);
  if (file->role == WS_ROLE_WAVELET) return ws_read_wavelet(&input, array, error);
  if (file->role == WS_ROLE_LIST) return ws_read_list(&input, array, error);
  if (file->role == WS_ROLE_TRACE_HEADERS) return ws_read_trace_headers(&input, array, NULL, error);
  if (file->role == WS_ROLE_POSITIONS) return ws_read_positions(&input, array, error);
  WS_TRY(ws_read_map_band(&input, spec->grid.nx, spec->grid.ny, loader->band.first,
                          loader->band.count, array, error));
  return file->role == WS_ROLE_MASK ? check_mask(file, array, loader->ranks, error) : WAVESIM_OK;
}

// Does nothing if the entry has been filled.
static wavesim_status load(const file_loader *loader, int64_t index, wavesim_error *error) {
  const ws_config_file *file = loader->config->files[index];
  ws_array *array = &loader->inputs->list[index].array;
  if (array->data) return WAVESIM_OK;
  WS_TRY(ws_ranks_agree(loader->ranks, WAVESIM_OK, error));
  return cite(file, read_file(loader, file, array, error), error);
}

// Counts positions as they are read, so that too many are refused before all are in memory.
static wavesim_status load_positions(const file_loader *loader, wavesim_error *error) {
  const ws_spec *spec = &loader->inputs->spec;
  ws_point_counts counts = {0};
  for (int geometry = 0; geometry < ws_geometry_count(spec); geometry++) {
    const ws_spec_shot shot = ws_spec_shot_at(spec, geometry);
    for (int64_t s = 0, points = 0; s < shot.source_count && points <= WS_MAX_SOURCES; s++) {
      const ws_spec_source *entry = &shot.sources[s];
      if (entry->points.count == 0) WS_TRY(load(loader, entry->positions, error));
      points += ws_source_points(spec, entry).count;
    }
    for (int64_t r = 0, points = 0; r < shot.receiver_count && points <= WS_MAX_RECEIVERS; r++) {
      const ws_spec_receiver *entry = &shot.receivers[r];
      if (entry->points.count == 0) WS_TRY(load(loader, entry->array, error));
      points += ws_receiver_points(spec, entry).count;
    }
    WS_TRY(ws_count_geometry(spec, geometry, &counts, error));
  }
  return WAVESIM_OK;
}

wavesim_status ws_inputs_read(ws_inputs *inputs, const ws_config *config,
                              const ws_array *replacements, ws_ranks *ranks, wavesim_error *error) {
  WS_TRY(list_files(inputs, config, error));
  for (int which = 0; replacements && which < WS_REPLACEABLE_MAPS; which++) {
    if (!replacements[which].data) continue;
    WS_TRY(ws_array_copy(replace_map(inputs, which), &replacements[which], error));
  }
  take_grid_size(inputs);
  file_loader loader = {.config = config, .inputs = inputs, .ranks = ranks};
  WS_TRY(load_positions(&loader, error));
  WS_TRY(size_maps(&loader, error));
  for (int64_t f = 0; f < config->file_count; f++) WS_TRY(load(&loader, f, error));
  WS_TRY(check_shapes(inputs, config, error));
  return ws_shots_file_apply(&inputs->shots_file, config, &inputs->spec, error);
}

// ---- From a checkpoint

static int by_name(const void *a, const void *b) {
  return strcmp(((const ws_named_array *)a)->name, ((const ws_named_array *)b)->name);
}

// Gives each entry the shape that the checkpoint lists for it, and adds the replaced maps.
static wavesim_status take_shapes(ws_inputs *inputs, const ws_checkpoint *listed,
                                  wavesim_error *error) {
  const size_t count = (size_t)listed->input_count;
  ws_named_array *sorted = calloc(count + 1, sizeof *sorted);
  if (!sorted) return WS_OUT_OF_MEMORY(error);
  for (size_t i = 0; i < count; i++) sorted[i] = listed->inputs[i];
  qsort(sorted, count, sizeof *sorted, by_name);
  for (int which = 0; which < WS_REPLACEABLE_MAPS; which++) {
    const ws_named_array key = {.name = ws_replaceable_maps[which]};
    if (bsearch(&key, sorted, count, sizeof key, by_name)) replace_map(inputs, which);
  }
  for (int i = 0; i < inputs->count; i++) {
    const ws_named_array *found = bsearch(&inputs->list[i], sorted, count, sizeof *found, by_name);
    if (found) inputs->list[i].array = found->array;
    inputs->list[i].array.data = NULL;
  }
  free(sorted);
  return WAVESIM_OK;
}

// With periodic sides a band may wrap round to row 0, and is then read in two pieces.
static wavesim_status restore_rows(const char *path, ws_named_array *input, ws_rows band,
                                   wavesim_error *error) {
  const ws_array whole = input->array;
  ws_array *array = &input->array;
  WS_TRY(ws_array_allocate(array, whole.type, band.count, whole.columns, error));
  array->rate = whole.rate;
  array->first_row = band.first;
  array->whole_rows = band.count < whole.rows ? whole.rows : 0;
  const int64_t to_bottom = WS_MIN(band.count, whole.rows - band.first);
  const ws_checkpoint_band pieces[2] = {
      {true, input->name, band.first, to_bottom, array->data},
      {true, input->name, 0, band.count - to_bottom,
       (char *)array->data + to_bottom * array->columns * array->type},
  };
  return ws_checkpoint_read_bands(path, pieces, 1 + (to_bottom < band.count), error);
}

wavesim_status ws_inputs_restore(ws_inputs *inputs, const ws_config *config, const char *path,
                                 const ws_checkpoint *listed, const ws_ranks *ranks,
                                 wavesim_error *error) {
  WS_TRY(list_files(inputs, config, error));
  WS_TRY(take_shapes(inputs, listed, error));
  take_grid_size(inputs);
  WS_TRY(check_shapes(inputs, config, error));
  ws_rows band;
  WS_TRY(ws_model_rows_needed(&inputs->spec, ranks->comm, &band, error));
  for (int i = 0; i < inputs->count; i++) {
    const ws_rows all = {0, (int)inputs->list[i].array.rows};
    const bool is_map = ws_role_covers_grid(inputs->arrays[i].role);
    WS_TRY(restore_rows(path, &inputs->list[i], is_map ? band : all, error));
  }
  return ws_shots_file_apply(&inputs->shots_file, config, &inputs->spec, error);
}

void ws_inputs_release(ws_inputs *inputs) {
  for (int i = 0; i < inputs->count; i++) ws_array_release(&inputs->list[i].array);
  ws_shots_file_release(&inputs->shots_file);
  free(inputs->list);
  free(inputs->arrays);
  *inputs = (ws_inputs){0};
}
