#include "sim/model/signals.h"

// A wavelet without its amplitude, delay and steps.
typedef struct {
  ws_wavelet wavelet;
  ws_interval span;  // the times, relative to the delay, at which it is not zero
  ws_band band;      // where its spectrum is above a few percent of the peak
} signal_form;

static signal_form bell(ws_wave wave, double frequency, double low, double high) {
  const double half = 2.1 / frequency;  // beyond this, both waves are below 1e-17
  return (signal_form){{.wave = wave, .frequency = frequency},
                       {-half, half},
                       {low * frequency, frequency, high * frequency}};
}

static signal_form ricker(const ws_spec_source *source) {
  return bell(WS_WAVE_RICKER, source->frequency, 1.0 / 6.0, 2.5);
}

static signal_form gaussian(const ws_spec_source *source) {
  return bell(WS_WAVE_GAUSSIAN, source->frequency, 0.1, 2.0);
}

static signal_form tone(const ws_spec_source *source, double length, double ramp, ws_band band) {
  const ws_wavelet wavelet = {.wave = WS_WAVE_TONE,
                              .frequency = source->frequency,
                              .phase = source->phase / 360.0,
                              .length = length,
                              .ramp = ramp};
  return (signal_form){wavelet, {0.0, length}, band};
}

static signal_form sine(const ws_spec_source *source) {
  const double f = source->frequency;
  return tone(source, INFINITY, source->ramp_cycles / f, (ws_band){f, f, f});
}

// Under a Hann window, whose main lobe ends 2 / length to either side.
static signal_form tone_burst(const ws_spec_source *source) {
  const double f = source->frequency, length = source->cycles / f, spread = 1.75 / length;
  return tone(source, length, 0.5 * length, (ws_band){WS_MAX(f - spread, f / 6.0), f, f + spread});
}

static signal_form chirp(const ws_spec_source *source) {
  const double from = source->frequency, to = source->end_frequency, length = source->duration;
  const double high = WS_MAX(from, to), low = WS_MAX(WS_MIN(from, to), 1e-3 * high);
  signal_form form = tone(source, length, 0.05 * length, (ws_band){low, sqrt(low * high), high});
  form.wavelet.sweep = (to - from) / length;
  return form;
}

static signal_form noise(const ws_spec_source *source) {
  const double low = source->band[0], high = source->band[1], middle = 0.5 * (low + high);
  const double length = source->duration > 0.0 ? source->duration : INFINITY;
  const ws_wavelet wavelet = {.wave = WS_WAVE_NOISE,
                              .frequency = middle,
                              .bandwidth = high - low,
                              .seed = (uint64_t)source->seed,
                              .length = length,
                              .ramp = WS_MIN(4.0 / (high - low), 0.25 * length)};
  return (signal_form){wavelet, {0.0, length}, {low > 0.0 ? low : high / 50.0, middle, high}};
}

// band_of supplies its band.
static signal_form table(const ws_builder *builder, const ws_spec_source *source, double dt) {
  const ws_array *samples = ws_table_of(builder, source)->samples;
  const double stated = source->rate > 0.0 ? source->rate : samples->rate;
  const double rate = stated > 0.0 ? stated : 1.0 / dt;
  const double ringing = WS_KNOT_REACH * WS_MAX(1.0 / rate, dt);
  return (signal_form){
      .wavelet = {.wave = WS_WAVE_SAMPLES, .sample_count = samples->columns, .sample_rate = rate},
      .span = {-ringing, (double)samples->columns / rate + ringing}};
}

static signal_form form_of(const ws_builder *builder, const ws_spec_source *source, double dt) {
  static signal_form (*const formula[])(const ws_spec_source *) = {
      [WS_SIGNAL_RICKER] = ricker, [WS_SIGNAL_GAUSSIAN] = gaussian,
      [WS_SIGNAL_SINE] = sine,     [WS_SIGNAL_TONE_BURST] = tone_burst,
      [WS_SIGNAL_CHIRP] = chirp,   [WS_SIGNAL_NOISE] = noise,
  };
  return source->wavelet == WS_SIGNAL_SAMPLES ? table(builder, source, dt)
                                              : formula[source->wavelet](source);
}

ws_wavelet ws_signal_wavelet(const ws_builder *builder, const ws_spec_source *source,
                             double extra_delay, double dt) {
  const signal_form form = form_of(builder, source, dt);
  ws_wavelet wavelet = form.wavelet;
  wavelet.amplitude = source->amplitude;
  wavelet.delay = source->delay + extra_delay;
  wavelet.first_step = ws_step_at(WS_MAX(0.0, wavelet.delay + form.span.low), dt);
  wavelet.end_step = ws_step_at(WS_MAX(0.0, wavelet.delay + form.span.high), dt) + 1;
  return wavelet;
}

static wavesim_status band_of(const ws_builder *builder, const ws_spec_source *source, double dt,
                              ws_band *band, wavesim_error *error) {
  const signal_form form = form_of(builder, source, dt);
  *band = form.band;
  if (source->wavelet != WS_SIGNAL_SAMPLES) return WAVESIM_OK;
  const ws_array *samples = ws_table_of(builder, source)->samples;
  if (source->rate == 0.0 && samples->rate == 0.0 && builder->spec->time.dt == 0.0) {
    return WS_REJECT(error, source->origin, "rate",
                     "is needed, since %s does not give its samples a second; or set time.dt, for "
                     "one sample each step",
                     builder->spec->arrays[source->array].path);
  }
  *band = ws_table_of(builder, source)->band;
  const double rate = form.wavelet.sample_rate;
  *band =
      (ws_band){rate * WS_MAX(band->low, band->peak / 30.0), rate * band->peak, rate * band->high};
  return WAVESIM_OK;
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
                   "Units are m, Hz and m/s: is the speed in km/s? A file in km/s needs "
                   "scale = 1000",
                   frequency, speed, speed / frequency, cell);
}

// The band of an initial field is taken to be that of a Ricker wavelet of the same wavenumber.
static ws_band initial_band(const ws_builder *builder) {
  const double peak = builder->initial_wavenumber * builder->speed.low / (2.0 * WS_PI);
  return ricker(&(ws_spec_source){.frequency = peak}).band;
}

wavesim_status ws_find_band(const ws_builder *builder, const ws_spec_shot *shot, double dt,
                            ws_geometry_fit *fit, wavesim_error *error) {
  ws_interval edges = {INFINITY, 0.0}, peaks = {INFINITY, 0.0};
  for (int64_t s = 0; s < shot->source_count; s++) {
    const ws_spec_source *source = &shot->sources[s];
    ws_band band;
    WS_TRY(band_of(builder, source, dt, &band, error));
    if (band.peak == 0.0) continue;
    WS_TRY(require_wavelength(builder, source, band.peak, error));
    ws_widen(&edges, (ws_interval){band.low, band.high});
    ws_widen(&peaks, (ws_interval){band.peak, band.peak});
  }
  if (peaks.high > 0.0) {
    fit->band = (ws_band){edges.low, sqrt(peaks.low) * sqrt(peaks.high), edges.high};
  } else {
    fit->band = initial_band(builder);
    peaks.low = fit->band.peak;
  }
  // The PML absorbs poorly far below its frequency shift, so a wide band lowers the shift.
  fit->pml_frequency = WS_MIN(peaks.low, 6.0 * fit->band.low);
  return WAVESIM_OK;
}
