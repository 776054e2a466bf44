// The time step and the number of steps, with the attenuation's fit, on which the step depends.
#include "sim/model/draft.h"

#define AUTOMATIC_SHARE 0.9  // of the limit

int64_t ws_step_at(double time, double dt) {
  return (int64_t)WS_MIN(ceil(time / dt * (1.0 - 1e-13)), 0x1p62);
}

static wavesim_status fit_loss(ws_draft *draft, double dt, wavesim_error *error) {
  const ws_config *config = draft->config;
  const bool power_law = !draft->is_set[WS_Q];
  const char *member = power_law ? "attenuation" : "q";
  // With nothing to excite it the medium may have any band.
  const ws_band band =
      draft->band.peak > 0.0 ? draft->band : (ws_band){0.01 / dt, 0.01 / dt, 0.01 / dt};
  const ws_loss_law law = {
      .power_law = power_law,
      .power = power_law ? config->medium.attenuation_power : 1.0,
      .reference = config->medium.q_frequency > 0.0 ? config->medium.q_frequency : band.peak,
      .band = {band.low / 1.2, band.high * 1.2},
      .amount = draft->loss_amount,
      .dt = dt,
  };
  if (!ws_loss_fit(law, &draft->loss)) {
    return WS_REJECT(error, config->medium.origin, member,
                     "the loss is too strong to model from %g to %g Hz: waves would die within a "
                     "wavelength%s",
                     band.low, band.high, power_law ? ". The unit is dB / (MHz^y cm)" : "");
  }
  draft->model->loss_misfit = draft->loss.misfit;
  if (draft->loss.misfit > 0.05) {
    WS_WARN(draft, config->medium.origin, member,
            "is met only within %.0f%% from %g to %g Hz; a narrower band, a narrower range of "
            "loss or a shorter dt would fit better",
            100.0 * draft->loss.misfit, draft->loss.law.band.low, draft->loss.law.band.high);
  }
  return WAVESIM_OK;
}

static wavesim_status count_steps(ws_draft *draft, wavesim_error *error) {
  const ws_config *config = draft->config;
  ws_model *model = draft->model;
  model->steps = config->time.steps;
  if (model->steps == 0) model->steps = WS_MAX(1, ws_step_at(config->time.duration, model->dt));
  if (model->steps <= INT64_C(1) << 53) return WAVESIM_OK;
  return WS_REJECT(error, config->time.origin, config->time.steps ? "steps" : "duration",
                   "is more than 2^53 steps of %g s", model->dt);
}

wavesim_status ws_choose_time(ws_draft *draft, wavesim_error *error) {
  const ws_config *config = draft->config;
  ws_model *model = draft->model;
  const double given = config->time.dt, uniform = ws_uniform_limit(draft, draft->speed.high);
  if (!(uniform > 1e-60 && uniform < 1e60 && draft->speed.high < 1e60 &&
        draft->speed.high > 1e-60)) {
    return WS_REJECT(error, config->medium.origin, "speed",
                     "%g m/s on cells of %g m is beyond what can be computed", draft->speed.high,
                     draft->spacing[0]);
  }
  // The limit is never above the uniform one, so the final dt is never above this.
  const double estimate = given > 0.0 ? given : AUTOMATIC_SHARE * uniform;
  const bool hopeless = given > uniform && !draft->options.skip_stability_check;
  WS_TRY(ws_find_band(draft, estimate, error));
  if (draft->lossy) WS_TRY(fit_loss(draft, hopeless ? uniform : estimate, error));
  WS_TRY(ws_find_limit(draft, &model->dt_limit, error));
  model->dt = model->problem.dt = given > 0.0 ? given : AUTOMATIC_SHARE * model->dt_limit;
  if (model->dt > model->dt_limit && !draft->options.skip_stability_check) {
    return WS_REJECT(error, config->time.origin, "dt",
                     "%g s is past the stability limit of %.6g s (order %d, speeds up to %g m/s); "
                     "shorten it, or leave it out for 0.9 of the limit",
                     given, model->dt_limit, 2 * model->problem.radius, draft->speed.high);
  }
  if (model->dt < 1e-12 * model->dt_limit) {
    return WS_REJECT(error, config->time.origin, "dt",
                     "%g s is too short for anything to move; the stability limit is %.6g s", given,
                     model->dt_limit);
  }
  if (model->dt != estimate) WS_TRY(ws_find_band(draft, model->dt, error));
  return count_steps(draft, error);
}
