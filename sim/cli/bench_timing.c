#include "sim/cli/bench_timing.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/engine.h"
#include "kernels/inspect.h"
#include "sim/cli/memory_run.h"
#include "sim/cli/work.h"

enum { AMPLE_STEPS = 1000000000 };  // so that a case is stopped before it ends
enum { COPY_BYTES = 1 << 28 };      // one field of the large cases; larger than any cache

typedef struct {
  int64_t work;
  double seconds;
} window_end;

// Records the start of one run, and the end of each of its windows.
typedef struct {
  int min_windows;     // the run is stopped once it has this many windows
  double min_seconds;  // and has lasted this long
  int count;
  window_end *ends;
  bool out_of_memory;
  wavesim_event event;  // the first, if any
} stopwatch;

typedef struct {
  int count;
  double rate[WS_MOST_SAMPLES];
} samples;

static bool note_window(void *context, const wavesim_summary *summary) {
  stopwatch *watch = context;
  if (summary->steps_ahead > 0) return true;
  window_end *ends = reallocarray(watch->ends, (size_t)watch->count + 1, sizeof *ends);
  watch->out_of_memory |= !ends;
  if (!ends) return false;
  watch->ends = ends;
  ends[watch->count++] = (window_end){ws_work_done(summary), summary->step_seconds};
  const bool enough =
      summary->windows >= watch->min_windows && summary->step_seconds >= watch->min_seconds;
  return !enough && summary->rollbacks == 0;
}

static void note_event(void *context, const wavesim_event *event) {
  stopwatch *watch = context;
  if (!watch->event.sentinel[0]) watch->event = *event;
}

// Cuts a run into `count` samples of whole windows, or fewer if it had fewer windows.
static void take_samples(const stopwatch *watch, int count, double cells, samples *taken) {
  const int64_t windows = watch->count - 1;
  count = (int)WS_MIN(count, windows);
  for (int i = 0; i < count; i++) {
    const window_end from = watch->ends[windows * i / count];
    const window_end to = watch->ends[windows * (i + 1) / count];
    taken->rate[taken->count++] =
        cells * (double)(to.work - from.work) / (to.seconds - from.seconds);
  }
}

// One run, which adds samples to `taken`. With `stop_after` it runs to that step without sentinels.
static wavesim_status time_run(const ws_bench *bench, const ws_bench_case *which,
                               const ws_bench_config *config, int64_t stop_after,
                               wavesim_summary *summary, samples *taken, wavesim_error *error) {
  const bool open_ended = !which->steps && !stop_after;
  stopwatch watch = {.min_windows = bench->samples,
                     .min_seconds = open_ended ? bench->samples * bench->seconds : INFINITY};
  const wavesim_options options = {.backend = bench->backend,
                                   .device = bench->device,
                                   .threads = bench->threads,
                                   .batch_shots = bench->batch_shots,
                                   .stop_after = stop_after,
                                   .sentinels_off = stop_after ? WAVESIM_ALL_SENTINELS : 0,
                                   .context = &watch,
                                   .on_progress = note_window,
                                   .on_event = note_event};
  wavesim_status status = ws_run_in_memory(which->name, config->text, &options,
                                           which->steps ? 0 : bench->seconds, summary, error);
  if (watch.out_of_memory) status = WS_OUT_OF_MEMORY(error);
  if (watch.event.sentinel[0]) {
    status = WS_FAIL(error, WAVESIM_FAULT, "the %s sentinel fired: %s; try 'wavesim doctor'",
                     watch.event.sentinel, watch.event.detail);
  }
  if (status == WAVESIM_OK) {
    take_samples(&watch, which->steps ? 1 : bench->samples, (double)which->nx * which->ny, taken);
  }
  free(watch.ends);
  return status;
}

