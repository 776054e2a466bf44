// The hash that identifies a model in checkpoints. Rows and points enter as terms of a sum, keyed
// by their position in the whole grid, so it does not depend on how the grid is divided among
// ranks. The fingerprint, which compares two builds, is here too.
#include <xxhash.h>

#include "kernels/bits.h"
#include "sim/model/outline.h"
#include "sim/model/stages.h"

static uint64_t hash_own_rows(const ws_builder *builder) {
  const ws_problem *problem = &builder->model->problem;
  const int64_t pitch = ws_plane_pitch(problem->axis[0].size);
  const size_t bytes = (size_t)problem->axis[0].size * problem->precision;
  const ws_slab *slab = &builder->slab;
  uint64_t sum = 0;
  for (int p = 0; p < builder->plane_count; p++) {
    const char *plane = problem->medium.plane[builder->planes[p]];
    for (int j = 0; j < slab->own.count; j++) {
      const int64_t start = ws_plane_index(pitch, 0, slab->ghost[0] + j);
      const uint64_t key = (uint64_t)(slab->own.first + j) * WS_MAX_PLANES + (uint64_t)p;
      sum += XXH3_64bits_withSeed(plane + start * problem->precision, bytes, key);
    }
  }
  return sum;
}

static uint64_t hash_common(const ws_builder *builder) {
  const ws_spec *spec = builder->spec;
  const ws_problem *problem = &builder->model->problem;
  const double numbers[] = {
      problem->precision,    problem->radius,
      problem->aspect,       problem->dt,
      builder->spacing[0],   builder->speed.low,
      builder->speed.high,   (double)spec->shots.count,
      problem->maps.peak,    (double)builder->model->trace_every,
      problem->maps.squares, (double)problem->maps.first_step,
  };
  uint64_t hash = XXH3_64bits(numbers, sizeof numbers);
  for (int end = 0; end < 4; end++) {
    const ws_axis *axis = &builder->axis[end / 2];
    const double side[] = {axis->size, axis->edge[end % 2], axis->pml[end % 2],
                           spec->boundary.side[end / 2][end % 2].absorption};
    hash = XXH3_64bits_withSeed(side, sizeof side, hash);
  }
  for (int64_t s = 0; s < spec->medium.shape_count; s++) {
    const double admittance = builder->outlines->at[s].admittance;
    if (admittance != 0.0) hash = ws_mix(hash + ws_double_bits(admittance));
  }
  for (int s = 0; s < ws_geometry_count(spec); s++) {
    hash = ws_mix(hash + ws_double_bits(builder->fits[s].pml_frequency));
  }
  const double options[] = {builder->model->corrects_time,
                            problem->optimized,
                            spec->medium.max_speed,
                            (double)problem->maps.peak_lead,
                            spec->grid.first_node.x,
                            spec->grid.first_node.y,
                            builder->model->aperture_columns > 0 ? spec->grid.aperture : 0.0,
                            problem->maps.peak_negative,
                            problem->maps.lags};
  for (size_t o = 0; o < WS_COUNT(options); o++) {
    if (options[o] != 0.0) hash = ws_mix(hash + o + ws_double_bits(options[o]));
  }
  // The planes have only ratios of densities, but these outputs depend on their size.
  if (spec->traces.velocity || spec->maps.intensity || spec->maps.heating) {
    hash = ws_mix(hash + ws_double_bits(builder->density.high));
  }
  hash = XXH3_64bits_withSeed(problem->mechanism, sizeof problem->mechanism, hash);
  return XXH3_64bits_withSeed(problem->maps.frequency, sizeof problem->maps.frequency, hash);
}

wavesim_status ws_hash_model(ws_builder *builder, wavesim_error *error) {
  uint64_t parts = hash_own_rows(builder) + builder->points_hash;
  WS_TRY(ws_ranks_reduce(&builder->ranks, &parts, sizeof parts, ws_reduce_sum, error));
  builder->model->hash = hash_common(builder) + parts;
  return WAVESIM_OK;
}

// A survey's batches are built from its fits and its material, so those count too.
uint64_t ws_model_fingerprint(const ws_model *model) {
  const ws_builder *builder = model->builder;
  if (builder->survey) return model->seal;
  const double numbers[] = {model->dt,
                            (double)model->steps,
                            builder->divisor_varies,
                            builder->has_free_obstacles,
                            model->highest_frequency,
                            model->maps_start,
                            model->trace_error,
                            model->snapshot_error};
  uint64_t hash = XXH3_64bits_withSeed(numbers, sizeof numbers, model->seal + model->hash);
  for (int s = 0; s < ws_geometry_count(builder->spec); s++) {
    hash = XXH3_64bits_withSeed(&builder->fits[s], sizeof builder->fits[s], hash);
  }
  return builder->physics->hash_material(builder, hash);
}
