#include "io/read/result.h"

#include <inttypes.h>
#include <string.h>

#include "io/result_format.h"

static bool names_traces(const char *dataset) {
  return strcmp(dataset + (*dataset == '/'), "traces") == 0;
}

bool ws_reads_result(const ws_reading *reading) {
  const char *dataset = reading->input->dataset;
  const bool is_wanted = reading->purpose == WS_FOR_WAVELET
                             ? !dataset || names_traces(dataset)
                             : reading->purpose == WS_FOR_POSITIONS && !dataset;
  ws_reader *reader = NULL;
  wavesim_error ignored;
  if (!is_wanted || ws_reader_open(reading->input->path, &reader, &ignored)) return false;
  const bool is_result = ws_reader_is(reader, &ws_result_format);
  ws_reader_close(reader);
  return is_result;
}

typedef struct {
  ws_reading *reading;
  ws_reader *reader;
  ws_result_contents whole;
  int shot;
  ws_array coordinate[2];  // of the receivers, with a row for each shot
  int64_t receivers;       // of this shot, which may have fewer than another
} recording;

static wavesim_status choose_shot(recording *self) {
  const ws_input *input = self->reading->input;
  const int64_t shots = self->whole.header.shots;
  if (input->has_shot && shots == 0) {
    return WS_BAD_FILE(self->reading, "is not a survey, so it takes no shot");
  }
  if (input->has_shot ? input->shot >= shots : shots > 1) {
    return WS_BAD_FILE(self->reading, "is a survey; set shot to one of 0 to %" PRId64, shots - 1);
  }
  self->shot = (int)input->shot;
  return WAVESIM_OK;
}

static double coordinate_of(const recording *self, int64_t receiver, int axis) {
  const ws_array *all = &self->coordinate[axis];
  return ws_array_get(all, self->shot * all->columns + receiver);
}

static wavesim_status find_receivers(recording *self) {
  static const char *const names[] = {"/receiver_x", "/receiver_y"};
  wavesim_error *error = self->reading->error;
  self->receivers = ws_dataset_columns(&self->whole.datasets.output[WS_TRACES]);
  if (self->receivers == 0) return WS_BAD_FILE(self->reading, "is a result without receivers");
  for (int axis = 0; axis < 2; axis++) {
    ws_array *all = &self->coordinate[axis];
    WS_TRY(ws_result_positions(self->reader, &self->whole.header, names[axis], all, error));
    if (all->columns == self->receivers) continue;
    return WS_DAMAGED(self->reader, error, "%s has the wrong size", names[axis]);
  }
  self->receivers = ws_points_in_shot(self->coordinate, self->shot);
  if (self->receivers > 0) return WAVESIM_OK;
  return WS_BAD_FILE(self->reading, "its shot %d has no receivers", self->shot);
}

static wavesim_status read_positions(const recording *self) {
  WS_TRY(ws_found_array(self->reading, WS_ARRAY_FLOAT64, self->receivers, 2));
  for (int64_t i = 0; i < 2 * self->receivers; i++) {
    ws_array_set(self->reading->array, i, coordinate_of(self, i / 2, (int)(i % 2)));
  }
  return WAVESIM_OK;
}

// Until a run has ended, its traces are incomplete and not corrected for time dispersion.
static wavesim_status require_finished(const recording *self, const ws_result_contents *run) {
  if (run->commit.step == run->header.steps && !ws_awaits_correction(run)) return WAVESIM_OK;
  return WS_BAD_FILE(self->reading,
                     "its traces are not finished, at step %" PRId64 " of %" PRId64
                     "; let its run end, or continue it with 'wavesim run --resume'",
                     WS_MAX(run->commit.step, 0), run->header.steps);
}

static void keep_first_columns(ws_array *array, int64_t columns) {
  double *values = array->data;
  for (int64_t row = 1; row < array->rows; row++) {
    memmove(values + row * columns, values + row * array->columns,
            (size_t)columns * sizeof *values);
  }
  array->columns = columns;
}

static wavesim_status read_traces(const recording *self) {
  ws_array *array = self->reading->array;
  wavesim_error *error = self->reading->error;
  ws_result_contents run;
  WS_TRY(ws_shot_read(self->reader, &self->whole, self->shot, &run, error));
  WS_TRY(require_finished(self, &run));
  WS_TRY(ws_shot_verify_output(self->reader, &run, WS_TRACES, error));
  ws_dataset traces = run.datasets.output[WS_TRACES];
  traces.size = sizeof(double);
  const int64_t samples = run.commit.rows[WS_TRACES];
  if (samples == 0) return WS_BAD_FILE(self->reading, "holds no samples");
  WS_TRY(ws_found_array(self->reading, WS_ARRAY_FLOAT64, samples, ws_dataset_columns(&traces)));
  WS_TRY(ws_reader_rows(self->reader, &traces, 0, samples, array->data, error));
  keep_first_columns(array, self->receivers);
  const double interval = run.header.dt * (double)run.header.trace_every;
  array->rate = 1 / interval;
  array->start = interval * (double)ws_series_first(&run.header, WS_TRACES);
  return WAVESIM_OK;
}

static wavesim_status read_recording(recording *self) {
  wavesim_error *error = self->reading->error;
  WS_TRY(ws_reader_open(self->reading->input->path, &self->reader, error));
  WS_TRY(ws_result_read(self->reader, &self->whole, error));
  WS_TRY(choose_shot(self));
  WS_TRY(find_receivers(self));
  return self->reading->purpose == WS_FOR_POSITIONS ? read_positions(self) : read_traces(self);
}

wavesim_status ws_read_result(ws_reading *reading) {
  recording self = {.reading = reading};
  const wavesim_status status = read_recording(&self);
  ws_array_release(&self.coordinate[0]);
  ws_array_release(&self.coordinate[1]);
  ws_reader_close(self.reader);
  return ws_damage_is_bad_input(status);
}
