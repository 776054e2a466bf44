#include "io/export/cdp.h"

#include <math.h>

// The x of the midpoints in the whole result, as [shot][receiver]. Padding is NaN.
static wavesim_status list_midpoints(const ws_gather *gather, ws_array *midpoints,
                                     wavesim_error *error) {
  WS_TRY(ws_array_copy(midpoints, gather->receiver, error));
  double *x = midpoints->data;
  ws_gather any = *gather;
  for (any.shot = 0; any.shot < midpoints->rows; any.shot++) {
    const double source = ws_gather_source(&any, 0);
    for (int64_t r = 0; r < midpoints->columns; r++, x++) *x = 0.5 * (*x * any.stretch + source);
  }
  return WAVESIM_OK;
}

static int by_value(const void *a, const void *b) {
  const double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

// The mean of the steps near the median, which neither gaps nor rounded positions disturb.
static double typical_step(double *steps, int64_t count) {
  qsort(steps, (size_t)count, sizeof *steps, by_value);
  const double median = steps[(count - 1) / 2];
  double excess = 0, near = 0;
  for (int64_t i = 0; i < count; i++) {
    if (fabs(steps[i] - median) > 0.4 * median) continue;
    excess += steps[i] - median;
    near++;
  }
  return median + excess / near;
}

// From each receiver to the next in its shot, or to itself in the next shot. Steps of up to `least`
// do not count, and without others the result is infinite.
static double midpoint_step(const ws_array *midpoints, bool between_shots, double least,
                            double *steps) {
  const double *x = midpoints->data;
  const int64_t stride = between_shots ? midpoints->columns : 1;
  int64_t count = 0;
  for (int64_t i = stride; i < ws_array_count(midpoints); i++) {
    const double step = fabs(x[i] - x[i - stride]);
    if (step > least && (between_shots || i % midpoints->columns > 0)) steps[count++] = step;
  }
  return count ? typical_step(steps, count) : INFINITY;
}

// The smaller of the two steps. Midpoints that all but coincide, as in a well, get the grid's cell.
static wavesim_status choose_size(const ws_array *midpoints, double cell, double *size,
                                  wavesim_error *error) {
  double *steps = malloc(ws_array_bytes(midpoints));
  if (!steps) return WS_OUT_OF_MEMORY(error);
  const double least = 0.05 * cell;
  *size = fmin(midpoint_step(midpoints, false, least, steps),
               midpoint_step(midpoints, true, least, steps));
  if (isinf(*size)) *size = cell;
  free(steps);
  return WAVESIM_OK;
}

// The margin keeps rounding from scattering midpoints that lie on the edge of a bin.
static double cdp_of(const ws_cdp_bins *bins, double midpoint) {
  return floor((midpoint - bins->first_centre) / bins->size + 0.5 + 1e-6) + 1;
}

// Puts the midpoints in the middle of their bins, on average, and the leftmost in bin 1.
static wavesim_status place_bins(const ws_array *midpoints, ws_cdp_bins *bins,
                                 wavesim_error *error) {
  const double *x = midpoints->data;
  double left = INFINITY, right = -INFINITY, misfit = 0, count = 0;
  for (int64_t i = 0; i < ws_array_count(midpoints); i++) {
    left = fmin(left, x[i]);
    right = fmax(right, x[i]);
  }
  if (!((right - left) / bins->size < INT32_MAX - 2)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "bins of %g m are too many to number; give a larger --bin", bins->size);
  }
  bins->first_centre = left;
  for (int64_t i = 0; i < ws_array_count(midpoints); i++) {
    if (isnan(x[i])) continue;
    misfit += x[i] - ws_cdp_centre(bins, (int)cdp_of(bins, x[i]));
    count++;
  }
  bins->first_centre += misfit / count;
  return WAVESIM_OK;
}

static int by_place(const void *a, const void *b) {
  return ((const ws_binned_trace *)a)->trace - ((const ws_binned_trace *)b)->trace;
}

static int by_cdp_and_distance(const void *a, const void *b) {
  const ws_binned_trace *one = a, *other = b;
  if (one->cdp != other->cdp) return one->cdp - other->cdp;
  if (one->distance != other->distance) return one->distance < other->distance ? -1 : 1;
  return by_place(a, b);
}

static void number_traces(ws_cdp_bins *bins, size_t count) {
  ws_binned_trace *traces = bins->traces;
  qsort(traces, count, sizeof *traces, by_cdp_and_distance);
  for (size_t i = 0; i < count; i++) {
    traces[i].number = i > 0 && traces[i].cdp == traces[i - 1].cdp ? traces[i - 1].number + 1 : 1;
    bins->fold = WS_MAX(bins->fold, traces[i].number);
  }
  qsort(traces, count, sizeof *traces, by_place);
}

static wavesim_status bin_traces(const ws_gather *gather, ws_cdp_bins *bins, wavesim_error *error) {
  if (gather->receiver_count > INT32_MAX / gather->shot_count) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "SEG-Y holds up to %d traces; choose fewer --receivers", INT32_MAX);
  }
  bins->traces =
      calloc((size_t)(gather->shot_count * gather->receiver_count), sizeof *bins->traces);
  if (!bins->traces) return WS_OUT_OF_MEMORY(error);
  int32_t count = 0;
  for (int i = 0; i < gather->shot_count; i++) {
    const ws_gather shot = ws_gather_select(gather, i);
    const double source = ws_gather_source(&shot, 0);
    for (int64_t r = 0; r < shot.receiver_count; r++) {
      if (ws_gather_state(&shot, r) == WS_TRACE_PADDING) continue;
      const double x = ws_gather_receiver(&shot, r, 0);
      bins->traces[count] = (ws_binned_trace){count, (int32_t)cdp_of(bins, 0.5 * (x + source)),
                                              .distance = (float)fabs(x - source)};
      count++;
    }
  }
  number_traces(bins, (size_t)count);
  return WAVESIM_OK;
}

wavesim_status ws_cdp_bins_find(const ws_gather *gather, double size, ws_cdp_bins *bins,
                                wavesim_error *error) {
  *bins = (ws_cdp_bins){.size = size};
  ws_array midpoints = {0};
  wavesim_status status = list_midpoints(gather, &midpoints, error);
  if (status == WAVESIM_OK && size == 0) {
    status = choose_size(&midpoints, gather->whole.header.dx * gather->stretch, &bins->size, error);
  }
  if (status == WAVESIM_OK) status = place_bins(&midpoints, bins, error);
  ws_array_release(&midpoints);
  return status == WAVESIM_OK ? bin_traces(gather, bins, error) : status;
}
