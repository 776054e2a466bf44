// Chooses the time step and the number of steps. The stability limit depends on how the attenuation
// is fitted, and that on the step. The last fit is always for the final dt, so a medium is the same
// whether its dt was given or chosen.
#include "sim/model/prepared.h"
#include "sim/model/signals.h"
#include "sim/model/stages.h"

static void find_refocusing_step(ws_builder *builder) {
  const double dt = builder->model->dt;
  int64_t first = INT64_MAX, last = 1;
  ws_origin earliest = NULL;
  for (int geometry = 0; geometry < ws_geometry_count(builder->spec); geometry++) {
    const ws_spec_shot shot = ws_spec_shot_at(builder->spec, geometry);
    for (int64_t s = 0; s < shot.source_count; s++) {
      const int64_t step = WS_MAX(1, ws_refocusing_step(builder, &shot.sources[s], dt));
      if (step < first) earliest = shot.sources[s].origin;
      first = WS_MIN(first, step);
      last = WS_MAX(last, step);
    }
  }
  builder->model->refocusing_step = last;
  if (first == last) return;
  WS_WARN(builder, earliest, NULL,
          "its reversed waves refocus at step %lld, but those of another source at step %lld; make "
          "their files equally long, or add %.9g s to its delay",
          (long long)first, (long long)last, (double)(last - first) * dt);
}

static wavesim_status count_steps(ws_builder *builder, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  ws_model *model = builder->model;
  if (ws_is_time_reversal(spec)) find_refocusing_step(builder);
  model->steps = ws_length_is_given(spec) ? spec->time.steps : model->refocusing_step;
  if (model->steps == 0) model->steps = WS_MAX(1, ws_step_at(spec->time.duration, model->dt));
  if (model->steps <= INT64_C(1) << 53) return WAVESIM_OK;
  return WS_REJECT(error, spec->time.origin, spec->time.steps ? "steps" : "duration",
                   "makes more than 2^53 steps of %g s", model->dt);
}

static double top_speed(const ws_builder *builder) {
  return WS_MAX(builder->speed.high, builder->spec->medium.max_speed);
}

// The stability limit of a uniform medium of the top speed. The real limit is never above it.
static double uniform_limit(const ws_builder *builder) {
  ws_builder uniform = *builder;
  uniform.speed.high = top_speed(builder);
  return builder->physics->uniform_limit(&uniform);
}

static wavesim_status check_speeds(const ws_builder *builder, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  const double bound = spec->medium.max_speed, top = top_speed(builder);
  if (bound > 0.0 && builder->speed.high > bound) {
    return WS_REJECT(error, spec->medium.origin, "max_speed",
                     "is %.9g m/s, but the medium reaches %.9g m/s; raise it or leave it out",
                     bound, builder->speed.high);
  }
  const double limit = uniform_limit(builder);
  if (limit > 1e-60 && limit < 1e60 && top < 1e60 && builder->speed.high > 1e-60) return WAVESIM_OK;
  return WS_REJECT(error, spec->medium.origin, bound > 0.0 ? "max_speed" : "speed",
                   "%g m/s on cells of %g m is beyond what can be computed", top,
                   builder->spacing[0]);
}

// Fits the medium to steps of `dt`, and sets the model's limit. Finding that visits every node, so
// it is done again only if it can change.
static wavesim_status fit_medium(ws_builder *builder, double dt, wavesim_error *error) {
  ws_model *model = builder->model;
  if (model->dt_limit > 0.0 && !builder->attenuates) return WAVESIM_OK;
  WS_TRY(builder->physics->fit_medium(builder, dt, &model->dt_limit, error));
  model->dt_limit = WS_MIN(model->dt_limit, uniform_limit(builder));
  return WAVESIM_OK;
}

static wavesim_status take_given_dt(ws_builder *builder, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  ws_model *model = builder->model;
  const double dt = spec->time.dt;
  const bool is_checked = !builder->options.skip_stability_check;
  // A dt that is about to be refused could make the fit fail first, with a misleading message.
  WS_TRY(fit_medium(builder, is_checked ? WS_MIN(dt, uniform_limit(builder)) : dt, error));
  model->dt = dt;
  if (dt > model->dt_limit && is_checked) {
    return WS_REJECT(error, spec->time.origin, "dt",
                     "%g s is past the stability limit of %.6g s (order %d, speeds up to %g m/s); "
                     "shorten it, or leave it out for 0.9 of the limit",
                     dt, model->dt_limit, 2 * model->problem.radius, top_speed(builder));
  }
  if (dt >= 1e-12 * model->dt_limit) return WAVESIM_OK;
  return WS_REJECT(error, spec->time.origin, "dt",
                   "%g s is too short for anything to move; the stability limit is %.6g s", dt,
                   model->dt_limit);
}

