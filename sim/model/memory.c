#include "sim/model/memory.h"

#include <math.h>

#include "kernels/superposition.h"

wavesim_status ws_require_memory(const ws_spec *spec, double bytes, double limit,
                                 wavesim_error *error) {
  if (limit == 0.0 || bytes <= limit) return WAVESIM_OK;
  return WS_REJECT(
      error, spec->grid.origin, NULL,
      "does not fit in memory: it needs at least %.4g GB and this machine or job has %.4g GB",
      1e-9 * bytes, 1e-9 * limit);
}

static double array_bytes(const ws_spec *spec) {
  double bytes = 0.0;
  for (int64_t a = 0; a < spec->array_count; a++) {
    bytes += (double)ws_array_bytes(spec->arrays[a].values);
  }
  return bytes;
}

static double engine_bytes(const ws_builder *builder, const ws_problem *sized) {
  const size_t sum = builder->options.has_sum ? ws_engine_estimate_sum_bytes(sized) : 0;
  return (double)(ws_engine_estimate_bytes(sized) + sum);
}

// Apertures come on top of the survey's planes, and a stack of them has its parts' planes too.
static double planes_on_host(const ws_builder *builder, const ws_problem *sized) {
  const double own = ws_media(sized) * (double)ws_plane_bytes(sized);
  if (builder->model->aperture_columns == 0) return builder->plane_count * own;
  const ws_model *survey = builder->survey ? builder->survey : builder->model;
  const double whole = (double)ws_plane_bytes(&survey->problem);
  return builder->plane_count * (whole + (builder->parts ? 2 : 1) * own);
}

static void size_further_shot(ws_builder *builder, ws_problem sized) {
  ws_model *model = builder->model;
  model->shot_host_bytes = model->state_bytes / ws_shots(&sized);
  sized.shots = ws_shots(&sized) + 1;
  if (model->aperture_columns > 0) {
    sized.media = sized.shots;
    model->shot_host_bytes += 2.0 * builder->plane_count * (double)ws_plane_bytes(&sized);
  }
  model->shot_bytes = engine_bytes(builder, &sized) - model->engine_bytes;
}

wavesim_status ws_check_memory(ws_builder *builder, wavesim_error *error) {
  ws_model *model = builder->model;
  ws_problem sized = ws_stepped_sizes(model);
  const int planes = builder->plane_count;
  // The estimates only test whether a plane is NULL.
  for (int p = 0; p < planes; p++) sized.medium.plane[builder->planes[p]] = &sized;

  model->input_bytes = builder->survey ? builder->survey->input_bytes : array_bytes(builder->spec);
  model->state_bytes = 0.0;
  for (int f = 0; f < WS_FIELDS; f++) {
    const ws_field field = ws_field_of(&sized, f);
    model->state_bytes += (double)ws_field_bytes(&field);
  }
  model->host_bytes = model->input_bytes + model->state_bytes + planes_on_host(builder, &sized);
  model->engine_bytes = engine_bytes(builder, &sized);
  if (builder->spec->shots.count > 0) size_further_shot(builder, sized);
  if (builder->options.plan_only) return WAVESIM_OK;
  // A batch's last state is written while the next batch is set up.
  const double written = builder->survey ? model->state_bytes : 0.0;
  const double process =
      model->host_bytes + written + builder->options.host_engines * model->engine_bytes;
  const double limit = builder->options.memory_limit,
               ranks = WS_MAX(1, builder->options.host_ranks);
  model->spare_bytes = limit > 0 ? limit / ranks - process : INFINITY;
  return ws_require_memory(builder->spec, ranks * process, limit, error);
}

wavesim_status ws_reserve_for_wavelets(ws_builder *builder, double bytes, wavesim_error *error) {
  ws_model *model = builder->model;
  model->host_bytes += bytes;
  model->engine_bytes += bytes;
  if (builder->options.plan_only) return WAVESIM_OK;
  model->spare_bytes -= (1 + builder->options.host_engines) * bytes;
  if (model->spare_bytes >= 0.0) return WAVESIM_OK;
  return WS_REJECT(
      error, builder->spec->scheme.origin, "time_correction",
      "the corrected wavelets take %.4g GB, which does not fit in memory; use fewer "
      "different %s off",
      1e-9 * bytes,
      builder->spec->from_arrays ? "ones, or turn the time correction" : "delays, or turn it");
}
