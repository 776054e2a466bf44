#include "io/read/format.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "base/machine.h"

enum { MAX_NODES = (1 << 30) - 1 };

wavesim_status ws_given_byte_order(const ws_reading *reading, bool *big) {
  const char *given = reading->input->byte_order;
  if (!given) return WAVESIM_OK;
  *big = strcasecmp(given, "big") == 0;
  if (*big || strcasecmp(given, "little") == 0) return WAVESIM_OK;
  return WS_BAD_FILE(reading, "byte_order must be \"big\" or \"little\", not \"%s\"", given);
}

wavesim_status ws_found_array(ws_reading *reading, ws_array_type type, int64_t rows,
                              int64_t columns) {
  const double needed = (double)rows * (double)columns * type;
  const double present = needed > 1e7 ? ws_machine_memory() : INFINITY;  // asking takes a while
  if (needed > present) {
    return WS_BAD_FILE(reading, "needs %.3g GB of memory, and there are %.3g GB", needed / 1e9,
                       present / 1e9);
  }
  return ws_array_allocate(reading->array, type, rows, columns, reading->error);
}

static bool fits_grid(const ws_reading *reading, int64_t nx, int64_t ny) {
  return (reading->nx == 0 || reading->nx == nx) && (reading->ny == 0 || reading->ny == ny);
}

static wavesim_status refuse_shape(const ws_reading *reading, int64_t nx, int64_t ny) {
  char hint[96] = "";
  if (fits_grid(reading, ny, nx)) {
    snprintf(hint, sizeof hint, "; it looks transposed: set fastest = \"%c\", or swap nx and ny",
             reading->fastest == 'x' ? 'y' : 'x');
  }
  return WS_BAD_FILE(reading,
                     "has the wrong size: nx = %" PRId64 " and ny = %" PRId64
                     ", where the grid has nx = %" PRId64 " and ny = %" PRId64 "%s",
                     nx, ny, reading->nx ? reading->nx : nx, reading->ny ? reading->ny : ny, hint);
}

bool ws_map_axes(int rank, const int64_t *shape, int axes[2]) {
  int count = 0;
  for (int axis = 0; axis < rank; axis++) {
    if (shape[axis] == 1 && count + rank - axis > 2) continue;
    if (count < 2) axes[count] = axis;
    count++;
  }
  return count == 2;
}

// An array of one axis is one row.
static wavesim_status found_table(ws_reading *reading, int rank, const int64_t *shape) {
  int axes[2] = {0};
  if (rank > 1 && !ws_map_axes(rank, shape, axes)) {
    return WS_BAD_FILE(reading, "is %d-dimensional, and may have at most two axes", rank);
  }
  const int y_place = rank > 1 && reading->fastest == 'y';
  const int64_t rows = rank > 1 ? shape[axes[y_place]] : 1;
  const int64_t columns = rank > 0 ? shape[axes[!y_place]] : 1;
  if (rows < 1 || columns < 1) return WS_BAD_FILE(reading, "holds no samples");
  if (reading->purpose == WS_FOR_POSITIONS && columns != 2) {
    return WS_BAD_FILE(reading, "needs the shape [count, 2], with a row of x and y for each point");
  }
  if (reading->purpose == WS_FOR_POSITIONS && rows > WS_MAX_POSITIONS) {
    return WS_BAD_FILE(reading, "has more rows than the limit of %d", WS_MAX_POSITIONS);
  }
  reading->nx = columns;
  reading->ny = reading->rows = rows;
  reading->transposed = y_place != reading->column_major;
  return reading->transposed ? ws_found_array(reading, WS_ARRAY_FLOAT64, columns, rows)
                             : ws_found_array(reading, WS_ARRAY_FLOAT64, rows, columns);
}

wavesim_status ws_found_map(ws_reading *reading, int rank, const int64_t *shape,
                            ws_array_type type) {
  if (reading->purpose != WS_FOR_MAP) return found_table(reading, rank, shape);
  int axes[2];
  if (!ws_map_axes(rank, shape, axes)) {
    return WS_BAD_FILE(reading, "is %d-dimensional, and a map has two axes", rank);
  }
  const int64_t kept[2] = {shape[axes[0]], shape[axes[1]]};
  const int y_place = reading->fastest == 'y';
  reading->y_axis = axes[y_place];
  if (WS_MIN(kept[0], kept[1]) < 1 || WS_MAX(kept[0], kept[1]) > MAX_NODES) {
    return WS_BAD_FILE(reading, "has a shape that no grid can have: %" PRId64 " by %" PRId64,
                       kept[0], kept[1]);
  }
  const int64_t nx = kept[!y_place];
  const int64_t ny = kept[y_place];
  if (!fits_grid(reading, nx, ny)) return refuse_shape(reading, nx, ny);
  reading->nx = nx;
  reading->ny = ny;
  if (!reading->array) return WAVESIM_OK;
  if (reading->reversed[1]) reading->first_row = ny - reading->first_row - reading->rows;
  reading->transposed = y_place != reading->column_major;
  return reading->transposed ? ws_found_array(reading, type, nx, reading->rows)
                             : ws_found_array(reading, type, reading->rows, nx);
}
