// The time step and the number of steps, with the attenuation's fit, on which the step depends.
#include "sim/model/builder.h"

#define AUTOMATIC_SHARE 0.9  // of the limit

int64_t ws_step_at(double time, double dt) {
  return (int64_t)WS_MIN(ceil(time / dt * (1.0 - 1e-13)), 0x1p62);
}

static wavesim_status fit_loss(const ws_builder *builder, double dt, ws_tuning *tuning,
                               wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  const bool power_law = !builder->model->has_property[WS_Q];
  const char *member = power_law ? "attenuation" : "q";
  // With nothing to excite it the medium may have any band.
  const ws_band band =
      tuning->band.peak > 0.0 ? tuning->band : (ws_band){0.01 / dt, 0.01 / dt, 0.01 / dt};
  const ws_loss_law law = {
      .power_law = power_law,
      .power = power_law ? spec->medium.attenuation_power : 1.0,
      .reference = spec->medium.q_frequency > 0.0 ? spec->medium.q_frequency : band.peak,
      .band = {band.low / 1.2, band.high * 1.2},
      .amount = builder->loss_amount,
      .dt = dt,
  };
  if (!ws_loss_fit(law, &tuning->loss)) {
    return WS_REJECT(error, spec->medium.origin, member,
                     "the loss is too strong to model from %g to %g Hz: waves would die within a "
                     "wavelength%s",
                     band.low, band.high, power_law ? ". The unit is dB / (MHz^y cm)" : "");
  }
  return WAVESIM_OK;
}

static wavesim_status count_steps(ws_builder *builder, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  ws_model *model = builder->model;
  model->steps = spec->time.steps;
  if (model->steps == 0) model->steps = WS_MAX(1, ws_step_at(spec->time.duration, model->dt));
  if (model->steps <= INT64_C(1) << 53) return WAVESIM_OK;
  return WS_REJECT(error, spec->time.origin, spec->time.steps ? "steps" : "duration",
                   "is more than 2^53 steps of %g s", model->dt);
}

bool ws_same_planes(const ws_builder *builder, const ws_tuning *a, const ws_tuning *b) {
  return !builder->lossy || (a->band.low == b->band.low && a->band.peak == b->band.peak &&
                             a->band.high == b->band.high);
}

// The search for the limit looks at every node, so an earlier shot's is used if it can be.
static wavesim_status tune(ws_builder *builder, int index, wavesim_error *error) {
  const ws_spec_shot shot = ws_spec_shot_at(builder->spec, index);
  ws_tuning *tuning = &builder->tunings[index];
  const double given = builder->spec->time.dt,
               uniform = ws_uniform_limit(builder, builder->speed.high);
  // The limit is never above the uniform one, so the final dt is never above this.
  const double estimate = given > 0.0 ? given : AUTOMATIC_SHARE * uniform;
  const bool hopeless = given > uniform && !builder->options.skip_stability_check;
  WS_TRY(ws_find_band(builder, &shot, estimate, tuning, error));
  for (const ws_tuning *earlier = builder->tunings; earlier < tuning; earlier++) {
    if (!ws_same_planes(builder, earlier, tuning)) continue;
    tuning->loss = earlier->loss;
    tuning->dt_limit = earlier->dt_limit;
    return WAVESIM_OK;
  }
  if (builder->lossy) WS_TRY(fit_loss(builder, hopeless ? uniform : estimate, tuning, error));
  builder->tuning = tuning;
  return ws_find_limit(builder, &tuning->dt_limit, error);
}

// Sets dt as the first shot alone would, and holds every other to it.
static wavesim_status settle_dt(ws_builder *builder, int shot, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  ws_model *model = builder->model;
  const double given = spec->time.dt, limit = builder->tunings[shot].dt_limit;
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

static void judge_fit(ws_builder *builder) {
  int worst = 0;
  for (int s = 1; s < ws_layout_count(builder->spec); s++) {
    if (builder->tunings[s].loss.misfit > builder->tunings[worst].loss.misfit) worst = s;
  }
  const ws_loss *loss = &builder->tunings[worst].loss;
  builder->model->loss_misfit = loss->misfit;
  if (loss->misfit <= 0.05) return;
  wavesim_error *warning = ws_next_warning(builder);
  ws_explain_setting(warning, builder->spec->medium.origin,
                     loss->law.power_law ? "attenuation" : "q",
                     "is met only within %.0f%% from %g to %g Hz; a narrower band, a narrower "
                     "range of loss or a shorter dt would fit better",
                     100.0 * loss->misfit, loss->law.band.low, loss->law.band.high);
  if (worst > 0) ws_name_shot(builder, worst, warning);
}

wavesim_status ws_choose_time(ws_builder *builder, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  const double uniform = ws_uniform_limit(builder, builder->speed.high);
  if (!(uniform > 1e-60 && uniform < 1e60 && builder->speed.high < 1e60 &&
        builder->speed.high > 1e-60)) {
    return WS_REJECT(error, spec->medium.origin, "speed",
                     "%g m/s on cells of %g m is beyond what can be computed", builder->speed.high,
                     builder->spacing[0]);
  }
  builder->tunings = calloc((size_t)ws_layout_count(spec), sizeof *builder->tunings);
  if (!builder->tunings) return WS_OUT_OF_MEMORY(error);
  for (int shot = 0; shot < ws_layout_count(spec); shot++) {
    wavesim_status status = tune(builder, shot, error);
    if (status == WAVESIM_OK) status = settle_dt(builder, shot, error);
    if (status == WAVESIM_BAD_INPUT && shot > 0) ws_name_shot(builder, shot, error);
    WS_TRY(status);
  }
  builder->tuning = builder->tunings;
  judge_fit(builder);
  return count_steps(builder, error);
}
