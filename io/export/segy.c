// SEG-Y revision 1 with IEEE samples. Its headers hold small whole numbers, so whatever goes in one
// is checked first.
#include <inttypes.h>
#include <math.h>
#include <segyio/segy.h>

#include "io/export/format.h"
#include "io/export/segy_text.h"

enum { FIRST_TRACE = SEGY_TEXT_HEADER_SIZE + SEGY_BINARY_HEADER_SIZE };

// ---- Positions

// A coordinate of a chosen receiver, or of the source if `trace` is -1.
static double position(const ws_gather *shot, int64_t trace, int axis) {
  return trace < 0 ? ws_gather_source(shot, axis) : ws_gather_receiver(shot, trace, axis);
}

// The finest unit in which the headers hold this coordinate in every shot: a power of ten. fmax
// skips the NaN of padding.
static double units_a_metre(const ws_export_job *job, int axis) {
  const ws_gather *gather = job->gather;
  double farthest = 0, units = 1e4;
  for (int i = 0; i < gather->shot_count; i++) {
    const ws_gather shot = ws_gather_select(gather, i);
    for (int64_t trace = -1; trace < gather->receiver_count; trace++) {
      farthest = fmax(farthest, fabs(position(&shot, trace, axis)));
    }
  }
  if (axis == 0) farthest += job->bins->size;  // for the centres of the bins
  while (units > 1 && farthest * units > INT32_MAX) units /= 10;
  return units;
}

static wavesim_status check_positions(const ws_export_job *job, int axis, wavesim_error *error) {
  const ws_gather *gather = job->gather;
  const double units = units_a_metre(job, axis);
  const double cell = (axis ? gather->whole.header.dy : gather->whole.header.dx) * gather->stretch;
  for (int i = 0; i < gather->shot_count; i++) {
    const ws_gather shot = ws_gather_select(gather, i);
    for (int64_t trace = -1; trace < gather->receiver_count; trace++) {
      const double metres = position(&shot, trace, axis);
      const double held = fmin(round(fabs(metres) * units), INT32_MAX);
      if (isnan(metres) || fabs(held / units - fabs(metres)) <= 0.05 * cell) continue;
      return WS_FAIL(error, WAVESIM_BAD_INPUT,
                     "SEG-Y cannot hold the position %.10g m to a twentieth of a cell; change the "
                     "scale with --stretch",
                     metres);
    }
  }
  return WAVESIM_OK;
}

// ---- Times

static double whole_microseconds(double seconds) {
  return floor(1e6 * seconds * (1 + 1e-9));
}

// Whether it is a multiple of 0.25 ms, or divides 1 ms.
static bool is_round(double seconds) {
  const double microseconds = whole_microseconds(seconds);
  if (microseconds < 1 || 1e6 * seconds - microseconds > 1e-9 * microseconds) return false;
  return fmod(microseconds, 250) == 0 || fmod(1000, microseconds) == 0;
}

// The stored interval if that is round. Else the longest usual one, up to 4 ms, that puts the
// highest frequency at half of Nyquist's; a finer one than was stored would gain nothing.
static double default_interval(const ws_gather *gather) {
  static const int usual[] = {32000, 16000, 8000, 4000, 2000, 1000, 500, 250,
                              100,   50,    25,   10,   5,    2,    1};
  const double stored = gather->stored.interval, highest = ws_gather_highest_frequency(gather);
  const double span = stored * (double)(gather->stored.count - 1);
  if (is_round(stored) && gather->stored.count <= INT16_MAX) return stored;
  const double allowed = highest > 0 ? fmin(fmin(0.25 / highest, 0.004), span) : 0;
  const double longest = whole_microseconds(fmax(stored, allowed));
  for (size_t i = 0; i < WS_COUNT(usual) && longest <= INT16_MAX; i++) {
    if (usual[i] <= longest && 1e6 * span / usual[i] < INT16_MAX) return 1e-6 * usual[i];
  }
  return stored;
}

