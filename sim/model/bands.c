// Finds the band of each shot, to which its PML is fitted, and that of all shots together, to which
// the loss is.
#include "sim/model/bands.h"

#include "sim/model/signals.h"
#include "sim/model/stages.h"

typedef struct {
  ws_interval edges, peaks;
} band_union;

static const band_union no_bands = {{INFINITY, 0.0}, {INFINITY, 0.0}};

static void include(band_union *all, ws_band band) {
  if (band.peak == 0.0) return;
  ws_widen(&all->edges, (ws_interval){band.low, band.high});
  ws_widen(&all->peaks, (ws_interval){band.peak, band.peak});
}

static ws_band covering(band_union all) {
  if (all.peaks.high == 0.0) return (ws_band){0};
  return (ws_band){all.edges.low, sqrt(all.peaks.low) * sqrt(all.peaks.high), all.edges.high};
}

double ws_sample_rate(const ws_builder *builder, const ws_spec_source *source) {
  const double own = ws_table_of(builder, source)->samples->rate, dt = builder->spec->time.dt;
  if (source->rate > 0.0) return source->rate;
  return own > 0.0 || dt == 0.0 ? own : 1.0 / dt;
}

// Whatever the amplitude.
static ws_band wavelet_band(const ws_builder *builder, const ws_spec_source *source) {
  const ws_wavelet_table *table = ws_table_of(builder, source);
  if (!table) return ws_signal_form_of(builder, source, 0.0).band;
  const ws_band band = table->band;
  const double rate = ws_sample_rate(builder, source);
  return (ws_band){rate * WS_MAX(band.low, band.peak / 30.0), rate * band.peak, rate * band.high};
}

ws_band ws_source_band(const ws_builder *builder, const ws_spec_source *source) {
  return source->amplitude == 0.0 ? (ws_band){0} : wavelet_band(builder, source);
}

// That of a Ricker wavelet whose peak has the initial field's RMS wavenumber.
static ws_band rms_initial_band(const ws_builder *builder) {
  const double peak = builder->initial_wavenumber * builder->speed.low / (2.0 * WS_PI);
  return wavelet_band(builder, &(ws_spec_source){.wavelet = WS_SIGNAL_RICKER, .frequency = peak});
}

static wavesim_status require_rate(const ws_builder *builder, const ws_spec_source *source,
                                   wavesim_error *error) {
  if (!ws_table_of(builder, source) || ws_sample_rate(builder, source) > 0.0) return WAVESIM_OK;
  return WS_REJECT(error, source->origin, "rate",
                   "is needed, since %s does not give its samples a second; or set time.dt, for "
                   "one sample each step",
                   builder->spec->arrays[source->array].path);
}

static wavesim_status require_signals(const ws_builder *builder, const ws_spec_source *source,
                                      wavesim_error *error) {
  const ws_wavelet_table *table = ws_table_of(builder, source);
  const long long count = ws_source_points(builder->spec, source).count;
  if (!table || table->samples->rows == 1 || table->samples->rows == count) return WAVESIM_OK;
  return WS_REJECT(
      error, source->origin, "file",
      "has %lld signals of %lld samples, and the source has %lld point%s; %s",
      (long long)table->samples->rows, (long long)table->samples->columns, count,
      count == 1 ? "" : "s",
      table->samples->columns == count
          ? "a file is read as [time, point], or with transpose = true as [point, time]"
          : "give one signal, or one for each point");
}

// A wavelength much shorter than a cell is a mistake, most often in the units.
static wavesim_status require_wavelength(const ws_builder *builder, const ws_spec_source *source,
                                         double frequency, wavesim_error *error) {
  const double cell = WS_MIN(builder->spacing[0], builder->spacing[1]);
  const bool all_slow = builder->speed.high / frequency < 0.5 * cell;
  if (!all_slow && builder->speed.low / frequency >= 0.1 * cell) return WAVESIM_OK;
  const double speed = all_slow ? builder->speed.high : builder->speed.low;
  return WS_REJECT(error, ws_wavelet_origin(source), "frequency",
                   "at %g Hz and a speed of %g m/s the wavelength is %g m, but a cell is %g m. "
                   "Units are m, Hz and m/s: is the speed in km/s? %s",
                   frequency, speed, speed / frequency, cell,
                   builder->spec->from_arrays ? "If so, multiply it by 1000"
                                              : "A file in km/s needs scale = 1000");
}

