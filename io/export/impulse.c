// Each trace's spectrum is divided by the wavelet's and by the source's colouring, and limited to
// the band. The high-pass is causal, since a symmetric one would sound long before each arrival.
// The low-pass is symmetric, which keeps the peak at the arrival.
#include "io/export/impulse.h"

#include "io/export/colouring.h"
#include "io/export/samples.h"
#include "sim/signal/fourier.h"

enum {
  MOST_SAMPLES = 1 << 23,  // of a trace
  MOST_VALUES = 1 << 28,   // of all traces
  REACH = 6,               // of the filter into the future, in periods of the band's top
};

// How much the filter may amplify the skirts of the band, as a multiple of its gain at the
// wavelet's peak: in the default band, and in one that the user gives.
static const double default_gain = 100, most_gain = 1000;

// A share of the peak of the wavelet's spectrum. It limits the gain at a notch within the band.
static const double water_level = 2e-4;

typedef struct {
  const ws_gather *gather;
  const ws_colouring *colouring;
  ws_array wavelet;
  int64_t size;        // of the transforms
  double bin;          // their step in frequency
  ws_complex *filter;  // first the wavelet's spectrum, with a peak of 1
  ws_complex *work, *spare;
  double wavelet_peak;  // by which that was divided
  int64_t reach;        // REACH in samples, over which the traces also fade out
} deconvolution;

// ---- What it needs of the run

static const char *why_impossible(const ws_gather *gather) {
  const ws_recorded_wavelet *wavelet = &gather->wavelet;
  if (wavelet->has_initial_field) return "its run has an initial pressure, which is no wavelet";
  if (!ws_colouring_of(wavelet->source_kind)) return "its sources are of an unknown kind";
  if (gather->stored.start > 0) return "its traces do not start at time 0";
  if (gather->awaits_correction) return "its run has not finished";
  if (gather->whole.header.trace_every == 1) return NULL;  // then nothing has aliased
  const double top = ws_gather_highest_frequency(gather) * gather->stored.interval;
  if (top > 0.4) {
    return "its samples are too sparse for the wavelet; lower output.trace_every or trace_interval";
  }
  if (wavelet->jump_frequency / gather->stretch * gather->stored.interval + top > 1) {
    return "time 0 cuts its wavelet off, and its samples are too sparse for that jump; raise the "
           "source's delay, or lower output.trace_every or trace_interval";
  }
  return NULL;
}

static wavesim_status refuse(const ws_gather *gather, wavesim_error *error) {
  ws_explain_where(error, "%s gives no impulse response", ws_reader_path(gather->reader));
  return WAVESIM_BAD_INPUT;
}

#define REFUSE(gather, error, ...) (ws_explain((error), __VA_ARGS__), refuse((gather), (error)))

static wavesim_status nearest_node(const ws_gather *gather, int axis, int64_t *node,
                                   wavesim_error *error) {
  ws_array nodes;
  WS_TRY(ws_reader_axis(gather->reader, axis ? "/medium/y" : "/medium/x", &nodes, error));
  const ws_array *sources = &gather->source[axis];
  const double *x = nodes.data, source = ws_array_get(sources, gather->shot * sources->columns);
  for (*node = 0; *node + 1 < nodes.columns && x[*node] + x[*node + 1] < 2 * source;) ++*node;
  ws_array_release(&nodes);
  return WAVESIM_OK;
}

// At the shot's first source.
static wavesim_status read_speed(const ws_gather *gather, double *speed, wavesim_error *error) {
  int64_t node[2];
  for (int axis = 0; axis < 2; axis++) WS_TRY(nearest_node(gather, axis, &node[axis], error));
  ws_dataset map;
  WS_TRY(ws_reader_find(gather->reader, "/medium/speed", &map, error));
  if (map.rank != 2 || map.size != sizeof(float) || node[0] >= map.shape[1] ||
      node[1] >= map.shape[0]) {
    return WS_DAMAGED(gather->reader, error, "%s has the wrong size", map.name);
  }
  float *speeds = NULL;
  WS_TRY(ws_reader_load(gather->reader, &map, (void **)&speeds, error));
  *speed = speeds[node[1] * map.shape[1] + node[0]];
  free(speeds);
  return WAVESIM_OK;
}

