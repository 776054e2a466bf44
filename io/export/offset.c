#include "io/export/offset.h"

#include "io/export/samples.h"
#include "kernels/portable_math.h"

static const double least_offset = 0.01;  // of the peak
static const double lowest_audible = 20;  // Hz

typedef struct {
  double value, slope;  // at the latest sample
  double weighted_sum;
} trace_state;

typedef struct {
  int64_t width, count;
  trace_state *traces;
  double peak, weights;
  double slopes, curvatures;  // sums of the squares of first and second differences
} statistics;

// A Hann window over the record's second half, under which waves have no mean.
static double weight_at(int64_t row, int64_t count) {
  const double sine = ws_sine_of_turns((double)row / (double)count);
  return 2 * row > count ? sine * sine : 0;
}

static wavesim_status add_up(void *context, const ws_samples *samples,
                             WS_UNUSED wavesim_error *error) {
  statistics *sums = context;
  const double *value = samples->values;
  for (int64_t row = samples->first; row < samples->first + samples->count; row++) {
    const double weight = weight_at(row, sums->count);
    sums->weights += weight;
    for (trace_state *trace = sums->traces; trace < sums->traces + sums->width; trace++, value++) {
      const double slope = *value - trace->value, curvature = slope - trace->slope;
      *trace = (trace_state){*value, slope, trace->weighted_sum + weight * *value};
      sums->peak = fmax(sums->peak, fabs(*value));
      sums->slopes += row >= 2 ? slope * slope : 0;
      sums->curvatures += row >= 2 ? curvature * curvature : 0;
    }
  }
  return WAVESIM_OK;
}

wavesim_status ws_offset_cutoff(const ws_gather *gather, double *cutoff, wavesim_error *error) {
  statistics sums = {.width = gather->receiver_count, .count = gather->stored.count};
  sums.traces = calloc((size_t)sums.width, sizeof *sums.traces);
  if (!sums.traces) return WS_OUT_OF_MEMORY(error);
  const wavesim_status status = ws_gather_visit(gather, &gather->stored, add_up, &sums, error);
  double offset = 0;
  for (int64_t r = 0; r < sums.width; r++) offset = fmax(offset, fabs(sums.traces[r].weighted_sum));
  free(sums.traces);
  // The waves' RMS frequency, from differences, which an offset does not enter.
  const double pitch = sqrt(sums.curvatures / sums.slopes) / (2 * WS_PI * gather->stored.interval);
  // In a record of a few periods, part of a wave looks like an offset.
  const bool is_long = pitch * gather->stored.interval * (double)sums.count > 10;
  *cutoff = is_long && offset > least_offset * sums.peak * sums.weights
                ? fmin(pitch / 10, lowest_audible)
                : 0;
  return status;
}
