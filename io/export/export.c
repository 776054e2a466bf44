#include "io/export/export.h"

#include <float.h>
#include <math.h>
#include <strings.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "io/export/format.h"
#include "io/export/offset.h"

static const ws_export_format *const formats[] = {&ws_segy_export, &ws_csv_export, &ws_wav_export};

const ws_export_format *ws_export_format_named(const char *name) {
  for (size_t i = 0; i < WS_COUNT(formats); i++) {
    const char *other = formats[i]->other_name;
    if (strcasecmp(name, formats[i]->name) == 0 || (other && strcasecmp(name, other) == 0)) {
      return formats[i];
    }
  }
  return NULL;
}

typedef struct {
  int64_t width;
  double peak;
  long double squares;  // not finite if a value is not
} levels;

static wavesim_status measure(void *context, const ws_samples *samples, wavesim_error *error) {
  (void)error;
  levels *level = context;
  for (int64_t i = 0; i < samples->count * level->width; i++) {
    level->peak = fmax(level->peak, fabs(samples->values[i]));
    level->squares += (long double)samples->values[i] * samples->values[i];
  }
  return WAVESIM_OK;
}

static wavesim_status measure_shots(const ws_gather *gather, const ws_time_axis *axis,
                                    levels *level, wavesim_error *error) {
  for (int i = 0; i < gather->shot_count; i++) {
    const ws_gather shot = ws_gather_select(gather, i);
    WS_TRY(ws_gather_visit(&shot, axis, measure, level, error));
  }
  return WAVESIM_OK;
}

// A finer axis keeps every frequency, and SEG-Y's default keeps those that the run excites.
static bool may_lose_power(const ws_export_job *job) {
  const bool is_fitted = job->options->format->many_shots && job->options->rate == 0;
  return !is_fitted && job->axis.interval > job->gather->stored.interval;
}

// Finds the peak on the job's axis, and how much of the signal that axis can carry.
static wavesim_status find_peak(const ws_export_job *job, bool needs_finite, double *peak,
                                ws_export_report *report, wavesim_error *error) {
  const ws_gather *gather = job->gather;
  levels stored = {.width = gather->receiver_count}, exported = stored;
  WS_TRY(measure_shots(gather, &gather->stored, &stored, error));
  if (!isfinite(stored.squares) && (needs_finite || report->resampled)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "the traces hold NaN or Inf, which only a CSV at their own rate can show");
  }
  *peak = stored.peak;
  if (!report->resampled || stored.peak == 0) return WAVESIM_OK;
  WS_TRY(measure_shots(gather, &job->axis, &exported, error));
  *peak = exported.peak;
  if (!may_lose_power(job)) return WAVESIM_OK;
  report->power_kept =
      (double)(exported.squares * job->axis.interval / (stored.squares * gather->stored.interval));
  if (report->power_kept >= 0.5) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "most of the signal is too fast for %g samples a second; raise --rate, or slow "
                 "it down with --stretch",
                 1 / job->axis.interval);
}

static int shots_wanted(const ws_gather *gather, const ws_export_options *options) {
  return options->shot >= 0 || options->quantity->is_wavelet ? 1
                                                             : ws_shot_count(&gather->whole.header);
}

static wavesim_status check_request(const ws_gather *gather, const ws_export_options *options,
                                    wavesim_error *error) {
  const bool is_seismic = options->format->many_shots;
  const int shots = shots_wanted(gather, options);
  if (shots > 1 && !is_seismic) {
    return WS_FAIL(
        error, WAVESIM_BAD_INPUT,
        "%s has %d shots, and this format holds one; choose it with --shot, or use SEG-Y",
        ws_reader_path(gather->reader), shots);
  }
  if (options->bin > 0 && !is_seismic)
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "--bin is for SEG-Y");
  if (options->remove_delay && !is_seismic)
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "--remove-delay is for SEG-Y");
  if (options->impulse_response && is_seismic) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "--impulse-response is for WAV and CSV");
  }
  return WAVESIM_OK;
}