// ---- The wavelet

// The number on the traces' axis of its sample `index`.
static int64_t sample_number(const deconvolution *plan, int64_t index) {
  const ws_gather *gather = plan->gather;
  return llround(plan->wavelet.start * gather->stretch / gather->stored.interval) + index;
}

// The number of the last sample that is not negligible.
static int64_t wavelet_end(const deconvolution *plan) {
  const double *values = plan->wavelet.data;
  double peak = 0;
  int64_t last = 0;
  for (int64_t i = 0; i < plan->wavelet.columns; i++) {
    peak = fmax(peak, fabs(values[i]));
    if (fabs(values[i]) > 1e-5 * peak) last = i;
  }
  return sample_number(plan, last);
}

static double power(ws_complex value) {
  return value.re * value.re + value.im * value.im;
}

static ws_complex scaled(ws_complex value, double factor) {
  return ws_complex_of(value.re * factor, value.im * factor);
}

static void transform_wavelet(deconvolution *plan) {
  ws_complex *spectrum = plan->filter;
  for (int64_t i = 0; i < plan->wavelet.columns; i++) {
    const int64_t place = (sample_number(plan, i) % plan->size + plan->size) % plan->size;
    spectrum[place].re += ws_array_get(&plan->wavelet, i);
  }
  ws_fourier(spectrum, plan->spare, plan->size, 1);
  double peak = 0;
  for (int64_t k = 0; k < plan->size; k++) peak = fmax(peak, power(spectrum[k]));
  plan->wavelet_peak = sqrt(peak);
  for (int64_t k = 0; k < plan->size; k++)
    spectrum[k] = scaled(spectrum[k], 1 / plan->wavelet_peak);
}

// ---- The band

// A fourth-order Butterworth high-pass, times 2^(-(f / high)^8 / 2).
static ws_complex band_pass(double frequency, const double band[2]) {
  static const double dampings[] = {0.76536686473017954, 1.8477590650225735};
  const double x = frequency / band[0];
  double eighth = frequency / band[1];
  for (int i = 0; i < 3; i++) eighth *= eighth;
  ws_complex response = {ws_exp(-0.5 * WS_LN2 * eighth), 0};
  for (size_t i = 0; i < WS_COUNT(dampings); i++) {
    const ws_complex poles = {1 - x * x, dampings[i] * x};
    response = ws_times(response, scaled(ws_conjugate(poles), -x * x / power(poles)));
  }
  return response;
}

static double eighth_root(double number) {
  return sqrt(sqrt(sqrt(number)));
}

// The widest band whose skirts stay below `gain` times the wavelet's spectrum. Each frequency
// outside the wavelet's own band gives a limit, by the inverse of the formulas above.
static void widest_band(const deconvolution *plan, double gain, double band[2]) {
  const ws_gather *gather = plan->gather;
  const double low = gather->wavelet.band[0] / gather->stretch;
  const double high = ws_gather_highest_frequency(gather);
  band[0] = 1 / (gather->stored.interval * (double)gather->stored.count);
  band[1] = 1 / (3 * gather->stored.interval);
  for (int64_t k = 1; k < plan->size / 2; k++) {
    const double frequency = (double)k * plan->bin, allowed = gain * gain * power(plan->filter[k]);
    if (allowed < 1 && frequency <= low) {
      band[0] = fmax(band[0], frequency * eighth_root(1 / fmax(allowed, 1e-4) - 1));
    } else if (allowed < 1 && frequency >= high) {
      band[1] = fmin(band[1], frequency / eighth_root(-ws_log(fmax(allowed, 1e-12)) / WS_LN2));
    }
  }
}

// Rounds up or down to two digits, so that a default reads well and can be typed.
static double two_digits(double number, double (*rounding)(double)) {
  double scale = 1;
  while (number * scale < 10) scale *= 10;
  if (scale > 1) return rounding(number * scale) / scale;
  while (number / scale >= 100) scale *= 10;
  return rounding(number / scale) * scale;
}

