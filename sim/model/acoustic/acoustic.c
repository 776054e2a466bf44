#include "sim/model/acoustic/acoustic.h"

#include <xxhash.h>

#include "kernels/acoustic/acoustic.h"
#include "sim/model/acoustic/stages.h"
#include "sim/model/ladder.h"
#include "sim/model/paths.h"
#include "sim/model/scan.h"

static wavesim_status begin(ws_builder *builder, wavesim_error *error) {
  const bool *has = builder->model->has_property;
  if (has[WS_Q] && has[WS_ATTENUATION]) {
    return WS_REJECT(error, builder->spec->medium.origin, NULL,
                     "has both q and attenuation; use one");
  }
  builder->planes[builder->plane_count++] = WS_STIFFNESS;
  builder->material = calloc(1, sizeof(ws_acoustic_material));
  return builder->material ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}

static void widen_loss(const ws_builder *builder, const ws_medium_patch *patch,
                       ws_interval *range) {
  for (int cell = 0; cell < ws_patch_cells(patch); cell++) {
    const double amount = ws_loss_amount(builder, patch, cell);
    if (amount > 0.0) ws_widen(range, (ws_interval){amount, amount});
  }
}

static wavesim_status scan_medium(ws_builder *builder, wavesim_error *error) {
  const bool *has = builder->model->has_property;
  ws_medium_ranges ranges;
  WS_TRY(ws_scan_medium(builder, has[WS_Q] || has[WS_ATTENUATION] ? widen_loss : NULL, &ranges,
                        error));
  const ws_interval density = has[WS_DENSITY] ? ranges.property[WS_DENSITY] : (ws_interval){1, 1};
  if (density.high > 1e15 * density.low) {
    return WS_REJECT(error, builder->spec->medium.origin, "density", "runs from %g to %g; %s",
                     density.low, density.high,
                     builder->spec->from_arrays
                         ? "the contrast must be at most 1e15"
                         : "for a contrast above 1e15 use a rigid or free obstacle");
  }
  builder->speed = ranges.property[WS_SPEED];
  builder->attenuates = ranges.derived.high > 0.0;
  builder->divisor_varies = density.low != density.high;

  const int radius = builder->model->problem.radius;
  ws_acoustic_material *material = ws_material_of(builder);
  builder->density = density;
  material->loss_amount = ranges.derived;
  material->coupled = density.low != density.high || ranges.has_obstacle[WS_OBSTACLE_RIGID] ||
                      (builder->has_free_obstacles && (radius > 1 || ws_cuts_cells(builder)));
  if (builder->attenuates) builder->planes[builder->plane_count++] = WS_RELAXATION;
  for (int k = 0; material->coupled && k < radius; k++) {
    builder->planes[builder->plane_count++] = ws_coupling(0, k);
    builder->planes[builder->plane_count++] = ws_coupling(1, k);
  }
  return WAVESIM_OK;
}

static wavesim_status fit_loss(const ws_builder *builder, double dt, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  const ws_model *model = builder->model;
  const bool power_law = !model->has_property[WS_Q];
  const ws_loss_law law = {
      .power_law = power_law,
      .corrects_time = model->corrects_time,
      .power = power_law ? spec->medium.attenuation_power : 1.0,
      .reference = model->q_frequency,
      .band = {model->q_band[0], model->q_band[1]},
      .amount = ws_coarse_range(builder, ws_material_of(builder)->loss_amount),
      .dt = dt,
      .lifetime = ws_longest_path(builder) / ws_coarse_range(builder, builder->speed).low,
  };
  if (ws_loss_fit(law, ws_loss_of(builder))) return WAVESIM_OK;
  return WS_REJECT(error, spec->medium.origin, power_law ? "attenuation" : "q",
                   "the loss is too strong to model from %g to %g Hz: waves would die within a "
                   "wavelength%s",
                   law.band.low, law.band.high, power_law ? ". The unit is dB / (MHz^y cm)" : "");
}

static wavesim_status fit_medium(ws_builder *builder, double dt, double *limit,
                                 wavesim_error *error) {
  if (builder->attenuates) WS_TRY(fit_loss(builder, dt, error));
  return ws_acoustic_limit(builder, limit, error);
}

static void report_fit(ws_builder *builder) {
  const ws_loss *loss = ws_loss_of(builder);
  builder->model->loss_misfit = loss->misfit;
  if (loss->misfit <= 0.05) return;
  WS_WARN(builder, builder->spec->medium.origin, loss->law.power_law ? "attenuation" : "q",
          "is met only within %.0f%% from %g to %g Hz; a narrower q_band, a narrower range of loss "
          "or a shorter dt would fit better",
          100.0 * loss->misfit, loss->law.band.low, loss->law.band.high);
}

static uint64_t hash_material(const ws_builder *builder, uint64_t seed) {
  const size_t after_padding = offsetof(ws_loss, law.power);
  const ws_acoustic_material *material = ws_material_of(builder);
  seed = XXH3_64bits_withSeed((const char *)&material->loss + after_padding,
                              sizeof(ws_loss) - after_padding, seed);
  return XXH3_64bits_withSeed(&builder->density, sizeof builder->density, seed);
}

// With the modulus M, the intensity is the real part of 1 / sqrt(density M). All loss is in M, so
// the heating is the imaginary part of -omega / M in any field, and not only in a plane wave.
static ws_wave_power wave_power(const ws_builder *builder, const ws_medium_patch *patch, int cell,
                                double frequency) {
  const double speed = patch->property[WS_SPEED][cell];
  const double impedance = ws_density_at(builder, patch, cell) * speed;
  const double amount = builder->attenuates ? ws_loss_amount(builder, patch, cell) : 0.0;
  if (amount == 0.0) return (ws_wave_power){1.0 / impedance, 0.0};
  const ws_complex modulus = ws_loss_modulus(ws_loss_of(builder), amount, frequency);
  const double square = modulus.re * modulus.re + modulus.im * modulus.im;
  return (ws_wave_power){sqrt(0.5 * (sqrt(square) + modulus.re) / square) / impedance,
                         2.0 * WS_PI * frequency * modulus.im / (square * impedance * speed)};
}

const ws_model_physics ws_acoustic_model = {
    .kernels = &ws_acoustic,
    .patch_bytes = sizeof(ws_acoustic_patch),
    .material_bytes = sizeof(ws_acoustic_material),
    .begin = begin,
    .scan_medium = scan_medium,
    .uniform_limit = ws_acoustic_uniform_limit,
    .fit_medium = fit_medium,
    .report_fit = report_fit,
    .source_divisor = ws_relative_density,
    .fill_planes = ws_acoustic_fill_planes,
    .measure_side = ws_acoustic_measure_side,
    .hash_material = hash_material,
    .initial_state = ws_acoustic_initial_state,
    .find_scales = ws_acoustic_find_scales,
    .wave_power = wave_power,
    .chain_medium = ws_acoustic_chain_medium,
    .rooms = &ws_acoustic_rooms,
};