static wavesim_status plan_times(ws_export_job *job, wavesim_error *error) {
  const ws_gather *gather = job->gather;
  const double wanted = job->options->rate ? 1 / job->options->rate : default_interval(gather);
  const double microseconds = whole_microseconds(wanted);
  if (microseconds < 1 || microseconds > INT16_MAX) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "SEG-Y holds sample intervals of 1 to 32767 microseconds, not %g; change the "
                   "scale with --stretch, or resample with --rate",
                   1e6 * wanted);
  }
  job->time_zero = job->options->remove_delay ? gather->wavelet.delay * gather->stretch : 0;
  const double milliseconds = ceil(1e3 * (gather->stored.start - job->time_zero) - 1e-7);
  if (fabs(milliseconds) > INT16_MAX) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "SEG-Y traces must start within 32.767 s of time 0, and these start at %g s",
                   gather->stored.start - job->time_zero);
  }
  job->axis = ws_gather_axis(gather, job->time_zero + 1e-3 * milliseconds, 1e-6 * microseconds);
  if (job->axis.count <= INT16_MAX) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "SEG-Y holds up to 32767 samples a trace, not %" PRId64
                 "; resample with a --rate up to %.0f, or use CSV",
                 job->axis.count,
                 floor(1e6 / ceil(microseconds * (double)job->axis.count / INT16_MAX)));
}

static wavesim_status plan(ws_export_job *job, wavesim_error *error) {
  if (job->bins->fold == 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "none of the chosen traces has a position, which SEG-Y needs");
  }
  WS_TRY(plan_times(job, error));
  WS_TRY(check_positions(job, 0, error));
  return check_positions(job, 1, error);
}

// ---- Writing

typedef struct {
  int position;
  double value;
} field;

static void fill(char *header, int (*set)(char *, int, int32_t), const field *fields,
                 size_t count) {
  for (size_t i = 0; i < count; i++)
    set(header, fields[i].position, (int32_t)lround(fields[i].value));
}

// 0 means "not stated".
static double short_number(double number) {
  return fabs(number) <= INT16_MAX ? number : 0;
}

static int write_binary_header(segy_file *file, const ws_export_job *job) {
  const field fields[] = {
      {SEGY_BIN_TRACES, short_number((double)job->gather->receiver_count)},
      {SEGY_BIN_INTERVAL, 1e6 * job->axis.interval},
      {SEGY_BIN_SAMPLES, (double)job->axis.count},
      {SEGY_BIN_FORMAT, SEGY_IEEE_FLOAT_4_BYTE},
      {SEGY_BIN_ENSEMBLE_FOLD, short_number(job->bins->fold)},
      {SEGY_BIN_SORTING_CODE, 1},        // as recorded
      {SEGY_BIN_MEASUREMENT_SYSTEM, 1},  // metres
      {SEGY_BIN_TRACE_FLAG, 1},          // all of one length
  };
  char header[SEGY_BINARY_HEADER_SIZE] = {0};
  fill(header, segy_set_bfield, fields, WS_COUNT(fields));
  // Versions of segyio disagree on whether this field has one byte or two.
  header[SEGY_BIN_SEGY_REVISION - SEGY_TEXT_HEADER_SIZE - 1] = 1;
  return segy_write_binheader(file, header);
}

// The state of writing one shot.
typedef struct {
  const ws_export_job *job;
  const char *path;
  segy_file *file;
  double units_a_metre[2];
  ws_gather shot;
  int first_trace;
  double source[2];
} record;

static double scalar_of(double units_a_metre) {
  return units_a_metre > 1 ? -units_a_metre : 1;
}

