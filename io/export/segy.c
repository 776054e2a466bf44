// SEG-Y revision 1 with IEEE samples. Its headers hold small whole numbers, so whatever goes in one
// is checked first.
#include <inttypes.h>
#include <math.h>
#include <segyio/segy.h>
#include <stdio.h>
#include <string.h>

#include "io/export/format.h"

enum {
  FIRST_TRACE = SEGY_TEXT_HEADER_SIZE + SEGY_BINARY_HEADER_SIZE,
  CARD = 80,  // characters in a line of the text header
};

// A coordinate of a chosen receiver, or of the source if `trace` is -1.
static double position(const ws_gather *shot, int64_t trace, int axis) {
  return trace < 0 ? ws_gather_source(shot, axis) : ws_gather_receiver(shot, trace, axis);
}

// The finest unit in which the headers hold every position of every shot: a power of ten.
static double units_a_metre(const ws_gather *gather) {
  double farthest = 0, units = 1e4;
  for (int i = 0; i < gather->shot_count; i++) {
    const ws_gather shot = ws_gather_select(gather, i);
    for (int64_t trace = -1; trace < gather->receiver_count; trace++) {
      farthest = fmax(farthest, fmax(position(&shot, trace, 0), position(&shot, trace, 1)));
    }
  }
  while (units > 1 && farthest * units > INT32_MAX) units /= 10;
  return units;
}

static wavesim_status check_positions(const ws_gather *shot, double units, wavesim_error *error) {
  const double cell[] = {shot->whole.header.dx, shot->whole.header.dy};
  for (int64_t trace = -1; trace < shot->receiver_count; trace++) {
    for (int axis = 0; axis < 2; axis++) {
      const double metres = position(shot, trace, axis);
      const double held = fmin(round(metres * units), INT32_MAX);
      if (fabs(held / units - metres) <= 0.05 * cell[axis] * shot->stretch) continue;
      return WS_FAIL(error, WAVESIM_BAD_INPUT,
                     "SEG-Y cannot hold the position %g m to a twentieth of a cell; change the "
                     "scale with --stretch",
                     metres);
    }
  }
  return WAVESIM_OK;
}

static wavesim_status check_shots(const ws_gather *gather, wavesim_error *error) {
  if (gather->receiver_count > INT32_MAX / gather->shot_count) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "SEG-Y holds up to %d traces; choose fewer --receivers", INT32_MAX);
  }
  const double units = units_a_metre(gather);
  for (int i = 0; i < gather->shot_count; i++) {
    const ws_gather shot = ws_gather_select(gather, i);
    WS_TRY(check_positions(&shot, units, error));
  }
  return WAVESIM_OK;
}

static wavesim_status plan(ws_export_job *job, double rate, wavesim_error *error) {
  const ws_time_axis *stored = &job->gather->stored;
  const double wanted = 1e6 * (rate ? 1 / rate : stored->interval);
  const double microseconds = floor(wanted * (1 + 1e-9));
  if (microseconds < 1 || microseconds > INT16_MAX) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "SEG-Y holds sample intervals of 1 to 32767 microseconds, not %g; change the "
                   "scale with --stretch, or resample with --rate",
                   wanted);
  }
  const double milliseconds = ceil(1e3 * stored->start * (1 - 1e-9));
  if (milliseconds > INT16_MAX) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "SEG-Y traces must start by 32.767 s, and these start at %g s", stored->start);
  }
  job->axis = ws_gather_axis(job->gather, 1e-3 * milliseconds, 1e-6 * microseconds);
  if (job->axis.count > INT16_MAX) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "SEG-Y holds up to 32767 samples a trace, not %" PRId64
                   "; resample with a --rate up to %.0f, or use CSV",
                   job->axis.count,
                   floor(1e6 / ceil(microseconds * (double)job->axis.count / INT16_MAX)));
  }
  return check_shots(job->gather, error);
}

typedef struct {
  int position;
  double value;
} field;

static void fill(char *header, int (*set)(char *, int, int32_t), const field *fields,
                 size_t count) {
  for (size_t i = 0; i < count; i++)
    set(header, fields[i].position, (int32_t)lround(fields[i].value));
}

static int write_text_header(segy_file *file, const ws_export_job *job) {
  const ws_gather *gather = job->gather;
  char lines[40][CARD] = {
      "",
      "",
      "PRESSURE IN PASCALS, IEEE FLOAT32; ONE TRACE FOR EACH SHOT AND RECEIVER",
      "SHOT: NUMBER FROM 1 IN BYTES 9-12 AND 17-20",
      "RECEIVER: NUMBER FROM 1 IN BYTES 13-16, X 81-84, ELEVATION (MINUS DEPTH) 41-44",
      "SOURCE, OR THE MIDDLE OF SEVERAL: X 73-76, DEPTH 49-52",
      "LENGTHS IN METRES, WITH SCALARS IN 69-72; OFFSET 37-40 ROUNDED TO METRES",
      [38] = "SEG Y REV1",
      "END TEXTUAL HEADER"};
  snprintf(lines[0], CARD, "SYNTHETIC DATA FROM WAVESIM " WAVESIM_VERSION);
  snprintf(lines[1], CARD, "RUN %s", gather->whole.header.run_id);
  snprintf(lines[7], CARD, "TIMES AND LENGTHS ARE THOSE OF THE RUN TIMES %.9g", gather->stretch);
  char text[SEGY_TEXT_HEADER_SIZE + 1];
  for (size_t i = 0; i < WS_COUNT(lines); i++) {
    snprintf(text + i * CARD, CARD + 1, "C%2zu %-76.76s", i + 1, lines[i]);
  }
  return segy_write_textheader(file, 0, text);
}

