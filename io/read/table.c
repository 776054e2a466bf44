#include "io/read/table.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "io/read/cells.h"

enum { MAX_BYTES = 256 << 20 };

typedef struct {
  ws_reading *reading;
  const ws_table_columns *wanted;
  ws_cells cells;  // of the current line
  int line;
  int64_t room;  // in the array

  char separator;     // 0 until the rows begin
  int64_t width;      // of the header, or else of the first row
  int header_line;    // or 0
  int64_t column[2];  // that the header names
  bool may_be_title;  // unless the next line is as wide

  // The first line that was skipped as a title although it may be a row with a slip in it.
  int doubtful_line;
  int64_t doubtful_width;  // 0 if it is doubtful at any width

  int mark_line[WS_MARKS];  // where each kind of decimal mark was first seen
} table;

#define REFUSE_LINE(state, number, ...)                                                       \
  (ws_explain((state)->reading->error, __VA_ARGS__),                                          \
   ws_explain_where((state)->reading->error, "%s:%d", (state)->reading->input->path, number), \
   WAVESIM_BAD_INPUT)

static int64_t count_numbers(const ws_cells *cells) {
  int64_t count = 0;
  double number = 0;
  for (int64_t i = 0; i < cells->count; i++) {
    count += ws_cell_number(cells->at[i], &number) != WS_NO_NUMBER;
  }
  return count;
}

// How many cells other than `taken` hold one of `names`, or with NULL anything; and the last.
static int64_t find_column(const ws_cells *cells, const char *const *names, int64_t taken,
                           int64_t *column) {
  int64_t count = 0;
  for (int64_t i = 0; i < cells->count; i++) {
    if (i == taken || !(names ? ws_cell_word(cells->at[i], names) != NULL : *cells->at[i]))
      continue;
    *column = i;
    count++;
  }
  return count;
}

// Takes the current line, which holds no number, as the header if it names both columns.
static wavesim_status try_header(table *state, bool is_comment) {
  const ws_cells *cells = &state->cells;
  const ws_table_columns *wanted = state->wanted;
  int64_t column[2] = {-1, -1};
  const int64_t firsts = find_column(cells, wanted->names[0], -1, &column[0]);
  const int64_t seconds = find_column(cells, wanted->names[1], column[0], &column[1]);
  const bool may_be_prose = is_comment || cells->separator == ' ';
  const bool is_clear = firsts == 1 && seconds == 1;
  if (firsts == 0 || seconds == 0 || (may_be_prose && !is_clear)) return WAVESIM_OK;
  if (!is_clear) {
    return REFUSE_LINE(state, state->line, "more than one column could be %s; keep only one",
                       firsts > 1         ? wanted->names[0][0]
                       : wanted->names[1] ? wanted->names[1][0]
                                          : "the values");
  }
  for (int64_t i = 0; i < cells->count; i++) {
    const bool counts = may_be_prose || i == column[0] || (i == column[1] && wanted->names[1]);
    const char *unit = counts ? ws_cell_word(cells->at[i], wanted->wrong_units) : NULL;
    if (unit) return REFUSE_LINE(state, state->line, "the unit is %s; use %s", unit, wanted->unit);
  }
  state->header_line = state->line;
  state->width = cells->count;
  state->may_be_title = may_be_prose;
  state->doubtful_line = 0;
  memcpy(state->column, column, sizeof column);
  return WAVESIM_OK;
}

// Judges a line above the first row, or the first row itself, which sets the separator.
static wavesim_status find_start(table *state, bool is_comment) {
  const ws_cells *cells = &state->cells;
  const int64_t numbers = count_numbers(cells);
  if (numbers == 0) WS_TRY(try_header(state, is_comment));
  if (is_comment || state->header_line == state->line) return WAVESIM_OK;
  if (state->header_line && state->may_be_title && cells->count != state->width) {
    if (numbers == cells->count && numbers > 1 && state->column[0] > state->column[1]) {
      return REFUSE_LINE(state, state->header_line, "its words do not match the columns below");
    }
    state->header_line = 0;
  }
  if (numbers < cells->count && !state->header_line) {
    const bool starts_as_number = strspn(cells->at[0] + strspn(cells->at[0], "+-."), "0123456789");
    if (!state->doubtful_line && (numbers > 0 || starts_as_number)) {
      state->doubtful_line = state->line;
      state->doubtful_width = starts_as_number ? 0 : cells->count;
    }
    return WAVESIM_OK;
  }
  if (state->doubtful_line && (!state->doubtful_width || state->doubtful_width == cells->count)) {
    return REFUSE_LINE(state, state->doubtful_line,
                       "is neither a row of numbers nor a header; correct it, or start it with #");
  }
  state->separator = cells->separator;
  if (!state->header_line) state->width = cells->count;
  state->reading->array->columns = state->header_line ? 2 : cells->count;
  return WAVESIM_OK;
}

static wavesim_status make_room(table *state) {
  ws_array *array = state->reading->array;
  if (array->rows == state->wanted->max_rows) {
    return REFUSE_LINE(state, state->line, "more rows than the limit of %" PRId64, array->rows);
  }
  if (array->rows < state->room) return WAVESIM_OK;
  state->room = 2 * state->room + 1;
  void *larger = reallocarray(array->data, (size_t)(state->room * array->columns), sizeof(double));
  if (!larger) return WS_OUT_OF_MEMORY(state->reading->error);
  array->data = larger;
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

static wavesim_status add_row(table *state) {
  const ws_cells *cells = &state->cells;
  ws_array *array = state->reading->array;
  if (state->header_line ? cells->count > state->width : cells->count != state->width) {
    return REFUSE_LINE(state, state->line, "has %" PRId64 " columns, and the %s has %" PRId64 "%s",
                       cells->count, state->header_line ? "header" : "first row", state->width,
                       state->separator == ',' ? "; does a number hold a comma?" : "");
  }
  const char *label = summary_label(cells);
  if (label) {
    return REFUSE_LINE(state, state->line,
                       "\"%.60s\" marks a summary of other rows; remove it, or start it with #",
                       label);
  }
  WS_TRY(make_room(state));
  double *row = (double *)array->data + array->rows++ * array->columns;
  for (int64_t i = 0; i < array->columns; i++) {
    const int64_t column = state->header_line ? state->column[i] : i;
    const char *cell = column < cells->count ? cells->at[column] : "";
    const ws_decimal_mark mark = ws_cell_number(cell, &row[i]);
    if (mark == WS_NO_NUMBER || !isfinite(row[i])) {
      return REFUSE_LINE(state, state->line,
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
    return REFUSE_LINE(state, line[WS_DOUBTFUL_COMMA],
                       "a comma here could mark decimals or thousands; write 1.500 or 1500");
  }
  if (line[WS_DECIMAL_COMMA] && line[WS_DECIMAL_POINT]) {
    return REFUSE_LINE(state, line[WS_DECIMAL_COMMA],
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
  return REFUSE_LINE(state, state->doubtful_line,
                     "holds more than numbers, and no header names a column \"%s\"",
                     state->wanted->names[0][0]);
}

wavesim_status ws_read_table(ws_reading *reading, const ws_table_columns *wanted,
                             bool *has_header) {
  char *text = NULL;
  WS_TRY(ws_text_read(reading->input->path, MAX_BYTES, &text, reading->error));
  *reading->array = (ws_array){.type = WS_ARRAY_FLOAT64};
  table state = {.reading = reading, .wanted = wanted};
  const wavesim_status status = read_lines(&state, text);
  *has_header = state.header_line != 0;
  free((void *)state.cells.at);
  free(text);
  return status;
}