// A dt that follows from `max_speed` must not change with the medium.
static wavesim_status require_bound_holds(const ws_builder *builder, wavesim_error *error) {
  const ws_model *model = builder->model;
  if (model->dt <= model->dt_limit) return WAVESIM_OK;
  const double bound = builder->spec->medium.max_speed;
  return WS_REJECT(error, builder->spec->medium.origin, "max_speed",
                   "%g m/s gives steps that are not stable, since loss or contrasts of density "
                   "speed up the shortest waves; raise it to about %.4g m/s",
                   bound, bound * uniform_limit(builder) / model->dt_limit);
}

static wavesim_status choose_dt(ws_builder *builder, wavesim_error *error) {
  ws_model *model = builder->model;
  model->dt = WS_AUTOMATIC_DT_SHARE * uniform_limit(builder);
  WS_TRY(fit_medium(builder, model->dt, error));
  if (builder->spec->medium.max_speed > 0.0) return require_bound_holds(builder, error);
  do {
    model->dt = WS_AUTOMATIC_DT_SHARE * model->dt_limit;
    WS_TRY(fit_medium(builder, model->dt, error));
  } while (model->dt > 0.95 * model->dt_limit);
  return WAVESIM_OK;
}

// Sets dt to the trace interval over a whole number.
static wavesim_status divide_interval(ws_builder *builder, wavesim_error *error) {
  ws_model *model = builder->model;
  const double interval = builder->spec->traces.interval;
  const bool is_bounded = builder->spec->medium.max_speed > 0.0;
  double longest = (is_bounded ? WS_AUTOMATIC_DT_SHARE : 1.0) * uniform_limit(builder);
  int64_t every = 0;
  do {
    every = WS_MAX(every + 1, ws_step_at(interval, longest));
    model->dt = interval / (double)every;
    if (every > INT32_MAX || model->dt < 1e-12 * longest) {
      return WS_REJECT(error, builder->spec->traces.origin, NULL,
                       "%g s is too far from the stability limit of %.6g s", interval, longest);
    }
    WS_TRY(fit_medium(builder, model->dt, error));
    longest = model->dt_limit;
  } while (model->dt > longest && !is_bounded);
  model->trace_every = every;
  return require_bound_holds(builder, error);
}

static wavesim_status check_wavelets_can_be_prepared(ws_builder *builder, wavesim_error *error) {
  ws_model *model = builder->model;
  const ws_spec_source *source = model->corrects_time ? ws_too_long_to_prepare(builder) : NULL;
  if (!source) return WAVESIM_OK;
  model->corrects_time = false;
  if (builder->spec->scheme.time_correction == WS_CORRECTION_AUTO) {
    return fit_medium(builder, model->dt, error);
  }
  return WS_REJECT(
      error, ws_wavelet_origin(source), NULL,
      "goes on past step %d, at %.4g s, which is the limit for time_correction = \"on\"",
      WS_LAST_PREPARED_STEP, WS_LAST_PREPARED_STEP * model->dt);
}

wavesim_status ws_choose_time(ws_builder *builder, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  ws_model *model = builder->model;
  WS_TRY(check_speeds(builder, error));
  const ws_time_correction correction = spec->scheme.time_correction;
  model->corrects_time =
      correction == WS_CORRECTION_AUTO ? !ws_dt_is_given(spec) : correction == WS_CORRECTION_ON;
  model->trace_every = spec->traces.every;
  if (spec->traces.interval > 0.0) {
    WS_TRY(divide_interval(builder, error));
  } else {
    WS_TRY(ws_dt_is_given(spec) ? take_given_dt(builder, error) : choose_dt(builder, error));
  }
  model->problem.dt = model->dt;
  model->problem.receivers.every = spec->traces.velocity ? 1 : model->trace_every;
  WS_TRY(check_wavelets_can_be_prepared(builder, error));
  builder->physics->report_fit(builder);
  return count_steps(builder, error);
}
