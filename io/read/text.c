// Positions and wavelets from text tables.
#include <inttypes.h>
#include <math.h>

#include "io/read/table.h"

#define WORDS(...)        \
  (const char *const[]) { \
    __VA_ARGS__, NULL     \
  }

static const ws_table_columns position_columns = {
    .names = {WORDS("x", "offset", "distance"), WORDS("y", "z", "depth")},
    .unit = "metres",
    .wrong_units = WORDS("km", "cm", "mm", "um", "µm", "μm", "nm", "ft", "feet", "inch", "inches"),
    .max_rows = 1000000,
};

static const ws_table_columns wavelet_columns = {
    .names = {WORDS("time", "t", "seconds")},
    .unit = "seconds",
    .wrong_units = WORDS("ms", "msec", "us", "µs", "μs", "ns", "ps"),
    .max_rows = INT64_MAX,
};

wavesim_status ws_read_text_positions(ws_reading *reading) {
  bool has_header = false;
  WS_TRY(ws_read_table(reading, &position_columns, &has_header));
  if (reading->array->columns == 2) return WAVESIM_OK;
  return WS_BAD_FILE(reading,
                     "has %" PRId64 " columns; keep only x and y, or name them in a header",
                     reading->array->columns);
}

// Printed times are rounded, so they need only be near their places: within this share of a step.
static const double time_slack = 0.1;

// The first of `count` numbers, `stride` apart, that does not lie on an even ramp; or `count`.
static int64_t first_uneven(const double *times, int64_t count, int64_t stride) {
  const double interval = (times[(count - 1) * stride] - times[0]) / (double)(count - 1);
  if (!isnormal(interval)) return 0;
  int64_t i = 0;
  while (i < count &&
         fabs(times[i * stride] - times[0] - (double)i * interval) <= time_slack * interval)
    i++;
  return i;
}

// Turns rows of (time, value) into values and their rate.
static wavesim_status take_times(ws_reading *reading, bool has_header) {
  ws_array *array = reading->array;
  double(*row)[2] = array->data;
  const int64_t last = array->rows - 1;
  const double interval = (row[last][0] - row[0][0]) / (double)last;
  const int64_t uneven = first_uneven(array->data, array->rows, 2);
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
  if (fabs(row[0][0]) > time_slack * interval) {
    return WS_BAD_FILE(
        reading, "its times start at %g; start them at 0, and set the source's delay", row[0][0]);
  }
  // 1 / interval is a whole number, most often, but for rounding.
  const double rate = 1 / interval;
  array->rate = fabs(rate - round(rate)) < 1e-12 * rate ? round(rate) : rate;
  for (int64_t i = 0; i <= last; i++) ws_array_set(array, i, row[i][1]);
  array->columns = 1;
  return WAVESIM_OK;
}

wavesim_status ws_read_text_wavelet(ws_reading *reading) {
  bool has_header = false;
  WS_TRY(ws_read_table(reading, &wavelet_columns, &has_header));
  ws_array *array = reading->array;
  if (array->columns == 2 && array->rows == 1) {
    return WS_BAD_FILE(reading, "has one row of two numbers, which could be a time and a value");
  }
  if (array->columns == 2) WS_TRY(take_times(reading, has_header));
  if (array->columns > 1 && array->rows > 1) {
    return WS_BAD_FILE(reading,
                       "has %" PRId64 " columns; a wavelet has values, or times and values",
                       array->columns);
  }
  array->columns *= array->rows;
  array->rows = 1;
  enum { LEAST_RAMP = 4 };  // fewer numbers rise evenly by chance
  const int64_t count = array->columns;
  if (array->rate > 0 || count < LEAST_RAMP || first_uneven(array->data, count, 1) < count) {
    return WAVESIM_OK;
  }
  return WS_BAD_FILE(
      reading,
      "its numbers rise in equal steps, as times do; give two columns, of times and samples");
}