static double resolved_frequency(const ws_gather *gather) {
  static const double points_needed[] = {20, 10, 7, 6};  // at orders 2, 4, 6 and 8
  const ws_recorded_wavelet *wavelet = &gather->wavelet;
  const int row = (int)fmin(fmax(wavelet->order / 2 - 1, 0), 3);
  return ws_gather_highest_frequency(gather) * wavelet->points_per_wavelength / points_needed[row];
}

// The default stays below the top of the wavelet's own band, for which the run's error was
// predicted, and reaches at most two octaves below its bottom.
static wavesim_status choose_band(const deconvolution *plan, const double given[2],
                                  ws_impulse_report *report, wavesim_error *error) {
  const ws_gather *gather = plan->gather;
  const double span = gather->stored.interval * (double)gather->stored.count;
  double *band = report->band, widest[2];
  widest_band(plan, given[1] > 0 ? most_gain : default_gain, widest);
  report->resolved = resolved_frequency(gather);
  if (given[1] > 0) {
    memcpy(band, given, sizeof report->band);
    if (band[0] >= widest[0] && band[1] <= widest[1]) return WAVESIM_OK;
    if (widest[0] < widest[1]) {
      return REFUSE(gather, error,
                    "its wavelet, length and sampling allow a --band only from %g to %g Hz",
                    two_digits(widest[0], ceil), two_digits(widest[1], floor));
    }
  } else {
    const double low = gather->wavelet.band[0] / gather->stretch;
    band[0] = two_digits(fmax(fmax(widest[0], low / 4), 2 / span), ceil);
    const double high = fmin(ws_gather_highest_frequency(gather), report->resolved);
    band[1] = two_digits(fmin(widest[1], high), floor);
    if (band[1] >= 2 * band[0]) return WAVESIM_OK;
  }
  return REFUSE(
      gather, error,
      "its wavelet (%s), its length of %.3g s and its grid, which carries up to %.3g Hz, leave "
      "under an octave; use a short wavelet such as \"ricker\"",
      gather->wavelet.description, span, report->resolved);
}

// ---- Filtering

// Turns the wavelet's spectrum into the filter. The water level falls with the band-pass, so it
// leaves alone the zero that a Ricker wavelet has at 0 Hz, and the high-pass stays causal.
static void design_filter(deconvolution *plan, const double band[2], double speed) {
  const double span = plan->gather->stored.interval * (double)plan->size;
  ws_complex *filter = plan->filter;
  filter[0] = filter[plan->size / 2] = (ws_complex){0};
  for (int64_t k = 1; k < plan->size / 2; k++) {
    const double frequency = (double)k * plan->bin;
    const ws_complex pass = band_pass(frequency, band);
    const ws_complex colour =
        plan->colouring->inverse(2 * WS_PI * frequency / speed, plan->gather->stretch);
    const double divisor = power(filter[k]) + water_level * water_level * power(pass);
    const double factor = divisor > 0 ? 1 / (divisor * plan->wavelet_peak * span) : 0;
    filter[k] = scaled(ws_times(ws_times(pass, colour), ws_conjugate(filter[k])), factor);
    filter[plan->size - k] = ws_conjugate(filter[k]);
  }
}

// Falls from 1 to 0 over `length` samples.
static double fade(int64_t sample, int64_t length) {
  return 0.5 * (1 + ws_phasor(0.5 * (double)sample / (double)length).re);
}

// In place, on a trace whose samples lie `stride` apart. An abrupt end would spread to frequencies
// that the filter amplifies. So the waves fade into their mean, and that fades out slowly.
static void apply_filter(const deconvolution *plan, double *trace, int64_t stride) {
  const int64_t count = plan->gather->stored.count, start = count - plan->reach;
  ws_complex *work = plan->work;
  double mean = 0;
  for (int64_t i = start; i < count; i++) mean += trace[i * stride] / (double)plan->reach;
  memset(work, 0, (size_t)plan->size * sizeof *work);
  for (int64_t i = 0; i < count; i++) {
    const double value = trace[i * stride];
    work[i].re = i < start ? value : mean + (value - mean) * fade(i - start, plan->reach);
    work[count + i].re = mean * fade(i, count);
  }
  ws_fourier(work, plan->spare, plan->size, 1);
  for (int64_t k = 0; k < plan->size; k++)
    work[k] = ws_conjugate(ws_times(work[k], plan->filter[k]));
  ws_fourier(work, plan->spare, plan->size, 1);
  for (int64_t i = 0; i < count; i++) trace[i * stride] = work[i].re;
}

