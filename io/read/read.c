#include "io/read/read.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "io/read/formats.h"

static wavesim_status open_and_read(ws_reading *reading) {
  const ws_input *input = reading->input;
  struct stat about;
  if (stat(input->path, &about) != 0) return WS_BAD_FILE(reading, "%s", strerror(errno));
  if (!S_ISREG(about.st_mode)) {
    return WS_BAD_FILE(reading, "is %s", S_ISDIR(about.st_mode) ? "a folder" : "not a plain file");
  }
  if (about.st_size == 0) return WS_BAD_FILE(reading, "is empty");
  reading->bytes = about.st_size;
  reading->file = fopen(input->path, "rbe");
  if (!reading->file) return WS_BAD_FILE(reading, "%s", strerror(errno));
  const wavesim_status status = ws_read_any_format(reading);
  fclose(reading->file);
  return status;
}

// In bands, so that the rows being read stay in the cache.
static wavesim_status transpose(ws_array *array, wavesim_error *error) {
  enum { BAND = 16 };
  ws_array result;
  WS_TRY(ws_array_allocate(&result, array->type, array->columns, array->rows, error));
  for (int64_t first = 0; first < array->rows; first += BAND) {
    for (int64_t column = 0; column < array->columns; column++) {
      for (int64_t row = first; row < WS_MIN(first + BAND, array->rows); row++) {
        ws_array_set(&result, column * array->rows + row,
                     ws_array_get(array, row * array->columns + column));
      }
    }
  }
  free(array->data);
  array->data = result.data;
  array->rows = result.rows;
  array->columns = result.columns;
  return WAVESIM_OK;
}

static void swap(ws_array *array, int64_t first, int64_t second) {
  const double value = ws_array_get(array, first);
  ws_array_set(array, first, ws_array_get(array, second));
  ws_array_set(array, second, value);
}

static wavesim_status put_in_order(const ws_reading *reading) {
  ws_array *map = reading->array;
  if (reading->transposed) WS_TRY(transpose(map, reading->error));
  const int64_t nx = map->columns, ny = map->rows;
  for (int64_t y = 0; y < ny && reading->reversed[0]; y++) {
    for (int64_t x = 0; x < nx / 2; x++) swap(map, y * nx + x, y * nx + nx - 1 - x);
  }
  for (int64_t y = 0; y < ny / 2 && reading->reversed[1]; y++) {
    for (int64_t x = 0; x < nx; x++) swap(map, y * nx + x, (ny - 1 - y) * nx + x);
  }
  return WAVESIM_OK;
}

static wavesim_status check_finite(const ws_reading *reading) {
  const ws_array *array = reading->array;
  int64_t i = 0;
  while (i < ws_array_count(array) && isfinite(ws_array_get(array, i))) i++;
  if (i == ws_array_count(array)) return WAVESIM_OK;
  const int64_t row = i / array->columns, column = i % array->columns;
  if (reading->purpose == WS_FOR_POSITIONS) {
    return WS_BAD_FILE(reading, "position %" PRId64 " is not finite", row);
  }
  if (array->rows > 1) {
    return WS_BAD_FILE(reading, "sample %" PRId64 " of signal %" PRId64 " is not finite", column,
                       row);
  }
  return WS_BAD_FILE(reading, "%s %" PRId64 " is not finite",
                     reading->purpose == WS_FOR_LIST ? "value" : "sample", column);
}

// Makes each signal of a table a row, as a list is too.
static wavesim_status lay_out_signals(ws_reading *reading) {
  ws_array *array = reading->array;
  if (array->rows == 1 || array->columns == 1) {
    array->columns *= array->rows;
    array->rows = 1;
    reading->transposed = false;
    return WAVESIM_OK;
  }
  if (!reading->input->for_array) {
    return WS_BAD_FILE(reading, "has %" PRId64 " columns of %" PRId64 " numbers, and %s",
                       reading->transposed ? array->rows : array->columns,
                       reading->transposed ? array->columns : array->rows,
                       reading->purpose == WS_FOR_LIST ? "a list has one row or one column"
                                                       : "a source of one point takes one signal");
  }
  reading->transposed ^= !reading->input->transpose;
  return WAVESIM_OK;
}

