#include "io/read/table.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

typedef struct {
  const ws_reading *reading;
  ws_array *array;
  ws_header header;
  ws_cells cells;  // of the current line
  int line;

  char separator;  // 0 until the rows begin
  int64_t width;   // of the header, or else of the first row

  // The first line that was skipped as a title but may be a row with a typing error.
  int doubtful_line;
  int64_t doubtful_width;  // 0 if it is doubtful at any width

  int mark_line[WS_MARKS];  // where each kind of decimal mark was first seen
} table;

static int64_t count_numbers(const ws_cells *cells) {
  int64_t count = 0;
  double number = 0;
  for (int64_t i = 0; i < cells->count; i++) {
    count += ws_cell_number(cells->at[i], &number) != WS_NO_NUMBER;
  }
  return count;
}

// Handles a line above the first row, or the first row itself, which sets the separator.
static wavesim_status find_start(table *state, bool is_comment) {
  const ws_cells *cells = &state->cells;
  ws_header *header = &state->header;
  const int64_t numbers = count_numbers(cells);
  // Signals may be named by their numbers, as in "time,0,1,2".
  const bool is_numbered = header->wanted->takes_all && !is_comment && cells->separator != ' ' &&
                           numbers < cells->count &&
                           ws_cell_word(cells->at[0], header->wanted->names[0]);
  if (numbers == 0 || is_numbered) WS_TRY(ws_header_offer(header, cells, state->line, is_comment));
  if (header->line == state->line) state->doubtful_line = 0;
  if (is_comment || header->line == state->line) return WAVESIM_OK;
  WS_TRY(ws_header_confirm(header, cells, numbers == cells->count));
  if (numbers < cells->count && !header->line) {
    const bool starts_as_number = strspn(cells->at[0] + strspn(cells->at[0], "+-."), "0123456789");
    if (!state->doubtful_line && (numbers > 0 || starts_as_number)) {
      state->doubtful_line = state->line;
      state->doubtful_width = starts_as_number ? 0 : cells->count;
    }
    return WAVESIM_OK;
  }
  if (state->doubtful_line && (!state->doubtful_width || state->doubtful_width == cells->count)) {
    return WS_BAD_LINE(state->reading, state->doubtful_line,
                       "is neither a row of numbers nor a header; correct it, or start it with #");
  }
  WS_TRY(ws_header_finish(header, cells));
  state->separator = cells->separator;
  state->width = header->line ? header->width : cells->count;
  state->array->columns = header->line ? 1 + header->others : cells->count;
  return WAVESIM_OK;
}

// The capacity doubles whenever the row count reaches a power of two.
wavesim_status ws_add_row(const ws_reading *reading, int line, int64_t max_rows, ws_array *array,
                          double **row) {
  const int64_t rows = array->rows;
  if (rows == max_rows) {
    return WS_BAD_LINE(reading, line, "more rows than the limit of %" PRId64, rows);
  }
  if ((rows & (rows - 1)) == 0) {
    const int64_t room = WS_MAX(2 * rows, 1) * array->columns;
    void *larger = reallocarray(array->data, (size_t)room, sizeof(double));
    if (!larger) return WS_OUT_OF_MEMORY(reading->error);
    array->data = larger;
  }
  *row = (double *)array->data + array->rows++ * array->columns;
  return WAVESIM_OK;
}

// The label under which a spreadsheet sums up the rows above, if a cell holds one; or NULL.
static const char *summary_label(const ws_cells *cells) {
  static const char *const labels[] = {"total", "totals", "subtotal", "grand total",
                                       "sum",   "mean",   "average"};
  for (int64_t i = 0; i < cells->count; i++) {
    const char *cell = cells->at[i];
    for (size_t k = 0; k < WS_COUNT(labels); k++) {
      const size_t length = strlen(labels[k]);
      if (strcspn(cell, ":") == length && strncasecmp(cell, labels[k], length) == 0) return cell;
    }
  }
  return NULL;
}

// The cell that column `index` of the array comes from.
static int64_t cell_of(const ws_header *header, int64_t index) {
  if (!header->line) return index;
  const int64_t first = header->column[0], last = header->column[1];
  const int64_t other = last - (header->others - index);
  return index == 0 ? first : other - (other <= first && first < last);
}

