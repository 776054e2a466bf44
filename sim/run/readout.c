// The public calls that read a run's result back.
#include <inttypes.h>
#include <string.h>

#include "io/result_format.h"
#include "sim/run/simulation.h"

// `shot` is NULL where the caller has named none.
static wavesim_status read_contents(const ws_reader *reader, const int64_t *shot,
                                    ws_result_contents *contents, wavesim_error *error) {
  ws_result_contents whole;
  WS_TRY(ws_result_read(reader, &whole, error));
  const int shots = ws_shot_count(&whole.header);
  if (!shot && shots > 1) {
    return WS_FAIL(
        error, WAVESIM_BAD_INPUT,
        "%s holds %d shots; read one with wavesim_read_shot_traces or wavesim_read_shot_field",
        ws_reader_path(reader), shots);
  }
  if (shot && (*shot < 0 || *shot >= shots)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s holds only shots 0 to %d", ws_reader_path(reader),
                   shots - 1);
  }
  return ws_shot_read(reader, &whole, shot ? (int)*shot : 0, contents, error);
}

// Reads `count` rows of an output from row `first`, or all of a plane.
static wavesim_status read_rows(const ws_reader *reader, const int64_t *shot, int output,
                                int64_t first, int64_t count, double *values,
                                wavesim_error *error) {
  ws_result_contents contents;
  WS_TRY(read_contents(reader, shot, &contents, error));
  const int64_t rows = contents.commit.rows[output];
  const int64_t start = output == WS_TRACES ? ws_series_first(&contents.header, WS_TRACES) : 0;
  if (rows == 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s has no %s", ws_reader_path(reader),
                   ws_output_names[output]);
  }
  if (output != WS_TRACES) count = rows;
  if (first < start || count < 0 || count > rows - (first - start)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s holds only samples %" PRId64 " to %" PRId64,
                   ws_reader_path(reader), start, start + rows - 1);
  }
  ws_dataset dataset = contents.datasets.output[output];
  dataset.size = sizeof *values;
  return count == 0 ? WAVESIM_OK
                    : ws_reader_rows(reader, &dataset, first - start, count, values, error);
}

static wavesim_status read_output(const wavesim *simulation, const int64_t *shot, int output,
                                  int64_t first, int64_t count, double *values,
                                  wavesim_error *error) {
  if (!simulation->output.text[0]) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "there is no result to read before wavesim_run");
  }
  ws_reader *reader = NULL;
  wavesim_status status = ws_reader_open(simulation->output.text, &reader, error);
  if (status == WAVESIM_OK) status = read_rows(reader, shot, output, first, count, values, error);
  ws_reader_close(reader);
  return ws_damage_is_bad_input(status);
}

static wavesim_status read_field(const wavesim *simulation, const int64_t *shot, const char *name,
                                 double *values, wavesim_error *error) {
  for (int output = WS_SERIES; output < WS_OUTPUTS; output++) {
    if (ws_plane_has_frequencies(output - WS_SERIES) ||
        strcmp(name, ws_output_names[output] + 1) != 0) {
      continue;
    }
    return read_output(simulation, shot, output, 0, 0, values, error);
  }
  return WS_FAIL(
      error, WAVESIM_BAD_INPUT,
      "no field is called '%s'; choose final, peak, peak_negative, rms, intensity or heating",
      name);
}

wavesim_status wavesim_read_traces(const wavesim *simulation, int64_t first, int64_t count,
                                   double *values, wavesim_error *error) {
  return read_output(simulation, NULL, WS_TRACES, first, count, values, error);
}

wavesim_status wavesim_read_field(const wavesim *simulation, const char *name, double *values,
                                  wavesim_error *error) {
  return read_field(simulation, NULL, name, values, error);
}

wavesim_status wavesim_read_shot_traces(const wavesim *simulation, int64_t shot, int64_t first,
                                        int64_t count, double *values, wavesim_error *error) {
  return read_output(simulation, &shot, WS_TRACES, first, count, values, error);
}

wavesim_status wavesim_read_shot_field(const wavesim *simulation, int64_t shot, const char *name,
                                       double *values, wavesim_error *error) {
  return read_field(simulation, &shot, name, values, error);
}
