#include "io/read/cells.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static bool has_unquoted(const char *line, const char *part) {
  bool quoted = false;
  for (; *line; line++) {
    quoted ^= *line == '"';
    if (!quoted && strncmp(line, part, strlen(part)) == 0) return true;
  }
  return false;
}

// A bare comma comes last, because beside any of the others it marks decimals.
static char guess_separator(const char *line) {
  static const char *const signs[] = {";", "|", ", ", ",\t", "\t", ","};
  const char *first = line + strspn(line, " \t");
  for (size_t i = 0; i < WS_COUNT(signs); i++) {
    if (has_unquoted(first, signs[i])) return signs[i][0];
  }
  return ' ';
}

// The end of a unit such as " (m)" that follows a word; or else `end`, where that word ends.
static char *past_unit(char *end) {
  enum { LONGEST_UNIT = 32 };
  char *opener = end + (*end == ' ');
  if (*opener != '(' && *opener != '[') return end;
  char *closer = memchr(opener, *opener == '(' ? ')' : ']', strnlen(opener, LONGEST_UNIT));
  return closer && strchr(" \t", closer[1]) ? closer + 1 : end;
}

// Cuts off the cell at `*rest`, and moves that on to the next one, or to NULL.
static char *take_cell(char **rest, char separator) {
  const char *blanks = separator == '\t' ? " " : " \t";
  const char *ends = separator == ' ' ? blanks : (const char[]){separator, '\0'};
  char *cell = *rest + strspn(*rest, blanks);
  char *closer = *cell == '"' ? strchr(cell + 1, '"') : NULL;
  while (closer && closer[1] == '"') closer = strchr(closer + 2, '"');
  char *end = closer ? closer : cell;
  end += strcspn(end, ends);
  if (separator == ' ') end = past_unit(end);
  *rest = *end ? end + 1 : NULL;
  while (end > cell && strchr(blanks, end[-1])) end--;
  if (closer == end - 1) cell++, end--;
  *end = '\0';
  return cell;
}

wavesim_status ws_split_cells(char *line, char separator, ws_cells *cells, wavesim_error *error) {
  cells->separator = separator ? separator : guess_separator(line);
  cells->count = 0;
  for (int64_t index = 0; line; index++) {
    if (index == cells->room) {
      char **larger = reallocarray(cells->at, 2 * (size_t)index + 8, sizeof *larger);
      if (!larger) return WS_OUT_OF_MEMORY(error);
      cells->at = larger;
      cells->room = 2 * index + 8;
    }
    cells->at[index] = take_cell(&line, cells->separator);
    if (cells->at[index][0]) cells->count = index + 1;
  }
  return WAVESIM_OK;
}

static bool could_mark_thousands(const char *cell, const char *comma) {
  cell += strspn(cell, " +-");
  return comma > cell && comma - cell <= 3 && *cell != '0' && strlen(comma + 1) == 3 &&
         strspn(comma + 1, "0123456789") == 3;
}

ws_decimal_mark ws_cell_number(const char *cell, double *number) {
  char text[128];
  const size_t length = strlen(cell);
  if (length == 0 || length >= sizeof text) return WS_NO_NUMBER;
  memcpy(text, cell, length + 1);
  char *comma = strchr(text, ',');
  const ws_decimal_mark mark = !comma ? (strchr(text, '.') ? WS_DECIMAL_POINT : WS_NO_MARK)
                               : could_mark_thousands(text, comma) ? WS_DOUBTFUL_COMMA
                                                                   : WS_DECIMAL_COMMA;
  if (comma) *comma = '.';
  char *end = NULL;
  *number = ws_text_to_number(text, &end);
  return end > text && !end[strspn(end, " ")] ? mark : WS_NO_NUMBER;
}

static bool is_letter(char character) {
  const int lower = character | 0x20;
  return (lower >= 'a' && lower <= 'z') || (character & 0x80);
}

const char *ws_cell_word(const char *cell, const char *const *words) {
  for (; *words; words++) {
    for (const char *at = cell; (at = strcasestr(at, *words)); at++) {
      if ((at == cell || !is_letter(at[-1])) && !is_letter(at[strlen(*words)])) return *words;
    }
  }
  return NULL;
}
