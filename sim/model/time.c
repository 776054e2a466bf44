// The time step and the number of steps, with the attenuation's fit, on which the step depends.
#include "sim/model/draft.h"

#define AUTOMATIC_SHARE 0.9  // of the limit

int64_t ws_step_at(double time, double dt) {
  return (int64_t)WS_MIN(ceil(time / dt * (1.0 - 1e-13)), 0x1p62);
}

static wavesim_status fit_loss(const ws_draft *draft, double dt, ws_tuning *tuning,
                               wavesim_error *error) {
  const ws_config *config = draft->config;
  const bool power_law = !draft->is_set[WS_Q];
  const char *member = power_law ? "attenuation" : "q";
  // With nothing to excite it the medium may have any band.
  const ws_band band =
      tuning->band.peak > 0.0 ? tuning->band : (ws_band){0.01 / dt, 0.01 / dt, 0.01 / dt};
  const ws_loss_law law = {
      .power_law = power_law,
      .power = power_law ? config->medium.attenuation_power : 1.0,
      .reference = config->medium.q_frequency > 0.0 ? config->medium.q_frequency : band.peak,
      .band = {band.low / 1.2, band.high * 1.2},
      .amount = draft->loss_amount,
      .dt = dt,
  };
  if (!ws_loss_fit(law, &tuning->loss)) {
    return WS_REJECT(error, config->medium.origin, member,
                     "the loss is too strong to model from %g to %g Hz: waves would die within a "
                     "wavelength%s",
                     band.low, band.high, power_law ? ". The unit is dB / (MHz^y cm)" : "");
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

bool ws_same_planes(const ws_draft *draft, const ws_tuning *a, const ws_tuning *b) {
  return !draft->lossy || (a->band.low == b->band.low && a->band.peak == b->band.peak &&
                           a->band.high == b->band.high);
}

// The search for the limit looks at every node, so an earlier shot's is used if it can be.
static wavesim_status tune(ws_draft *draft, int index, wavesim_error *error) {
  const ws_config_shot shot = ws_config_shot_at(draft->config, index);
  ws_tuning *tuning = &draft->tunings[index];
  const double given = draft->config->time.dt, uniform = ws_uniform_limit(draft, draft->speed.high);
  // The limit is never above the uniform one, so the final dt is never above this.
  const double estimate = given > 0.0 ? given : AUTOMATIC_SHARE * uniform;
  const bool hopeless = given > uniform && !draft->options.skip_stability_check;
  WS_TRY(ws_find_band(draft, &shot, estimate, tuning, error));
  for (const ws_tuning *earlier = draft->tunings; earlier < tuning; earlier++) {
    if (!ws_same_planes(draft, earlier, tuning)) continue;
    tuning->loss = earlier->loss;
    tuning->dt_limit = earlier->dt_limit;
    return WAVESIM_OK;
  }
  if (draft->lossy) WS_TRY(fit_loss(draft, hopeless ? uniform : estimate, tuning, error));
  draft->tuning = tuning;
  return ws_find_limit(draft, &tuning->dt_limit, error);
}

// Sets dt as the first shot alone would, and holds every other to it.
static wavesim_status settle_dt(ws_draft *draft, int shot, wavesim_error *error) {
  const ws_config *config = draft->config;
  ws_model *model = draft->model;
  const double given = config->time.dt, limit = draft->tunings[shot].dt_limit;
  const double dt = given > 0.0 ? given : AUTOMATIC_SHARE * limit;
  if (shot > 0 && dt != model->dt) {
    return WS_REJECT(error, config->time.origin, "dt",
                     "must be given, since all shots share it: the loss is fitted to each shot's "
                     "wavelets, so this one would take %.6g s and shot 0 %.6g s",
                     dt, model->dt);
  }
  model->dt = model->problem.dt = dt;
  model->dt_limit = shot == 0 ? limit : WS_MIN(model->dt_limit, limit);
  if (dt > limit && !draft->options.skip_stability_check) {
    return WS_REJECT(error, config->time.origin, "dt",
                     "%g s is past the stability limit of %.6g s (order %d, speeds up to %g m/s); "
                     "shorten it, or leave it out for 0.9 of the limit",
                     given, limit, 2 * model->problem.radius, draft->speed.high);
  }
  if (dt >= 1e-12 * limit) return WAVESIM_OK;
  return WS_REJECT(error, config->time.origin, "dt",
                   "%g s is too short for anything to move; the stability limit is %.6g s", given,
                   limit);
}

static void judge_fit(ws_draft *draft) {
  int worst = 0;
  for (int s = 1; s < ws_layout_count(draft->config); s++) {
    if (draft->tunings[s].loss.misfit > draft->tunings[worst].loss.misfit) worst = s;
  }
  const ws_loss *loss = &draft->tunings[worst].loss;
  draft->model->loss_misfit = loss->misfit;
  if (loss->misfit <= 0.05) return;
  wavesim_error *warning = ws_next_warning(draft);
  ws_explain_setting(warning, draft->config->medium.origin,
                     loss->law.power_law ? "attenuation" : "q",
                     "is met only within %.0f%% from %g to %g Hz; a narrower band, a narrower "
                     "range of loss or a shorter dt would fit better",
                     100.0 * loss->misfit, loss->law.band.low, loss->law.band.high);
  if (worst > 0) ws_name_shot(draft, worst, warning);
}

wavesim_status ws_choose_time(ws_draft *draft, wavesim_error *error) {
  const ws_config *config = draft->config;
  const double uniform = ws_uniform_limit(draft, draft->speed.high);
  if (!(uniform > 1e-60 && uniform < 1e60 && draft->speed.high < 1e60 &&
        draft->speed.high > 1e-60)) {
    return WS_REJECT(error, config->medium.origin, "speed",
                     "%g m/s on cells of %g m is beyond what can be computed", draft->speed.high,
                     draft->spacing[0]);
  }
  draft->tunings = calloc((size_t)ws_layout_count(config), sizeof *draft->tunings);
  if (!draft->tunings) return WS_OUT_OF_MEMORY(error);
  for (int shot = 0; shot < ws_layout_count(config); shot++) {
    wavesim_status status = tune(draft, shot, error);
    if (status == WAVESIM_OK) status = settle_dt(draft, shot, error);
    if (status == WAVESIM_BAD_INPUT && shot > 0) ws_name_shot(draft, shot, error);
    WS_TRY(status);
  }
  draft->tuning = draft->tunings;
  judge_fit(draft);
  return count_steps(draft, error);
}
