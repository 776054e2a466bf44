// Maps, positions, wavelets and lists from text tables.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "io/read/encoding.h"
#include "io/read/table.h"

static const ws_table_columns map_columns = {
    .known = "a map is a matrix of numbers alone, with a line for each y and no header",
    .max_rows = INT64_MAX,
};

static const ws_table_columns position_columns = {
    .names = {WS_WORDS("x", "offset", "distance"), WS_WORDS("y", "z", "depth")},
    .qualifiers = WS_WORDS("receiver", "rec", "station", "sensor", "position", "pos", "coordinate",
                           "coord", "columns"),
    .units = WS_WORDS("metres", "metre", "meters", "meter", "m"),
    .wrong_units = WS_WORDS("km", "cm", "mm", "um", "µm", "μm", "nm", "ft", "feet", "inch",
                            "inches", "kilometres", "kilometers", "centimetres", "centimeters",
                            "millimetres", "millimeters"),
    .captions = WS_WORDS("positions", "locations", "coordinates", "geometry", "receivers"),
    .known = "name one column x, offset or distance, and one y, z or depth, both in metres",
    .max_rows = WS_MAX_POSITIONS,
};

static const ws_table_columns wavelet_columns = {
    .names = {WS_WORDS("time", "t", "seconds")},
    .qualifiers = WS_WORDS("sample", "columns"),
    .units = WS_WORDS("seconds", "second", "secs", "sec", "s"),
    .wrong_units = WS_WORDS("ms", "msec", "us", "µs", "μs", "ns", "ps", "milliseconds",
                            "microseconds", "nanoseconds"),
    .captions = WS_WORDS("wavelet", "ricker"),
    .known = "name one column time, t or seconds, in seconds, and have only one other",
    .max_rows = INT64_MAX,
};

// Printed numbers are rounded, so they may be off an even ramp by this share of a step.
static const double ramp_slack = 0.1;

// The first of `count` numbers, `stride` apart, that does not lie on an even ramp; or `count`.
static int64_t first_uneven(const double *numbers, int64_t count, int64_t stride) {
  const double interval = (numbers[(count - 1) * stride] - numbers[0]) / (double)(count - 1);
  if (!isnormal(interval)) return 0;
  int64_t i = 0;
  while (i < count && fabs(numbers[i * stride] - numbers[0] - (double)i * interval) <=
                          ramp_slack * fabs(interval))
    i++;
  return i;
}

enum { LEAST_RAMP = 4 };  // fewer numbers rise evenly by chance

// Whether a matrix's first row or column holds indices or coordinates. Its numbers lie `stride`
// apart, and the second row or column starts at `next`. If both rise by about as much, the map is a
// gradient instead.
static bool are_labels(const double *numbers, int64_t count, int64_t stride, int64_t next) {
  if (count < LEAST_RAMP || first_uneven(numbers, count, stride) < count) return false;
  const int64_t last = (count - 1) * stride;
  const double rise = numbers[last] - numbers[0], next_rise = numbers[next + last] - numbers[next];
  const bool are_indices = (numbers[0] == 0 || numbers[0] == 1) && rise == (double)(count - 1);
  return are_indices || fabs(next_rise - rise) > fabs(rise) / 2;
}

static wavesim_status take_matrix(ws_reading *reading, const ws_array *matrix) {
  const int64_t rows = matrix->rows, columns = matrix->columns;
  const bool has_top_labels = are_labels(matrix->data, columns, 1, rows > 1 ? columns : 0);
  if (has_top_labels || are_labels(matrix->data, rows, columns, columns > 1)) {
    return WS_BAD_FILE(reading,
                       "its first %s goes in equal steps, as labels do; remove it, or if these are "
                       "values save the map as .npy",
                       has_top_labels ? "row" : "column");
  }
  WS_TRY(ws_found_map(reading, 2, (int64_t[]){matrix->rows, matrix->columns}, WS_ARRAY_FLOAT64));
  if (!reading->array) return WAVESIM_OK;
  const ws_encoding doubles = {WS_IEEE_FLOAT, sizeof(double), false};
  return ws_decode_memory(reading, doubles, matrix->data, ws_array_bytes(matrix));
}

wavesim_status ws_read_text_map(ws_reading *reading) {
  ws_array matrix;
  bool has_header;
  wavesim_status status = ws_read_table(reading, &map_columns, &matrix, &has_header);
  if (status == WAVESIM_OK) status = take_matrix(reading, &matrix);
  ws_array_release(&matrix);
  return status;
}

// pandas labels unnamed columns 0 and 1, but (0, 1) may also start a line of receivers.
static bool starts_with_labels(const ws_array *positions) {
  const double(*row)[2] = positions->data;
  return positions->rows > 1 && row[0][0] == 0 && row[0][1] == 1 && row[1][0] != 0 &&
         row[1][1] != 1;
}

