#include "sim/signal/workspace.h"

#include <stdlib.h>

// Of a long array, about this many values are in memory at once. The longest need more, so that a
// read is never shorter than LEAST_READ values.
enum { PANEL_VALUES = 1 << 17, LEAST_READ = 32 };

ws_workspace ws_workspace_open(int64_t size, int64_t lanes, const ws_scratch *scratch,
                               wavesim_error *error) {
  ws_workspace space = {.size = size, .lanes = lanes, .scratch = scratch, .error = error};
  if (scratch && size > WS_SHORT_ARRAY) return space;
  space.memory = malloc(2 * (size_t)(size * lanes) * sizeof(ws_complex));
  if (!space.memory) space.status = WS_OUT_OF_MEMORY(error);
  return space;
}

wavesim_status ws_workspace_close(ws_workspace *space) {
  free(space->memory);
  return space->status;
}

ws_complex *ws_workspace_rows(ws_workspace *space, int64_t rows) {
  ws_complex *room = calloc((size_t)(rows * space->lanes), sizeof *room);
  if (!room && space->status == WAVESIM_OK) space->status = WS_OUT_OF_MEMORY(space->error);
  return room;
}

static int64_t bytes_of(const ws_workspace *space, int64_t rows) {
  return rows * space->lanes * (int64_t)sizeof(ws_complex);
}

void ws_workspace_get(ws_workspace *space, int array, int64_t first, int64_t count,
                      ws_complex *rows) {
  if (space->status != WAVESIM_OK) return;
  const int64_t at = bytes_of(space, array * space->size + first), bytes = bytes_of(space, count);
  if (space->memory) {
    memcpy(rows, (const char *)space->memory + at, (size_t)bytes);
  } else {
    space->status = space->scratch->read(space->scratch->context, at, rows, bytes, space->error);
  }
}

void ws_workspace_put(ws_workspace *space, int array, int64_t first, int64_t count,
                      const ws_complex *rows) {
  if (space->status != WAVESIM_OK) return;
  const int64_t at = bytes_of(space, array * space->size + first), bytes = bytes_of(space, count);
  if (space->memory) {
    memcpy((char *)space->memory + at, rows, (size_t)bytes);
  } else {
    space->status = space->scratch->write(space->scratch->context, at, rows, bytes, space->error);
  }
}

// ---- Long arrays: Bailey's four-step transform. The array is a matrix. Its columns are
// transformed, multiplied by twiddle factors and transposed, and the new columns are transformed.

// Some adjacent columns of the matrix.
typedef struct {
  int64_t height, first, width;
  ws_complex *values, *spare;
} panel;

static void put_transposed(ws_workspace *space, int array, const panel *part) {
  ws_complex *to = part->spare;
  for (int64_t column = 0; column < part->width; column++) {
    for (int64_t row = 0; row < part->height; row++) {
      const ws_complex twiddle = ws_twiddle(row * (part->first + column), space->size);
      const ws_complex *from = part->values + (row * part->width + column) * space->lanes;
      for (int64_t lane = 0; lane < space->lanes; lane++) *to++ = ws_times(twiddle, from[lane]);
    }
  }
  ws_workspace_put(space, array, part->first * part->height, part->width * part->height,
                   part->spare);
}

// Transforms the columns of `array` into the other one.
static void transform_columns(ws_workspace *space, int array, int64_t height, bool transposes) {
  const int64_t columns = space->size / height;
  const int64_t most =
      WS_MIN(columns, ws_divide_up(WS_MAX(PANEL_VALUES / height, LEAST_READ), space->lanes));
  ws_complex *room = ws_workspace_rows(space, 2 * height * most);
  for (int64_t first = 0; first < columns && space->status == WAVESIM_OK; first += most) {
    const int64_t width = WS_MIN(most, columns - first), pitch = width * space->lanes;
    const panel part = {height, first, width, room, room + height * pitch};
    for (int64_t row = 0; row < height; row++) {
      ws_workspace_get(space, array, row * columns + first, width, part.values + row * pitch);
    }
    ws_fourier(part.values, part.spare, height, pitch);
    if (transposes) put_transposed(space, !array, &part);
    for (int64_t row = 0; row < height && !transposes; row++) {
      ws_workspace_put(space, !array, row * columns + first, width, part.values + row * pitch);
    }
  }
  free(room);
}

int64_t ws_column_height(int64_t size) {
  if (size <= WS_SHORT_ARRAY) return size;
  int64_t height = 1;
  while (2 * height * height < size) height *= 2;
  return height;
}

void ws_workspace_transform(ws_workspace *space, int array) {
  if (space->status != WAVESIM_OK) return;
  const int64_t values = space->size * space->lanes, height = ws_column_height(space->size);
  if (height == space->size) {
    ws_fourier(space->memory + array * values, space->memory + !array * values, space->size,
               space->lanes);
    return;
  }
  transform_columns(space, array, height, true);
  transform_columns(space, !array, space->size / height, false);
}
