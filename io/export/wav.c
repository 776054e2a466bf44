// Float32 audio, one channel for each receiver.
#include <inttypes.h>
#include <math.h>
#include <sndfile.h>
#include <stdio.h>

#include "io/export/format.h"

enum { DEFAULT_RATE = 48000, MAX_CHANNELS = 1024 };

static wavesim_status plan(ws_export_job *job, wavesim_error *error) {
  const int64_t channels = job->gather->receiver_count;
  if (channels > MAX_CHANNELS) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "a WAV file cannot hold %" PRId64 " channels; choose up to %d with --receivers",
                   channels, MAX_CHANNELS);
  }
  const double rate = job->options->rate ? job->options->rate : DEFAULT_RATE;
  const double frame_bytes = (double)channels * sizeof(float);
  if (rate != floor(rate) || rate * frame_bytes > INT32_MAX) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "this WAV file's rate must be a whole number up to %.0f, not %.12g",
                   floor(INT32_MAX / frame_bytes), rate);
  }
  job->axis = ws_gather_axis(job->gather, job->gather->stored.start, 1 / rate);
  const double bytes = (double)job->axis.count * frame_bytes;
  if (bytes < 0x1p32 - 0x1p16) return WAVESIM_OK;  // which leaves room for the header
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "a WAV file cannot hold %.3g GB; lower --rate, or choose fewer --receivers",
                 1e-9 * bytes);
}

typedef struct {
  const ws_export_job *job;
  const char *path;
  SNDFILE *file;
} sound;

static wavesim_status cannot_write(const char *path, const char *cause, wavesim_error *error) {
  return WS_FAIL(error, WAVESIM_FAULT, "cannot write %s: %s", path, cause);
}

static wavesim_status write_frames(void *context, const ws_samples *samples, wavesim_error *error) {
  const sound *wav = context;
  const int64_t count = samples->count * wav->job->gather->receiver_count;
  for (int64_t i = 0; i < count; i++) samples->values[i] *= wav->job->gain;
  if (sf_write_double(wav->file, samples->values, count) == count) return WAVESIM_OK;
  return cannot_write(wav->path, sf_strerror(wav->file), error);
}

static void describe(const ws_export_job *job, char *text, size_t size) {
  const ws_gather *gather = job->gather;
  const char *unit = gather->quantity->unit;
  int length = 0;
  if (job->options->impulse_response) {
    length = snprintf(text, size, "impulse response from %.6g to %.6g Hz; 0 dB at %s",
                      job->impulse->band[0], job->impulse->band[1], job->impulse->reference);
  } else {
    length = snprintf(text, size, "1.0 is %.9g%s%s", 1 / job->gain, *unit ? " " : "", unit);
  }
  length +=
      snprintf(text + length, size - (size_t)length, "; starts at %.9g s; time stretched by %.9g",
               job->axis.start, gather->stretch);
  if (gather->high_pass > 0) {
    snprintf(text + length, size - (size_t)length, "; high-pass at %.6g Hz", gather->high_pass);
  }
}

static wavesim_status write_wav(const ws_export_job *job, const char *path, wavesim_error *error) {
  SF_INFO about = {.samplerate = (int)lround(1 / job->axis.interval),
                   .channels = (int)job->gather->receiver_count,
                   .format = SF_FORMAT_WAV | SF_FORMAT_FLOAT};
  sound wav = {job, path, sf_open(path, SFM_WRITE, &about)};
  if (!wav.file) return cannot_write(path, sf_strerror(NULL), error);
  char comment[256];
  describe(job, comment, sizeof comment);
  sf_command(wav.file, SFC_SET_ADD_PEAK_CHUNK, NULL, SF_FALSE);  // it would hold the time of day
  sf_set_string(wav.file, SF_STR_SOFTWARE, "wavesim " WAVESIM_VERSION);
  sf_set_string(wav.file, SF_STR_COMMENT, comment);
  const wavesim_status status = ws_gather_visit(job->gather, &job->axis, write_frames, &wav, error);
  const int cause = sf_close(wav.file);
  return status == WAVESIM_OK && cause ? cannot_write(path, sf_error_number(cause), error) : status;
}

const ws_export_format ws_wav_export = {.name = "wav",
                                        .dead_traces = "as silence",
                                        .float32 = true,
                                        .full_scale = 0.9,
                                        .plan = plan,
                                        .write = write_wav};