static bool fills_range(const ws_export_options *options) {
  return options->format->full_scale > 0 && !options->keep_pascals && !options->impulse_response;
}

// What an attempt works out before it writes.
typedef struct {
  ws_impulse_response response;
  ws_cdp_bins bins;
  double *wavelet;
} derived;

// Puts the wavelet on the traces' time axis.
static wavesim_status replace_by_wavelet(ws_gather *gather, derived *made, wavesim_error *error) {
  const ws_time_axis *axis = &gather->stored;
  made->wavelet = calloc((size_t)axis->count, sizeof *made->wavelet);
  if (!made->wavelet) return WS_OUT_OF_MEMORY(error);
  ws_array samples = {0};
  const wavesim_status status = ws_recorded_wavelet_samples(gather->reader, &samples, error);
  const int64_t first = llround((samples.start * gather->stretch - axis->start) / axis->interval);
  for (int64_t i = WS_MAX(first, 0);
       status == WAVESIM_OK && i < WS_MIN(first + samples.columns, axis->count); i++) {
    made->wavelet[i] = ws_array_get(&samples, i - first);
  }
  ws_array_release(&samples);
  gather->replacement = made->wavelet;
  return status;
}

// Also has `gather` give the samples that are to be written.
static wavesim_status derive(ws_gather *gather, const ws_export_options *options, derived *made,
                             wavesim_error *error) {
  if (options->quantity->is_wavelet) WS_TRY(replace_by_wavelet(gather, made, error));
  if (options->format->many_shots)
    return ws_cdp_bins_find(gather, options->bin, &made->bins, error);
  if (fills_range(options) && !options->quantity->is_wavelet)
    return ws_offset_cutoff(gather, &gather->high_pass, error);
  if (!options->impulse_response) return WAVESIM_OK;
  WS_TRY(ws_impulse_response_find(gather, options->band, &made->response, error));
  gather->replacement = made->response.samples;
  gather->stored.count = made->response.count;
  return WAVESIM_OK;
}

static wavesim_status choose_gain(ws_export_job *job, ws_export_report *report,
                                  wavesim_error *error) {
  const ws_export_format *format = job->options->format;
  double peak = 0;
  WS_TRY(find_peak(job, format->float32, &peak, report, error));
  if (fills_range(job->options) && peak > 0) job->gain = format->full_scale / peak;
  // A sum over samples then stands for the integral of a convolution.
  if (job->options->impulse_response) job->gain = job->axis.interval;
  report->gain = job->gain;
  const double highest = peak * job->gain;
  if (!format->float32 || peak == 0 || (highest >= FLT_MIN && highest <= FLT_MAX))
    return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "a peak of %g is outside the range of this format's float32; use CSV", peak);
}

static wavesim_status prepare(ws_export_job *job, const derived *made, ws_export_report *report,
                              wavesim_error *error) {
  const ws_export_options *options = job->options;
  const ws_gather *gather = job->gather;
  const int wanted = shots_wanted(gather, options);
  const ws_missing_traces missing = ws_gather_missing(gather);
  const int64_t gaps_left_out = options->format->many_shots ? missing.gaps : 0;
  WS_TRY(options->format->plan(job, error));
  *report = (ws_export_report){
      .samples = job->axis.count,
      .receivers = gather->receiver_count,
      .shots = gather->shot_count,
      .shots_left_out = wanted - gather->shot_count,
      .start = job->axis.start,
      .interval = job->axis.interval,
      .resampled = ws_gather_resamples(gather, &job->axis),
      .power_kept = 1,
      .dead_traces = missing.dead + missing.gaps - gaps_left_out,
      .traces_left_out = gaps_left_out,
      .dead_traces_written = options->format->dead_traces,
      .high_pass = gather->high_pass,
      .bin = made->bins.size,
      .fold = made->bins.fold,
      .delay = options->format->many_shots ? gather->wavelet.delay * gather->stretch : 0,
      .impulse = made->response.report,
      .unfinished = gather->unfinished,
      .awaits_correction = gather->awaits_correction};
  if (report->resampled && job->axis.count < 2) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "the traces last %g s, too short for %g samples a second; raise --rate, or "
                   "slow them down with --stretch",
                   gather->stored.interval * (double)(gather->stored.count - 1),
                   1 / job->axis.interval);
  }
  return choose_gain(job, report, error);
}