static wavesim_status time_pair(const ws_bench *bench, const ws_bench_case *which,
                                ws_timing *timing, samples *checked, samples *unchecked,
                                wavesim_error *error) {
  wavesim_summary *first = &timing->summary, second;
  WS_TRY(time_run(bench, which, &timing->config, 0, first, checked, error));
  if (!(first->sentinels & WAVESIM_REFERENCE) || first->windows == 0 || first->rollbacks > 0) {
    return WS_FAIL(error, WAVESIM_FAULT, "the reference did not verify the run");
  }
  WS_TRY(time_run(bench, which, &timing->config, first->steps_done, &second, unchecked, error));
  if (second.checksum == first->checksum) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_FAULT,
                 "the run ended with other bits when the sentinels were off; try 'wavesim doctor'");
}

static int by_value(const void *a, const void *b) {
  const double left = *(const double *)a, right = *(const double *)b;
  return (left > right) - (left < right);
}

static ws_rates summarize(samples *taken) {
  const int count = taken->count;
  const double *rate = taken->rate;
  qsort(taken->rate, (size_t)count, sizeof *rate, by_value);
  return (ws_rates){(rate[(count - 1) / 2] + rate[count / 2]) / 2, rate[0], rate[count - 1], count};
}

double ws_bench_cap(const ws_bench *bench, const ws_bench_case *which) {
  return bench->copy_rate / ws_bench_step_bytes(which);
}

wavesim_status ws_bench_time(const ws_bench *bench, const ws_bench_case *which, ws_timing *timing,
                             wavesim_error *error) {
  samples checked = {0}, unchecked = {0};
  timing->config = ws_bench_config_of(which, which->steps ? which->steps : AMPLE_STEPS);
  const int pairs = which->steps ? bench->samples : 1;
  for (int i = 0; i < pairs; i++) {
    WS_TRY(time_pair(bench, which, timing, &checked, &unchecked, error));
  }
  timing->config = ws_bench_config_of(which, timing->summary.steps_done);
  timing->checked = summarize(&checked);
  timing->unchecked = summarize(&unchecked);
  return WAVESIM_OK;
}

static wavesim_status time_host_copy(int threads, double *least, wavesim_error *error) {
  enum { TRIES = 4 };  // the first one also maps the pages
  char *from = malloc(2 * (size_t)COPY_BYTES);
  if (!from) return WS_OUT_OF_MEMORY(error);
  char *to = from + COPY_BYTES;
  const size_t share = COPY_BYTES / (size_t)threads;
#pragma omp parallel for num_threads(threads)
  for (int i = 0; i < threads; i++) memset(from + i * share, 0x5a, share);
  *least = INFINITY;
  for (int attempt = 0; attempt < TRIES; attempt++) {
    const double start = ws_seconds();
#pragma omp parallel for num_threads(threads)
    for (int i = 0; i < threads; i++) memcpy(to + i * share, from + i * share, share);
    *least = fmin(*least, ws_seconds() - start);
  }
  free(from);
  return WAVESIM_OK;
}

wavesim_status ws_bench_open(const wavesim_options *options, ws_bench *bench,
                             wavesim_error *error) {
  static const ws_bench_case probe = {"probe", 1024, 1024, "", .order = 2};
  const ws_bench_config config = ws_bench_config_of(&probe, 1);
  wavesim_summary summary;
  WS_TRY(ws_run_in_memory(probe.name, config.text, options, 0, &summary, error));
  snprintf(bench->backend, sizeof bench->backend, "%s", summary.backend);
  snprintf(bench->device_name, sizeof bench->device_name, "%s", summary.device_name);
  bench->on_gpu = !ws_backend_is_host(ws_backend_named(summary.backend));
  bench->device = summary.device;
  bench->threads = options->threads ? options->threads : omp_get_max_threads();

  double seconds;
  WS_TRY(bench->on_gpu ? ws_time_gpu_copy(bench->device, COPY_BYTES, &seconds, error)
                       : time_host_copy(bench->threads, &seconds, error));
  bench->copy_rate = 2.0 * COPY_BYTES / seconds;
  return WAVESIM_OK;
}
