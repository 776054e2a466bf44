// Warnings about runs that are valid but probably not what the user wants.
#include "sim/model/stages.h"

static void advise_on_spacing(ws_builder *builder, double highest) {
  // By radius: the points per wavelength that keep the phase speed within about 1.5%.
  static const double needed[WS_MAX_RADIUS + 1] = {0.0, 10.0, 5.0, 4.0, 3.5};
  ws_model *model = builder->model;
  const int radius = model->problem.radius, axis = builder->spacing[1] > builder->spacing[0];
  const double wavelength = builder->speed.low / highest;
  model->highest_frequency = highest;
  model->points_per_wavelength = wavelength / builder->spacing[axis];
  if (model->points_per_wavelength >= needed[radius] * (1.0 - 1e-9)) return;
  WS_WARN(builder, builder->spec->grid.origin, axis ? "dy" : "dx",
          "only %.3g points per wavelength at %g Hz and %g m/s, so waves will disperse; order %d "
          "needs %g, which is a spacing of %.4g m or less",
          model->points_per_wavelength, highest, builder->speed.low, 2 * radius, needed[radius],
          wavelength / needed[radius]);
}

static void advise_on_sampling(ws_builder *builder, double highest) {
  const double most = floor(0.5 / (highest * builder->model->dt) * (1.0 + 1e-9));
  const int64_t every = builder->model->problem.receivers.every;
  if (builder->model->receivers == 0 || (double)every <= WS_MAX(most, 1.0)) return;
  WS_WARN(
      builder, builder->spec->traces.origin, "trace_every",
      "%lld aliases the traces: they can hold %g Hz and the waves reach %g Hz; use %.0f or less",
      (long long)every, 0.5 / ((double)every * builder->model->dt), highest, WS_MAX(most, 1.0));
}

static void advise_on_precision(ws_builder *builder) {
  const ws_model *model = builder->model;
  const bool mean_is_held = ws_has_side(builder, WS_SIDE_FREE) || builder->has_free_obstacles ||
                            ws_has_side(builder, WS_SIDE_ABSORBING) ||
                            ws_has_side(builder, WS_SIDE_WALL);
  if (mean_is_held || model->problem.precision != WS_FLOAT32 || model->steps < 100000) return;
  WS_WARN(builder, builder->spec->scheme.origin, "precision",
          "nothing holds the mean pressure in a box with only rigid or periodic sides, so over "
          "%lld steps float32 rounding makes it drift; use \"float64\"",
          (long long)model->steps);
}

static void advise_on_zero_output(ws_builder *builder) {
  const ws_spec *spec = builder->spec;
  const ws_model *model = builder->model;
  if (spec->maps.origin && model->problem.maps.first_step > model->steps) {
    WS_WARN(builder, spec->maps.origin, "start",
            "is after the run's end at %g s, so the maps will be zero",
            (double)model->steps * model->dt);
  }
  if (model->sources == 0 && builder->spec->initial.pressure.kind == WS_MAP_ABSENT) {
    WS_WARN(builder, spec->initial.origin, NULL,
            "there is neither a source nor an initial pressure, so the field will stay zero");
  }
}

static void advise_on_shots(ws_builder *builder) {
  const ws_spec *spec = builder->spec;
  if (spec->shots.count < 2 || spec->shots.list) return;
  const ws_point source = spec->shots.source_step, receiver = spec->shots.receiver_step;
  if (spec->source_count > 0 && (source.x != 0.0 || source.y != 0.0)) return;
  if (spec->receiver_count > 0 && (receiver.x != 0.0 || receiver.y != 0.0)) return;
  WS_WARN(builder, spec->shots.origin, NULL,
          "nothing moves, so all shots are the same; give source_step or receiver_step");
}

wavesim_status ws_advise(ws_builder *builder, wavesim_error *error) {
  (void)error;
  double highest = 0.0;
  for (int s = 0; s < ws_geometry_count(builder->spec); s++) {
    highest = WS_MAX(highest, builder->fits[s].band.high);
  }
  if (highest > 0.0) {
    advise_on_spacing(builder, highest);
    advise_on_sampling(builder, highest);
  }
  advise_on_shots(builder);
  advise_on_precision(builder);
  advise_on_zero_output(builder);
  return WAVESIM_OK;
}
