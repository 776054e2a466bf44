// An array in host memory: what a user's file is read into, and what a checkpoint stores of it.
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/basics.h"
#include "base/error.h"

// The value is the size of an element in bytes.
typedef enum { WS_ARRAY_FLOAT32 = 4, WS_ARRAY_FLOAT64 = 8 } ws_array_type;

// A map is [ny][nx], a wavelet [1][samples], and positions are [count][2].
typedef struct {
  ws_array_type type;
  int64_t rows, columns;
  double rate;   // a wavelet's samples per second, if its file says; otherwise 0
  double start;  // and the time that its file gives the first; no result depends on it
  void *data;    // dense, row after row, from malloc
  // A band of a map holds `rows` of the map's `whole_rows`, from `first_row` on; past the last row
  // it goes on with row 0. Both are 0 in an array that is whole.
  int64_t first_row, whole_rows;
} ws_array;

typedef struct {
  const char *name;  // the path of the setting that named the file, such as "sources[2]"
  ws_array array;
} ws_named_array;

static inline int64_t ws_array_count(const ws_array *array) {
  return array->rows * array->columns;
}

static inline int64_t ws_array_whole_rows(const ws_array *array) {
  return array->whole_rows ? array->whole_rows : array->rows;
}

// The index at which a row of the whole array starts. A band must hold that row.
static inline int64_t ws_array_row_start(const ws_array *array, int64_t row) {
  const int64_t held = row - array->first_row;
  return (held < 0 ? held + array->whole_rows : held) * array->columns;
}

static inline size_t ws_array_bytes(const ws_array *array) {
  return (size_t)ws_array_count(array) * array->type;
}

// `index` is row * columns + column.
static inline double ws_array_get(const ws_array *array, int64_t index) {
  return array->type == WS_ARRAY_FLOAT32 ? ((const float *)array->data)[index]
                                         : ((const double *)array->data)[index];
}

static inline void ws_array_set(ws_array *array, int64_t index, double value) {
  if (array->type == WS_ARRAY_FLOAT32) {
    ((float *)array->data)[index] = (float)value;
  } else {
    ((double *)array->data)[index] = value;
  }
}

// An array of zeros; both sizes are at least 1.
static inline wavesim_status ws_array_allocate(ws_array *array, ws_array_type type, int64_t rows,
                                               int64_t columns, wavesim_error *error) {
  *array = (ws_array){.type = type, .rows = rows, .columns = columns};
  if (rows <= INT64_MAX / columns) array->data = calloc((size_t)(rows * columns), type);
  return array->data ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}

static inline wavesim_status ws_array_copy(ws_array *copy, const ws_array *array,
                                           wavesim_error *error) {
  WS_TRY(ws_array_allocate(copy, array->type, array->rows, array->columns, error));
  memcpy(copy->data, array->data, ws_array_bytes(array));
  return WAVESIM_OK;
}

static inline void ws_array_release(ws_array *array) {
  free(array->data);
  *array = (ws_array){0};
}
