#include "config/scan.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum {
  MAX_INCLUDES = 1000,
  MAX_VALUES = 2000000,
  MAX_MEMBERS = 200,  // of one group, for which libconfig takes quadratic time
  MAX_QUOTED = 40,    // characters of the input in a message
};

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

// Lines of the output, from `first_line` on, that follow those of one file. The newest is first.
typedef struct ws_stretch {
  int first_line;
  ws_location location;
  const struct ws_stretch *earlier;
} stretch;

typedef struct {
  char opener;
  ws_location location;
  int members;
} bracket;

typedef struct {
  const char *at;
  ws_location location;
} cursor;

typedef struct {
  ws_arena *arena;
  wavesim_error *error;
  FILE *output;
  int output_line;
  const stretch *stretches;
  size_t bytes;
  int includes, include_depth, values;
  int depth;
  bracket open[WS_CONFIG_MAX_DEPTH + 1];  // the first is the root group
  char previous;  // the last token: its punctuation, '"', '0' for another value or 'a' for a name
} scanner;

static wavesim_status scan_text(scanner *scan, const char *text, ws_location location);

#define REJECT(scan, in, ...) WS_REJECT_AT((scan)->error, (in)->location, __VA_ARGS__)

static bool is_one_of(char character, const char *set) {
  return character && strchr(set, character);
}

static bool in_list(const scanner *scan) {
  return scan->open[scan->depth].opener != '{';
}

static bool expects_value(const scanner *scan) {
  return is_one_of(scan->previous, in_list(scan) ? "([," : "=:");
}

static int quoted_length(const cursor *in) {
  const size_t line = strcspn(in->at, "\n");
  size_t length = WS_MIN(line, MAX_QUOTED);
  while (length > 0 && (in->at[length] & 0xc0) == 0x80) length--;  // not within a character
  return (int)length;
}

static void pass_line_end(scanner *scan, cursor *in) {
  fputc('\n', scan->output);
  scan->output_line++;
  if (in->location.line) in->location.line++;
  in->at++;
}

static wavesim_status begin_stretch(scanner *scan, ws_location location) {
  stretch *added = ws_arena_take(scan->arena, sizeof *added);
  if (!added) return WS_OUT_OF_MEMORY(scan->error);
  fputc('\n', scan->output);
  *added = (stretch){++scan->output_line, location, scan->stretches};
  scan->stretches = added;
  return WAVESIM_OK;
}

// A list's commas are written only here, so that a trailing one vanishes.
static wavesim_status begin_value(scanner *scan, const cursor *in, char token) {
  if (scan->previous == ',' && !in_list(scan) && token == '0') {
    return REJECT(scan, in, "syntax error: a comma within a number; write it as 7.5 or 1500");
  }
  if (!expects_value(scan)) {
    const char *missing = in_list(scan) ? "a comma" : scan->previous == 'a' ? "'='" : "a name";
    return REJECT(scan, in, "syntax error: expected %s before '%.*s'", missing, quoted_length(in),
                  in->at);
  }
  if (++scan->values > MAX_VALUES) {
    return REJECT(scan, in, "more values than the limit of %d", MAX_VALUES);
  }
  fputc(scan->previous == ',' ? ',' : ' ', scan->output);
  scan->previous = token;
  return WAVESIM_OK;
}

static wavesim_status scan_block_comment(scanner *scan, cursor *in) {
  const char *end = strstr(in->at + 2, "*/");
  if (!end) return REJECT(scan, in, "syntax error: this /* comment is never closed");
  while (in->at < end + 2) {
    if (*in->at == '\n') {
      pass_line_end(scan, in);
    } else {
      in->at++;
    }
  }
  return WAVESIM_OK;
}

static wavesim_status scan_string(scanner *scan, cursor *in) {
  const char *end = in->at + 1;
  for (; *end != '"'; end++) {
    if (!*end || *end == '\n') {
      return REJECT(scan, in, "syntax error: a quote is not closed on this line");
    }
    if (strncasecmp(end, "\\x00", 4) == 0) return REJECT(scan, in, "a string cannot hold \\x00");
    if (*end == '\\' && is_one_of(end[1], "\\\"")) end++;
  }
  if (scan->previous != '"' || in_list(scan)) WS_TRY(begin_value(scan, in, '"'));
  fwrite(in->at, 1, (size_t)(end + 1 - in->at), scan->output);
  in->at = end + 1;
  return WAVESIM_OK;
}