static double late_share(const ws_impulse_response *response, int64_t width) {
  const int64_t late = (response->count - response->count / 10) * width;
  double energy[2] = {0};
  for (int64_t i = 0; i < response->count * width; i++) {
    energy[i >= late] += response->samples[i] * response->samples[i];
  }
  return energy[1] > 0 ? energy[1] / (energy[0] + energy[1]) : 0;
}

// The response at a time needs the traces until the wavelet has ended after it, and a little more.
static wavesim_status choose_length(deconvolution *plan, ws_impulse_response *response,
                                    wavesim_error *error) {
  const ws_time_axis *stored = &plan->gather->stored;
  const double reach = ceil(REACH / (response->report.band[1] * stored->interval));
  const double lost = (double)WS_MAX(wavelet_end(plan), 0) + 2 * reach;
  if (lost + reach <= (double)stored->count) {
    plan->reach = (int64_t)reach;
    response->count = stored->count - (int64_t)lost;
    return WAVESIM_OK;
  }
  return REFUSE(plan->gather, error,
                "the run is too short. It must go on after the wavelet for the length of the "
                "response, and %.3g s more",
                2 * reach * stored->interval);
}

static wavesim_status deconvolve(deconvolution *plan, const double band[2],
                                 ws_impulse_response *response, wavesim_error *error) {
  const ws_gather *gather = plan->gather;
  const int64_t width = gather->receiver_count, count = gather->stored.count;
  double speed;
  WS_TRY(read_speed(gather, &speed, error));
  transform_wavelet(plan);
  if (plan->wavelet_peak == 0) return REFUSE(gather, error, "its first source is silent");
  WS_TRY(choose_band(plan, band, &response->report, error));
  design_filter(plan, response->report.band, speed);
  WS_TRY(choose_length(plan, response, error));
  response->samples = malloc((size_t)(count * width) * sizeof(double));
  if (!response->samples) return WS_OUT_OF_MEMORY(error);
  WS_TRY(ws_gather_read(gather, &(ws_samples){0, count, response->samples}, error));
  for (int64_t r = 0; r < width; r++) apply_filter(plan, response->samples + r, width);
  response->report.late_share = late_share(response, width);
  return WAVESIM_OK;
}

// The transforms are four times as long as the traces, so the filter's tail does not wrap around.
static wavesim_status start_plan(deconvolution *plan, wavesim_error *error) {
  const ws_gather *gather = plan->gather;
  const int64_t count = gather->stored.count;
  if (count > MOST_SAMPLES || count * gather->receiver_count > MOST_VALUES) {
    return REFUSE(
        gather, error,
        "the limits are %d samples in a trace and %d in all; raise output.trace_every, or "
        "choose fewer --receivers",
        MOST_SAMPLES, MOST_VALUES);
  }
  WS_TRY(ws_recorded_wavelet_samples(gather->reader, &plan->wavelet, error));
  plan->size = ws_fourier_size(4 * count);
  plan->bin = 1 / (gather->stored.interval * (double)plan->size);
  plan->filter = calloc(3 * (size_t)plan->size, sizeof *plan->filter);
  if (!plan->filter) return WS_OUT_OF_MEMORY(error);
  plan->work = plan->filter + plan->size;
  plan->spare = plan->work + plan->size;
  return WAVESIM_OK;
}

wavesim_status ws_impulse_response_find(const ws_gather *gather, const double band[2],
                                        ws_impulse_response *response, wavesim_error *error) {
  *response = (ws_impulse_response){0};
  WS_TRY(ws_recorded_wavelet_require(gather->reader, &gather->wavelet, error));
  const char *reason = why_impossible(gather);
  if (reason) return REFUSE(gather, error, "%s", reason);
  deconvolution plan = {gather, .colouring = ws_colouring_of(gather->wavelet.source_kind)};
  response->report.reference = plan.colouring->reference;
  wavesim_status status = start_plan(&plan, error);
  if (status == WAVESIM_OK) status = deconvolve(&plan, band, response, error);
  ws_array_release(&plan.wavelet);
  free(plan.filter);
  return status;
}
