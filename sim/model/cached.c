#include "sim/model/cached.h"

#include <xxhash.h>

#include "sim/model/bands.h"
#include "sim/model/cache.h"
#include "sim/model/memory.h"
#include "sim/model/prepared.h"
#include "sim/model/stages.h"

// The first term of each key.
enum { TABLES, SPECTRUM, PREPARED_WAVELETS, PREPARED_SAMPLES };

static uint64_t with(uint64_t key, const void *data, size_t bytes) {
  return XXH3_64bits_withSeed(data, bytes, key);
}

// The spec's wavelets, and where they are among its arrays.
static uint64_t key_of_tables(const ws_spec *spec) {
  uint64_t key = TABLES;
  for (int64_t a = 0; a < spec->array_count; a++) {
    const ws_array *values = spec->arrays[a].values;
    const bool is_wavelet = spec->arrays[a].role == WS_ROLE_WAVELET;
    key = with(key, values->data, is_wavelet ? ws_array_bytes(values) : 0);
  }
  return key;
}

wavesim_status ws_cached_analysis(ws_builder *builder, wavesim_error *error) {
  ws_cache *cache = builder->options.cache;
  if (!cache) return ws_analyse_wavelets(builder, error);
  const ws_spec *spec = builder->spec;
  const uint64_t key = key_of_tables(spec);
  size_t bytes = (size_t)spec->array_count * sizeof *builder->tables;
  const ws_wavelet_table *tables = ws_cache_find(cache, key, &bytes);
  if (!tables) {
    WS_TRY(ws_analyse_wavelets(builder, error));
    ws_cache_add(cache, key, builder->tables, bytes);
    return WAVESIM_OK;
  }
  builder->tables = calloc((size_t)spec->array_count + 1, sizeof *builder->tables);
  if (!builder->tables) return WS_OUT_OF_MEMORY(error);
  for (int64_t a = 0; a < spec->array_count; a++) {
    if (spec->arrays[a].role != WS_ROLE_WAVELET) continue;
    builder->tables[a] = tables[a];
    builder->tables[a].samples = spec->arrays[a].values;
  }
  return WAVESIM_OK;
}

wavesim_status ws_cached_spectrum(const ws_builder *builder, const ws_spec_source *source,
                                  ws_spectrum *spectrum, wavesim_error *error) {
  const ws_wavelet_table *table = ws_table_of(builder, source);
  if (!table || source->kind != WS_SOURCE_MONOPOLE || source->reverse) {
    return ws_source_spectrum(builder, source, spectrum, error);
  }
  const double numbers[] = {SPECTRUM, ws_sample_rate(builder, source), source->delay};
  const uint64_t key = with(table->hash, numbers, sizeof numbers);
  size_t bytes;
  const ws_spectrum *found = ws_cache_find(builder->options.cache, key, &bytes);
  if (found) {
    *spectrum = *found;
    return WAVESIM_OK;
  }
  WS_TRY(ws_source_spectrum(builder, source, spectrum, error));
  ws_cache_add(builder->options.cache, key, spectrum, sizeof *spectrum);
  return WAVESIM_OK;
}

static uint64_t key_of_sources(const ws_model *model, int kind) {
  const __typeof__(model->problem.sources) *sources = &model->problem.sources;
  const double numbers[] = {kind, model->problem.dt, (double)ws_last_step(model)};
  uint64_t key = with(0, numbers, sizeof numbers);
  key = with(key, sources->wavelets, (size_t)sources->count * sizeof *sources->wavelets);
  return with(key, sources->samples, (size_t)sources->sample_count * sizeof *sources->samples);
}

wavesim_status ws_cached_preparation(ws_builder *builder, wavesim_error *error) {
  ws_cache *cache = builder->options.cache;
  ws_model *model = builder->model;
  if (!cache || !model->corrects_time) return ws_prepare_sources(model, error);
  __typeof__(model->problem.sources) *sources = &model->problem.sources;
  const uint64_t wavelets_key = key_of_sources(model, PREPARED_WAVELETS);
  const uint64_t samples_key = key_of_sources(model, PREPARED_SAMPLES);
  size_t wavelet_bytes = (size_t)sources->count * sizeof *sources->wavelets, sample_bytes;
  const ws_wavelet *wavelets = ws_cache_find(cache, wavelets_key, &wavelet_bytes);
  const double *samples = ws_cache_find(cache, samples_key, &sample_bytes);
  if (!wavelets || !samples) {
    WS_TRY(ws_prepare_sources(model, error));
    ws_cache_add(cache, wavelets_key, sources->wavelets, wavelet_bytes);
    ws_cache_add(cache, samples_key, sources->samples,
                 (size_t)sources->sample_count * sizeof *samples);
    return WAVESIM_OK;
  }
  WS_TRY(ws_reserve_for_wavelets(builder, (double)sample_bytes, error));
  free(sources->samples);
  sources->samples = malloc(sample_bytes + sizeof *samples);
  if (!sources->samples) return WS_OUT_OF_MEMORY(error);
  sources->sample_count = (int64_t)(sample_bytes / sizeof *samples);
  memcpy(sources->samples, samples, sample_bytes);
  memcpy(sources->wavelets, wavelets, wavelet_bytes);
  return WAVESIM_OK;
}