ws_number_reading ws_scan_number(const char *text, size_t length, double *number) {
  if (!is_one_of(text[is_one_of(text[0], "+-")], DIGITS ".")) return WS_NOT_A_NUMBER;
  char *end = NULL;
  errno = 0;
  *number = ws_text_to_number(text, &end);
  if (end == text || end + strspn(end, "L") != text + length) return WS_NOT_A_NUMBER;
  return errno == ERANGE ? WS_NUMBER_OUT_OF_RANGE : WS_NUMBER_IN_RANGE;
}

static wavesim_status scan_number(scanner *scan, cursor *in) {
  const size_t length = strspn(in->at, LETTERS DIGITS "+-._");
  double number = 0;
  const ws_number_reading reading = ws_scan_number(in->at, length, &number);
  if (reading != WS_NUMBER_IN_RANGE) {
    return REJECT(scan, in, "'%.*s' is %s", (int)WS_MIN(length, MAX_QUOTED), in->at,
                  reading == WS_NOT_A_NUMBER
                      ? "not a number; write it as 1500, 1500.0 or 1.5e3, with no unit"
                      : "out of the range of a float64");
  }
  WS_TRY(begin_value(scan, in, '0'));
  const ws_digits digits = ws_number_to_text(number);
  fprintf(scan->output, "%s%s", digits.text, strpbrk(digits.text, ".e") ? "" : ".0");
  in->at += length;
  return WAVESIM_OK;
}

static wavesim_status scan_word(scanner *scan, cursor *in) {
  const size_t length = strspn(in->at, LETTERS DIGITS "_-");
  const int shown = (int)WS_MIN(length, MAX_QUOTED);
  if ((length == 4 && strncasecmp(in->at, "true", 4) == 0) ||
      (length == 5 && strncasecmp(in->at, "false", 5) == 0)) {
    WS_TRY(begin_value(scan, in, '0'));
  } else if (expects_value(scan) || in_list(scan)) {
    return REJECT(scan, in,
                  "syntax error: expected a value, not '%.*s'; text goes in double quotes, and "
                  "settings in { }",
                  shown, in->at);
  } else if (++scan->open[scan->depth].members > MAX_MEMBERS) {
    return REJECT(scan, in, "more settings in one group than the limit of %d", MAX_MEMBERS);
  } else {
    scan->previous = 'a';
  }
  fprintf(scan->output, " %.*s ", (int)length, in->at);
  in->at += length;
  return WAVESIM_OK;
}

static wavesim_status scan_opener(scanner *scan, cursor *in) {
  if (scan->depth == WS_CONFIG_MAX_DEPTH) {
    return REJECT(scan, in, "brackets are nested past the limit of %d", WS_CONFIG_MAX_DEPTH);
  }
  const char opener = *in->at;
  WS_TRY(begin_value(scan, in, opener));
  scan->open[++scan->depth] = (bracket){.opener = opener, .location = in->location};
  fputc(opener == '{' ? '{' : '(', scan->output);
  in->at++;
  return WAVESIM_OK;
}

static wavesim_status scan_closer(scanner *scan, cursor *in) {
  const char closer = *in->at++;
  if (scan->depth == 0) return REJECT(scan, in, "syntax error: '%c' closes nothing", closer);
  const bracket *open = &scan->open[scan->depth--];
  if (open->opener != (closer == '}' ? '{' : closer == ')' ? '(' : '[')) {
    return REJECT(scan, in, "syntax error: '%c' does not close the '%c' of line %d", closer,
                  open->opener, WS_MAX(open->location.line, 1));
  }
  fputc(closer == '}' ? '}' : ')', scan->output);
  scan->previous = '0';
  return WAVESIM_OK;
}

static wavesim_status scan_separator(scanner *scan, cursor *in) {
  const char separator = *in->at++;
  if (expects_value(scan)) {
    return REJECT(scan, in, "syntax error: expected a value before '%c'", separator);
  }
  if (separator != ',' && in_list(scan)) {
    return REJECT(scan, in, "syntax error: '%c' in a list, whose entries take commas", separator);
  }
  if (!in_list(scan)) fputc(separator, scan->output);
  scan->previous = separator;
  return WAVESIM_OK;
}

