// Positions from SPECFEM2D's STATIONS file, whose lines hold a station, a network, x, z, and two
// numbers that SPECFEM2D does not use.
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "io/read/cells.h"
#include "io/read/table.h"

// Fortran may write 1.5d3.
static bool read_number(char *cell, double *number) {
  char *exponent = strpbrk(cell, "dD");
  if (exponent) *exponent = 'e';
  const ws_decimal_mark mark = ws_cell_number(cell, number);
  return (mark == WS_NO_MARK || mark == WS_DECIMAL_POINT) && isfinite(*number);
}

static wavesim_status read_lines(ws_reading *reading, char *text, ws_cells *cells) {
  ws_array *array = reading->array;
  int number = 1;
  for (char *line; (line = strsep(&text, "\n")); number++) {
    WS_TRY(ws_split_cells(line, ' ', cells, reading->error));
    if (cells->count == 0 || cells->at[0][0] == '#') continue;
    double *position;
    WS_TRY(ws_add_row(reading, number, WS_MAX_POSITIONS, array, &position));
    if (cells->count != 6 || !read_number(cells->at[2], &position[0]) ||
        !read_number(cells->at[3], &position[1])) {
      return WS_BAD_LINE(reading, number,
                         "is not a station, a network, x, z, an elevation and a burial depth; if "
                         "the file is a plain table, set format = \"text\"");
    }
  }
  return array->rows > 0 ? WAVESIM_OK : WS_BAD_FILE(reading, "lists no station");
}

wavesim_status ws_read_stations(ws_reading *reading) {
  char *text = NULL;
  WS_TRY(ws_text_read(reading->input->path, WS_MAX_TABLE_BYTES, &text, reading->error));
  *reading->array = (ws_array){.type = WS_ARRAY_FLOAT64, .columns = 2};
  ws_cells cells = {0};
  const wavesim_status status = read_lines(reading, text, &cells);
  free((void *)cells.at);
  free(text);
  return status;
}