// Of the shot's chosen receiver `index`, which is the file's trace `trace`.
static int write_trace_header(const record *segy, int index, int trace) {
  enum { DEAD = 2 };
  const ws_export_job *job = segy->job;
  const ws_gather *shot = &segy->shot;
  const ws_binned_trace *binned = &job->bins->traces[trace];
  const double x = position(shot, index, 0), y = position(shot, index, 1);
  const double *units = segy->units_a_metre;
  const field fields[] = {
      {SEGY_TR_SEQ_LINE, trace + 1},
      {SEGY_TR_SEQ_FILE, trace + 1},
      {SEGY_TR_FIELD_RECORD, shot->shot + 1},
      {SEGY_TR_NUMBER_ORIG_FIELD, (double)shot->receivers[index] + 1},
      {SEGY_TR_ENERGY_SOURCE_POINT, shot->shot + 1},
      {SEGY_TR_ENSEMBLE, binned->cdp},
      {SEGY_TR_NUM_IN_ENSEMBLE, binned->number},
      {SEGY_TR_TRACE_ID,
       ws_gather_state(shot, index) == WS_TRACE_DEAD ? DEAD : shot->quantity->segy_trace_code},
      {SEGY_TR_OFFSET, x - segy->source[0]},
      {SEGY_TR_RECV_GROUP_ELEV, -y * units[1]},
      {SEGY_TR_SOURCE_DEPTH, segy->source[1] * units[1]},
      {SEGY_TR_ELEV_SCALAR, scalar_of(units[1])},
      {SEGY_TR_SOURCE_GROUP_SCALAR, scalar_of(units[0])},
      {SEGY_TR_SOURCE_X, segy->source[0] * units[0]},
      {SEGY_TR_GROUP_X, x * units[0]},
      {SEGY_TR_CDP_X, ws_cdp_centre(job->bins, binned->cdp) * units[0]},
      {SEGY_TR_COORD_UNITS, 1},  // lengths
      {SEGY_TR_LAG_B, short_number(1e3 * shot->wavelet.delay * shot->stretch)},
      {SEGY_TR_DELAY_REC_TIME, 1e3 * (job->axis.start - job->time_zero)},
      {SEGY_TR_SAMPLE_COUNT, (double)job->axis.count},
      {SEGY_TR_SAMPLE_INTER, 1e6 * job->axis.interval},
      {SEGY_TR_MEASURE_UNIT, shot->quantity->segy_unit_code},
  };
  char header[SEGY_TRACE_HEADER_SIZE] = {0};
  fill(header, segy_set_field, fields, WS_COUNT(fields));
  return segy_write_traceheader(segy->file, trace, header, FIRST_TRACE,
                                segy_trace_bsize((int)job->axis.count));
}

static wavesim_status write_samples(void *context, const ws_samples *samples,
                                    wavesim_error *error) {
  const record *segy = context;
  const int64_t width = segy->job->gather->receiver_count;
  const int first = (int)samples->first, count = (int)samples->count;
  float part[INT16_MAX];
  for (int index = 0, trace = segy->first_trace; index < width; index++) {
    if (ws_gather_state(&segy->shot, index) == WS_TRACE_PADDING) continue;
    for (int i = 0; i < count; i++) part[i] = (float)samples->values[i * width + index];
    segy_from_native(SEGY_IEEE_FLOAT_4_BYTE, count, part);
    if (segy_writesubtr(segy->file, trace++, first, first + count, 1, part, NULL, FIRST_TRACE,
                        segy_trace_bsize((int)segy->job->axis.count)) != SEGY_OK) {
      return WS_DISK_FAULT(error, "write", segy->path);
    }
  }
  return WAVESIM_OK;
}

static wavesim_status write_shots(record *segy, wavesim_error *error) {
  const ws_export_job *job = segy->job;
  if (segy_write_textheader(segy->file, 0, ws_segy_text_of(job).text) ||
      write_binary_header(segy->file, job)) {
    return WS_DISK_FAULT(error, "write", segy->path);
  }
  for (int i = 0, trace = 0; i < job->gather->shot_count; i++) {
    segy->shot = ws_gather_select(job->gather, i);
    segy->first_trace = trace;
    for (int axis = 0; axis < 2; axis++) segy->source[axis] = position(&segy->shot, -1, axis);
    for (int index = 0; index < job->gather->receiver_count; index++) {
      if (ws_gather_state(&segy->shot, index) == WS_TRACE_PADDING) continue;
      if (write_trace_header(segy, index, trace++))
        return WS_DISK_FAULT(error, "write", segy->path);
    }
    WS_TRY(ws_gather_visit(&segy->shot, &job->axis, write_samples, segy, error));
  }
  return WAVESIM_OK;
}

static wavesim_status write_segy(const ws_export_job *job, const char *path, wavesim_error *error) {
  record segy = {job, path, segy_open(path, "w+b"),
                 .units_a_metre = {units_a_metre(job, 0), units_a_metre(job, 1)}};
  if (!segy.file) return WS_DISK_FAULT(error, "write", path);
  const wavesim_status status = write_shots(&segy, error);
  const bool closed = segy_close(segy.file) == SEGY_OK;
  return status == WAVESIM_OK && !closed ? WS_DISK_FAULT(error, "write", path) : status;
}

const ws_export_format ws_segy_export = {.name = "segy",
                                         .other_name = "sgy",
                                         .dead_traces = "with code 2",
                                         .float32 = true,
                                         .many_shots = true,
                                         .plan = plan,
                                         .write = write_segy};