static int write_binary_header(segy_file *file, const ws_export_job *job) {
  const int64_t traces = job->gather->receiver_count;
  const field fields[] = {
      {SEGY_BIN_TRACES, traces <= INT16_MAX ? (double)traces : 0},  // 0 is "not stated"
      {SEGY_BIN_INTERVAL, 1e6 * job->axis.interval},
      {SEGY_BIN_SAMPLES, (double)job->axis.count},
      {SEGY_BIN_FORMAT, SEGY_IEEE_FLOAT_4_BYTE},
      {SEGY_BIN_ENSEMBLE_FOLD, 1},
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
  double units_a_metre;
  ws_gather shot;
  int first_trace;
  double source[2];
} record;

static int write_trace_header(const record *segy, int index) {
  const ws_export_job *job = segy->job;
  const ws_gather *shot = &segy->shot;
  const int trace = segy->first_trace + index;
  const double x = position(shot, index, 0), y = position(shot, index, 1);
  const double unit = segy->units_a_metre, scalar = unit > 1 ? -unit : 1;
  const field fields[] = {
      {SEGY_TR_SEQ_LINE, trace + 1},
      {SEGY_TR_SEQ_FILE, trace + 1},
      {SEGY_TR_FIELD_RECORD, shot->shot + 1},
      {SEGY_TR_NUMBER_ORIG_FIELD, (double)shot->receivers[index] + 1},
      {SEGY_TR_ENERGY_SOURCE_POINT, shot->shot + 1},
      {SEGY_TR_TRACE_ID, 1},  // seismic data
      {SEGY_TR_OFFSET, x - segy->source[0]},
      {SEGY_TR_RECV_GROUP_ELEV, -y * unit},
      {SEGY_TR_SOURCE_DEPTH, segy->source[1] * unit},
      {SEGY_TR_ELEV_SCALAR, scalar},
      {SEGY_TR_SOURCE_GROUP_SCALAR, scalar},
      {SEGY_TR_SOURCE_X, segy->source[0] * unit},
      {SEGY_TR_GROUP_X, x * unit},
      {SEGY_TR_CDP_X, (x + segy->source[0]) / 2 * unit},
      {SEGY_TR_COORD_UNITS, 1},  // lengths
      {SEGY_TR_DELAY_REC_TIME, 1e3 * job->axis.start},
      {SEGY_TR_SAMPLE_COUNT, (double)job->axis.count},
      {SEGY_TR_SAMPLE_INTER, 1e6 * job->axis.interval},
      {SEGY_TR_MEASURE_UNIT, 1},  // pascals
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
  for (int trace = 0; trace < width; trace++) {
    for (int i = 0; i < count; i++) part[i] = (float)samples->values[i * width + trace];
    segy_from_native(SEGY_IEEE_FLOAT_4_BYTE, count, part);
    if (segy_writesubtr(segy->file, segy->first_trace + trace, first, first + count, 1, part, NULL,
                        FIRST_TRACE, segy_trace_bsize((int)segy->job->axis.count)) != SEGY_OK) {
      return WS_DISK_FAULT(error, "write", segy->path);
    }
  }
  return WAVESIM_OK;
}

static wavesim_status write_shots(record *segy, wavesim_error *error) {
  const ws_export_job *job = segy->job;
  const int traces = (int)job->gather->receiver_count;
  if (write_text_header(segy->file, job) || write_binary_header(segy->file, job)) {
    return WS_DISK_FAULT(error, "write", segy->path);
  }
  for (int i = 0; i < job->gather->shot_count; i++) {
    segy->shot = ws_gather_select(job->gather, i);
    segy->first_trace = i * traces;
    for (int axis = 0; axis < 2; axis++) segy->source[axis] = position(&segy->shot, -1, axis);
    for (int trace = 0; trace < traces; trace++) {
      if (write_trace_header(segy, trace)) return WS_DISK_FAULT(error, "write", segy->path);
    }
    WS_TRY(ws_gather_visit(&segy->shot, &job->axis, write_samples, segy, error));
  }
  return WAVESIM_OK;
}

static wavesim_status write_segy(const ws_export_job *job, const char *path, wavesim_error *error) {
  record segy = {job, path, segy_open(path, "w+b"), .units_a_metre = units_a_metre(job->gather)};
  if (!segy.file) return WS_DISK_FAULT(error, "write", path);
  const wavesim_status status = write_shots(&segy, error);
  const bool closed = segy_close(segy.file) == SEGY_OK;
  return status == WAVESIM_OK && !closed ? WS_DISK_FAULT(error, "write", path) : status;
}

const ws_export_format ws_segy_export = {.name = "segy",
                                         .other_name = "sgy",
                                         .float32 = true,
                                         .many_shots = true,
                                         .plan = plan,
                                         .write = write_segy};
