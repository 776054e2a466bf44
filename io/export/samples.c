#include "io/export/samples.h"

#include <xxhash.h>

#include "kernels/complex.h"

enum {
  BLOCK_VALUES = 1 << 21,
  LOBES = 64,            // of the filter, on each side
  POINTS_A_LOBE = 1024,  // in its table
};

ws_time_axis ws_gather_axis(const ws_gather *gather, double start, double interval) {
  const ws_time_axis *stored = &gather->stored;
  const double drift =
      fabs(start - stored->start) + fabs(interval - stored->interval) * (double)stored->count;
  if (drift < 1e-6 * stored->interval) return *stored;
  const double span = stored->start + stored->interval * (double)(stored->count - 1) - start;
  const double count = floor(span / interval + 1e-9) + 1;
  return (ws_time_axis){start, interval, (int64_t)fmin(fmax(count, 0), 0x1p60)};
}

bool ws_gather_resamples(const ws_gather *gather, const ws_time_axis *axis) {
  return axis->start != gather->stored.start || axis->interval != gather->stored.interval;
}

wavesim_status ws_gather_read(const ws_gather *gather, const ws_samples *samples,
                              wavesim_error *error) {
  if (gather->replacement) {
    const int64_t width = gather->receiver_count;
    memcpy(samples->values, gather->replacement + samples->first * width,
           (size_t)(samples->count * width) * sizeof(double));
    return WAVESIM_OK;
  }
  ws_dataset traces = gather->traces;
  traces.size = sizeof(double);
  double *rows = ws_dataset_allocate_block(&traces), *to = samples->values;
  const int64_t block = ws_dataset_block_rows(&traces);
  wavesim_status status = rows ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  for (int64_t done = 0; done < samples->count && status == WAVESIM_OK; done += block) {
    const int64_t count = WS_MIN(block, samples->count - done);
    status = ws_reader_rows(gather->reader, &traces, samples->first + done, count, rows, error);
    for (int64_t row = 0; row < count && status == WAVESIM_OK; row++) {
      const double *from = rows + row * traces.shape[1];
      for (int64_t r = 0; r < gather->receiver_count; r++) *to++ = from[gather->receivers[r]];
    }
  }
  free(rows);
  return status;
}

typedef struct {
  double first, step;  // where the new samples lie, counted in stored ones
  double lobe;         // the filter's, likewise
  double table[LOBES * POINTS_A_LOBE + 2];
} resampler;

// A sinc under Nuttall's window, whose response falls from 1 to 1e-5 over 4 / LOBES of the rate.
static resampler *make_resampler(const ws_gather *gather, const ws_time_axis *axis) {
  resampler *filter = calloc(1, sizeof *filter);
  if (!filter) return NULL;
  filter->first = (axis->start - gather->stored.start) / gather->stored.interval;
  filter->step = axis->interval / gather->stored.interval;
  filter->lobe = filter->step > 1 + 1e-9 ? filter->step / (1 - 4.0 / LOBES) : 1;
  filter->table[0] = 1;
  for (int i = 1; i < LOBES * POINTS_A_LOBE; i++) {
    const double lobes = (double)i / POINTS_A_LOBE, turns = 0.5 * lobes / LOBES;
    const double window = 0.355768 + 0.487396 * ws_phasor(turns).re +
                          0.144232 * ws_phasor(2 * turns).re + 0.012604 * ws_phasor(3 * turns).re;
    filter->table[i] = ws_sine_of_turns(0.5 * lobes) / (WS_PI * lobes) * window;
  }
  return filter;
}

static double weight_at(const resampler *filter, double distance) {
  const double place = fmin(fabs(distance) / filter->lobe, LOBES) * POINTS_A_LOBE;
  const double *entry = &filter->table[(int)place];
  return (entry[0] + (place - (int)place) * (entry[1] - entry[0])) / filter->lobe;
}

// The stored samples on which new sample `index` draws, some of which may lie past the ends.
static void reach_of(const resampler *filter, int64_t index, int64_t reach[2]) {
  const double centre = filter->first + (double)index * filter->step;
  reach[0] = (int64_t)floor(centre - LOBES * filter->lobe);
  reach[1] = (int64_t)ceil(centre + LOBES * filter->lobe);
}