wavesim_status ws_read_text_positions(ws_reading *reading) {
  bool has_header = false;
  WS_TRY(ws_read_table(reading, &position_columns, reading->array, &has_header));
  if (reading->array->columns != 2) {
    return WS_BAD_FILE(reading,
                       "has %" PRId64 " columns; keep only x and y, or name them in a header",
                       reading->array->columns);
  }
  if (has_header || !starts_with_labels(reading->array)) return WAVESIM_OK;
  return WS_BAD_FILE(
      reading,
      "its first row, 0 and 1, could be labels or a position; start the file with the header x,y");
}

// ---- Wavelets and lists

// Turns rows of a time and values into rows of values, and their rate.
static wavesim_status take_times(ws_reading *reading, bool has_header) {
  ws_array *array = reading->array;
  double *numbers = array->data;
  const int64_t last = array->rows - 1, width = array->columns;
  const double start = numbers[0], interval = (numbers[last * width] - start) / (double)last;
  const int64_t uneven = interval > 0 ? first_uneven(numbers, array->rows, width) : 0;
  if (uneven <= last) {
    return WS_BAD_FILE(reading,
                       "the times in its first column do not rise in equal steps, at row %" PRId64
                       "; if it is one column with decimal commas, use points",
                       uneven + 1);
  }
  if (interval == 1 && !has_header) {
    return WS_BAD_FILE(reading,
                       "its first column counts in ones; remove it, or if these are seconds name "
                       "it \"time\" in a header");
  }
  if (start > ramp_slack * interval) {
    return WS_BAD_FILE(reading,
                       "its times start at %g; start them at 0, and set the source's delay", start);
  }
  if (start < -ramp_slack * interval) array->start = start;
  // The rate is usually a whole number, which rounding may have missed.
  const double rate = 1 / interval;
  array->rate = fabs(rate - round(rate)) < 1e-12 * rate ? round(rate) : rate;
  array->columns--;
  for (int64_t i = 0; i <= last; i++) {
    memmove(numbers + i * array->columns, numbers + i * width + 1,
            (size_t)array->columns * sizeof *numbers);
  }
  return WAVESIM_OK;
}

// Of a table without a header. No signal rises all the way, so such a first column is an array's
// times too.
static bool starts_with_times(const ws_reading *reading) {
  const ws_array *table = reading->array;
  if (!reading->input->for_array) return table->columns == 2;
  if (table->columns == 1 || table->rows == 1 || reading->input->transpose) return false;
  const double *numbers = table->data;
  for (int64_t row = 1; row < table->rows; row++) {
    if (numbers[row * table->columns] <= numbers[(row - 1) * table->columns]) return false;
  }
  return true;
}

// pandas labels unnamed columns 0, 1, 2 and so on.
static bool counts_columns(const ws_array *table) {
  bool is_so = table->columns > 2;
  for (int64_t i = 0; i < table->columns; i++) is_so &= ws_array_get(table, i) == (double)i;
  return is_so;
}

wavesim_status ws_read_text_wavelet(ws_reading *reading) {
  ws_table_columns wanted = wavelet_columns;
  if (reading->input->for_array) {
    wanted.takes_all = true;
    wanted.known = "name one column time, t or seconds, in seconds, or leave the header out";
  }
  bool has_header = false;
  WS_TRY(ws_read_table(reading, &wanted, reading->array, &has_header));
  const ws_array *array = reading->array;
  if (array->rows == 1 && (array->columns == 2 || has_header)) {
    return WS_BAD_FILE(reading, "has one row of numbers, which could be a time and a value");
  }
  if (!has_header && array->rows > 1 && counts_columns(array)) {
    return WS_BAD_FILE(reading, "its first row counts the columns, as labels do; remove it");
  }
  if (has_header || starts_with_times(reading)) return take_times(reading, has_header);
  const int64_t count = ws_array_count(array);
  const bool rises = count >= LEAST_RAMP && ws_array_get(array, 1) > ws_array_get(array, 0);
  if (WS_MIN(array->rows, array->columns) > 1 || !rises ||
      first_uneven(array->data, count, 1) < count) {
    return WAVESIM_OK;
  }
  return WS_BAD_FILE(
      reading,
      "its numbers rise in equal steps, as times do; give two columns, of times and samples");
}

wavesim_status ws_read_text_list(ws_reading *reading) {
  static const ws_table_columns wanted = {
      .known = "a list is one column of numbers, or one row without a header",
      .max_rows = WS_MAX_POSITIONS,
  };
  bool has_header = false;
  return ws_read_table(reading, &wanted, reading->array, &has_header);
}
