#include "io/export/gather.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

enum {
  BLOCK_VALUES = 1 << 21,
  LOBES = 64,            // of the filter, on each side
  POINTS_A_LOBE = 1024,  // in its table
};

// Reads "4" or "4-7" and what separates it from the next; false unless that is what is there.
static bool read_range(const char **text, int64_t range[2]) {
  for (int end = 0; end < 2; end++) {
    char *rest = NULL;
    *text += strspn(*text, " ");
    if (!isdigit((unsigned char)**text)) return false;
    range[end] = range[1] = strtoll(*text, &rest, 10);
    *text = rest + strspn(rest, " ");
    if (**text != '-' || end == 1) break;
    ++*text;
  }
  return range[0] <= range[1] && (**text == '\0' || *(*text)++ == ',');
}

static wavesim_status add_receivers(ws_gather *gather, const int64_t range[2],
                                    wavesim_error *error) {
  const int64_t stored = gather->receiver->columns;
  if (range[1] >= stored) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s has only receivers 0 to %" PRId64,
                   ws_reader_path(gather->reader), stored - 1);
  }
  const size_t count = (size_t)(gather->receiver_count + range[1] - range[0] + 1);
  int64_t *longer = realloc(gather->receivers, count * sizeof *longer);
  if (!longer) return WS_OUT_OF_MEMORY(error);
  gather->receivers = longer;
  for (int64_t i = range[0]; i <= range[1]; i++) longer[gather->receiver_count++] = i;
  return WAVESIM_OK;
}

static wavesim_status choose_receivers(ws_gather *gather, const char *list, wavesim_error *error) {
  int64_t range[2] = {0, gather->receiver->columns - 1};
  const char *rest = list;
  do {
    if (list && !read_range(&rest, range)) {
      return WS_FAIL(error, WAVESIM_BAD_INPUT, "'%s' is not a list of receivers such as 0,4-7",
                     list);
    }
    WS_TRY(add_receivers(gather, range, error));
  } while (list && *rest);
  return WAVESIM_OK;
}

static wavesim_status read_points(const ws_gather *gather, const char *const names[2],
                                  ws_array *points, wavesim_error *error) {
  for (int axis = 0; axis < 2; axis++) {
    WS_TRY(ws_result_positions(gather->reader, &gather->whole.header, names[axis], &points[axis],
                               error));
  }
  if (points[0].columns == points[1].columns) return WAVESIM_OK;
  return WS_DAMAGED(gather->reader, error, "%s has the wrong size", names[1]);
}

// Adds a shot if it has any traces, or with `whole_only` if they are complete.
static wavesim_status offer_shot(ws_gather *gather, int shot, bool whole_only,
                                 wavesim_error *error) {
  ws_result_contents run;
  WS_TRY(ws_shot_read(gather->reader, &gather->whole, shot, &run, error));
  const bool unfinished = run.commit.step < run.header.steps || ws_awaits_correction(&run);
  if (run.commit.rows[WS_TRACES] == 0 || (unfinished && whole_only)) return WAVESIM_OK;
  gather->shots[gather->shot_count++] = shot;
  gather->stored.count = run.commit.rows[WS_TRACES];
  gather->unfinished = unfinished;
  gather->awaits_correction = ws_awaits_correction(&run);
  return ws_shot_verify_output(gather->reader, &run, WS_TRACES, error);
}

static wavesim_status choose_shots(ws_gather *gather, int64_t shot, wavesim_error *error) {
  const ws_result_header *header = &gather->whole.header;
  if (shot >= 0) WS_TRY(ws_shot_check(gather->reader, header, shot, error));
  const int first = (int)WS_MAX(shot, 0), count = shot >= 0 ? 1 : ws_shot_count(header);
  gather->shots = calloc((size_t)count, sizeof *gather->shots);
  if (!gather->shots) return WS_OUT_OF_MEMORY(error);
  for (int i = 0; i < count; i++) WS_TRY(offer_shot(gather, first + i, count > 1, error));
  if (gather->shot_count > 0) return WAVESIM_OK;
  const char *lack = count > 1   ? "no finished shot yet; --shot exports part of one"
                     : shot >= 0 ? "no traces of that shot yet"
                                 : "no traces yet";
  if (ws_dataset_columns(&gather->whole.datasets.output[WS_TRACES]) == 0) {
    lack = "no traces: its config has no receivers";
  }
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s has %s", ws_reader_path(gather->reader), lack);
}