// A trace is extended past each end by odd reflection about the end point, which keeps its value
// and slope continuous.
static void resample_one(const resampler *filter, const ws_samples *stored, int64_t index,
                         int64_t width, double *to) {
  const double centre = filter->first + (double)index * filter->step;
  const int64_t last = stored->count - 1;
  int64_t reach[2];
  reach_of(filter, index, reach);
  memset(to, 0, (size_t)width * sizeof *to);
  for (int64_t k = reach[0]; k <= reach[1]; k++) {
    const double weight = weight_at(filter, (double)k - centre);
    const int64_t row = k - stored->first, pivot = WS_MIN(WS_MAX(row, 0), last);
    const int64_t image = WS_MIN(WS_MAX(2 * pivot - row, 0), last);
    const double *a = stored->values + pivot * width, *b = stored->values + image * width;
    for (int64_t r = 0; r < width; r++) to[r] += weight * (2 * a[r] - b[r]);
  }
}

static wavesim_status read_resampled(const ws_gather *gather, const resampler *filter,
                                     const ws_samples *samples, wavesim_error *error) {
  const int64_t width = gather->receiver_count;
  int64_t early[2], late[2];
  reach_of(filter, samples->first, early);
  reach_of(filter, samples->first + samples->count - 1, late);
  ws_samples stored = {.first = WS_MAX(early[0], 0)};
  stored.count = WS_MIN(late[1] + 1, gather->stored.count) - stored.first;
  stored.values = calloc((size_t)(stored.count * width), sizeof(double));
  if (!stored.values) return WS_OUT_OF_MEMORY(error);
  const wavesim_status status = ws_gather_read(gather, &stored, error);
  for (int64_t i = 0; i < samples->count && status == WAVESIM_OK; i++) {
    resample_one(filter, &stored, samples->first + i, width, samples->values + i * width);
  }
  free(stored.values);
  return status;
}

// What the high-pass filter remembers of one trace.
typedef struct {
  double low, band;  // its two integrators
} filter_state;

// A second-order Butterworth filter in state-variable form, which stays exact at a low cutoff. It
// starts as if the first sample had always held.
static void high_pass(double cycles_a_sample, int64_t width, filter_state *states,
                      const ws_samples *samples) {
  const ws_complex half_angle = ws_phasor(0.5 * cycles_a_sample);
  const double step = half_angle.im / half_angle.re, feedback = M_SQRT2 + step;
  for (int64_t r = 0; r < width && samples->first == 0; r++) states[r].low = samples->values[r];
  for (int64_t i = 0; i < samples->count * width; i++) {
    filter_state *state = &states[i % width];
    double *value = &samples->values[i];
    *value = (*value - feedback * state->band - state->low) / (1 + feedback * step);
    state->low += 2 * step * (state->band + step * *value);
    state->band += 2 * step * *value;
  }
}

// The bit is one of the 32 highest, which float32 keeps too.
static void miscompute(const ws_gather *gather, const ws_samples *samples) {
  if (!gather->fault_seed || gather->shot != gather->shots[0] || samples->first > 0) return;
  const uint64_t draw = XXH3_64bits(gather->fault_seed, sizeof *gather->fault_seed);
  double *value = &samples->values[draw / 32 % (uint64_t)(samples->count * gather->receiver_count)];
  uint64_t bits;
  memcpy(&bits, value, sizeof bits);
  bits ^= (uint64_t)1 << (32 + draw % 32);
  memcpy(value, &bits, sizeof bits);
}

wavesim_status ws_gather_visit(const ws_gather *gather, const ws_time_axis *axis, ws_visitor *visit,
                               void *context, wavesim_error *error) {
  const double thinning = fmax(axis->interval / gather->stored.interval, 1);
  const double room = ceil(BLOCK_VALUES / ((double)gather->receiver_count * thinning));
  const int64_t block = WS_MIN((int64_t)room, axis->count + 1);
  const bool resamples = ws_gather_resamples(gather, axis);
  resampler *filter = resamples ? make_resampler(gather, axis) : NULL;
  ws_samples samples = {.values = calloc((size_t)(block * gather->receiver_count), sizeof(double))};
  filter_state *states = calloc((size_t)gather->receiver_count, sizeof *states);
  wavesim_status status =
      samples.values && states && (filter || !resamples) ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  for (; samples.first < axis->count && status == WAVESIM_OK; samples.first += block) {
    samples.count = WS_MIN(block, axis->count - samples.first);
    status = filter ? read_resampled(gather, filter, &samples, error)
                    : ws_gather_read(gather, &samples, error);
    if (gather->high_pass > 0) {
      high_pass(gather->high_pass * axis->interval, gather->receiver_count, states, &samples);
    }
    miscompute(gather, &samples);
    if (status == WAVESIM_OK) status = visit(context, &samples, error);
  }
  free(samples.values);
  free(states);
  free(filter);
  return status;
}