static wavesim_status finish_array(ws_reading *reading) {
  const ws_purpose purpose = reading->purpose;
  if (purpose == WS_FOR_SHOTS) return WAVESIM_OK;
  if (purpose == WS_FOR_WAVELET || purpose == WS_FOR_LIST) WS_TRY(lay_out_signals(reading));
  WS_TRY(put_in_order(reading));
  return purpose == WS_FOR_MAP ? WAVESIM_OK : check_finite(reading);
}

static wavesim_status read_input(ws_reading *reading, ws_purpose purpose) {
  reading->purpose = purpose;
  if (reading->array) *reading->array = (ws_array){0};
  wavesim_status status = open_and_read(reading);
  if (status == WAVESIM_OK && reading->array) status = finish_array(reading);
  if (status == WAVESIM_OK) return status;
  if (reading->array) ws_array_release(reading->array);
  // The readers of text give the path themselves, with a line.
  const char *path = reading->input->path;
  const char *message = reading->error->message;
  if (strncmp(message, path, strlen(path)) != 0 || message[strlen(path)] != ':') {
    ws_explain_where(reading->error, "%s", path);
  }
  return status;
}

wavesim_status ws_read_map_shape(const ws_input *input, int64_t *nx, int64_t *ny,
                                 wavesim_error *error) {
  ws_reading reading = {.input = input, .error = error, .nx = *nx, .ny = *ny};
  WS_TRY(read_input(&reading, WS_FOR_MAP));
  *nx = reading.nx;
  *ny = reading.ny;
  return WAVESIM_OK;
}

// Puts the first `rows` rows of the map below those of `band`.
static wavesim_status append_top(const ws_input *input, int64_t rows, ws_array *band,
                                 wavesim_error *error) {
  ws_array top;
  ws_reading reading = {.input = input,
                        .array = &top,
                        .error = error,
                        .nx = band->columns,
                        .ny = band->whole_rows,
                        .rows = rows};
  WS_TRY(read_input(&reading, WS_FOR_MAP));
  char *joined = realloc(band->data, ws_array_bytes(band) + ws_array_bytes(&top));
  if (joined) {
    memcpy(joined + ws_array_bytes(band), top.data, ws_array_bytes(&top));
    band->data = joined;
    band->rows += rows;
  }
  ws_array_release(&top);
  return joined ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}

wavesim_status ws_read_map_band(const ws_input *input, int64_t nx, int64_t ny, int64_t first_row,
                                int64_t rows, ws_array *band, wavesim_error *error) {
  const int64_t to_bottom = WS_MIN(rows, ny - first_row);
  ws_reading reading = {.input = input,
                        .array = band,
                        .error = error,
                        .nx = nx,
                        .ny = ny,
                        .first_row = first_row,
                        .rows = to_bottom};
  WS_TRY(read_input(&reading, WS_FOR_MAP));
  if (to_bottom == ny) return WAVESIM_OK;
  band->first_row = first_row;
  band->whole_rows = ny;
  if (to_bottom == rows) return WAVESIM_OK;
  const wavesim_status status = append_top(input, rows - to_bottom, band, error);
  if (status != WAVESIM_OK) ws_array_release(band);
  return status;
}

wavesim_status ws_read_wavelet(const ws_input *input, ws_array *samples, wavesim_error *error) {
  return read_input(&(ws_reading){.input = input, .array = samples, .error = error},
                    WS_FOR_WAVELET);
}

wavesim_status ws_read_list(const ws_input *input, ws_array *values, wavesim_error *error) {
  return read_input(&(ws_reading){.input = input, .array = values, .error = error}, WS_FOR_LIST);
}

wavesim_status ws_read_trace_headers(const ws_input *input, ws_array *headers,
                                     struct ws_traces *layout, wavesim_error *error) {
  return read_input(
      &(ws_reading){.input = input, .array = headers, .error = error, .layout = layout},
      WS_FOR_SHOTS);
}

bool ws_is_stations(const ws_input *input) {
  const char *format = ws_format_name(input, WS_FOR_POSITIONS);
  return format && strcmp(format, "stations") == 0;
}

wavesim_status ws_read_positions(const ws_input *input, ws_array *positions, wavesim_error *error) {
  return read_input(&(ws_reading){.input = input, .array = positions, .error = error},
                    WS_FOR_POSITIONS);
}