static wavesim_status hash_file(const ws_file *file, uint64_t *hash, wavesim_error *error) {
  char block[1 << 16];
  struct stat about;
  if (fstat(file->descriptor, &about) != 0) return WS_DISK_FAULT(error, "read", file->path.text);
  *hash = 0;
  for (int64_t at = 0; at < about.st_size; at += (int64_t)sizeof block) {
    const int64_t bytes = WS_MIN((int64_t)sizeof block, about.st_size - at);
    WS_TRY(ws_file_read(file, at, block, bytes, error));
    *hash = XXH3_64bits_withSeed(block, (size_t)bytes, *hash);
  }
  return WAVESIM_OK;
}

// Replaces `file` with the output, under a temporary name.
static wavesim_status write_staged(const ws_export_job *job, const char *output, ws_file *file,
                                   wavesim_error *error) {
  ws_path temporary;
  WS_TRY(ws_staging_path(output, &temporary, error));
  ws_file_discard(file);
  if (ws_file_create(file, temporary.text, error) != WAVESIM_OK) return WAVESIM_BAD_INPUT;
  return job->options->format->write(job, temporary.text, error);
}

// Does all the arithmetic of an export.
static wavesim_status attempt(ws_gather gather, const char *output,
                              const ws_export_options *options, ws_file *file,
                              ws_export_report *report, wavesim_error *error) {
  derived made = {0};
  ws_export_job job = {&gather, options, .gain = 1, .impulse = &made.response.report,
                       .bins = &made.bins};
  wavesim_status status = ws_gather_stretch(&gather, options->stretch, error);
  if (status == WAVESIM_OK) status = derive(&gather, options, &made, error);
  if (status == WAVESIM_OK) status = prepare(&job, &made, report, error);
  gather.fault_seed = options->fault_seed;
  if (status == WAVESIM_OK) status = write_staged(&job, output, file, error);
  free(made.response.samples);
  free(made.bins.traces);
  free(made.wavelet);
  return status;
}

static wavesim_status attempt_until_agreed(const ws_gather *gather, const char *output,
                                           ws_export_options options, ws_file *file,
                                           ws_export_report *report, wavesim_error *error) {
  enum { MOST_ATTEMPTS = 4 };  // enough if any one of them is wrong
  uint64_t earlier = 0, hash;
  for (int i = 0; i < MOST_ATTEMPTS; i++) {
    WS_TRY(attempt(*gather, output, &options, file, report, error));
    if (options.unchecked) return WAVESIM_OK;
    WS_TRY(hash_file(file, &hash, error));
    report->attempts_differed = i > 1;
    if (i > 0 && hash == earlier) return WAVESIM_OK;
    earlier = hash;
    options.fault_seed = NULL;
  }
  return WS_FAIL(error, WAVESIM_FAULT,
                 "cannot write %s: this machine computes it differently each time", output);
}

wavesim_status ws_export(const char *result, const char *output, const ws_export_options *options,
                         ws_export_report *report, wavesim_error *error) {
  ws_reader *reader = NULL;
  ws_gather gather = {0};
  ws_file file = {.descriptor = -1};
  wavesim_status status = ws_reader_open(result, &reader, error);
  if (status == WAVESIM_OK) {
    status = ws_gather_open(reader, options, &gather, error);
  }
  if (status == WAVESIM_OK) status = check_request(&gather, options, error);
  if (status == WAVESIM_OK)
    status = attempt_until_agreed(&gather, output, *options, &file, report, error);
  if (status == WAVESIM_OK) status = ws_file_deliver(&file, error);
  ws_file_discard(&file);
  ws_gather_release(&gather);
  ws_reader_close(reader);
  return ws_damage_is_bad_input(status);
}
