// Chooses the time step and the number of steps. The stability limit depends on how the attenuation
// is fitted to each geometry's wavelets, so those fits are made here.
#include "sim/model/signals.h"
#include "sim/model/stages.h"

#define AUTOMATIC_SHARE 0.9  // of the limit

static wavesim_status count_steps(ws_builder *builder, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  ws_model *model = builder->model;
  model->steps = spec->time.steps;
  if (model->steps == 0) model->steps = WS_MAX(1, ws_step_at(spec->time.duration, model->dt));
  if (model->steps <= INT64_C(1) << 53) return WAVESIM_OK;
  return WS_REJECT(error, spec->time.origin, spec->time.steps ? "steps" : "duration",
                   "is more than 2^53 steps of %g s", model->dt);
}

static bool is_same_band(ws_band a, ws_band b) {
  return a.low == b.low && a.peak == b.peak && a.high == b.high;
}

// `given` is dt, or 0 if that is to follow from the limit.
// Finding the limit visits every node, so an earlier geometry's is reused where the planes agree.
static wavesim_status fit_layout(ws_builder *builder, int geometry, double given,
                                 wavesim_error *error) {
  const ws_spec_shot shot = ws_spec_shot_at(builder->spec, geometry);
  ws_geometry_fit *fit = &builder->fits[geometry];
  const double uniform = builder->physics->uniform_limit(builder);
  // The limit is never above the uniform one, so the final dt is never above this.
  const double estimate = given > 0.0 ? given : AUTOMATIC_SHARE * uniform;
  WS_TRY(ws_find_band(builder, &shot, estimate, fit, error));
  for (fit->planes_of = 0; fit->planes_of < geometry; fit->planes_of++) {
    const ws_geometry_fit *earlier = &builder->fits[fit->planes_of];
    if (builder->attenuates && !is_same_band(earlier->band, fit->band)) continue;
    fit->dt_limit = earlier->dt_limit;
    return WAVESIM_OK;
  }
  // A dt that is about to be refused could make the fit fail first, with a misleading message.
  const bool will_refuse = given > uniform && !builder->options.skip_stability_check;
  builder->fit = fit;
  return builder->physics->fit_medium(builder, will_refuse ? uniform : estimate, &fit->dt_limit,
                                      error);
}

// Sets dt as shot 0 alone would, and checks that it suits this shot.
static wavesim_status set_dt(ws_builder *builder, int shot, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  ws_model *model = builder->model;
  const double given = spec->time.dt, limit = builder->fits[shot].dt_limit;
  const double dt = given > 0.0 ? given : AUTOMATIC_SHARE * limit;
  if (shot > 0 && dt != model->dt) {
    return WS_REJECT(error, spec->time.origin, "dt",
                     "must be given, since all shots share it: the loss is fitted to each shot's "
                     "wavelets, so this one would take %.6g s and shot 0 %.6g s",
                     dt, model->dt);
  }
  model->dt = model->problem.dt = dt;
  model->dt_limit = shot == 0 ? limit : WS_MIN(model->dt_limit, limit);
  if (dt > limit && !builder->options.skip_stability_check) {
    return WS_REJECT(error, spec->time.origin, "dt",
                     "%g s is past the stability limit of %.6g s (order %d, speeds up to %g m/s); "
                     "shorten it, or leave it out for 0.9 of the limit",
                     given, limit, 2 * model->problem.radius, builder->speed.high);
  }
  if (dt >= 1e-12 * limit) return WAVESIM_OK;
  return WS_REJECT(error, spec->time.origin, "dt",
                   "%g s is too short for anything to move; the stability limit is %.6g s", given,
                   limit);
}

static wavesim_status choose_dt(ws_builder *builder, wavesim_error *error) {
  builder->model->problem.receivers.every = builder->spec->traces.every;
  for (int shot = 0; shot < ws_geometry_count(builder->spec); shot++) {
    wavesim_status status = fit_layout(builder, shot, builder->spec->time.dt, error);
    if (status == WAVESIM_OK) status = set_dt(builder, shot, error);
    if (status == WAVESIM_BAD_INPUT && shot > 0) ws_name_shot(builder, shot, error);
    WS_TRY(status);
  }
  return WAVESIM_OK;
}

// Sets dt to the trace interval over a whole number. The attenuation's fit, and so the limit,
// depends on dt, so each candidate is fitted as if it had been given.
static wavesim_status divide_interval(ws_builder *builder, wavesim_error *error) {
  ws_model *model = builder->model;
  const double interval = builder->spec->traces.interval;
  int64_t every = 0;
  model->dt_limit = builder->physics->uniform_limit(builder);
  do {
    every = WS_MAX(every + 1, ws_step_at(interval, model->dt_limit));
    model->dt = model->problem.dt = interval / (double)every;
    if (every > INT32_MAX || model->dt < 1e-12 * model->dt_limit) {
      return WS_REJECT(error, builder->spec->traces.origin, NULL,
                       "%g s is too far from the stability limit of %.6g s", interval,
                       model->dt_limit);
    }
    model->dt_limit = INFINITY;
    for (int shot = 0; shot < ws_geometry_count(builder->spec); shot++) {
      const wavesim_status status = fit_layout(builder, shot, model->dt, error);
      if (status == WAVESIM_BAD_INPUT) ws_name_shot(builder, shot, error);
      WS_TRY(status);
      model->dt_limit = WS_MIN(model->dt_limit, builder->fits[shot].dt_limit);
    }
  } while (model->dt > model->dt_limit);
  model->problem.receivers.every = every;
  return WAVESIM_OK;
}

wavesim_status ws_choose_time(ws_builder *builder, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  const double uniform = builder->physics->uniform_limit(builder);
  if (!(uniform > 1e-60 && uniform < 1e60 && builder->speed.high < 1e60 &&
        builder->speed.high > 1e-60)) {
    return WS_REJECT(error, spec->medium.origin, "speed",
                     "%g m/s on cells of %g m is beyond what can be computed", builder->speed.high,
                     builder->spacing[0]);
  }
  builder->fits = calloc((size_t)ws_geometry_count(spec), sizeof *builder->fits);
  if (!builder->fits) return WS_OUT_OF_MEMORY(error);
  WS_TRY(spec->traces.interval > 0.0 ? divide_interval(builder, error) : choose_dt(builder, error));
  builder->fit = builder->fits;
  builder->physics->report_fit(builder);
  return count_steps(builder, error);
}