wavesim_status ws_gather_open(const ws_reader *reader, int64_t shot, const char *receivers,
                              ws_gather *gather, wavesim_error *error) {
  *gather = (ws_gather){.reader = reader};
  WS_TRY(ws_result_read(reader, &gather->whole, error));
  WS_TRY(choose_shots(gather, shot, error));
  *gather = ws_gather_select(gather, 0);
  WS_TRY(read_points(gather, (const char *[]){"/source_x", "/source_y"}, gather->source, error));
  WS_TRY(
      read_points(gather, (const char *[]){"/receiver_x", "/receiver_y"}, gather->receiver, error));
  if (gather->receiver->columns != gather->traces.shape[1]) {
    return WS_DAMAGED(reader, error, "/receiver_x has the wrong size");
  }
  return choose_receivers(gather, receivers, error);
}

wavesim_status ws_gather_stretch(ws_gather *gather, double stretch, wavesim_error *error) {
  const ws_result_header *header = &gather->whole.header;
  const double interval = header->dt * (double)header->trace_every * stretch;
  if (!isnormal(interval) || !isfinite(interval * (double)header->steps)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "cannot stretch time by %g", stretch);
  }
  gather->stored.start = interval * (double)ws_series_first(header, WS_TRACES);
  gather->stored.interval = interval;
  gather->stretch = stretch;
  return WAVESIM_OK;
}

ws_gather ws_gather_select(const ws_gather *gather, int index) {
  ws_gather result = *gather;
  result.shot = gather->shots[index];
  const ws_result_datasets shot = ws_shot_contents(&gather->whole, result.shot).datasets;
  result.traces = gather->awaits_correction ? shot.raw_traces : shot.output[WS_TRACES];
  return result;
}

double ws_gather_receiver(const ws_gather *gather, int64_t index, int axis) {
  const ws_array *all = &gather->receiver[axis];
  return ws_array_get(all, gather->shot * all->columns + gather->receivers[index]) *
         gather->stretch;
}

double ws_gather_source(const ws_gather *gather, int axis) {
  const ws_array *all = &gather->source[axis];
  const double *row = (const double *)all->data + gather->shot * all->columns;
  double sum = 0;
  int64_t count = 0;
  while (count < all->columns && !isnan(row[count])) sum += row[count++] * gather->stretch;
  return count ? sum / (double)count : 0;
}

void ws_gather_release(ws_gather *gather) {
  free(gather->shots);
  free(gather->receivers);
  for (int axis = 0; axis < 2; axis++) {
    ws_array_release(&gather->receiver[axis]);
    ws_array_release(&gather->source[axis]);
  }
}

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

// Stored samples of the chosen receivers.
static wavesim_status read_stored(const ws_gather *gather, const ws_samples *samples,
                                  wavesim_error *error) {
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
    const double x = M_PI * i / POINTS_A_LOBE, angle = x / LOBES;
    const double window =
        0.355768 + 0.487396 * cos(angle) + 0.144232 * cos(2 * angle) + 0.012604 * cos(3 * angle);
    filter->table[i] = sin(x) / x * window;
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
  const wavesim_status status = read_stored(gather, &stored, error);
  for (int64_t i = 0; i < samples->count && status == WAVESIM_OK; i++) {
    resample_one(filter, &stored, samples->first + i, width, samples->values + i * width);
  }
  free(stored.values);
  return status;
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
  wavesim_status status =
      samples.values && (filter || !resamples) ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  for (; samples.first < axis->count && status == WAVESIM_OK; samples.first += block) {
    samples.count = WS_MIN(block, axis->count - samples.first);
    status = filter ? read_resampled(gather, filter, &samples, error)
                    : read_stored(gather, &samples, error);
    miscompute(gather, &samples);
    if (status == WAVESIM_OK) status = visit(context, &samples, error);
  }
  free(samples.values);
  free(filter);
  return status;
}
