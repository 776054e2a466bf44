#include "sim/model/signals.h"

typedef ws_signal_form signal_form;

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

// bands.c supplies its band.
static signal_form table(const ws_builder *builder, const ws_spec_source *source, double dt) {
  const ws_array *samples = ws_table_of(builder, source)->samples;
  const double stated = source->rate > 0.0 ? source->rate : samples->rate;
  const double rate = stated > 0.0 ? stated : 1.0 / dt;
  const double ringing = WS_KNOT_REACH * WS_MAX(1.0 / rate, dt);
  return (signal_form){
      .wavelet = {.wave = WS_WAVE_SAMPLES, .sample_count = samples->columns, .sample_rate = rate},
      .span = {-ringing, (double)samples->columns / rate + ringing}};
}

ws_signal_form ws_signal_form_of(const ws_builder *builder, const ws_spec_source *source,
                                 double dt) {
  static signal_form (*const formula[])(const ws_spec_source *) = {
      [WS_SIGNAL_RICKER] = ricker, [WS_SIGNAL_GAUSSIAN] = gaussian,
      [WS_SIGNAL_SINE] = sine,     [WS_SIGNAL_TONE_BURST] = tone_burst,
      [WS_SIGNAL_CHIRP] = chirp,   [WS_SIGNAL_NOISE] = noise,
  };
  return source->wavelet == WS_SIGNAL_SAMPLES ? table(builder, source, dt)
                                              : formula[source->wavelet](source);
}

// A table's first sample plays at its delay, and what the resampler puts ahead of that may come
// before time 0. With one sample at each step it puts nothing there, but the time correction does.
static double earliest_time(const ws_builder *builder, const signal_form *form, double delay,
                            double dt) {
  const bool is_on_steps = delay == 0.0 && fabs(form->wavelet.sample_rate * dt - 1.0) < 1e-12;
  if (form->wavelet.wave != WS_WAVE_SAMPLES || (is_on_steps && !builder->model->corrects_time))
    return 0.0;
  return WS_MAX(form->span.low, -0x1p62 * dt);
}

static double recorded_time(const signal_form *form) {
  return (double)(form->wavelet.sample_count - 1) / form->wavelet.sample_rate;
}

int64_t ws_refocusing_step(const ws_builder *builder, const ws_spec_source *source, double dt) {
  const signal_form form = table(builder, source, dt);
  return ws_step_at(WS_MAX(0.0, source->delay + recorded_time(&form)), dt);
}

ws_wavelet ws_signal_wavelet(const ws_builder *builder, const ws_spec_source *source,
                             double extra_delay, double dt) {
  const signal_form form = ws_signal_form_of(builder, source, dt);
  ws_wavelet wavelet = form.wavelet;
  wavelet.amplitude = source->amplitude;
  wavelet.delay = source->delay;
  if (source->reverse) {
    wavelet.delay = (double)ws_refocusing_step(builder, source, dt) * dt - recorded_time(&form);
  }
  wavelet.delay += extra_delay;
  const double earliest = earliest_time(builder, &form, wavelet.delay, dt);
  wavelet.first_step = ws_step_at(WS_MAX(earliest, wavelet.delay + form.span.low), dt);
  wavelet.end_step = ws_step_at(WS_MAX(0.0, wavelet.delay + form.span.high), dt) + 1;
  return wavelet;
}