// Also includes the geometry's sources in `all`.
static wavesim_status fit_geometry(ws_builder *builder, int geometry, band_union *all,
                                   wavesim_error *error) {
  const ws_spec_shot shot = ws_spec_shot_at(builder->spec, geometry);
  band_union own = no_bands;
  for (int64_t s = 0; s < shot.source_count; s++) {
    const ws_spec_source *source = &shot.sources[s];
    WS_TRY(require_signals(builder, source, error));
    WS_TRY(require_rate(builder, source, error));
    const ws_band band = ws_source_band(builder, source);
    if (band.peak > 0.0) WS_TRY(require_wavelength(builder, source, band.peak, error));
    include(&own, band);
    include(all, band);
  }
  if (own.peaks.high == 0.0) include(&own, rms_initial_band(builder));
  ws_geometry_fit *fit = &builder->fits[geometry];
  fit->band = covering(own);
  // The PML absorbs poorly far below its frequency shift, so a wide band lowers the shift.
  fit->pml_frequency = WS_MIN(own.peaks.low, 6.0 * fit->band.low);
  return WAVESIM_OK;
}

static void choose_loss_band(ws_builder *builder, ws_band excited) {
  const ws_spec *spec = builder->spec;
  ws_model *model = builder->model;
  // If nothing is excited, any band that the grid resolves will do.
  const double any = builder->speed.low / (50.0 * builder->spacing[0]);
  const ws_band band = excited.peak > 0.0 ? excited : (ws_band){any, any, any};
  const bool has_band = spec->medium.q_band[0] > 0.0;
  model->q_band[0] = has_band ? spec->medium.q_band[0] : band.low;
  model->q_band[1] = has_band ? spec->medium.q_band[1] : band.high;
  model->q_frequency = spec->medium.q_frequency > 0.0 ? spec->medium.q_frequency : band.peak;
}

wavesim_status ws_find_bands(ws_builder *builder, wavesim_error *error) {
  const int geometries = ws_geometry_count(builder->spec);
  builder->fit = builder->fits = calloc((size_t)geometries, sizeof *builder->fits);
  if (!builder->fits) return WS_OUT_OF_MEMORY(error);
  band_union all = no_bands;
  for (int geometry = 0; geometry < geometries; geometry++) {
    const wavesim_status status = fit_geometry(builder, geometry, &all, error);
    if (status != WAVESIM_OK) ws_name_shot(builder, geometry, error);
    WS_TRY(status);
  }
  include(&all, builder->initial_band);
  const ws_band excited = covering(all);
  ws_model *model = builder->model;
  model->highest_frequency = excited.high;
  if (excited.high > 0.0) {
    const double cell = WS_MAX(builder->spacing[0], builder->spacing[1]);
    model->points_per_wavelength = builder->speed.low / excited.high / cell;
  }
  if (builder->attenuates) choose_loss_band(builder, excited);
  return WAVESIM_OK;
}

// Version 1 counted silent sources, and the initial field only in a shot without sources.
void ws_model_version_1_band(const ws_model *model, int shot, double q_band[2],
                             double *q_frequency) {
  const ws_builder *builder = model->builder;
  const ws_spec_shot layout = ws_spec_shot_at(model->spec, shot);
  band_union own = no_bands;
  for (int64_t s = 0; s < layout.source_count; s++) {
    include(&own, wavelet_band(builder, &layout.sources[s]));
  }
  const ws_band band = own.peaks.high > 0.0 ? covering(own) : rms_initial_band(builder);
  const double given = model->spec->medium.q_frequency;
  q_band[0] = band.low;
  q_band[1] = band.high;
  *q_frequency = given > 0.0 ? given : band.peak;
}
