// wavesim geometry: the shots that a SEG-Y or SU file's headers describe. wavesim.read_segy gets
// them, and the samples, from its --binary.
#include "io/read/geometry.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "io/read/read.h"
#include "io/read/traces.h"
#include "sim/cli/command.h"
#include "sim/cli/print.h"

typedef struct {
  ws_input input;
  ws_array headers;
  ws_traces layout;
  ws_geometry geometry;
} line_file;

// ---- Options

// Fills `numbers` from a list with commas. `*given` is then `numbers`, or NULL without the option.
static wavesim_status given_numbers(const ws_call *call, const char *name, int count,
                                    double *numbers, const double **given, wavesim_error *error) {
  const char *text = ws_given_text(call, name, NULL), *next = text;
  *given = text ? numbers : NULL;
  for (int i = 0; text && i < count; i++) {
    char *end;
    numbers[i] = ws_text_to_number(next, &end);
    if (end == next || !isfinite(numbers[i]) || *end != (i + 1 < count ? ',' : '\0')) {
      return WS_FAIL(error, WAVESIM_BAD_INPUT, "--%s takes %d finite number%s, not '%s'", name,
                     count, count > 1 ? "s with commas between" : "", text);
    }
    next = end + 1;
  }
  return WAVESIM_OK;
}

static wavesim_status read_geometry(const ws_call *call, line_file *file, wavesim_error *error) {
  ws_geometry_options options = {.scale = ws_given_number(call, "scale", 1),
                                 .every = ws_given_whole(call, "every", 1)};
  if (options.scale == 0 || options.every == 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "--%s must be above 0",
                   options.every ? "scale" : "every");
  }
  double ends[4] = {0}, depths[2], records[2];
  const double *has_line;
  WS_TRY(given_numbers(call, "line", 4, ends, &has_line, error));
  WS_TRY(given_numbers(call, "source-depth", 1, &depths[0], &options.source_depth, error));
  WS_TRY(given_numbers(call, "receiver-depth", 1, &depths[1], &options.receiver_depth, error));
  WS_TRY(given_numbers(call, "records", 2, records, &options.records, error));
  const ws_map_line line = {{ends[0], ends[1]}, {ends[2], ends[3]}};
  if (has_line) options.line = &line;
  WS_TRY(ws_read_trace_headers(&file->input, &file->headers, &file->layout, error));
  const ws_array headers = file->headers;
  const wavesim_status status = ws_geometry_make(&headers, &options, &file->geometry, error);
  if (status == WAVESIM_BAD_INPUT) ws_explain_where(error, "%s", file->input.path);
  return status;
}

// ---- The report

static const ws_trace_header *header_of(const line_file *file, int64_t shot, int64_t receiver) {
  const ws_trace_header *rows = file->headers.data;
  return &rows[file->geometry.shots[shot].first + receiver];
}

static void print_range(const char *label, const double range[2][2]) {
  printf("%-11s x from %.10g to %.10g m, y from %.10g to %.10g m\n", label, range[0][0],
         range[0][1], range[1][0], range[1][1]);
}

static void print_report(const line_file *file) {
  const ws_geometry *geometry = &file->geometry;
  printf("shots       %" PRId64 ", of records %.0f to %.0f\n", geometry->shot_count,
         header_of(file, 0, 0)->record, header_of(file, geometry->shot_count - 1, 0)->record);
  printf("traces      %" PRId64 " of the file's %" PRId64 ", %" PRId64 " of them dead; ",
         geometry->traces, file->layout.count, geometry->dead_traces);
  if (geometry->fewest_receivers < geometry->most_receivers) {
    printf("%" PRId64 " to ", geometry->fewest_receivers);
  }
  printf("%" PRId64 " a shot\n", geometry->most_receivers);
  printf("samples     %" PRId64 ", %g s apart\n", file->layout.samples,
         file->layout.interval / 1e6);
  printf("line        %s\n", ws_describe_line(geometry->line).message);
  print_range("sources", geometry->source_range);
  print_range("receivers", geometry->receiver_range);
}

static json_t *range_as_json(const double range[2][2]) {
  return json_pack("{s:[o, o], s:[o, o]}", "x", ws_json_number(range[0][0]),
                   ws_json_number(range[0][1]), "y", ws_json_number(range[1][0]),
                   ws_json_number(range[1][1]));
}

static json_t *report_as_json(const line_file *file) {
  const ws_geometry *geometry = &file->geometry;
  const ws_map_line *line = &geometry->line;
  return json_pack(
      "{s:I, s:I, s:I, s:I, s:I, s:f, s:i, s:[[f, f], [f, f]], s:o, s:o, s:o}", "shots",
      (json_int_t)geometry->shot_count, "receivers", (json_int_t)geometry->most_receivers, "traces",
      (json_int_t)geometry->traces, "dead_traces", (json_int_t)geometry->dead_traces, "samples",
      (json_int_t)file->layout.samples, "interval", file->layout.interval / 1e6, "number_size",
      (int)ws_type_holding(file->layout.encoding), "line", line->from[0], line->from[1],
      line->to[0], line->to[1], "source_range", range_as_json(geometry->source_range),
      "receiver_range", range_as_json(geometry->receiver_range), "warning",
      ws_json_text(geometry->warning.message[0] ? geometry->warning.message : NULL));
}

// ---- Binary output. python/wavesim/_segy.py reads it: the report on one line, a row of float64
// for each trace, and then each trace's samples.

