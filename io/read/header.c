#include "io/read/header.h"

#include <string.h>

// Counts the cells other than `taken` that hold one of `names`, or any text if that is NULL.
// `column` is set to the last of them.
static int64_t find_column(const ws_cells *cells, const char *const *names, int64_t taken,
                           int64_t *column) {
  int64_t count = 0;
  for (int64_t i = 0; i < cells->count; i++) {
    const bool matches = names ? ws_cell_word(cells->at[i], names) != NULL : *cells->at[i] != '\0';
    if (i == taken || !matches) continue;
    *column = i;
    count++;
  }
  return count;
}

static const char *find_word(const ws_cells *cells, const char *const *words) {
  const char *found = NULL;
  for (int64_t i = 0; i < cells->count && words && !found; i++) {
    found = ws_cell_word(cells->at[i], words);
  }
  return found;
}

static bool is_listed(const char *word, size_t length, const char *const *list) {
  for (; *list; list++) {
    if (strlen(*list) == length && strncasecmp(word, *list, length) == 0) return true;
  }
  return false;
}

// Whether each word of a cell is the column's name, a qualifier or the unit. An example is
// "receiver x in m".
static bool is_understood(const ws_table_columns *wanted, int which, const char *cell) {
  static const char marks[] = " \t_-./:()[]";
  bool needs_unit = false;
  for (cell += strspn(cell, marks); *cell; cell += strspn(cell, marks)) {
    const size_t length = strcspn(cell, marks);
    const bool is_unit = is_listed(cell, length, wanted->units);
    if (needs_unit && !is_unit) return false;
    needs_unit = is_listed(cell, length, WS_WORDS("in"));
    if (!needs_unit && !is_unit && !is_listed(cell, length, wanted->names[which]) &&
        !is_listed(cell, length, wanted->qualifiers)) {
      return false;
    }
    cell += length;
  }
  return !needs_unit;
}

static wavesim_status check_names(const ws_header *header, const ws_cells *cells) {
  const ws_table_columns *wanted = header->wanted;
  for (int which = 0; which < 2 && wanted->names[which]; which++) {
    const char *cell = cells->at[header->column[which]];
    const char *unit = ws_cell_word(cell, wanted->wrong_units);
    if (unit) {
      return WS_BAD_LINE(header->reading, header->line, "the unit is %s; use %s", unit,
                         wanted->units[0]);
    }
    if (is_understood(wanted, which, cell)) continue;
    return WS_BAD_LINE(header->reading, header->line, "\"%.60s\" is not understood; %s", cell,
                       wanted->known);
  }
  return WAVESIM_OK;
}

static void note_title(ws_header *header, const ws_cells *cells, int line, bool is_comment) {
  const ws_table_columns *wanted = header->wanted;
  ws_title title = {
      .line = line,
      .width = cells->count,
      .separator = cells->separator,
      .is_comment = is_comment,
      .names_a_column = find_word(cells, wanted->names[0]) || find_word(cells, wanted->names[1]),
      .is_caption = find_word(cells, wanted->captions) && !find_word(cells, wanted->wrong_units),
      .is_single_words = true};
  for (int64_t i = 0; i < cells->count; i++) {
    const char *space = strchr(cells->at[i], ' ');
    title.is_single_words &= !space || strchr("([", space[1]);
  }
  header->last = title;
  if (!is_comment && title.width > 1 && title.separator != ' ') header->last_separated = title;
  const char *unit = title.names_a_column ? find_word(cells, wanted->wrong_units) : NULL;
  if (unit) header->wrong_unit = unit, header->wrong_unit_line = line;
}

wavesim_status ws_header_offer(ws_header *header, const ws_cells *cells, int line,
                               bool is_comment) {
  const ws_table_columns *wanted = header->wanted;
  note_title(header, cells, line, is_comment);
  if (!wanted->names[0]) return WAVESIM_OK;
  int64_t column[2] = {-1, -1};
  const int64_t firsts = find_column(cells, wanted->names[0], -1, &column[0]);
  const int64_t seconds = find_column(cells, wanted->names[1], column[0], &column[1]);
  const bool may_be_title = is_comment || cells->separator == ' ';
  const bool is_clear = firsts == 1 && (seconds == 1 || wanted->takes_all);
  if (firsts == 0 || seconds == 0 || (may_be_title && !is_clear)) return WAVESIM_OK;
  if (!is_clear) {
    const char *const *names = wanted->names[firsts == 1];
    return WS_BAD_LINE(header->reading, line, "more than one column could be %s; keep only one",
                       names ? names[0] : "the values");
  }
  header->line = line;
  header->width = cells->count;
  header->others = seconds;
  header->may_be_title = may_be_title;
  memcpy(header->column, column, sizeof column);
  const wavesim_status status = check_names(header, cells);
  header->flaw = status == WAVESIM_OK ? (wavesim_error){""} : *header->reading->error;
  return may_be_title ? WAVESIM_OK : status;
}

wavesim_status ws_header_confirm(ws_header *header, const ws_cells *cells, bool is_row) {
  if (!header->line || !header->may_be_title || cells->count == header->width) return WAVESIM_OK;
  if (is_row && cells->count > 1 && header->column[0] > header->column[1]) {
    return WS_BAD_LINE(header->reading, header->line, "its words do not match the columns below");
  }
  // A title that names both columns in their usual order agrees with a table without a header.
  if (header->last.line == header->line && header->column[0] < header->column[1]) {
    header->last.names_a_column = false;
  }
  header->line = 0;
  return WAVESIM_OK;
}

static bool may_be_header(const ws_table_columns *wanted, const ws_title *title,
                          const ws_cells *row) {
  if (!title->line) return false;
  const bool is_as_wide = title->width == row->count;
  // A name of several words makes a header wider than its table. That matters where the table has
  // two named columns, whose order the numbers do not show.
  const bool may_be_wider = !title->is_comment && wanted->names[1];
  if (title->names_a_column && (is_as_wide || may_be_wider)) return true;
  if (title->width == 1 || title->separator == ' ') return is_as_wide && !title->is_caption;
  // A comment may be a sentence with a comma in it.
  if (title->is_comment) return is_as_wide && title->is_single_words;
  return is_as_wide || title->separator == row->separator;
}

wavesim_status ws_header_finish(const ws_header *header, const ws_cells *row) {
  const ws_table_columns *wanted = header->wanted;
  if (header->line && header->flaw.message[0]) {
    return WS_BAD_FILE(header->reading, "%s", header->flaw.message);
  }
  if (header->line || row->count == 1) return WAVESIM_OK;
  if (header->wrong_unit) {
    return WS_BAD_LINE(header->reading, header->wrong_unit_line, "the unit is %s; use %s",
                       header->wrong_unit, wanted->units[0]);
  }
  const ws_title *titles[] = {&header->last_separated, &header->last};
  for (size_t i = 0; i < WS_COUNT(titles); i++) {
    if (!may_be_header(wanted, titles[i], row)) continue;
    return WS_BAD_LINE(header->reading, titles[i]->line,
                       "this header is not understood; %s. If it is a title, remove it",
                       wanted->known);
  }
  return WAVESIM_OK;
}