static wavesim_status add_row(table *state) {
  const ws_cells *cells = &state->cells;
  ws_array *array = state->array;
  if (state->header.line ? cells->count > state->width : cells->count != state->width) {
    return WS_BAD_LINE(state->reading, state->line,
                       "has %" PRId64 " columns, and the %s has %" PRId64 "%s", cells->count,
                       state->header.line ? "header" : "first row", state->width,
                       state->separator == ',' ? "; does a number hold a comma?" : "");
  }
  const char *label = summary_label(cells);
  if (label) {
    return WS_BAD_LINE(state->reading, state->line,
                       "\"%.60s\" marks a summary of other rows; remove it, or start it with #",
                       label);
  }
  double *row;
  WS_TRY(ws_add_row(state->reading, state->line, state->header.wanted->max_rows, array, &row));
  for (int64_t i = 0; i < array->columns; i++) {
    const int64_t column = cell_of(&state->header, i);
    const char *cell = column < cells->count ? cells->at[column] : "";
    const ws_decimal_mark mark = ws_cell_number(cell, &row[i]);
    if (mark == WS_NO_NUMBER || !isfinite(row[i])) {
      return WS_BAD_LINE(state->reading, state->line,
                         "\"%.60s\" in column %" PRId64 " is not a finite number", cell,
                         column + 1);
    }
    if (!state->mark_line[mark]) state->mark_line[mark] = state->line;
  }
  return WAVESIM_OK;
}

static wavesim_status check_marks(const table *state) {
  const int *line = state->mark_line;
  if (line[WS_DOUBTFUL_COMMA] && !line[WS_DECIMAL_COMMA]) {
    return WS_BAD_LINE(state->reading, line[WS_DOUBTFUL_COMMA],
                       "a comma here could mark decimals or thousands; write 1.500 or 1500");
  }
  if (line[WS_DECIMAL_COMMA] && line[WS_DECIMAL_POINT]) {
    return WS_BAD_LINE(state->reading, line[WS_DECIMAL_COMMA],
                       "has a decimal comma, and line %d has a point; use one of them",
                       line[WS_DECIMAL_POINT]);
  }
  return WAVESIM_OK;
}

// A spreadsheet's failed formula starts with # too, and its row must not vanish.
static bool starts_comment(const char *line) {
  static const char *const failures[] = {"#DIV/0!", "#N/A",  "#NAME?", "#NULL!",
                                         "#NUM!",   "#REF!", "#VALUE!"};
  line += strspn(line, " \t");
  for (size_t i = 0; i < WS_COUNT(failures); i++) {
    if (strncmp(line, failures[i], strlen(failures[i])) == 0) return false;
  }
  return *line == '#';
}

static wavesim_status read_lines(table *state, char *text) {
  for (char *line = NULL; (line = strsep(&text, "\n"));) {
    state->line++;
    const bool is_comment = starts_comment(line);
    if (is_comment && state->separator) continue;
    if (is_comment) line += strspn(line, " \t#");
    WS_TRY(ws_split_cells(line, state->separator, &state->cells, state->reading->error));
    if (state->cells.count == 0) continue;
    if (!state->separator) WS_TRY(find_start(state, is_comment));
    if (state->separator) WS_TRY(add_row(state));
  }
  if (state->separator) return check_marks(state);
  if (!state->doubtful_line) return WS_BAD_FILE(state->reading, "holds no row of numbers");
  return WS_BAD_LINE(state->reading, state->doubtful_line,
                     "holds more than numbers, and no header names the columns; %s",
                     state->header.wanted->known);
}

wavesim_status ws_read_table(const ws_reading *reading, const ws_table_columns *wanted,
                             ws_array *array, bool *has_header) {
  *array = (ws_array){.type = WS_ARRAY_FLOAT64};
  char *text = NULL;
  WS_TRY(ws_text_read(reading->input->path, WS_MAX_TABLE_BYTES, &text, reading->error));
  table state = {
      .reading = reading, .array = array, .header = {.reading = reading, .wanted = wanted}};
  const wavesim_status status = read_lines(&state, text);
  *has_header = state.header.line != 0;
  free((void *)state.cells.at);
  free(text);
  return status;
}