static wavesim_status put(const void *data, size_t bytes, wavesim_error *error) {
  if (fwrite(data, bytes, 1, stdout) == 1) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_FAULT, "cannot write to standard output: %s", strerror(errno));
}

static wavesim_status put_rows(const line_file *file, wavesim_error *error) {
  for (int64_t s = 0; s < file->geometry.shot_count; s++) {
    const ws_geometry_shot *shot = &file->geometry.shots[s];
    for (int64_t r = 0; r < shot->count; r++) {
      const ws_trace_header *header = header_of(file, s, r);
      const double *receiver = file->geometry.receivers[shot->first + r];
      const double row[] = {(double)s,     (double)r,      shot->source[0], shot->source[1],
                            receiver[0],   receiver[1],    header->record,  header->trace,
                            header->start, header->is_dead};
      WS_TRY(put(row, sizeof row, error));
    }
  }
  return WAVESIM_OK;
}

static wavesim_status put_samples(const line_file *file, const ws_reading *reading) {
  ws_array *samples = reading->array;
  WS_TRY(ws_check_float_kind(reading, &file->layout));
  for (int64_t s = 0; s < file->geometry.shot_count; s++) {
    for (int64_t r = 0; r < file->geometry.shots[s].count; r++) {
      const int64_t trace = (int64_t)header_of(file, s, r)->trace;
      WS_TRY(ws_read_trace(reading, &file->layout, trace, 0, samples->columns, samples, 0));
      WS_TRY(put(samples->data, ws_array_bytes(samples), reading->error));
    }
  }
  return WAVESIM_OK;
}

static wavesim_status put_traces(const line_file *file, wavesim_error *error) {
  WS_TRY(put_rows(file, error));
  ws_array samples;
  WS_TRY(ws_array_allocate(&samples, ws_type_holding(file->layout.encoding), 1,
                           file->layout.samples, error));
  const ws_reading reading = {.input = &file->input,
                              .file = fopen(file->input.path, "rbe"),
                              .array = &samples,
                              .error = error};
  const wavesim_status status =
      reading.file ? put_samples(file, &reading) : WS_BAD_FILE(&reading, "%s", strerror(errno));
  if (reading.file) fclose(reading.file);
  ws_array_release(&samples);
  if (status == WAVESIM_BAD_INPUT) ws_explain_where(error, "%s", file->input.path);
  return status;
}

static wavesim_status put_binary(const line_file *file, wavesim_error *error) {
  json_t *report = report_as_json(file);
  const bool is_printed = report && json_dumpf(report, stdout, 0) == 0;
  json_decref(report);
  if (!is_printed) return WS_FAIL(error, WAVESIM_FAULT, "cannot print the JSON");
  WS_TRY(put("\n", 1, error));
  return put_traces(file, error);
}

static wavesim_status report(const ws_call *call, const line_file *file, wavesim_error *error) {
  if (ws_given(call, "binary")) return put_binary(file, error);
  const char *warning = file->geometry.warning.message;
  if (warning[0]) ws_print_warning("%s: %s", file->input.path, warning);
  if (!call->json) {
    print_report(file);
    return WAVESIM_OK;
  }
  return json_object_update_new(call->json, report_as_json(file)) ? WS_OUT_OF_MEMORY(error)
                                                                  : WAVESIM_OK;
}

static wavesim_status geometry(const ws_call *call, wavesim_error *error) {
  if (call->json && ws_given(call, "binary")) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "give --json or --binary, not both");
  }
  line_file file = {.input = {.path = call->operands[0],
                              .format = ws_given_text(call, "format", NULL),
                              .sample_format = ws_given_text(call, "sample-format", NULL),
                              .byte_order = ws_given_text(call, "byte-order", NULL)}};
  wavesim_status status = read_geometry(call, &file, error);
  if (status == WAVESIM_OK) status = report(call, &file, error);
  ws_geometry_release(&file.geometry);
  ws_array_release(&file.headers);
  return status;
}

const ws_command ws_geometry_command = {
    .name = "geometry",
    .usage = "FILE",
    .summary = "Describe the shots in a SEG-Y or SU file's headers",
    .details =
        "It prints where shots = { file = \"FILE\"; } puts the sources and receivers, so that a\n"
        "grid can be laid over them. The options are the settings of that group.",
    .operand_count = 1,
    .options =
        (const ws_option[]){
            {"records", WS_TEXT, "FIRST,LAST", "only the shots with these record numbers"},
            {"every", WS_WHOLE, "N", "only every Nth of those shots"},
            {"line", WS_TEXT, "X,Y,X,Y", "the map point where x is 0, and one farther along"},
            {"source-depth", WS_TEXT, "METRES", "in place of the headers' depths"},
            {"receiver-depth", WS_TEXT, "METRES", "likewise"},
            {"scale", WS_NUMBER, "FACTOR", "multiply the headers' lengths"},
            {"format", WS_TEXT, "segy|su", "if the file's name does not say"},
            {"byte-order", WS_TEXT, "big|little", "if the file does not say"},
            {"sample-format", WS_TEXT, "NAME", "if its header is wrong: ibm, ieee, int32, ..."},
            {"binary", WS_FLAG, NULL, "print the positions and samples for wavesim.read_segy"},
            WS_OPTION_JSON,
            {0}},
    .run = geometry,
};