static wavesim_status scan_include(scanner *scan, cursor *in) {
  const char *quote = in->at + strlen("@include");
  quote += strspn(quote, " \t");
  const size_t length = *quote == '"' ? strcspn(quote + 1, "\"\n") : 0;
  if (length == 0 || quote[length + 1] != '"') {
    return REJECT(scan, in, "syntax error: expected @include \"FILE\"");
  }
  if (scan->include_depth == WS_CONFIG_MAX_DEPTH || ++scan->includes > MAX_INCLUDES) {
    return REJECT(scan, in, "past the limit of %d includes, %d deep; does a file include itself?",
                  MAX_INCLUDES, WS_CONFIG_MAX_DEPTH);
  }
  in->at = quote + length + 2;
  const char *written = ws_arena_print(scan->arena, "%.*s", (int)length, quote + 1);
  const char *path = written ? ws_path_from(scan->arena, in->location, written) : NULL;
  ws_included *entry = ws_arena_take(scan->arena, sizeof *entry);
  if (!path || !entry) return WS_OUT_OF_MEMORY(scan->error);
  *entry = (ws_included){path, scan->arena->included};
  scan->arena->included = entry;

  char *text = NULL;
  wavesim_status status = ws_text_read(path, WS_CONFIG_MAX_BYTES, &text, scan->error);
  if (status != WAVESIM_OK) {
    ws_explain_where(scan->error, "@include");
    ws_explain_location(scan->error, in->location);
    return status;
  }
  scan->include_depth++;
  status = scan_text(scan, text, (ws_location){path, 1});
  scan->include_depth--;
  free(text);
  return status == WAVESIM_OK ? begin_stretch(scan, in->location) : status;
}

static wavesim_status scan_token(scanner *scan, cursor *in) {
  const char first = *in->at;
  if (first == '"') return scan_string(scan, in);
  if (is_one_of(first, DIGITS "+-.")) return scan_number(scan, in);
  if (is_one_of(first, LETTERS)) return scan_word(scan, in);
  if (is_one_of(first, "{([")) return scan_opener(scan, in);
  if (is_one_of(first, "})]")) return scan_closer(scan, in);
  if (is_one_of(first, "=:;,")) return scan_separator(scan, in);
  if (strncmp(in->at, "/*", 2) == 0) return scan_block_comment(scan, in);
  if (strncmp(in->at, "@include", strlen("@include")) == 0) return scan_include(scan, in);
  const char *hint = first == '\'' ? "; text goes in double quotes"
                     : first & 0x80
                         ? "; outside strings use plain ASCII quotes, spaces and minus signs"
                         : "";
  return REJECT(scan, in, "syntax error at '%.*s'%s", quoted_length(in), in->at, hint);
}

static wavesim_status scan_text(scanner *scan, const char *text, ws_location location) {
  cursor in = {text, location};
  scan->bytes += strlen(text);
  if (scan->bytes > WS_CONFIG_MAX_BYTES) {
    return REJECT(scan, &in, "the config is larger than the limit of %d MiB",
                  WS_CONFIG_MAX_BYTES >> 20);
  }
  WS_TRY(begin_stretch(scan, location));
  while (*in.at) {
    if (*in.at == '\n') {
      pass_line_end(scan, &in);
    } else if (is_one_of(*in.at, " \t\f\r")) {
      in.at++;
    } else if (*in.at == '#' || strncmp(in.at, "//", 2) == 0) {
      in.at += strcspn(in.at, "\n");
    } else {
      WS_TRY(scan_token(scan, &in));
    }
  }
  return WAVESIM_OK;
}

wavesim_status ws_scan(ws_arena *arena, const char *text, ws_location location, ws_scanned *scanned,
                       wavesim_error *error) {
  *scanned = (ws_scanned){0};
  size_t length = 0;
  scanner scan = {.arena = arena, .error = error, .output_line = 1, .open = {{.opener = '{'}}};
  scan.output = open_memstream(&scanned->text, &length);
  if (!scan.output) return WS_OUT_OF_MEMORY(error);
  const wavesim_status status = scan_text(&scan, text, location);
  const bool spoilt = ferror(scan.output);
  if (fclose(scan.output) != 0 || spoilt || !scanned->text) return WS_OUT_OF_MEMORY(error);
  WS_TRY(status);
  scanned->stretches = scan.stretches;
  if (scan.depth == 0) return WAVESIM_OK;
  const bracket *open = &scan.open[scan.depth];
  return WS_REJECT_AT(error, open->location, "syntax error: this '%c' is never closed",
                      open->opener);
}

ws_location ws_scanned_place(const ws_scanned *scanned, int line) {
  const stretch *found = scanned->stretches;
  while (found->earlier && found->first_line > line) found = found->earlier;
  ws_location location = found->location;
  if (location.line) location.line += WS_MAX(line - found->first_line, 0);
  return location;
}
