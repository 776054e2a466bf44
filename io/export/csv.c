// A column of times and one for each receiver, with digits enough to read back the same bits.
// A dead trace is NaN, so that nobody takes it for silence.
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "io/export/format.h"

static wavesim_status plan(ws_export_job *job, wavesim_error *error) {
  const double rate = job->options->rate;
  const ws_time_axis *stored = &job->gather->stored;
  if (rate * stored->interval > 1000) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "a rate of %g is over a thousand times the traces' own, %g samples a second",
                   rate, 1 / stored->interval);
  }
  job->axis = rate ? ws_gather_axis(job->gather, stored->start, 1 / rate) : *stored;
  return WAVESIM_OK;
}

typedef struct {
  const ws_export_job *job;
  const char *path;
  FILE *file;
} csv_file;

static wavesim_status write_rows(void *context, const ws_samples *samples, wavesim_error *error) {
  const csv_file *csv = context;
  const ws_gather *gather = csv->job->gather;
  const ws_time_axis *axis = &csv->job->axis;
  const bool single = gather->traces.size == sizeof(float);
  const double *value = samples->values;
  for (int64_t row = samples->first; row < samples->first + samples->count; row++) {
    fprintf(csv->file, "%.15g", axis->start + (double)row * axis->interval);
    for (int64_t r = 0; r < gather->receiver_count; r++, value++) {
      const bool is_dead = ws_gather_state(gather, r) != WS_TRACE_LIVE;
      fprintf(csv->file, ",%.*g", single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG,
              is_dead ? NAN : *value * csv->job->gain);
    }
    fputc('\n', csv->file);
  }
  return ferror(csv->file) ? WS_DISK_FAULT(error, "write", csv->path) : WAVESIM_OK;
}

static wavesim_status write_csv(const ws_export_job *job, const char *path, wavesim_error *error) {
  csv_file csv = {job, path, fopen(path, "we")};
  if (!csv.file) return WS_DISK_FAULT(error, "write", path);
  fputs("time", csv.file);
  for (int64_t r = 0; r < job->gather->receiver_count; r++) {
    if (job->gather->quantity->is_wavelet) {
      fputs(",wavelet", csv.file);
    } else {
      fprintf(csv.file, ",receiver_%" PRId64, job->gather->receivers[r]);
    }
  }
  fputc('\n', csv.file);
  const wavesim_status status = ws_gather_visit(job->gather, &job->axis, write_rows, &csv, error);
  const bool closed = fclose(csv.file) == 0;
  return status == WAVESIM_OK && !closed ? WS_DISK_FAULT(error, "write", path) : status;
}

const ws_export_format ws_csv_export = {
    .name = "csv", .dead_traces = "as NaN", .plan = plan, .write = write_csv};
